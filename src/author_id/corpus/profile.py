"""The corpus profile: whether the training texts are short texts or long documents."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from author_id.utils.diagnostics import add_notes

type ProfileName = Literal["auto", "short_texts", "long_documents"]

LONG_DOCUMENT_CHARACTERS = 2000
# Between these fractions of long documents, `long_weight` rises linearly from 0 to 1.
_TRANSITION_FRACTIONS = 0.35, 0.65
_FIXED_WEIGHTS = {"short_texts": 0.0, "long_documents": 1.0}


class CorpusProfile(NamedTuple):
    """The one description of the training corpus that length-dependent steps read.

    Attributes:
        long_fraction: The fraction of documents over `LONG_DOCUMENT_CHARACTERS`.
        long_weight: 0 for a corpus of short texts, 1 for one of long documents, or in between.
        closed_set: Whether the user declared that the labels cover every text.
    """

    long_fraction: float
    long_weight: float
    closed_set: bool = False

    @property
    def has_long_documents(self) -> bool:
        """Whether `long_weight` exceeds 0.5. Steps that affect predictions use `interpolate`."""
        return self.long_weight > 0.5

    def interpolate[Value: (float, np.ndarray)](self, short: Value, long: Value) -> Value:
        """Return the weighted mean of a setting's values for short texts and long documents."""
        return (1 - self.long_weight) * short + self.long_weight * long

    def describe(self) -> str:
        """Return the profile as a sentence for the user."""
        names = {0.0: "short texts", 1.0: "long documents"}
        mixture = f"mixed, with weight {self.long_weight:.2f} on the settings for long documents"
        return (
            f"Corpus profile: {names.get(self.long_weight, mixture)} ({self.long_fraction:.0%} of "
            f"the training texts have over {LONG_DOCUMENT_CHARACTERS:,} characters; "
            "training.profile overrides this)."
        )


def add_profile(
    documents: pd.DataFrame, name: ProfileName = "auto", closed_set: bool = False
) -> pd.DataFrame:
    """Return `documents` with their profile in `attrs`, which derived tables inherit."""
    long_fraction, long_weight, _ = _measure_profile(documents)
    profile = CorpusProfile(long_fraction, _FIXED_WEIGHTS.get(name, long_weight), closed_set)
    result = add_notes(documents, profile.describe())
    result.attrs["profile"] = list(profile)
    return result


def get_profile(table: pd.DataFrame) -> CorpusProfile:
    """Return the profile that a table of documents or passages inherited, or else measure it."""
    if "profile" in table.attrs:
        return CorpusProfile(*table.attrs["profile"])
    return _measure_profile(table)


def _measure_profile(table: pd.DataFrame) -> CorpusProfile:
    lengths: np.ndarray = table["text"].str.len().fillna(0).to_numpy()
    if "document" in table:
        lengths = np.bincount(pd.factorize(table["document"])[0], lengths)
    long_fraction = float(np.sum(lengths > LONG_DOCUMENT_CHARACTERS) / max(len(lengths), 1))
    return CorpusProfile(
        long_fraction, float(np.interp(long_fraction, _TRANSITION_FRACTIONS, (0, 1)))
    )
