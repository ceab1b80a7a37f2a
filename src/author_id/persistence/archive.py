"""The model archive: a zip file of `model.json` and the members that it names, with no pickle."""

import json
import zlib
from collections.abc import Collection, Iterator, Mapping
from compression.zstd import ZstdError
from contextlib import contextmanager
from importlib.metadata import version
from typing import TYPE_CHECKING, Any
from zipfile import ZIP_DEFLATED, ZIP_ZSTANDARD, BadZipFile, ZipFile

from author_id.attribution.model import FittedPipeline
from author_id.errors import UserError
from author_id.graph.plan import Plan
from author_id.persistence.allowlist import hash_custom_code, reject_changed_code, validate_trusted
from author_id.persistence.serialization import StateReader, StateWriter, iter_import_paths
from author_id.utils.files import Location, open_atomic, open_input

if TYPE_CHECKING:
    from author_id.verification.model import FittedVerifier

FORMAT_VERSION = 3
_PRODUCT = "author-id"
_MANIFEST_NAME = "model.json"
_ZIP_ERRORS = (BadZipFile, OSError, EOFError, NotImplementedError, zlib.error, ZstdError)
_FORMAT_ERRORS = (*_ZIP_ERRORS, LookupError, ValueError, TypeError, AttributeError)
_ENCRYPTED_FLAG = 0x1
_STATE_KEYS = ("fitted", "ensemble", "open_set", "verifier")
_METADATA_KEYS = ("classes", "arguments", "format")
_NOT_A_MODEL = (
    "is a verifier, not an attribution model; use it with `author-id verify` or Verifier.load."
)
_NOT_A_VERIFIER = (
    "is an attribution model, not a verifier; create one with "
    "`author-id verify --reference PATH --save-model FILE`."
)


def save_model(path: Location, model: FittedPipeline, metadata: Mapping[str, Any] = {}) -> None:
    """Write `model` to `path`; `metadata` holds an estimator's `classes` and `arguments`."""
    with _create_archive(path, metadata) as (manifest, writer):
        manifest |= {
            "labels": model.labels,
            "input": model.input_options,
            "configuration": model.plan.model_dump(),
            "fitted": {name: writer.encode(component) for name, component in model.fitted.items()},
            "ensemble": writer.encode(model.ensemble),
            "open_set": writer.encode(model.open_set),
        }


def load_model(
    path: Location, trust: Collection[str] = ()
) -> tuple[FittedPipeline, dict[str, Any]]:
    """Return the model at `path`, and its metadata and `format`."""
    with _open_archive(path, trust, is_verifier=False) as (manifest, reader):
        model = FittedPipeline(
            Plan.model_validate(manifest["configuration"]),
            {name: reader.decode(component) for name, component in manifest["fitted"].items()},
            reader.decode(manifest["ensemble"]),
            reader.decode(manifest["open_set"]),
            manifest["input"],
            _format_damage_message(path),
        )
        return model, _select_metadata(manifest)


def save_verifier(
    path: Location, verifier: FittedVerifier, metadata: Mapping[str, Any] = {}
) -> None:
    """Write `verifier` to `path`; `metadata` is as for `save_model`."""
    with _create_archive(path, metadata) as (manifest, writer):
        manifest["verifier"] = writer.encode(verifier)


def load_verifier(
    path: Location, trust: Collection[str] = ()
) -> tuple[FittedVerifier, dict[str, Any]]:
    """Return the verifier at `path`, and its metadata and `format`."""
    with _open_archive(path, trust, is_verifier=True) as (manifest, reader):
        verifier = reader.decode(manifest["verifier"])
        verifier.validate_components()
        return verifier, _select_metadata(manifest)


@contextmanager
def _create_archive(
    path: Location, metadata: Mapping[str, Any]
) -> Iterator[tuple[dict[str, Any], StateWriter]]:
    """Yield the manifest to complete, and the writer that encodes its values."""
    with (
        open_atomic(path) as stream,
        ZipFile(stream, "w", ZIP_ZSTANDARD, compresslevel=1) as archive,
    ):
        writer = StateWriter(archive)
        manifest = {
            **_select_metadata(metadata),
            "product": _PRODUCT,
            "format": FORMAT_VERSION,
            "written_by": version(_PRODUCT),
            "libraries": writer.library_versions,
        }
        yield manifest, writer
        manifest["code"] = hash_custom_code(writer.import_paths)
        # Every zip tool reads Deflate.
        archive.writestr(_MANIFEST_NAME, json.dumps(manifest), ZIP_DEFLATED)


@contextmanager
def _open_archive(
    path: Location, trust: Collection[str], is_verifier: bool
) -> Iterator[tuple[dict[str, Any], StateReader]]:
    """Yield the manifest and a reader of its values; report errors in reading as UserError."""
    # `--params` cannot pass a list, so a string holds entries that are separated by spaces.
    trust = trust.split() if isinstance(trust, str) else trust
    try:
        with open_input(path) as stream, ZipFile(stream) as archive:
            manifest = _read_manifest(archive, path)
            if ("verifier" in manifest) != is_verifier:
                raise UserError(f"{path} {_NOT_A_VERIFIER if is_verifier else _NOT_A_MODEL}")
            paths = set(iter_import_paths([manifest.get(key) for key in _STATE_KEYS], archive))
            validate_trusted(paths, trust)
            # Formats 1 and 2 have no hashes.
            reject_changed_code(paths, manifest.get("code", {}), trust)
            yield manifest, StateReader(archive, paths, manifest["format"])
    except (FileNotFoundError, IsADirectoryError) as error:
        raise UserError(f"There is no model file {path}; check the path.") from error
    except PermissionError as error:
        raise UserError(f"The model file {path} cannot be read; check its permissions.") from error
    except UserError:
        raise
    except _FORMAT_ERRORS as error:
        raise UserError(_format_damage_message(path)) from error


def _select_metadata(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: values.get(key) for key in _METADATA_KEYS}


def _format_damage_message(path: Location) -> str:
    return (
        f"{path} is not a valid author-id model; it is truncated, corrupt or another type of "
        "file, so copy or train the model again."
    )


def _read_manifest(archive: ZipFile, path: Location) -> dict[str, Any]:
    if any(member.flag_bits & _ENCRYPTED_FLAG for member in archive.infolist()):
        raise BadZipFile("A zip member is marked as encrypted.")
    manifest = json.loads(archive.read(_MANIFEST_NAME))
    if manifest["product"] != _PRODUCT:
        raise ValueError("The archive was not written by author-id.")
    if manifest["format"] > FORMAT_VERSION:
        raise UserError(
            f"{path} has format {manifest['format']}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade author-id to open it."
        )
    return manifest
