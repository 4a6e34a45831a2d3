"""A figure that the reader moves, with no kernel and no network."""

import base64
import gzip
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from itertools import islice
from numbers import Integral, Real
from typing import Any
from urllib.parse import quote

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from mlecourse.plots.frames import record

MAX_VALUES = 500
MAX_BYTES = 150_000

PAGE = """\
<div class="mle-slider tex2jax_ignore mathjax_ignore">
<style>{css}</style>
<div role="img" aria-label="{alt}"><img alt="" width="{width}" height="{height}" src="{src}"></div>
<label><span>{label}</span> <input type="range" min="0" max="{last}" step="1" value="{start}" \
aria-valuetext="{position}" autocomplete="off" disabled></label>
<output aria-live="polite">{readout}</output>
<script type="application/json">{data}</script>
<script>{script}</script>
</div>"""


@dataclass(frozen=True, repr=False)
class Slider:
    """What `slider` returns. A notebook shows it when it ends a cell.

    Attributes
    ----------
    html : str
        A fragment that works in any UTF-8 web page.
    label : str
        The name of the control.
    readouts : list of str
        The text that `draw` returned for each value.
    """

    html: str
    label: str
    readouts: list[str]

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return f"<Slider {self.label!r} with {len(self.readouts)} positions>"


def slider(
    fig: Figure,
    draw: Callable[[Any], str],
    values: Iterable[Any],
    *,
    label: str,
    start: Any = None,
    alt: str | None = None,
) -> Slider:
    """Turn a figure into one that the reader moves with a slider.

    Every position is drawn now, so the result needs no running Python. Axis limits that you
    have set are kept, and the others are widened to fit every position.

    Parameters
    ----------
    fig : Figure
        The figure, with its still parts already drawn. It is used up and closed.
    draw : callable
        ``draw(value)`` adds the moving parts with ordinary matplotlib calls, and returns the
        plain text to show under the slider. It is called once for each value, in order.
    values : iterable
        The slider's positions, from left to right. Twenty to fifty feel smooth.
    label : str
        The name of the control, in plain text.
    start : optional
        The value shown first, and on paper; for a number, the nearest of `values`.
        The default is the first.
    alt : str, optional
        What the picture shows, for a reader who cannot see it.

    Examples
    --------
    >>> fig, ax = plt.subplots()
    >>> x = np.arange(10)
    >>> def draw(theta):
    ...     ax.plot(x, (1 - theta) * theta**x, "o")
    ...     return f"θ = {theta:.1f}"
    >>> values = np.linspace(0.1, 0.9, 9)
    >>> mle.plots.slider(fig, draw, values, label="θ", start=0.5)
    <Slider 'θ' with 9 positions>
    """
    if not isinstance(fig, Figure):
        raise ValueError(
            f"The first argument must be a figure, not {type(fig).__name__}. "
            "Make one with fig, ax = plt.subplots()."
        )
    try:
        if not callable(draw):
            raise ValueError("draw must be the function itself: write draw, not draw(...).")
        if not isinstance(label, str) or not label.strip():
            raise ValueError('label must name the control, for example label="Sample size n".')
        positions = _positions(values)
        first = _start_index(positions, start)
        still, frames, readouts = record(fig, draw, positions, first)
    finally:
        plt.close(fig)  # Or the notebook would show it again, below the slider.

    names = [_spoken(value) for value in positions]
    # Frames are much alike, so together they shrink about tenfold.
    packed = gzip.compress(json.dumps([still, frames]).encode(), 6, mtime=0)
    data = {"names": names, "readouts": readouts, "film": base64.b64encode(packed).decode()}
    picture = "".join(a + b for a, b in zip(still, [*frames[first], ""], strict=True))
    width, height = np.round(100 * fig.get_size_inches()).astype(int)
    html = PAGE.format(
        css=(files(__package__) / "slider.css").read_text("utf-8"),
        script=(files(__package__) / "slider.js").read_text("utf-8"),
        alt=escape(alt or f"A figure that changes with the slider below it: {label}"),
        # As an image, the SVG shares no ids or styles with the page, and shows without scripts.
        src="data:image/svg+xml," + quote(picture, safe=" '<=/:;,()"),
        width=width,
        height=height,
        label=escape(label),
        last=len(positions) - 1,
        start=first,
        position=escape(names[first]),
        readout=escape(readouts[first]),
        data=json.dumps(data).replace("<", "\\u003c"),
    )
    if (size := len(html.encode())) > MAX_BYTES:
        raise ValueError(
            f"This slider would take {size // 1000} KB, and the limit is {MAX_BYTES // 1000} KB. "
            "Use fewer values or fewer points, and draw whatever stays still outside draw."
        )
    return Slider(html, label, readouts)


def _positions(values: Iterable[Any]) -> list[Any]:
    positions = list(islice(values, MAX_VALUES + 1)) if np.iterable(values) else []
    if not 2 <= len(positions) <= MAX_VALUES:
        raise ValueError(
            f"values must list from 2 to {MAX_VALUES} positions, "
            "for example np.linspace(0.1, 0.9, 41)."
        )
    if any(isinstance(value, Real) and np.isnan(float(value)) for value in positions):
        raise ValueError("values holds a missing value (NaN).")
    return positions


def _start_index(positions: list[Any], start: Any) -> int:
    if start is None:
        return 0
    if start in positions:
        return positions.index(start)
    if all(isinstance(value, Real) for value in [start, *positions]):
        nearest = min(positions, key=lambda value: abs(value - start))
        if min(positions) <= start <= max(positions) or np.isclose(nearest, start, atol=0):
            return positions.index(nearest)
    raise ValueError(
        f"start={start!r} is not among the values, "
        f"which run from {_spoken(positions[0])} to {_spoken(positions[-1])}."
    )


def _spoken(value: Any) -> str:
    """Return a position as a screen reader should say it."""
    if isinstance(value, Real) and not isinstance(value, Integral):
        return f"{float(value):.5g}"
    return str(value)
