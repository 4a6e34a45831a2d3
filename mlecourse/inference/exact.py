"""Intervals and tests that hold at any sample size, as in chapters 3 and 6."""

import numpy as np
from scipy.special import chdtr, chdtrc, chdtri, gammaincinv

from mlecourse.common import Array, row_lengths
from mlecourse.inference.covariance import t_quantile
from mlecourse.inference.hypotheses import TestResult, wald_test
from mlecourse.inference.solution import Solution


class ExactForSum:
    """Inference from the distribution of a sample's sum S, which the model supplies."""

    def __init__(self, solution: Solution) -> None:
        self._model = solution.model

    def interval(self, tail: float) -> tuple[Array, Array]:
        """Return the lower and the upper limit."""
        # Quantiles are slow, and simulated counts share a few values of S.
        distinct, position = np.unique(self._model.total, return_inverse=True)
        low, high = self._model.exact_limits(distinct, tail)
        position = position.reshape(*np.shape(self._model.total), 1)
        return low[position], high[position]

    def test(self, R: Array, r: Array) -> TestResult:
        """Test Rθ = r."""
        tails = self._model.tail_probabilities((r / R).item())
        return _equal_tails_test(float(self._model.total), None, *tails)


class ExactForRegression:
    """Inference in the normal linear regression: t and F for β, and the chi-squared for σ²."""

    def __init__(self, solution: Solution) -> None:
        model, free = solution.model, solution.free
        self._n, self._free = model.nobs, model.coefficients(free)
        self._beta = solution.theta[..., :-1]
        self._ssr, self._df = model.ssr(self._beta), model.residual_df(free)
        self._root_S = model.design.restrict(self._free)[1]  # T, such that TTᵀ = S = (XᵀX)⁻¹
        if self._free == free:  # σ² is known, so t is the normal
            self._s, self._df = np.sqrt(solution.theta[..., -1]), np.inf
        else:
            self._s = np.sqrt(self._ssr / self._df)

    def pivot(self, C: Array) -> tuple[Array, float]:
        """Return s √(cᵀSc) for each combination cᵀβ, a row of C, and t's degrees of freedom."""
        return self._s[..., None] * row_lengths(C[:, self._free] @ self._root_S), self._df

    def margin(self, C: Array, tail: float, new: bool = False) -> Array:
        """Return half the width of the interval for each cᵀβ, or for a `new` observation there."""
        se, df = self.pivot(C)
        if new:  # which has its own error too
            se = np.hypot(se, self._s)
        return t_quantile(tail, df) * se

    def interval(self, tail: float) -> tuple[Array, Array]:
        """Return the lower and upper limits of the free parameters."""
        beta = self._beta[..., self._free]
        margin = self.margin(np.eye(self._beta.shape[-1])[self._free], tail)
        if self._df == np.inf:
            return beta - margin, beta + margin
        # SSR/σ² is chi-squared with n − k degrees of freedom.
        ssr, df = self._ssr[..., None], self._df
        upper_quantile, lower_quantile = chdtri(df, tail), 2 * gammaincinv(df / 2, tail)
        return (
            np.concatenate([beta - margin, ssr / upper_quantile], axis=-1),
            np.concatenate([beta + margin, ssr / lower_quantile], axis=-1),
        )

    def test(self, R: Array, r: Array) -> TestResult:
        """Test Rθ = r."""
        on_variance, df = R[:, -1] != 0, self._df
        if (on_variance & R[:, :-1].any(axis=1)).any():
            raise ValueError('No exact test ties sigma2 to a coefficient. Use method="lr".')
        gap = R[~on_variance, :-1] @ self._beta - r[~on_variance]
        factor = R[~on_variance][:, self._free] @ self._root_S
        if not on_variance.any():
            return wald_test(gap, self._s * factor, df, "exact")
        sigma2 = (r[on_variance] / R[on_variance, -1]).item()
        with np.errstate(divide="ignore"):
            Q = float(self._ssr / sigma2)
        if on_variance.all():
            return _equal_tails_test(Q, int(df), chdtr(df, Q), chdtrc(df, Q))
        W = wald_test(gap, np.sqrt(sigma2) * factor, np.inf).statistic
        return _joint_normal_test(W, Q, self._n, len(gap), int(df))


def _equal_tails_test(statistic: float, df: int | None, below: float, above: float) -> TestResult:
    """Double the smaller tail, as an interval that leaves half of its risk on each side does."""
    return TestResult(statistic, df, float(min(2 * below, 2 * above, 1)), "exact", "Exact")


def _joint_normal_test(W: float, Q: float, n: int, q: int, df: int) -> TestResult:
    """Test coefficients and σ² at once, by the exact distribution of the likelihood ratio.

    That is W + Q − n − n ln(Q/n), where W and Q are independent chi-squareds on q and df degrees
    of freedom. Its tail is averaged over the quantiles of Q, spaced to reach far into their tails.
    """
    z = np.linspace(-30, 30, 4001)
    tails = 1 / (1 + np.exp(np.abs(z)))
    Qs = np.append(np.where(z < 0, 2 * gammaincinv(df / 2, tails), chdtri(df, tails)), Q)
    with np.errstate(all="ignore"):
        *parts, observed = np.nan_to_num(Qs - n - n * np.log(Qs / n), nan=np.inf)
    beyond = chdtrc(q, np.maximum(W + observed - np.array(parts), 0))
    pvalue = float(np.average(beyond, weights=tails * (1 - tails)))
    return TestResult(float(W + observed), q + 1, pvalue, "exact", "Exact likelihood-ratio")
