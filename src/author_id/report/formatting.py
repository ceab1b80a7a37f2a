"""Formatting of numbers and small tables for pages and the terminal."""

import pandas as pd

_MAX_REMOVAL_EXAMPLES = 3


def format_percent(proportion: float) -> str:
    """Format `proportion` as a percentage that is never rounded to 0% or 100%."""
    if 0 < proportion < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < proportion < 1 else f"{proportion:.1%}"


def summarise_removals(removals: pd.DataFrame) -> list[tuple[str, int, int, list[list]]]:
    """Return each reason, its text and character counts, and the largest (id, fraction) pairs."""
    removals = removals.assign(
        fraction=removals["removed_characters"] / removals["total_characters"]
    )
    return [
        (
            str(reason),
            len(rows),
            rows["removed_characters"].sum(),
            rows.nlargest(_MAX_REMOVAL_EXAMPLES, "fraction")[
                ["document", "fraction"]
            ].values.tolist(),
        )
        for reason, rows in removals.groupby("reason", sort=False)
    ]


def format_test_texts(table: pd.DataFrame) -> list[str]:
    from author_id.report import answers

    return answers.format_test_texts(table)
