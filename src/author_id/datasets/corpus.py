"""Read-only datasets for the raw inputs of a run."""

from collections.abc import Callable, Iterable, Mapping
from copy import replace
from functools import cached_property, partial
from io import BytesIO
from typing import Any

import pandas as pd
from kedro.io import AbstractDataset

from author_id.datasets.bases import InputDataset
from author_id.errors import UserError
from author_id.io import reading
from author_id.io.entries import File
from author_id.io.layouts.ground_truth import read_answers
from author_id.io.layouts.splits import Role, convert_paths, find_sample_submission
from author_id.io.options import InputOptions
from author_id.io.sample import list_sample_files, load_sample_documents
from author_id.io.sources import locate_source
from author_id.io.tables.batches import read_table
from author_id.utils.diagnostics import add_notes

type Input = str | list[str] | File | None
type BatchReader = Callable[[dict[str, Any]], Iterable[pd.DataFrame]]


class RawInput(InputDataset[pd.DataFrame]):
    """Base class of the raw inputs, which share arguments because their paths are interdependent.

    Args:
        train: The path, URL or glob of the training input, a list of those, or the catalog entry
            of a DataFrame; None selects the sample corpus.
        test: The same for the test input; None uses the test file in `train`, if any.
        answers: The path or URL of a table with the true labels of the test input.
        options: The `input` parameters; see `InputOptions`.
    """

    def __init__(
        self,
        train: str | int | list[str] | Mapping[str, Any] | None = None,
        test: str | int | Mapping[str, Any] | None = None,
        answers: str | int | None = None,
        options: Mapping[str, Any] | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        self._inputs, self._is_bundled = {"train": train, "test": test}, test is None
        self._answers = None if answers is None else str(answers)
        self._detect_test = partial(reading.has_test_input, train, test, options)
        self._options = InputOptions.from_parameters(options)
        # A catalog entry may have credentials under any key.
        locations = {
            name: f"raw_{name}" if isinstance(path, Mapping) else path
            for name, path in self._inputs.items()
        }
        super().__init__({**locations, "answers": self._answers}, metadata)

    @cached_property
    def _train(self) -> Input:
        return _load_source("raw_train", self._inputs["train"])

    @cached_property
    def _test(self) -> Input:
        """The input that contains the test texts, which is `train` if `test` is not set."""
        return self._train if self._is_bundled else _load_source("raw_test", self._inputs["test"])

    def get_settings(self) -> Any:
        """Return the values, other than the contents of `sources`, that determine `load`."""
        return *map(_identify, (self._train, self._test)), self._answers, self._options.model_dump()

    def _list_paths(self, path: Input, role: Role) -> list[str]:
        """Return the paths read for `role`, which exclude other files in a download directory."""
        if path is None:
            return [*map(str, list_sample_files(held_out=role == "test"))]
        is_train = role == "train" or self._is_bundled
        options = self._options if is_train else replace(self._options, where_to_get=None)
        return [] if isinstance(path, File) else reading.list_source_paths(path, role, options)


class TrainingInput(RawInput):
    """Loads labelled documents from `train`, or the sample corpus if `train` is None.

    See `RawInput` for the arguments and attributes.

    Example:
        >>> documents = TrainingInput(train="train.csv", options={"label": "author"}).load()
    """

    def sources(self) -> list[str]:
        return self._list_paths(self._train, "train")

    def get_settings(self) -> Any:
        """Return the settings without `test`, so that a new test input does not retrain."""
        return _identify(self._train), self._options.model_dump(), self._has_unused_answers()

    def _has_unused_answers(self) -> bool:
        return self._answers is not None and not self._detect_test()

    def load(self) -> pd.DataFrame:
        if self._has_unused_answers():
            raise UserError("`answers` is set but there is no test input; set it with --test.")
        if self._train is None:
            return load_sample_documents()
        return reading.read_documents(self._train, self._options, labelled=True)


class TestInput(RawInput):
    """Loads the documents to predict, with a `label` column if the input has labels.

    See `RawInput` for the arguments and attributes.

    Example:
        >>> documents = TestInput(train="train.csv", test="test.csv").load()
    """

    def sources(self) -> list[str]:
        # The training table's columns decide the test table's.
        training_paths = self._list_paths(self._train, "train") if self._train else []
        return training_paths + self._list_paths(self._test, "test")

    def load(self) -> pd.DataFrame:
        train = self._train
        columns = reading.detect_training_columns(train, self._options) if train else None
        return self._read(self._options.derive_test_options(columns), with_labels=True)

    def _read(self, options: InputOptions, with_labels: bool) -> pd.DataFrame:
        if self._test is None:
            return load_sample_documents(held_out=True)
        return reading.read_test_documents(self._test, options, self._is_bundled, with_labels)


class PredictionInput(TestInput):
    """Loads a function that reads the test input with a saved model's input options.

    See `RawInput` for the arguments and attributes.

    Example:
        >>> read = PredictionInput(test="new.csv").load()
        >>> batches = read(pipeline.input_options)
    """

    def sources(self) -> list[str]:
        return super().sources() if self._is_bundled else self._list_paths(self._test, "test")

    def get_settings(self) -> Any:
        """Return the settings without `train` if `test` is set, since it may no longer exist."""
        return _identify(self._test), self._options.model_dump()

    def load(self) -> BatchReader:  # type: ignore[override]
        if not self._detect_test():
            raise UserError("There is nothing to predict; name the texts with --params test=PATH.")

        def read_with_options(training_options: dict[str, Any]) -> Iterable[pd.DataFrame]:
            columns = InputOptions.from_parameters(training_options).trained_on
            options = self._options.derive_test_options(columns)
            if isinstance(self._test, str) and not self._is_bundled:
                return reading.iter_documents(self._test, options)
            return [self._read(options, with_labels=False)]

        return read_with_options


class AnswersInput(RawInput):
    """Loads the ground truth in `answers` as strings, or an empty table if that is None.

    See `RawInput` for the arguments and attributes.

    Example:
        >>> ground_truth = AnswersInput(answers="answers.csv").load()
    """

    def sources(self) -> list[str]:
        if self._answers is None:
            return []
        locate_source(self._answers)  # Reports a missing file before it is hashed.
        return [self._answers]

    def get_settings(self) -> Any:
        return self._answers, self._options.encoding

    def load(self) -> pd.DataFrame:
        if self._answers is None:
            return pd.DataFrame()
        return read_answers(self._answers, self._options)


class SampleSubmissionInput(RawInput):
    """Loads the sample submission in a download or next to `test`, or else an empty table.

    See `RawInput` for the arguments and attributes.

    Example:
        >>> sample_submission = SampleSubmissionInput(train="download.zip").load()
    """

    def sources(self) -> list[str]:
        """Return the path of the sample submission, or of the archive that contains it."""
        return [file.location or str(self._test)] if (file := self._find_file()) else []

    def get_settings(self) -> Any:
        """Return None, since the content of `sources` alone determines `load`."""

    def load(self) -> pd.DataFrame:
        file, options = self._find_file(), InputOptions(header=True)
        try:
            return read_table(locate_source(file), options) if file else pd.DataFrame()
        except UserError as error:
            # This file is optional and auto-detected, so an invalid one must not stop the run.
            return add_notes(pd.DataFrame(), f"The sample submission is not used: {error}")

    def _find_file(self) -> File | None:
        path = self._inputs["train" if self._is_bundled else "test"]
        if isinstance(path, Mapping) or not isinstance(self._test, str):
            return None
        return find_sample_submission(self._test, is_beside=not self._is_bundled)


def _load_source(name: str, value: Any) -> Input:
    """Return the paths in `value`, or the table of a catalog entry as a Parquet file in memory."""
    if not isinstance(value, Mapping):
        return convert_paths(value)
    table: Any = AbstractDataset.from_config(name, dict(value)).load()
    if not isinstance(table, pd.DataFrame):
        raise UserError(
            f"The dataset {name!r} loads a {type(table).__name__}; give it a `type` that "
            "loads one pandas DataFrame, such as pandas.ParquetDataset."
        )
    # A named index is a column, such as the ids from `index_col`.
    has_index_column = any(table.index.names) and not {*table.index.names} & {*table.columns}
    table = table.reset_index(drop=not has_index_column).rename(columns=str)
    # Parquet cannot store a column of mixed types.
    mixed_columns = [column for column, dtype in table.dtypes.items() if dtype == "object"]
    data = table.astype(dict.fromkeys(mixed_columns, "str")).to_parquet(compression=None)
    return File(f"{name}.parquet", name, len(data), partial(BytesIO, data))


def _identify(source: Input) -> str | list[str] | None:
    return source.compute_sha256() if isinstance(source, File) else source
