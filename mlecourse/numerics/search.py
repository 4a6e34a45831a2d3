"""Maximise a log-likelihood of unknown shape, from a poor start and within bounds.

Every attempt is Newton's method. Where that stalls, it is given a start in other units, or follows
a ridge by profiling.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from mlecourse.common import Array
from mlecourse.numerics.ascent import Iterate, ascend, ascend_roughly
from mlecourse.numerics.bounds import on_a_bound
from mlecourse.numerics.objective import Holding, Objective
from mlecourse.numerics.ridge import along_ridges

_MAGNITUDES = np.concatenate([10.0 ** np.arange(-10, 11), -(10.0 ** np.arange(-10, 11))])
_LOGS = np.concatenate([np.arange(-24.0, 25, 2), [-1, 1]])


def search(f: Objective, start: Array) -> Iterate:
    """Return the maximum, inside the bounds or on one, or else the highest point seen."""
    best = spike = Iterate(start, -math.inf, settled=False)
    for found in _attempts(f, start):
        if found.local is None and is_spike(f, found.point, found.loglik):
            spike = max(spike, found, key=lambda iterate: iterate.loglik)
        # A confirmed maximum is no answer if an ordinary point was higher.
        elif found.local and found.loglik > best.loglik - 1e-6:
            return found
        elif found.loglik > best.loglik + 1e-6:
            best = replace(found, settled=found.loglik < best.loglik + 1e-3)
        else:
            best.settled = True
    return replace(spike, settled=False) if spike.loglik > best.loglik else best


def search_once(f: Objective, start: Array) -> Iterate:
    """Search, but give up if the first ascent fails."""
    to_bound = partial(on_a_bound, f, start=start)
    found = ascend(f, start, to_bound)
    return found if found.local else to_bound(found) or found


def search_for_value(f: Objective, start: Array) -> Iterate:
    """Search, when only the value matters and so a maximum that is plain to see needs no checks."""
    if f.bases:
        found = ascend_roughly(f, start, 1e-5)
        # A logarithm that has run far may be heading for a bound.
        if found.settled and all(abs(found.point[j] - start[j]) < 3 for j, _ in f.bounds):
            return found
    return search(f, start)


def is_spike(f: Objective, point: Array, loglik: float) -> bool:
    """Say whether a log-likelihood depends on the last digits of the parameters.

    It does where a mixture shrinks a component onto one point, and where the formula has overflowed
    or cancelled into nonsense.
    """
    if not -math.inf < loglik < 1e12:
        return loglik > 0
    # Both ways, since at the end of a parameter's range it changes on one side only.
    return any(
        all(abs(f(point + side * move) - loglik) > 1e-5 + 1e-9 * abs(loglik) for side in (-1, 1))
        for move in np.diag(1e-13 * point)[np.isfinite(point)]
    )


def _attempts(f: Objective, start: Array) -> Iterator[Iterate]:
    """Yield the ends of ascents from each start, and along any ridge that they stop on."""
    highest = -math.inf
    for point in _starts(f, start):
        yield (last := search_once(f, point))
        if last.loglik > highest + 1e-3 and not last.active:
            highest = last.loglik
            for found in along_ridges(f, last.point):
                yield found if found.local else on_a_bound(f, found, start) or found


def _starts(f: Objective, start: Array) -> Iterator[Array]:
    yield start
    yield max((_rescaled(f, start, 10.0**m) for m in range(-10, 11)), key=f)
    yield (scanned := _scan(f, start))
    if shares := [j for j, side in f.bounds if side > 0]:
        # While its share is held, no component of a mixture can vanish.
        point, rest = scanned.copy(), Holding(f, start, shares)
        point[shares], point[rest.free] = start[shares], ascend(rest, scanned[rest.free]).point
        yield point


def _rescaled(f: Objective, point: Array, factor: float) -> Array:
    """Return a start in other units. A share between two bounds has none."""
    rescaled = factor * point
    for j, _ in f.bounds:
        rescaled[j] = point[j] if (j, 1) in f.bounds else point[j] + math.log(factor)
    return rescaled


def _scan(f: Objective, point: Array) -> Array:
    """Try each parameter in turn at every order of magnitude, and keep what is clearly better."""
    loglik = f(point)
    for _ in range(3):
        before = loglik
        for j in f.leading(point):
            values = _LOGS if (j, -1) in f.bounds else point[j] + _MAGNITUDES
            trials = np.tile(point, (len(values), 1))
            trials[:, j] = values
            logliks = np.array([*f.at_each(trials)])
            if logliks.max() > loglik + 1e-6:
                # Of nearly equal results take the mildest value, not one far out on a plateau.
                gain = min(logliks.max() - loglik, 1e3)
                good = np.flatnonzero(logliks >= logliks.max() - 1e-3 * gain)
                choice = good[np.abs(values[good]).argmin()]
                point, loglik = trials[choice], logliks[choice]
        if not loglik > before + 1:
            break
    return point
