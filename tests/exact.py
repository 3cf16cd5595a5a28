"""The textbook definitions, row by row and pair by pair, in exact fractions. Shares no code with tallymark."""

import math
from fractions import Fraction
from itertools import permutations


def ratio(top, bottom):
    return Fraction(top) / bottom if bottom else None


def one_class(tp, fp, fn, tn, beta):
    return {
        "precision": ratio(tp, tp + fp),
        "recall": ratio(tp, tp + fn),
        "specificity": ratio(tn, tn + fp),
        "npv": ratio(tn, tn + fn),
        "f1": ratio(tp, tp + Fraction(fp + fn) / 2),
        "fbeta": ratio(tp, tp + (beta**2 * fn + fp) / (1 + Fraction(beta) ** 2)),
        "jaccard": ratio(tp, tp + fp + fn),
        "fpr": ratio(fp, fp + tn),
        "fnr": ratio(fn, fn + tp),
    }


def not_averaged(tp, fp, fn, tn):
    return {
        "youden": ratio(tp * tn - fp * fn, (tp + fn) * (tn + fp)),
        "selection_rate": ratio(tp + fp, tp + fp + fn + tn),
    }


def of_labels(truth, predicted, weights, beta=1, skip=False):
    rows = list(zip(truth, predicted, map(Fraction, weights), strict=True))
    seen, total = sorted({*truth, *predicted}), sum(weight for *_, weight in rows)
    counts = {
        label: [
            sum(weight for true, said, weight in rows if (true == label, said == label) == outcome)
            for outcome in ((True, True), (False, True), (True, False), (False, False))
        ]
        for label in seen
    }
    each = {label: one_class(*counts[label], beta) for label in seen}
    size = {label: tp + fn for label, (tp, _, fn, _) in counts.items()}
    called = {label: tp + fp for label, (tp, fp, _, _) in counts.items()}
    right, chance = sum(tp for tp, *_ in counts.values()), sum(size[label] * called[label] for label in seen)
    spreads = math.prod(total**2 - sum(amount**2 for amount in side.values()) for side in (size, called))
    covariance = right * total - chance

    found = {(name, label): value for label in seen for name, value in each[label].items()}
    found |= {(name, label): value for label in seen for name, value in not_averaged(*counts[label]).items()}
    recalls = [each[label]["recall"] for label in seen if size[label]]
    found |= {
        "accuracy": right / total,
        "balanced_accuracy": sum(recalls) / len(recalls),
        "kappa": ratio(right / total - chance / total**2, 1 - chance / total**2),
        "mcc": math.copysign(math.sqrt(covariance**2 / spreads), 1 if covariance >= 0 else -1) if spreads else None,
    }
    for name, pooled in one_class(*map(sum, zip(*counts.values(), strict=True)), beta).items():
        worst = int(name in ("fpr", "fnr"))
        terms = {label: each[label][name] for label in seen}
        terms = {label: worst if term is None else term for label, term in terms.items() if not (skip and term is None)}
        found[f"micro_{name}"] = pooled
        found[f"macro_{name}"] = ratio(sum(terms.values()), len(terms))
        found[f"weighted_{name}"] = ratio(
            sum(size[label] * term for label, term in terms.items()), sum(size[label] for label in terms)
        )
    return found


def area(positives, negatives):
    """Each is a list of (score, weight)."""
    pairs = [(high, low, weight * other) for high, weight in positives for low, other in negatives]
    won = sum(weight * ((high > low) + Fraction(high == low, 2)) for high, low, weight in pairs)
    return ratio(won, sum(weight for *_, weight in pairs))


def of_ranking(is_positive, scores, weights):
    rows = list(zip(is_positive, scores, map(Fraction, weights), strict=True))
    positives, negatives = ([(score, weight) for flag, score, weight in rows if flag == side] for side in (1, 0))

    def flagged(side, threshold):
        return sum(weight for score, weight in side if score >= threshold)

    all_positives, all_negatives = flagged(positives, -math.inf), flagged(negatives, -math.inf)
    precisions = sum(
        weight * flagged(positives, score) / flagged(positives + negatives, score) for score, weight in positives
    )
    found = {"average_precision": ratio(precisions, all_positives), "roc_auc": None, "gini": None, "ks": None}
    if positives and negatives:
        gaps = [flagged(positives, cut) / all_positives - flagged(negatives, cut) / all_negatives for cut in scores]
        found |= {"roc_auc": (auc := area(positives, negatives)), "gini": 2 * auc - 1, "ks": max(map(abs, gaps))}
    return found


def in_top(tp, flagged, positives, total):
    return {
        "precision": tp / flagged,
        "recall": ratio(tp, positives),
        "lift": ratio(tp * total, flagged * positives),
    }


def of_top(is_positive, scores, weights, top):
    """`top` is spelt as in a name. Each row is inside by the share of its tie for which there is room."""
    rows = list(zip(is_positive, scores, map(Fraction, weights), strict=True))
    total, positives = sum(weight for *_, weight in rows), sum(weight for flag, _, weight in rows if flag)
    flagged = Fraction(top[:-1]) / 100 * total if top.endswith("%") else Fraction(top)

    def inside(score):
        above = sum(weight for _, other, weight in rows if other > score)
        tied = sum(weight for _, other, weight in rows if other == score)
        return min(max((flagged - above) / tied, 0), 1)

    tp = sum(weight * inside(score) for flag, score, weight in rows if flag)
    found = in_top(tp, flagged, positives, total)
    return {f"{stem}@{top}": value if flagged <= total else None for stem, value in found.items()}


def mean(terms, weights):
    return sum(term * Fraction(weight) for term, weight in zip(terms, weights, strict=True)) / sum(
        map(Fraction, weights)
    )


def log_loss(chances_of_truth, weights):
    return mean([-math.log(chance) if chance else math.inf for chance in chances_of_truth], weights)


def of_probabilities(truth, rows, weights, labels):
    """`rows` holds a dict of each class's probability for each row."""
    data = list(zip(truth, rows, map(Fraction, weights), strict=True))
    present = sorted(set(truth))

    def area_of(label, others):
        sides = ([(row[label], weight) for true, row, weight in data if true in side] for side in ({label}, others))
        return area(*sides)

    def top_two(true, row):
        """Over every way to break the ties."""
        orders = [
            order for order in permutations(labels) if sorted(order, key=lambda label: -row[label]) == list(order)
        ]
        return Fraction(sum(true in order[:2] for order in orders), len(orders))

    areas = {label: area_of(label, set(labels) - {label}) for label in labels}
    found = {("roc_auc", label): value for label, value in areas.items()}
    found |= {
        "log_loss": log_loss([row[true] for true, row, _ in data], weights),
        "brier": mean([sum((Fraction(row[c]) - (c == true)) ** 2 for c in labels) for true, row, _ in data], weights),
        "top_2_accuracy": mean([top_two(true, row) for true, row, _ in data], weights),
    }
    if len(present) == 1:
        return found | dict.fromkeys(("macro_roc_auc", "weighted_roc_auc", "ovo_roc_auc"))
    pairs = [area_of(label, {other}) for label, other in permutations(present, 2)]
    return found | {
        "macro_roc_auc": sum(areas[label] for label in present) / len(present),
        "weighted_roc_auc": mean([areas[label] for label in truth], weights),
        "ovo_roc_auc": sum(pairs) / len(pairs),
    }


def median(terms, weights):
    rows = list(zip(terms, map(Fraction, weights), strict=True))
    half = sum(weight for _, weight in rows) / 2
    middle = [
        candidate
        for candidate in terms
        if sum(weight for term, weight in rows if term < candidate) <= half
        and sum(weight for term, weight in rows if term > candidate) <= half
    ]
    return (min(middle) + max(middle)) / 2


def of_quantities(truth, predicted, weights):
    rows = [(Fraction(true), Fraction(said)) for true, said in zip(truth, predicted, strict=True)]
    errors = [abs(said - true) for true, said in rows]
    mse, centre = mean([error**2 for error in errors], weights), mean([true for true, _ in rows], weights)
    variance = mean([(true - centre) ** 2 for true, _ in rows], weights)
    logs = None if min(*truth, *predicted) < 0 else [math.log((1 + said) / (1 + true)) ** 2 for true, said in rows]
    return {
        "mse": mse,
        "rmse": math.sqrt(mse),
        "mae": mean(errors, weights),
        "r2": 1 - mse / variance if variance else None,
        "mape": None if 0 in truth else mean([abs((said - true) / true) for true, said in rows], weights),
        "smape": mean([ratio(2 * abs(said - true), abs(said) + abs(true)) or 0 for true, said in rows], weights),
        "wape": ratio(mean(errors, weights), mean([abs(true) for true, _ in rows], weights)),
        "bias": mean([said - true for true, said in rows], weights),
        "max_error": max(errors),
        "median_ae": median(errors, weights),
        "rmsle": logs and math.sqrt(mean(logs, weights)),
    }
