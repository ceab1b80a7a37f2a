"""Authorship verification as a scikit-learn estimator."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from author_id.corpus.documents import as_documents, convert_to_pandas
from author_id.corpus.estimator_input import GroupBy, convert_to_column, convert_to_series
from author_id.corpus.pairs import PairInput, Pairs, as_pairs, is_sequence, parse_same
from author_id.errors import UserError
from author_id.estimator import TextEstimator
from author_id.persistence.archive import load_verifier, save_verifier
from author_id.verification.model import FittedVerifier


@dataclass(repr=False, eq=False)
class Verifier(TextEstimator):
    """Estimates whether a questioned text is by the author of some known texts.

    Args:
        preset: The name of a verification preset or model; None uses the configured one.
        env: The name of an environment in the package's `conf`, or a directory with a
            `parameters.yml`.
        params: Parameters to override, as in `{"verification.min_ratio": 10}`.

    Attributes:
        classes_: The labels for different authors and for the same author. They are False and
            True, unless `fit` received pairs with other labels.
        notes_: Diagnostics from `fit`, such as skipped reference texts.
        model_: The fitted components and calibration trials.

    Example:
        >>> verifier = Verifier().fit(reference_texts, reference_authors)
        >>> verifier.predict_table([(known_texts, questioned_text)])["decision"].tolist()
        ['same']
    """

    _save_archive, _load_archive = save_verifier, load_verifier

    preset: str | None = None
    env: str | None = None
    params: Mapping[str, Any] | None = None

    def fit(self, X: PairInput, y: Iterable[Any], groups: Iterable[Any] | None = None) -> Self:
        """Calibrate on a reference: texts `X` by authors `y`, or pairs `X` with ground truth `y`.

        Texts with the same value in `groups`, such as the chapters of a book, are one work.
        """
        from author_id.pipelines.verify.pipeline import fit_verifier

        preset = {"verification.preset": self.preset} if self.preset else {}
        configuration = self._load_configuration({**(self.params or {}), **preset})
        reference, classes = _build_reference(X, y, groups)
        section = configuration["parameters"]["verification"]
        return self._set_model(fit_verifier(section, reference, configuration.load), classes)

    def predict_table(self, X: PairInput, group_by: GroupBy = None) -> pd.DataFrame:
        """Return the table that `author-id verify` writes for the (known, questioned) pairs `X`.

        Each side is one text or a list of texts. `group_by` is a column of `X`, or a value for
        each pair; pairs with the same value and known texts give one row.
        """
        check_is_fitted(self)
        pairs = as_pairs(X := convert_to_pandas(X))
        if group_by is not None:
            pairs.table["group_by"] = convert_to_series(X, group_by, len(pairs.table))
        return self.model_.verify(pairs).to_table()

    def decision_function(self, X: PairInput, group_by: GroupBy = None) -> np.ndarray:
        """Return the log10 likelihood ratio of each pair; positive supports the same author."""
        return self.predict_table(X, group_by)["log10_lr"].to_numpy(copy=True)

    def predict_proba(self, X: PairInput, group_by: GroupBy = None) -> np.ndarray:
        """Return the probabilities of different authors and the same author, at equal priors."""
        probabilities = self.predict_table(X, group_by)["probability"].to_numpy()
        return np.column_stack([1 - probabilities, probabilities])

    def predict(self, X: PairInput, group_by: GroupBy = None) -> np.ndarray:
        """Return the more probable class of each pair; `predict_table` marks inconclusive ones."""
        is_same = self.decision_function(X, group_by) > 0
        return self.classes_[is_same.astype(int)]

    def _get_model(self) -> tuple[FittedVerifier, list[Any]]:
        return self.model_, self.classes_.tolist()

    @staticmethod
    def _infer_arguments(model: FittedVerifier) -> dict[str, Any]:
        return {"preset": model.settings.plan.preset}

    def _set_model(self, model: FittedVerifier, classes: list[Any] | None) -> Self:
        self.model_, self.classes_ = model, np.array(classes or [False, True])
        self.notes_ = list(model.index_.notes_)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _build_reference(
    X: PairInput, y: Iterable[Any], groups: Iterable[Any] | None
) -> tuple[Pairs, list[Any]]:
    """Return the reference, and the labels for different authors and the same author."""
    X = convert_to_pandas(X)
    if isinstance(X, pd.DataFrame):
        has_pairs = "known" in X or "questioned" in X
    else:
        X = list(X) if is_sequence(X) else X
        has_pairs = isinstance(X, list) and any(map(is_sequence, X))
    if not has_pairs:
        documents = as_documents(X)
        documents["label"] = convert_to_column(y, "y", len(documents)).astype("str")
        if groups is not None:
            documents["group"] = convert_to_column(groups, "groups", len(documents)).astype("str")
        return Pairs.from_corpus(documents), [False, True]
    if groups is not None:
        raise UserError("`groups` applies to a reference of texts, but X holds pairs; omit it.")
    pairs = as_pairs(X)
    labels = convert_to_column(y, "y", len(pairs.table))
    same = parse_same(labels, "`y`")
    by_class = dict(zip(same.tolist(), labels, strict=True))
    classes = [by_class.get(value, value) for value in (False, True)]
    return Pairs(pairs.documents, pairs.table.assign(same=same)), classes
