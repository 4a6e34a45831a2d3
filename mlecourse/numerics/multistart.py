"""Look for other local maxima, once one has been found.

A few probes along each parameter come first. If the log-likelihood falls as a concave one would,
that is all. Otherwise we start again from every other maximum along those lines, and from scattered
points: a few if they all come back, and as many as the budget allows if any does not.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, cycle, islice, product, takewhile

import numpy as np

from mlecourse.common import Array
from mlecourse.numerics.ascent import Iterate, ascend, ascend_roughly
from mlecourse.numerics.coordinates import Reparametrised
from mlecourse.numerics.differences import RowDifferences
from mlecourse.numerics.search import is_spike, search_once

# The budget, in rows evaluated; a call costs as much again as this many rows. Counting rows and
# not seconds gives the same answer on every machine.
_BUDGET, _OVERHEAD = 1.2e7, 1000


@dataclass
class Peaks:
    """The local maxima that fit the data in different ways, that of the user's start first."""

    found: list[Iterate]
    is_concave: bool = False
    narrow: list[Iterate] = field(default_factory=list)  # those that rest on a handful of rows
    mirrors: list[Array] = field(default_factory=list)  # parameters with the densities of a peak
    starts: int = 0

    @property
    def ranked(self) -> list[Iterate]:
        """Those that are not narrow, highest first. Of two that are level, the start's is first."""
        heights = {peak: peak.loglik for peak in self.found if peak not in self.narrow}
        if self.found[0] in heights:
            heights[self.found[0]] += 1e-6
        return sorted(heights, key=lambda peak: -heights[peak])


def find_peaks(f: Reparametrised, first: Iterate, local: bool) -> Peaks:
    """Return the local maxima that can be found with an effort that suits the model."""
    centre, units = first.pressed_to(0), _spreads(f, first)
    with warnings.catch_warnings(action="ignore"):  # what logpdf says of far-fetched values
        is_concave = not first.pressed and _looks_concave(f, centre, units)
        if is_concave or local:
            return Peaks([first], is_concave)
        return _from_other_starts(f, first, centre, units)


def _from_other_starts(f: Reparametrised, first: Iterate, centre: Array, units: Array) -> Peaks:
    peaks, budget = Peaks([first]), _BUDGET / (len(f.counts) + _OVERHEAD)
    last_call, seen = f.density.calls + budget, [f.rows(first.point)]
    supports: dict[Iterate, float] = {}
    points = int(min(budget / 8 / len(centre), 24 if f.bases else 80))
    on_lines = _maxima_along_axes(f, centre, units, points)
    wanted = len(on_lines) + (2 if f.bases else 2 * len(centre))
    for start in chain(on_lines, scattered(f, first)):
        if peaks.starts >= wanted or (f.density.calls > last_call and peaks.starts > 1):
            break
        peaks.starts += 1
        rough, best = ascend_roughly(f, start, 1e-3), peaks.ranked[0].loglik
        is_near = np.delete(np.abs(rough.point - centre) < units / 2, list(first.pressed)).all()
        is_first = is_near and abs(rough.loglik - first.loglik) < 0.01
        if is_first or not (rough.settled or rough.loglik > best):
            continue
        wanted = len(on_lines) + 8 * len(f.leading(centre))
        # A mirror image, such as a mixture with its labels swapped, has the same densities.
        if any(are_alike(rows, f.rows(rough.point), f.counts) for rows in seen):
            peaks.mirrors.append(f.theta(rough.point))
            continue
        found = search_once(f, rough.point) if rough.loglik > best - 0.1 else ascend(f, rough.point)
        if found.local is None or is_spike(f, found.point, found.loglik):
            continue
        if not any(are_alike(rows, f.rows(found.point), f.counts) for rows in seen):
            seen.append(f.rows(found.point))
            peaks.found.append(found)
            supports |= {peak: support(f, peak) for peak in peaks.found if peak not in supports}
            least = least_support(f, max(supports.values()))
            peaks.narrow = [peak for peak in supports if supports[peak] < least]
    return peaks


def _spreads(f: Reparametrised, peak: Iterate) -> Array:
    """Return the distance along each coordinate over which one observation's density changes."""
    assert peak.local is not None
    units, inside = np.ones(len(peak.point)), peak.local.steps.any(axis=0)
    if peak.local.steps.size:
        along = np.linalg.inv(peak.local.steps[:, inside])
        units[inside] = np.sqrt(f.counts.sum() / np.vecdot(along @ peak.local.information, along))
    # These coordinates are logarithms, and far out in one a formula dissolves into rounding error.
    for j, _ in f.bounds:
        units[j] = min(units[j], 0.5)
    return units


def _looks_concave(f: Reparametrised, centre: Array, units: Array) -> bool:
    """Say whether the log-likelihood neither levels off nor rises again in any direction."""
    # A share or a correlation is the mark of the models best known for several peaks.
    if len(centre) > 1 and any(side > 0 for _, side in f.bounds):
        return False
    level_sides, top = 0, f.rows(centre)
    for j in f.leading(centre):
        move = units[j] * (np.arange(len(centre)) == j)
        a, b, c, d = (f.rows(centre + distance * move) - top for distance in (-16, -4, 4, 16))
        if (j, -1) not in f.bounds or (j, 1) in f.bounds:
            # Row by row, since the few that change sides in a mixture hardly show in the total.
            bends = np.diff([(b - a) / 12, -b / 4, c / 4, (d - c) / 12], axis=0)
            bends = bends[np.isfinite(bends)]
            if bends[bends > 0].sum() > 0.01 * np.abs(bends).sum():
                return False
            continue
        # A concave function falls at least four times as far over four times the distance. It is
        # usual, though, for one scale or dispersion to level off on one side.
        for near, far in [(-b.sum(), -a.sum()), (-c.sum(), -d.sum())]:
            level_sides += far < 3 * near
            if level_sides > 1 or far < 0.9 * near:
                return False
    return True


def _maxima_along_axes(f: Reparametrised, centre: Array, units: Array, points: int) -> list[Array]:
    """Return the highest of the other maxima along each parameter's line through the peak."""
    distances = np.union1d(
        np.arange(points) / 3, np.geomspace(1, 2.0 ** min(points, 13), points // 2)
    )
    # A line is followed until the average row's log density has fallen by 100.
    maxima, floor = [], f(centre) - 100 * f.counts.sum()
    for j, side in product(f.leading(centre), (-1, 1)):
        line = centre + np.outer(side * distances * units[j], np.arange(len(centre)) == j)
        logliks = np.array([*takewhile(lambda v: not -np.inf < v < floor, map(f, line))])
        inner = logliks[1:-1] - 1e-3
        is_maximum = (inner > logliks[:-2]) & (inner > logliks[2:])
        maxima += [(logliks[i], line[i]) for i in np.flatnonzero(is_maximum) + 1]
    return [point for _, point in sorted(maxima, key=lambda pair: -pair[0])[:8]]


def scattered(f: Reparametrised, peak: Iterate) -> Iterator[Array]:
    """Yield starts around a peak, near and far. The seed keeps a fit reproducible."""
    if len(centre := peak.pressed_to(0)) < 2:
        return  # the one axis has been searched
    rng, sizes = np.random.default_rng(0), np.diff([*f.leading(centre), len(centre)])
    # An equation's coordinates share one spread.
    units = _spreads(f, peak) / np.repeat(sizes, sizes) ** 0.5
    for spread in islice(cycle([1, 2, 5, 12]), 200):
        move = spread * units * rng.standard_normal(len(centre))
        for halvings in range(4):
            if np.isfinite(f(start := centre + move / 2**halvings)):
                yield start
                break


def are_alike(rows: Array, others: Array, weights: Array | int, within: float = 0.01) -> bool:
    """Say whether two points give nearly the same weighted log density in every row."""
    return bool(((rows - others) ** 2 / np.maximum(weights, 1)).sum() < within)


def least_support(f: Reparametrised, broadest: float) -> float:
    """Return how many observations a maximum must rest on, given the most that another does."""
    return min(broadest / 2, f.counts.sum() / 10, 5)


def support(f: Reparametrised, peak: Iterate) -> float:
    """Return about how many observations bear on the parameter that has fewest."""
    assert peak.local is not None
    steps = peak.local.steps if peak.local.short_steps is None else peak.local.short_steps
    if not (f.bases or peak.pressed):
        steps = np.diag(np.abs(steps).max(axis=0, initial=0))  # one parameter at a time
    scores = np.abs(RowDifferences(f, peak.point, steps).scores())
    counts = scores.sum(axis=0) ** 2 / (scores**2 / np.maximum(f.counts, 1)[:, None]).sum(axis=0)
    return float(np.min(counts, initial=np.inf))
