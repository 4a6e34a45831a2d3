"""The logit model of chapter 10."""

import numpy as np
from scipy.special import expit

from mlecourse.common import Array
from mlecourse.inputs.columns import Column
from mlecourse.models.regression import GeneralisedLinear


class Logit(GeneralisedLinear):
    """A 0/1 outcome with Pr(y = 1) = F(xᵀβ) = 1/(1 + exp(−xᵀβ)).

    It takes a formula and data, or y and X, as `Linear` does, and has no `sigma2`.
    Separated data, which have no maximum, are refused with the columns to blame.

    Examples
    --------
    >>> fit = mle.Logit([0, 0, 1, 0, 1, 0, 1, 1], {"x": range(1, 9)}).fit()
    >>> fit.params.round(3).to_dict()
    {'const': -2.673, 'x': 0.594}
    """

    kind = "Logit model"

    def mean(self, index: Array) -> Array:
        return expit(index)  # F

    def logpdf(self, y: Array, index: Array) -> Array:
        z = (2 * y - 1) * index  # F is symmetric, so either outcome has probability F(z)
        return np.minimum(z, 0) - np.log1p(np.exp(-np.abs(z)))  # ln F(z), which cannot overflow

    def slope_and_curvature(self, y: Array, index: Array) -> tuple[Array, Array]:
        q = 2 * y - 1
        odds = np.exp(np.minimum(q * index, 700))  # on the outcome seen; any more would overflow
        other = 1 / (1 + odds)  # the probability of the other outcome
        slope = q * other  # y − p, without a subtraction that would round
        curvature = odds * other * other  # p(1 − p)
        return slope, curvature

    def require_possible(self, outcome: Column) -> None:
        outcome.require_binary()

    def first_guess(self) -> Array:
        return 4 * (self.y - 0.5)  # where the tangent to the mean at 0 reaches y

    def sample(self, p: Array, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return rng.random(shape) < p
