"""The logit and probit models of chapter 10."""

import numpy as np
from scipy.special import expit, log_ndtr, ndtr

from mlecourse.statistics._common import Array
from mlecourse.statistics._inputs.columns import Column
from mlecourse.statistics._models.index import IndexModel

_LOG_ROOT_2PI = np.log(2 * np.pi) / 2


class Binary(IndexModel):
    """Pr(y = 1) = F(xᵀβ) for a symmetric F, so an outcome has probability F(qxᵀβ), q = 2y − 1."""

    _separation = "predict {} perfectly, in all rows or in some"

    def _assemble(self, outcome: Column, columns: list[Column], intercept: bool) -> None:
        outcome.require_binary()
        super()._assemble(outcome, columns, intercept)

    def _rough_index(self) -> Array:
        # The index at which the tangent to F at 0 reaches y.
        return (self.y - 0.5) * (1 / float(self._mean_slope(np.array(0.0))))

    def _signs(self) -> Array:
        return 2 * self.y - 1

    def _sample(self, mean: Array, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return rng.random(shape) < mean


class Logit(Binary):
    """A 0/1 outcome with Pr(y = 1) = 1/(1 + exp(−xᵀβ)).

    The parameters are `const` and one for each column of X, which is given as for `Linear`.
    Separated data, which have no maximum, are refused with the columns to blame.

    Examples
    --------
    >>> fit = Logit([0, 0, 1, 0, 1, 0, 1, 1], {"x": range(1, 9)}).fit()
    >>> fit.params.round(3).to_dict()
    {'const': -2.673, 'x': 0.594}
    """

    _kind = "Logit model"

    def _terms(self, y: Array, index: Array) -> tuple[Array, Array, Array]:
        # Written with the odds of the less likely outcome, which cannot overflow.
        q = 2 * y - 1
        z = q * index
        odds = np.exp(-np.abs(z))
        likelier = 1 / (1 + odds)
        logpdf = np.minimum(z, 0) - np.log1p(odds)
        miss = np.maximum(odds, z < 0) * likelier  # 1 − F(z): F(−|z|) if z > 0, else F(|z|)
        return logpdf, q * miss, odds * likelier**2

    def _mean(self, index: Array) -> Array:
        return expit(index)

    def _mean_slope(self, index: Array) -> Array:
        return expit(index) * expit(-index)


class Probit(Binary):
    """A 0/1 outcome with Pr(y = 1) = Φ(xᵀβ), where Φ is the standard normal distribution.

    The parameters are `const` and one for each column of X, which is given as for `Linear`.
    Separated data, which have no maximum, are refused with the columns to blame.

    Examples
    --------
    >>> fit = Probit([0, 0, 1, 0, 1, 0, 1, 1], {"x": range(1, 9)}).fit()
    >>> fit.params.round(2).to_dict()
    {'const': -1.68, 'x': 0.37}
    """

    _kind = "Probit model"

    def _terms(self, y: Array, index: Array) -> tuple[Array, Array, Array]:
        q = 2 * y - 1
        z = q * index
        logpdf = log_ndtr(z)
        mills = np.exp(-(z**2) / 2 - _LOG_ROOT_2PI - logpdf)  # φ(z)/Φ(z), through logs
        excess = mills + z
        if (far := z < -30).any():
            # Out here the sum above cancels to nothing, but its series in 1/z is good to 11 digits.
            excess[far] = -np.polyval([706, -74, 10, -2, 1], z[far] ** -2) / z[far]
            mills[far] = excess[far] - z[far]
        return logpdf, q * mills, mills * excess

    def _expected_curvature(self, index: Array) -> Array:
        # φ²/(Φ(1 − Φ))
        return np.exp(-(index**2) - 2 * _LOG_ROOT_2PI - log_ndtr(index) - log_ndtr(-index))

    def _mean(self, index: Array) -> Array:
        return ndtr(index)

    def _mean_slope(self, index: Array) -> Array:
        return np.exp(-(index**2) / 2 - _LOG_ROOT_2PI)
