"""The geometric model of chapter 2."""

import warnings
from typing import Any

import numpy as np
from scipy.special import betainc, betaincc, betainccinv, betaincinv, xlog1py, xlogy

from mlecourse.common import Array
from mlecourse.inputs.columns import read_column
from mlecourse.models.one_sample import OneSample


class Geometric(OneSample):
    """Counts with probabilities (1 − θ)θˣ on x = 0, 1, 2, ...; the parameter is `theta`.

    `scipy.stats.geom` differs twice: it counts from 1, and its p is 1 − θ.

    Parameters
    ----------
    x : array-like
        Counts from 0. If yours count trials, and so start at 1, subtract 1 first.

    Examples
    --------
    >>> mle.Geometric([0, 2, 1, 0, 4, 0, 3, 1]).fit()
    Geometric model on 0, 1, 2, ...
    n = 8, log-likelihood = -12.932
    <BLANKLINE>
           estimate  std. error  95% low  95% high
    theta   0.57895     0.11327  0.35745   0.79748
    <BLANKLINE>
    Standard errors: Hessian. Intervals: exact.
    """

    title = "Geometric model on 0, 1, 2, ..."
    names = ("theta",)
    bounds = ((0.0, 1.0),)

    def __init__(self, x: Any) -> None:
        column = read_column(x, "x")
        column.require_counts()
        self.labels = column.labels
        self.observe(column.values.copy())
        chance_of_no_zero = self.estimate() ** self.nobs
        if self.x.min() > 0 and chance_of_no_zero < 0.01:
            warnings.warn(
                f"{column.name!r} has no zeros, though this model counts from 0 and expects some. "
                "If it counts trials, where zero is impossible, subtract 1 first.",
                stacklevel=2,
            )

    def log_likelihood(self, theta: Array) -> Array:
        n, S = self.nobs, self.total
        return xlog1py(n, -theta) + xlogy(S, theta)  # n ln(1 − θ) + S ln θ, with 0 ln 0 = 0

    def scores(self, theta: Array) -> Array:
        return -1 / (1 - theta) + self.x / theta

    def estimate(self) -> Array:
        n, S = self.nobs, self.total
        return S / (S + n)

    def information(self, theta: Array) -> Array:
        return self.nobs / (theta * (1 - theta) ** 2)

    def exact_limits(self, S: Array, tail: float) -> tuple[Array, Array]:
        # S is negative binomial, and its tail probabilities are those of a beta distribution.
        n = self.nobs
        return np.where(S > 0, betaincinv(S, n, tail), 0), betainccinv(S + 1, n, tail)

    def tail_probabilities(self, theta: float) -> tuple[float, float]:
        n, S = self.nobs, self.total
        return betaincc(S + 1, n, theta), betainc(S, n, theta) if S else 1

    def sample(self, theta: float, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return rng.geometric(1 - theta, shape) - 1
