"""Confidence intervals for the free parameters, by each of the four methods."""

import warnings
from itertools import compress
from typing import Any

import numpy as np

from mlecourse.common import Array, blocks, listing, with_progress
from mlecourse.inference.clustering import describe_one_cluster
from mlecourse.inference.methods import choose_method, require_interior
from mlecourse.inference.profile import profile_interval
from mlecourse.inference.solution import Solution
from mlecourse.inputs.options import read_count, read_rng

MOST_RESAMPLES = 1_000_000
METHODS = ("exact", "profile", "wald", "bootstrap")


def confint(
    solution: Solution, tail: float, method: str | None, reps: int, rng: Any
) -> tuple[Array, Array]:
    """Return one sample's limits, or say why it has none by this method."""
    method = choose_method(solution, method, METHODS)
    if method in ("wald", "bootstrap"):
        require_interior(solution, f'method="{method}"')
    low, high = limits(solution, tail, method, reps, rng)
    absent = compress(solution.free_names, np.isnan(low))
    if flat := [name for name in absent if name not in solution.covariance.names_on_one_cluster]:
        raise ValueError(
            f"The interval for {listing(flat)} would have no width, because the estimate shows no "
            "variation in these data.\nHold it with fixed= to get the others or, if there are no "
            "clusters, use an exact or a profile interval."
        )
    return low, high


def limits(
    solution: Solution, tail: float, method: str, reps: int = 999, rng: Any = None
) -> tuple[Array, Array]:
    """Return the lower and upper limits. An interval that does not exist is NaN."""
    if not solution.free:
        return np.empty(0), np.empty(0)
    if method == "exact":
        return solution.exact.interval(tail)
    if method == "profile":
        return profile_interval(solution, tail)
    if method == "wald":
        estimate = solution.theta[..., solution.free]
        margin = solution.covariance.margin(solution.covariance.slopes[..., solution.free, :], tail)
        margin = np.where(margin > 0, margin, np.nan)
        return estimate - margin, estimate + margin
    return _bootstrap_interval(solution, tail, reps, rng)


def _bootstrap_interval(
    solution: Solution, tail: float, reps: int, rng: Any
) -> tuple[Array, Array]:
    """Return percentiles of the estimates from samples drawn with replacement."""
    model, n = solution.model, solution.model.rows
    reps, rng = read_count(reps, "reps", most=MOST_RESAMPLES), read_rng(rng)
    if (reps + 1) * tail < 0.999:
        raise ValueError(
            f"reps={reps} is too few to find the tails at this level. "
            f"Use at least {np.ceil(0.999 / tail) - 1:,.0f}, and preferably many more."
        )
    if names := solution.covariance.names_on_one_cluster:
        raise ValueError(
            f"{describe_one_cluster(listing(names))}\nA resample without that cluster cannot be "
            'fitted. Use method="wald", the default, for the other coefficients.'
        )
    estimates = np.empty((reps, len(solution.free)))
    for block in with_progress(blocks(reps, min(200, 2**20 // n)), "Bootstrap"):
        frequencies = _resample(solution, block.stop - block.start, rng)
        with np.errstate(all="ignore"):
            refits = model.refit(frequencies, solution.held, solution.theta)
        estimates[block] = refits[:, solution.free]

    usable = np.isfinite(estimates).all(axis=1)
    if failed := reps - int(usable.sum()):
        report = f"{failed} of {reps} bootstrap samples have no unique maximum"
        # The failures are no random subset. If they could fill a tail, its limit is unknown.
        if failed > tail * reps:
            default = choose_method(solution, None, METHODS)
            raise ValueError(f'{report}, too many to leave out. Use method="{default}".')
        warnings.warn(f"{report} and were left out.", stacklevel=5)
    low, high = np.quantile(estimates[usable], [tail, 1 - tail], axis=0, method="weibull")
    wide = high - low > 1e-14 * np.abs(high)
    return np.where(wide, low, np.nan), np.where(wide, high, np.nan)


def _resample(solution: Solution, reps: int, rng: np.random.Generator) -> Array:
    """Draw observations, or whole clusters, and return how often each row comes up."""
    model, weights = solution.model, solution.model.weights
    if weights is not None and solution.clusters is None:
        return rng.multinomial(model.nobs, weights / model.nobs, reps).astype(float)
    units = solution.cluster_count or model.nobs
    draws = rng.integers(units, size=(reps, units)) + units * np.arange(reps)[:, None]
    counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)
    if solution.clusters is None:
        return counts
    return counts[:, solution.clusters] * (1 if weights is None else weights)
