"""The steps for one parameter whose likelihood has a rounded peak."""

from mletutor.symbolic import calculator
from mletutor.symbolic.derivatives import add_curvature, add_score
from mletutor.symbolic.estimator import (
    add_estimator,
    keep_estimator,
    within_the_range,
    without_a_formula,
)
from mletutor.symbolic.evaluation import number
from mletutor.symbolic.information import add_information
from mletutor.symbolic.likelihood import add_loglik
from mletutor.symbolic.sampling import is_the_maximum
from mletutor.symbolic.second_order import argument_for
from mletutor.symbolic.solving import solve
from mletutor.symbolic.sums import totals
from mletutor.symbolic.work import Work


def derive_regular(work: Work) -> None:
    """Add every step, from the log-likelihood to the interval."""
    unknown, sample = work.focus, work.sample
    add_loglik(work)
    score = totals(work.score)
    solving = solve(score, unknown.symbol, work.simulated[0].at({}))
    root = next((a for a in solving.roots if is_the_maximum(a, unknown, work.simulated)), None)
    add_score(work, unknown, without_a_formula(work, score) if root is None else "")
    if root is not None:
        keep_estimator(work, unknown, within_the_range(work, root))
        add_estimator(work, unknown, solving, root)
    possible = [
        other
        for other in (solving.roots if root is not None else [])
        if any(unknown.low < number(other, a.at({})) < unknown.high for a in work.simulated)
    ]
    add_curvature(work, argument_for(work, possible))
    information = add_information(work)
    if sample is None:
        return
    if root is None and not work.is_given:
        calculator.add_newton(work, sample)
    else:
        calculator.add_estimate(work, sample)
    if work.has_an_interior_maximum:
        se = calculator.add_standard_error(work, sample, information)
        calculator.add_interval(work, sample, se)
    work.decline("This sample's estimate is at an end of the range.", "se", "interval")
