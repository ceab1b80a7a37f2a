"""Colours, labels, legends and scatter plots that the charts share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.cells import cell_len, chop_cells

from author_id.report.charts import MUTED_COLOUR
from author_id.utils.escaping import escape_control_characters

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

# The colour-blind-safe Okabe-Ito palette, extended to ten colours.
COLOURS = (
    *("#0072b2", "#e08a00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d5440e", "#6a4c9c", "#8c8c1e", "#444444", "#8c564b"),
)
_MARKERS, _POINT_OPACITY = "os^DvP", 0.75
GUIDE_STYLE: dict[str, Any] = {"color": MUTED_COLOUR, "linestyle": (0, (4, 4)), "linewidth": 1}
DEFAULT_MARGINS = 62, 20, 10, 46
_LEGEND_ROW_HEIGHT, _LEGEND_CHARACTER_WIDTH = 17, 7
# In pixels, at the font size of point labels.
_POINT_FONT_SIZE, _CHARACTER_WIDTH, _POINT_RADIUS = 11, 6.2, 5
_MAX_LABELLED_POINTS = 40
_LABEL_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def get_colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def format_label(text: object, max_width: int = 26) -> str:
    """Return `text` as one printable line, with its middle elided above `max_width` columns."""
    line = escape_control_characters(" ".join(str(text).split()))
    if cell_len(line) <= max_width:
        return line
    start, end = (chop_cells(part, (max_width - 1) // 2)[0] for part in (line, line[::-1]))
    return f"{start}…{end[::-1]}"


def format_percent_tick(value: float, _position: float) -> str:
    """Format a tick; pass it to `axes.xaxis.set_major_formatter`."""
    return f"{value:.0%}"


def add_legend(axes: Axes, artists: Sequence[Artist], names: Sequence[str]) -> None:
    """Add a legend to the right of `axes`, where it hides no data."""
    if not names:
        return
    figure: Any = axes.figure
    column_count = -(-len(names) // int(axes.bbox.height // _LEGEND_ROW_HEIGHT))
    labels = [*map(format_label, names)]
    style = {"ncols": column_count, "columnspacing": 1, "handlelength": 1.4, "borderaxespad": 0}
    axes.legend(artists, labels, loc="upper left", bbox_to_anchor=(1, 1), **style)
    if not figure.get_layout_engine():
        # Measuring the legend would take as long as drawing it.
        width = column_count * (44 + _LEGEND_CHARACTER_WIDTH * max(map(cell_len, labels)))
        figure.subplots_adjust(right=1 - width / figure.bbox.width)


def scatter_groups(
    axes: Axes, points: np.ndarray, groups: Sequence[str], tooltips: Sequence[str]
) -> dict[str, Artist]:
    """Draw `points` with a colour and marker for each of `groups`; return the legend entries.

    The result is empty if there are more groups than combinations of colour and marker.
    """
    from matplotlib.lines import Line2D

    names, group_indices = np.unique(np.array(groups, object), return_inverse=True)
    marker_indices = group_indices // len(COLOURS) % len(_MARKERS)
    # One call for each marker is much faster than one for each group.
    for marker_index in np.unique(marker_indices).tolist():
        rows = np.flatnonzero(marker_indices == marker_index).tolist()
        axes.scatter(
            points[rows, 0],
            points[rows, 1],
            s=56 if len(points) <= 150 else 30,
            c=[get_colour(group_indices[row]) for row in rows],
            marker=_MARKERS[marker_index],
            alpha=_POINT_OPACITY,
            linewidths=0,
            urls=[escape_control_characters(tooltips[row]) for row in rows],
        )
    if len(names) > len(COLOURS) * len(_MARKERS):
        return {}
    style: dict[str, Any] = {
        "linestyle": "",
        "markeredgewidth": 0,
        "markersize": 7.5,
        "alpha": _POINT_OPACITY,
    }
    return {
        name: Line2D(
            [], [], color=get_colour(index), marker=_MARKERS[index // len(COLOURS)], **style
        )
        for index, name in enumerate(names)
    }


def label_points(
    axes: Axes, points: np.ndarray, names: Sequence[str], obstacles: np.ndarray
) -> None:
    """Write each name beside its point, unless it would cover another name or one of `obstacles`.

    Call it last, in a chart with fixed margins. Above `_MAX_LABELLED_POINTS`, it writes none.
    """
    if len(points) > _MAX_LABELLED_POINTS:
        return
    axes.autoscale_view()
    centres = axes.transData.transform(obstacles)
    half_sizes = np.full_like(centres, _POINT_RADIUS - 1)
    lower_left, upper_right = axes.bbox.get_points()
    for point, full_name in zip(points, names, strict=True):
        name = format_label(full_name.removesuffix(".txt"))
        half_size = np.array([cell_len(name) * _CHARACTER_WIDTH, _POINT_FONT_SIZE + 2]) / 2
        for direction in _LABEL_DIRECTIONS:
            centre = axes.transData.transform(point) + direction * (half_size + _POINT_RADIUS + 1)
            is_inside = np.all(
                (lower_left < centre - half_size) & (centre + half_size < upper_right)
            )
            if is_inside and not (abs(centres - centre) < half_sizes + half_size).all(axis=1).any():
                # The width is an estimate, so the text is anchored at the side next to its point.
                anchor = centre - direction * (half_size[0], 0)
                x, y = axes.transData.inverted().transform(anchor)
                alignment = ("center", "left", "right")[direction[0]]
                axes.text(x, y, name, size=_POINT_FONT_SIZE, ha=alignment, va="center")
                centres, half_sizes = (
                    np.vstack([centres, centre]),
                    np.vstack([half_sizes, half_size]),
                )
                break
