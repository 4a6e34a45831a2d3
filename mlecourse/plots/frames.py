"""Render a figure once as SVG, and cut it into a still part and one frame for each value."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any
from xml.etree import ElementTree

import matplotlib as mpl
from matplotlib.artist import Artist, setp
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

LAYER = "moving-layer"
GAP = "\0"  # Cannot occur in XML, so it safely marks where a layer was cut out.
SVG_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "path",  # The reader may lack our fonts.
    "svg.hashsalt": "mlecourse",  # The same figure gives the same bytes.
    "svg.image_inline": True,
}


class Layer(Artist):
    """The moving artists of one axes at one depth, drawn as an SVG group for each frame."""

    def __init__(self, zorder: float, frames: list[list[Artist]]) -> None:
        super().__init__()
        self.frames = frames
        self.set_zorder(zorder)
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        renderer.open_group("layer", gid=LAYER)
        for artists in self.frames:
            renderer.open_group("frame")
            for artist in artists:
                artist.set_visible(True)
                artist.draw(renderer)
                artist.set_visible(False)
            renderer.close_group("frame")
        renderer.close_group("layer")


def record(fig: Figure, draw: Callable[[Any], str], values: Sequence[Any], start: int) -> Any:
    """Call `draw` for each value. Return the still pieces of SVG, the frames and the read-outs.

    Each frame has a piece for each gap between the still pieces. The layout suits frame `start`.
    """
    parents: list[Any] = [fig, *fig.axes]
    seen = {artist for parent in parents for artist in parent.get_children()}
    still = [a for ax in fig.axes for a in (*ax.lines, *ax.patches, *ax.collections, *ax.texts)]
    containers = {ax: list(ax.containers) for ax in fig.axes}
    for artist in still:
        artist.stale = False  # matplotlib sets this again if the artist is altered.

    layers: dict[Any, list[list[Artist]]] = defaultdict(lambda: [[] for _ in values])
    readouts, settings = [], set()
    for index, value in enumerate(values):
        for ax in fig.axes:
            ax.set_prop_cycle(None)  # Otherwise a line would change colour as it moved.
        readouts.append(_readout(draw, value))
        settings.add(_still_settings(fig))
        added = [(p, a) for p in parents for a in p.get_children() if a not in seen]
        for parent, artist in added:
            if artist.get_visible():
                seen.add(artist)
                layers[parent, artist.get_zorder()][index].append(artist)
                artist.set_visible(False)
                artist.set_label("_moving")  # Keeps it out of the next frame's legend.
        for ax, bars in containers.items():
            ax.containers = list(bars)  # Likewise for bars.

    if any(artist.figure is None for artist in seen) or any(artist.stale for artist in still):
        raise ValueError(
            "draw alters or clears what is already in the figure. It should only add the moving "
            "parts, for example with ax.plot: the slider takes them away again."
        )
    if len(settings) > 1:
        raise ValueError(
            "draw changes the axes' limits, ticks, titles or labels, which are drawn only once. "
            "Set them before calling slider, and show changing words with ax.text or the read-out."
        )
    if not layers:
        raise ValueError(
            "draw added nothing to this figure. It must add the moving parts to the figure's own "
            "axes, for example with ax.plot, and not make a new figure."
        )

    if engine := fig.get_layout_engine():  # place the axes, leaving room for one frame's artists
        shown: Any = [artist for frames in layers.values() for artist in frames[start]]
        setp(shown, visible=True)
        engine.execute(fig)
        setp(shown, visible=False)
        fig.set_layout_engine("none")
    for (parent, zorder), frames in layers.items():
        parent.add_artist(Layer(zorder, frames))
    return *_cut(_render(fig)), readouts


def _readout(draw: Callable[[Any], str], value: Any) -> str:
    text = draw(value)
    if not isinstance(text, str) or not text.strip():
        raise ValueError(
            f"draw({value}) returned {text!r}. It must return the text to show under the slider, "
            'for example: return f"θ = {theta:.2f}".'
        )
    return text


def _still_settings(fig: Figure) -> tuple[Any, ...]:
    """Return what `draw` might be tempted to change, but which cannot move."""
    return tuple(
        (
            ax,
            ax.get_autoscalex_on() or ax.get_xlim(),
            ax.get_autoscaley_on() or ax.get_ylim(),
            *(ax.get_title(side) for side in ("left", "center", "right")),
            *(tuple(getattr(a.get_major_locator(), "locs", ())) for a in (ax.xaxis, ax.yaxis)),
            ax.get_xlabel(),
            ax.get_ylabel(),
            fig.get_suptitle(),
        )
        for ax in fig.axes
    )


def _render(fig: Figure) -> ElementTree.Element:
    buffer = io.StringIO()
    with mpl.rc_context(SVG_SETTINGS):
        FigureCanvasSVG(fig).print_svg(
            buffer, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    # Without namespaces, tags are read and written by their plain names.
    text = re.sub(r' xmlns(:xlink)?="[^"]*"', "", buffer.getvalue(), count=2)
    return ElementTree.fromstring(text.replace(" xlink:href=", " href="))


def _cut(svg: ElementTree.Element) -> tuple[list[str], list[list[str]]]:
    """Return the still pieces of the document, and each frame's pieces."""
    svg.set("xmlns", "http://www.w3.org/2000/svg")
    # A marker or letter is defined where it is first used, but other frames need it too.
    shared = ElementTree.Element("defs")
    for element in list(svg.iter()):
        for defs in element.findall("defs"):
            shared.extend(defs)
            element.remove(defs)
    layers = svg.findall(f".//g[@id='{LAYER}']")
    for group in svg.iter("g"):
        group.attrib.pop("id", None)
    svg.insert(0, shared)
    for element in svg.iter():
        _shorten(element)

    pieces = [[_markup(frame) for frame in layer] for layer in layers]
    for layer in layers:
        layer.clear()
        layer.text = GAP
    return _markup(svg).split(GAP), [list(frame) for frame in zip(*pieces, strict=True)]


def _shorten(element: ElementTree.Element) -> None:
    """Drop white space, and keep coordinates to a tenth of a point."""
    element.text = (element.text or "").strip()
    element.tail = None
    for name in ("d", "x", "y"):
        if text := element.get(name):
            # Shapes with an id are scaled where they are used, so they need their digits.
            if "id" not in element.attrib:
                text = re.sub(r"(\.\d)\d+", r"\1", text)
            element.set(name, re.sub(r"\s*([MLQCz])\s*", r"\1", text))


def _markup(element: ElementTree.Element) -> str:
    # Single quotes need no escaping in the page's double-quoted attribute.
    text = ElementTree.tostring(element, encoding="unicode")
    return text.replace("'", "&apos;").replace('"', "'")
