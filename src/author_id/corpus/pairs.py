"""Pairs of known and questioned texts, the input of authorship verification."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from author_id.corpus.documents import as_documents, convert_to_pandas
from author_id.errors import UserError, format_names
from author_id.utils.diagnostics import add_notes, get_notes

type PairInput = Iterable[Any] | pd.DataFrame

_OPTIONAL_COLUMNS = "id", "author", "known_author", "group_by"
_SAME_VALUES = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "same"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "different"], False),
}


@dataclass(frozen=True)
class Pairs:
    """Texts, each stored once, and the pairs that refer to them.

    Attributes:
        documents: The columns `document` and `text`, and for texts from files `source` (the path)
            and `sha256` (of the file's bytes). A labelled reference corpus has `label` and
            optionally `group`, and no pairs.
        table: One row for each pair: `id`, `known` and `questioned` (tuples of indices of
            `documents`). Optional columns are `same` (the ground truth), `author`
            (names of the known author, separated by slashes), `known_author` (which of several
            known authors) and `group_by` (questioned texts that are judged together).
    """

    documents: pd.DataFrame
    table: pd.DataFrame

    @classmethod
    def from_corpus(cls, documents: pd.DataFrame) -> Pairs:
        return cls(documents.reset_index(drop=True), pd.DataFrame(columns=["known", "questioned"]))

    def merge_series(self) -> Pairs:
        """Return one pair for each series and known side, with the series as its `id`."""
        if "group_by" not in self.table:
            return self
        table = self.table.reset_index(drop=True)
        series = table.pop("group_by").fillna("")
        # A pair without a series stays on its own, with its id.
        keys = [series, np.where(series == "", table.index, -1), pd.factorize(table["known"])[0]]
        table["id"] = series.mask(series == "", table["id"])
        groups = table.groupby([*keys, *table.filter(["known_author"])], sort=False, dropna=False)
        questioned = [tuple(dict.fromkeys(chain(*sides))) for _, sides in groups["questioned"]]
        return Pairs(self.documents, groups.head(1).assign(questioned=pd.Series(questioned).array))

    def get_texts(self) -> pd.DataFrame:
        """Return the input of the cleaners, without what depends on the format of the source."""
        texts = pd.DataFrame({"text": self.documents["text"].str.strip().array})
        texts.insert(0, "document", texts.index.astype("str"))
        has_groups = "group" in self.documents
        return texts.assign(group=self.documents["group"].array) if has_groups else texts

    def replace_texts(self, cleaned: pd.DataFrame) -> pd.DataFrame:
        """Return `documents` with the texts of `cleaned`, the cleaners' output for `get_texts`."""
        if len(cleaned) != len(self.documents):
            raise UserError(
                f"The cleaning steps turned {len(self.documents):,} texts into {len(cleaned):,}; "
                "remove the step that splits texts from `verification.cleaning`."
            )
        return self.documents.assign(text=cleaned["text"].array)


def as_pairs(X: PairInput) -> Pairs:
    """Convert (known, questioned) pairs, or a table with these columns and optionally `id`.

    Each side is one text or a sequence of texts.
    """
    columns: dict[str, Any] = {}
    X = convert_to_pandas(X)
    if isinstance(X, pd.DataFrame):
        if missing := [name for name in ("known", "questioned") if name not in X]:
            raise UserError(f"The table of pairs has no column {format_names(missing)}; add it.")
        columns = {name: X[name].astype("str").array for name in _OPTIONAL_COLUMNS if name in X}
        X = list(zip(X["known"], X["questioned"], strict=True))
    if not is_sequence(X):
        raise UserError(f"X is one {type(X).__name__}; pass a list of (known, questioned) pairs.")
    indices: dict[Any, int] = {}

    def add_text(text: Any) -> int:
        if not isinstance(text, str) and (is_sequence(text) or not isinstance(text, Hashable)):
            raise UserError(
                f"A pair has a {type(text).__name__} in place of a text; each side is a text or a "
                "list of texts."
            )
        return indices.setdefault(text, len(indices))

    rows = []
    for position, pair in enumerate(X):
        if not is_sequence(pair) or len(sides := list(pair)) != 2:
            raise UserError(f"X[{position}] is not a pair; pass [(known, questioned), ...].")
        text_lists = (side if is_sequence(side) else [side] for side in sides)
        rows.append([tuple(dict.fromkeys(map(add_text, texts))) for texts in text_lists])
    table = pd.DataFrame(rows, columns=["known", "questioned"], dtype=object)
    table = table.assign(**{"id": pd.RangeIndex(1, len(rows) + 1).astype("str"), **columns})
    return Pairs(as_documents(list(indices)), table)


def pair_documents(known: pd.DataFrame, questioned: pd.DataFrame) -> Pairs:
    """Pair each of the `questioned` documents with the `known` documents of each `label`.

    An `author` column of `known` holds the names that identify its author in the reference.
    """
    known = known.reset_index(drop=True)
    authors = known.groupby("label", sort=False)
    suspects = pd.DataFrame(
        {
            "known_author": authors["label"].first(),
            "known": {label: tuple(map(int, rows)) for label, rows in authors.indices.items()},
            "author": authors["author" if "author" in known else "label"].first(),
        }
    )
    table = questioned.filter(["document", "group_by"]).rename(columns={"document": "id"})
    table["questioned"] = pd.Series([(len(known) + row,) for row in range(len(table))]).array
    table = table.merge(
        suspects if len(suspects) > 1 else suspects.drop(columns="known_author"), how="cross"
    )
    columns = ["document", "text", "source", "sha256"]
    documents = pd.concat([known.filter(columns), questioned.filter(columns)], ignore_index=True)
    documents.attrs = table.attrs = {}
    return Pairs(add_notes(documents, *get_notes(known), *get_notes(questioned)), table)


def parse_same(values: Iterable[Any], subject: str) -> np.ndarray:
    """Return ground truth such as True, 1, "Y" or "same" as booleans; `subject` names it."""
    cells = [str(value).strip().casefold() for value in values]
    if invalid := sorted(set(cells) - _SAME_VALUES.keys()):
        raise UserError(
            f"{subject} has the value(s) {format_names(invalid, 5)}; give every pair true or "
            "false, 1 or 0, yes or no, or same or different."
        )
    return np.array([_SAME_VALUES[cell] for cell in cells], bool)


def is_sequence(value: Any) -> bool:
    return not isinstance(value, str | bytes | Mapping) and isinstance(value, Iterable)
