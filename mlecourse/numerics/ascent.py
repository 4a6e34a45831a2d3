"""Newton's method on numerical derivatives, and the test of whether it has arrived."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from mlecourse.common import Array
from mlecourse.numerics.differences import (
    Differences,
    RowDifferences,
    bend_for,
    first_steps,
    one_sided,
)
from mlecourse.numerics.objective import Objective


@dataclass(eq=False)
class Iterate:
    """Where an ascent ended. It has `local` derivatives only if that is a confirmed maximum."""

    point: Array
    loglik: float
    local: Differences | None = None
    settled: bool = True  # whether the log-likelihood, at least, had stopped rising
    active: dict[int, int] = field(
        default_factory=dict
    )  # the bounds that it is on, and their sides

    def with_active_at(self, distance: float) -> Array:
        """Return the point with the coordinates of its active bounds this far out."""
        return put_on(self.point, self.active, distance)


def put_on(point: Array, bounds: dict[int, int], distance: float = math.inf) -> Array:
    """Return a point with some coordinates moved to one side: inf is exactly on their bounds."""
    point = point.copy()
    for j, side in bounds.items():
        point[j] = side * distance
    return point


# Given where an ascent has got to, a maximum on a bound if there is one to be had from there.
ToBound = Callable[[Iterate], Iterate | None]


def ascend(f: Objective, point: Array, to_bound: ToBound | None = None) -> Iterate:
    """Go to a local maximum. If it will not pass as a parabola, look at it on other scales.

    Longer steps rise above the noise in a formula, and shorter ones suit a very skewed peak.
    """
    for stretch, tolerance in [(1, 5e-4), (0.01, 5e-4), (100, 4e-3)]:
        iterate = _newton_steps(f, point, stretch, tolerance, to_bound=to_bound)
        if iterate.local is not None or not iterate.settled:
            break
        point = iterate.point
    return iterate


def ascend_roughly(f: Objective, point: Array, within: float = 0.01) -> Iterate:
    """Go until there is only `within` left to gain, or progress is slow, and confirm nothing."""
    return _newton_steps(f, point, 1, None, within)


def polish(f: Objective, rough: Iterate, share: float) -> Iterate | None:
    """Take a maximum that was confirmed on a share of the rows to that of them all.

    Full Newton steps that converge quadratically confirm it again. Anything less gives None.
    """
    if rough.local is None or rough.active or rough.local.short_steps is not None:
        return None
    # The sample's curvature is good enough for the first two steps.
    stretch = math.sqrt(share * bend_for(rough.loglik / share) / bend_for(rough.loglik))
    steps, information = stretch * rough.local.steps, stretch**2 * rough.local.information / share
    point, most = rough.point, math.inf
    for _ in range(2):
        gradient = RowDifferences(f, point, steps).rough_gradient()
        point = point + np.linalg.solve(information, gradient) @ steps
    while math.isfinite(loglik := f(point)):
        local = one_sided(f, point, loglik, steps, bend_for(loglik))
        if not (local.is_finite and local.principal[0][0] > 0):
            break
        move = np.linalg.solve(local.information, local.gradient)
        if not (gain := float(move @ local.gradient) / 2) < most:
            break
        if gain < 0.05 * bend_for(loglik):  # so near that the curvature is right to four digits
            return Iterate(point + move @ local.steps, float(loglik + gain), local.sharpened())
        point, steps, most = point + move @ local.steps, local.steps, gain / 10
    return None


def _newton_steps(
    f: Objective,
    point: Array,
    stretch: float,
    tolerance: float | None,
    within: float = 0,
    to_bound: ToBound | None = None,
) -> Iterate:
    """Take Newton steps until the gradient vanishes or no step gains anything."""
    loglik, steps = f(point), first_steps(f, point)
    if not len(point):
        return Iterate(point, loglik, Differences(np.empty((0, 0)), np.empty(0), np.empty((0, 0))))
    stalls, gain = 0, math.inf
    for _ in range((60 if tolerance else 30) if math.isfinite(loglik) else 0):
        bend = stretch * bend_for(loglik)
        local = one_sided(f, point, loglik, steps, bend)
        if not local.is_finite:
            break
        curvatures, directions = local.principal
        # Along the principal axes the parameters are uncorrelated, so the next steps go there.
        directions = directions / np.sqrt(np.maximum(np.abs(curvatures), 1e-8 * bend))
        axes = directions.T @ local.steps  # each one standard error long
        slopes = local.gradient @ directions
        # Along a level ridge a step would grow until all was rounding error, so it may grow once.
        is_level = abs(curvatures[0]) < 1e-6 * bend
        steps = local.steps if f.bases or (is_level and not stalls) else math.sqrt(bend) * axes

        if curvatures[0] <= 0 and not is_level:
            # At a saddle there is no slope to follow, but the convex direction leads up.
            slopes[0] += math.copysign(0.1, slopes[0])
        move, promised = slopes @ axes, float(slopes @ slopes) / 2
        last_gain, gain = gain, promised if curvatures[0] > 0 else math.inf
        if gain < within:
            return Iterate(point + move, loglik + gain)
        # As Newton's method converges, the ratio of two gains is about the error in the curvature.
        is_converging = gain < min(1e-5 * last_gain, 1e-8) and last_gain < 0.1
        if tolerance and (is_converging or gain < f.precision * max(1, bend / 1e-5)):
            return _confirm(f, point, loglik, local.sharpened(), bend, tolerance)
        # A logarithm moves by over a half only if the parameter's own parabola peaks out of range.
        if to_bound and gain < 0.1 and any(side * move[j] > 0.55 for j, side in f.bounds):
            if found := to_bound(Iterate(point, loglik)):
                return found
            to_bound = None
        before = loglik
        point, loglik = _line_search(f, point, loglik, move, promised)
        stalls += loglik - before < max(1e-6 * bend, within)
        if stalls > (1 if is_level else 4) or not math.isfinite(loglik):
            break
    return Iterate(point, loglik, settled=bool(stalls and tolerance))


def _line_search(
    f: Objective, point: Array, loglik: float, move: Array, promised: float
) -> tuple[Array, float]:
    """Shorten a move until it gains something, or lengthen one that gains more than it promised."""
    for _ in range(30):
        reached = f(point + move)
        if reached > loglik:
            break
        move, promised = move / 4, math.inf
    else:
        return point, loglik
    excess = (reached - loglik) / promised - 1
    if excess > 1 / 6:
        while (further := f(point + 2 * move)) > reached + 1e-3:
            move, reached = 2 * move, further
    elif 1 < promised < math.inf:
        # The slope, the curvature and the gain fix a cubic, whose peak often saves a Newton step.
        better = move * 2 / (1 + math.sqrt(1 - 6 * excess))
        if (further := f(point + better)) > reached:
            move, reached = better, further
    return point + move, reached


def _confirm(
    f: Objective, point: Array, loglik: float, local: Differences, bend: float, tolerance: float
) -> Iterate:
    """Check, with longer steps, that the peak is a parabola, and move to its very maximum.

    A plateau, a ridge, a kink and plain rounding noise can each show a zero gradient and a negative
    second difference, but none of them bends nine times as much over three times the distance.
    """
    # A level ridge shows a slight curvature, from the error in its direction.
    if not (local.is_finite and local.principal[0][0] > 1e-8 * bend):
        return Iterate(point, loglik)
    probes = np.eye(len(point))
    if f.bases:  # one step that moves every equation and every other parameter will do
        probes = probes[f.leading(point)].sum(axis=0, keepdims=True)
    curvatures, directions = local.principal
    probes = np.vstack([probes, math.sqrt(bend / curvatures[0]) * directions[:, 0]])
    up, down = np.array([(f(point + step), f(point - step)) for step in 3 * probes @ local.steps]).T
    expected = 9 * np.vecdot(probes @ local.information, probes)
    error = np.abs((2 * loglik - up - down) / expected - 1)
    # The last probe is along the flattest axis, whose curvature is the least well known.
    is_parabola = (error[:-1] < tolerance).all() and error[-1] < 5e-3
    has_no_slope = (np.abs(up - down) < 0.2 * math.sqrt(bend)).all()
    if not (is_parabola and has_no_slope):
        return Iterate(point, loglik)
    # Richardson's trick: slopes over two distances combine to cancel the error from skewness.
    gradient = local.gradient if f.bases else (9 * local.gradient - (up - down)[:-1] / 6) / 8
    move = np.linalg.solve(local.information, gradient)
    return Iterate(point + move @ local.steps, float(loglik + move @ gradient / 2), local)
