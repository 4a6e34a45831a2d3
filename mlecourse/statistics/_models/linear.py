"""The normal linear regression of chapters 4 to 6, and the normal sample as its simplest case."""

from collections.abc import Mapping, Sequence
from copy import copy
from types import MappingProxyType
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import chdtri, gammaincinv, ndtri, stdtrit

from mlecourse.statistics._common import Array, Held, NoMaximumError
from mlecourse.statistics._inference.solution import Expansion, Maximum, Solution, row_lengths
from mlecourse.statistics._inference.study import Study
from mlecourse.statistics._inputs.columns import read_column
from mlecourse.statistics._inputs.options import read_count
from mlecourse.statistics._models.regression import Regression
from mlecourse.statistics._numerics.least_squares import least_squares


class Linear(Regression):
    """The regression y = Xβ + ε, with independent N(0, σ²) errors.

    The parameters are `const`, one for each column of X, and `sigma2`, whose estimate is SSR/n.
    The default standard errors and the exact intervals use s² = SSR/(n − k), which is `fit.s2`.

    Parameters
    ----------
    y : array-like
        The outcome.
    X : DataFrame, dict of columns, Series or array
        The regressors. The columns of an array are called x1, x2, ...
    intercept : bool
        Whether to add a constant.

    Examples
    --------
    >>> import mlecourse as mle
    >>> engel = mle.datasets.load("engel")
    >>> fit = Linear(engel["foodexp"], engel[["income"]]).fit()
    >>> fit.params.round(3).to_dict()
    {'const': 147.475, 'income': 0.485, 'sigma2': 12909.807}
    """

    _kind = "Linear regression"
    _other_parameters = MappingProxyType({"sigma2": (0.0, np.inf)})
    _covariances: tuple[str, ...] = ("classical", "hessian", "opg", "sandwich")
    _has_exact_intervals = True

    def _observe(self, y: Array) -> Self:
        self._k = len(self._design.names)  # also the position of sigma2 among the parameters
        self._ols, self._least_ssr = least_squares(self._design, y)
        return super()._observe(y)

    def _ssr(self, beta: Array) -> Array:
        # By Pythagoras, SSR(β) = SSR(β̂) + |X(β − β̂)|², and X may be replaced by its factor R.
        gap = (beta - self._ols) @ self._design.R.T
        return self._least_ssr + np.vecdot(gap, gap)

    def _loglik(self, ssr: Array, sigma2: Array) -> Array:
        loglik = -self.nobs / 2 * np.log(2 * np.pi * sigma2) - ssr / (2 * sigma2)
        return np.where(np.isnan(loglik), np.where(ssr > 0, -np.inf, np.inf), loglik)  # 0/0 or ∞/∞

    def _evaluate(self, theta: Array) -> Array:
        return self._loglik(self._ssr(theta[..., :-1]), theta[..., -1])

    def _maximise(self, held: Held, near: Array | None = None) -> Maximum:
        beta, ssr = self._ols, self._least_ssr
        free, fixed = self._design.split(held)
        if len(free) < self._k:
            # The free coefficients make up as much as they can of what the held ones fail to fit.
            N, T = self._design.restrict(free)
            beta = np.where([j in held for j in range(self._k)], fixed, self._ols)
            beta[..., free] += (self._ols - beta) @ self._design.R.T @ N @ T.T
            ssr = self._ssr(beta)
        if self._k not in held and self.nobs <= len(free):
            raise NoMaximumError(
                f"Too few rows: estimating sigma2 takes at least {len(free) + 1}, one more than "
                f"there are coefficients, but the data have {self.nobs}."
            )
        sigma2 = held.get(self._k, ssr / self.nobs)
        loglik = self._loglik(ssr, sigma2)
        theta = np.empty((*loglik.shape, self._k + 1))
        theta[..., :-1], theta[..., -1] = beta, sigma2
        return Maximum(theta, loglik)

    def _expand(self, theta: Array, free: list[int], expected: bool = False) -> Expansion:
        # At a maximum the observed information equals the expected: XᵀX/σ² for β, n/(2σ⁴) for σ².
        N, T = self._design.restrict([j for j in free if j < self._k])
        sigma2, count = theta[..., -1:], len(T)
        axes = np.eye(len(free))
        axes[:count, :count] = T
        diagonal = np.where(np.array(free) < self._k, 1 / sigma2, self.nobs / (2 * sigma2**2))

        def scores() -> Array:
            e = self._residuals(theta)
            result = np.empty((self.nobs, len(free)), order="F")
            np.matmul(self._design.Q, N, out=result[:, :count])
            result[:, :count] *= (e / sigma2)[:, None]
            result[:, count:] = ((e**2 / sigma2 - 1) / (2 * sigma2))[:, None]
            return result

        return Expansion(axes, diagonal[..., None] * np.eye(len(free)), scores)

    def _residuals(self, theta: Array) -> Array:
        return self.y - self._design.X @ theta[:-1]

    def _residual_df(self, solution: Solution) -> int:
        return self.nobs - sum(j < self._k for j in solution.free)

    def _s2(self, solution: Solution) -> Array:
        if not self._residual_df(solution):
            raise ValueError("s2 needs more rows than coefficients.")
        return self._ssr(solution.theta[..., :-1]) / self._residual_df(solution)

    def _pivot(self, solution: Solution, tail: float) -> tuple[Array, float]:
        """Return σ and the normal quantile if σ² is known, and otherwise s and the t quantile."""
        if self._k in solution.held:
            return np.sqrt(solution.theta[..., -1]), -ndtri(tail)
        return np.sqrt(self._s2(solution)), -stdtrit(self._residual_df(solution), tail)

    def _classical_correction(self, solution: Solution) -> Array:
        """Return what each standard error is multiplied by when s² replaces σ̂²."""
        correction = np.ones(self._k + 1)
        if self._k not in solution.held:
            correction[:-1] = np.sqrt(self.nobs / self._residual_df(solution))
        return correction

    def _exact_interval(self, solution: Solution, tail: float) -> tuple[Array, Array]:
        coefficients = [j for j in solution.free if j < self._k]
        root_Sjj = row_lengths(self._design.restrict(coefficients)[1])
        s, quantile = self._pivot(solution, tail)
        half_width = quantile * s[..., None] * root_Sjj
        beta = solution.theta[..., coefficients]
        low, high = beta - half_width, beta + half_width
        if self._k in solution.held:
            return low, high
        df = self._residual_df(solution)
        ssr = df * s[..., None] ** 2  # SSR/σ² is chi-squared with df degrees of freedom
        upper_quantile, lower_quantile = chdtri(df, tail), 2 * gammaincinv(df / 2, tail)
        return (
            np.concatenate([low, ssr / upper_quantile], axis=-1),
            np.concatenate([high, ssr / lower_quantile], axis=-1),
        )

    def _predict(
        self, solution: Solution, X: Any, interval: str | None, tail: float, exposure: Any
    ) -> pd.DataFrame:
        if exposure is not None:
            raise ValueError("Only PoissonRegression takes an exposure.")
        rows, labels, _ = self._new_rows(X)
        mean = rows @ solution.theta[:-1]
        if interval is None:
            return pd.DataFrame({"estimate": mean}, labels)
        if solution.cov != "sandwich":
            coefficients = [j for j in solution.free if j < self._k]
            leverage = row_lengths(rows[:, coefficients] @ self._design.restrict(coefficients)[1])
            s, quantile = self._pivot(solution, tail)
            half_width = quantile * s * np.hypot(leverage, interval == "prediction")
        elif interval == "mean":
            solution.require_interior("A Wald interval")
            half_width = -ndtri(tail) * row_lengths(rows @ solution.factor[:-1])
        else:
            raise ValueError(
                "A prediction interval needs normal errors of equal variance, which the sandwich "
                'does not assume. Ask for interval="mean", or fit without cov="sandwich".'
            )
        limits = {"low": mean - half_width, "high": mean + half_width}
        return pd.DataFrame({"estimate": mean} | limits, labels)

    def _average_effects(self, theta: Array, discrete: Sequence[str]) -> Array:
        return theta[self._design.intercept : -1]

    def _draw(self, theta: Array, reps: int, rng: np.random.Generator) -> Self:
        y = rng.standard_normal((reps, self.nobs))
        y *= np.sqrt(theta[-1])
        y += self._design.X @ theta[:-1]
        return copy(self)._observe(y)


class Normal(Linear):
    """A normal sample with parameters `mean` and `sigma2`: a regression on a constant alone.

    Parameters
    ----------
    x : array-like
        The observations.

    Examples
    --------
    >>> Normal([2, 4, 9, 5]).fit().params.to_dict()
    {'mean': 5.0, 'sigma2': 6.5}
    """

    _covariances = ("hessian", "opg", "sandwich")

    def __init__(self, x: Any) -> None:
        self._assemble(read_column(x, "x"), [], intercept=True)
        self.names, self.title, self.x = ("mean", "sigma2"), "Normal model", self.y

    @classmethod
    def simulate(  # type: ignore[override]
        cls, params: Mapping[str, float], n: int, reps: int = 10_000, rng: Any = None
    ) -> Study:
        """Draw `reps` samples of size `n` from the model at `params`, and fit each."""
        return Study(cls(np.zeros(read_count(n, "n"))), params, reps, rng)
