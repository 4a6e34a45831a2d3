"""Pictures of whether a model fits its data."""

from collections.abc import Callable, Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mlecourse.common import Array
from mlecourse.inference.fit import Fit
from mlecourse.inputs.columns import read_column
from mlecourse.inputs.options import read_count
from mlecourse.plots.axes import axes, escaped, legend_above, styled
from mlecourse.plots.style import BLACK, BLUE, GREEN, GREY, LIGHT_BLUE, ORANGE, PURPLE

MOST_BARS = 200


@styled
def qq(sample: Any, quantile_function: Callable[[Array], Any], *, ax: Axes | None = None) -> Axes:
    """Plot a sorted sample against a model's quantiles. If the model fits, they are about equal.

    Parameters
    ----------
    sample : array-like
    quantile_function : callable
        Given an array of probabilities, here (i − 1/2)/n, it returns the model's quantiles.
    ax : Axes, optional

    Examples
    --------
    >>> from scipy import stats
    >>> mle.plots.qq([3, 5, 7, 18, 43], stats.expon(scale=15.2).ppf).get_xlabel()
    'quantile of the model'
    """
    observed = np.sort(read_column(sample, "sample").values)
    probabilities = (np.arange(len(observed)) + 0.5) / len(observed)
    expected = _evaluate(quantile_function, probabilities, "quantile_function", "ppf")
    if (np.diff(expected) < 0).any():
        raise ValueError("quantile_function must never fall. In scipy.stats it is called ppf.")

    ax = axes(ax)
    ends = expected[[0, -1]]
    ax.plot(ends, ends, color=GREY, ls="--", lw=1.2, label="perfect agreement")
    ax.plot(expected, observed, "o", color=BLUE, ms=4)
    ax.set(xlabel="quantile of the model", ylabel="sorted observation")
    legend_above(ax)
    return ax


@styled
def frequencies(
    x: Any,
    pmfs: Mapping[str, Callable[[Array], Any]] | None = None,
    *,
    largest: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot how often each count occurs, as bars, and how often each model expects it.

    Parameters
    ----------
    x : array-like
        Counts: 0, 1, 2, ...
    pmfs : dict, optional
        For each model, a label and a function that gives the probabilities of an array of counts.
    largest : int, optional
        Pool this count and all above it in one last bar, for the data and the models alike.
    ax : Axes, optional

    Examples
    --------
    >>> from scipy import stats
    >>> models = {"Poisson": stats.poisson(1).pmf}
    >>> ax = mle.plots.frequencies([0, 0, 1, 3], models)
    >>> [int(bar.get_height()) for bar in ax.patches]
    [2, 1, 0, 1]
    """
    column = read_column(x, "x")
    column.require_counts()
    if not isinstance(pmfs, Mapping | None):
        raise ValueError('Give each model a label, as in {"Poisson": stats.poisson(2).pmf}.')
    top = int(column.values.max()) if largest is None else read_count(largest, "largest", MOST_BARS)
    if top > MOST_BARS:
        raise ValueError(
            f"The counts reach {top:,}, too many for a bar each. Pool the tail, with largest=30."
        )
    counts = np.arange(top + 1)
    observed = np.bincount(np.minimum(column.values, top).astype(int), minlength=top + 1)
    expected = {}
    for label, pmf in (pmfs or {}).items():
        p = _evaluate(pmf, counts, f"The function for {label!r}", "pmf")
        if (p < 0).any() or p.sum() > 1 + 1e-6:
            raise ValueError(
                f"The function for {label!r} must give probabilities, which are not negative and "
                "add up to at most 1. In scipy.stats it is called pmf."
            )
        expected[label] = observed.sum() * (
            p if largest is None else np.r_[p[:-1], 1 - p[:-1].sum()]
        )

    ax = axes(ax)
    ax.bar(counts, observed, color=LIGHT_BLUE, label="observed")
    looks = cycle([(ORANGE, "o-"), (BLACK, "s--"), (GREEN, "^:"), (PURPLE, "D-.")])
    for (label, heights), (colour, shape) in zip(expected.items(), looks, strict=False):
        ax.plot(counts, heights, shape, color=colour, lw=1, ms=5, label=label)
    ax.locator_params(axis="x", integer=True)
    if largest is not None:
        ticks = [int(tick) for tick in ax.get_xticks() if 0 <= tick < 0.93 * top]
        ax.set_xticks([*ticks, top], [*map(str, ticks), f"{top}+"])
    ax.set(xlabel=escaped(column.name), ylabel="number of observations")
    legend_above(ax)
    return ax


@styled
def residuals(fit: Fit, *, ax: Axes | None = None) -> Axes:
    """Plot a regression's residuals against its fitted values.

    A curve suggests the wrong mean. In a linear regression, a fan suggests unequal variances.

    Parameters
    ----------
    fit : Fit
    ax : Axes, optional

    Examples
    --------
    >>> fit = mle.Linear([2, 3, 5, 6], [1, 2, 3, 4]).fit()
    >>> mle.plots.residuals(fit).get_xlabel()
    'fitted value'
    """
    if not hasattr(fit, "residuals"):
        raise ValueError(
            "This plot needs a fitted regression, such as Linear(y, X).fit(). "
            "For one sample, use qq or frequencies."
        )
    ax = axes(ax)
    ax.axhline(0, color=GREY, ls="--", lw=1.2)
    ax.plot(fit.fitted, fit.residuals, "o", color=BLUE, ms=4.5, mew=0, alpha=0.7)
    ax.set(xlabel="fitted value", ylabel="residual")
    return ax


def _evaluate(function: Any, points: Array, what: str, method: str) -> Array:
    if not callable(function):
        raise ValueError(f"{what} must be a function, such as stats.poisson(2).{method}.")
    result = np.asarray(function(points), dtype=float)
    if result.shape != points.shape or not np.isfinite(result).all():
        raise ValueError(f"{what} must return a finite number for each value in an array.")
    return result
