"""Confidence intervals for the free parameters, by each of the four methods."""

import warnings
from typing import Any

import numpy as np
from scipy.special import ndtri

from mlecourse.statistics._common import Array, blocks, listing, with_progress
from mlecourse.statistics._inference.profile import profile_interval
from mlecourse.statistics._inference.solution import Solution
from mlecourse.statistics._inputs.options import read_choice, read_count, read_rng

MOST_RESAMPLES = 1_000_000
METHODS = ("exact", "profile", "wald", "bootstrap")


def choose_method(solution: Solution, method: str | None) -> str:
    """Return the method asked for, or the best that the model and the covariance allow."""
    model = solution.model
    if method is None:
        if solution.cov == "sandwich" and not solution.on_boundary.any():
            return "wald"  # the other two take the model at its word
        return "exact" if model._has_exact_intervals else "profile"
    if read_choice(method, "method", METHODS) == "exact" and not model._has_exact_intervals:
        raise ValueError(
            f'There is no exact interval for this model ({model.title}). Use method="profile".'
        )
    return method


def limits(
    solution: Solution, tail: float, method: str, reps: int = 999, rng: Any = None
) -> tuple[Array, Array]:
    """Return the lower and upper limits. An interval that does not exist is NaN."""
    if not solution.free:
        return np.empty(0), np.empty(0)
    if method == "exact":
        return solution.model._exact_interval(solution, tail)
    if method == "profile":
        return profile_interval(solution, tail)
    if method == "wald":
        return wald_interval(
            solution.theta[..., solution.free], solution.se[..., solution.free], tail
        )
    return _bootstrap_interval(solution, tail, reps, rng)


def wald_interval(estimate: Array, se: Array, tail: float) -> tuple[Array, Array]:
    """Return estimate ± z se, or NaN where that would have no width."""
    half_width = -ndtri(tail) * np.where(se > 0, se, np.nan)
    return estimate - half_width, estimate + half_width


def _bootstrap_interval(
    solution: Solution, tail: float, reps: int, rng: Any
) -> tuple[Array, Array]:
    """Return percentiles of the estimates from samples of the rows, drawn with replacement."""
    model, n = solution.model, solution.model.nobs
    reps, rng = read_count(reps, "reps", most=MOST_RESAMPLES), read_rng(rng)
    if (reps + 1) * tail < 0.999:
        raise ValueError(
            f"reps={reps} is too few to find the tails at this level. "
            f"Use at least {np.ceil(0.999 / tail) - 1:,.0f}, and preferably many more."
        )
    estimates = np.empty((reps, len(solution.free)))
    for block in with_progress(blocks(reps, min(200, 2**20 // n)), "Bootstrap"):
        resamples = rng.integers(n, size=(block.stop - block.start, n))
        with np.errstate(all="ignore"):
            refits = model._refit(resamples, solution.held, solution.theta)
        estimates[block] = refits[:, solution.free]

    usable = np.isfinite(estimates).all(axis=1)
    if failed := reps - int(usable.sum()):
        report = f"{failed} of {reps} bootstrap samples have no unique maximum"
        # The failures are no random subset. If they could fill a tail, its limit is unknown.
        if failed > tail * reps:
            raise ValueError(f'{report}, too many to leave out. Use method="profile".')
        warnings.warn(f"{report} and were left out.", stacklevel=4)
    low, high = np.quantile(estimates[usable], [tail, 1 - tail], axis=0, method="weibull")
    wide = high - low > 1e-14 * np.abs(high)
    return np.where(wide, low, np.nan), np.where(wide, high, np.nan)


def require_width(names: list[str], low: Array, method: str) -> None:
    """Refuse intervals that came out as NaN for want of any width."""
    if np.isnan(low).any():
        culprits = listing(np.compress(np.isnan(low), names).tolist())
        raise ValueError(
            f"The {method.replace('wald', 'Wald')} interval for {culprits} "
            "would have no width, because the estimate shows no variation in these data.\n"
            "Use an exact or a profile interval."
        )
