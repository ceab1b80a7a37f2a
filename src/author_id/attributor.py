"""The attribution pipeline as a scikit-learn classifier."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from author_id.attribution.decisions import NO_LABEL_INDEX
from author_id.attribution.model import FittedPipeline
from author_id.attribution.prediction_table import build_prediction_table
from author_id.attribution.training import validate_specs
from author_id.corpus.documents import Texts, as_documents
from author_id.corpus.estimator_input import (
    GroupBy,
    as_grouped_documents,
    convert_to_column,
)
from author_id.corpus.validation import validate_training_documents
from author_id.estimator import TextEstimator
from author_id.persistence.archive import load_model, save_model


@dataclass(repr=False, eq=False)
class Attributor(TextEstimator):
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

    _save_archive, _load_archive = save_model, load_model

    preset: str = "fast"
    env: str | None = None
    params: Mapping[str, Any] | None = None

    def fit(self, X: Texts, y: Iterable[Any], groups: Iterable[Any] | None = None) -> Self:
        """Fit on texts `X` with labels `y`; texts with equal `groups` values share a fold."""
        # Imported here because it loads Kedro, which prediction does not need.
        from author_id.pipelines.in_memory import fit_pipeline

        configuration = self._load_configuration({"preset": self.preset, **(self.params or {})})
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
        return self._set_model(pipeline, classes)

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
        predicted = decisions.get_predicted_labels(self._get_classes_in_model_order())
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
        classes = dict(zip(self.chain_.labels, self._get_classes_in_model_order(), strict=True))
        predicted = [
            classes.get(label, label)
            for label in table["predicted"].to_numpy(object, na_value=None)  # type: ignore[call-overload]
        ]
        # A missing value would otherwise turn integer labels into floats.
        return table.assign(
            predicted=pd.Series(predicted, dtype=object if None in predicted else None)
        )

    def _get_classes_in_model_order(self) -> list[Any]:
        return self.classes_[np.argsort(self.label_indices_)].tolist()

    def _get_model(self) -> tuple[FittedPipeline, list[Any] | None]:
        classes = self._get_classes_in_model_order()
        are_numeric = all(isinstance(label, int | float) for label in classes)
        return self.chain_, classes if are_numeric else None

    def _set_model(self, model: FittedPipeline, classes: list[Any] | None) -> Self:
        # The pipeline sorts labels as strings, but scikit-learn expects 2 before 10.
        has_one_type = len({isinstance(label, str) for label in classes or []}) == 1
        labels = np.array(classes if has_one_type else model.labels)
        self.chain_, self.label_indices_ = model, np.argsort(labels)
        self.classes_ = labels[self.label_indices_]
        return self

    @staticmethod
    def _infer_arguments(model: FittedPipeline) -> dict[str, Any]:
        return {"preset": model.plan.preset, "params": model.plan.export_parameters()}
