"""The exact, likelihood-ratio, Wald and score tests of a hypothesis Rθ = r."""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtrc, fdtrc

from mlecourse.common import Array, BoundaryWarning, Held, listing, row_lengths
from mlecourse.inference.clustering import describe_one_cluster
from mlecourse.inference.methods import (
    choose_method,
    is_exact,
    needs_profile,
    require_bounded,
    require_interior,
)
from mlecourse.inference.profile import restricted_fit, tied_fit
from mlecourse.inference.solution import Solution
from mlecourse.inputs.options import read_parameters
from mlecourse.inputs.restrictions import read_null
from mlecourse.numerics.maximum import inverse_root


@dataclass(frozen=True, repr=False)
class TestResult:
    """A test's `statistic`, its degrees of freedom `df` and its `pvalue`, which also unpack.

    For an F test `df` is a pair. An exact test of counts has their total as its statistic, and
    None as its `df`. After clustering, `df` need not be a whole number.
    """

    __test__ = False  # not for pytest to collect

    statistic: float
    df: Any
    pvalue: float
    method: str
    title: str = "Hypothesis"

    def __iter__(self) -> Any:
        return iter((self.statistic, self.df, self.pvalue))

    def __repr__(self) -> str:
        df = "" if self.df is None else f"df = {self.df}, "
        pvalue = f"= {self.pvalue:.3g}" if self.pvalue > 1e-300 else "< 1e-300"
        return f"{self.title} test: statistic = {self.statistic:.5g}, {df}p-value {pvalue}"


def run_test(solution: Solution, null: Any, method: str | None) -> TestResult:
    """Test a hypothesis, by default in the way that agrees with the default interval."""
    model = solution.model
    method = choose_method(solution, method, ("exact", "lr", "wald", "score"))
    R, r = read_null(null, model.names, model.bounds)
    if already := [model.names[j] for j in solution.held if R[:, j].any()]:
        raise ValueError(f"{listing(already)} was fixed in this fit, so it cannot be tested.")
    held = _values(solution, R, r)
    require_bounded(solution)
    if method == "exact":
        return solution.exact.test(R, r)
    if edge := [model.names[j] for j, value in held.items() if value in model.bounds[j]]:
        warnings.warn(
            f"The null value of {listing(edge)} is on the boundary, so the statistic is not "
            "chi-squared and the p-value is not the usual one. See chapter 11.",
            BoundaryWarning,
            stacklevel=3,
        )
    if solution.clusters is not None:
        _require_enough_clusters(solution, R)
    if method == "wald":
        require_interior(solution, "The Wald test")
        if not held and (fits := solution.maximum.restricted_fits) and fits.is_mixture:
            with np.errstate(all="ignore"):
                fits.tied(R, r, solution.theta)  # refuses a hypothesis that merges two components
        factor, df = solution.covariance.joint_pivot(R @ solution.covariance.basis)
        return wald_test(R @ solution.theta - r, factor, df)
    restricted = restricted_fit(solution, held) if held else tied_fit(solution, R, r)
    if method == "lr":
        statistic = 2 * max(float(solution.loglik - restricted.loglik), 0.0)
        return chi_squared_test(statistic, len(R), method, "Likelihood-ratio")
    if held and restricted.loglik == -np.inf and not model.allows(solution, restricted.theta):
        return chi_squared_test(np.inf, len(R), method, "Score")  # of a mirror image
    statistic = _score_statistic(solution, restricted.theta, R)
    return chi_squared_test(statistic, len(R), method, "Score")


def _require_enough_clusters(solution: Solution, R: Array) -> None:
    covariance = solution.covariance
    slopes = R @ covariance.basis
    # At right angles to one another, the restrictions cannot hide what they rest on.
    if (
        slopes.any()
        and np.isnan(covariance.nan_if_on_one_cluster(np.linalg.qr(slopes.T)[0].T)).any()
    ):
        raise ValueError(describe_one_cluster("what this hypothesis tests"))
    if len(R) >= solution.cluster_count:
        raise ValueError(
            f"{solution.cluster_count} clusters cannot test {len(R)} restrictions at once.\n"
            "Test fewer than there are clusters."
        )
    if not solution.on_boundary.any() and not covariance.errors(slopes).all():
        raise ValueError("What this hypothesis tests does not vary between the clusters.")


def chi_squared_test(statistic: float, df: int, method: str, title: str) -> TestResult:
    """Compare a statistic with the chi-squared distribution."""
    return TestResult(statistic, df, float(chdtrc(df, statistic)), method, title)


def wald_test(gap: Array, factor: Array, df: float, method: str = "wald") -> TestResult:
    """Test a gap whose covariance is FFᵀ: by t or F if `df` is finite, or else by chi-squared."""
    W, q = _squared_distance(gap, factor), len(gap)
    if df == np.inf:
        return chi_squared_test(W, q, method, method.capitalize())
    pvalue = float(fdtrc(q, df, W / q))
    df = int(df) if df % 1 == 0 else df
    if q == 1:
        return TestResult(float(np.sign(gap[0]) * W**0.5), df, pvalue, method, "t")
    return TestResult(W / q, (q, df), pvalue, method, "F")


def tests_of_zero(solution: Solution) -> tuple[Array, Array, str]:
    """Return each statistic, its p-value, and whether it is called "t" or "z".

    They are NaN for a parameter that is held, or for which zero is not an ordinary value.
    """
    model, theta = solution.model, solution.theta
    low, high = np.array(model.bounds).T
    testable = (low < 0) & (high > 0) & (solution.covariance.se > 0) & ~solution.on_boundary.any()
    if not testable.any():
        return np.full(len(theta), np.nan), np.full(len(theta), np.nan), "z"
    if is_exact(solution):
        scale, df = solution.exact.pivot(np.eye(len(theta)))
    else:
        scale, df = solution.covariance.pivot(solution.covariance.slopes)
    statistic = theta / np.where(testable, scale, np.nan)
    if needs_profile(solution):
        for j in np.flatnonzero(testable):  # the root of the LR statistic, to match the intervals
            with suppress(ValueError):  # then Wald's is all there is
                fall = solution.loglik - restricted_fit(solution, {int(j): np.array(0.0)}).loglik
                if np.isfinite(fall):
                    statistic[j] = np.sign(theta[j]) * np.sqrt(2 * np.maximum(fall, 0))
    if np.all(df == np.inf):
        return statistic, chdtrc(1, statistic**2), "z"
    return statistic, fdtrc(1, df, statistic**2), "t"


def _values(solution: Solution, R: Array, r: Array) -> Held:
    """Return the values that the hypothesis gives to parameters, if that is all that it does."""
    model, involved = solution.model, np.flatnonzero(R.any(axis=0))
    if len(involved) > len(R):
        return {}
    values = np.linalg.solve(R[:, involved], r)
    named = {model.names[j]: value for j, value in zip(involved, values, strict=True)}
    return read_parameters(named, model.names, model.bounds)


def _score_statistic(solution: Solution, theta: Array, R: Array) -> float:
    model = solution.model
    # Far from the peak the observed information can be next to singular, or negative. Where the
    # expected is unknown, the outer product of the scores estimates it at any point.
    by_scores = solution.cov == "opg" or not model.knows_expected_information
    # A parameter that is on a bound has a slope too, but it says nothing of the null.
    free = [j for j in solution.free if R[:, j].any() or theta[j] not in model.bounds[j]]
    try:
        with np.errstate(all="ignore"):
            derivatives = model.derivatives(theta, free, expected=True)
            scores, information = derivatives.scores(), derivatives.information
            score = model.add_up(scores.T)
            spread = solution.covariance.independent_scores(scores)
            if not (np.isfinite(information).all() and np.isfinite(spread).all()):
                raise np.linalg.LinAlgError
            if solution.is_robust:
                tested = np.linalg.solve(information, (R[:, free] @ derivatives.axes).T).T
                return _squared_distance(tested @ score, tested @ spread.T)
            if by_scores:
                return _squared_distance(score, spread.T)
            standardised = score @ inverse_root(information)
            if np.isfinite(standardised).all():
                return float(standardised @ standardised)
    except np.linalg.LinAlgError:
        pass
    raise ValueError(
        "The score test needs a finite, positive information under the null hypothesis, and "
        "there is none at this one.\nLeave out method, for the default test."
    )


def _squared_distance(gap: Array, factor: Array) -> float:
    """Return gapᵀ V⁻¹ gap, where V = factor factorᵀ."""
    se = row_lengths(factor)
    if se.all() and np.abs(gap).max() > 1e150 * se.min():
        return np.inf
    if se.all():
        step, _, rank, _ = np.linalg.lstsq(factor / se[:, None], gap / se, rcond=1e-13)
        if rank == len(gap):
            return float(step @ step)
    raise ValueError(
        "The covariance of the tested parameters is singular, so this test does not exist.\n"
        "Test fewer parameters, or use another cov."
    )
