"""Loading of a pretrained model by Hugging Face name or from a directory, without remote code."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import is_offline_mode, try_to_load_from_cache
from safetensors import SafetensorError
from transformers import AutoConfig, PreTrainedConfig, PreTrainedModel
from transformers.utils import cached_file, logging

from author_id.errors import UserError, format_names
from author_id.utils.progress import start_task

_WEIGHTS_FILE = "model.safetensors"
# Eager attention is the fastest on short texts. Setting it also overrides a configuration that
# requests a kernel from the Hub.
_LOAD_OPTIONS = {"trust_remote_code": False, "attn_implementation": "eager", "dtype": torch.float32}


@contextmanager
def _silence_transformers() -> Iterator[None]:
    """Suppress warnings about unused heads, and progress bars that would overlap ours."""
    verbosity, has_progress_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_progress_bars:
            logging.enable_progress_bar()


def read_checkpoint(
    name: str, parameter_name: str, auto_class: Any, model_types: Collection[str]
) -> tuple[PreTrainedModel, str, str, str | None]:
    """Return the model, its configuration and tokenizer as JSON, and its Hub revision.

    `parameter_name` is the parameter that holds `name`.
    """
    with _open_checkpoint(name, parameter_name) as source:
        directory = _fetch_file(source, "config.json").parent
        # In the Hub's cache, the directory is named after the commit.
        revision = directory.name if directory.parent.name == "snapshots" else None
        config = _read_json_text(source, "config.json", revision)
        tokenizer = _read_json_text(source, "tokenizer.json", revision)
        model, loading_info = auto_class.from_pretrained(
            source,
            # With "main", a repository without safetensors is sent to a remote conversion service,
            # which opens a pull request. A commit hash prevents that.
            revision=revision,
            config=parse_config(config, model_types),
            use_safetensors=True,
            output_loading_info=True,
            **_LOAD_OPTIONS,
        )
    # Checkpoints often omit the pooler, which no member uses.
    if missing_keys := sorted(
        key for key in loading_info["missing_keys"] if not key.startswith("pooler.")
    ):
        raise UserError(
            f"The pretrained model {name!r} lacks the weights {format_names(missing_keys, 3)}; "
            f"set `{parameter_name}` to a complete model."
        )
    return model, config, tokenizer, revision


def check_checkpoint(name: str, parameter_name: str, model_types: Collection[str]) -> None:
    """Raise `UserError` for an unavailable or unsupported model, without downloading weights."""
    with _open_checkpoint(name, parameter_name) as source:
        parse_config(_read_json_text(source, "config.json"), model_types)
        if Path(source).is_dir() or is_offline_mode():
            _read_json_text(source, "tokenizer.json")
            if not _has_all_weights(Path(source)):
                raise FileNotFoundError(_WEIGHTS_FILE)


def find_model_directory(name: str) -> Path | None:
    """Return the directory `name`, or the model's complete copy in the Hub cache, or None."""
    # `name` may be invalid as a path or as a Hub repository name.
    with suppress(OSError, RuntimeError, ValueError):
        if (directory := Path(name).expanduser()).is_dir():
            return directory
        if isinstance(config_path := try_to_load_from_cache(name, "config.json"), str):
            directory = Path(config_path).parent
            if (directory / "tokenizer.json").is_file() and _has_all_weights(directory):
                return directory
    return None


@_silence_transformers()
def build_empty_model(config: PreTrainedConfig, auto_class: Any) -> PreTrainedModel:
    return auto_class.from_config(config, **_LOAD_OPTIONS)


def _has_all_weights(directory: Path) -> bool:
    """Return whether `directory` has the weights in one file, or every shard in their index."""
    if (directory / _WEIGHTS_FILE).is_file():
        return True
    # A missing or malformed index lists no shards.
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        index = json.loads((directory / f"{_WEIGHTS_FILE}.index.json").read_bytes())
        return all((directory / shard).is_file() for shard in set(index["weight_map"].values()))
    return False


def _fetch_file(source: str, file: str, revision: str | None = None) -> Path:
    path = cached_file(source, file, revision=revision)
    if path is None:
        raise FileNotFoundError(file)
    return Path(path)


def _read_json_text(source: str, file: str, revision: str | None = None) -> str:
    text = _fetch_file(source, file, revision).read_text(encoding="utf-8")
    # The tokenizers library would raise a bare `Exception` for a truncated file.
    json.loads(text)
    return text


@_silence_transformers()
def parse_config(config: str, model_types: Collection[str]) -> PreTrainedConfig:
    settings = {
        # The same activation function, as one fused operation instead of eight.
        key: "gelu_pytorch_tanh" if value == "gelu_new" else value
        for key, value in json.loads(config).items()
        if not key.startswith("_") and not key.endswith(("_implementation", "quantization_config"))
    }
    if settings.get("model_type") not in model_types:
        raise UserError(
            f"Pretrained model type {settings.get('model_type')!r} is not supported by this "
            f"member; choose one of the types {format_names(model_types)}."
        )
    return AutoConfig.for_model(**settings)


@contextmanager
def _open_checkpoint(name: str, parameter_name: str) -> Iterator[str]:
    """Yield the model's local directory, or else its Hub name, and translate loading errors."""
    directory = find_model_directory(name)
    end_task = start_task(f"{name}, {'reading' if directory else 'downloading'}")
    try:
        with _silence_transformers():
            yield str(directory or name)
    except (OSError, SafetensorError, json.JSONDecodeError) as error:
        raise UserError(_format_load_error(name, parameter_name, directory)) from error
    finally:
        end_task()


def _format_load_error(name: str, parameter_name: str, directory: Path | None) -> str:
    files = f"config.json, tokenizer.json and {_WEIGHTS_FILE}"
    if directory:
        return (
            f"The directory {str(directory)!r} contains no readable model; "
            f"set `{parameter_name}` to a directory with {files}."
        )
    return (
        f"The pretrained model {name!r} is not a directory, is not in the Hugging Face cache and "
        f"could not be downloaded as safetensors; check the name and the connection, or copy its "
        f"{files} into a directory and set `{parameter_name}` to that directory."
    )
