"""Matplotlib charts, rendered as SVG for pages and files, and as PNG for `kedro viz`.

Matplotlib is imported on the first rendering, so that commands without charts do not load it.
"""

import io
import re
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from author_id.utils.escaping import escape_control_characters

if TYPE_CHECKING:
    import matplotlib.axes

# A `type` statement is evaluated lazily, so other modules can import this name at no cost.
type Axes = matplotlib.axes.Axes

INK_COLOUR, MUTED_COLOUR, GRID_COLOUR = "#1c2430", "#5a6575", "#dde2e9"
# The width of a chart on a phone, in pixels.
NARROW_WIDTH = 340
_DEFAULT_MARGINS = 62, 20, 10, 46
# At this resolution a point, which is Matplotlib's unit for fonts and lines, is one pixel.
_PIXELS_PER_INCH = 72
_STYLE: dict[Any, Any] = {
    # Labels are users' text: `$` is literal, and the viewer's fonts render any script.
    "text.parse_math": False,
    "svg.fonttype": "none",
    # A fixed salt makes the element ids, and so the files, reproducible.
    "svg.hashsalt": "author-id",
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 12,
    "text.color": INK_COLOUR,
    "axes.axisbelow": True,
    "axes.edgecolor": GRID_COLOUR,
    "axes.grid": True,
    "axes.labelcolor": MUTED_COLOUR,
    "grid.color": GRID_COLOUR,
    "legend.frameon": False,
    "legend.handletextpad": 0.3,
    "legend.labelspacing": 0.35,
    "xtick.major.pad": 8,
    **{f"{axis}tick.color": MUTED_COLOUR for axis in "xy"},
    **{f"{axis}tick.{kind}.size": 0 for axis in "xy" for kind in ("major", "minor")},
}
# A PNG has no viewer to supply fonts for Chinese, Japanese and Korean.
_CJK_FONTS = ("Noto Sans CJK JP", "Malgun Gothic", "Apple SD Gothic Neo", "NanumGothic")
# A touch screen shows no `<title>`, so the page's styles display a copy while the point has focus.
_TOOLTIP = (
    '<g tabindex="-1"><title>{text}</title>'
    '<circle cx="{x:.1f}" cy="{y:.1f}" r="7" fill="none" pointer-events="all"/>'
    '<foreignObject x="{left:.0f}" y="{top:.0f}" width="{width}" height="120" display="none">'
    "<p>{text}</p></foreignObject></g>"
)
_TOOLTIP_OFFSET = 54
_GENERATED_GROUP_ID = re.compile(r'(?<=<g) id="\w+_\d+"')
# Matplotlib's settings are global to the process.
_RENDER_LOCK = threading.Lock()


@dataclass(frozen=True)
class Chart:
    """A function that draws on Matplotlib axes, with the size of the image.

    The `urls=` of the points of a scatter plot become their tooltips in the SVG.

    Attributes:
        description: The text for screen readers.
        draw: Draws the chart on the axes that it receives, at any width from `NARROW_WIDTH`.
        width: The width in pixels.
        height: The height in pixels.
        margins: The pixels to the left of, right of, above and below the axes. None fits them to
            the labels, which doubles the time to render.

    Example:
        >>> Chart("A line", lambda axes: axes.plot([0, 1], [0, 1])).svg[:4]
        '<svg'
    """

    description: str
    draw: Callable[[Axes], object]
    width: int = NARROW_WIDTH
    height: int = 260
    margins: tuple[int, int, int, int] | None = _DEFAULT_MARGINS

    def to_html(self) -> str:
        """Return a `<figure>`, with a second rendering for screens where the text would shrink."""
        narrow = replace(self, width=NARROW_WIDTH).svg if self.width > NARROW_WIDTH else ""
        return f'<figure style="--width:{self.width}px">{self.svg}{narrow}</figure>'

    @cached_property
    def svg(self) -> str:
        """An `<svg>` element, which is valid both inside HTML and as a file."""
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        content, tooltips = self._render({}, format="svg", metadata=metadata)
        body = content.decode().partition("<svg")[2].rpartition("</svg>")[0]
        # Several charts share one page, where ids must be unique.
        body = _GENERATED_GROUP_ID.sub("", body)
        return escape_control_characters(
            f'<svg role="img" aria-label="{escape(self.description)}"{body}{tooltips}</svg>'
        )

    def to_png(self) -> bytes:
        """Return a PNG image at twice the chart's size."""
        from matplotlib.font_manager import get_font_names

        fonts = ["DejaVu Sans", *sorted(set(_CJK_FONTS).intersection(get_font_names()))]
        return self._render({"font.family": fonts}, format="png", dpi=2 * _PIXELS_PER_INCH)[0]

    def _render(self, style: dict[Any, Any], **save_options: Any) -> tuple[bytes, str]:
        """Return the image, and the SVG elements of its tooltips."""
        import matplotlib
        from matplotlib.figure import Figure

        # The defaults override the user's `matplotlibrc`, which may enable LaTeX.
        settings = {**matplotlib.rcParamsDefault, **_STYLE, **style}
        del settings["backend"]
        with _RENDER_LOCK, matplotlib.rc_context(settings), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            size = (self.width / _PIXELS_PER_INCH, self.height / _PIXELS_PER_INCH)
            figure = Figure(size, _PIXELS_PER_INCH, layout=None if self.margins else "constrained")
            if self.margins:
                left, right, top, bottom = self.margins
                corners = np.array([(left, bottom), (self.width - right, self.height - top)])
                figure.subplots_adjust(*(corners / figure.bbox.size).flat)
            self.draw(axes := figure.add_subplot())
            points: list[Any] = []
            for collection in axes.collections:
                offsets = np.asarray(collection.get_offsets())
                points += zip(collection.get_urls(), offsets, strict=False)
                collection.set_urls([None])
            figure.savefig(stream := io.BytesIO(), **save_options)
        tooltips = (_format_tooltip(axes, text, point) for text, point in points if text)
        return stream.getvalue(), "".join(tooltips)


def _format_tooltip(axes: Axes, text: str, point: np.ndarray) -> str:
    width, height = axes.figure.bbox.size
    x, y = axes.transData.transform(point) * (1, -1) + (0, height)
    left, top = min(max(x - NARROW_WIDTH / 2, 0), width - NARROW_WIDTH), max(y - _TOOLTIP_OFFSET, 0)
    return _TOOLTIP.format(text=escape(text), x=x, y=y, left=left, top=top, width=NARROW_WIDTH)
