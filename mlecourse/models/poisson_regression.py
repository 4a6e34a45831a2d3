"""The Poisson regression of chapter 10."""

from typing import Any

import numpy as np

from mlecourse.common import Array
from mlecourse.inputs.columns import Column
from mlecourse.inputs.regression_data import RegressionData
from mlecourse.models.poisson import Poisson, log_factorial
from mlecourse.models.regression import GeneralisedLinear


class PoissonRegression(GeneralisedLinear):
    """A count whose mean is exposure × exp(xᵀβ).

    Parameters
    ----------
    y, X, intercept, weights
        As for `Linear`. The outcome is a count: 0, 1, 2, ...
    exposure : str or array-like, optional
        How long, or over how many, each count was gathered; not its logarithm. `predict` then
        needs one too: ``exposure=1`` gives the rate.

    Examples
    --------
    >>> calls, X = [2, 4, 9, 3], {"night": [0, 0, 1, 1]}
    >>> model = mle.PoissonRegression(calls, X, exposure=[1, 2, 2, 1])
    >>> np.exp(model.fit().params).round(3).to_dict()
    {'const': 2.0, 'night': 2.0}
    """

    kind = "Poisson regression"

    def __init__(
        self,
        y: Any,
        X: Any = None,
        intercept: bool = True,
        exposure: Any = None,
        *,
        data: Any = None,
        weights: Any = None,
    ) -> None:
        self.set_up(RegressionData(y, X, data, intercept, weights, exposure))
        if self.exposure is not None:
            self.offset = np.log(self.exposure.values)

    def mean(self, index: Array) -> Array:
        return np.exp(index)

    def logpdf(self, y: Array, index: Array) -> Array:
        return y * index - np.exp(index) - log_factorial(y)

    def slope_and_curvature(self, y: Array, index: Array) -> tuple[Array, Array]:
        mean = np.exp(index)
        return y - mean, mean  # the slope and the curvature

    def require_possible(self, outcome: Column) -> None:
        outcome.require_counts()

    def first_guess(self) -> Array:
        # Halfway from each count to its share of the total, which keeps zeros out of the logarithm.
        exposure = 1.0 if self.exposure is None else self.exposure.values
        overall = (self.y.mean() + 0.1 / self.nobs) / np.mean(exposure)
        return np.log((self.y / exposure + overall) / 2)

    def sample(self, mean: Array, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return Poisson.sample(mean, shape, rng)
