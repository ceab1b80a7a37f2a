"""The attribution pipeline as a scikit-learn classifier."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from author_id.attribution.decisions import NO_LABEL_INDEX
from author_id.attribution.model import FittedPipeline
from author_id.attribution.prediction_table import build_prediction_table
from author_id.attribution.training import validate_specs
from author_id.corpus.documents import Texts, as_documents
from author_id.corpus.estimator_input import (
    GroupBy,
    as_grouped_documents,
    convert_to_builtin,
    convert_to_column,
)
from author_id.corpus.validation import validate_training_documents
from author_id.persistence.archive import load_model, save_model
from author_id.utils.conf_source import find_packaged_conf
from author_id.utils.files import Location
from author_id.utils.redaction import redact_parameters


class Attributor(ClassifierMixin, BaseEstimator):
    """Attributes texts to authors, with the same steps as `kedro run --pipeline=ensemble`.

    In every method, `X` is a list of texts, or a table with a `text` column and any other columns
    that the configured steps read. `group_by` is a value for each text, or the name of a column of
    `X`. Texts with equal values are judged together and give one row, in order of first occurrence.

    Args:
        preset: The name of a preset, or of a single model, in the parameters.
        env: The name of an environment in the package's `conf`, or a directory with a
            `parameters.yml`. Unlike `kedro run`, the default is `base` and not `local`.
        params: Parameters to override, as with `kedro run --params`. Keys may be dotted.

    Attributes:
        classes_: The labels, in the column order of `predict_proba`.
        notes_: Diagnostics from `fit`, such as removed rows and skipped models.
        chain_: The fitted components and ensemble.

    Example:
        >>> model = Attributor().fit(texts, authors, groups=books)
        >>> model.predict(["It was a dark and stormy night."])
        array(['Poe'], dtype='<U9')
        >>> model.save("model.zip")
    """

    def __init__(
        self,
        preset: str = "fast",
        env: str | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> None:
        self.preset = preset
        self.env = env
        self.params = params

    def fit(self, X: Texts, y: Iterable[Any], groups: Iterable[Any] | None = None) -> Self:
        """Fit on texts `X` with labels `y`; texts with equal `groups` values share a fold."""
        # Imported here because they load Kedro, which prediction does not need.
        from author_id.configuration import Configuration, unflatten_keys
        from author_id.pipelines.in_memory import fit_pipeline

        runtime_params = unflatten_keys(
            {"preset": self.preset, **convert_to_builtin(self.params or {})}
        )
        configuration = Configuration(find_packaged_conf(), self.env or "base", runtime_params)
        validate_specs(configuration.plan)
        documents = as_documents(X)
        raw_labels = convert_to_column(y, "y", len(documents))
        # Equal values, such as 1 and 1.0, must become the same string.
        canonical_labels = {label: label for label in reversed(raw_labels.dropna().tolist())}
        raw_labels = pd.Series([*map(canonical_labels.get, raw_labels)], dtype=object)
        documents["label"] = raw_labels.astype("str")
        if groups is not None:
            documents["group"] = convert_to_column(groups, "groups", len(documents)).astype("str")
        options = configuration.plan.training
        pipeline, self.notes_ = fit_pipeline(
            configuration.plan,
            validate_training_documents(
                documents, options.profile, options.closed_set, merge_labels=False
            ),
            configuration.load_resources(),
        )
        raw_by_text = dict(zip(documents["label"], raw_labels.tolist(), strict=True))
        classes = [raw_by_text.get(label, label) for label in pipeline.labels]
        return self._set_pipeline(pipeline, classes)

    def predict_proba(self, X: Texts, group_by: GroupBy = None) -> np.ndarray:
        """Return the probabilities of shape (texts, classes), in the order of `classes_`."""
        check_is_fitted(self)
        return self.chain_.predict_proba(as_grouped_documents(X, group_by))[:, self.label_indices_]

    def predict(self, X: Texts, open_set: bool = False, group_by: GroupBy = None) -> np.ndarray:
        """Return each text's label; with `open_set`, "<unknown>" if no known author matches.

        An empty text gets "", or None if the labels are not strings.
        """
        check_is_fitted(self)
        decisions = self.chain_.predict(as_grouped_documents(X, group_by), open_set)
        classes = self.classes_[np.argsort(self.label_indices_)].tolist()
        predicted = decisions.get_predicted_labels(classes)
        is_empty = decisions.label_indices == NO_LABEL_INDEX
        if self.classes_.dtype.kind == "U":
            predicted[is_empty] = ""
        elif is_empty.any():
            return predicted
        return predicted if open_set else predicted.astype(self.classes_.dtype)

    def score(self, X: Texts, y: Iterable[Any], sample_weight: Any = None) -> float:
        """Return the accuracy of `predict`; an empty text counts as an error."""
        predicted = self.predict(X)
        is_correct = convert_to_column(y, "y", len(predicted)).to_numpy() == predicted
        return float(np.average(is_correct, weights=sample_weight))

    def predict_table(
        self, X: Texts, open_set: bool = False, group_by: GroupBy = None
    ) -> pd.DataFrame:
        """Return the table that `author-id predict` writes, with a row for each text.

        `p_<label>` are shares among the known labels. `confidence` is the probability that
        `predicted` is correct, allowing for an author outside them. With `open_set`, `predicted`
        may be "<unknown>", and the last column is `unknown_probability`. An empty text has the
        prior, and a missing value in `predicted`.
        """
        check_is_fitted(self)
        table = build_prediction_table(self.chain_, as_grouped_documents(X, group_by), open_set)
        labels = np.array(self.chain_.labels, object)[self.label_indices_]
        classes = dict(zip(labels, self.classes_.tolist(), strict=True))
        predicted = [
            classes.get(label, label)
            for label in table["predicted"].to_numpy(object, na_value=None)
        ]
        # A missing value would otherwise turn integer labels into floats.
        return table.assign(
            predicted=pd.Series(predicted, dtype=object if None in predicted else None)
        )

    def save(self, path: Location) -> None:
        """Write the model archive to `path`, a local path or an fsspec URL."""
        check_is_fitted(self)
        classes = self.classes_[np.argsort(self.label_indices_)].tolist()
        are_numeric = all(isinstance(label, int | float) for label in classes)
        arguments = redact_parameters(convert_to_builtin(self.get_params(deep=False)))
        save_model(
            path, self.chain_, {"classes": classes if are_numeric else None, "arguments": arguments}
        )

    @classmethod
    def load(cls, path: Location, trust: Collection[str] = ()) -> Self:
        """Read a model archive; `trust` lists the paths of further classes that it may use."""
        pipeline, metadata = load_model(path, trust)
        # A run's model has no constructor arguments, so its plan provides equivalent ones.
        arguments = metadata["arguments"] or {
            "preset": pipeline.plan.preset,
            "params": pipeline.plan.export_parameters(),
        }
        return cls(**arguments)._set_pipeline(pipeline, metadata["classes"] or pipeline.labels)

    def _set_pipeline(self, pipeline: FittedPipeline, classes: list[Any]) -> Self:
        # The pipeline sorts labels as strings, but scikit-learn expects 2 before 10.
        has_mixed_types = len({isinstance(label, str) for label in classes}) > 1
        labels = np.array(pipeline.labels if has_mixed_types else classes)
        self.chain_, self.label_indices_ = pipeline, np.argsort(labels)
        self.classes_ = labels[self.label_indices_]
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
