"""Read, clean and sample the texts of a corpus that may have no labels."""

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from author_id.corpus.validation import validate_unique_ids
from author_id.errors import UserError, format_names
from author_id.exploration.parameters import validate_parameters
from author_id.io.options import InputOptions
from author_id.io.reading import has_test_input, read_documents, read_test_documents
from author_id.text.boilerplate import BoilerplateStripper
from author_id.text.normalising import Normaliser
from author_id.text.splitting import locate_tokens, split_words
from author_id.text.tokens import Tokens
from author_id.text.views import SURFACE_COLUMN
from author_id.utils.diagnostics import add_notes, get_notes

# The distance table and the bootstrap take memory quadratic in the number of texts.
MIN_TEXT_COUNT, MAX_TEXT_COUNT = 3, 5000


def read_corpus(path: str, options: InputOptions) -> pd.DataFrame:
    """Read the documents at `path`, including disputed files, with any labels that they have."""
    try:
        known = read_documents(path, options, labelled=True)
    except UserError:
        # An error that does not concern the labels is raised again.
        return read_documents(path, options, labelled=False)
    if not has_test_input(path, None, options):
        return known
    test = read_test_documents(path, options, is_bundled=True)
    ids = test["document"]
    test["document"] = ids.mask(ids.isin(known["document"]), "test/" + ids)
    documents = pd.concat([known, test], ignore_index=True).fillna("")
    documents.attrs = {}
    note = f"Exploring both the {len(known):,} training files and the {len(test):,} test files."
    return add_notes(documents, *dict.fromkeys(get_notes(known) + get_notes(test)), note)


@validate_parameters
def clean_texts(documents: pd.DataFrame, max_texts: PositiveInt | None) -> pd.DataFrame:
    """Return the cleaned documents, or a random `max_texts` of them; a missing label is ""."""
    validate_unique_ids(documents["document"], "input")
    if max_texts and len(documents) > max_texts:
        note = f"Selected {max_texts:,} of {len(documents):,} texts at random."
        documents = add_notes(documents.sample(max_texts, random_state=0).sort_index(), note)
    _validate_max_count(len(documents), "texts", "select some at random with --max-texts")
    # One label for all texts, as in `chapter_1.txt`, groups nothing.
    if "label" not in documents or documents["label"].nunique() == 1:
        documents = documents.assign(label="")
    documents = BoilerplateStripper().fit_transform(documents.reset_index(drop=True))
    return Normaliser("fold").fit_transform(documents).drop(columns=SURFACE_COLUMN)


@validate_parameters
def split_samples(
    texts: pd.DataFrame, sample_length: PositiveInt | None
) -> tuple[pd.DataFrame, Tokens]:
    """Return the texts that have words, or their consecutive samples, and the tokens of each.

    A sample has `sample_length` words, and its `group` is the work that it comes from.
    """
    tokens = split_words(strings := texts["text"].tolist())
    word_positions = np.flatnonzero(
        np.array([token[0].isalnum() for token in tokens.types], bool)[tokens.ids]
    )
    word_offsets = word_positions.searchsorted(tokens.offsets)
    counts = np.diff(word_offsets) // (sample_length or 1)
    if not counts.all():
        reason = f"fewer than {sample_length:,} words" if sample_length else "no words"
        omitted_ids = texts["document"][counts == 0]
        note = (
            f"Omitted {len(omitted_ids):,} text(s) with {reason}: {format_names(omitted_ids, 5)}."
        )
        texts = add_notes(texts, note)
    if not sample_length:
        samples = texts[counts > 0].reset_index(drop=True)
        _validate_min_count(len(samples), "text(s) with words", "add texts")
        return samples, tokens if counts.all() else split_words(samples["text"].tolist())

    unit = f"sample(s) of {sample_length:,} words"
    _validate_min_count(counts.sum(), unit, "decrease --sample-length")
    _validate_max_count(counts.sum(), unit, "increase --sample-length")
    starts, _ = locate_tokens(strings, tokens)
    ids, sample_texts = [], []
    for row, (document, text) in enumerate(zip(texts["document"], strings, strict=True)):
        first_words = word_positions[word_offsets[row] : word_offsets[row + 1] : sample_length]
        bounds = [0, *starts[first_words[1:]], len(text)]
        sample_texts += [text[bounds[i] : bounds[i + 1]].strip() for i in range(counts[row])]
        ids += [f"{document}#{number}" for number in range(1, counts[row] + 1)]
    samples = texts.assign(group=texts.get("group", texts["document"]), text="")
    samples = samples.iloc[np.repeat(np.arange(len(texts)), counts)].reset_index(drop=True)
    return samples.assign(document=ids, text=sample_texts), split_words(sample_texts)


def _validate_min_count(count: int, unit: str, remedy: str) -> None:
    if count < MIN_TEXT_COUNT:
        raise UserError(
            f"The corpus has {count} {unit}, and clustering needs {MIN_TEXT_COUNT}; {remedy}."
        )


def _validate_max_count(count: int, unit: str, remedy: str) -> None:
    if count > MAX_TEXT_COUNT:
        raise UserError(
            f"The corpus has {count:,} {unit}, above the limit of {MAX_TEXT_COUNT:,}; {remedy}."
        )
