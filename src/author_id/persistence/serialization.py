"""Serialisation of fitted state as JSON, with arrays and estimators in separate files."""

import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from importlib.metadata import version
from types import FunctionType
from typing import Any
from zipfile import ZipFile

import numpy as np
from scipy import sparse

from author_id.component import Component
from author_id.errors import UserError, format_error
from author_id.persistence.allowlist import import_object
from author_id.persistence.migrations import iter_nested_components, migrate_component
from author_id.persistence.registry import BUILT_IN_COMPONENTS, get_stored_name
from author_id.utils.array_checks import check_array, check_offsets, check_state

_TYPE_KEY = "$"
_JSON_SCALAR_TYPES = {type(None), bool, int, float, str}


def iter_import_paths(value: Any, archive: ZipFile) -> Iterator[str]:
    """Yield each class and function that decoding `value` imports, except built-in components."""
    if isinstance(value, dict):
        match value.get(_TYPE_KEY):
            case "component" if "." in value["name"]:
                yield value["name"]
            case "function":
                yield value["path"]
            case "skops":
                import skops.io

                yield from skops.io.get_untrusted_types(data=archive.read(value["file"]))
        value = list(value.values())
    if isinstance(value, list) and not set(map(type, value)) <= _JSON_SCALAR_TYPES:
        for item in value:
            yield from iter_import_paths(item, archive)


@dataclass
class StateWriter:
    """Encodes values as JSON, and writes their binary data to `archive`."""

    archive: ZipFile
    library_versions: dict[str, str] = field(default_factory=dict)
    """The version of each library whose native serialisation format was used."""
    import_paths: set[str] = field(default_factory=set)
    """What `iter_import_paths` will find in the encoded values."""

    def encode(self, value: Any) -> Any:
        value_type = type(value)
        if value_type in _JSON_SCALAR_TYPES or (
            value_type is list and set(map(type, value)) <= _JSON_SCALAR_TYPES
        ):
            return value
        if value_type is list:
            return [*map(self.encode, value)]
        if value_type is tuple:
            return {_TYPE_KEY: "tuple", "items": self.encode(list(value))}
        if value_type is dict:
            keys, values = self.encode(list(value)), self.encode(list(value.values()))
            return {_TYPE_KEY: "dict", "keys": keys, "values": values}
        if isinstance(value, np.generic):
            return self.encode(value.item())
        if value_type is np.ndarray and not value.dtype.hasobject:
            name = self._make_file_name("npy")
            with self.archive.open(name, "w", force_zip64=True) as stream:
                np.save(stream, value, allow_pickle=False)
            return {_TYPE_KEY: "array", "file": name}
        if value_type in (sparse.csr_array, sparse.csc_array):
            parts = self.encode([value.data, value.indices, value.indptr])
            return {_TYPE_KEY: value.format, "parts": parts, "shape": [*map(int, value.shape)]}
        if isinstance(value, Component):
            state = {name: self.encode(item) for name, item in value.__getstate__().items()}
            if "." in (name := get_stored_name(value_type)):
                self.import_paths.add(name)
            return {_TYPE_KEY: "component", "name": name, "state": state}
        if isinstance(value, FunctionType):
            self.import_paths.add(path := f"{value.__module__}.{value.__qualname__}")
            return {_TYPE_KEY: "function", "path": path}
        return self._encode_estimator(value)

    def _encode_estimator(self, value: Any) -> dict[str, Any]:
        xgboost = sys.modules.get("xgboost")
        if xgboost and type(value) is xgboost.XGBClassifier and value.__sklearn_is_fitted__():
            self.library_versions["xgboost"] = xgboost.__version__
            booster = value.get_booster().save_raw("ubj")
            # `missing` is the only parameter that affects predictions and is not in the booster.
            missing = self.encode(value.missing)
            return {
                _TYPE_KEY: "xgboost",
                "file": self._write_file("ubj", bytes(booster)),
                "missing": missing,
            }
        import skops.io

        self.library_versions["scikit-learn"] = version("scikit-learn")
        try:
            data = skops.io.dumps(value)
        except (TypeError, AttributeError, RecursionError) as error:
            raise UserError(
                f"A {type(value).__name__} cannot be saved without pickle ({format_error(error)}); "
                "keep its fitted state in arrays, lists, dicts and scikit-learn objects."
            ) from error
        self.import_paths.update(skops.io.get_untrusted_types(data=data))
        return {_TYPE_KEY: "skops", "file": self._write_file("skops", data)}

    def _write_file(self, suffix: str, data: bytes) -> str:
        name = self._make_file_name(suffix)
        self.archive.writestr(name, data)
        return name

    def _make_file_name(self, suffix: str) -> str:
        return f"parts/{len(self.archive.filelist)}.{suffix}"


@dataclass(frozen=True)
class StateReader:
    """Decodes and validates the values that a `StateWriter` encoded.

    It imports only built-in components and `trusted_paths`, which the caller has approved.
    """

    archive: ZipFile
    trusted_paths: Collection[str]
    format_version: int

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return (
                value if set(map(type, value)) <= _JSON_SCALAR_TYPES else [*map(self.decode, value)]
            )
        if not isinstance(value, dict):
            return value
        match value[_TYPE_KEY]:
            case "tuple":
                return tuple(self.decode(value["items"]))
            case "dict":
                keys, values = self.decode(value["keys"]), self.decode(value["values"])
                return dict(zip(keys, values, strict=True))
            case "array":
                return self._read_array(value["file"])
            case "csr" | "csc" as layout:
                value_type = sparse.csr_array if layout == "csr" else sparse.csc_array
                data, indices, offsets = self.decode(value["parts"])
                # SciPy silently casts and truncates index arrays, so they are checked first.
                check_state(indices.dtype in (np.int32, np.int64), "int32 or int64 indices")
                check_array(indices, indices.dtype.type, data.shape)
                check_offsets(offsets, indices.dtype.type, None, data.size)
                matrix = value_type((data, indices, offsets), tuple(value["shape"]))
                matrix.check_format()
                return matrix
            case "component":
                return self._decode_component(value["name"], value["state"])
            case "function":
                return self._import_trusted(value["path"])
            case "xgboost":
                # Format 1 does not store `missing`.
                missing = value.get("missing", np.nan)
                classifier = import_object("xgboost.XGBClassifier")(missing=missing)
                classifier.load_model(bytearray(self.archive.read(value["file"])))
                return classifier
            case "skops":
                return self._decode_skops(self.archive.read(value["file"]))
        raise ValueError(f"unknown value type {value[_TYPE_KEY]!r}")

    def _read_array(self, name: str) -> np.ndarray:
        with self.archive.open(name) as stream:
            try:
                return np.lib.format.read_array(stream, allow_pickle=False)
            finally:
                # zipfile compares the CRC only at the end of a member. A mismatch also replaces
                # any error that NumPy raised for a corrupt header.
                check_state(not stream.read(), f"no bytes after the array in {name}")

    def _decode_component(self, name: str, state: dict[str, Any]) -> Component:
        if name not in BUILT_IN_COMPONENTS and "." not in name:
            raise UserError(
                f"The model uses the unknown component {name!r}; upgrade author-id to load it."
            )
        built_in_path = BUILT_IN_COMPONENTS.get(name)
        value_type = import_object(built_in_path) if built_in_path else self._import_trusted(name)
        if not issubclass(value_type, Component):
            raise ValueError(f"{name} is not a Component subclass")
        component = value_type.__new__(value_type)
        component.__setstate__({key: self.decode(item) for key, item in state.items()})
        return self._migrate_and_validate(component)

    def _import_trusted(self, path: str) -> Any:
        if path not in self.trusted_paths:
            raise ValueError(f"{path} is not in trusted_paths")
        return import_object(path)

    def _migrate_and_validate(self, component: Component) -> Component:
        component = migrate_component(component, self.format_version)
        # The `member` argument of a wrapper is stored unfitted.
        if any(key.endswith("_") for key in vars(component)):
            component.validate_state()
        return component

    def _decode_skops(self, data: bytes) -> Any:
        import skops.io

        estimator = skops.io.loads(data, trusted=list(self.trusted_paths))
        for component in iter_nested_components(estimator, set()):
            self._migrate_and_validate(component)
        return estimator
