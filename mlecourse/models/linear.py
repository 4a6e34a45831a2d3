"""The normal linear regression of chapters 4 to 6."""

from copy import copy
from typing import Self

import numpy as np

from mlecourse.common import Array, Held, NoMaximumError
from mlecourse.inference.exact import ExactForRegression
from mlecourse.models.regression import Regression
from mlecourse.numerics.closed_forms import linear_derivatives
from mlecourse.numerics.least_squares import least_squares, restricted_least_squares
from mlecourse.numerics.maximum import Derivatives, Maximum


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
    variances = ("sigma2",)
    covariances: tuple[str, ...] = ("classical", "hessian", "opg", "sandwich", "HC3", "cluster")
    exact = ExactForRegression
    is_least_squares = True

    def mean(self, index: Array) -> Array:
        return index

    def observe(self, y: Array) -> Self:
        self._k = len(self.design.names)  # also the position of sigma2 among the parameters
        self._beta_hat, self._least_ssr = least_squares(self.design, y)  # β̂ = (XᵀX)⁻¹Xᵀy
        return super().observe(y)

    def ssr(self, beta: Array) -> Array:
        """Return the sum of squared residuals, which by Pythagoras is SSR(β̂) + |X(β − β̂)|²."""
        gap = (beta - self._beta_hat) @ self.design.R.T  # as long as X(β − β̂), since X = QR
        return self._least_ssr + np.vecdot(gap, gap)

    def log_likelihood(self, ssr: Array, sigma2: Array) -> Array:
        loglik = -self.nobs / 2 * np.log(2 * np.pi * sigma2) - ssr / (2 * sigma2)
        limit = np.where(ssr > 0, -np.inf, np.inf)  # as σ² falls to 0, where the formula fails
        return np.where(np.isnan(loglik), limit, loglik)

    def scores(self, beta: Array, sigma2: Array) -> tuple[Array, Array]:
        """Return each row's score for its mean xᵀβ, and for σ². That for β is x times the first."""
        e = self.y - self.design.X @ beta
        return e / sigma2, (e**2 / sigma2 - 1) / (2 * sigma2)

    def information(self, sigma2: Array) -> tuple[Array, Array]:
        """Return one row's information on its mean and on σ². They add up to XᵀX/σ² and n/2σ⁴."""
        return 1 / sigma2, 1 / (2 * sigma2**2)

    def coefficients(self, free: list[int]) -> list[int]:
        """Return the positions of the coefficients that are estimated."""
        return [j for j in free if j < self._k]

    def residual_df(self, free: list[int]) -> int:
        return self.nobs - len(self.coefficients(free))  # n − k

    def evaluate(self, theta: Array) -> Array:
        beta, sigma2 = theta[..., :-1], theta[..., -1]
        return self.log_likelihood(self.ssr(beta), sigma2)

    def maximise(self, held: Held, local: bool = False) -> Maximum:
        n, k = self.nobs, sum(j not in held for j in range(self._k))
        if self._k not in held and n <= k:
            raise NoMaximumError(
                f"Too few rows: estimating sigma2 takes at least {k + 1}, one more than "
                f"there are coefficients, but the data have {n}."
            )
        beta = restricted_least_squares(self.design, self._beta_hat, held)
        ssr = self.ssr(beta)
        sigma2 = held.get(self._k, ssr / n)  # σ̂² = SSR/n, unless it is held
        loglik = self.log_likelihood(ssr, sigma2)
        theta = np.empty((*loglik.shape, self._k + 1))
        theta[..., :-1], theta[..., -1] = beta, sigma2
        return Maximum(theta, loglik)

    def derivatives(self, theta: Array, free: list[int], expected: bool = False) -> Derivatives:
        return linear_derivatives(self, theta, free)

    def summaries(self, maximum: Maximum, free: list[int]) -> dict[str, float]:
        ssr, df = self.ssr(maximum.theta[:-1]), self.residual_df(free)
        summaries = {"s2": float(ssr / df)} if df else {}
        centre = self.add_up(self.y) / self.nobs if self.design.spans_a_constant() else 0
        sst = self.add_up((self.y - centre) ** 2)
        if sst and self.regressors.variables:
            summaries["r2"] = float(1 - ssr / sst)
        return summaries

    def draw(self, theta: Array, reps: int, rng: np.random.Generator) -> Self:
        """Return the same model on a stack of simulated samples."""
        beta, sigma = theta[:-1], np.sqrt(theta[-1])
        y = sigma * rng.standard_normal((reps, self.nobs)) + self.design.X @ beta
        return copy(self).observe(y)
