"""A view that adds bigrams, so that a bag-of-tokens model has local word order."""

import numpy as np

from author_id.component import Transformer
from author_id.text.tokens import Tokens


class WithPairs(Transformer):
    """Follows each token with the bigram that ends at it, as in fastText.

    Example:
        >>> WithPairs().transform(Tokens.from_lists([["the", "sea"]])).to_lists()
        [['the', ' the', 'sea', 'the sea']]
    """

    def transform(self, X: Tokens) -> Tokens:
        # The empty type precedes the first token of each row.
        padded_types = [*X.types, ""]
        previous_ids = np.roll(X.ids, 1).astype(np.int64)
        previous_ids[X.offsets[:-1][np.diff(X.offsets) > 0]] = len(X.types)
        pair_codes, pair_ids = np.unique(
            previous_ids * len(padded_types) + X.ids, return_inverse=True
        )
        left_ids, right_ids = np.divmod(pair_codes, len(padded_types))
        pair_types = [
            f"{padded_types[left]} {padded_types[right]}"
            for left, right in zip(left_ids, right_ids, strict=True)
        ]
        ids = np.column_stack([X.ids, len(X.types) + pair_ids]).astype(np.int32).ravel()
        return Tokens(ids, 2 * X.offsets, [*X.types, *pair_types])
