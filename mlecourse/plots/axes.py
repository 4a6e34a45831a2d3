"""What the ready-made plots share: styled axes, labels and the choice of a parameter."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import ParamSpec

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from mlecourse.common import listing
from mlecourse.inputs.options import position
from mlecourse.plots.style import STYLE

P = ParamSpec("P")


def styled(plot: Callable[P, Axes]) -> Callable[P, Axes]:
    """Run a plot under the book's style, and leave matplotlib's settings as they were."""

    @wraps(plot)
    def run(*args: P.args, **kwargs: P.kwargs) -> Axes:
        # Not rc_context: that would also undo what a notebook sets up with its first figure.
        before = {key: mpl.rcParams[key] for key in STYLE}
        mpl.rcParams.update(STYLE)
        try:
            return plot(*args, **kwargs)
        finally:
            mpl.rcParams.update(before)

    return run


def axes(ax: Axes | None, height: float = STYLE["figure.figsize"][1]) -> Axes:
    """Return the axes given, or those of a new figure."""
    if ax is None:
        _, ax = plt.subplots(figsize=(STYLE["figure.figsize"][0], height))
        # Ticks are made when the figure is shown, by which time the style has been taken off.
        ax.tick_params(labelsize=STYLE["xtick.labelsize"], color=STYLE["xtick.color"])
    elif not isinstance(ax, Axes):
        raise ValueError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
    return ax


def legend_above(ax: Axes) -> None:
    """Put the legend where it can hide no data, unless a title is there."""
    if ax.get_title():
        ax.legend()
        return
    for columns in (3, 2, 1):
        legend = ax.legend(
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=columns,
            borderaxespad=0,
            columnspacing=1,
            handlelength=1.6,
            handletextpad=0.5,
        )
        # The layout has yet to widen the axes, by about a tenth.
        if legend.get_window_extent().width <= 1.08 * ax.bbox.width:
            return


def escaped(name: object) -> str:
    """Return a name that matplotlib will not read as mathematics."""
    return str(name).replace("$", r"\$")


def percent(level: float) -> str:
    return f"{100 * level:g}%"


def choose(name: str | None, names: Iterable[str]) -> str:
    """Return the parameter named, which may be left out if there is only one."""
    names = list(names)
    if not names:
        raise ValueError("Every parameter is fixed, so there is nothing to plot.")
    if name is None and len(names) > 1:
        raise ValueError(f"Name the parameter to plot. The choices are {listing(names)}.")
    return names[0] if name is None else names[position(name, names)]
