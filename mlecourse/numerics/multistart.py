"""Look for other local maxima, once one has been found.

A few probes along each parameter come first. If the log-likelihood falls as a concave one would,
that is all. Otherwise we start again from every other maximum along those lines, and from scattered
points: a few if they all come back, and as many as the budget allows if any does not.
"""

import warnings
from collections.abc import Iterator
from itertools import chain, cycle, islice, product, takewhile

import numpy as np

from mlecourse.common import Array
from mlecourse.numerics.ascent import Iterate, ascend_roughly
from mlecourse.numerics.coordinates import Reparametrised
from mlecourse.numerics.differences import RowDifferences
from mlecourse.numerics.search import is_spike, search_once

# The budget, in rows evaluated; a call costs as much again as this many rows. Counting rows and
# not seconds gives the same answer on every machine.
_BUDGET, _OVERHEAD = 1.2e7, 1000


class Peaks:
    """The local maxima of `f` that fit the data in different ways, the given one first."""

    def __init__(self, f: Reparametrised, first: Iterate) -> None:
        self.f, self.found, self.is_concave, self.starts = f, [first], False, 0
        self.narrow: list[Iterate] = []  # those that rest on a handful of rows
        self._rows, self._supports = dict[Iterate, Array](), dict[Iterate, float]()

    @property
    def ranked(self) -> list[Iterate]:
        """Those that are not narrow, highest first. Of two that are level, the given is first."""
        heights = {peak: peak.loglik for peak in self.found if peak not in self.narrow}
        if self.found[0] in heights:
            heights[self.found[0]] += 1e-6
        return sorted(heights, key=lambda peak: -heights[peak])

    def has(self, point: Array, among: list[Iterate] | None = None) -> bool:
        """Say whether a point is one of them, or a mirror image such as swapped labels give."""
        self._rows |= {p: self.f.rows(p.point) for p in self.found if p not in self._rows}
        rows = self.f.rows(point)
        return any(are_alike(rows, self._rows[p], self.f.counts) for p in among or self.found)

    def are_below(self, other: Iterate) -> bool:
        """Say whether another point is higher than them all, by more than rounding error."""
        return other.loglik > self.ranked[0].loglik + 1e-3

    def is_near_the_highest(self, point: Array) -> bool:
        """Say whether no observation's density is much different there."""
        return _is_near(point, self.ranked[0], _spreads(self.f, self.ranked[0]))

    def passes_over(self, point: Array) -> bool:
        """Say whether a search from a point ends at a spike or a narrow peak."""
        peak = search_once(self.f, point)
        if peak.local is None:
            return is_spike(self.f, peak.point, peak.loglik)
        return peak in self._narrow_among([*self.found, peak])

    def add(self, peak: Iterate) -> None:
        """Keep the end of a search, unless it is a spike or is known already."""
        if is_spike(self.f, peak.point, peak.loglik):
            return
        if self.are_below(peak) or not self.has(peak.point):
            self.found.append(peak)
            self.narrow = self._narrow_among(self.found)

    def _narrow_among(self, peaks: list[Iterate]) -> list[Iterate]:
        """Return those on a handful of rows, and those on few that chance could make so high."""
        new = [p for p in peaks if p.local and p not in self._supports]
        self._supports |= {p: _support(self.f, p) for p in new}
        supports = {p: self._supports[p] for p in peaks if p.local}
        # In a small sample, even the broadest peak may rest on few rows.
        few = min(max(supports.values(), default=0) / 2, self.f.counts.sum() / 10)
        broad = max((p.loglik for p in supports if supports[p] >= few), default=-np.inf)
        return [p for p in supports if supports[p] < (few if p.loglik < broad + 8 else min(few, 5))]


def find_peaks(f: Reparametrised, first: Iterate, local: bool) -> Peaks:
    """Return the local maxima that can be found with an effort that suits the model."""
    peaks, centre, units = Peaks(f, first), first.with_active_at(0), _spreads(f, first)
    with warnings.catch_warnings(action="ignore"):  # what logpdf says of far-fetched values
        peaks.is_concave = not first.active and _looks_concave(f, centre, units)
        if not (peaks.is_concave or local):
            _try_other_starts(peaks, centre, units)
    return peaks


def _try_other_starts(peaks: Peaks, centre: Array, units: Array) -> None:
    f, first = peaks.f, peaks.found[0]
    budget = _BUDGET / (len(f.counts) + _OVERHEAD)
    last_call, points = f.density.calls + budget, int(budget / 8 / len(centre))
    on_lines = _maxima_along_axes(f, centre, units, min(points, 24 if f.bases else 80))
    wanted = len(on_lines) + (2 if f.bases else 2 * len(centre))
    for start in chain(on_lines, scattered(f, first)):
        if peaks.starts >= wanted or (f.density.calls > last_call and peaks.starts > 1):
            break
        peaks.starts += 1
        rough, best = ascend_roughly(f, start, 1e-3), peaks.ranked[0].loglik
        is_first = _is_near(rough.point, first, units) and abs(rough.loglik - first.loglik) < 0.01
        if is_first or not (rough.settled or rough.loglik > best):
            continue
        wanted = len(on_lines) + 8 * len(f.leading(centre))
        if not peaks.has(rough.point) and (found := search_once(f, rough.point)).local:
            peaks.add(found)


def _is_near(point: Array, peak: Iterate, units: Array) -> bool:
    return bool(np.delete(np.abs(point - peak.point) < units / 2, list(peak.active)).all())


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
    level_sides, top, leading = 0, f.rows(centre), f.leading(centre)
    moves = np.diag(units)[leading, None] * [[-16], [-4], [4], [16]]
    probes = f.rows_at_each(centre + moves.reshape(4 * len(leading), len(centre)))
    for j in leading:
        a, b, c, d = (rows - top for rows in islice(probes, 4))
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
        logliks = np.array([*takewhile(lambda v: not -np.inf < v < floor, f.at_each(line))])
        inner = logliks[1:-1] - 1e-3
        is_maximum = (inner > logliks[:-2]) & (inner > logliks[2:])
        maxima += [(logliks[i], line[i]) for i in np.flatnonzero(is_maximum) + 1]
    return [point for _, point in sorted(maxima, key=lambda pair: -pair[0])[:8]]


def scattered(f: Reparametrised, peak: Iterate) -> Iterator[Array]:
    """Yield starts around a peak, near and far. The seed keeps a fit reproducible."""
    if len(centre := peak.with_active_at(0)) < 2:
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


def _support(f: Reparametrised, peak: Iterate) -> float:
    """Return about how many observations bear on the parameter that has fewest."""
    assert peak.local is not None
    steps = peak.local.steps if peak.local.short_steps is None else peak.local.short_steps
    if not f.bases:  # one parameter at a time
        lengths = np.abs(steps).max(axis=0, initial=0)
        steps = np.diag(lengths)[lengths > 0]
    scores = np.abs(RowDifferences(f, peak.point, steps).scores())
    counts = scores.sum(axis=0) ** 2 / (scores**2 / np.maximum(f.counts, 1)[:, None]).sum(axis=0)
    return float(np.min(counts, initial=np.inf))
