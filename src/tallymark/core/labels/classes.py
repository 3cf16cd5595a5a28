"""Settle the classes of a whole data set: which spellings merge, their names and order, and the positive class."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from tallymark.core.errors import DataError, OptionError
from tallymark.core.labels.spelling import label_key, natural_order, number_in, partner, polarity, trimmed, whole_number
from tallymark.core.text import Choice, Notice

# Heads the matrix's column of answers that are empty or are no class. It is a sign, as labels have no language.
INVALID = "∅"
_MOST_LABELS_PERMUTED = 3
_MOST_PAIRS_SUGGESTED = 10


@dataclass(frozen=True)
class LabelRules:
    """What the user said about the labels."""

    labels: tuple[str, ...] | None = None
    positive: str | None = None
    label_case: str | None = None
    # The class that high scores point to.
    score_of: str | None = None
    # Whether an answer that is no class is a mistake, and not a class of its own.
    invalid_is_wrong: bool = False

    @property
    def reverses_scores(self) -> bool:
        """Whether it is low scores that point to the positive class. It is known before any label is seen."""
        if self.score_of is None:
            return False
        spelling = _Merging(fold_case=self.label_case != "keep", merge_pairs=True)
        owner = spelling.key(self.score_of)
        return owner == "0" if self.positive is None else owner != spelling.key(self.positive)


@dataclass(frozen=True)
class _Merging:
    fold_case: bool
    merge_pairs: bool

    def key(self, spelling: str) -> str:
        key = label_key(spelling)
        if self.merge_pairs and (side := polarity(key)) is not None:
            return "1" if side else "0"
        return key.lower() if self.fold_case else key


class Classes:
    """The classes in their order, and the way from any spelling to one of them."""

    def __init__(
        self,
        names: Sequence[str],
        merging: _Merging,
        positive: str | None,
        notices: Iterable[Notice],
        rules: LabelRules,
    ) -> None:
        # How many are real classes. Invalid answers have one more place after them, in the matrix alone.
        self.count = len(names)
        self.invalid = self.count if rules.invalid_is_wrong else None
        self.names = tuple(names)
        if rules.invalid_is_wrong:
            self.names += (INVALID * (1 + max(name.count(INVALID) for name in names)),)
        self.notices = tuple(notices)
        self._merging = merging
        self.positive = None if positive is None else self.find(positive)
        self.is_reversed = rules.reverses_scores

    @classmethod
    def of_columns(cls, names: Sequence[str]) -> "Classes":
        """The labels of indicators that are simply numbered, which have no spellings to settle."""
        return cls(names, _Merging(fold_case=False, merge_pairs=False), None, (), LabelRules())

    @cached_property
    def _places(self) -> dict[str, int]:
        return {self._merging.key(name): index for index, name in enumerate(self.names[: self.count])}

    def find(self, spelling: str) -> int | None:
        return self._places.get(self._merging.key(spelling))

    def index_of(self, spelling: str) -> int:
        """Like `find`, for a spelling that was in the data."""
        key = self._merging.key(spelling)
        return self._places[key] if self.invalid is None else self._places.get(key, self.invalid)

    def indices_of(self, spellings: Iterable[str]) -> list[int]:
        """For all the spellings of a column. One that is neither a class nor an invalid answer has no rows."""
        return [self._places.get(self._merging.key(spelling), self.invalid or 0) for spelling in spellings]


def settle(truth: Mapping[str, float], model: Mapping[str, float], rules: LabelRules) -> Classes:
    """`truth` and `model` map each side's spellings to how much of the data has them."""
    declared = rules.labels or ()
    if rules.invalid_is_wrong:
        model = _valid_answers(model, declared or truth, rules)
    merging = _choose_merging(truth, model, rules)
    in_truth, in_model = _group(truth, merging.key), _group(model, merging.key)
    names = {key: _name(spellings, model) for key, spellings in in_model.items()}
    names |= {key: _name(spellings, truth) for key, spellings in in_truth.items()}
    notices = _merge_notices(_group([*truth, *model], merging.key), names)
    is_pair = merging.merge_pairs and names.keys() | set(map(merging.key, declared)) <= {"0", "1"}

    if is_pair and len(in_truth) == 1 and not declared:
        (key,) = in_truth
        names["0" if key == "1" else "1"] = partner(names[key])
    if declared:
        ordered = _declared_order(declared, names, merging)
    elif is_pair:
        ordered = [names["0"], names["1"]]
    elif model and not in_truth.keys() & in_model.keys():
        true, said = _listed(truth), _listed(model)
        error = DataError("no_common_labels", _likely_map(truth, model), truth=true, predicted=said)
        raise error.offering(*_possible_maps(true, said))
    else:
        ordered = natural_order(names.values())

    positive = rules.positive
    if positive is None:
        positive = "1" if is_pair else None if rules.reverses_scores else rules.score_of
    elif merging.key(positive) not in map(merging.key, ordered):
        ordered = _with_absent_class(ordered, positive, rules, "unknown_positive")
        notices.append(Notice.of("positive_absent", label=positive, labels=list(names.values())))
    if rules.score_of is not None and merging.key(rules.score_of) not in map(merging.key, ordered):
        ordered = _with_absent_class(ordered, rules.score_of, rules, "unknown_score_of")
    return Classes(ordered, merging, positive, notices, rules)


def settle_labels(truth: Mapping[str, float], model: Mapping[str, float], rules: LabelRules) -> Classes:
    """The same for the labels of sets. No two of those are each other's opposite, and none is the positive one."""
    if list(truth) == list(model) == list(map(str, range(len(truth)))) and rules.labels is None:
        return Classes.of_columns(list(truth))
    fold_case = rules.label_case == "fold" or (rules.label_case is None and not _case_twins(rules.labels or ()))
    if fold_case and rules.label_case is None and (twins := _case_twins(set(map(label_key, truth)))):
        raise DataError("case_is_ambiguous", labels=twins).offering({"label_case": "fold"}, {"label_case": "keep"})
    merging = _Merging(fold_case, merge_pairs=False)
    in_truth, in_model = _group(truth, merging.key), _group(model, merging.key)
    if truth and model and rules.labels is None and not in_truth.keys() & in_model.keys():
        raise DataError("no_common_labels", _likely_map(truth, model), truth=_listed(truth), predicted=_listed(model))
    names = {key: _name(spellings, model) for key, spellings in in_model.items()}
    names |= {key: _name(spellings, truth) for key, spellings in in_truth.items()}
    ordered = _declared_order(rules.labels, names, merging) if rules.labels else natural_order(names.values())
    return Classes(ordered, merging, None, _merge_notices(_group([*truth, *model], merging.key), names), rules)


def _likely_map(truth: Iterable[str], model: Iterable[str]) -> dict[str, object] | None:
    """Where each answer is one true label with more around it, as LABEL_1 is 1."""
    pairs = []
    for answer in _listed(model)[: _MOST_PAIRS_SUGGESTED + 1]:
        words = {*re.split(r"[\W_]+", answer.lower())}
        if len(found := [label for label in _listed(truth) if label.lower() in words]) != 1:
            return None
        pairs.append(f"{answer}={found[0]}")
    return {"map": pairs} if len(pairs) <= _MOST_PAIRS_SUGGESTED else None


def _possible_maps(truth: Sequence[str], model: Sequence[str]) -> list[Choice]:
    """Every way to pair the answers with the true labels, where there are few enough to choose from."""
    if len(truth) > _MOST_LABELS_PERMUTED:
        return []
    return [
        {"map": [f"{answer}={label}" for answer, label in zip(model, labels, strict=True)]}
        for labels in permutations(truth, len(model))
    ]


def _as_different_classes(code: str, truth: Collection[str], model: Collection[str]) -> DataError:
    error = DataError(code, truth=_listed(truth), predicted=_listed(model))
    return error.offering({"labels": _listed([*truth, *model])})


def _with_absent_class(ordered: list[str], label: str, rules: LabelRules, code: str) -> list[str]:
    """One class alone may be a batch that lacks the other. Beside two, an unknown one is a slip."""
    if len(ordered) > 1 or rules.labels:
        raise OptionError(code, label=label, labels=ordered)
    return natural_order([*ordered, trimmed(label)])


def _valid_answers(model: Mapping[str, float], classes: Iterable[str], rules: LabelRules) -> dict[str, float]:
    """Those that may be one of the classes in another spelling. Beside "yes", "no" is a class even if no row has it."""
    spelling = _Merging(fold_case=rules.label_case != "keep", merge_pairs=False)
    keys = set(map(spelling.key, classes))
    is_pair = None not in map(polarity, keys)
    return {
        text: amount
        for text, amount in model.items()
        if spelling.key(text) in keys
        or (is_pair and polarity(text) is not None and (label_key(text) != "-1" or len(keys) < 2))
    }


def _choose_merging(truth: Iterable[str], model: Iterable[str], rules: LabelRules) -> _Merging:
    truth_keys, model_keys, declared_keys = (set(map(label_key, side)) for side in (truth, model, rules.labels or ()))
    fold_case = rules.label_case == "fold" or (rules.label_case is None and not _case_twins(declared_keys))
    if fold_case and rules.label_case is None and (twins := _case_twins(truth_keys)):
        raise DataError("case_is_ambiguous", labels=twins).offering({"label_case": "fold"}, {"label_case": "keep"})
    if fold_case:
        truth_keys, model_keys = ({key.lower() for key in keys} for keys in (truth_keys, model_keys))
    return _Merging(fold_case, _pairs_merge(truth_keys, model_keys or truth_keys, declared_keys))


def _case_twins(keys: Iterable[str]) -> list[str]:
    return min((sorted(group) for group in _group(keys, str.lower).values() if len(group) > 1), default=[])


def _pairs_merge(truth: set[str], model: set[str], declared: set[str]) -> bool:
    """Whether yes, да, true and 1 are one label in this data."""
    truth_others, model_others = ({key for key in side if polarity(key) is None} for side in (truth, model))
    truth_words, model_words = truth - truth_others, model - model_others
    # Beside other numbers, or beside labels that one side lacks, 0 and 1 may be class codes and not answers.
    has_codes = any(number_in(key) is not None for key in truth | model)
    if has_codes and (truth_others != model_others or any(number_in(key) is not None for key in truth_others)):
        kinds = [{number_in(key) is None for key in words} for words in (truth_words, model_words)]
        if kinds in ([{True}, {False}], [{False}, {True}]) and not declared and truth & model:
            raise _as_different_classes("words_against_codes", truth, model)
        return False
    if {"0", "-1"} <= truth | model | declared:
        if not declared and not any({"0", "-1"} <= side for side in (truth, model)):
            raise _as_different_classes("zero_against_minus_one", truth, model)
        return False
    return not any(map(_has_synonyms, (declared, truth, model) if truth_others or model_others else (declared,)))


def _has_synonyms(keys: set[str]) -> bool:
    sides = [side for side in map(polarity, keys) if side is not None]
    return len(sides) > len(set(sides))


def _group(spellings: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for spelling in spellings:
        groups[key(spelling)].append(spelling)
    return groups


def _name(spellings: list[str], amounts: Mapping[str, float]) -> str:
    """A number's plain digits, else the commonest spelling; the order of the rows plays no part."""
    number = next(filter(None, map(whole_number, spellings)), None)
    return number or trimmed(max(spellings, key=lambda spelling: (amounts[spelling], trimmed(spelling))))


def _listed(spellings: Iterable[str]) -> list[str]:
    return natural_order(set(map(trimmed, spellings)))


def _declared_order(declared: Sequence[str], names: Mapping[str, str], merging: _Merging) -> list[str]:
    groups = _group(declared, merging.key)
    if repeated := next((group for group in groups.values() if len(group) > 1), None):
        raise OptionError("repeated_label", labels=repeated)
    if unlisted := [name for key, name in names.items() if key not in groups]:
        raise DataError("unlisted_labels", labels=natural_order(unlisted), listed=list(declared))
    return [names.get(key, trimmed(spelling)) for key, (spelling,) in groups.items()]


def _merge_notices(groups: Mapping[str, list[str]], names: Mapping[str, str]) -> list[Notice]:
    merged: dict[str, list[str]] = {"case": [], "word": [], "pair": []}
    for key, spellings in groups.items():
        if len(spellings) == 1:
            continue
        forms = {whole_number(spelling) or trimmed(spelling) for spelling in spellings}
        shown = " = ".join([names[key], *sorted(forms - {names[key]})])
        if len({label_key(form).lower() for form in forms}) > 1:
            merged["pair"].append(shown)
        elif _case_twins(forms):
            merged["case" if polarity(key) is None else "word"].append(shown)
    apart = {"case": [{"label_case": "keep"}]}
    return [
        Notice.of(f"labels_merged.{why}", groups=sorted(found)).offering(*apart.get(why, ()))
        for why, found in merged.items()
        if found
    ]
