"""Authorship verification as a scikit-learn estimator."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from author_id.corpus.documents import as_documents, convert_to_pandas
from author_id.corpus.estimator_input import convert_to_builtin, convert_to_column
from author_id.corpus.pairs import PairInput, Pairs, as_pairs, is_sequence, parse_same
from author_id.errors import UserError
from author_id.persistence.archive import load_verifier, save_verifier
from author_id.utils.conf_source import find_packaged_conf
from author_id.utils.files import Location
from author_id.utils.redaction import redact_parameters
from author_id.verification.decisions import build_decision_table
from author_id.verification.model import FittedVerifier


class Verifier(ClassifierMixin, BaseEstimator):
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

    def __init__(
        self,
        preset: str | None = None,
        env: str | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> None:
        self.preset = preset
        self.env = env
        self.params = params

    def fit(self, X: PairInput, y: Iterable[Any], groups: Iterable[Any] | None = None) -> Self:
        """Calibrate on a reference: texts `X` by authors `y`, or pairs `X` with ground truth `y`.

        Texts with the same value in `groups`, such as the chapters of a book, are one work.
        """
        from author_id.configuration import Configuration, unflatten_keys
        from author_id.pipelines.verify.pipeline import fit_verifier

        preset = {"verification.preset": self.preset} if self.preset else {}
        overrides = unflatten_keys({**convert_to_builtin(self.params or {}), **preset})
        configuration = Configuration(find_packaged_conf(), self.env or "base", overrides)
        reference, classes = _build_reference(X, y, groups)
        section = configuration["parameters"]["verification"]
        return self._set_model(fit_verifier(section, reference, configuration.load), classes)

    def predict_table(self, X: PairInput) -> pd.DataFrame:
        """Return the table that `author-id verify` writes for the (known, questioned) pairs `X`.

        `known` is one text or a list of texts.
        """
        check_is_fitted(self)
        pairs = as_pairs(X)
        return build_decision_table(pairs.table["id"], self.model_.verify(pairs))

    def decision_function(self, X: PairInput) -> np.ndarray:
        """Return the log10 likelihood ratio of each pair; positive supports the same author."""
        return self.predict_table(X)["log10_lr"].to_numpy(copy=True)

    def predict_proba(self, X: PairInput) -> np.ndarray:
        """Return the probabilities of different authors and the same author, at equal priors."""
        probabilities = self.predict_table(X)["probability"].to_numpy()
        return np.column_stack([1 - probabilities, probabilities])

    def predict(self, X: PairInput) -> np.ndarray:
        """Return the more probable class of each pair; `predict_table` marks inconclusive ones."""
        is_same = self.decision_function(X) > 0
        return self.classes_[is_same.astype(int)]

    def save(self, path: Location) -> None:
        """Write the fitted verifier, which `load` and `author-id verify --model` read."""
        check_is_fitted(self)
        arguments = redact_parameters(convert_to_builtin(self.get_params(deep=False)))
        save_verifier(
            path, self.model_, {"classes": self.classes_.tolist(), "arguments": arguments}
        )

    @classmethod
    def load(cls, path: Location, trust: Collection[str] = ()) -> Self:
        """Read a saved verifier; `trust` lists classes from outside the known libraries."""
        model, metadata = load_verifier(path, trust)
        arguments = metadata["arguments"] or {"preset": model.settings.plan.preset}
        return cls(**arguments)._set_model(model, metadata["classes"] or [False, True])

    def _set_model(self, model: FittedVerifier, classes: list[Any]) -> Self:
        self.model_, self.classes_ = model, np.array(classes)
        self.notes_ = list(model.index_.notes_)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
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
