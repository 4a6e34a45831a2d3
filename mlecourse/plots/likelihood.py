"""Pictures of a fit's log-likelihood."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import chdtri

from mlecourse.common import Array, BoundaryWarning
from mlecourse.inference.fit import Fit
from mlecourse.inference.profile import crossing
from mlecourse.inputs.columns import read_column
from mlecourse.inputs.options import tail_probability
from mlecourse.plots.axes import axes, choose, escaped, legend_above, percent, styled
from mlecourse.plots.style import BLACK, BLUE, GREY, LIGHT_BLUE, ORANGE


@styled
def loglik(
    fit: Fit, name: str | None = None, *, values: Any = None, ax: Axes | None = None
) -> Axes:
    """Plot the log-likelihood against one parameter, and mark its maximum.

    Any other parameters are held at their estimates. To maximise over them, use `profile`.

    Parameters
    ----------
    fit : Fit
    name : str, optional
        The parameter. It may be left out if only one is free.
    values : array-like, optional
        Where to evaluate the curve. By default it is followed until it has fallen by 6.
    ax : Axes, optional

    Examples
    --------
    >>> mle.plots.loglik(mle.Geometric([0, 2, 1, 5]).fit()).get_xlabel()
    'theta'
    """
    name = _free_parameter(fit, name)
    estimates = fit.params.to_dict()

    def height(value: Any) -> Any:
        return fit.model.loglik(**estimates | {name: value})

    if values is None:
        values = _grid(fit, name, _ends(fit, name, height, fall=6), 100)
    grid = np.sort(read_column(values, "values").values)
    ax = _curve(fit, name, grid, height(grid), ax)
    held = "\n(others held at their estimates)" if len(_free(fit)) > 1 else ""
    ax.set_ylabel("log-likelihood" + held)
    legend_above(ax)
    return ax


@styled
def profile(
    fit: Fit,
    name: str | None = None,
    level: float = 0.95,
    *,
    values: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the profile log-likelihood, with its cut-off and the interval that lies above it.

    At each value of the parameter, the log-likelihood is maximised over the others.

    Parameters
    ----------
    fit : Fit
    name : str, optional
        The parameter. It may be left out if only one is free.
    level : float
        The confidence level.
    values : array-like, optional
        Where to evaluate the curve. By default it reaches well below the cut-off.
    ax : Axes, optional

    Examples
    --------
    >>> mle.plots.profile(mle.Normal([2, 4, 9, 5]).fit(), "mean").get_ylabel()
    'profile log-likelihood'
    """
    name, fall = _free_parameter(fit, name), _fall(level, df=1)
    low, high = fit.confint(level, "profile").loc[name]
    if values is None:
        # Half as far again as each limit, but only halfway from there to a bound.
        limits, (least, most) = _finite(fit, name, [low, high]), _bounds(fit, name)
        beyond = np.clip(limits - fit.params[name], least - limits, most - limits) / 2
        values = _grid(fit, name, limits + beyond, 40)
    grid = np.sort(read_column(values, "values").values)
    heights = fit.profile(name, grid).to_numpy()
    ax = _curve(fit, name, grid, heights, ax)
    ax.axhline(fit.loglik - fall, color=GREY, ls="--", lw=1.2, label=f"cut-off, {fall:.3g} lower")
    # Between two peaks the curve may dip under the cut-off, and leave a gap in the interval.
    excess, inside = heights - (fit.loglik - fall), (low < grid) & (grid < high)
    dips = np.flatnonzero(inside[:-1] & inside[1:] & ((excess[:-1] > 0) != (excess[1:] > 0)))
    gaps = grid[dips] + np.diff(grid)[dips] * excess[dips] / (excess[dips] - excess[dips + 1])
    edges = np.r_[max(low, grid[0]), gaps if len(gaps) % 2 == 0 else [], min(high, grid[-1])]
    label = f"{percent(level)}: " + (
        f"{len(edges) // 2} pieces" if len(edges) > 2 else f"{low:.4g} to {high:.4g}"
    )
    for i, (left, right) in enumerate(edges.reshape(-1, 2)):
        ax.axvspan(left, right, color=LIGHT_BLUE, alpha=0.5, lw=0, label=None if i else label)
    ax.set_ylabel("profile log-likelihood" if len(_free(fit)) > 1 else "log-likelihood")
    legend_above(ax)
    return ax


@styled
def contour(
    fit: Fit,
    first: str,
    second: str,
    levels: float | Sequence[float] = (0.5, 0.95),
    *,
    ax: Axes | None = None,
) -> Axes:
    """Plot joint likelihood-ratio confidence regions for two parameters.

    A region holds the pairs that a likelihood-ratio test with two degrees of freedom does not
    reject. Any other free parameters are profiled out: they are estimated again for each pair.

    Parameters
    ----------
    fit : Fit
    first, second : str
        The parameters on the horizontal and the vertical axis.
    levels : float or sequence of float
        The confidence level of each region.
    ax : Axes, optional

    Examples
    --------
    >>> fit = mle.Normal([2, 4, 9, 5]).fit()
    >>> ax = mle.plots.contour(fit, "mean", "sigma2", levels=0.9)
    >>> ax.get_legend_handles_labels()[1]
    ['90% region', 'estimate']
    """
    first, second = _free_parameter(fit, first), _free_parameter(fit, second)
    if first == second:
        raise ValueError(f"Name two different parameters, not {first!r} twice.")
    if fit.clusters:
        raise ValueError("These regions take the rows to be independent, and these are clustered.")
    outlines = {
        level: _outline(fit, first, second, _fall(level, df=2))
        for level in sorted(np.ravel(levels).tolist(), reverse=True)
    }
    ax = axes(ax, height=4.4)
    for (level, (x, y)), dashes in zip(outlines.items(), cycle(["-", "--", ":", "-."])):
        ax.fill(x, y, color=LIGHT_BLUE, alpha=0.35, lw=0)
        ax.plot(x, y, color=BLUE, ls=dashes, label=f"{percent(level)} region")
    ax.plot(*fit.params[[first, second]], "o", color=ORANGE, label="estimate")
    others = "\n(other parameters profiled out)" if len(_free(fit)) > 2 else ""
    ax.set(xlabel=escaped(first) + others, ylabel=escaped(second))
    legend_above(ax)
    return ax


def _free(fit: Fit) -> list[str]:
    return [name for name in fit.model.names if name not in fit.fixed]


def _free_parameter(fit: Fit, name: str | None) -> str:
    if not isinstance(fit, Fit):
        raise ValueError(f"This plot needs the result of model.fit(), not {type(fit).__name__}.")
    if np.isinf(fit.loglik):
        raise ValueError("The fit is perfect, so the likelihood is infinite and cannot be drawn.")
    return choose(name, _free(fit))


def _fall(level: float, df: int) -> float:
    """Return how far below the maximum a likelihood-ratio region ends."""
    return float(chdtri(df, 2 * tail_probability(level))) / 2


def _bounds(fit: Fit, name: str) -> tuple[float, float]:
    return fit.model.bounds[fit.model.names.index(name)]


def _curve(fit: Fit, name: str, grid: Array, heights: Array, ax: Axes | None) -> Axes:
    ax, estimate = axes(ax), fit.params[name]
    ax.plot(grid, heights, color=BLUE)
    ax.axvline(estimate, color=BLACK, ls=":", lw=1)
    ax.plot(estimate, fit.loglik, "o", color=ORANGE, label=f"maximum at {estimate:.4g}")
    ax.set_xlabel(escaped(name))
    ax.locator_params(axis="x", nbins=6)  # Small estimates have long labels.
    return ax


def _finite(fit: Fit, name: str, ends: Any) -> Array:
    """Follow a curve that never falls for ten standard errors, or ten units if it has none."""
    reach = 10 * fit.se[name] if fit.se[name] > 0 else 10
    return np.nan_to_num(ends, neginf=fit.params[name] - reach, posinf=fit.params[name] + reach)


def _grid(fit: Fit, name: str, ends: Any, steps: int) -> Array:
    """Give each side as many points, so that the steep side of a lopsided curve is smooth too."""
    return np.unique(np.linspace(fit.params[name], _finite(fit, name, ends), steps + 1))


def _ends(fit: Fit, name: str, height: Callable[[Any], Any], fall: float) -> list[float]:
    """Return where a curve is `fall` below the maximum on each side, or else the bound."""
    estimate, se = fit.params[name], fit.se[name]
    return [
        float(crossing(lambda v: fit.loglik - height(v), estimate, se, bound, np.sqrt(2 * fall)))
        for bound in _bounds(fit, name)
    ]


def _outline(fit: Fit, first: str, second: str, fall: float) -> tuple[Array, Array]:
    """Trace the edge of a region by finding its bottom and top above each of many points.

    A rectangular grid would miss most of a thin or curved ridge.
    """

    def height(x: float, y: float) -> Any:
        return fit.profile({first: x, second: y})

    tips = _closed(first, _ends(fit, first, lambda value: fit.profile({first: value}), fall))
    # The points crowd towards the two tips, where the edge turns fastest.
    share = 1 - np.cos(np.linspace(0, np.pi / 2, 21))
    x = np.union1d(*(tip + (fit.params[first] - tip) * share for tip in tips))
    search, edges = "wide" if len(fit.peaks) > 1 else "local", []
    for value in x:
        with warnings.catch_warnings(action="ignore", category=BoundaryWarning):
            ridge = fit.model.fit(fixed=fit.fixed | {first: value}, search=search)
        remaining, ends = fall - (fit.loglik - ridge.loglik), [ridge.params[second]] * 2
        if remaining > 1e-5:
            ends = _ends(ridge, second, partial(height, value), remaining)
        edges.append(ends)
    bottom, top = _closed(second, edges).T
    return np.r_[x, x[::-1], x[0]], np.r_[bottom, top[::-1], bottom[0]]


def _closed(name: str, ends: Any) -> Array:
    if np.isinf(ends).any():
        raise ValueError(
            f"The region does not close in the direction of {name!r}: the data say too little "
            "about it. Ask for a lower level."
        )
    return np.array(ends)
