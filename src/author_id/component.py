"""Base classes of the built-in transformers and ensemble members."""

from inspect import signature
from typing import Any, Self


class Component:
    """An estimator whose state is its constructor arguments and fitted attributes (`name_`).

    Store each constructor argument in an attribute of the same name. Attributes with a leading
    underscore are caches, and are never saved. The class implements scikit-learn's estimator
    protocol without `BaseEstimator`, whose import takes longer than a prediction.

    Example:
        >>> class Threshold(Component):
        ...     def __init__(self, limit=0.5):
        ...         self.limit = limit
        >>> Threshold().set_params(limit=0.9)
        Threshold(limit=0.9)
    """

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor arguments; `deep` exists for scikit-learn and is ignored."""
        return {name: getattr(self, name) for name in signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        """Set constructor arguments, raising TypeError for an unknown name."""
        signature(type(self)).bind_partial(**params)
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.base import BaseEstimator

        return BaseEstimator().__sklearn_tags__()

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({arguments})"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def validate_state(self) -> None:
        """Raise ValueError if the state loaded from a model archive is inconsistent."""

    def validate_input(self, X: Any) -> None:
        """Raise `InvalidStateError` if the loaded state does not match the dimensions of `X`.

        This runs before a loaded component's first use, and detects mismatches between components.
        """

    def _clear_caches(self) -> None:
        self.__dict__ = self.__getstate__()


class Transformer(Component):
    """An unsupervised step: a cleaner, a tokenizer or a featurizer.

    Subclasses implement `transform`, and also `fit` if they learn from the training texts. The
    `resources` of a component spec, such as `glossary`, are passed to `fit` as keyword arguments.

    Example:
        >>> class Lowercase(Transformer):
        ...     def transform(self, X):
        ...         return X.rewrite(str.lower)
        >>> Lowercase().fit_transform(Tokens.from_lists([["The", "Sea"]])).to_lists()
        [['the', 'sea']]
    """

    def fit(self, X: Any, y: None = None) -> Self:
        """Learn from the training input `X` and return `self`; `y` is always None."""
        return self

    def transform(self, X: Any) -> Any:
        """Return the output for `X`, without modifying `X`."""
        raise NotImplementedError

    def fit_transform(self, X: Any, y: None = None, **resources: Any) -> Any:
        """Call `fit` with `X` and `resources`, then transform `X`."""
        return self.fit(X, **resources).transform(X)


class OnePassTransformer(Transformer):
    """A transformer that learns in `fit_transform`, because fitting computes the output anyway."""

    def fit(self, X: Any, y: None = None) -> Self:
        self.fit_transform(X)
        return self


def adapt_input(estimator: Any, X: Any) -> Any:
    """Return passages or tokens as strings if `estimator` starts with a scikit-learn vectorizer."""
    if isinstance(estimator, Component) or not _starts_with_vectorizer(estimator):
        return X
    if hasattr(X, "to_lists"):
        return [" ".join(tokens) for tokens in X.to_lists()]
    return X["text"].tolist() if hasattr(X, "columns") else X


def _starts_with_vectorizer(estimator: Any) -> bool:
    # A ColumnTransformer is not unwrapped, since it selects the column itself.
    for attribute in ("steps", "transformer_list", "estimators"):
        match getattr(estimator, attribute, None):
            case [(_, first), *_]:
                return _starts_with_vectorizer(first)
    if (wrapped := getattr(estimator, "estimator", None)) is not None:
        return _starts_with_vectorizer(wrapped)
    return hasattr(estimator, "build_analyzer")
