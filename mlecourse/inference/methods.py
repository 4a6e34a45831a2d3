"""Which method of inference is a fit's default, and which are not valid for it."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from mlecourse.common import listing
from mlecourse.inference.solution import Solution
from mlecourse.inputs.options import read_choice


def choose_method(solution: Solution, method: str | None, methods: Sequence[str]) -> str:
    """Return the method asked for, or the best that the model and the covariance allow.

    The first two methods are the exact one and the one that compares likelihoods. Both take the
    model at its word, which a robust covariance does not.
    """
    model, is_clustered = solution.model, solution.cov == "cluster"
    if method is None:
        if is_clustered or (solution.is_robust and not solution.on_boundary.any()):
            return "wald"
        return methods[0] if model.exact else methods[1]
    if read_choice(method, "method", methods) == "exact" and not model.exact:
        raise ValueError(
            f"There is no exact interval or test for this model ({model.title}). "
            f'Use method="{methods[1]}".'
        )
    if method in methods[:2] and is_clustered:
        raise ValueError(
            f'method="{method}" takes the rows to be independent, and these are clustered.\n'
            'Use method="wald", the default.'
        )
    return method


def is_exact(solution: Solution) -> bool:
    """Say whether a fit's p-values and predictions are the exact ones."""
    return solution.model.exact is not None and not solution.is_robust


def needs_profile(solution: Solution) -> bool:
    """Say whether Wald's results cannot stand in for the default ones, even in a table."""
    if solution.is_robust or solution.model.exact:
        return False
    low, high = np.array(solution.model.bounds).T
    theta, reach = solution.theta, 1.96 * solution.covariance.se
    is_inside = ((low < theta - reach) & (theta + reach < high))[solution.free].all()
    # With another peak inside the 95% region, one parabola is no summary.
    falls = [solution.loglik - peak.loglik for peak in solution.maximum.other_peaks]
    return not is_inside or any(fall < 1.92 for fall in falls)


def require_interior(solution: Solution, method: str) -> None:
    """Refuse a method that rests on the normal approximation if an estimate is on a bound."""
    if solution.on_boundary.any():
        better = f'Use confint(method="{"exact" if solution.model.exact else "profile"}").'
        if solution.cov == "cluster":
            better = "Hold it there with fixed=, or fit without clusters."
        names = listing(compress(solution.free_names, solution.on_boundary))
        raise ValueError(
            f"{method} is not valid here: the estimate of {names} is "
            f"on the boundary, where it would claim no uncertainty at all.\n{better}"
        )


def require_bounded(solution: Solution) -> None:
    """Refuse to compare likelihoods when the likelihood is infinite at its peak."""
    loglik = solution.loglik
    if np.ndim(loglik) == 0 and np.isinf(loglik):
        raise ValueError(
            "The fit is perfect, so the likelihood is infinite on the boundary and "
            "no likelihood ratio exists.\nCheck whether y is a function of the regressors."
        )
    if np.ndim(loglik) == 0 and abs(loglik) > 1e13:
        raise ValueError(
            f"The log-likelihood is {loglik:.3g}, so large that rounding swamps any "
            "change in it.\nCheck that the fixed values are in the units of the data."
        )
