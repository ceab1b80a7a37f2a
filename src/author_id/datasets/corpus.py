"""Read-only datasets for the raw inputs of a run."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import pandas as pd
from kedro.io import AbstractDataset, DatasetError

from author_id.datasets.table_source import TableSource
from author_id.errors import UserError
from author_id.io.catalog_sources import convert_paths, has_configured_test
from author_id.io.entries import Directory, File
from author_id.io.layouts.splits import Role
from author_id.io.layouts.training_sources import Paths
from author_id.io.options import Columns, InputOptions
from author_id.io.reading import (
    detect_training_columns,
    iter_documents,
    list_source_paths,
    read_documents,
    read_test_documents,
)
from author_id.io.sample import list_sample_files, load_sample_documents
from author_id.io.sources import find_sample_submission, locate_source, unwrap_source
from author_id.io.tables.batches import read_table
from author_id.utils.diagnostics import add_notes
from author_id.utils.redaction import redact_parameters

type Source = str | list[str] | TableSource | None
type BatchReader = Callable[[dict[str, Any]], Iterable[pd.DataFrame]]


class RawInput(AbstractDataset[None, pd.DataFrame]):
    """Base class of the raw inputs, which share arguments because their paths are interdependent.

    Args:
        train: The path, URL or glob of the training input, a list of those, or the catalog entry
            of a DataFrame; None selects the sample corpus.
        test: The same for the test input; None uses the test file in `train`, if any.
        answers: The path or URL of a table with the true labels of the test input.
        options: The `input` parameters; see `InputOptions`.
        metadata: Arbitrary metadata, which Kedro ignores.

    Attributes:
        metadata: The `metadata` argument.
    """

    def __init__(
        self,
        train: str | int | list[str] | Mapping[str, Any] | None = None,
        test: str | int | Mapping[str, Any] | None = None,
        answers: str | int | None = None,
        options: Mapping[str, Any] | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        self._train, self._test = _parse_source("raw_train", train), _parse_source("raw_test", test)
        self._test_source = self._train if test is None else self._test
        self._answers = None if answers is None else str(answers)
        self._detect_test = partial(has_configured_test, train, test, options)
        self._options = InputOptions.from_parameters(options)
        self.metadata = metadata

    def sources(self) -> list[str]:
        """Return the paths of the files and directories that `load` reads."""
        raise NotImplementedError

    def get_settings(self) -> Any:
        """Return the values, other than the contents of `sources`, that determine `load`."""
        return *map(_identify, (self._train, self._test)), self._answers, self._options.model_dump()

    def save(self, data: None) -> None:
        raise DatasetError("Raw inputs are read-only.")

    def _list_paths(self, path: Source, role: Role) -> list[str]:
        """Return the paths read for `role`, which exclude other files in a download directory."""
        if path is None or isinstance(path, TableSource):
            return []
        hint = self._options.where_to_get if path == self._train else None
        return list_source_paths(
            path, role, self._options.model_copy(update={"where_to_get": hint})
        )

    def _describe(self) -> dict[str, Any]:
        paths = {"train": self._train, "test": self._test, "answers": self._answers}
        return {
            name: path.name if isinstance(path, TableSource) else redact_parameters(path)
            for name, path in paths.items()
            if path
        }


class TrainingInput(RawInput):
    """Loads labelled documents from `train`, or the sample corpus if `train` is None.

    See `RawInput` for the arguments and attributes.

    Example:
        >>> documents = TrainingInput(train="train.csv", options={"label": "author"}).load()
    """

    def sources(self) -> list[str]:
        if self._train is None:
            return [*map(str, list_sample_files(held_out=False))]
        return self._list_paths(self._train, "train")

    def get_settings(self) -> Any:
        """Return the settings without `test`, so that a new test input does not retrain."""
        return (
            _identify(self._train),
            self._options.model_dump(),
            self._has_ground_truth_without_test(),
        )

    def _has_ground_truth_without_test(self) -> bool:
        return self._answers is not None and not self._detect_test()

    def load(self) -> pd.DataFrame:
        if self._has_ground_truth_without_test():
            raise UserError("`answers` is set but there is no test input; set it with --test.")
        if self._train is None:
            return load_sample_documents()
        return read_documents(_resolve_source(self._train), self._options, labelled=True)


class TestInput(RawInput):
    """Loads the documents to predict, with a `label` column if the input has labels.

    See `RawInput` for the arguments and attributes.

    Example:
        >>> documents = TestInput(train="train.csv", test="test.csv").load()
    """

    def sources(self) -> list[str]:
        if self._test_source is None:
            return [*map(str, list_sample_files(held_out=True))]
        # The training table's columns decide the test table's.
        return self._list_paths(self._train, "train") + self._list_paths(self._test_source, "test")

    def load(self) -> pd.DataFrame:
        columns = self._train and detect_training_columns(
            _resolve_source(self._train), self._options
        )
        return self._read(columns or None, with_labels=True)

    def _read(self, columns: Columns | None, with_labels: bool) -> pd.DataFrame:
        if self._test_source is None:
            return load_sample_documents(held_out=True)
        options = self._options.derive_test_options(columns)
        return read_test_documents(
            _resolve_source(self._test_source), options, self._test is None, with_labels
        )


class PredictionInput(TestInput):
    """Loads a function that reads the test input with a saved model's input options.

    See `RawInput` for the arguments and attributes.

    Example:
        >>> read = PredictionInput(test="new.csv").load()
        >>> batches = read(pipeline.input_options)
    """

    def sources(self) -> list[str]:
        return super().sources() if self._test is None else self._list_paths(self._test, "test")

    def get_settings(self) -> Any:
        """Return the settings without `train` if `test` is set, since it may no longer exist."""
        return _identify(self._test_source), self._options.model_dump()

    def load(self) -> BatchReader:  # type: ignore[override]
        if not self._detect_test():
            raise UserError("There is nothing to predict; name the texts with --params test=PATH.")

        def read_with_options(training_options: dict[str, Any]) -> Iterable[pd.DataFrame]:
            columns = InputOptions.from_parameters(training_options).trained_on
            if isinstance(self._test, str):
                return iter_documents(self._test, self._options.derive_test_options(columns))
            return [self._read(columns, with_labels=False)]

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
        source = locate_source(self._answers)
        if isinstance(source, Directory):
            raise UserError(
                f"{source.display_path} is a directory; set `answers` to a table of ids and labels."
            )
        return read_table(source, InputOptions(encoding=self._options.encoding))


class SampleSubmissionInput(RawInput):
    """Loads the sample submission in a download or next to `test`, or else an empty table.

    See `RawInput` for the arguments and attributes.

    Example:
        >>> sample_submission = SampleSubmissionInput(train="download.zip").load()
    """

    def sources(self) -> list[str]:
        return [*filter(None, [self.get_settings()])]

    def get_settings(self) -> Any:
        """Return the path of the sample submission, or of the archive that contains it."""
        if not isinstance(self._test_source, str):
            return None
        return find_sample_submission(self._test_source, is_beside=self._test is not None)

    def load(self) -> pd.DataFrame:
        try:
            source = locate_source(path) if (path := self.get_settings()) else None
            if isinstance(source, Directory):
                source = unwrap_source(source.list_bundled_files("sample_submission")[0])
            if isinstance(source, File):
                return read_table(source, InputOptions(header=True))
        except UserError as error:
            # This file is optional and auto-detected, so an invalid one must not stop the run.
            return add_notes(pd.DataFrame(), f"The sample submission is not used: {error}")
        return pd.DataFrame()


def _parse_source(name: str, value: Any) -> Source:
    return TableSource(name, value) if isinstance(value, Mapping) else convert_paths(value)


def _resolve_source(source: str | list[str] | TableSource) -> Paths:
    return source.get_file() if isinstance(source, TableSource) else source


def _identify(source: Source) -> str | list[str] | None:
    return source.compute_hash() if isinstance(source, TableSource) else source
