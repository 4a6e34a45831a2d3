"""Recognise a maximum on a bound, which a coordinate reaches only at infinity."""

import math
from collections.abc import Callable

import numpy as np

from mlecourse.common import Array
from mlecourse.numerics.ascent import Iterate, ascend
from mlecourse.numerics.objective import Holding, Objective

POWERS_OF_TEN = 10.0 ** np.arange(31)  # by which an approach shortens the distance to a bound


def on_a_bound(f: Objective, last: Iterate, start: Array) -> Iterate | None:
    """Return a maximum with some parameters on their bounds, if an ascent was heading for one."""
    point, active = moved_to_bounds(f, last.point, start)
    if active:
        return confirm_on_bounds(f, point, active)
    # A bound may be worth reaching only as the others move too, and then the approach is slow.
    for j, side in f.bounds:
        if side * (last.point[j] - start[j]) > math.log(5):
            moved = _at_bound(f, last.point, j, side, start[j])
            found = None if moved is None else confirm_on_bounds(f, moved, {j: side})
            if found is not None and found.loglik > last.loglik - 1e-6:
                return found
    return None


def moved_to_bounds(f: Objective, point: Array, start: Array) -> tuple[Array, dict[int, int]]:
    """Put on its nearer bound each parameter that loses nothing by it, and say which they are."""
    active = {}
    for j, side in f.bounds:
        is_further = side * point[j] < 0 and (j, -side) in f.bounds
        if is_further or (moved := _at_bound(f, point, j, side, start[j])) is None:
            continue
        # An ascent that went still nearer was chasing noise, and its value means nothing.
        if side * point[j] > side * moved[j] or f(moved) > f(point) - 1e-5:
            point, active[j] = moved, side
    return point, active


def _at_bound(f: Objective, point: Array, j: int, side: int, start: float) -> Array | None:
    return at_limit(f, point, j, side * math.inf, start + side * np.log(POWERS_OF_TEN))


def at_limit(
    f: Callable[[Array], float], point: Array, j: int, bound: float, approach: Array
) -> Array | None:
    """Return the point with its j-th entry on a bound, or None if that gives no finite value.

    A formula such as 0 × log(0) fails on the bound but has a limit. A value from `approach` then
    stands in for it: near enough to reach the limit, but not so near that all is noise.
    """
    trials = np.tile(point, (len(approach), 1))
    trials[0, j] = bound
    if math.isfinite(f(trials[0])):
        return trials[0]
    trials[:, j] = approach
    logliks = np.array([f(trial) for trial in trials])
    changes = np.nan_to_num(np.abs(np.diff(logliks)), nan=np.inf)
    # With many rows, noise takes over before the changes are tiny. Stop where they are quietest,
    # which for a logarithm that runs off is still above 1.
    pairs, noise = np.maximum(changes[:-1], changes[1:]), np.minimum(1e-4 * np.abs(logliks), 1)
    for m, change in enumerate(changes[:-2]):
        if change < 1e-9 or (change < 1e-4 and changes[m + 1] > change / 2):
            return trials[m + (change < 1e-9)]
        if m and pairs[m - 1] >= pairs[m] < min(pairs[m + 1], noise[m]):
            return trials[m]
    return None


def confirm_on_bounds(f: Objective, point: Array, active: dict[int, int]) -> Iterate | None:
    """Return the maximum with these parameters on their bounds, if leaving them gains nothing."""
    found = best_of_the_rest(f, point, active)
    if found.local is None or not all(_falls_inwards(f, found, j) for j in active):
        return None
    return found


def best_of_the_rest(f: Objective, point: Array, active: dict[int, int]) -> Iterate:
    rest, point = Holding(f, point, list(active)), point.copy()
    found = ascend(rest, point[rest.free])
    point[rest.free] = found.point
    if found.local is not None:
        found.local.steps = found.local.steps @ np.eye(len(point))[rest.free]
    return Iterate(point, found.loglik, found.local, active=active)


def _falls_inwards(f: Objective, found: Iterate, j: int) -> bool:
    """Say whether the log-likelihood falls, and never rises, as a parameter leaves its bound."""
    trial, side = found.point.copy(), found.active[j]
    # Its distance from the bound grows from 1e-20 to 1e20, or to the middle of its range.
    nearest, furthest = min(side * trial[j] - math.log(10), 46), 0 if (j, 1) in f.bounds else -46
    for coordinate in side * np.linspace(nearest, furthest, 81):
        trial[j] = coordinate
        change = f(trial) - found.loglik
        if change > 1e-4:
            return False
        if -math.inf < change < -1e-2:
            # The other parameters may make up the loss: for good on a ridge, or nearly so at first.
            rest = best_of_the_rest(f, trial, found.active)
            if rest.local is None or rest.loglik > found.loglik + 1e-5:
                return False
            if rest.loglik < found.loglik - 1e-5:
                return True
            trial = rest.point
    return False
