"""Find the training input, the test input and their companion files among the given paths."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from author_id.errors import UserError, format_names
from author_id.io.entries import ARCHIVE_SUFFIXES, Directory, File, Source
from author_id.io.extraction import DOCUMENT_SUFFIXES
from author_id.io.layouts.file_labels import has_author_names
from author_id.io.options import InputOptions
from author_id.io.sources import locate_sibling, locate_source, unwrap_source
from author_id.utils.files import Location

type Paths = Location | File | Sequence[Location]
type Role = Literal["train", "test"]

NOT_TRAINED_NOTE = "are not trained on; to learn them as a label, set input.learn_unknown=true."
_TRAINING_SPLIT = re.compile(
    r"(.*[^a-z])?(train(ing)?|known)([^a-z].*|set|data)?|(primary|reference).set", re.IGNORECASE
)
_TEST_SPLIT = re.compile(r"(.*[^a-z])?test(ing)?([^a-z].*|set|data)?|secondary.set", re.IGNORECASE)
_VALIDATION_SPLIT = re.compile(
    r"(.*[^a-z])?(dev|val(id(ation)?)?|eval)([^a-z].*|set|data)?", re.IGNORECASE
)
_UNKNOWN_WORDS = (
    "unknown|disputed|unlabell?ed|unattributed|unidentified|questioned|anon(?:ym(?:e|ous)?)?|dubia"
)
_UNKNOWN_DIRECTORY = re.compile(
    rf"({_UNKNOWN_WORDS})s?([\W_]*(\d+|texts?|authors?|files|papers|set|data))?|test(.?set)?",
    re.IGNORECASE,
)
_EVALUATION_SPLITS = (_TEST_SPLIT, _UNKNOWN_DIRECTORY, _VALIDATION_SPLIT)
_UNKNOWN_LABEL = re.compile(rf"\W*({_UNKNOWN_WORDS})([\W_]*(\d+|author))?\W*", re.IGNORECASE)
_UNKNOWN_FILE = rf"({_UNKNOWN_WORDS})\d*((_| - )[^/]*|\.\w+)"
_UNKNOWN_PATH = re.compile(rf"({_UNKNOWN_DIRECTORY.pattern})/.*|{_UNKNOWN_FILE}", re.IGNORECASE)
_GROUND_TRUTH_FILE = re.compile(r"(ground.?truth|truth|answers|solution)\.\w+", re.IGNORECASE)
# The tables of a competition download, by role.
_BUNDLED_FILES = {
    "train": re.compile(r"train(ing)?([-_ ].*)?"),
    "test": re.compile(r"test(ing)?([-_ ](?!.*(label|answer|solution|y$)).*)?"),
    "sample_submission": re.compile(r"sample[-_ ]?submission"),
}
# How Spark, Dask, pyarrow and dataset hubs name the parts of one Parquet table.
_PARQUET_PART = re.compile(r"/|part|\d-of-\d|\d{5}|^\d+\.|[0-9a-f]{32}")


def convert_paths(value: Any) -> str | list[str] | None:
    """Return a path parameter as strings; `--params` parses a name such as 2024 as a number."""
    if isinstance(value, list | tuple):
        return [*map(str, value)] if len(value) > 1 else convert_paths(next(iter(value), None))
    return None if value is None else str(value)


def expand_paths(paths: Paths) -> list[Location | File]:
    """Return `paths` as a list, with each local glob replaced by its matches, if it has any."""
    expanded: list[Location | File] = []
    for path in [paths] if isinstance(paths, str | os.PathLike | File) else paths:
        is_glob = isinstance(path, str) and not os.path.lexists(path)
        pattern = os.path.expanduser(str(path))  # noqa: PTH111
        expanded += (is_glob and sorted(glob.glob(pattern, recursive=True))) or [path]  # noqa: PTH207
    return list(dict.fromkeys(expanded))


def locate_inputs(paths: Paths, options: InputOptions) -> list[Source]:
    """Locate `paths`. Several documents, or directories of one author each, become a directory."""
    sources = [locate_source(path, options.where_to_get) for path in expand_paths(paths)]
    parts = [source for source in sources if _is_corpus_part(source)]
    if len(parts) < 2:
        return sources
    files = [file for part in parts for file in ([part] if isinstance(part, File) else part.files)]
    root = Path(os.path.commonpath([Path(part.display_path).absolute() for part in parts]))
    files = [
        replace(file, name=Path(file.display_path).absolute().relative_to(root).as_posix())
        for file in files
    ]
    return [Directory(str(root), files), *(each for each in sources if each not in parts)]


def select_input(source: Source, role: Role, options: InputOptions) -> Source:
    """Return the part of `source` for `role`, or all of it if it has no such part."""
    if isinstance(source, File):
        return source
    # In a separate test input, `unknown` is one of the labels, unless it is a PAN problem.
    is_problem = any(map(is_ground_truth, source.files))
    split = select_split(source, role, is_problem if role == "test" else not options.learn_unknown)
    files = [file for file in source.files if not file.is_documentation]
    if split or source.is_parquet_dataset or any("/" in file.name for file in files):
        return unwrap_source(split or source)
    tables = [file for file in files if file.is_table_or_archive]
    # A single text file cannot be a training corpus, so it is a table or accompanies one.
    max_text_files = 1 if role == "train" else 0
    is_one_table = len(files) - len(tables) <= max_text_files and len(tables or files) == 1
    return unwrap_source((tables or files)[0]) if is_one_table else source


def list_training_sources(source: Source, options: InputOptions) -> list[Source]:
    """Return the training part of `source`, or each of its tables if it has no documents."""
    source = select_input(source, "train", options)
    if isinstance(source, File) or len(source.documents) > 1:
        return [source]
    tables = [file for file in source.files if file.is_table_or_archive]
    if (
        len(tables) < 2
        or (source.is_parquet_dataset and any(_PARQUET_PART.search(file.name) for file in tables))
        or any(map(is_ground_truth, tables))
        or _list_bundled_files(source, "test")
    ):
        return [source]
    return [*map(unwrap_source, tables)]


def select_split(directory: Source, role: Role, separates_unknown: bool) -> Directory | None:
    """Return the part of `directory` for `role`, or None if it has no splits.

    With `separates_unknown`, directories and files named like `unknown` are the test input.
    """
    if isinstance(directory, File):
        return None
    if directory.is_parquet_dataset or _list_bundled_files(directory, "train"):
        files = _list_table_parts(directory, "train") and _list_table_parts(directory, role)
        return replace(directory, files=files) if files else None
    names = {file.name.partition("/")[0] for file in directory.files if "/" in file.name}
    training_names = _match_names(names, _TRAINING_SPLIT)
    test_names = _match_names(names, *_EVALUATION_SPLITS)
    if len(training_names) == len(test_names) == 1 and training_names != test_names:
        name = (training_names if role == "train" else test_names)[0]
        note = (
            f"{directory}: {training_names[0]!r} is the training input and "
            f"{test_names[0]!r} the test input; nothing else in it is trained on."
        )
        split = replace(directory.get_subdirectory(name), is_split=True, notes=(note,))
    else:
        unknown_files = [file for file in directory.files if _UNKNOWN_PATH.fullmatch(file.name)]
        if not separates_unknown or len(unknown_files) in (0, len(directory.files)):
            return None
        split = _separate_unknown_files(directory, unknown_files, role)
    ground_truth = next(filter(is_ground_truth, directory.files), None)
    return replace(split, ground_truth=ground_truth) if role == "test" else split


def find_sample_submission(path: str, is_beside: bool) -> File | None:
    """Return the sample submission in the download at `path`, or beside it if `is_beside`."""
    with suppress(UserError):
        if files := _list_bundled_files(locate_source(path), "sample_submission"):
            return files[0]
    suffixes = (".csv", ".zip", ".csv.zip") if is_beside else ()
    siblings = (locate_sibling(path, f"sample_submission{suffix}") for suffix in suffixes)
    return next((sibling for sibling in siblings if isinstance(sibling, File)), None)


def is_unknown_label(labels: pd.Series) -> pd.Series:
    return labels.isin([*filter(_UNKNOWN_LABEL.fullmatch, labels.unique())])


def is_ground_truth(file: File) -> bool:
    return file.is_table_or_archive and bool(_GROUND_TRUTH_FILE.fullmatch(file.name))


def reject_nested_splits(directory: Directory) -> None:
    """Reject train/test directories, which would become labels or leak test data into training."""
    subdirectories = defaultdict(set)
    for directories in {tuple(file.name.split("/")[:-1]) for file in directory.documents}:
        for depth, name in enumerate(directories):
            subdirectories[directories[:depth]].add(name)
    for parent, names in sorted(subdirectories.items()):
        training_splits = _match_names(names, _TRAINING_SPLIT)
        other_splits = _match_names(names, *_EVALUATION_SPLITS)
        has_authors = not parent and tuple(training_splits[:1]) in subdirectories
        if training_splits and (other_splits or has_authors):
            parent_path = "/".join([str(directory).rstrip("/"), *parent])
            split_names = format_names(training_splits + other_splits)
            raise UserError(
                f"{parent_path} contains corpus splits ({split_names}), not authors; train on "
                f"{parent_path}/{training_splits[0]} and pass another split as the test input."
            )


def _match_names(names: Iterable[str], *patterns: re.Pattern[str]) -> list[str]:
    """Return the sorted `names` that match the first of `patterns` to match any."""
    return next(filter(None, (sorted(filter(each.fullmatch, names)) for each in patterns)), [])


def _is_corpus_part(source: Source) -> bool:
    if isinstance(source, File):
        return source.suffix in DOCUMENT_SUFFIXES
    is_flat = not any("/" in file.name or file.is_table for file in source.files)
    return is_flat and not has_author_names(source.documents)


def _list_bundled_files(source: Source, role: str) -> list[File]:
    """Return a competition download's tables for `role`: train, test or sample_submission."""
    files_by_stem: dict[str, File] = {}
    files = source.files if isinstance(source, Directory) else []
    # An extracted file takes precedence over its archive.
    for file in sorted(files, key=lambda file: file.suffix in ARCHIVE_SUFFIXES):
        stem, is_table = file.name.partition(".")[0].lower(), file.is_table_or_archive
        if is_table and "/" not in file.name and _BUNDLED_FILES[role].fullmatch(stem):
            files_by_stem.setdefault(stem, file)
    return [files_by_stem[role]] if role in files_by_stem else list(files_by_stem.values())


def _list_table_parts(directory: Directory, role: Role) -> list[File]:
    """Return a download's tables for `role`, or Parquet parts such as `data/train-00.parquet`."""
    if not directory.is_parquet_dataset:
        return _list_bundled_files(directory, role)
    pattern = _TRAINING_SPLIT if role == "train" else _TEST_SPLIT
    return [
        file
        for file in directory.files
        if any("=" not in part and pattern.fullmatch(part) for part in file.name.split("/"))
    ]


def _separate_unknown_files(directory: Directory, unknown: list[File], role: Role) -> Directory:
    names = sorted({file.name.partition("/")[0] for file in unknown})
    if role == "test":
        if len(names) == 1 and "/" in unknown[0].name:
            return replace(directory.get_subdirectory(names[0]), has_labels=False)
        return replace(directory, files=unknown, has_labels=False)
    note = f"{directory}: the texts in {format_names(names, 5)} {NOT_TRAINED_NOTE}"
    unknown_names = {file.name for file in unknown}
    files = [file for file in directory.files if file.name not in unknown_names]
    return replace(directory, files=files, held_out_files=tuple(unknown), notes=(note,))
