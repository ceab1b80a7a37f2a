"""The raw inputs and the saved model of the `verify` pipeline."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

from author_id.corpus.pairs import Pairs, is_sequence
from author_id.datasets.bases import InputDataset
from author_id.datasets.results import SavedModelDataset
from author_id.errors import UserError
from author_id.io.layouts.pairs import (
    MISSING_REFERENCE,
    list_referenced_paths,
    read_case,
    read_reference,
)
from author_id.io.options import InputOptions
from author_id.io.sources import locate_source
from author_id.persistence.archive import load_verifier, save_verifier


class _PairsInput(InputDataset[Pairs]):
    """Base class of read-only inputs; `paths` maps each parameter to locations or None."""

    def __init__(
        self,
        paths: Mapping[str, Any],
        options: Mapping[str, Any] | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        # `--params` parses a directory name such as 2024 as a number.
        locations = {
            name: [*map(str, value if name == "known" and is_sequence(value) else [value])]
            for name, value in paths.items()
            if value is not None
        }
        self._options = InputOptions.from_parameters(options)
        super().__init__(locations, metadata)

    def sources(self) -> list[str]:
        paths = [*chain(*self._locations.values())]
        for path in paths:
            locate_source(path)
        for path in chain(self._locations.get("pairs", []), self._locations.get("reference", [])):
            paths += list_referenced_paths(path, self._options)
        return paths


class ReferenceInput(_PairsInput):
    """The corpus or the pairs at `paths["reference"]`."""

    def load(self) -> Pairs:
        if "reference" not in self._locations:
            raise UserError(f"{MISSING_REFERENCE}; set it with --params reference=PATH.")
        return read_reference(self._locations["reference"][0], self._options)


class CaseInput(_PairsInput):
    """The pairs at `paths["pairs"]`, or those of `paths["known"]` and `paths["questioned"]`."""

    def load(self) -> Pairs:
        questioned, pairs = (
            self._locations.get(name, [None])[0] for name in ("questioned", "pairs")
        )
        return read_case(self._locations.get("known"), questioned, pairs, self._options)


class SavedVerifierDataset(SavedModelDataset):
    """Loads and saves a `FittedVerifier`, with the arguments of `SavedModelDataset`."""

    def load(self) -> Any:
        return load_verifier(self._get_url(self._get_load_path()), self._trust)[0]

    def save(self, data: Any) -> None:
        save_verifier(self._get_url(self._get_save_path()), data)
