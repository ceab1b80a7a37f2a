"""Charts of the tables of `explore`, for its HTML page, its SVG files and `kedro viz`."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from rich.cells import cell_len

from author_id.report import drawing
from author_id.report.charts import INK_COLOUR, MUTED_COLOUR, Axes, Chart

# In pixels.
_TREE_WIDTH, _CLUSTER_COLUMN_WIDTH, _CHARACTER_WIDTH = 520, 30, 6.4
_ZETA_WORD_COUNT = 15
# A larger tree names only a sample of its texts, because each label takes a millisecond to draw.
_MAX_NAMED_LEAVES, _SAMPLED_LEAF_COUNT = 500, 150


def _build_tree_chart(tree: pd.DataFrame, description: str, is_dendrogram: bool) -> Chart:
    leaves = tree[tree["cluster"] > 0]
    row_height = int(np.clip(480 / len(leaves), 15, 36))
    step = len(leaves) // _SAMPLED_LEAF_COUNT if len(leaves) > _MAX_NAMED_LEAVES else 1
    named = leaves[leaves["position"] % step == 0]
    heights = tree["height"].to_numpy()
    # In a dendrogram, a square-root scale from the lowest merge separates the many low merges.
    span = 1.01 * np.ptp(heights[len(leaves) :]) or 1
    base = heights.max() - span
    scaled = np.sqrt((heights - base).clip(0) / span) if is_dendrogram else heights / heights.max()
    y = tree["position"].to_numpy()

    def draw(axes: Axes) -> None:
        width = axes.bbox.width
        names = drawing.shorten_labels(
            _format_text_names(named), int(0.44 * width / _CHARACTER_WIDTH)
        )
        label_width = 14 + _CHARACTER_WIDTH * max(map(cell_len, names)) + _CLUSTER_COLUMN_WIDTH
        plot_width = width - label_width
        x = plot_width * np.where(tree["cluster"] > 0, 1, 1 - scaled)
        axes.set(xlim=(-2, width - 2), ylim=(len(leaves) - 0.5, -0.5), yticks=[], xticks=[])
        axes.spines[:].set_visible(False)
        _draw_branches(axes, tree, x, y, step)
        points = np.column_stack([x, y])[named.index]
        drawing.scatter_groups(axes, points, _get_groups(named), _format_tooltips(named))
        for name, position in zip(names, named["position"], strict=True):
            axes.text(plot_width + 9, position, name, size=11, va="center_baseline")
        if is_dendrogram:
            _draw_cluster_bands(axes, leaves, plot_width, step)
            fractions = np.linspace(0.1, 1, 3)
            ticks = [f"{height:.2f}" for height in base + span * fractions**2]
            axes.set_xticks(plot_width * (1 - fractions), ticks)
            axes.set_xlabel("Ward distance (non-linear scale)", loc="left")

    height = row_height * len(named) + 52
    return Chart(description, draw, _TREE_WIDTH, height, margins=(20, 0, 6, 46))


def _draw_branches(axes: Axes, tree: pd.DataFrame, x: np.ndarray, y: np.ndarray, step: int) -> None:
    """Draw the branches as one line, and the support of the clades that most replicates have."""
    parents = tree["parent"].to_numpy()[:-1]
    # NaN separates the branches.
    gaps = np.full(len(parents), np.nan)
    line_x = np.column_stack([x[:-1], x[parents], x[parents], gaps]).ravel()
    line_y = np.column_stack([y[:-1], y[:-1], y[parents], gaps]).ravel()
    axes.plot(line_x, line_y, color=INK_COLOUR, linewidth=0.9, zorder=0.9)
    is_supported = (tree["cluster"] == 0) & (tree["support"] > 0.5) & (tree["parent"] >= 0)
    labelled = np.empty((0, 2))
    for node in np.flatnonzero(is_supported).tolist():
        if not (abs(labelled - (x[node], y[node])) < (20, 0.9 * step)).all(axis=1).any():
            labelled = np.vstack([labelled, (x[node], y[node])])
            support = f"{100 * tree['support'].iat[node]:.0f}"
            style = {"size": 11, "color": drawing.COLOURS[0], "ha": "right", "va": "bottom"}
            axes.text(x[node] - 1.5, y[node], support, style)


def _draw_cluster_bands(axes: Axes, leaves: pd.DataFrame, left: float, step: int) -> None:
    extents = leaves.groupby("cluster")["position"].agg(["min", "max"])
    shaded, right = extents[::2], axes.get_xlim()[1]
    # NaN separates the bands.
    y = np.column_stack([shaded["min"] - 0.5, shaded["max"] + 0.5, np.nan * shaded["max"]]).ravel()
    axes.fill_betweenx(y, left - 6, right, color="#edf0f5", linewidth=0, zorder=0)
    for cluster, first, last in extents[extents["max"] - extents["min"] + 1 >= step].itertuples():
        style = {"size": 11, "color": MUTED_COLOUR, "ha": "right", "va": "center_baseline"}
        axes.text(right - 3, (first + last) / 2, str(cluster), style, weight="bold")


def build_text_map_chart(table: pd.DataFrame) -> Chart:
    def draw(axes: Axes) -> None:
        points = table[["x", "y"]].to_numpy()
        legend = drawing.scatter_groups(axes, points, _get_groups(table), _format_tooltips(table))
        axes.set(xlabel="First principal coordinate", ylabel="Second principal coordinate")
        axes.margins(0.08)
        drawing.add_legend(axes, [*legend.values()], [*legend])
        drawing.label_points(axes, points, table["id"].tolist(), points)

    height = 620 if len(table) > 20 else 400
    return Chart("Map of the texts", draw, 1070, height)


def _get_groups(texts: pd.DataFrame) -> list[str]:
    """Return the labels if there are any, or else the clusters."""
    if (texts["label"] != "").any():
        return texts["label"].replace("", "(no label)").tolist()
    # The padding sorts the names by number.
    width = len(str(texts["cluster"].max()))
    return [f"Cluster {cluster:{width}}" for cluster in texts["cluster"]]


def _format_text_names(texts: pd.DataFrame) -> list[str]:
    return [
        text_id if text_id.startswith(label) else f"{label}: {text_id}"
        for text_id, label in zip(texts["id"].str.removesuffix(".txt"), texts["label"], strict=True)
    ]


def _format_tooltips(texts: pd.DataFrame) -> list[str]:
    names = zip(_format_text_names(texts), texts["cluster"], strict=True)
    return [f"{name} (cluster {cluster})" for name, cluster in names]


def build_zeta_chart(table: pd.DataFrame) -> Chart:
    if table.empty:
        return Chart("No groups were contrasted", lambda axes: axes.set_axis_off())
    words = table[~table["is_name"]]
    preferred, avoided = words.head(_ZETA_WORD_COUNT), words.tail(_ZETA_WORD_COUNT)
    rows = pd.concat([preferred[preferred["zeta"] > 0], avoided[avoided["zeta"] < 0]])
    name_a, name_b = drawing.shorten_labels(table.attrs["groups"], 20)

    def draw(axes: Axes) -> None:
        colours = [drawing.COLOURS[int(zeta < 0)] for zeta in rows["zeta"]]
        axes.barh(range(len(rows)), rows["zeta"], color=colours)
        words = drawing.shorten_labels(rows["word"], 20)
        for position, (word, zeta) in enumerate(zip(words, rows["zeta"], strict=True)):
            x, alignment = (-0.02, "right") if zeta > 0 else (0.02, "left")
            axes.text(x, position, word, ha=alignment, va="center_baseline")
        axes.set(xlim=(-1, 1), ylim=(len(rows), -1), yticks=[], xticks=np.linspace(-1, 1, 5))
        axes.set_xlabel(f"Zeta: negative for {name_b},\npositive for {name_a}")

    height = 100 + 17 * len(rows)
    return Chart("The words with the most extreme Zeta", draw, 520, height, (16, 16, 6, 60))


CHART_BUILDERS: dict[str, Callable[[pd.DataFrame], Chart]] = {
    "dendrogram": lambda tree: _build_tree_chart(tree, "Dendrogram of the texts", True),
    "consensus": lambda tree: _build_tree_chart(tree, "Bootstrap consensus tree", False),
    "text_map": build_text_map_chart,
    "zeta": build_zeta_chart,
}
