"""The parts that `Attributor` and `Verifier` share: configuration and model archives."""

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from author_id.corpus.estimator_input import convert_to_builtin
from author_id.utils.conf_source import find_packaged_conf
from author_id.utils.files import Location
from author_id.utils.redaction import redact_parameters

if TYPE_CHECKING:
    from author_id.configuration import Configuration


class TextEstimator(ClassifierMixin, BaseEstimator):
    """A classifier of texts that is configured by `env` and `params`, and saved as an archive."""

    env: str | None
    params: Mapping[str, Any] | None
    _save_archive: ClassVar[Callable[..., None]]
    _load_archive: ClassVar[Callable[..., tuple[Any, dict[str, Any]]]]

    def save(self, path: Location) -> None:
        """Write the model archive to `path`, a local path or an fsspec URL."""
        check_is_fitted(self)
        model, classes = self._get_model()
        arguments = redact_parameters(convert_to_builtin(self.get_params(deep=False)))
        type(self)._save_archive(path, model, {"classes": classes, "arguments": arguments})

    @classmethod
    def load(cls, path: Location, trust: Collection[str] = ()) -> Self:
        """Read a model archive; `trust` lists the paths of further classes that it may use."""
        model, metadata = cls._load_archive(path, trust)
        # A run's model has no constructor arguments, so its plan provides equivalent ones.
        arguments = metadata["arguments"] or cls._infer_arguments(model)
        return cls(**arguments)._set_model(model, metadata["classes"])

    def _load_configuration(self, overrides: Mapping[str, Any]) -> Configuration:
        # Imported here because it loads Kedro, which prediction does not need.
        from author_id.configuration import Configuration, unflatten_keys

        runtime_params = unflatten_keys(convert_to_builtin(overrides))
        return Configuration(find_packaged_conf(), self.env or "base", runtime_params)

    def _get_model(self) -> tuple[Any, list[Any] | None]:
        """Return the arguments of `_set_model` that restore this estimator."""
        raise NotImplementedError

    def _set_model(self, model: Any, classes: list[Any] | None) -> Self:
        raise NotImplementedError

    @staticmethod
    def _infer_arguments(model: Any) -> dict[str, Any]:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
