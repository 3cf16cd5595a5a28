"""From the spellings found in the data to the classes that they mean."""

from tallymark.core.labels.classes import Classes, LabelRules, settle
from tallymark.core.labels.spelling import label_key, natural_order, number_in, polarity, spelling_of

__all__ = ["Classes", "LabelRules", "label_key", "natural_order", "number_in", "polarity", "settle", "spelling_of"]
