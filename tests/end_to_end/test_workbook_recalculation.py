"""LibreOffice recalculates workbooks, untouched and edited; the library on the changed data is the oracle."""

import copy
import math
import re
import zipfile
from dataclasses import dataclass, field

import numpy as np
import pytest
from spreadsheets import Workbook, as_shown, differences, recalculate
from support import program

import tallymark as tm

RANDOM = np.random.default_rng(6)
YES_NO = ["yes", "no", "no", "yes", "no", "yes", "no", "no"]
SCORES = [0.9, 0.9, 0.2, 0.4, 0.4, 0.7, 0.55, 0.4]
BINARY = {"truth": YES_NO, "score": SCORES, "threshold": 0.5}
TRICKY = ["=1+1", ">5", "a*", "ab", "AB", "?b", "007", "7", "#N/A", "<r>&</r>", "два  пробела"]
THREE = {"a": [0.5, 0.2, 0.1, 0.4, 0.2, 0.3], "b": [0.3, 0.4, 0.1, 0.4, 0.5, 0.3], "c": [0.2, 0.4, 0.8, 0.2, 0.3, 0.4]}
VALUES = {"truth": [1.5, 2, 3, 4.25, 8], "predicted": [1, 2.5, 3, 7, 6.5]}
MANY = 10_001
WITH_PARAMETERS = [
    "fbeta(2)",
    "macro_fbeta(0.5)",
    "precision@1",
    "precision@9",
    "recall@100%",
    "lift@37.5%",
    "recall@6",
]


@dataclass
class Case:
    """`edits` maps an input to its new value, or to {place: value}. A row of probabilities is one value."""

    options: dict
    edits: dict = field(default_factory=dict)
    lang: str = "en"

    def report(self, **changes):
        return tm.evaluate(**(self.options | changes), intervals=False, lang=self.lang)

    def changed(self):
        options = copy.deepcopy(self.options)
        for name, edit in self.edits.items():
            if name.startswith("cost_"):
                options["cost"][name.removeprefix("cost_")] = edit
            elif name.startswith("price_"):
                options["cost"][name.removeprefix("price_")].put(list(edit), list(edit.values()))
            elif not isinstance(edit, dict):
                options[name] = edit
            elif name == "matrix":
                options[name] = np.array(options[name], float)
                options[name].put(list(edit), list(edit.values()))
            else:
                for place, value in edit.items():
                    columns = options["probability"].values() if name == "probabilities" else [options[name]]
                    for column, cell in zip(columns, np.ravel(np.array(value, object)), strict=True):
                        column[place] = cell
        return self.report(**options)

    def type_into(self, book):
        for name, edit in self.edits.items():
            for place, value in edit.items() if isinstance(edit, dict) else [(0, edit)]:
                cells = value if isinstance(value, list) else [value]
                for offset, cell in enumerate(cells):
                    book.type_in(f"input_{name}", place * len(cells) + offset, cell)


FOLLOWS = {
    "binary": Case(
        BINARY | {"cost": {"fp": 10, "fn": 200}},
        {"truth": {1: "Yes"}, "score": {2: 0.7}, "threshold": 0.4, "cost_fp": 25, "cost_tp": -3, "beta": 2},
    ),
    "parameters": Case(
        BINARY | {"metric": WITH_PARAMETERS}, {"truth": {1: "Yes"}, "score": {2: 0.7}, "threshold": 0.4, "beta": 3}
    ),
    "parameters_with_weights": Case(
        BINARY | {"metric": WITH_PARAMETERS, "weight": [0.1, 0.2, 3, 1.5, 1, 2, 0.3, 1], "score_of": "no"},
        {"weight": {2: 0, 3: 0.25}, "score": {0: 0.4}},
        "ru",
    ),
    "low_scores_are_positive": Case(
        BINARY | {"score_of": "no", "threshold": 0.4}, {"score": {2: 0.7}, "threshold": 0.55}
    ),
    "invalid_answers": Case(
        {"truth": list("abcabca"), "predicted": ["a", "b", "", "x", "c", "c", "a"], "invalid": "wrong"},
        {"predicted": {2: "c", 0: "∅"}},
    ),
    "numbers_typed_for_labels": Case(
        {"truth": [0, 1, 1, 0, 1], "predicted": [0, 1, 0, 0, 1], "score": [0.1, 0.8, 0.3, 0.4, 0.6]},
        {"truth": {0: 1, 1: "0"}, "predicted": {3: True}, "score": {4: 0}},
        "ru",
    ),
    "weighted": Case(
        BINARY | {"weight": [0.1, 0.2, 3, 1.5, 1, 2, 0.3, 1], "positive": "no"},
        {"weight": {0: 0, 3: 7.25}, "score": {0: 5, 4: 0.9}},
    ),
    "no_threshold_and_infinite": Case(
        {"truth": [0, 1, 1, 0, 1], "score": [-math.inf, 3, math.inf, 3, -2]}, {"threshold": 3, "truth": {4: 0}}
    ),
    "down_to_one_class": Case(
        {"truth": [1, 0, 1], "score": [0.9, 0.2, 0.3], "threshold": 0.5, "undefined": "skip"}, {"truth": {1: 1}}
    ),
    "float32": Case(
        {"truth": [1, 0, 1, 0], "score": np.float32([0.7, 0.7, 0.1, 0.3]), "threshold": 0.7}, {"threshold": 0.3}
    ),
    "scores_a_hair_apart": Case(
        {"truth": [1, 0, 0, 1, 0, 1], "score": [0.1 + 0.2, 0.3, 0.7 - 1e-16, 0.7, 1e-320, 1], "threshold": 0.3},
        {"threshold": 0.7},
    ),
    "tricky_labels": Case(
        {"truth": TRICKY * 2, "predicted": TRICKY + TRICKY[1:] + TRICKY[:1], "label_case": "keep", "missing": ""},
        {"truth": {0: "a*", 3: "=1+1", 4: 7, 5: "007"}, "predicted": {1: "AB", 2: "два  пробела"}},
    ),
    "counts_and_a_class_that_goes": Case(
        {"truth": list("abcab"), "predicted": list("aabab"), "count": [3, 1, 2, 5, 4]},
        {"truth": {2: "a"}, "count": {1: 9}},
    ),
    "too_many_classes_to_draw": Case(
        {"truth": [f"c{row % 60}" for row in range(150)], "predicted": [f"c{row % 75}" for row in range(150)]},
        {"truth": {0: "c70"}, "predicted": {100: "c40"}},
    ),
    "matrix": Case({"matrix": [[11, 0, 0], [0, 12, 1], [2, 0, 6]]}, {"matrix": {5: 0, 8: 0, 1: 2.5}}),
    "probabilities": Case(
        {"truth": list("abcabc"), "probability": THREE, "weight": [1, 2, 3, 0.5, 1, 1], "positive": "b"},
        {"truth": {0: "c"}, "probabilities": {1: [0.4, 0.3, 0.3], 2: [0.4, 0.4, 0.2]}},
    ),
    "probabilities_lose_a_class": Case({"truth": list("abbabc"), "probability": THREE}, {"truth": {5: "a"}}),
    "two_probabilities": Case(
        {"truth": list("ynny"), "probability": {"n": [0.2, 0.5, 0.7, 0.6], "y": [0.8, 0.5, 0.3, 0.4]}},
        {"truth": {2: "y"}, "probabilities": {0: [0.6, 0.4]}},
    ),
    "regression": Case(VALUES, {"truth": {0: 0}, "predicted": {1: -4}}),
    "prices_by_the_row": Case(
        BINARY | {"cost": {"fp": 10, "fn": np.arange(8) * 12.5}, "weight": [1, 2, 3, 0.5] * 2},
        {"truth": {2: "yes"}, "threshold": 0.8, "price_fn": {3: 1000}, "cost_fp": 4},
    ),
    "forecast": Case(
        VALUES | {"baseline": [2, 1.5, 2, 3, 4.25], "quantile": {0.1: [1, 1, 3.5, 4, 5], 0.9: [2, 3, 4, 8, 7]}},
        {"truth": {0: 2.5}, "predicted": {1: -4}},
    ),
    "sets": Case(
        {"truth": ["a|b", "", "a*", "ab", "b"], "predicted": ["b", "", "a*|a", "a", "b|ab"], "separator": "|"},
        {"truth": {1: "ab|a"}, "predicted": {0: "b|a", 4: ""}},
    ),
    "sets_with_weights": Case(
        {"truth": ["a|b", "", "c"], "predicted": ["b", "", "c|a"], "separator": "|", "weight": [1, 2, 0.5]}
        | {"undefined": "skip"},
        {"predicted": {1: "c"}, "weight": {0: 4}},
        "ru",
    ),
    "weighted_regression": Case(
        VALUES | {"weight": [0.1, 0.2, 5, 0.3, 1]}, {"weight": {2: 0, 4: 0}, "truth": {2: 0, 0: 2.25}}, "ru"
    ),
    "constant_truth": Case({"truth": [0.1, 0.1, 0.7], "predicted": [0.2, 0.1, 0.5]}, {"truth": {2: 0.1}}),
    "grouped_scores": Case(
        {"truth": RANDOM.integers(0, 2, MANY), "score": RANDOM.integers(1, 20, MANY) / 20}, {"threshold": 0.35}
    ),
    "bands_of_scores": Case(
        {"truth": RANDOM.integers(0, 2, MANY), "score": 1 + RANDOM.random(MANY) / 5, "threshold": 1.1234567},
        {"threshold": 1.05},
    ),
    "bands_of_reversed_scores": Case(
        {"truth": RANDOM.integers(0, 2, MANY), "score": 1 + RANDOM.random(MANY) / 5, "threshold": 1.1, "score_of": 0},
        {"threshold": 1.05},
    ),
}
# Between them these have every kind of cell, and are recalculated as written too.
UNTOUCHED = [
    "parameters",
    "binary",
    "no_threshold_and_infinite",
    "scores_a_hair_apart",
    "tricky_labels",
    "too_many_classes_to_draw",
    "matrix",
    "probabilities",
    "two_probabilities",
    "regression",
    "weighted_regression",
    "bands_of_scores",
]
REFUSES = {
    "unknown_label": (Case(BINARY, {"truth": {2: "maybe"}}), "row 7"),
    "empty_label": (Case(FOLLOWS["numbers_typed_for_labels"].options, {"predicted": {0: None}}), "row 5"),
    "text_for_score": (Case(BINARY, {"score": {0: "0.9"}}), "row 5"),
    "text_for_threshold": (Case(BINARY, {"threshold": "half"}), "Threshold must be a number"),
    "negative_count": (Case(FOLLOWS["matrix"].options, {"matrix": {1: -1}}), "every cell of the matrix"),
    "probabilities_past_1": (Case(FOLLOWS["probabilities"].options, {"probabilities": {0: [0.9, 0.3, 0.2]}}), "row 6"),
    "empty_value": (Case(VALUES, {"truth": {4: None}}), "row 9"),
}
CUTS_A_BAND = Case(FOLLOWS["bands_of_scores"].options, {"threshold": 1.0505})


def _edit(source, target, change):
    book = Workbook(source, formulas=True)
    change(book)
    book.book.save(target)


def _add_row(book):
    book.book["Data"].append(["yes", 0.5])


def _store_wrong_recall(source, target):
    recall = Workbook(source).cells("metric_recall")[0]
    cell, sheet = recall.coordinate, recall.parent.parent.index(recall.parent) + 1
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            content = old.read(name).decode()
            if name.endswith(f"/sheet{sheet}.xml"):
                content = re.sub(rf'(<c r="{cell}"[^>]*><f>[^<]*</f><v>)[^<]*', r"\g<1>0.123", content)
            new.writestr(name, content)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each workbook as written and as edited, and all of them recalculated in its folder `done`."""
    program("soffice")
    folder, drafts = tmp_path_factory.mktemp("workbooks"), tmp_path_factory.mktemp("drafts")
    for name, case in FOLLOWS.items():
        case.report().save(written := (folder if name in UNTOUCHED else drafts) / f"{name}.xlsx")
        _edit(written, folder / f"{name}-edited.xlsx", case.type_into)
    for name, (case, _) in REFUSES.items():
        case.report().save(drafts / "draft.xlsx")
        _edit(drafts / "draft.xlsx", folder / f"{name}.xlsx", case.type_into)
    _edit(folder / "bands_of_scores.xlsx", folder / "cuts_a_band.xlsx", CUTS_A_BAND.type_into)
    _edit(folder / "binary.xlsx", folder / "added_row.xlsx", _add_row)
    _store_wrong_recall(folder / "binary.xlsx", folder / "wrong.xlsx")
    recalculate(sorted(folder.glob("*.xlsx")), folder / "done")
    return folder


def _has_errors(book):
    """The learner's formulas have no guards, and so may show one."""
    return bool(book.errors() - {"Formulas", "Формулы"})


@pytest.mark.parametrize("name", UNTOUCHED)
def test_every_stored_value_is_what_recalculation_gives(folder, name):
    assert differences(Workbook(folder / f"{name}.xlsx"), Workbook(folder / "done" / f"{name}.xlsx")) == {}


def test_a_wrong_stored_value_is_caught(folder):
    found = differences(Workbook(folder / "wrong.xlsx"), Workbook(folder / "done" / "wrong.xlsx"))
    assert list(found.values()) == [(0.123, pytest.approx(2 / 3))]


@pytest.mark.parametrize("name", FOLLOWS)
def test_changed_inputs_give_the_library_s_values_for_the_changed_data(folder, name):
    case, book = FOLLOWS[name], Workbook(folder / "done" / f"{name}-edited.xlsx")
    changed = case.changed()
    # A float32 score is written as the decimal that its owner sees.
    expected = as_shown(changed, case.lang, 1e-6 if name == "float32" else 1e-9)
    assert changed.metrics != case.report().metrics
    assert book.metrics == expected
    assert book.plain_results == {name: book.number(f"metric_{name}") for name in book.plain_results}
    assert not _has_errors(book)
    assert not book.book.worksheets[0]["A2"].value


def test_each_class_and_the_matrix_follow(folder):
    changed, book = FOLLOWS["probabilities"].changed(), Workbook(folder / "done" / "probabilities-edited.xlsx")
    assert [list(row[2:5]) for row in book.rows("Matrix")[4:7]] == changed.matrix
    header, *rows = book.rows("Classes")[3:7]
    for title in ("Recall", "Precision", "F1", "ROC-AUC"):
        shown = {row[1]: row[header.index(title)] for row in rows}
        assert shown == pytest.approx({label: changed.metric(title, label).value for label in "abc"})


def test_the_summary_follows_and_says_that_its_conclusion_does_not(folder):
    case, book = FOLLOWS["binary"], Workbook(folder / "done" / "binary-edited.xlsx")
    (row,) = (row for row in book.rows("Summary") if row[0] == "Recall")
    assert (row[1], row[4]) == pytest.approx([each.metric("recall").value for each in (case.changed(), case.report())])
    assert "The inputs have changed" in book.words("Summary")
    assert "The inputs have changed" not in Workbook(folder / "done" / "binary.xlsx").words("Summary")


def test_the_curve_and_the_staircase_follow(folder):
    changed, book = FOLLOWS["binary"].changed(), Workbook(folder / "done" / "binary-edited.xlsx")
    points = dict.fromkeys((row[4], row[3]) for row in book.rows("ROC")[4:])
    assert np.array(list(points)) == pytest.approx(np.transpose(changed.roc_curve()[:2]))
    # The positives are now 0.4, 0.7, 0.9 and 0.9, and the negatives 0.7, 0.55, 0.4 and 0.4.
    grid = [[cell for cell in row[1:] if cell not in (None, "")] for row in book.rows("Staircase")[8:]]
    assert [row for row in grid if row] == [[0, 0, 0.5, 0.5], [0.5, 1, 1, 1], [1] * 4, [1] * 4]


@pytest.mark.parametrize("name", [*REFUSES, "added_row"])
def test_a_bad_input_stops_every_result_and_is_named_on_every_sheet(folder, name):
    book = Workbook(folder / "done" / f"{name}.xlsx")
    words = REFUSES[name][1] if name in REFUSES else "rows were added"
    assert set(book.metrics.values()) == {"check inputs"}
    assert set(book.plain_results.values()) == {None}
    assert all(words in sheet["A2"].value for sheet in book.book)
    assert not _has_errors(book)


def test_a_threshold_inside_a_band_is_called_approximate(folder):
    assert "approximate" in Workbook(folder / "done" / "cuts_a_band.xlsx").book["Summary"]["A2"].value
