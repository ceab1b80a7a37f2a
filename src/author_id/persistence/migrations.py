"""Convert component state from an earlier archive format to the current one.

Constructor arguments and fitted attributes are stored under their Python names, so renaming one
changes the format and needs an entry here.
"""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from author_id.component import Component
from author_id.models.likelihood import CHANNEL_COUNT
from author_id.models.member import SkippedModel
from author_id.persistence.registry import get_stored_name

_CELL_ATTRIBUTES = {"starts_": "cell_offsets_", "labels_": "cell_labels_"}
_PRETRAINED_ATTRIBUTES = {"in_english_": "is_english_", "share_read_": "trained_fraction_"}

# For each stored component name, the format-1 attribute names and their current ones, or
# None for an attribute that is no longer read.
_FORMAT_1_RENAMES: dict[str, Mapping[str, str | None]] = {
    "blank_vectors": {"most_words": "max_words"},
    "boilerplate_stripper": {"library_": "is_document_corpus_"},
    "calibration": {"temper": None, "dependence_": "correlation_"},
    "causal_model": _PRETRAINED_ATTRIBUTES,
    "common_ridge": {"share": "min_row_fraction"},
    "delta": {"varying_": "columns_", "deviation_": "std_"},
    "encoder": _PRETRAINED_ATTRIBUTES,
    "headings": {"in_use_": "is_enabled_"},
    "language_model": _CELL_ATTRIBUTES,
    "masked_tokens": {"kept_": "vocabulary_"},
    "mlp": {"most_epochs": "max_epochs"},
    "multinomial_bayes": {"unseen_": "unseen_log_probability_", "gains_": "log_count_ratios_"},
    "naive_bayes": _CELL_ATTRIBUTES,
    "ngram_matrix": {"grams_": "ngram_ids_"},
    "normaliser": {"folds_": "normalises_typography_", "unwraps_": "unwraps_lines_"},
    "open_set": {
        "obstacle_": "unavailable_reason_",
        "floor_": "min_likelihood_",
        "sizes_": "passage_counts_",
    },
    "passage_cutter": {"longest_whole_": "max_uncut_length_"},
    "stacker": {"temper": "apply_asinh", "spread_": "channel_scale_"},
    "translator": {"english_": "is_english_"},
    "wide_logistic": {"merging_": "projection_"},
    "word_grams": {"grams_": "ngrams_"},
}

# For each stored component name, the attributes that a fitted component lacks in format 1.
_FORMAT_1_DEFAULTS: dict[str, dict[str, Any]] = {
    "absent": {"channel_count": 1},
    "causal_model": {"revision_": None, "seen_id_count_": None},
    "encoder": {"revision_": None},
    "ensemble": {"adjustments_": []},
    "frequent_words": {"culling": 0},
    "ngram_index": {"prune_from_order": None},
    "word_grams": {"prune_from_order": None},
}

# The same two tables for format 2.
_FORMAT_2_RENAMES: dict[str, Mapping[str, str | None]] = {
    "boilerplate_stripper": {"is_document_corpus_": "strips_short_texts_"},
}
_FORMAT_2_DEFAULTS: dict[str, dict[str, Any]] = {
    "boilerplate_stripper": {"recurring_hashes_": None},
    "ensemble": {"offset_names_": []},
    "domain_check": {"folds_case_": False},
    "general_impostors": {"smoothing": 0.0},
    "name_masker": {"masked_fraction_": 1.0},
    "normalised_cosine": {"smoothing": 0.0},
    "normaliser": {"adds_surface_": False},
    "ratio_calibrator": {"subjects_": None},
}

# The entry at index N converts format N + 1 to the next one.
_MIGRATIONS = [(_FORMAT_1_RENAMES, _FORMAT_1_DEFAULTS), (_FORMAT_2_RENAMES, _FORMAT_2_DEFAULTS)]

# Format 1 stored a skipped pretrained model as itself without weights, with this many channels.
_PRETRAINED_CHANNEL_COUNTS = {"encoder": 1, "causal_model": CHANNEL_COUNT}


def migrate_component(component: Component, format_version: int) -> Component:
    """Return `component`, as loaded from an archive of `format_version`, in the current format."""
    state = vars(component)
    # A user's subclass stores the attributes of its built-in base classes too.
    names = [get_stored_name(base) for base in type(component).__mro__]
    for (renames, defaults), name in product(_MIGRATIONS[format_version - 1 :], names):
        for old_name, new_name in renames.get(name, {}).items():
            if old_name in state:
                value = state.pop(old_name)
                if new_name:
                    state[new_name] = value
        if any(key.endswith("_") for key in state):
            state |= defaults.get(name, {})
    for name in _PRETRAINED_CHANNEL_COUNTS.keys() & names:
        if format_version == 1 and "n_labels_" in state and "config_" not in state:
            skipped = SkippedModel("not applicable to the corpus", _PRETRAINED_CHANNEL_COUNTS[name])
            skipped.n_labels_ = state["n_labels_"]
            return skipped
    return component


def iter_nested_components(value: Any, visited_ids: set[int]) -> Iterator[Component]:
    """Yield the components inside a third-party object, such as a scikit-learn `Pipeline`."""
    if id(value) in visited_ids or isinstance(value, type):
        return
    visited_ids.add(id(value))
    children = getattr(value, "__dict__", value)
    if isinstance(children, dict):
        children = list(children.values())
    for child in children if isinstance(children, list | tuple) else ():
        yield from iter_nested_components(child, visited_ids)
    if isinstance(value, Component):
        yield value
