"""The one restricted fit of a user's likelihood, behind tests, profiles, intervals and `fixed`."""

import math
import warnings
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.linalg import qr

from mlecourse.common import Array, Held, NoMaximumError, assignments
from mlecourse.numerics.ascent import Iterate, ascend_roughly, put_on
from mlecourse.numerics.bounds import best_of_the_rest, confirm_on_bounds, moved_to_bounds
from mlecourse.numerics.coordinates import Reparametrised
from mlecourse.numerics.differences import Differences
from mlecourse.numerics.labels import Labels
from mlecourse.numerics.maximum import Maximum
from mlecourse.numerics.multistart import Peaks, scattered
from mlecourse.numerics.numerical import NumericalLikelihood
from mlecourse.numerics.ridge import equivalent_point
from mlecourse.numerics.search import search, search_for_value, search_once

# Any point this near the maximum is on the slopes of a local maximum that is nearer still, and
# those were looked for at the outset. Further down, a restriction may favour quite another fit.
_NEAR = 8.0


class RestrictedFits:
    """The maxima of a likelihood when more is held than in `fit`, the highest of `peaks`."""

    def __init__(
        self, likelihood: NumericalLikelihood, fit: Maximum, held: Held, peaks: Peaks, local: bool
    ) -> None:
        self._likelihood, self._fit, self._held = likelihood, fit, held
        self._peaks, self.is_concave, self._is_local = peaks, peaks.is_concave, local

    @cached_property
    def labels(self) -> Labels | None:
        """The rule for labels, found on first use since it takes a few fits."""
        if self.is_concave:
            return None
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return Labels(self._likelihood, self._fit, self._held)

    @cached_property
    def likelihood(self) -> NumericalLikelihood:
        """The likelihood over the values that keep the fit's labels."""
        if self.labels is None:
            return self._likelihood
        return replace(self._likelihood, space=self.labels.space)

    @property
    def is_mixture(self) -> bool:
        """Whether the likelihood has components that can exchange labels."""
        return bool(self.likelihood.space.increasing)

    @cached_property
    def other_maxima(self) -> list[Maximum]:
        """The next highest local maxima, labelled as the fit is."""
        maxima = []
        for peak in self._fit.other_peaks[:5]:
            with np.errstate(all="ignore"):
                theta = peak.theta if self.labels is None else self.labels.relabelled(peak.theta)
                if self.likelihood.space.allows(theta):
                    f, start = self.likelihood.prepare(self._held, theta)
                    if (found := search_once(f, start)).local:
                        maxima.append(self.likelihood.maximum(f, found, self._held))
        return maxima

    def over_grid(self, grid: Held, starts: Array) -> Maximum:
        """Return the maxima for arrays of held values. The rest need not be determined there."""
        self.likelihood.density.require_same_data()
        arrays = np.broadcast_arrays(*grid.values())
        thetas = np.array(np.broadcast_to(starts, (*arrays[0].shape, len(self._fit.theta))))
        logliks = np.full(arrays[0].shape, -np.inf)
        for i in np.ndindex(logliks.shape):
            held = self._held | {j: array[i] for j, array in zip(grid, arrays, strict=True)}
            thetas[i][list(held)] = list(held.values())
            if self._keeps_labels(held):
                # Where there are several maxima, `fixed` must set out from the same place.
                is_usable = self.is_concave and self.likelihood.space.allows(thetas[i])
                peaks = self._holding(held, thetas[i] if is_usable else self._fit.theta)
                f, best = peaks.f, peaks.ranked[0]
                if not best.settled:
                    point = assignments((self.likelihood.names[j], v) for j, v in held.items())
                    raise NoMaximumError(f"With {point}: {self.likelihood.failure(f, best)}")
                thetas[i], logliks[i] = f.theta(best.with_active_at(math.inf)), best.loglik
        return Maximum(thetas, logliks)

    def fixed(self, held: Held) -> Maximum:
        """Return the same maximum as a fit of its own, with its derivatives."""
        likelihood = self.likelihood
        order = " < ".join(likelihood.names[j] for j in likelihood.space.increasing)
        if not self._keeps_labels(held):
            raise NoMaximumError(
                f"The fixed values belong to a mirror image of the fit with nothing fixed, which "
                f"has {order or assignments(zip(likelihood.names, self._fit.theta, strict=True))}."
                "\nTo label the components the other way, change the start."
            )
        peaks = self._holding(held, self._fit.theta)
        f, (best, *others) = peaks.f, peaks.ranked
        if best.local is None and (confirmed := search_once(f, best.point)).local:
            best = confirmed
        is_degenerate = best.local is None and best.settled and self.is_mixture
        if is_degenerate:  # the components have merged, or one of them has vanished
            best.point, best.active = moved_to_bounds(f, best.point, 0 * best.point)
            none = Differences(np.empty((0, len(best.point))), np.empty(0), np.empty((0, 0)))
            best.local = none if best.active else None
        fit = likelihood.maximum(f, best, held)
        fit.other_peaks = [likelihood.maximum(f, peak, held) for peak in others if peak.local]
        if self.is_mixture:
            fit.note = f"The labels are kept by {order}, as with nothing fixed."
        if is_degenerate:
            fit.on_bounds = f.order.tolist()
            fit.note += "\nThe best point is on the edge of that range, and others fit as well."
        fit.restricted_fits = RestrictedFits(likelihood, fit, held, peaks, self._is_local)
        fit.restricted_fits.labels = self.labels
        return fit

    def tied(self, R: Array, r: Array, start: Array) -> Maximum:
        """Return the maximum subject to Rθ = r, with a NaN log-likelihood if none is found."""
        self.likelihood.density.require_same_data()
        # Each restriction gives one parameter in terms of the others.
        dependent = qr(R, mode="r", pivoting=True)[1][: len(R)].tolist()
        rows, values = -np.linalg.solve(R[:, dependent], R), np.linalg.solve(R[:, dependent], r)
        rows[:, dependent] = 0
        space = replace(self.likelihood.space, ties=dict(zip(dependent, rows, strict=True)))
        held = self._held | dict(zip(dependent, values, strict=True))
        f = replace(self.likelihood, space=space).holding(held)
        best = self._maxima(f, search(f, f.point(start))).ranked[0]
        if not (best.settled and math.isfinite(best.loglik)):
            return Maximum(start, np.array(np.nan))
        if best.local is None and self.is_mixture and _has_fewer_components(f, best.point):
            raise NoMaximumError(
                "Under this hypothesis the best fit has equal components, or has lost one. Some "
                "parameters then make no difference, so no test has its usual distribution.\n"
                f"The likelihood-ratio statistic is {2 * (self._fit.loglik - best.loglik):.5g}. "
                "Compare it with its values in samples simulated from the smaller model."
            )
        return Maximum(f.theta(best.with_active_at(math.inf)), np.array(best.loglik))

    def _keeps_labels(self, held: Held) -> bool:
        theta = np.array([held.get(j, np.nan) for j in range(len(self._fit.theta))])
        return self.likelihood.space.allows(theta)

    def _holding(self, held: Held, start: Array) -> Peaks:
        f, point = self.likelihood.prepare(held, start, self._fit.theta)
        # A mixture's search is followed by others, so it need not persist.
        find = search_once if self.is_mixture else search_for_value
        return self._maxima(f, self._on_the_same_bounds(f, point) or find(f, point))

    def _on_the_same_bounds(self, f: Reparametrised, start: Array) -> Iterate | None:
        """Return the maximum if it is still on the fit's bounds, which are slow to reach again."""
        bounds = f.bounds_from(self._peaks.f, self._peaks.ranked[0].active)
        return confirm_on_bounds(f, put_on(start, bounds), bounds) if bounds else None

    def _maxima(self, f: Reparametrised, first: Iterate) -> Peaks:
        """Follow one search with others, if a higher maximum may lie elsewhere."""
        if self.is_concave:
            return Peaks(f, first)
        with warnings.catch_warnings(action="ignore"):  # what logpdf says of far-fetched values
            is_close = self._is_close(f, first)
            is_usable = first.settled and (is_close or not self._is_spurious(f, first))
            if not is_usable or self._rises_to_a_mirror(f, first):  # any other will displace it
                first = Iterate(first.point, -math.inf, settled=is_usable)
            peaks, starts = Peaks(f, first), [peak.theta for peak in self.other_maxima]
            if not (self._is_local or is_close):
                starts += self._scattered
            ends = [ascend_roughly(f, f.point(theta)) for theta in starts]
            for end in sorted(ends, key=lambda end: -end.loglik):
                if peaks.are_below(end):
                    found = replace(search_once(f, end.point), settled=True)
                    if not (self._rises_to_a_mirror(f, found) or self._is_spurious(f, found)):
                        peaks.add(found)
            self._try_fewer_components(peaks)
        return peaks

    def _set_free(self, f: Reparametrised, found: Iterate) -> Array:
        """Return a restricted maximum as a point in the fit's own coordinates."""
        return self._peaks.f.point(f.theta(found.point))

    def _is_close(self, f: Reparametrised, found: Iterate) -> bool:
        """Say whether a maximum is on the fit's own slopes: a little lower, and not far away."""
        if not (found.settled and 0 <= self._fit.loglik + 1e-3 - found.loglik < _NEAR):
            return False
        return self._peaks.is_near_the_highest(self._set_free(f, found))

    def _try_fewer_components(self, peaks: Peaks) -> None:
        """A mixture can escape by losing a component or, if the share is held, by merging two."""
        f, whole = peaks.f, self._peaks.f
        upper = self.likelihood.space.increasing[1:]
        merged = [{j: -1} for j, parameter in enumerate(f.order) if parameter in upper]
        for smaller in self._with_fewer_components:
            lost = f.bounds_from(whole, smaller.active)
            for bounds in [lost] if lost else merged:
                if not peaks.are_below(smaller):  # nothing more can be gained this way
                    break
                start = f.point(whole.theta(smaller.point))
                found = best_of_the_rest(f, put_on(start, bounds), bounds)
                if peaks.are_below(found):
                    peaks.add(found)

    @cached_property
    def _with_fewer_components(self) -> list[Iterate]:
        f, start = self._peaks.f, self._peaks.ranked[0].point
        ends = [{j: side} for j, side in f.bounds if self.is_mixture and (j, 1) in f.bounds]
        return [best_of_the_rest(f, put_on(start, end), end) for end in ends]

    def _is_spurious(self, f: Reparametrised, found: Iterate) -> bool:
        """Say whether a maximum is near the fit only by way of a peak that the fit passes over."""
        if found.loglik < self._fit.loglik - _NEAR:
            return False
        return self._peaks.passes_over(self._set_free(f, found))

    def _rises_to_a_mirror(self, f: Reparametrised, found: Iterate) -> bool:
        """Say whether a maximum, set free, rises to a mirror image that no order rules out.

        That keeps the sign of a difference between two means, say, or an angle within one turn.
        """
        peaks, whole = self._peaks, self._peaks.f
        if peaks.is_near_the_highest(start := self._set_free(f, found)):
            return False
        top = ascend_roughly(whole, start, 1e-3).point
        if not (peaks.has(top, peaks.ranked) and self.likelihood.space.allows(whole.theta(top))):
            return False
        # Between a peak and its mirror image there is a dip.
        halfway = [(whole.theta(top) + peak.theta) / 2 for peak in [self._fit, *self.other_maxima]]
        return not any(peaks.has(whole.point(theta)) for theta in halfway)

    @cached_property
    def _scattered(self) -> list[Array]:
        """Starts around the fit: many if it is known not to be the only maximum."""
        f, peak = self._peaks.f, self._peaks.ranked[0]
        count = 3 * len(f.leading(peak.point)) if self.is_mixture or self.other_maxima else 2
        return [*map(f.theta, islice(scattered(f, peak), count))]


def _has_fewer_components(f: Reparametrised, point: Array) -> bool:
    """Say whether a mixture's share makes no difference at a point, or might as well be 0 or 1."""
    active = moved_to_bounds(f, point, np.zeros(len(point)))[1]
    return any((j, 1) in f.bounds for j in active) or equivalent_point(f, point) is not None
