"""Select the training input, the test input and its ground truth in a directory."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import pandas as pd

from author_id.errors import UserError, format_names
from author_id.io.entries import Directory, File

Role = Literal["train", "test"]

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


def select_split(directory: Directory, role: Role, separates_unknown: bool) -> Directory | None:
    """Return the part of `directory` for `role`, or None if it has no splits.

    With `separates_unknown`, directories and files named like `unknown` are the test input.
    """
    if (parts := _list_table_parts(directory, "train")) or directory.is_parquet_dataset:
        files = parts and _list_table_parts(directory, role)
        return replace(directory, files=files) if files else None
    names = {file.name.partition("/")[0] for file in directory.files if "/" in file.name}
    training_names = _match_names(names, _TRAINING_SPLIT)
    test_names = _match_names(names, *_EVALUATION_SPLITS)
    if len(training_names) == len(test_names) == 1 and training_names != test_names:
        name = (training_names if role == "train" else test_names)[0]
        note = (
            f"{directory.display_path}: {training_names[0]!r} is the training input and "
            f"{test_names[0]!r} the test input; nothing else in it is trained on."
        )
        split = replace(directory.get_subdirectory(name), is_split=True, notes=(note,))
    else:
        unknown_files = [file for file in directory.files if _UNKNOWN_PATH.fullmatch(file.name)]
        if not separates_unknown or len(unknown_files) in (0, len(directory.files)):
            return None
        split = _separate_unknown_files(directory, unknown_files, role)
    return replace(split, ground_truth=find_ground_truth(directory)) if role == "test" else split


def is_unknown_label(labels: pd.Series) -> pd.Series:
    return labels.isin([*filter(_UNKNOWN_LABEL.fullmatch, labels.unique())])


def is_ground_truth(file: File) -> bool:
    return file.is_table_or_archive and bool(_GROUND_TRUTH_FILE.fullmatch(file.name))


def find_ground_truth(directory: Directory) -> File | None:
    return next(filter(is_ground_truth, directory.files), None)


def reject_nested_splits(paths: list[list[str]], display_path: str) -> None:
    """Reject train/test directories, which would become labels or leak test data into training."""
    subdirectories = defaultdict(set)
    for directories in {tuple(path[:-1]) for path in paths}:
        for depth, name in enumerate(directories):
            subdirectories[directories[:depth]].add(name)
    for parent, names in sorted(subdirectories.items()):
        training_splits = _match_names(names, _TRAINING_SPLIT)
        other_splits = _match_names(names, *_EVALUATION_SPLITS)
        has_authors = not parent and tuple(training_splits[:1]) in subdirectories
        if training_splits and (other_splits or has_authors):
            parent_path = "/".join([display_path.rstrip("/"), *parent])
            split_names = format_names(training_splits + other_splits)
            raise UserError(
                f"{parent_path} contains corpus splits ({split_names}), not authors; train on "
                f"{parent_path}/{training_splits[0]} and pass another split as the test input."
            )


def _match_names(names: Iterable[str], *patterns: re.Pattern[str]) -> list[str]:
    """Return the sorted `names` that match the first of `patterns` to match any."""
    return next(filter(None, (sorted(filter(each.fullmatch, names)) for each in patterns)), [])


def _list_table_parts(directory: Directory, role: Role) -> list[File]:
    """Return a download's tables for `role`, or Parquet parts such as `data/train-00.parquet`."""
    if not directory.is_parquet_dataset:
        return directory.list_bundled_files(role)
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
    note = f"{directory.display_path}: the texts in {format_names(names, 5)} {NOT_TRAINED_NOTE}"
    unknown_names = {file.name for file in unknown}
    files = [file for file in directory.files if file.name not in unknown_names]
    return replace(directory, files=files, held_out_files=tuple(unknown), notes=(note,))
