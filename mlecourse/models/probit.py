"""The probit model of chapter 10."""

import numpy as np
from scipy.special import log_ndtr, ndtr

from mlecourse.common import Array
from mlecourse.inputs.columns import Column
from mlecourse.models.regression import GeneralisedLinear


class Probit(GeneralisedLinear):
    """A 0/1 outcome with Pr(y = 1) = Φ(xᵀβ), where Φ is the standard normal distribution.

    It takes a formula and data, or y and X, as `Linear` does, and has no `sigma2`.
    Separated data, which have no maximum, are refused with the columns to blame.

    Examples
    --------
    >>> fit = mle.Probit([0, 0, 1, 0, 1, 0, 1, 1], {"x": range(1, 9)}).fit()
    >>> fit.params.round(2).to_dict()
    {'const': -1.68, 'x': 0.37}
    """

    kind = "Probit model"

    def mean(self, index: Array) -> Array:
        return ndtr(index)

    def logpdf(self, y: Array, index: Array) -> Array:
        q = 2 * y - 1  # Φ is symmetric, so either outcome has probability Φ(z), where z = q xᵀβ
        return log_ndtr(q * index)

    def slope_and_curvature(self, y: Array, index: Array) -> tuple[Array, Array]:
        q = 2 * y - 1
        r, r_plus_z = _inverse_mills(q * index)
        slope = q * r
        curvature = r * r_plus_z
        return slope, curvature

    def expected_curvature(self, index: Array) -> Array:
        return _inverse_mills(index)[0] * _inverse_mills(-index)[0]  # φ²/(Φ(1 − Φ))

    def require_possible(self, outcome: Column) -> None:
        outcome.require_binary()

    def first_guess(self) -> Array:
        return np.sqrt(2 * np.pi) * (self.y - 0.5)  # where the tangent to the mean at 0 reaches y

    def sample(self, p: Array, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return rng.random(shape) < p


def _inverse_mills(z: Array) -> tuple[Array, Array]:
    """Return the inverse Mills ratio r = φ(z)/Φ(z), and r + z."""
    with np.errstate(all="ignore"):
        r = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) / ndtr(z)
    r_plus_z = r + z
    if (far := z < -30).any():
        # Out here the sum above cancels to nothing, but its series in 1/z is good to 11 digits.
        r_plus_z[far] = -np.polyval([706, -74, 10, -2, 1], z[far] ** -2) / z[far]
        r[far] = r_plus_z[far] - z[far]
    return r, r_plus_z
