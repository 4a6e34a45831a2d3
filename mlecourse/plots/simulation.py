"""Pictures of a simulation study."""

import numpy as np
from matplotlib.axes import Axes

from mlecourse.common import Array
from mlecourse.inference.study import Study
from mlecourse.inputs.options import read_count
from mlecourse.plots.axes import axes, choose, escaped, legend_above, percent, styled
from mlecourse.plots.style import BLACK, BLUE, LIGHT_BLUE, ORANGE

BINS = 50


@styled
def intervals(
    study: Study,
    name: str | None = None,
    count: int = 100,
    level: float = 0.95,
    method: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Plot the confidence intervals from the first samples of a study, against the truth.

    An interval that misses is thicker and has a cross at its estimate. A sample with no interval
    counts as a miss, as it does in `study.coverage`.

    Parameters
    ----------
    study : Study
    name : str, optional
        The parameter. It may be left out if there is only one.
    count : int
        How many samples to show, or all if the study has fewer.
    level, method
        As in `study.confint`.
    ax : Axes, optional

    Examples
    --------
    >>> study = mle.Exponential.simulate({"rate": 2}, n=20, reps=100, rng=1)
    >>> mle.plots.intervals(study).get_ylabel()
    '95% interval for rate'
    """
    name, count = _parameter(study, name), read_count(count, "count", most=1000)
    low, high = (ends[name].to_numpy()[:count] for ends in study.confint(level, method))
    estimate, truth = study.estimates[name].to_numpy()[:count], study.truth[name]
    sample = np.arange(1, len(low) + 1)
    covers = (low <= truth) & (truth <= high)
    absent = np.isnan(low) | np.isnan(high)
    misses = ~covers & ~absent

    # An infinite limit is drawn as far as the farthest finite one.
    everything = np.r_[low, high, estimate, truth]
    finite = everything[np.isfinite(everything)]
    low, high = np.clip([low, high], finite.min(), finite.max())

    ax = axes(ax)
    ax.axhline(truth, color=BLACK, ls="--", lw=1.2, label=f"truth, {truth:.4g}")
    for rows, colour, width, marker, size, verb in [
        (covers, BLUE, 1, "o", 2.5, "cover"),
        (misses, ORANGE, 2.2, "X", 8, "miss"),
    ]:
        ax.vlines(sample[rows], low[rows], high[rows], color=colour, lw=width)
        label = f"{verb}: {rows.sum()}"
        ax.plot(sample[rows], estimate[rows], marker, color=colour, ms=size, label=label)
    if absent.any():
        ax.plot(
            sample[absent],
            np.zeros(absent.sum()),
            "^",
            color=ORANGE,
            transform=ax.get_xaxis_transform(),
            clip_on=False,
            label=f"no interval, so miss: {absent.sum()}",
        )
    ax.set(xlabel="sample", ylabel=f"{percent(level)} interval for {escaped(name)}")
    ax.locator_params(axis="x", integer=True)
    legend_above(ax)
    return ax


@styled
def sampling(study: Study, name: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot a histogram of a study's estimates, with the truth and their mean marked.

    The heights are densities, so a theoretical density can be drawn on top. Estimates far out in
    a tail, and samples with no estimate, are counted under the axis.

    Parameters
    ----------
    study : Study
    name : str, optional
        The parameter. It may be left out if there is only one.
    ax : Axes, optional

    Examples
    --------
    >>> study = mle.Poisson.simulate({"mean": 2}, n=20, reps=1000, rng=1)
    >>> mle.plots.sampling(study).get_xlabel()
    'estimate of mean'
    """
    name = _parameter(study, name)
    estimates, truth = study.estimates[name].dropna().to_numpy(), study.truth[name]
    if not len(estimates):
        raise ValueError("No sample in this study has a maximum, so there is nothing to plot.")
    counts, edges = np.histogram(estimates, _bin_edges(estimates))
    mean = estimates.mean()

    ax = axes(ax)
    ax.stairs(counts / len(estimates) / np.diff(edges), edges, fill=True, color=LIGHT_BLUE)
    ax.axvline(truth, color=BLACK, ls="--", lw=1.5, label=f"truth, {truth:.4g}")
    ax.axvline(mean, color=ORANGE, lw=1.5, zorder=1.9, label=f"mean, {mean:.4g}")
    unseen = {"off the scale": len(estimates) - counts.sum(), "with no maximum": study.failed}
    note = ", ".join(f"{number:,} {why}" for why, number in unseen.items() if number)
    note = f"\n(of {study.reps:,} samples, {note})" if note else ""
    ax.set(xlabel=f"estimate of {escaped(name)}{note}", ylabel="density")
    legend_above(ax)
    return ax


def _parameter(study: Study, name: str | None) -> str:
    if not isinstance(study, Study):
        raise ValueError(f"This plot needs the result of simulate, not {type(study).__name__}.")
    return choose(name, study.truth.index)


def _bin_edges(estimates: Array) -> Array:
    """Return edges that a few wild estimates do not stretch, and that suit discrete ones."""
    low, high = np.quantile(estimates, [0.01, 0.99])
    near = (
        estimates[np.abs(estimates - (low + high) / 2) <= high - low] if low < high else estimates
    )
    # Equal estimates can differ in their last digits.
    values = np.unique(near)
    values = values[np.r_[True, np.diff(values) > 1e-9 * np.ptp(values)]]
    if len(values) == 1:
        return np.histogram_bin_edges(values, 1)
    bins = min(BINS, int(2 * np.sqrt(len(estimates))))
    if len(values) > len(near) / 4:
        return np.linspace(near.min(), near.max(), bins + 1)
    # An estimate from counts takes few values. Even bins would hold now one and now two of them,
    # and the histogram would look like a comb, so the edges go half-way between values.
    halfway = (values[1:] + values[:-1]) / 2
    edges = np.r_[2 * values[0] - halfway[0], halfway, 2 * values[-1] - halfway[-1]]
    wanted = np.linspace(edges[0], edges[-1], bins + 1)
    return np.unique(edges[np.searchsorted(edges, wanted)])
