"""scikit-learn's metric functions, with its signatures and conventions, on tallymark's kernels. It needs NumPy alone.

Where scikit-learn's conventions differ from those of `tallymark.evaluate`, these functions follow scikit-learn.
The names in `__all__` are the public interface; every submodule is internal.
"""

from tallymark.compat.areas import average_precision_score, roc_auc_score
from tallymark.compat.by_class import (
    f1_score,
    fbeta_score,
    jaccard_score,
    multilabel_confusion_matrix,
    npv_score,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
    specificity_score,
)
from tallymark.compat.curves import auc, det_curve, precision_recall_curve, roc_curve
from tallymark.compat.probabilities import brier_score_loss, log_loss, top_k_accuracy_score
from tallymark.compat.problems import InvalidParameterError, UndefinedMetricWarning
from tallymark.compat.regression import (
    explained_variance_score,
    max_error,
    mean_absolute_error,
    mean_absolute_percentage_error,
    mean_pinball_loss,
    mean_squared_error,
    mean_squared_log_error,
    median_absolute_error,
    r2_score,
    root_mean_squared_error,
    root_mean_squared_log_error,
    symmetric_mean_absolute_percentage_error,
)
from tallymark.compat.text_report import classification_report
from tallymark.compat.whole_matrix import (
    accuracy_score,
    balanced_accuracy_score,
    class_likelihood_ratios,
    cohen_kappa_score,
    confusion_matrix,
    hamming_loss,
    matthews_corrcoef,
    zero_one_loss,
)

__all__ = [
    "InvalidParameterError",
    "UndefinedMetricWarning",
    "accuracy_score",
    "auc",
    "average_precision_score",
    "balanced_accuracy_score",
    "brier_score_loss",
    "class_likelihood_ratios",
    "classification_report",
    "cohen_kappa_score",
    "confusion_matrix",
    "det_curve",
    "explained_variance_score",
    "f1_score",
    "fbeta_score",
    "hamming_loss",
    "jaccard_score",
    "log_loss",
    "matthews_corrcoef",
    "max_error",
    "mean_absolute_error",
    "mean_absolute_percentage_error",
    "mean_pinball_loss",
    "mean_squared_error",
    "mean_squared_log_error",
    "median_absolute_error",
    "multilabel_confusion_matrix",
    "npv_score",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "r2_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
    "root_mean_squared_error",
    "root_mean_squared_log_error",
    "specificity_score",
    "symmetric_mean_absolute_percentage_error",
    "top_k_accuracy_score",
    "zero_one_loss",
]
