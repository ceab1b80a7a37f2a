"""Colours, labels, legends and scatter plots that the charts share."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.cells import cell_len

from author_id.report.charts import MUTED_COLOUR, Axes
from author_id.utils.escaping import escape_control_characters

if TYPE_CHECKING:
    from matplotlib.artist import Artist

# The colour-blind-safe Okabe-Ito palette, extended to ten colours.
COLOURS = (
    *("#0072b2", "#e08a00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d5440e", "#6a4c9c", "#8c8c1e", "#444444", "#8c564b"),
)
_MARKERS = "os^DvP"
GUIDE_STYLE: dict[str, Any] = {"color": MUTED_COLOUR, "linestyle": (0, (4, 4)), "linewidth": 1}
_LEGEND_ROW_HEIGHT, _LEGEND_CHARACTER_WIDTH = 17, 7
# In pixels, at the font size of point labels.
_POINT_FONT_SIZE, _CHARACTER_WIDTH, _POINT_RADIUS = 11, 6.2, 5
_MAX_LABELLED_POINTS = 40
# A number or a word, with the separator before it. A long one is split, so that any token fits.
_LABEL_TOKEN = re.compile(r"[\W_]?(?:\d{1,8}|[^\W\d_]{1,8})|.")
_LABEL_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def shorten_labels(texts: Iterable[object], max_width: int = 26) -> list[str]:
    """Return `texts` as printable lines of at most `max_width` columns.

    A longer one keeps the tokens that the fewest other texts have, and the rest is elided.
    """
    lines = [escape_control_characters(" ".join(str(text).split())) for text in texts]
    token_lists = [_LABEL_TOKEN.findall(line) for line in lines]
    counts = Counter(key for tokens in token_lists for key in {*tokens, *pairwise(["", *tokens])})

    def elide_tokens(tokens: list[str]) -> str:
        indices, kept, label = range(len(tokens)), set[int](), "…"
        ranks = [(counts[token], counts[last, token]) for last, token in pairwise(["", *tokens])]
        for index in sorted(indices, key=ranks.__getitem__):
            kept.add(index)
            runs = groupby(indices, kept.__contains__)
            parts = ["".join(tokens[i] for i in run) if is_kept else "…" for is_kept, run in runs]
            if cell_len("".join(parts)) > max_width:
                break
            label = "".join(parts)
        return label

    return [
        line if cell_len(line) <= max_width else elide_tokens(tokens)
        for line, tokens in zip(lines, token_lists, strict=True)
    ]


def add_legend(axes: Axes, artists: Sequence[Artist], names: Sequence[str]) -> None:
    """Extend a chart with fixed margins by a legend below it, where it hides no data."""
    if not names:
        return
    figure: Any = axes.figure
    labels, (width, height) = shorten_labels(names), figure.bbox.size
    # Measuring the legend would take as long as drawing it.
    column_width = 36 + _LEGEND_CHARACTER_WIDTH * max(map(cell_len, labels))
    column_count = max(int(width // column_width), 1)
    legend_height = _LEGEND_ROW_HEIGHT * -(-len(labels) // column_count) + 8
    bottom, top = (axes.bbox.intervaly + legend_height) / (height + legend_height)
    figure.set_figheight((height + legend_height) / figure.dpi)
    figure.subplots_adjust(bottom=bottom, top=top)
    style = {"ncols": column_count, "columnspacing": 1, "handlelength": 1.4, "borderaxespad": 0}
    figure.legend(artists, labels, loc="lower center", **style)


def scatter_groups(
    axes: Axes, points: np.ndarray, groups: Sequence[str], tooltips: Sequence[str]
) -> dict[str, Artist]:
    """Draw `points` with a colour and marker for each of `groups`; return the legend entries.

    The result is empty if there are more groups than combinations of colour and marker.
    """
    names, group_indices = np.unique(np.array(groups, object), return_inverse=True)
    style_indices, artists = group_indices % (len(COLOURS) * len(_MARKERS)), []
    for index in np.unique(style_indices).tolist():
        rows = np.flatnonzero(style_indices == index).tolist()
        artist = axes.scatter(
            points[rows, 0],
            points[rows, 1],
            s=56 if len(points) <= 150 else 30,
            color=COLOURS[index % len(COLOURS)],
            marker=_MARKERS[index // len(COLOURS)],
            alpha=0.75,
            linewidths=0,
            urls=[tooltips[row] for row in rows],
        )
        artists.append(artist)
    return dict(zip(names, artists, strict=True)) if len(names) == len(artists) else {}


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
    labels = shorten_labels(name.removesuffix(".txt") for name in names)
    for point, name in zip(points, labels, strict=True):
        half_size = np.array([cell_len(name) * _CHARACTER_WIDTH, _POINT_FONT_SIZE + 2]) / 2
        for direction in _LABEL_DIRECTIONS:
            centre = axes.transData.transform(point) + direction * (half_size + _POINT_RADIUS + 1)
            is_inside = all(axes.bbox.contains(*centre + sign * half_size) for sign in (-1, 1))
            if is_inside and not (abs(centres - centre) < half_sizes + half_size).all(axis=1).any():
                # The width is an estimate, so the text is anchored at the side next to its point.
                anchor = centre - direction * (half_size[0], 0)
                x, y = axes.transData.inverted().transform(anchor)
                alignment = ("center", "left", "right")[direction[0]]
                axes.text(x, y, name, size=_POINT_FONT_SIZE, ha=alignment, va="center")
                centres = np.vstack([centres, centre])
                half_sizes = np.vstack([half_sizes, half_size])
                break
