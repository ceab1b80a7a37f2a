"""Read the inputs of verification: known and questioned texts, pairs, and a reference."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import pandas as pd

from author_id.corpus.labels import merge_spellings
from author_id.corpus.pairs import Pairs, as_pairs, pair_documents, parse_same
from author_id.errors import UserError, format_names
from author_id.io.decoding import TextReader
from author_id.io.entries import ARCHIVE_SUFFIXES, TABLE_SUFFIXES, Directory, File
from author_id.io.extraction import EXTRACTORS
from author_id.io.layouts.file_labels import has_author_names
from author_id.io.layouts.manifests import DOCUMENT_SUFFIXES, Manifest, is_file_name, is_prose
from author_id.io.options import InputOptions
from author_id.io.reading import drop_unknown_rows, read_documents, read_source
from author_id.io.sources import (
    locate_parent,
    locate_source,
    locate_split,
    select_role,
    unwrap_source,
)
from author_id.io.tables.batches import (
    clean_cells,
    concatenate_batches,
    iter_table_batches,
    merge_overflow_cells,
    read_table,
)
from author_id.io.tables.column_names import normalise_column_name, select_headers
from author_id.io.tables.columns import find_configured_column
from author_id.io.tables.document_tables import join_text_columns
from author_id.utils.diagnostics import add_notes, get_notes
from author_id.utils.redaction import redact_location

MISSING_REFERENCE = (
    "A likelihood ratio needs a reference: texts by at least three other authors in the same "
    "language and genre (a directory per author, or a table with an author column), or pairs with "
    "a `same` column"
)

_SIDES = ("known", "questioned")
_SUFFIXES = (*DOCUMENT_SUFFIXES, *TABLE_SUFFIXES, *ARCHIVE_SUFFIXES)
_RELATIVE_PATH = re.compile(r"[\w.-]*[a-z][\w.-]*[/\\]\S*", re.IGNORECASE)
_PAN_FILE = re.compile(r"(?:.*/)?(?P<side>known\d*|unknown)\.txt", re.IGNORECASE)


def read_case(
    known: str | Sequence[str] | None,
    questioned: str | None,
    pairs: str | None,
    options: InputOptions,
) -> Pairs:
    """Read `pairs`, or else pair each author in `known` with each text in `questioned`."""
    options = options.model_copy(update={"with_sources": True})
    if pairs is not None and not known and questioned is None:
        return read_pairs(pairs, options)
    if pairs is not None or not known or questioned is None:
        raise UserError("Give either the questioned texts with `known`, or `pairs` alone.")
    known_options = options.model_copy(update={"group_by": None})
    paths = [known] if isinstance(known, str) else dict.fromkeys(known)
    # A path names its author by its last part, unless another path has the same one.
    names = [
        re.sub(r"(\.[a-z]\w{1,6})+$", "", PurePath(redact_location(path)).name) for path in paths
    ]
    tables = [
        _read_known(
            path, name if name and names.count(name) == 1 else redact_location(path), known_options
        )
        for path, name in zip(paths, names, strict=True)
    ]
    return pair_documents(concatenate_batches(tables), read_documents(questioned, options, False))


def read_pairs(path: str, options: InputOptions) -> Pairs:
    """Read a table of pairs, or a directory of PAN problems."""
    source = locate_source(path)
    if isinstance(source, File):
        return _read_pair_table(source, options)
    if not _has_pairs(source, options):
        raise UserError(
            f"{source.display_path} has no PAN problems (directories with known01.txt and "
            "unknown.txt); name such a directory, or a table with `known` and `questioned`."
        )
    return _read_pan_problems(source, options)


def read_reference(path: str, options: InputOptions) -> Pairs:
    """Read a corpus with authors, or pairs with ground truth."""
    options = options.model_copy(update={"group_by": None})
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
    """Return the files that the cells of a table of pairs name."""
    table = locate_source(path)
    if isinstance(table, Directory) or not _has_pairs(table, options):
        return []
    sources = _resolve_cells(_read_pair_columns(table, options), table, options).values()
    files = (
        file for each in sources for file in ([each] if isinstance(each, File) else each.files)
    )
    return sorted({file.location for file in files if file.location})


def _read_known(path: str, name: str, options: InputOptions) -> pd.DataFrame:
    """Return the texts with a `label`, which is `name` if `path` does not name its authors.

    The `author` column has the names that may identify the author in the reference.
    """
    source = locate_split(path, "train", options)
    aliases = [name, PurePath(source.display_path).parent.name]
    if isinstance(source, Directory):
        prefixes = {
            re.split("/" if "/" in file.name else "_| - ", file.name)[0]
            for file in source.documents
        }
        aliases = [name, *prefixes] if len(prefixes) == 1 else [name]
        is_nested = len(prefixes) > 1 and all("/" in file.name for file in source.documents)
        has_labels = is_nested or options.label_pattern or has_author_names(source.documents)
        source = replace(source, has_labels=bool(has_labels))
    documents = read_source(source, options, "optional")
    if not documents["text"].str.strip().any():
        raise UserError(f"The known input {source.display_path} has no text; name one that has.")
    if "label" not in documents or not documents["label"].any():
        return documents.assign(label=name, author="/".join(aliases))
    documents = drop_unknown_rows(documents, options)
    labels = merge_spellings(documents["label"])[0]
    if (is_blank := labels == "").any() and labels[~is_blank].nunique() != 1:
        raise UserError(
            f"The known input {source.display_path} has several authors, and none for "
            f"{format_names(documents['document'][is_blank], 5)}; add it, or remove those texts."
        )
    labels = labels.mask(is_blank, labels.max())
    return documents.assign(label=labels, author=labels)


def _has_pairs(source: File | Directory, options: InputOptions) -> bool:
    if isinstance(source, Directory):
        matches = filter(None, (_PAN_FILE.fullmatch(file.name) for file in source.files))
        return len({match["side"].lower() == "unknown" for match in matches}) == 2
    if source.suffix in EXTRACTORS or (source.is_pipe and not source.is_table):
        return False
    head = next(iter_table_batches(source, _get_table_options(options), 100))
    return set(_SIDES) <= {*map(normalise_column_name, head.columns)}


def _get_table_options(options: InputOptions) -> InputOptions:
    """Tell header detection which column names to expect."""
    return options.model_copy(update={"text": [*_SIDES, "same"]})


def _read_pair_columns(file: File, options: InputOptions) -> pd.DataFrame:
    path = file.display_path
    # A stray separator cannot be assigned to one of two text columns, so none may overflow.
    table = merge_overflow_cells(read_table(file, _get_table_options(options)), [], path)
    columns = {}
    for name in (*_SIDES, "id", "author", "known_author", "same"):
        headers = select_headers(list(table.columns), [{normalise_column_name(name)}])
        if len(headers) > 1 or (not headers and name in _SIDES):
            raise UserError(
                f"{path} has {len(headers)} columns named {name!r} (its columns are "
                f"{format_names(table)}); a table of pairs needs one `known` and one `questioned`."
            )
        if name in _SIDES:
            columns[name] = join_text_columns(table, headers, path)
        elif headers:
            columns[name] = clean_cells(table[headers[0]])
    if header := find_configured_column(table, options, "group_by", file.display_path):
        columns["series"] = clean_cells(table[header])
    pairs = add_notes(pd.DataFrame(columns), *get_notes(table))
    return pairs[pairs["known"] + pairs["questioned"] != ""]


def _resolve_cells(
    table: pd.DataFrame, file: File, options: InputOptions
) -> dict[str, File | Directory]:
    """Return the source of each cell that is a path. Once one is, every cell but prose must be."""
    cells = dict.fromkeys(cell for side in _SIDES for cell in table[side] if cell)
    names = [cell for cell in cells if is_file_name(cell, _SUFFIXES) or not is_prose(cell)]
    if not names or options.file is False:
        return {}
    index = Manifest(file, locate_parent(file), bool(options.file), has_tables=True)
    has_paths = any(
        is_file_name(name, _SUFFIXES) or _RELATIVE_PATH.fullmatch(name) or index.find_sources(name)
        for name in names
    )
    return index.resolve_cells(names) if has_paths else {}


def _read_pair_table(file: File, options: InputOptions) -> Pairs:
    if file.is_pipe:
        file = file.with_content(file.read())
    table = _read_pair_columns(file, options)
    if table.empty:
        raise UserError(f"{file.display_path} has a header but no pairs; add rows.")
    cell_options = options.model_copy(update=dict.fromkeys(("file", "group_by", "id", "sheet")))
    documents = {
        cell: read_source(
            select_role(unwrap_source(source), "train", cell_options), cell_options, "ignored"
        )
        for cell, source in _resolve_cells(table, file, options).items()
    }
    texts = {cell: each["text"].tolist() for cell, each in documents.items()}
    for cell in table["questioned"]:
        if cell in texts and len(texts[cell]) != 1:
            raise UserError(
                f"The `questioned` cell {cell!r} in {file.display_path} names {len(texts[cell]):,} "
                "texts; give each questioned text its own row."
            )
    known = pd.Series([texts.get(cell, [cell]) for cell in table["known"]], table.index)
    questioned = [texts.get(cell, [cell])[0] for cell in table["questioned"]]
    # A cell that is a text comes from the table itself.
    cells = pd.DataFrame({"text": [*table["known"], *table["questioned"]]})
    cells = cells.assign(source=file.display_path, sha256=file.compute_sha256())
    all_documents = concatenate_batches([*documents.values(), add_notes(cells, *get_notes(table))])
    subject = f"The column `same` of {file.display_path}"
    return _build_pairs(table.assign(known=known, questioned=questioned), all_documents, subject)


def _build_pairs(table: pd.DataFrame, documents: pd.DataFrame, same_subject: str) -> Pairs:
    """Convert `table` to pairs, with the sources and notes that its texts have in `documents`."""
    pairs = as_pairs(table)
    if "same" in table and table["same"].any():
        pairs.table["same"] = parse_same(table["same"], same_subject)
    sources = documents.filter(["source", "sha256"]).groupby(documents["text"].str.strip()).first()
    texts = pairs.documents.join(sources, on="text")
    return replace(pairs, documents=add_notes(texts, *dict.fromkeys(get_notes(documents))))


def _read_pan_problems(directory: Directory, options: InputOptions) -> Pairs:
    files = [file for file in directory.files if _PAN_FILE.fullmatch(file.name)]
    file_options = InputOptions(encoding=options.encoding, with_sources=options.with_sources)
    documents = read_source(replace(directory, files=files), file_options, "ignored")
    problems: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for path, text in zip(documents["document"], documents["text"], strict=True):
        problem, _, name = path.rpartition("/")
        problems[problem][name.lower() == "unknown.txt"].append(text)
    if incomplete := [name for name, sides in problems.items() if not all(sides)]:
        raise UserError(
            f"In {directory.display_path}, the problem(s) {format_names(incomplete, 5)} lack "
            "known01.txt or unknown.txt; add the files or remove the problems."
        )
    truth, subject = _read_pan_truth(directory, options), f"truth.txt in {directory.display_path}"
    if truth and (missing := [name for name in problems if name not in truth]):
        raise UserError(
            f"{subject} has no line for {format_names(missing, 5)}; add a line `PROBLEM Y` or "
            "`PROBLEM N` for each."
        )
    rows = [
        (name or "1", known, unknown[0], truth.get(name, ""))
        for name, (known, unknown) in problems.items()
    ]
    return _build_pairs(pd.DataFrame(rows, columns=["id", *_SIDES, "same"]), documents, subject)


def _read_pan_truth(directory: Directory, options: InputOptions) -> dict[str, str]:
    truth = {}
    for file in directory.files:
        parent, slash, name = file.name.rpartition("/")
        if name.lower() == "truth.txt":
            for line in TextReader(file, options.encoding).iter_lines():
                if match := re.fullmatch(r"(.+?)[\s,;]+(\S+)", line.strip()):
                    truth[parent + slash + match[1]] = match[2]
    return truth
