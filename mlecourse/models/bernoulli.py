"""The Bernoulli model of chapter 1."""

from typing import Any

import numpy as np
from scipy.special import betainc, betaincc, betainccinv, betaincinv, xlog1py, xlogy

from mlecourse.common import Array
from mlecourse.inputs.columns import read_column
from mlecourse.models.one_sample import OneSample


class Bernoulli(OneSample):
    """Yes-or-no outcomes, each 1 with probability `p`. The exact interval is Clopper-Pearson's.

    Parameters
    ----------
    x : array-like
        Zeros and ones, or Booleans.

    Examples
    --------
    >>> mle.Bernoulli([1, 0, 1, 1]).fit().params.to_dict()
    {'p': 0.75}
    """

    title = "Bernoulli model"
    names = ("p",)
    bounds = ((0.0, 1.0),)

    def __init__(self, x: Any) -> None:
        column = read_column(x, "x")
        column.require_binary()
        self.labels = column.labels
        self.observe(column.values.copy())

    def log_likelihood(self, p: Array) -> Array:
        n, S = self.nobs, self.total
        return xlogy(S, p) + xlog1py(n - S, -p)  # S ln p + (n − S) ln(1 − p), with 0 ln 0 = 0

    def scores(self, p: Array) -> Array:
        return self.x / p - (1 - self.x) / (1 - p)

    def estimate(self) -> Array:
        return self.total / self.nobs

    def information(self, p: Array) -> Array:
        return self.nobs / (p * (1 - p))

    def exact_limits(self, S: Array, tail: float) -> tuple[Array, Array]:
        n = self.nobs
        low = np.where(S > 0, betaincinv(S, n - S + 1, tail), 0)
        high = np.where(n > S, betainccinv(S + 1, n - S, tail), 1)
        return low, high

    def tail_probabilities(self, p: float) -> tuple[float, float]:
        n, S = self.nobs, self.total  # S is binomial
        return betaincc(S + 1, n - S, p) if n > S else 1, betainc(S, n - S + 1, p) if S else 1

    def sample(self, p: float, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return rng.random(shape) < p
