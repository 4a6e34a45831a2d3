"""The Poisson model of chapter 1."""

from typing import Any

import numpy as np
from scipy.special import gammainc, gammaincc, gammainccinv, gammaincinv, gammaln, xlogy

from mlecourse.common import Array
from mlecourse.inputs.columns import LARGEST_TOTAL, read_column
from mlecourse.models.one_sample import OneSample


class Poisson(OneSample):
    """Counts with a common `mean`. The exact interval is Garwood's, from the chi-squared.

    Parameters
    ----------
    x : array-like
        Counts: 0, 1, 2, ...

    Examples
    --------
    >>> mle.Poisson([0, 2, 1, 3]).fit().params.to_dict()
    {'mean': 1.5}
    """

    title = "Poisson model"
    names = ("mean",)
    bounds = ((0.0, np.inf),)

    def __init__(self, x: Any) -> None:
        column = read_column(x, "x")
        column.require_counts()
        self.labels = column.labels
        self.observe(column.values.copy())

    def log_likelihood(self, mean: Array) -> Array:
        return xlogy(self.total, mean) - self.nobs * mean - log_factorial(self.x).sum(axis=-1)

    def scores(self, mean: Array) -> Array:
        return self.x / mean - 1

    def estimate(self) -> Array:
        return self.total / self.nobs

    def information(self, mean: Array) -> Array:
        return self.nobs / mean

    def exact_limits(self, S: Array, tail: float) -> tuple[Array, Array]:
        # A gamma quantile with shape S is half the chi-squared one with 2S degrees of freedom.
        n = self.nobs
        return np.where(S > 0, gammaincinv(S, tail), 0) / n, gammainccinv(S + 1, tail) / n

    def tail_probabilities(self, mean: float) -> tuple[float, float]:
        n, S = self.nobs, self.total  # S is Poisson with n times the mean
        return gammaincc(S + 1, n * mean), gammainc(S, n * mean) if S else 1

    @staticmethod
    def sample(mean: Any, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        if (total := np.mean(mean) * shape[1]) > LARGEST_TOTAL:
            raise ValueError(
                f"These parameters give counts that add up to about {total:.3g}, and the limit is "
                f"{LARGEST_TOTAL:g}. Choose smaller ones."
            )
        return rng.poisson(mean, shape)


def log_factorial(counts: Array) -> Array:
    """Return ln x!, from a table when the counts are many and small."""
    largest = int(counts.max())
    if largest < counts.size:
        return gammaln(np.arange(largest + 1) + 1)[counts.astype(int)]
    return gammaln(counts + 1)
