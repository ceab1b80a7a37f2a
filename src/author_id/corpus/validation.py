"""Drop unusable training rows, and reject a corpus that cannot be trained on."""

import pandas as pd

from author_id.corpus import limits
from author_id.corpus.labels import merge_spellings
from author_id.corpus.limits import make_length_error
from author_id.corpus.profile import LONG_DOCUMENT_CHARACTERS, ProfileName, add_profile
from author_id.errors import UserError, format_names
from author_id.utils.diagnostics import add_notes

# A label below both thresholds is trained on, with a warning.
_MIN_RECOMMENDED_TEXTS = 5
_MIN_RECOMMENDED_CHARACTERS = 1_000


def validate_training_documents(
    documents: pd.DataFrame,
    profile: ProfileName = "auto",
    closed_set: bool = False,
    merge_labels: bool = True,
) -> pd.DataFrame:
    """Return the usable rows with notes and a profile; `merge_labels` unifies label spellings."""
    labels = documents["label"].astype("str").fillna("")
    labels, notes = merge_spellings(labels) if merge_labels else (labels, [])
    texts = documents["text"].astype("str").fillna("").str.strip()
    lengths = texts.str.len()
    if len(texts) and lengths.max() > limits.MAX_TEXT_CHARACTERS:
        raise make_length_error(f"The text {documents['document'].iloc[lengths.argmax()]!r}")
    _validate_label_count(labels[labels != ""].unique().tolist())

    is_unlabelled = labels == ""
    is_blank = ~is_unlabelled & (lengths == 0)
    is_usable = ~is_unlabelled & ~is_blank
    validate_unique_ids(documents["document"][is_usable.to_numpy()], "training")
    is_conflicting = _find_label_conflicts(texts, labels, is_usable)
    is_retained = (is_usable & ~is_conflicting).to_numpy()

    if is_unlabelled.any():
        notes.append(f"Dropped {is_unlabelled.sum():,} training row(s) with no label.")
    if is_blank.any():
        notes.append(f"Dropped {_format_row_counts(labels[is_blank], 'with no text')}.")
    if is_conflicting.any():
        reason = "whose text also appears under another label"
        notes.append(f"Dropped {_format_row_counts(labels[is_conflicting], reason)}.")
    notes += _validate_label_sizes(
        labels[~is_unlabelled], lengths.where(is_retained, 0)[~is_unlabelled]
    )
    retained = documents.assign(label=labels)[is_retained].reset_index(drop=True)
    return add_profile(add_notes(retained, *notes), profile, closed_set)


def validate_unique_ids(ids: pd.Series, split_name: str) -> None:
    duplicate_ids = ids[ids.duplicated()].unique()
    if len(duplicate_ids):
        raise UserError(
            f"The {split_name} input has duplicate ids ({format_names(duplicate_ids, 5)}); give "
            "each row a unique id, or number the rows with input.id=false."
        )


def _validate_label_count(labels: list[str]) -> None:
    if len(labels) < 2:
        description = f"only one label, {labels[0]!r}" if labels else "no labels"
        raise UserError(
            f"The training input has {description}; provide texts by at least two authors."
        )
    if len(labels) > limits.MAX_LABELS:
        raise UserError(
            f"The training input has {len(labels):,} labels, over the limit of "
            f"{limits.MAX_LABELS:,}; check that input.label names the right column."
        )


def _find_label_conflicts(texts: pd.Series, labels: pd.Series, is_usable: pd.Series) -> pd.Series:
    text_codes = pd.Series(texts.factorize()[0], index=texts.index)
    is_duplicate = is_usable & text_codes.duplicated(keep=False)
    label_counts = labels[is_duplicate].groupby(text_codes[is_duplicate].to_numpy()).nunique()
    return is_usable & text_codes.isin(label_counts.index[label_counts > 1])


def _format_row_counts(labels: pd.Series, reason: str, max_labels: int = 20) -> str:
    counts = labels.value_counts()
    parts = [f"{label!r} {count:,}" for label, count in counts.head(max_labels).items()]
    if len(counts) > max_labels:
        parts.append(f"other labels {counts.iloc[max_labels:].sum():,}")
    return f"{len(labels):,} training row(s) {reason} ({', '.join(parts)})"


def _validate_label_sizes(labels: pd.Series, lengths: pd.Series) -> list[str]:
    """Reject labels with too little text and note small ones; `lengths` is 0 for dropped rows."""
    texts = (lengths > 0).groupby(labels.to_numpy()).sum()
    characters = lengths.groupby(labels.to_numpy()).sum()
    # Cross-validation needs two passages per label: two texts, or one long enough to split.
    if (is_insufficient := (texts < 2) & (characters <= LONG_DOCUMENT_CHARACTERS)).any():
        raise UserError(
            f"There is too little text for {format_names(texts.index[is_insufficient])}: each "
            "label needs two texts that no other label has, or one of over "
            f"{LONG_DOCUMENT_CHARACTERS:,} characters; add text, correct the label's spelling or "
            "remove its rows."
        )
    is_small = (texts < _MIN_RECOMMENDED_TEXTS) & (characters < _MIN_RECOMMENDED_CHARACTERS)
    if is_small.any():
        return [
            f"There is very little text for {format_names(texts.index[is_small])}, so predictions "
            "for these labels will be unreliable."
        ]
    return []
