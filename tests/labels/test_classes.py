import pytest
from support import codes, labelled, refused

import tallymark as tm


@pytest.mark.parametrize(
    ("negative", "positive"),
    [("0", "1"), ("-1", "1"), ("False", "True"), ("NO", "YES"), ("Нет", "Да"), ("ЛОЖЬ", "ИСТИНА")],
)
def test_the_positive_class_is_inferred_for_the_usual_pairs(negative, positive):
    report = labelled(f"{positive} {negative} {positive}", f"{positive} {negative} {negative}")
    assert (report.labels, report.positive, report.matrix) == ([negative, positive], positive, [[1, 0], [1, 1]])
    assert labelled(negative, negative).labels == [negative, positive]
    assert labelled(positive, positive).positive == positive


@pytest.mark.parametrize("pair", ["cat dog", "1 2", "F T", "-1 0", "n y"])
def test_no_other_pair_names_a_positive_class(pair):
    report = labelled(pair, pair)
    assert report.positive is None
    assert "recall" not in report.metrics
    assert report.metric("recall", label=pair.split()[0]).value == 1
    with refused("positive_is_unknown", "--positive", *pair.split()):
        tm.evaluate(truth=pair.split(), score=[0.1, 0.9])


def test_the_named_positive_class_wins():
    report = tm.evaluate(truth=[0, 0, 1], score=[0.9, 0.4, 0.6], positive=0)
    assert (report.labels, report.positive, report.matrix) == (["0", "1"], "0", [[1, 1], [1, 0]])
    assert labelled("Cat dog", "Cat dog", positive=" cat").positive == "Cat"


def test_a_positive_class_that_is_not_in_the_data():
    with refused("unknown_positive", "fraudd", "legit"):
        labelled("fraud legit", "fraud legit", positive="fraudd")
    report = tm.evaluate(truth=["legit", "legit"], score=[0.1, 0.7], positive="fraud")
    assert (report.labels, report.matrix) == (["fraud", "legit"], [[0, 0], [1, 1]])
    assert "positive_absent" in codes(report)


def test_one_in_any_spelling_is_one_label():
    report = labelled("1.0 0.0 True +1 -0.0 1.000e+00", "true FALSE 1 0 0. 1.00")
    assert (report.labels, report.matrix) == (["0", "1"], [[2, 0], [1, 3]])
    assert labelled("True False", "1 0.0").labels == ["False", "True"]


@pytest.mark.parametrize(
    ("first", "second"), [("007", "7"), ("1.1", "1.10"), ("9007199254740992", "9007199254740993"), ("1E3", "1000")]
)
def test_codes_that_are_equal_as_floats_stay_apart(first, second):
    report = labelled(f"{first} {second} {second}", f"{first} {first} {second}", task="classification")
    assert (report.labels, report.matrix) == ([first, second], [[1, 0], [1, 1]])


@pytest.mark.parametrize("predicted", ["1 0 0", "да нет нет", "TRUE false false", "1 -1 -1"])
def test_different_pairs_are_one_pair_spelt_as_in_the_truth(predicted):
    report = labelled("yes yes no", predicted)
    assert (report.labels, report.matrix) == (["no", "yes"], [[1, 0], [1, 1]])
    assert "labels_merged" in codes(report)
    assert labelled("yes yes yes", predicted).labels == ["no", "yes"]


@pytest.mark.parametrize(("truth", "predicted"), [("0 1", "-1 1"), ("1 -1", "0 0"), ("True False", "-1 1")])
def test_zero_against_minus_one_is_refused(truth, predicted):
    with refused("zero_against_minus_one", "--labels"):
        labelled(truth, predicted)


def test_zero_and_minus_one_as_three_classes():
    assert labelled("0 1", "-1 1", labels=[-1, 0, 1]).matrix == [[0, 0, 0], [1, 0, 0], [0, 0, 1]]
    assert labelled("-1 0 1", "0 0 1").labels == ["-1", "0", "1"]


@pytest.mark.parametrize(
    ("truth", "predicted"), [("oak elm", "0 1"), ("yes no maybe", "1 0 0"), ("yes no no", "0 1 2")]
)
def test_sides_with_no_common_label_are_refused(truth, predicted):
    with refused("no_common_labels", truth.split()[0]):
        labelled(truth, predicted)


def test_all_wrong_is_a_result_within_a_pair_or_with_the_classes_listed():
    assert labelled("1 1", "0 0").matrix == [[0, 0], [2, 0]]
    assert labelled("oak oak", "elm elm", labels="oak,elm").matrix == [[0, 2], [0, 0]]


def test_letter_case_and_spaces():
    report = tm.evaluate(truth=["Oak ", "elm", "Oak"], predicted=["OAK", " Elm", "elm"])
    assert (report.labels, report.matrix) == (["elm", "Oak"], [[1, 0], [1, 1]])
    assert "labels_merged" in codes(report)
    assert labelled("Oak elm", "OAK elm", label_case="keep").labels == ["elm", "OAK", "Oak"]


def test_two_spellings_in_the_truth_are_asked_about():
    with refused("case_is_ambiguous", "--label-case", '"A"'):
        labelled("a A a b", "a a A b")
    assert labelled("a A a b", "a a A b", label_case="fold").matrix == [[3, 0], [0, 1]]
    assert labelled("a A a b", "a a A b", label_case="keep").metric("accuracy").value == 2 / 4
    assert labelled("a A a b", "a a A b", labels="a,A,b").metric("accuracy").value == 2 / 4


def test_the_words_of_the_pairs_always_merge():
    assert labelled("Да ДА нет Да", "да нет НЕТ да", label_case="keep").matrix == [[1, 0], [1, 2]]


def test_composed_and_decomposed_letters_are_one_label():
    assert tm.evaluate(truth=["чай", "кофе"], predicted=["чаи\u0306", "кофе"]).metric("accuracy").value == 1


@pytest.mark.parametrize(
    "ordered",
    ["-3 2 2.5 10 apple", "ель ёж Жук иск йод яма", "apple Banana éclair fig", "возможно нет да", "maybe no yes"],
)
def test_natural_order(ordered):
    backwards = " ".join(reversed(ordered.split()))
    assert labelled(backwards, backwards, task="classification").labels == ordered.split()


def test_given_labels_set_the_order_but_only_those_seen_are_averaged():
    report = labelled("a b b", "a b a", labels=["c", "b", "a"])
    assert report.matrix == [[0, 0, 0], [0, 1, 1], [0, 0, 1]]
    assert report.metric("macro_recall").value == (1 + 1 / 2) / 2


def test_given_labels_must_be_complete_and_distinct():
    with refused("unlisted_labels", '"c"'):
        labelled("a b c", "a b b", labels="a,b")
    with refused("repeated_label"):
        labelled("1 0", "1 0", labels="0,1,1.0")


def test_a_stray_label_does_not_undo_the_merging_of_pairs():
    assert labelled("yes no maybe yes", "да нет maybe mayb").metric("accuracy").value == 3 / 4
    assert labelled("yes no maybe", "1 0 maybe").metric("accuracy").value == 1
    with refused("words_against_codes", "mayb"):
        labelled("yes no maybe yes", "1 0 maybe mayb")
