"""Maximise along a narrow, curved ridge, by profiling.

The units of the data can bend a ridge sharply: a change in a Box-Cox power rescales every other
parameter by a power of the units. Straight steps then leave the ridge at once, however short. But
with one parameter held the others are easy to fit, and the profile has no trace of the units.
"""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from mlecourse.common import Array
from mlecourse.numerics.ascent import Iterate, ascend
from mlecourse.numerics.differences import Differences, differentiate
from mlecourse.numerics.objective import Holding, Objective

_MOST_FITS = 150


class Profile(Objective):
    """The maximum over all coordinates but the j-th, each fit starting from those before it."""

    def __init__(self, f: Objective, start: Array, j: int) -> None:
        super().__init__()
        self._f, self._start, self._j, self._attempts = f, start, j, 0
        self._fits: dict[float, Iterate] = {}

    def at(self, value: float) -> Iterate | None:
        """Return the confirmed maximum with the coordinate at this value, if one is found."""
        if value in self._fits or self._attempts >= _MOST_FITS:
            return self._fits.get(value)
        starts = np.array(extrapolate(self._fits, value) or [self._start])
        starts[:, self._j] = value
        point = max(starts, key=self._f)
        rest = Holding(self._f, point, [self._j])
        inner = ascend(rest, point[rest.free])
        self._attempts += 1 if inner.local else 10  # a failure is that much slower
        if inner.local is None:
            return None
        point[rest.free] = inner.point
        self._fits[value] = Iterate(point, inner.loglik, inner.local)
        return self._fits[value]

    def densities(self, indices: list[Array], others: Array) -> Array:
        fit = self.at(float(others[0]))
        return np.array(-math.inf if fit is None else fit.loglik)


def extrapolate(fits: dict[float, Iterate], value: float) -> list[Array]:
    """Return starts for a fit along a ridge: the nearest, and the line through the nearest two."""
    nearest = sorted(fits, key=lambda known: abs(known - value))[:2]
    starts = [fits[known].point for known in nearest]
    if len(nearest) == 2:
        share = (value - nearest[0]) / (nearest[1] - nearest[0])
        starts[1] = starts[0] + share * (starts[1] - starts[0])
    return starts


def along_ridges(f: Objective, point: Array) -> Iterator[Iterate]:
    """If an ascent stopped on a narrow ridge, profile each coordinate that runs along it."""
    if len(point) < 2 or not (local := differentiate(f, point)).is_finite:
        return
    curvatures, directions = local.principal
    flattest = np.abs(curvatures).argmin()
    if abs(curvatures[flattest]) < 1e-3 * curvatures[-1] and equivalent_point(f, point) is None:
        shares = np.abs(directions[:, flattest])
        along = [j for j in range(f.coefficients, len(shares)) if shares[j] > 0.05]
        for j in sorted(along, key=lambda j: -shares[j])[:3]:
            yield _ascend_by_profile(f, point, j)


def _ascend_by_profile(f: Objective, point: Array, j: int) -> Iterate:
    """Maximise the profile of one coordinate, and return the derivatives in all of them."""
    profile = Profile(f, point, j)
    outer = ascend(profile, point[[j]])
    value = float(outer.point[0])
    if (best := profile.at(value)) is None:
        return Iterate(point, f(point))
    if outer.local is None:
        return Iterate(best.point, best.loglik)
    step = outer.local.steps.item()
    above, below = profile.at(value + step), profile.at(value - step)
    if above is None or below is None:
        return Iterate(best.point, best.loglik)
    # A step along the ridge is uncorrelated with those of the inner fit, which cross it.
    assert best.local is not None
    rest, k = np.arange(len(point)) != j, len(point)
    steps, information = np.zeros((2, k, k))
    steps[np.ix_(rest, rest)] = best.local.steps
    information[np.ix_(rest, rest)] = best.local.information
    short_steps = steps.copy()
    short_steps[j, j] = differentiate(f, best.point).steps[j, j]
    steps[j], information[j, j] = (above.point - below.point) / 2, outer.local.information.item()
    local = Differences(steps, np.zeros(k), information, short_steps=short_steps)
    return Iterate(best.point, best.loglik, local)


def equivalent_point(f: Objective, point: Array) -> Array | None:
    """Return a point well away from this one at which every row has the same log density."""
    rows = f.rows(point)

    def is_equivalent(other: Array) -> bool:
        return np.allclose(f.rows(other), rows, rtol=1e-7, atol=1e-5)

    if len(point) and (local := differentiate(f, point)).is_finite:  # the ridge may be straight
        flattest = local.principal[1][:, np.abs(local.principal[0]).argmin()] @ local.steps
        other = point + 0.2 * max(*np.abs(point), 1) * flattest / np.abs(flattest).max()
        if is_equivalent(other):
            return other
    for j, side in product(range(f.coefficients, len(point)), (1, -1)):
        profile, distance = Profile(f, point, j), side * 0.2 * (abs(point[j]) or 1)
        for share in (0, 0.03, 1):
            fit = profile.at(point[j] + share * distance)
            if fit is None or not is_equivalent(fit.point):
                break
            if share == 1:
                return fit.point
    return None
