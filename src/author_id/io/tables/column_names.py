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


def get_conventional_names(role: str) -> set[str]:
    return set().union(*CONVENTIONAL_NAMES[role])


def select_headers(headers: list[str], name_sets: list[set[str]]) -> list[str]:
    """Return the `headers` that are in the first of `name_sets` to contain any."""
    for names in name_sets:
        # A duplicate header carries its position as a suffix, as in "text (3)".
        if matches := [
            header
            for header in headers
            if normalise_column_name(header.partition(" (")[0]) in names
        ]:
            return matches
    return []


def generate_column_name(index: int) -> str:
    """Return the name of the headerless column at zero-based `index`."""
    return f"column {index + 1}"


def is_generated_name(name: str) -> bool:
    return bool(re.fullmatch(r"column \d+", name))
