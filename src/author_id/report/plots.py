"""Charts of the report's tables, for the HTML page and `kedro viz`."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from author_id.report import drawing
from author_id.report.answers import Answer, format_percent
from author_id.report.charts import INK_COLOUR, Axes, Chart

MAX_MATRIX_LABELS = 50


def build_calibration_chart(table: pd.DataFrame) -> Chart:
    def draw(axes: Axes) -> None:
        axes.plot([0, 1], [0, 1], **drawing.GUIDE_STYLE)
        _draw_accuracy(axes, table, "confidence")
        axes.set(xlabel="Probability of the predicted label", xlim=(0, 1), ylim=(0, 1))
        axes.xaxis.set_major_formatter("{x:.0%}")

    return Chart("Accuracy against the predicted probability", draw)


def build_length_chart(table: pd.DataFrame) -> Chart:
    def draw(axes: Axes) -> None:
        from matplotlib.ticker import LogLocator

        _draw_accuracy(axes, table, "characters")
        y_min = min(np.floor(table["low"].min() * 10) / 10, 0.9)
        axes.set(xlabel="Length in characters", xscale="log", ylim=(y_min, 1))
        lengths = table["characters"].clip(lower=1)
        axes.set_xlim(lengths.min() / 1.2, lengths.max() * 1.2)
        is_wide = lengths.max() > 100 * lengths.min()
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if is_wide else (1, 2, 5), numticks=6))
        axes.xaxis.set_major_formatter("{x:,.7g}")
        axes.minorticks_off()

    return Chart("Accuracy against the length of the text", draw)


def _draw_accuracy(axes: Axes, table: pd.DataFrame, x_column: str) -> None:
    for index, (unit, rows) in enumerate(table.groupby("unit", sort=False)):
        x, y, colour = rows[x_column], rows["accuracy"], drawing.COLOURS[index]
        tooltips = [
            f"{format_percent(accuracy)} of {count:,} {unit}"
            for accuracy, count in zip(y, rows["count"], strict=True)
        ]
        axes.vlines(x, rows["low"], rows["high"], color=colour, alpha=0.5, linewidth=1)
        axes.plot(x, y, color=colour, linewidth=2, label=unit)
        axes.scatter(x, y, color=colour, urls=tooltips, clip_on=False, zorder=3)
    if table["unit"].nunique() > 1:
        axes.legend(loc="lower right")
    axes.set_ylabel("Accuracy")
    axes.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
    axes.yaxis.set_major_formatter("{x:.0%}")


def build_map_chart(table: pd.DataFrame, test_texts: pd.DataFrame | None = None) -> Chart:
    def draw(axes: Axes) -> None:
        tooltips = [
            f"{label}: {first_id}" + (f" and {text_count - 1:,} more" if text_count > 1 else "")
            for label, first_id, text_count in table[["label", "id", "texts"]].to_numpy()
        ]
        points = table[["x", "y"]].to_numpy()
        legend = drawing.scatter_groups(axes, points, table["label"].tolist(), tooltips)
        axes.set(xlabel="First principal component", ylabel="Second principal component")
        if test_texts is None or test_texts.empty:
            drawing.add_legend(axes, [*legend.values()], [*legend])
            return
        test_points, ids = test_texts[["x", "y"]].to_numpy(), test_texts["id"]
        tooltips = [
            f"{row['id']}: {Answer.from_row(row).format_line()}"
            for row in test_texts.to_dict("records")
        ]
        crosses = axes.scatter(*test_points.T, color=INK_COLOUR, marker="x", urls=tooltips)
        drawing.add_legend(axes, [crosses, *legend.values()], ["Test text", *legend])
        drawing.label_points(axes, test_points, ids.tolist(), np.vstack([points, test_points]))

    return Chart("Map of the texts", draw, 1070, 440)


def build_confusion_matrix(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return `column` by true and predicted label, for the `MAX_MATRIX_LABELS` most confused."""
    errors = table[table["label"] != table["predicted"]].sort_values("count", ascending=False)
    ranked_labels = [*errors[["label", "predicted"]].to_numpy().ravel(), *table["label"]]
    labels = sorted(list(dict.fromkeys(ranked_labels))[:MAX_MATRIX_LABELS])
    matrix = table.pivot(index="label", columns="predicted", values=column)
    return matrix.reindex(index=labels, columns=labels).fillna(0)


def _build_confusion_chart(table: pd.DataFrame) -> Chart:
    proportions = build_confusion_matrix(table, "share")

    def draw(axes: Axes) -> None:
        image = axes.imshow(proportions, cmap="Blues", vmin=0, vmax=1)
        axes.figure.colorbar(image, format="{x:.0%}", shrink=0.6)
        names = drawing.shorten_labels(proportions.index)
        axes.set_xticks(range(len(names)), names, rotation=90)
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel="Predicted label", ylabel="True label")
        axes.grid(False)

    size = 400 + 14 * len(proportions)
    return Chart("Confusion matrix", draw, size + 80, size, margins=None)


CHART_BUILDERS: dict[str, Callable[[pd.DataFrame], Chart]] = {
    "confusion": _build_confusion_chart,
    "calibration": build_calibration_chart,
    "accuracy_by_length": build_length_chart,
    "style_map": build_map_chart,
}
