"""Infer from each file's path its label, and the work that it is a part of."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import PurePosixPath
from posixpath import commonpath

from author_id.errors import UserError, format_names
from author_id.io.entries import File
from author_id.io.options import InputOptions

_ARTICLES = frozenset(
    {"the", "a", "an", "le", "la", "les", "un", "une", "der", "die", "das", "ein", "el", "los"}
)
_TITLE_STARTS = _ARTICLES | {"his", "her", "my", "our", "on", "in", "chapter", "part", "volume"}
_LINKING_WORDS = frozenset({"and", "of", "from", "in", "to", "for", "with", "on", "at", "the"})
_LAYOUT_REMEDY = (
    "put each author's texts in a directory named after the author, or set input.label_pattern"
)
_PART_WORDS = (
    "ch|chap|chapter|chapitre|kap|kapitel|cap|capitolo|cap[ií]tulo|rozdzia[lł]|глава|hoofdstuk"
    "|part|pt|teil|partie|parte|vol|volume|band|tome?|section|canto|act|scene"
)
_SEPARATOR = r"[\W_]"
_NAMED_PART = re.compile(
    rf"(?:^|{_SEPARATOR})(?:{_PART_WORDS})(?:{_SEPARATOR}?\d|{_SEPARATOR}[ivxlc]+(?![^\W_]))"
)
_TRAILING_NUMBER = re.compile(rf"\d(?:\d|{_SEPARATOR})*+$")
_WORD = re.compile(r"[^\W_]+")


def infer_file_labels(
    files: list[File], options: InputOptions, display_path: str, allow_unique_labels: bool
) -> tuple[list[str], str]:
    """Return each file's label ("" if it has none) and a description of the labels' source."""
    names = [unicodedata.normalize("NFC", file.name) for file in files]
    if options.label_pattern:
        matches = (re.search(options.label_pattern, name) for name in names)
        return [(match and match[1]) or "" for match in matches], "input.label_pattern"
    paths = [name.split("/") for name in names]
    if all(len(path) == 1 for path in paths):
        stems = [re.sub(r"\.\w{1,5}$", "", name) for name in names]
        # A file of many texts, such as Poe.mbox, is named after its author.
        if options.lines or all(file.suffix == ".mbox" for file in files):
            if not all("_" in stem or " - " in stem for stem in stems):
                return stems, "the file names"
            allow_unique_labels = True
        labels, field = _parse_labels_from_names(names, stems, display_path)
        if len(set(labels)) == len(labels) > 1 and not allow_unique_labels:
            raise UserError(
                f"In {display_path}, each file would get a label of its own "
                f"({format_names(labels, 3)}), so the names may not start with the author; "
                f"{_LAYOUT_REMEDY}, for example to '^([^_]+)'."
            )
        return labels, f"the {field} of each file's name"
    labels = [path[0].strip() if len(path) > 1 else "" for path in paths]
    if len(set(labels)) == 1 and all(len(path) > 2 for path in paths):
        raise UserError(
            f"{display_path} contains only the directory {labels[0]!r}; if that contains the "
            "author directories, pass its path instead."
        )
    return labels, "the directory names"


def has_author_names(files: list[File]) -> bool:
    """Return whether `files` are named like Author_Title, for several authors that recur."""
    names = [file.name for file in files]
    try:
        labels, _ = _parse_labels_from_names(names, [name.rpartition(".")[0] for name in names], "")
    except UserError:
        return False
    counts = Counter(labels)
    is_capitalised = all(label[0].isupper() and "/" not in label for label in counts)
    return is_capitalised and 1 < len(counts) <= 2 * len(labels) / 3


def _parse_labels_from_names(
    names: list[str], stems: list[str], display_path: str
) -> tuple[list[str], str]:
    separators = (" - ", "_-_", "__")
    separator = next((each for each in separators if all(each in stem for stem in stems)), "_")
    parts = [stem.partition(separator)[::2] for stem in stems]
    first_fields = {first for first, _ in parts}
    second_fields = [remainder.partition(separator)[0].strip() for _, remainder in parts]
    # In ID_Author and Year_Author_Title, the first field has digits and varies more.
    if (
        all(re.search(r"\d", field) for field in first_fields)
        and all(re.fullmatch(r"\D+", field) for field in second_fields)
        and 1 < len(set(second_fields)) <= len(first_fields)
        and 2 * len(first_fields) > len(parts)
    ):
        return second_fields, "second field"
    for name, (author, title) in zip(names, parts, strict=True):
        words = title.split("_")
        # "Pride_and_Prejudice" is only a title; the all-lower-case "austen_on_love" has an author.
        is_title_only = separator == "_" and words[0] in _LINKING_WORDS and not author.islower()
        if not (author.strip() and title) or author.lower() in _TITLE_STARTS or is_title_only:
            raise UserError(
                f"{display_path} has no subdirectories, and {name!r} is not named like "
                f"Author_Title.txt; {_LAYOUT_REMEDY}."
            )
    if separator == "_":
        _reject_ambiguous_first_names(parts, display_path)
    return [author.strip() for author, _ in parts], "start"


def _reject_ambiguous_first_names(parts: list[tuple[str, str]], display_path: str) -> None:
    """Reject names such as Charles_Dickens_* and Charles_Darwin_*, which would share one label."""
    second_word_counts: dict[str, Counter[str]] = defaultdict(Counter)
    for first_word, remainder in parts:
        second_word, _, title = remainder.partition("_")
        if not title or not second_word.isalpha() or second_word.lower() in _TITLE_STARTS:
            return
        second_word_counts[first_word][second_word] += 1
    if any(len(counts) == 1 and counts.total() > 1 for counts in second_word_counts.values()):
        for first_word, counts in second_word_counts.items():
            if len(counts) > 1:
                names = format_names(f"{first_word}_{second_word}" for second_word in counts)
                raise UserError(
                    f"In {display_path}, {names} may be one author or several; {_LAYOUT_REMEDY}."
                )


def infer_file_groups(paths: Sequence[str], labels: Sequence[str]) -> list[str]:
    """Return the work of each of `paths`, or "" for a file that is a work of its own.

    A work is a subdirectory of its label's directory, or a title that file names share before a
    part number.
    """
    files = [PurePosixPath(unicodedata.normalize("NFC", path)) for path in paths]
    titles = [_parse_title(file.stem, label) for file, label in zip(files, labels, strict=True)]
    directories, titles_by_label = defaultdict(set), defaultdict(set)
    for file, label, (title, _) in zip(files, labels, titles, strict=True):
        directories[label].add(file.parent)
        titles_by_label[label].add(title)
    roots = {label: PurePosixPath(commonpath(each)) for label, each in directories.items()}
    label_counts = Counter(chain.from_iterable(titles_by_label.values()))

    groups = []
    for file, label, (title, has_part_word) in zip(files, labels, titles, strict=True):
        depth, has_several_titles = len(roots[label].parts) + 1, len(titles_by_label[label]) > 1
        # A bare number may only count the files, as in known01.txt for every label.
        is_title = label_counts[title] == 1 and any(map(str.isalpha, title))
        if len(file.parts) > depth:
            groups.append("/".join(file.parts[:depth]))
        elif has_part_word or (is_title and has_several_titles):
            groups.append(f"{label}: {title}")
        else:
            groups.append(str(file.parent) if depth > 2 and not has_several_titles else "")
    sizes = Counter(groups)
    return [group if sizes[group] > 1 else "" for group in groups]


def _parse_title(stem: str, label: str) -> tuple[str, bool]:
    """Return `stem` without `label` and its part number, and whether a word marks that number."""
    stem = stem.lower().removeprefix(label.lower())
    part = _NAMED_PART.search(stem)
    number = part or _TRAILING_NUMBER.search(stem)
    return " ".join(_WORD.findall(stem[: number.start()] if number else stem)), part is not None
