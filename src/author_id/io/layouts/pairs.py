"""Read the inputs of verification: known and questioned texts, pairs, and a reference."""

import re
from collections import defaultdict
from collections.abc import Sequence
from copy import replace
from pathlib import PurePath

import pandas as pd

from author_id.corpus.labels import merge_spellings
from author_id.corpus.pairs import Pairs, as_pairs, pair_documents, parse_same
from author_id.errors import UserError, format_names
from author_id.io.entries import ARCHIVE_SUFFIXES, TABLE_SUFFIXES, Directory, File, Source
from author_id.io.extraction import DOCUMENT_SUFFIXES, EXTRACTORS
from author_id.io.layouts.file_labels import has_author_names
from author_id.io.layouts.manifests import Manifest, is_file_name, is_prose
from author_id.io.layouts.splits import select_input
from author_id.io.options import InputOptions
from author_id.io.reading import drop_unknown_rows, read_documents, read_source
from author_id.io.sources import locate_source, unwrap_source
from author_id.io.tables.batches import concatenate_batches, iter_table_batches, read_table
from author_id.io.tables.cells import clean_cells, join_text_columns, merge_overflow_cells
from author_id.io.tables.column_names import normalise_column_name, select_headers
from author_id.io.tables.columns import find_configured_column
from author_id.utils.diagnostics import add_notes, get_notes
from author_id.utils.redaction import redact_location

MISSING_REFERENCE = (
    "A likelihood ratio needs a reference: texts by at least three other authors in the same "
    "language and genre (a directory per author, or a table with an author column), or pairs with "
    "a `same` column"
)

_SIDES = ("known", "questioned")
# As `input.text`, these tell header detection which column names to expect.
_HEADERS = [*_SIDES, "same"]
_SUFFIXES = (*DOCUMENT_SUFFIXES, *TABLE_SUFFIXES, *ARCHIVE_SUFFIXES)
_SUFFIXES_PATTERN = re.compile(r"(\.[a-z]\w{1,6})+$")
_RELATIVE_PATH = re.compile(r"[\w.-]*[a-z][\w.-]*[/\\]\S*", re.IGNORECASE)
_PAN_FILE = re.compile(r"(?:.*/)?(?:(?P<known>known\d*)|(?P<unknown>unknown)|truth)\.txt", re.I)
_PAN_TRUTH = re.compile(r"(?m)^[ \t]*(.+?)[ \t,;]+(\S+)[ \t]*$")


def read_case(
    known: str | Sequence[str] | None,
    questioned: str | None,
    pairs: str | None,
    options: InputOptions,
) -> Pairs:
    """Read `pairs`, or else pair each author in `known` with each text in `questioned`."""
    options = replace(options, with_sources=True)
    if pairs is not None and not known and questioned is None:
        return read_pairs(pairs, options)
    if pairs is not None or not known or questioned is None:
        raise UserError("Give either the questioned texts with `known`, or `pairs` alone.")
    paths = [known] if isinstance(known, str) else list(dict.fromkeys(known))
    # A path names its author by its last part, unless another path has the same one.
    stems = [_SUFFIXES_PATTERN.sub("", PurePath(redact_location(path)).name) for path in paths]
    tables = []
    for path, stem in zip(paths, stems, strict=True):
        name = stem if stem and stems.count(stem) == 1 else redact_location(path)
        tables.append(_read_known(path, name, replace(options, group_by=None)))
    return pair_documents(concatenate_batches(tables), read_documents(questioned, options, False))


def read_pairs(path: str, options: InputOptions) -> Pairs:
    """Read a table of pairs, or a directory of PAN problems."""
    source = locate_source(path)
    if isinstance(source, File):
        return _read_pair_table(source, options)
    if not _has_pairs(source, options):
        raise UserError(
            f"{source} has no PAN problems (directories with known01.txt and "
            "unknown.txt); name such a directory, or a table with `known` and `questioned`."
        )
    return _read_pan_problems(source, options)


def read_reference(path: str, options: InputOptions) -> Pairs:
    """Read a corpus with authors, or pairs with ground truth."""
    options = replace(options, group_by=None)
    source = locate_source(path)
    if not _has_pairs(source, options):
        return Pairs.from_corpus(read_documents(path, options))
    pairs = read_pairs(path, options)
    if "same" not in pairs.table:
        raise UserError(
            f"The reference pairs in {source} have no ground truth; add a `same` "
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
    source = select_input(locate_source(path), "train", options)
    aliases = [name, PurePath(source.display_path).parent.name]
    if isinstance(source, Directory):
        names = [file.name for file in source.documents]
        prefixes = {re.split("/" if "/" in each else "_| - ", each)[0] for each in names}
        aliases = [name, *prefixes] if len(prefixes) == 1 else [name]
        is_nested = len(prefixes) > 1 and all("/" in each for each in names)
        has_labels = is_nested or options.label_pattern or has_author_names(source.documents)
        source = replace(source, has_labels=bool(has_labels))
    documents = read_source(source, options, "optional")
    if not documents["text"].str.strip().any():
        raise UserError(f"The known input {source} has no text; name one that has.")
    if "label" not in documents or not documents["label"].any():
        return documents.assign(label=name, author="/".join(aliases))
    documents = drop_unknown_rows(documents, options)
    labels = merge_spellings(documents["label"])[0]
    if (is_blank := labels == "").any() and labels[~is_blank].nunique() != 1:
        raise UserError(
            f"The known input {source} has several authors, and none for "
            f"{format_names(documents['document'][is_blank], 5)}; add it, or remove those texts."
        )
    labels = labels.mask(is_blank, labels.max())
    return documents.assign(label=labels, author=labels)


def _has_pairs(source: Source, options: InputOptions) -> bool:
    if isinstance(source, Directory):
        matches = filter(None, (_PAN_FILE.fullmatch(file.name) for file in source.files))
        return {"known", "unknown"} <= {match.lastgroup for match in matches}
    if source.suffix in EXTRACTORS or (source.is_pipe and not source.is_table):
        return False
    head = next(iter_table_batches(source, replace(options, text=_HEADERS)))
    return set(_SIDES) <= {*map(normalise_column_name, head.columns)}


def _read_pair_columns(file: File, options: InputOptions) -> pd.DataFrame:
    path = file.display_path
    # A stray separator cannot be assigned to one of two text columns, so none may overflow.
    table = merge_overflow_cells(read_table(file, replace(options, text=_HEADERS)), [], path)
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
        columns["group_by"] = clean_cells(table[header])
    pairs = add_notes(pd.DataFrame(columns), *get_notes(table))
    return pairs[pairs["known"] + pairs["questioned"] != ""]


def _resolve_cells(table: pd.DataFrame, file: File, options: InputOptions) -> dict[str, Source]:
    """Return the source of each cell that is a path. Once one is, every cell but prose must be."""
    cells = dict.fromkeys(cell for side in _SIDES for cell in table[side] if cell)
    names = [cell for cell in cells if is_file_name(cell, _SUFFIXES) or not is_prose(cell)]
    if not names or options.file is False:
        return {}
    index = Manifest(file, None, bool(options.file), has_tables=True)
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
        raise UserError(f"{file} has a header but no pairs; add rows.")
    cell_options = replace(options, file=None, group_by=None, id=None, sheet=None)
    documents = {}
    for cell, source in _resolve_cells(table, file, options).items():
        split = select_input(unwrap_source(source), "train", cell_options)
        documents[cell] = read_source(split, cell_options, "ignored")
    texts = {cell: each["text"].tolist() for cell, each in documents.items()}
    known, questioned = (table[side].map(lambda cell: texts.get(cell, [cell])) for side in _SIDES)
    if len(cells := table["questioned"][questioned.map(len) != 1]):
        raise UserError(
            f"The `questioned` cell {cells.iloc[0]!r} in {file} names "
            f"{len(texts[cells.iloc[0]]):,} texts; give each questioned text its own row."
        )
    # A cell that is a text comes from the table itself.
    inline = pd.DataFrame({"text": [*table["known"], *table["questioned"]]})
    inline = inline.assign(source=file.display_path, sha256=file.compute_sha256())
    sources = concatenate_batches([*documents.values(), add_notes(inline, *get_notes(table))])
    table = table.assign(known=known, questioned=questioned.str[0])
    return _build_pairs(table, sources, f"The column `same` of {file}")


def _build_pairs(table: pd.DataFrame, documents: pd.DataFrame, same_subject: str) -> Pairs:
    """Convert `table` to pairs, with the sources and notes that its texts have in `documents`."""
    pairs = as_pairs(table)
    if "same" in table and table["same"].any():
        pairs.table["same"] = parse_same(table["same"], same_subject)
    sources = documents.filter(["source", "sha256"]).groupby(documents["text"].str.strip()).first()
    texts = pairs.documents.join(sources, on="text")
    return replace(pairs, documents=add_notes(texts, *get_notes(documents)))


def _read_pan_problems(directory: Directory, options: InputOptions) -> Pairs:
    files = [file for file in directory.files if _PAN_FILE.fullmatch(file.name)]
    file_options = InputOptions(encoding=options.encoding, with_sources=options.with_sources)
    documents = read_source(replace(directory, files=files), file_options, "ignored")
    problems: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    truth: dict[str, str] = {}
    subject = f"truth.txt in {directory}"
    for path, text in zip(documents["document"], documents["text"], strict=True):
        parent, slash, name = path.rpartition("/")
        if name.lower() == "truth.txt":
            truth |= {parent + slash + key: value for key, value in _PAN_TRUTH.findall(text)}
        else:
            problems[parent][name.lower() == "unknown.txt"].append(text)
    rows = []
    for name, (known, unknown) in problems.items():
        if not (known and unknown):
            raise UserError(
                f"In {directory}, the problem {name!r} lacks known01.txt or "
                "unknown.txt; add the file or remove the problem."
            )
        if truth and name not in truth:
            raise UserError(f"{subject} has no line for {name!r}; add `{name} Y` or `{name} N`.")
        rows.append((name or "1", known, unknown[0], truth.get(name, "")))
    return _build_pairs(pd.DataFrame(rows, columns=["id", *_HEADERS]), documents, subject)
