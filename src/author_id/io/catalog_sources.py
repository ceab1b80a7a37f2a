"""Find the training and test input in the catalog, where a user may replace their entries."""

from collections.abc import Mapping
from typing import Any

from author_id.errors import UserError

_READERS = {
    "train": "author_id.datasets.corpus.TrainingInput",
    "test": "author_id.datasets.corpus.TestInput",
}


def connect_raw_inputs(catalog: dict[str, Any], parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return `catalog` with every raw input reading the sources of `raw_train` and `raw_test`.

    An entry of another type, such as a SQL table, becomes the source of the default reader.
    """
    catalog, sources = dict(catalog), {}
    for split, reader in _READERS.items():
        entry = catalog[f"raw_{split}"]
        # A subclass of a reader takes the same arguments.
        is_reader = split in entry or _is_reader(entry)
        sources[split] = entry.get(split) if is_reader else entry
        if parameters[split] not in (None, sources[split]):
            raise UserError(
                f"Both the parameter `{split}` and the catalog entry `raw_{split}` name the "
                f"{split} input; remove one."
            )
        if not is_reader:
            catalog[f"raw_{split}"] = {
                "type": reader,
                "answers": parameters["answers"],
                "options": parameters["input"],
                "metadata": entry.get("metadata", {"kedro-viz": {"layer": "raw"}}),
            }
    for name, entry in catalog.items():
        # An entry that the user added may name files of its own.
        catalog[name] = entry | {
            split: source
            for split, source in sources.items()
            if (split in entry or _is_reader(entry)) and entry.get(split) is None
        }
    return catalog


def _is_reader(entry: Mapping[str, Any]) -> bool:
    return str(entry.get("type")).startswith("author_id.datasets.corpus.")
