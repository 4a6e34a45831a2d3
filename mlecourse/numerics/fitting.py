"""Fit a user's likelihood: from the start, and then from other starts if it is not concave."""

import warnings
from contextlib import suppress

from mlecourse.common import Array, Held, NoMaximumError, assignments
from mlecourse.numerics.ascent import Iterate, polish
from mlecourse.numerics.coordinates import Reparametrised
from mlecourse.numerics.maximum import Maximum
from mlecourse.numerics.multistart import Peaks, find_peaks
from mlecourse.numerics.numerical import NumericalLikelihood
from mlecourse.numerics.restricted import RestrictedFits
from mlecourse.numerics.search import search, search_once


def maximise(likelihood: NumericalLikelihood, held: Held, local: bool) -> Maximum:
    """Return the highest maximum that is found or, if `local`, the one that the start leads to."""
    f, start = likelihood.prepare(held, likelihood.start)
    if (peaks := _by_a_sample(f, start, local)) is None:
        found = search(f, start)
        likelihood.require_maximum(f, found)
        peaks = find_peaks(f, found, local)
    best, *others = (likelihood.maximum(f, peak, held) for peak in peaks.ranked)
    best.other_peaks, best.note = others, _describe(peaks, likelihood.names)
    best.restricted_fits = RestrictedFits(likelihood, best, held, peaks, local)
    return best


def maximise_with_fixed(
    likelihood: NumericalLikelihood,
    held: Held,
    local: bool,
    unrestricted: dict[bool, Maximum | None],
) -> Maximum:
    """Return the restricted fit that a test of the unrestricted one would make.

    That one is kept in `unrestricted`, for the next call.
    """
    if not any(limits.has_both for limits in likelihood.space.limits({}).values()):
        with suppress(NoMaximumError):
            fit = maximise(likelihood, held, local=True)
            if fit.restricted_fits.is_concave:  # then there is only one
                return fit
    if local not in unrestricted:
        unrestricted[local] = None
        with suppress(NoMaximumError), warnings.catch_warnings(action="ignore"):
            unrestricted[local] = maximise(likelihood, {}, local)
    if (whole := unrestricted[local]) is None:  # the fixed values are what identifies the model
        return maximise(likelihood, held, local)
    return whole.restricted_fits.fixed(held)


def _by_a_sample(f: Reparametrised, start: Array, local: bool) -> Peaks | None:
    """With many rows, find the maxima of a sample of them, and search only from those."""
    if not len(start) or (sample := f.sample()) is None:
        return None
    if (first := search_once(sample, start)).local is None:
        return None
    rough = find_peaks(sample, first, local)
    if local and not rough.is_concave:  # with all the rows, the start might lead elsewhere
        return None

    def on_all_rows(peak: Iterate) -> Iterate:
        share = len(sample.counts) / len(f.counts)
        return polish(f, peak, share) or search_once(f, peak.with_active_at(0))

    if (found := on_all_rows(first)).local is None:
        return None
    peaks = Peaks(f, found)
    peaks.is_concave, peaks.starts = rough.is_concave, rough.starts
    for found in map(on_all_rows, [peak for peak in rough.ranked if peak is not first][:3]):
        if found.local:
            peaks.add(found)
    return peaks


def _describe(peaks: Peaks, names: tuple[str, ...]) -> str:
    lines, ranked = [], peaks.ranked
    best, first = ranked[0], peaks.found[0]
    if best.loglik > first.loglik:
        lines += [f"The start led to a local maximum, {best.loglik - first.loglik:.3g} lower."]
    if len(ranked) > 1:
        lines += [
            f"This is the highest of {len(ranked)} peaks found; the next is "
            f"{abs(best.loglik - ranked[1].loglik):.3g} lower. See fit.peaks."
        ]
    if (top := max([best, *peaks.narrow], key=lambda peak: peak.loglik)) is not best:
        lines += [
            f"A peak {top.loglik - best.loglik:.3g} higher rests on a handful of rows, and was "
            f"passed over:\n{assignments(zip(names, peaks.f.theta(top.point), strict=True))}."
        ]
    if not lines and peaks.starts > 1:
        lines.append(f"{peaks.starts} other starts led to no higher peak.")
    return "\n".join(lines)
