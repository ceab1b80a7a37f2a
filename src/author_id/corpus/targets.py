"""Build the table of labels and folds that all ensemble members and the stacker share."""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, StrictBool

from author_id.corpus.folds import MAX_USER_FOLDS, assign_folds
from author_id.corpus.profile import CorpusProfile, ProfileName, get_profile
from author_id.errors import UserError, format_names
from author_id.utils.diagnostics import add_notes, get_notes

_PRIOR_NOTES: dict[float, str] = {
    0: "The prior of each label is its share of the training texts.",
    1: "Every label has the same prior, however much text it has.",
}
_MIXED_PRIOR_NOTE = "The prior lies between uniform and each label's share of the training texts."


class TrainingOptions(BaseModel):
    """The `training` section of the parameters."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    fold_count: int = Field(default=5, ge=2, le=MAX_USER_FOLDS)
    seed: NonNegativeInt = 0
    class_prior: Literal["auto", "empirical", "uniform"] = "auto"
    profile: ProfileName = "auto"
    closed_set: StrictBool = False


def make_targets(
    documents: pd.DataFrame, passages: pd.DataFrame, options: TrainingOptions
) -> pd.DataFrame:
    """Return each passage's `document`, `label`, `fold`, `group` and stacker `weight`."""
    document_indices = pd.Index(documents["document"]).get_indexer(pd.Index(passages["document"]))
    document_labels = documents["label"]
    labels = pd.Categorical(document_labels, sorted(document_labels.unique()))[document_indices]
    labels_with_text = labels[passages["text"].str.len().to_numpy() > 0]
    if empty_labels := sorted(set(labels.categories) - set(labels_with_text.unique())):
        raise UserError(
            f"Cleaning left no text for {format_names(empty_labels)}; add texts, or remove "
            "a cleaner."
        )
    labelled_passages = passages.assign(label=document_labels.array[document_indices])
    folds = assign_folds(labelled_passages, options.fold_count, options.seed)
    targets = pd.DataFrame({"document": passages["document"].array, "label": labels})
    targets[["fold", "group"]] = folds.to_numpy()
    passage_counts = np.bincount(document_indices)[document_indices]
    targets["weight"], prior_note = _compute_passage_weights(
        labels.codes, passage_counts, get_profile(documents), options.class_prior
    )
    return add_notes(targets, *get_notes(folds), prior_note)


def get_label_indices(targets: pd.DataFrame) -> np.ndarray:
    return targets["label"].cat.codes.to_numpy(np.int64)


def get_labels(targets: pd.DataFrame) -> list[str]:
    return targets["label"].cat.categories.tolist()


def compute_class_prior(targets: pd.DataFrame) -> np.ndarray:
    """Return each label's share of the weights; a label with no rows counts as half a row."""
    totals = np.bincount(get_label_indices(targets), targets["weight"], len(get_labels(targets)))
    totals[totals == 0] = 0.5
    return totals / totals.sum()


def _compute_passage_weights(
    y: np.ndarray, passage_counts: np.ndarray, profile: CorpusProfile, class_prior: str
) -> tuple[np.ndarray, str]:
    """Return the passage weights and a note; `passage_counts` is per passage's document."""
    # Passages of one document are correlated, and document length must not affect the prior.
    weights = passage_counts ** -profile.interpolate(1.0, 0.5)
    label_totals, text_counts = np.bincount(y, weights), np.bincount(y, 1 / passage_counts)
    uniformity = {"empirical": 0, "uniform": 1, "auto": profile.long_weight}[class_prior]
    prior = text_counts ** (1 - uniformity)
    note = _PRIOR_NOTES.get(uniformity, _MIXED_PRIOR_NOTE)
    return weights * (prior / prior.mean() * label_totals.mean() / label_totals)[y], note
