"""Conventional column names by role. Within a role, an earlier set takes precedence."""

import re
import unicodedata

CONVENTIONAL_NAMES = {
    "id": [
        {"id"},
        {"documentid", "docid", "textid", "rowid", "index", "idx", "uid", "uuid"},
        {"document", "file", "filename", "path", "unknowntext"},
    ],
    "text": [
        {"text"},
        {"texts", "content", "body", "message", "sentence", "passage", "paragraph", "excerpt"}
        | {"tweet", "review", "comment", "commenttext", "fulltext", "essay", "texte", "texto"},
    ],
    "label": [
        {"author", "label"},
        {"authors", "authorname", "writer", "labels", "target", "class", "autor", "auteur"},
        {"authorid", "category", "speaker", "sentiment", "trueauthor"},
    ],
    "group": [
        {"group", "groupid"},
        {"book", "bookid", "booktitle", "work", "novel", "thread", "threadid"},
        {"document", "documentid", "doc", "docid"},
    ],
    "fold": [{"fold"}, {"kfold", "cvfold", "foldid"}],
}

_SEPARATOR_PATTERN = re.compile(r"[\s_.\-:#*'\"]+")


def normalise_column_name(header: str) -> str:
    """Return a comparison key for `header`, ignoring case, spaces and punctuation."""
    return _SEPARATOR_PATTERN.sub("", unicodedata.normalize("NFKC", header).casefold()) or header


def get_conventional_names(*roles: str) -> set[str]:
    return set().union(*(names for role in roles for names in CONVENTIONAL_NAMES[role]))


def select_headers(headers: list[str], name_sets: list[set[str]]) -> list[str]:
    """Return the `headers` that are in the first of `name_sets` to contain any."""
    # A duplicate header carries its position as a suffix, as in "text (3)".
    keys = {header: normalise_column_name(header.partition(" (")[0]) for header in headers}
    matches = ([header for header in keys if keys[header] in names] for names in name_sets)
    return next(filter(None, matches), [])


def make_column_names(header: list[str]) -> list[str]:
    """Return a unique, non-blank name for each cell of `header`."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"column {position}"
        names[f"{name} ({position})" if name in names else name] = None
    return list(names)


def is_generated_name(name: str) -> bool:
    return bool(re.fullmatch(r"column \d+", name))
