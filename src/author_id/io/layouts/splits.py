"""Select the training input, the test input and its ground truth in a directory."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import chain
from typing import Literal

import pandas as pd

from author_id.errors import UserError, format_names
from author_id.io.entries import Directory, File

Role = Literal["train", "test"]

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
_UNKNOWN_LABEL = re.compile(rf"\W*({_UNKNOWN_WORDS})([\W_]*(\d+|author))?\W*", re.IGNORECASE)
_UNKNOWN_FILE = re.compile(rf"({_UNKNOWN_WORDS})\d*(_.*| - .*|\.\w+)", re.IGNORECASE)
_GROUND_TRUTH_FILE = re.compile(r"(ground.?truth|truth|answers|solution)\.\w+", re.IGNORECASE)


def select_split(directory: Directory, role: Role, separates_unknown: bool) -> Directory | None:
    """Return the part of `directory` for `role`, or None if it has no splits.

    With `separates_unknown`, directories and files named like `unknown` are the test input.
    """
    if directory.is_parquet_dataset:
        return _select_parquet_parts(directory, role)
    if directory.list_bundled_files("train"):
        files = directory.list_bundled_files(role)
        return replace(directory, files=files) if files else None
    names = sorted({file.name.partition("/")[0] for file in directory.files if "/" in file.name})
    training_names = [*filter(_TRAINING_SPLIT.fullmatch, names)]
    unknown_names = [*filter(_UNKNOWN_DIRECTORY.fullmatch, names)]
    test_names = (
        [*filter(_TEST_SPLIT.fullmatch, names)]
        or unknown_names
        or [*filter(_VALIDATION_SPLIT.fullmatch, names)]
    )
    if len(training_names) == len(test_names) == 1 and training_names != test_names:
        name = (training_names if role == "train" else test_names)[0]
        note = (
            f"{directory.display_path}: {training_names[0]!r} is the training input and "
            f"{test_names[0]!r} the test input; nothing else in it is trained on."
        )
        split = replace(directory.get_subdirectory(name), is_split=True, notes=(note,))
    else:
        unknown_files = [file for file in directory.files if _is_unknown(file, unknown_names)]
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
    patterns = (_TEST_SPLIT, _VALIDATION_SPLIT, _UNKNOWN_DIRECTORY)
    for parent, names in sorted(subdirectories.items()):
        training_splits = sorted(filter(_TRAINING_SPLIT.fullmatch, names))
        evaluation_splits = sorted(
            name for name in names if any(pattern.fullmatch(name) for pattern in patterns)
        )
        if training_splits and (
            evaluation_splits or (not parent and (training_splits[0],) in subdirectories)
        ):
            parent_path = "/".join([display_path.rstrip("/"), *parent])
            split_names = format_names(chain(training_splits, evaluation_splits))
            raise UserError(
                f"{parent_path} contains corpus splits ({split_names}), not authors; train on "
                f"{parent_path}/{training_splits[0]} and pass another split as the test input."
            )


def _is_unknown(file: File, unknown_directory_names: list[str]) -> bool:
    name, slash, _ = file.name.partition("/")
    return name in unknown_directory_names if slash else bool(_UNKNOWN_FILE.fullmatch(name))


def _separate_unknown_files(directory: Directory, unknown: list[File], role: Role) -> Directory:
    names = sorted({file.name.partition("/")[0] for file in unknown})
    if role == "test":
        has_one_directory = len(names) == 1 and "/" in unknown[0].name
        split = (
            directory.get_subdirectory(names[0])
            if has_one_directory
            else replace(directory, files=unknown)
        )
        return replace(split, has_labels=False)
    note = (
        f"{directory.display_path}: the texts in {format_names(names, 5)} are not trained on; to "
        "learn them as a label, set input.learn_unknown=true."
    )
    unknown_names = {file.name for file in unknown}
    files = [file for file in directory.files if file.name not in unknown_names]
    return replace(directory, files=files, held_out_files=tuple(unknown), notes=(note,))


def _select_parquet_parts(directory: Directory, role: Role) -> Directory | None:
    """Select parts such as `train-00000-of-00002.parquet` or `train/0.parquet`, or else all."""

    def select_parts(pattern: re.Pattern[str]) -> list[File]:
        return [
            file
            for file in directory.parquet_files
            if any("=" not in part and pattern.fullmatch(part) for part in file.name.split("/"))
        ]

    training_parts = select_parts(_TRAINING_SPLIT)
    parts = training_parts if role == "train" else select_parts(_TEST_SPLIT)
    return replace(directory, files=parts) if training_parts and parts else None
