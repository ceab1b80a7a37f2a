"""The words that distinguish two groups of texts: Zeta and log-likelihood keyness."""

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from author_id.errors import UserError, format_names
from author_id.exploration.parameters import validate_parameters
from author_id.exploration.statistics import compute_keyness
from author_id.features.frequent_words import extract_lower_case_words
from author_id.text.name_detection import MAX_NAME_SHARE, compute_name_shares
from author_id.text.names import get_work_indices
from author_id.text.tokens import Tokens

# Kedro warns about a parameter whose annotation is a union, unless it is an alias.
type GroupPair = str | tuple[str, str] | None

_MAX_DEFAULT_SEGMENT_LENGTH = 2000
# A word such as "rose" is flagged as `is_name` if at least this share of its uses are names.
_MIN_FLAGGED_NAME_SHARE = 0.2


@validate_parameters
def contrast_groups(
    assignments: pd.DataFrame,
    samples: pd.DataFrame,
    tokens: Tokens,
    contrast: GroupPair,
    segment_length: PositiveInt | None,
) -> pd.DataFrame:
    """Return the words of the two groups in `contrast` by descending Zeta, or an empty table.

    Names are left out. `attrs` holds the `groups`' names, their `segment_counts` and the
    `segment_length`.
    """
    if contrast is None:
        return pd.DataFrame()
    # `--params` splits on commas, so the pair may come as "A+B".
    names = contrast.partition("+")[::2] if isinstance(contrast, str) else contrast
    (name_a, is_a), (name_b, is_b) = (_select_group(assignments, name) for name in names)
    if overlap_count := np.sum(is_a & is_b):
        raise UserError(
            f"The groups {name_a!r} and {name_b!r} share {overlap_count:,} text(s); "
            "pass two disjoint groups to --contrast."
        )
    words = extract_lower_case_words(tokens)
    groups = words[np.flatnonzero(is_a)], words[np.flatnonzero(is_b)]
    segment_length = segment_length or min(
        _MAX_DEFAULT_SEGMENT_LENGTH, *(int(np.median(np.diff(group.offsets))) for group in groups)
    )
    (share_a, segment_count_a), (share_b, segment_count_b) = (
        _compute_segment_shares(group, segment_length) for group in groups
    )
    count_a, count_b = (group.count_types() for group in groups)
    fraction = count_a.sum() / (count_a.sum() + count_b.sum())
    name_shares = compute_name_shares(tokens, get_work_indices(samples))[words.types].to_numpy()
    table = pd.DataFrame(
        {
            "word": words.types,
            "zeta": share_a - share_b,
            "share_a": share_a,
            "share_b": share_b,
            "log_likelihood": compute_keyness(count_a, count_b, fraction),
            "count_a": count_a,
            "count_b": count_b,
            "is_name": name_shares >= _MIN_FLAGGED_NAME_SHARE,
        }
    )[(count_a + count_b > 0) & (name_shares <= MAX_NAME_SHARE)]
    table = table.sort_values(["zeta", "log_likelihood"], ascending=False, ignore_index=True)
    table.attrs = {
        "groups": [name_a, name_b],
        "segment_counts": [segment_count_a, segment_count_b],
        "segment_length": segment_length,
    }
    return table


def _select_group(assignments: pd.DataFrame, name: str) -> tuple[str, np.ndarray]:
    """Return the title and the row mask of a label, or of a cluster such as "2" or "cluster2"."""
    labels = sorted(set(assignments["label"]) - {""})
    if name in labels:
        return name, (assignments["label"] == name).to_numpy()
    number = name.lower().removeprefix("cluster").strip()
    if (is_member := assignments["cluster"].astype(str) == number).any():
        return f"cluster {number}", is_member.to_numpy()
    label_choices = f", or one of the labels {format_names(labels)}" if labels else ""
    raise UserError(
        f"There is no group {name!r} to contrast; pass a cluster number from 1 to "
        f"{assignments['cluster'].max()}{label_choices}."
    )


def _compute_segment_shares(words: Tokens, segment_length: int) -> tuple[np.ndarray, int]:
    """Return the fraction of segments that contain each word, and the number of segments.

    The remainder of a text is dropped, but a text below `segment_length` is one segment.
    """
    segments = [
        np.unique(ids[start : start + segment_length])
        for ids in np.split(words.ids, words.offsets[1:-1])
        for start in range(0, max(len(ids) - segment_length, 0) + 1, segment_length)
    ]
    counts = np.bincount(np.concatenate(segments), minlength=len(words.types))
    return counts / len(segments), len(segments)
