"""The slips that people and other tools make. Each is tried by working the value out in that mistaken way."""

from functools import partial

from tallymark.present.claims.slips import averages, matrix, rounding, rows, scores
from tallymark.present.claims.slips.case import Slip
from tallymark.present.claims.slips.look_alikes import OFTEN_CONFUSED, SELDOM_CONFUSED, complement, look_alike

# The likeliest first. Early rounding can be done in so many ways that one of them often fits by chance, so the common
# slips in a formula stand before it.
SLIPS = (
    Slip("truncated", rounding.truncated, is_rounding=True),
    Slip("undefined_as_zero", averages.undefined_as_zero),
    Slip("percent_sign", rounding.percent_sign),
    Slip("miscalculated", rounding.miscalculated, is_rounding=True),
    Slip("forgot_the_two", matrix.forgot_the_two),
    Slip("arithmetic_mean", matrix.arithmetic_mean),
    Slip("transposed", matrix.transposed),
    Slip("divided_by_all", matrix.divided_by_all),
    Slip("other_class", matrix.other_class),
    Slip("matrix_layout", matrix.matrix_layout),
    Slip("f1_of_averages", averages.f_of_averages),
    Slip("flipped", scores.flipped),
    Slip("hard_labels", scores.hard_labels),
    Slip("strict_threshold", scores.strict_threshold),
    Slip("ties", scores.ties),
    Slip("mse_for_rmse", partial(look_alike, groups=[("mse", "rmse")])),
    Slip("no_absolute_value", rows.no_absolute_value),
    Slip("n_minus_one", rows.n_minus_one),
    Slip("complement", rows.no_one_minus),
    Slip("rounded_early", partial(rounding.rounded_early, places_tried=(2, 3, 4)), is_rounding=True),
    # Many languages have one word for these two.
    Slip("other_metric", partial(look_alike, groups=[("precision", "accuracy")])),
    Slip("other_average", averages.other_average),
    Slip("arithmetic_mean", partial(matrix.arithmetic_mean, is_plain=False)),
    Slip("trapezoid", scores.trapezoid),
    Slip("undefined_skipped", averages.undefined_skipped),
    Slip("undefined_as_zero", averages.undefined_as_worst),
    Slip("smape_scale", rows.smape_scale),
    Slip("swapped", rows.swapped),
    Slip("complement", complement),
    Slip("auc_for_gini", partial(look_alike, groups=[("gini", "roc_auc")])),
    Slip("other_metric", partial(look_alike, groups=OFTEN_CONFUSED)),
    Slip("part_of_diagonal", matrix.part_of_diagonal),
    Slip("clipped", scores.clipped),
    Slip("squared_correlation", rows.squared_correlation),
    Slip("log_base", rows.log_base),
    Slip("sum_for_mean", rows.sum_for_mean),
    Slip("half_to_even", rounding.half_to_even, is_rounding=True),
    Slip("rounded_twice", rounding.rounded_twice, is_rounding=True),
    Slip("other_metric", partial(look_alike, groups=SELDOM_CONFUSED)),
    # To one place, rounding moves a value so far that it is among the last things to suspect.
    Slip("rounded_early", partial(rounding.rounded_early, places_tried=(1,)), is_rounding=True),
    Slip("rounded_early", rounding.one_rounded_early, is_rounding=True),
)
