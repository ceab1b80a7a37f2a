"""Infer from their paths which text files are parts of one work."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePosixPath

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


def infer_file_groups(paths: Sequence[str], labels: Sequence[str]) -> list[str]:
    """Return the work of each of `paths`, or "" for a file that is a work of its own.

    A work is a subdirectory of its label's directory, or a title that file names share before a
    part number.
    """
    indices_by_label = defaultdict(list)
    for index, label in enumerate(labels):
        indices_by_label[label].append(index)
    files = [PurePosixPath(unicodedata.normalize("NFC", path)) for path in paths]
    titles = [_parse_title(file.stem, label) for file, label in zip(files, labels, strict=True)]
    works = {(title, label) for (title, _), label in zip(titles, labels, strict=True)}
    label_counts = Counter(title for title, _ in works)

    groups = [""] * len(files)
    for label, indices in indices_by_label.items():
        subdirectories = _get_subdirectories([files[index] for index in indices])
        has_several_titles = len({titles[index][0] for index in indices}) > 1
        for index, subdirectory in zip(indices, subdirectories, strict=True):
            title, has_part_word = titles[index]
            # A bare number may only count the files, as in known01.txt for every label.
            is_title = label_counts[title] == 1 and any(map(str.isalpha, title))
            if subdirectory:
                groups[index] = subdirectory
            elif has_part_word or (is_title and has_several_titles):
                groups[index] = f"{label}: {title}"
            elif len(files[index].parts) > 2 and not has_several_titles:
                groups[index] = str(files[index].parent)
    sizes = Counter(groups)
    return [group if sizes[group] > 1 else "" for group in groups]


def _get_subdirectories(files: list[PurePosixPath]) -> list[str]:
    """Return each file's first directory below the one that holds all `files`, or ""."""
    parents = [file.parent.parts for file in files]
    depth = len(list(takewhile(lambda level: len({*level}) == 1, zip(*parents, strict=False))))
    return ["/".join(parts[: depth + 1]) if len(parts) > depth else "" for parts in parents]


def _parse_title(stem: str, label: str) -> tuple[str, bool]:
    """Return `stem` without `label` and its part number, and whether a word marks that number."""
    stem = stem.lower().removeprefix(label.lower())
    part = _NAMED_PART.search(stem)
    number = part or _TRAILING_NUMBER.search(stem)
    return " ".join(_WORD.findall(stem[: number.start()] if number else stem)), part is not None
