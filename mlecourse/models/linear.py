"""The normal linear regression of chapters 4 to 6."""

from copy import copy
from functools import partial
from types import MappingProxyType
from typing import Self

import numpy as np
from scipy.special import chdtr, chdtrc, chdtri, gammaincinv

from mlecourse.common import Array, Held, NoMaximumError, row_lengths
from mlecourse.inference.hypotheses import (
    TestResult,
    equal_tails_test,
    joint_normal_test,
    wald_test,
)
from mlecourse.inference.solution import Correction, Solution, t_quantile
from mlecourse.inputs.columns import Column
from mlecourse.models.regression import Regression
from mlecourse.numerics.least_squares import least_squares, restricted_least_squares
from mlecourse.numerics.maximum import Expansion, Maximum


class Linear(Regression):
    """The regression y = Xβ + ε, with independent N(0, σ²) errors.

    Call it as ``Linear(formula, data)`` or as ``Linear(y, X)``. The parameters are `const`, one
    for each column of X, and `sigma2`, whose estimate is SSR/n. The default standard errors, tests
    and intervals use s² = SSR/(n − k), which is `fit.s2`.

    Parameters
    ----------
    y : str or array-like
        A formula, such as ``"lwage ~ educ + I(exper**2) + C(year) + educ:union"``, or the outcome.
        In a formula, ``I()`` holds arithmetic, ``C()`` makes categories of numbers (text needs
        none), ``a:b`` is a product and ``a*b`` is short for ``a + b + a:b``. A function such as
        ``log(x)`` needs no ``I()``, and nor does the left side, as in ``"hours > 0 ~ educ"``.
    X : DataFrame, dict of columns, Series or array
        The data of the formula, which may also be passed as ``data=``, or else the regressors.
        The columns of an array are called x1, x2, ...
    intercept : bool
        Whether to add a constant.
    weights : str or array-like, optional
        How many times each row was observed.

    Examples
    --------
    >>> fit = mle.Linear("foodexp ~ income", mle.datasets.load("engel")).fit()
    >>> fit.params.round(3).to_dict()
    {'const': 147.475, 'income': 0.485, 'sigma2': 12909.807}
    """

    kind = "Linear regression"
    other_parameters = MappingProxyType({"sigma2": (0.0, np.inf)})
    covariances: tuple[str, ...] = ("classical", "hessian", "opg", "sandwich", "HC3", "cluster")
    is_exact = True

    def mean(self, index: Array) -> Array:
        return index

    def observe(self, y: Array) -> Self:
        self._k = len(self.design.names)  # also the position of sigma2 among the parameters
        self._beta_hat, self._least_ssr = least_squares(self.design, y)  # β̂ = (XᵀX)⁻¹Xᵀy
        return super().observe(y)

    def _ssr(self, beta: Array) -> Array:
        # By Pythagoras, SSR(β) = SSR(β̂) + |X(β − β̂)|².
        gap = (beta - self._beta_hat) @ self.design.R.T  # as long as X(β − β̂), since X = QR
        return self._least_ssr + np.vecdot(gap, gap)

    def _loglik(self, ssr: Array, sigma2: Array) -> Array:
        loglik = -self.nobs / 2 * np.log(2 * np.pi * sigma2) - ssr / (2 * sigma2)
        return np.where(np.isnan(loglik), np.where(ssr > 0, -np.inf, np.inf), loglik)  # 0/0 or ∞/∞

    def evaluate(self, theta: Array) -> Array:
        beta, sigma2 = theta[..., :-1], theta[..., -1]
        return self._loglik(self._ssr(beta), sigma2)

    def maximise(self, held: Held, local: bool = False) -> Maximum:
        n, k = self.nobs, sum(j not in held for j in range(self._k))
        if self._k not in held and n <= k:
            raise NoMaximumError(
                f"Too few rows: estimating sigma2 takes at least {k + 1}, one more than "
                f"there are coefficients, but the data have {n}."
            )
        beta = restricted_least_squares(self.design, self._beta_hat, held)
        ssr = self._ssr(beta)
        sigma2 = held.get(self._k, ssr / n)
        loglik = self._loglik(ssr, sigma2)
        theta = np.empty((*loglik.shape, self._k + 1))
        theta[..., :-1], theta[..., -1] = beta, sigma2
        return Maximum(theta, loglik)

    def expand(self, theta: Array, free: list[int], expected: bool = False) -> Expansion:
        # At a maximum the observed information equals the expected: XᵀX/σ² for β, n/(2σ⁴) for σ².
        # Along the axes T, XᵀX is the identity.
        N, T = self.design.restrict([j for j in free if j < self._k])
        sigma2, k = theta[..., -1:], len(T)
        axes = np.eye(len(free))
        axes[:k, :k] = T
        information = np.where(np.array(free) < self._k, 1 / sigma2, self.nobs / (2 * sigma2**2))
        scores = partial(self._scores, N, theta, len(free))
        rows = partial(self._row_information, N, theta, len(free))
        return Expansion(axes, information[..., None] * np.eye(len(free)), scores, rows)

    def _scores(self, N: Array, theta: Array, count: int) -> Array:
        beta, sigma2, k = theta[:-1], theta[-1], N.shape[1]
        e = (self.y - self.design.X @ beta)[:, None]
        scores = np.empty((self.rows, count), order="F")
        np.multiply(self.design.basis(N), e / sigma2, out=scores[:, :k])  # xe/σ², for β
        scores[:, k:] = (e**2 / sigma2 - 1) / (2 * sigma2)  # for σ², unless it is held
        return scores

    def _row_information(self, N: Array, theta: Array, count: int) -> tuple[Array, Array]:
        sigma2, k = theta[-1], N.shape[1]
        root = np.zeros((self.rows, 2, count))
        root[:, 0, :k] = self.design.basis(N) / np.sqrt(sigma2)  # of xxᵀ/σ², for β
        root[:, 1, k:] = 1 / (np.sqrt(2) * sigma2)  # of 1/(2σ⁴), for σ²
        return root, root

    # The exact results of chapter 6.

    def _coefficients(self, solution: Solution) -> list[int]:
        return [j for j in solution.free if j < self._k]

    def _df(self, solution: Solution) -> int:
        return self.nobs - len(self._coefficients(solution))  # n − k

    def _s2(self, solution: Solution) -> Array:
        return self._ssr(solution.theta[..., :-1]) / self._df(solution)

    def _error_scale(self, solution: Solution) -> tuple[Array, float]:
        """Return s and n − k, for t; or, if σ² is known, σ and infinity, for the normal."""
        if self._k in solution.held:
            return np.sqrt(solution.theta[..., -1]), np.inf
        return np.sqrt(self._s2(solution)), self._df(solution)

    def _root_S(self, solution: Solution) -> Array:
        """Return T such that TTᵀ = (XᵀX)⁻¹, for the free coefficients."""
        return self.design.restrict(self._coefficients(solution))[1]

    def exact_errors(self, solution: Solution, C: Array) -> tuple[Array, float]:
        """Return s √(cᵀSc) for each combination cᵀβ, a row of C, and t's degrees of freedom."""
        s, df = self._error_scale(solution)
        root_S = self._root_S(solution)
        return s[..., None] * row_lengths(C[:, self._coefficients(solution)] @ root_S), df

    def exact_margin(self, solution: Solution, C: Array, tail: float, new: bool = False) -> Array:
        """Return half the width of the interval for each cᵀβ, or for a `new` observation there."""
        se, df = self.exact_errors(solution, C)
        if new:  # which has its own error too
            se = np.hypot(se, self._error_scale(solution)[0])
        return t_quantile(tail, df) * se

    def exact_interval(self, solution: Solution, tail: float) -> tuple[Array, Array]:
        free = self._coefficients(solution)
        beta = solution.theta[..., free]
        half_width = self.exact_margin(solution, np.eye(self._k)[free], tail)
        low, high = beta - half_width, beta + half_width
        if self._k in solution.held:
            return low, high
        # SSR/σ² is chi-squared with n − k degrees of freedom.
        ssr, df = self._ssr(solution.theta[..., :-1])[..., None], self._df(solution)
        upper_quantile, lower_quantile = chdtri(df, tail), 2 * gammaincinv(df / 2, tail)
        return (
            np.concatenate([low, ssr / upper_quantile], axis=-1),
            np.concatenate([high, ssr / lower_quantile], axis=-1),
        )

    def exact_test(self, solution: Solution, R: Array, r: Array) -> TestResult:
        beta, free = solution.theta[:-1], self._coefficients(solution)
        s, df = self._error_scale(solution)
        variance = R[:, -1] != 0
        if (variance & R[:, :-1].any(axis=1)).any():
            raise ValueError('No exact test ties sigma2 to a coefficient. Use method="lr".')
        gap = R[~variance, :-1] @ beta - r[~variance]
        factor = R[~variance][:, free] @ self._root_S(solution)
        if not variance.any():
            return wald_test(gap, s * factor, df, "exact")
        sigma2 = (r[variance] / R[variance, -1]).item()
        with np.errstate(divide="ignore"):
            Q = float(self._ssr(beta) / sigma2)
        if variance.all():
            return equal_tails_test(Q, int(df), chdtr(df, Q), chdtrc(df, Q))
        W = wald_test(gap, np.sqrt(sigma2) * factor, np.inf).statistic
        return joint_normal_test(W, Q, self.nobs, len(gap), int(df))

    def correction(self, solution: Solution) -> Correction:
        n, df = self.nobs, self._df(solution)
        if solution.cov == "classical" and self._k not in solution.held:
            return Correction(errors=np.append(np.full(self._k, np.sqrt(n / df)), 1))  # s² for σ̂²
        if solution.cov == "cluster":
            return Correction(errors=np.sqrt((n - 1) / max(df, 1)))
        if solution.cov == "HC3":
            N, _ = self.design.restrict(self._coefficients(solution))
            h = row_lengths(self.design.basis(N)) ** 2  # each row's leverage
            h = h if self.weights is None else h * (self.weights > 0)
            Column("The leverage", h.round(10), self.labels).refuse(
                h > 1 - 1e-10,
                "below 1 for HC3",
                'That row has a coefficient to itself. Drop it, or use cov="sandwich".',
            )
            return Correction(scores=1 / (1 - h), df=df)
        return Correction()

    def summaries(self, solution: Solution) -> dict[str, float]:
        summaries = {"s2": float(self._s2(solution))} if self._df(solution) else {}
        centre = self.add_up(self.y) / self.nobs if self.design.spans_a_constant() else 0
        sst = self.add_up((self.y - centre) ** 2)
        if sst and self.regressors.variables:
            summaries["r2"] = float(1 - self._ssr(solution.theta[:-1]) / sst)
        return summaries

    def draw(self, theta: Array, reps: int, rng: np.random.Generator) -> Self:
        beta, sigma = theta[:-1], np.sqrt(theta[-1])
        y = sigma * rng.standard_normal((reps, self.nobs)) + self.design.X @ beta
        return copy(self).observe(y)
