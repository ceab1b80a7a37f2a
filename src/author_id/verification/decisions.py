"""The result of a pair, and the table that `verify` writes."""

from collections import Counter
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal

import pandas as pd

from author_id.corpus.pairs import Pairs
from author_id.errors import format_names
from author_id.verification.case import Case
from author_id.verification.metrics import compute_metrics

type Reason = Literal[
    "weak_evidence", "too_short", "other_language", "unlike_reference", "weak_reference", "copy"
]

# Why a decision is `inconclusive`.
EXPLANATIONS: dict[Reason, str] = {
    "weak_evidence": "The likelihood ratio is too close to 1 to support a decision.",
    "too_short": (
        "The known or the questioned text is too short; supply more text, or judge several "
        "questioned texts together with --group-by (`input.group_by`)."
    ),
    "other_language": (
        "A text lacks the most frequent words of the reference, so it is in another language or is "
        "not prose; use a reference in the language of both texts."
    ),
    "unlike_reference": (
        "The known texts differ from the reference by more than its own authors do, so any "
        "similarity may come from genre or period; use a reference that matches them."
    ),
    "weak_reference": (
        "Without the authors of the case, the reference has too few authors or does not separate "
        "same-author from different-author pairs at these lengths; add authors or text."
    ),
    "copy": "Most of one side is a copy of the other, and copying is not evidence of style.",
}
_MAX_QUOTED_CHARACTERS = 60
_COLUMNS = {"decision": str, "log10_lr": float, "probability": float, "reason": str, "bound": str}


@dataclass(frozen=True)
class Result:
    """The outcome for `case`.

    Attributes:
        score: The log10 ratio before bounding. It is None if the case was not scored, and the
            ratio is then 1.
        bound: "at least" or "at most" if the ratio is at a bound, and else empty.
    """

    case: Case
    reason: Reason | None
    log10_lr: float = 0.0
    score: float | None = None
    bound: str = ""

    @property
    def decision(self) -> str:
        return "inconclusive" if self.reason else "same" if self.log10_lr > 0 else "different"

    @property
    def probability(self) -> float:
        """The probability of the same author at equal priors."""
        return 1 / (1 + 10**-self.log10_lr)


@dataclass(frozen=True)
class Verification:
    """`pairs` with a result for each row, and the `labels` of the reference authors."""

    pairs: Pairs
    results: list[Result]
    labels: list[str]

    def to_table(self) -> pd.DataFrame:
        rows = [*map(attrgetter(*_COLUMNS), self.results)]
        table = pd.DataFrame(rows, columns=[*_COLUMNS]).astype(_COLUMNS).fillna({"reason": ""})
        return self.pairs.table.filter(["id", "known_author"]).reset_index(drop=True).join(table)

    def list_notes(self) -> list[str]:
        """Return notes on the reasons, removed text, excluded authors and any ground truth."""
        cases = [result.case for result in self.results]
        reason_counts = Counter(result.reason for result in self.results if result.reason)
        notes = [
            f"{count:,} of {len(cases):,} pair(s) are marked {reason}. {EXPLANATIONS[reason]}"
            for reason, count in reason_counts.items()
        ]
        run_lists = ([*case.known.removed_runs, *case.questioned.removed_runs] for case in cases)
        if longest_runs := [max(runs, key=len) for runs in run_lists if runs]:
            example = " ".join(max(longest_runs, key=len).split())
            notes.append(
                f"For {len(longest_runs):,} pair(s), text that both sides share or that recurs in "
                f"one was removed, such as {example[:_MAX_QUOTED_CHARACTERS]!r}."
            )
        if exclusions := [case.excluded_authors for case in cases if case.excluded_authors]:
            names = sorted({*map(self.labels.__getitem__, frozenset().union(*exclusions))} - {""})
            notes.append(
                f"For {len(exclusions):,} pair(s), reference authors who match the known author's "
                "name or style, or a text of the pair, were excluded"
                f"{f': {format_names(names)}' if names else ''}."
            )
        if (same := self.pairs.table.get("same")) is not None and same.nunique() == 2:
            table = self.to_table()
            metrics = compute_metrics(table["log10_lr"], table["decision"], same.to_numpy())
            figures = ", ".join(f"{name} {value:.3f}" for name, value in metrics.items())
            notes.append(f"Against the ground truth: {figures}.")
        return notes
