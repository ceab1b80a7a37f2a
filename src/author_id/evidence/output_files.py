"""The output files of `explain`. A text without a rolling attribution has no rows in a table."""

from dataclasses import asdict, fields

import numpy as np
import pandas as pd

from author_id.evidence.explanation import Explanation
from author_id.evidence.rolling import AttributedSpan, RollingAttribution
from author_id.report import drawing
from author_id.report.charts import INK_COLOUR, Axes, Chart
from author_id.report.rendering import render_template


def render_explanations(explanations: list[Explanation], is_truncated: bool) -> str:
    """Return one HTML page with `explanations`; `is_truncated` says that the input has more."""
    values = {"explanations": explanations, "is_truncated": is_truncated}
    return render_template("explanation.html", build_rolling_chart=build_rolling_chart, **values)


def build_rolling_chart(rolling: RollingAttribution) -> Chart:
    # The two compared labels come first, so their lines match the colours of the words.
    names, series = zip(*rolling.series, strict=True)

    def draw(axes: Axes) -> None:
        axes.set_prop_cycle(color=drawing.COLOURS)
        lines = axes.plot(rolling.centres, np.transpose(series), clip_on=False)
        lines[-1].set_color(INK_COLOUR)
        for span in rolling.spans[1:]:
            axes.axvline(span.first_word, **drawing.GUIDE_STYLE)
        axes.set(xlabel="Words from the start", xlim=(0, rolling.word_count))
        axes.set(ylabel="Probability", ylim=(0, 1))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_major_formatter("{x:.0%}")
        drawing.add_legend(axes, lines, names)

    return Chart("Probability of each label along the text", draw, 1070, 280)


def build_series_table(explanations: list[Explanation]) -> pd.DataFrame:
    """Return a row for each window, with its position and probabilities."""
    tables = [
        pd.DataFrame({"id": explanation.document, **explanation.rolling.windows})
        for explanation in explanations
        if explanation.rolling
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["id"])


def build_span_table(explanations: list[Explanation]) -> pd.DataFrame:
    """Return a row for each span by one author."""
    rows = [
        {"id": explanation.document, **asdict(span)}
        for explanation in explanations
        if explanation.rolling
        for span in explanation.rolling.spans
    ]
    return pd.DataFrame(rows, columns=["id", *(field.name for field in fields(AttributedSpan))])
