"""The exponential model of chapter 3, with the censoring of chapter 9."""

from collections.abc import Mapping
from copy import copy
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.special import gammainc, gammaincc, gammainccinv, gammaincinv, xlogy

from mlecourse.common import Array, NoMaximumError
from mlecourse.inference.study import Study
from mlecourse.inputs.columns import align, read_column
from mlecourse.models.one_sample import OneSample


class Exponential(OneSample):
    """Durations with density θ exp(−θx). The parameter is the `rate` θ; the mean is 1/θ.

    Parameters
    ----------
    x : array-like
        Durations, 0 or more.
    observed : array-like, optional
        False where a duration is censored, so that the true one is known only to exceed it.
        Censored data have no exact interval, and get the profile interval.

    Examples
    --------
    >>> mle.Exponential([1, 3, 4]).fit().params.to_dict()
    {'rate': 0.375}
    >>> model = mle.Exponential([1, 3, 4], observed=[True, True, False])
    >>> model.fit().params.to_dict()
    {'rate': 0.25}
    """

    title = "Exponential model"
    names = ("rate",)
    bounds = ((0.0, np.inf),)
    _censor_at = np.inf

    def __init__(self, x: Any, observed: Any = None) -> None:
        column, ended = read_column(x, "x"), None
        column.refuse(column.values < 0, "0 or more", "A duration cannot be negative.")
        if observed is not None:
            column, flags = align([column, read_column(observed, "observed")])
            flags.require_binary()
            if not flags.values.all():
                ended = flags.values == 1
                self._allow_censoring()
        if not column.values.any():
            raise NoMaximumError(
                f"{column.name!r} is zero in every row, so no time has passed and the likelihood "
                "has no maximum at a finite rate.\nMeasure the durations in finer units."
            )
        self.labels = column.labels
        self.observe(column.values.copy(), ended)

    @classmethod
    def simulate(
        cls,
        params: Mapping[str, float],
        n: int,
        reps: int = 10_000,
        rng: Any = None,
        censor_at: float | None = None,
    ) -> Study:
        """Draw `reps` samples of size `n` and fit each. Durations past `censor_at` are censored.

        Examples
        --------
        >>> study = mle.Exponential.simulate({"rate": 2}, n=5, reps=100_000, rng=1)
        >>> print(f"{study.coverage()['rate']:.2f}")
        0.95
        """
        template = cls.template(n)
        if censor_at is not None:
            if not (isinstance(censor_at, Real) and censor_at > 0):
                raise ValueError(f"censor_at must be a positive number, but is {censor_at!r}.")
            template._censor_at = float(censor_at)
            template._allow_censoring()
        return Study(template, params, reps, rng)

    def _allow_censoring(self) -> None:
        self.title, self.exact = "Exponential model with censoring", None

    def observe(self, x: Array, observed: Array | None = None) -> Self:
        self.observed = np.ones(x.shape, bool) if observed is None else observed
        self.events = self.observed.sum(axis=-1)  # n, unless some durations are censored
        return super().observe(x)

    def log_likelihood(self, rate: Array) -> Array:
        return xlogy(self.events, rate) - rate * self.total  # n ln θ − θS

    def scores(self, rate: Array) -> Array:
        return self.observed / rate - self.x

    def estimate(self) -> Array:
        return self.events / self.total

    def information(self, rate: Array) -> Array:
        return self.events / rate**2

    def exact_limits(self, S: Array, tail: float) -> tuple[Array, Array]:
        # 2θS is chi-squared with 2n degrees of freedom; that is, θS is gamma with shape n.
        n = self.nobs
        return gammaincinv(n, tail) / S, gammainccinv(n, tail) / S

    def tail_probabilities(self, rate: float) -> tuple[float, float]:
        n, S = self.nobs, self.total
        return gammainc(n, rate * S), gammaincc(n, rate * S)

    def sample(self, rate: float, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return rng.standard_exponential(shape) / rate

    def draw(self, theta: Array, reps: int, rng: np.random.Generator) -> Self:
        x = self.sample(theta[0], (reps, self.nobs), rng)
        return copy(self).observe(np.minimum(x, self._censor_at), x < self._censor_at)

    def replicate(self, index: int) -> Self:
        return copy(self).observe(self.x[index], self.observed[index])

    def recount(self, frequencies: Array) -> Self:
        self.events = frequencies @ self.observed
        return super().recount(frequencies)
