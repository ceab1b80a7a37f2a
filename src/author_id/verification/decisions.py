"""The result of a pair, and the table that `verify` writes."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from author_id.errors import format_names
from author_id.verification.case import Case
from author_id.verification.metrics import compute_auc, compute_c_at_1, compute_cllr


class Reason(StrEnum):
    """Why a decision is `inconclusive`, or for `COPY`, why it is not evidence of style."""

    WEAK_EVIDENCE = "weak_evidence"
    TOO_SHORT = "too_short"
    OTHER_LANGUAGE = "other_language"
    UNLIKE_REFERENCE = "unlike_reference"
    WEAK_REFERENCE = "weak_reference"
    COPY = "copy"


EXPLANATIONS = {
    Reason.WEAK_EVIDENCE: "The likelihood ratio is too close to 1 to support a decision.",
    Reason.TOO_SHORT: "The known or the questioned text is too short; supply more text.",
    Reason.OTHER_LANGUAGE: (
        "A text lacks the most frequent words of the reference, so it is in another language or is "
        "not prose; use a reference in the language of both texts."
    ),
    Reason.UNLIKE_REFERENCE: (
        "Both texts differ from the reference by more than its own authors usually do, so their "
        "similarity may come from genre or period; use a reference that matches them."
    ),
    Reason.WEAK_REFERENCE: (
        "Without the authors of the case, the reference has too few authors or does not separate "
        "same-author from different-author pairs at these lengths; add authors or text."
    ),
    Reason.COPY: (
        "The known and the questioned text largely repeat each other, so the ratio reflects "
        "copying and is not evidence of style."
    ),
}


@dataclass(frozen=True)
class Result:
    """The outcome for `case`. If it was not scored, `scores` is None and the ratio is 1."""

    case: Case
    reason: Reason | None
    log10_lr: float = 0.0
    scores: np.ndarray | None = None

    @property
    def decision(self) -> str:
        if self.reason not in (None, Reason.COPY):
            return "inconclusive"
        return "same" if self.log10_lr > 0 else "different"

    @property
    def probability(self) -> float:
        """The probability of the same author at equal priors."""
        return 1 / (1 + 10**-self.log10_lr)


def build_decision_table(ids: pd.Series, results: list[Result]) -> pd.DataFrame:
    rows = [
        (name, result.decision, result.log10_lr, result.probability, str(result.reason or ""))
        for name, result in zip(ids, results, strict=True)
    ]
    types: dict[str, Any] = {
        "id": "str",
        "decision": "str",
        "log10_lr": float,
        "probability": float,
        "reason": "str",
    }
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def summarise_results(pairs: pd.DataFrame, results: list[Result], labels: list[str]) -> list[str]:
    """Return notes on the reasons, the excluded authors' `labels`, and any ground truth."""
    reason_counts = Counter(result.reason for result in results if result.reason)
    notes = [
        f"{count:,} of {len(results):,} pair(s) are marked {reason}. {EXPLANATIONS[reason]}"
        for reason, count in reason_counts.items()
    ]
    if exclusions := [authors for result in results if (authors := result.case.excluded_authors)]:
        names = sorted({labels[author] for authors in exclusions for author in authors} - {""})
        notes.append(
            f"For {len(exclusions):,} pair(s), reference authors who match the known author or a "
            f"text of the pair were excluded{f': {format_names(names)}' if names else ''}."
        )
    if "same" in pairs and pairs["same"].nunique() == 2:
        same, table = pairs["same"].to_numpy(), build_decision_table(pairs["id"], results)
        log10_lr = table["log10_lr"].to_numpy()
        notes.append(
            f"Against the ground truth: AUC {compute_auc(log10_lr, same):.3f}, "
            f"c@1 {compute_c_at_1(table['decision'].to_numpy(), same):.3f}, "
            f"Cllr {compute_cllr(log10_lr, same):.3f}."
        )
    return notes
