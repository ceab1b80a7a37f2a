"""Terminal rendering of an explanation."""

import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text

from author_id.evidence.explanation import Explanation
from author_id.evidence.rolling import RollingAttribution
from author_id.report.answers import format_author, format_percent
from author_id.utils.escaping import escape_control_characters

# Background colours in the xterm 256-colour palette, from weak to strong.
_POSITIVE_COLOURS, _NEGATIVE_COLOURS = (189, 153, 111, 75), (230, 223, 215, 208)
_BAR_CHARACTERS = " ▁▂▃▄▅▆▇█"
_LABEL_WIDTH = 20


def show(explanation: Explanation, console: Console) -> None:
    """Print `explanation` to `console`; the word lists also work without colour."""
    heading = f"{explanation.document}: {explanation.answer.format_line()}"
    console.print(_make_text(heading, "bold"), end="\n\n")
    if explanation.answer.reason or not explanation.occluded_segments:
        return
    top_label, rival_label = explanation.top_label, explanation.runner_up_label
    if explanation.word_rates:
        _print_word_rates(explanation, console)
    for label, sign in [(top_label, 1), (rival_label, -1)] if explanation.word_scores else []:
        words = [f"{word} {x:+.2f}" for word, x in explanation.word_scores if sign * x > 0]
        console.print(_make_text(f"For {label}: {'  '.join(words) or 'none'}"))
    total = f"Log odds of {top_label} against {rival_label}: {explanation.log_odds:+.2f}"
    console.print(_make_text(f"\n{total}, by kind of evidence", "bold"))
    for part in explanation.member_contributions:
        console.print(_make_text(f"{part.log_odds:+z8.2f}  {part.description}"))
    console.print()
    if explanation.rolling:
        _print_rolling_attribution(explanation.rolling, console)
    _print_segments(explanation, console)


def _print_segments(explanation: Explanation, console: Console) -> None:
    console.print(
        "Key:",
        _make_text(f"for {explanation.top_label}", _get_style(1)),
        _make_text(f"for {explanation.runner_up_label}", _get_style(-1)),
        "(darker is stronger)",
    )
    if explanation.note:
        console.print(_make_text(f"{explanation.note} Increase --words to score more."))
    colour_limit = explanation.colour_limit
    for segment in explanation.occluded_segments:
        line = Text(f"[{segment.index + 1}] " if explanation.segment_count > 1 else "")
        for word, score in segment.iter_scored_text():
            line.append(_make_text(word, _get_style(score / colour_limit)))
        console.print(line, end="\n\n")


def _print_word_rates(explanation: Explanation, console: Console) -> None:
    labels = explanation.top_label, explanation.runner_up_label
    table = Table(box=None)
    for index, header in enumerate(["Word", "This text", *labels, "Log odds", "For"]):
        table.add_column(_make_text(header), justify="left" if index in (0, 5) else "right")
    for word, *rates, log_odds in explanation.word_rates:
        cells = [f"{rate:.1f}" if rate else "absent" for rate in rates]
        table.add_row(*map(_make_text, [word, *cells, f"{log_odds:+.2f}", labels[log_odds < 0]]))
    console.print(Text("Rates of frequent words, per 1,000 words", "bold"), table)


def _make_text(text: str, style: str = "") -> Text:
    return Text(escape_control_characters(text), style)


def _get_style(strength: float) -> str:
    colours = _POSITIVE_COLOURS if strength > 0 else _NEGATIVE_COLOURS
    level = min(round(abs(strength) * len(colours)), len(colours))
    return f"color(16) on color({colours[level - 1]})" if level else ""


def _print_rolling_attribution(rolling: RollingAttribution, console: Console) -> None:
    console.print(
        f"Along {rolling.word_count:,} words, in windows of {rolling.window_word_count:,}:"
    )
    # Each column is the mean of ten samples, so that a short span remains visible.
    column_count = max(console.width - _LABEL_WIDTH - 4, 10)
    positions = np.linspace(0, rolling.word_count, 10 * column_count)
    plot = Table.grid(padding=(0, 1))
    plot.add_column(max_width=_LABEL_WIDTH, no_wrap=True)
    for label, series in rolling.series:
        probabilities = np.interp(positions, rolling.centres, series)
        column_means = probabilities.reshape(column_count, -1).mean(axis=1)
        heights = (column_means * (len(_BAR_CHARACTERS) - 1)).round()
        bars = "".join(_BAR_CHARACTERS[int(height)] for height in heights)
        plot.add_row(_make_text(label), f"│{bars}│")
    console.print(plot)
    for span in rolling.spans:
        line = (
            f"Words {span.first_word:,} to {span.last_word:,}: {format_author(span.label)} "
            f"({format_percent(span.confidence)}), characters {span.start_offset:,} to "
            f"{span.end_offset:,}: {span.opening_words} …"
        )
        console.print(_make_text(line))
    console.print()
