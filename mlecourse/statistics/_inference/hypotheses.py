"""The likelihood-ratio, Wald and score tests."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtrc

from mlecourse.statistics._common import Array, BoundaryWarning, Held, listing
from mlecourse.statistics._inference.profile import profile_loglik
from mlecourse.statistics._inference.solution import Solution, inverse_root, row_lengths
from mlecourse.statistics._inputs.options import read_choice, read_parameters

_TITLES = {"lr": "Likelihood-ratio", "wald": "Wald", "score": "Score"}


@dataclass(frozen=True, repr=False)
class TestResult:
    """A test's `statistic`, its degrees of freedom `df`, and its chi-squared `pvalue`."""

    __test__ = False  # not for pytest to collect

    statistic: float
    df: int
    pvalue: float
    method: str

    def __iter__(self) -> Any:
        return iter((self.statistic, self.df, self.pvalue))

    def __repr__(self) -> str:
        pvalue = f"= {self.pvalue:.3g}" if self.pvalue > 1e-300 else "< 1e-300"
        return (
            f"{_TITLES[self.method]} test: statistic = {self.statistic:.5g}, "
            f"df = {self.df}, p-value {pvalue}"
        )


def run_test(solution: Solution, null: Any, method: str | None) -> TestResult:
    """Test that the named parameters have the given values."""
    if method is None:
        method = "wald" if solution.cov == "sandwich" else "lr"
    statistics = {"lr": _likelihood_ratio, "wald": _wald, "score": _score}
    formula = statistics[read_choice(method, "method", list(statistics))]
    held = _read_null(solution, null)
    solution.require_bounded()
    statistic = formula(solution, held)
    return TestResult(statistic, len(held), float(chdtrc(len(held), statistic)), method)


def _read_null(solution: Solution, null: Any) -> Held:
    names, bounds = solution.model.names, solution.model.bounds
    held = read_parameters(null, names, bounds)
    if not held:
        raise ValueError(f"The null hypothesis is empty. Give one such as {{{names[0]!r}: 0}}.")
    if already := [names[j] for j in held if j in solution.held]:
        raise ValueError(f"{listing(already)} was fixed in this fit, so it cannot be tested.")
    if edge := [names[j] for j, value in held.items() if value in bounds[j]]:
        warnings.warn(
            f"The null value of {listing(edge)} is on the boundary, so the statistic is not "
            "chi-squared and the p-value is not the usual one. See chapter 11.",
            BoundaryWarning,
            stacklevel=4,
        )
    return held


def _likelihood_ratio(solution: Solution, held: Held) -> float:
    return 2 * max(float(solution.loglik - profile_loglik(solution, held)), 0.0)


def _wald(solution: Solution, held: Held) -> float:
    solution.require_interior("The Wald test")
    gap = solution.theta[list(held)] - np.array(list(held.values()))
    return _squared_distance(gap, solution.factor[list(held)])


def _score(solution: Solution, held: Held) -> float:
    model = solution.model
    restricted = Solution(model, solution.held | held, solution.cov, near=solution.theta)
    try:
        with np.errstate(all="ignore"):
            expansion = model._expand(restricted.theta, solution.free, expected=True)
            root = inverse_root(expansion.information)
            scores = expansion.scores() @ root
        usable = root.any() and np.isfinite(scores).all()
    except np.linalg.LinAlgError:
        usable = False
    if not usable:
        raise ValueError(
            "The score test needs a finite, positive information under the null hypothesis, and "
            'there is none at this one.\nUse method="lr".'
        )
    # Along the columns of `root` the information is the identity.
    score = scores.sum(axis=0)
    if solution.cov == "opg":
        return _squared_distance(score, scores.T)
    if solution.cov == "sandwich":
        tested = (expansion.axes @ root)[[solution.free.index(j) for j in held]]
        return _squared_distance(tested @ score, tested @ scores.T)
    return float(score @ score)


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
        "Test fewer parameters, or use the default cov."
    )
