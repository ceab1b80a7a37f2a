"""Read the inputs of verification: known and questioned texts, pairs, and a reference."""

import os
import posixpath
import re
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from author_id.corpus.labels import normalise_label
from author_id.corpus.pairs import Pairs, as_pairs, parse_same
from author_id.errors import UserError, format_names
from author_id.io.decoding import TextReader
from author_id.io.entries import Directory, File
from author_id.io.extraction import DOCUMENT_SUFFIXES
from author_id.io.layouts.directories import FileReader, select_document_files
from author_id.io.options import InputOptions
from author_id.io.reading import read_documents, read_test_documents
from author_id.io.sources import locate_source
from author_id.io.tables.batches import (
    PlainText,
    clean_cells,
    iter_table_batches,
    merge_overflow_cells,
    read_table,
)
from author_id.io.tables.column_names import normalise_column_name
from author_id.utils.diagnostics import add_notes, get_notes
from author_id.utils.filesystems import (
    get_filesystem,
    is_remote,
    resolve_location,
    translate_remote_errors,
)
from author_id.utils.redaction import redact_location

MISSING_REFERENCE = (
    "A likelihood ratio needs a reference: texts by at least three other authors in the same "
    "language and genre (a directory per author, or a table with an author column), or pairs with "
    "a `same` column"
)

_SIDES = ("known", "questioned")
_PAN_FILE = re.compile(r"(?:(?P<problem>.*)/)?(?P<side>known\d*|unknown)\.txt", re.IGNORECASE)
_PATH_WITH_SUFFIX = re.compile(
    r"[^\n]*\w\.(txt|text|md|xml|html?|eml|docx|odt|pdf|epub|gz|zip)", re.I
)
# One line with a letter or digit. A URL is a text, so that a table cannot cause a download.
_PATH = re.compile(r"(?!.*(://|::))(?=.*\w)[^\n\0]+")
_MAX_PATH_BYTES = 255


def read_case(
    known: str | None, questioned: str | None, pairs: str | None, options: InputOptions
) -> Pairs:
    """Read `pairs`, or else pair all texts in `known` with each text in `questioned`."""
    if pairs is not None and known is None and questioned is None:
        return read_pairs(pairs, options)
    if pairs is not None or known is None or questioned is None:
        raise UserError("Give either the questioned texts with `known`, or `pairs` alone.")
    known_documents, author = _read_known(known, options)
    questioned_documents = read_documents(questioned, options, labelled=False)
    documents = pd.concat(
        [table[["document", "text"]] for table in (known_documents, questioned_documents)],
        ignore_index=True,
    )
    table = pd.DataFrame(
        {
            "id": questioned_documents["document"].array,
            "known": [tuple(range(len(known_documents)))] * len(questioned_documents),
            "questioned": np.arange(len(known_documents), len(documents)),
            "author": author,
        }
    )
    documents.attrs = {}
    notes = get_notes(known_documents) + get_notes(questioned_documents)
    return Pairs(add_notes(documents, *notes), table)


def read_pairs(path: str, options: InputOptions) -> Pairs:
    """Read a table of pairs, or a directory of PAN problems."""
    source = locate_source(path)
    if isinstance(source, File):
        return _read_pair_table(source, path, options)
    if not _has_pan_problems(source):
        raise UserError(
            f"{source.display_path} has no PAN problems (directories with known01.txt and "
            "unknown.txt); name such a directory, or a table with `known` and `questioned`."
        )
    return _read_pan_problems(source, options)


def read_reference(path: str, options: InputOptions) -> Pairs:
    """Read a corpus with authors, or pairs with ground truth."""
    source = locate_source(path)
    if not _has_pairs(source, options):
        return Pairs.from_corpus(read_documents(path, options))
    pairs = read_pairs(path, options)
    if "same" not in pairs.table:
        raise UserError(
            f"The reference pairs in {source.display_path} have no ground truth; add a `same` "
            "column, or truth.txt beside PAN problems."
        )
    return pairs


def list_referenced_paths(path: str, options: InputOptions) -> list[str]:
    """Return the files and directories that the cells of a table of pairs name."""
    source = locate_source(path)
    if isinstance(source, Directory) or not _has_pairs(source, options):
        return []
    table = _read_pair_columns(source, options)
    cells = {cell for side in _SIDES for cell in table[side]}
    return sorted(filter(None, (_resolve_cell(cell, path) for cell in cells)))


def _read_known(path: str, options: InputOptions) -> tuple[pd.DataFrame, str]:
    """Return the known texts and the possible names of their author, separated by slashes."""
    display_path = redact_location(path).replace(os.sep, "/").rstrip("/")
    is_directory = isinstance(locate_source(path), Directory)
    documents = read_test_documents(path, options, with_labels=not is_directory)
    if not documents["text"].str.strip().any():
        raise UserError(f"The known input {display_path} has no text; name one that has.")
    labels = {*map(normalise_label, documents.get("label", []))} - {""}
    if len(labels) > 1:
        raise UserError(
            f"The known input {display_path} has several authors "
            f"({format_names(sorted(labels), 5)}); keep the texts of one author."
        )
    parent, name = posixpath.split(display_path)
    if is_directory:
        prefixes = {re.split("_| - ", document)[0] for document in documents["document"]}
        return documents, f"{name}/{prefixes.pop()}" if len(prefixes) == 1 else name
    return documents, "/".join(labels or [posixpath.basename(parent), Path(name).stem])


def _read_texts(files: list[File], reader: FileReader) -> list[str]:
    return ["\n\n".join(text for _, text, _ in reader.iter_texts(file)) for file in files]


def _has_pairs(source: File | Directory, options: InputOptions) -> bool:
    if isinstance(source, Directory):
        return _has_pan_problems(source)
    # A pipe can be read only once.
    if source.suffix in DOCUMENT_SUFFIXES or (source.size < 0 and not source.is_table):
        return False
    head = next(iter_table_batches(source, _get_table_options(options), 100))
    return not isinstance(head, PlainText) and set(_SIDES) <= {
        *map(normalise_column_name, head.columns)
    }


def _get_table_options(options: InputOptions) -> InputOptions:
    """Tell header detection which column names to expect."""
    return options.model_copy(update={"text": [*_SIDES, "same"]})


def _read_pair_columns(file: File, options: InputOptions) -> pd.DataFrame:
    table = read_table(file, _get_table_options(options))
    names = {name: normalise_column_name(name) for name in table.columns}
    for name in (*_SIDES, "id", "same", "author"):
        if (count := [*names.values()].count(name)) > 1 or (not count and name in _SIDES):
            raise UserError(
                f"{file.display_path} has {count} columns named {name!r} (its columns are "
                f"{format_names(names)}); a table of pairs needs one `known` and one `questioned`."
            )
    # A stray separator cannot be assigned to one of two text columns, so none may overflow.
    table = merge_overflow_cells(table, [], file.display_path).rename(columns=names)
    return table[(table["known"] + table["questioned"]).str.strip() != ""]


def _read_pair_table(file: File, path: str, options: InputOptions) -> Pairs:
    table = _read_pair_columns(file, options)
    if table.empty:
        raise UserError(f"{file.display_path} has a header but no pairs; add rows.")
    reader = FileReader(options, file.display_path)

    @cache
    def read_cell(cell: str) -> list[str]:
        if not (location := _resolve_cell(cell, path)):
            return [cell]
        source = locate_source(location)
        files = [source] if isinstance(source, File) else select_document_files(source)[0]
        return _read_texts(files, reader)

    for cell in table["questioned"]:
        if (count := len(read_cell(cell))) != 1:
            raise UserError(
                f"The `questioned` cell {cell!r} in {file.display_path} names {count:,} texts; "
                "give each questioned text its own row."
            )
    sides = {
        "known": [*map(read_cell, table["known"])],
        "questioned": [read_cell(cell)[0] for cell in table["questioned"]],
    }
    extra = {name: clean_cells(table[name]).array for name in ("id", "author") if name in table}
    pairs = as_pairs(pd.DataFrame(sides | extra))
    if "same" in table and table["same"].str.strip().any():
        subject = f"The column `same` of {file.display_path}"
        pairs.table["same"] = parse_same(table["same"], subject)
    return replace(
        pairs, documents=add_notes(pairs.documents, *get_notes(table), *reader.take_notes())
    )


def _resolve_cell(cell: str, table_path: str) -> str | None:
    """Return the location that `cell` names, relative to its table, or None if it is a text."""
    name = cell.strip().replace("\\", "/")
    if len(name.encode()) > _MAX_PATH_BYTES or not _PATH.fullmatch(name):
        return None
    table = resolve_location(table_path).replace(os.sep, "/")
    if is_remote(table):
        url = posixpath.join(posixpath.dirname(table), name.lstrip("/"))
        filesystem, path = get_filesystem(url)
        with translate_remote_errors():
            if filesystem.exists(path):
                return url
    else:
        for directory in (Path(table).parent, Path.cwd()):
            if (directory / name).exists():
                return str(directory / name)
    if _PATH_WITH_SUFFIX.fullmatch(name):
        raise UserError(
            f"{redact_location(table_path)} names the file {name!r}, which does not exist; paths "
            "are relative to the table."
        )
    return None


def _has_pan_problems(directory: Directory) -> bool:
    matches = filter(None, (_PAN_FILE.fullmatch(file.name) for file in directory.files))
    return len({match["side"].lower() == "unknown" for match in matches}) == 2


def _read_pan_problems(directory: Directory, options: InputOptions) -> Pairs:
    files = [file for file in directory.files if _PAN_FILE.fullmatch(file.name)]
    reader = FileReader(options, directory.display_path)
    problems: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for file, text in zip(files, _read_texts(files, reader), strict=True):
        problem, _, name = file.name.rpartition("/")
        problems[problem][name.lower() == "unknown.txt"].append(text)
    if incomplete := [name for name, sides in problems.items() if not all(sides)]:
        raise UserError(
            f"In {directory.display_path}, the problem(s) {format_names(incomplete, 5)} lack "
            "known01.txt or unknown.txt; add the files or remove the problems."
        )
    rows = [(name or "1", known, unknown[0]) for name, (known, unknown) in problems.items()]
    pairs = as_pairs(pd.DataFrame(rows, columns=["id", *_SIDES]))
    if truth := _read_pan_truth(directory, options):
        if missing := [name for name in problems if name not in truth]:
            raise UserError(
                f"truth.txt in {directory.display_path} has no line for "
                f"{format_names(missing, 5)}; add a line `PROBLEM Y` or `PROBLEM N` for each."
            )
        subject = f"truth.txt in {directory.display_path}"
        pairs.table["same"] = parse_same(map(truth.get, problems), subject)
    return replace(pairs, documents=add_notes(pairs.documents, *reader.take_notes()))


def _read_pan_truth(directory: Directory, options: InputOptions) -> dict[str, str]:
    truth = {}
    for file in directory.files:
        parent, slash, name = file.name.rpartition("/")
        if name.lower() == "truth.txt":
            for line in TextReader(file, options.encoding).iter_lines():
                if match := re.fullmatch(r"(.+?)[\s,;]+(\S+)", line.strip()):
                    truth[parent + slash + match[1]] = match[2]
    return truth
