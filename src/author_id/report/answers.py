"""The answer for one text, as every page and the terminal show it."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import pandas as pd

from author_id.attribution.decisions import ANOTHER_LANGUAGE, EMPTY, TOO_SHORT
from author_id.attribution.open_set import UNKNOWN

SOMEONE_ELSE, OTHER_CANDIDATES = "someone else", "other candidates"
REASON_DESCRIPTIONS = {
    EMPTY: "the text is empty",
    TOO_SHORT: "the text is too short to tell the candidates apart",
    ANOTHER_LANGUAGE: "the text is in another language, or is nothing like the training texts",
}
# The lowest confidence for each description, in descending order.
_CONFIDENCE_DESCRIPTIONS = {0.95: "Very likely", 0.8: "Likely", 0.6: "Possibly", 0.0: "Uncertain"}
_MAX_PRINTED_TEST_TEXTS = 20


class Answer(NamedTuple):
    """One distribution over the candidates and someone else, or the reason for having none.

    Attributes:
        predicted: A label or `UNKNOWN`. It is not shown if there is a `reason`.
        reason: A key of `REASON_DESCRIPTIONS`, or "" for a regular answer.
        unknown_probability: The probability that the author is none of the labels.
        shares: The most probable labels in descending order, with their shares among all labels.
    """

    predicted: str | None
    reason: str
    unknown_probability: float
    shares: Sequence[tuple[str, float]]

    @classmethod
    def from_row(cls, row: dict[Any, Any]) -> Self:
        """Return the answer in a `row` of the dataset `report.test_texts`."""
        shares = (
            (row["top_label"], row["probability"]),
            (row["runner_up"], row["runner_up_probability"]),
        )
        return cls(row["predicted"], row["reason"], row["unknown_probability"], shares)

    def list_probabilities(self, max_label_count: int = 5) -> list[tuple[str, float]]:
        """Return names with probabilities that sum to 1, first `predicted` with its confidence."""
        shares = [*self.shares[:max_label_count]]
        # The tolerance covers the rounding error of a complete list.
        if (remainder := 1 - sum(share for _, share in shares)) > 1e-6:
            shares.append((OTHER_CANDIDATES, remainder))
        rows = [(name, (1 - self.unknown_probability) * share) for name, share in shares]
        index = 0 if self.predicted == UNKNOWN else 1
        rows.insert(index, (SOMEONE_ELSE, self.unknown_probability))
        return rows

    def format_headline(self) -> str:
        """Return the answer in words."""
        if self.reason:
            conclusion = "An unknown author" if self.predicted == UNKNOWN else "No answer"
            return f"{conclusion}: {REASON_DESCRIPTIONS[self.reason]}"
        (name, confidence), (_, next_probability), *_ = self.list_probabilities()
        if next_probability > confidence:
            return f"Probably {SOMEONE_ELSE}; the closest candidate is {name}"
        description = next(
            text for minimum, text in _CONFIDENCE_DESCRIPTIONS.items() if confidence >= minimum
        )
        return f"{description}: {'an unknown author' if self.predicted == UNKNOWN else name}"

    def format_line(self) -> str:
        """Return the distribution, or the reason for having none, as one line."""
        if self.reason:
            return self.format_headline()
        rows = self.list_probabilities()
        return ", ".join(f"{name} {format_percent(probability)}" for name, probability in rows)


def format_percent(proportion: float) -> str:
    """Format `proportion` as a percentage that is never rounded to 0% or 100%."""
    if 0 < proportion < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < proportion < 1 else f"{proportion:.1%}"


def format_author(label: str) -> str:
    """Return the name under which the pages show a predicted `label`."""
    return SOMEONE_ELSE if label == UNKNOWN else label


def format_test_texts(table: pd.DataFrame) -> list[str]:
    """Return a line for each prediction in `report.test_texts`, unless there are many."""
    if len(table) > _MAX_PRINTED_TEST_TEXTS:
        return []
    width = max(map(len, table["id"]), default=0) + 1
    return [
        f"{row['id'] + ':':<{width}} {Answer.from_row(row).format_line()}"
        for row in table.to_dict("records")
    ]
