"""A view restricted to its most frequent tokens."""

from author_id.text.tokens import Tokens
from author_id.text.views import MaskedTokens


class CommonestTokens(MaskedTokens):
    """Drops every token except the most frequent ones, where `MaskedTokens` masks them.

    Args:
        keep: The vocabulary size.

    Attributes:
        vocabulary_: The most frequent training tokens, in descending order of count.

    Example:
        >>> CommonestTokens(keep=1).fit_transform(Tokens.from_lists([["a", "b", "a"]])).to_lists()
        [['a', 'a']]
    """

    def transform(self, X: Tokens) -> Tokens:
        vocabulary = set(self.vocabulary_)
        return X.rewrite(lambda token: token if token in vocabulary else None)
