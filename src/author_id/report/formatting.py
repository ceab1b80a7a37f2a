"""Formatting of numbers for pages and the terminal."""

import pandas as pd


def format_percent(proportion: float) -> str:
    """Format `proportion` as a percentage that is never rounded to 0% or 100%."""
    if 0 < proportion < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < proportion < 1 else f"{proportion:.1%}"


def format_test_texts(table: pd.DataFrame) -> list[str]:
    from author_id.report import answers

    return answers.format_test_texts(table)
