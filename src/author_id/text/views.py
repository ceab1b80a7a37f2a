"""Tokenizers, each of which produces one view of the passages."""

from collections.abc import Iterable
from typing import Self

import pandas as pd

from author_id.component import Transformer
from author_id.errors import UserError, format_names
from author_id.text.language import is_english
from author_id.text.splitting import split_characters, split_words
from author_id.text.tokens import Tokens
from author_id.utils.diagnostics import add_notes

# The cleaner `normalise` adds this column, the marks as typed, unless it keeps typography.
SURFACE_COLUMN = "surface_text"
# One rare capital letter, which stands for a name. Every view reads it as a capitalised word.
PLACEHOLDER = "Ɲ"


def get_texts(passages: pd.DataFrame, field: str) -> list[str]:
    """Return the column `field` as strings, with "" for a missing value."""
    return get_text_column(passages, field).to_numpy(dtype=object, na_value="").tolist()


def get_text_column(passages: pd.DataFrame, field: str) -> pd.Series:
    if field not in passages:
        raise UserError(
            f"The column {field!r} is missing; the input has {format_names(passages.columns)}. "
            "Add the column or change the step's `field`."
        )
    return passages[field]


def replace_texts(
    table: pd.DataFrame, texts: list[str], cleaned: list[str], *notes: str, column: str = "text"
) -> pd.DataFrame:
    """Return a copy of `table` with `notes` added and `cleaned` (from `texts`) in `column`."""
    result = add_notes(table, *notes)
    # `get_texts` reads a missing value as "", which must be written back.
    if cleaned != texts or "" in texts:
        result[column] = pd.array(cleaned, dtype="str")
    elif column != "text":
        result[column] = table["text"].array
    return result


def _fold_case(tokens: Tokens, passages: pd.DataFrame) -> Tokens:
    """Return `tokens` in lower case if `SURFACE_COLUMN` holds the case for a bounded member."""
    if SURFACE_COLUMN not in passages:
        return tokens
    # The slice keeps a character one character: "İ" has two in lower case.
    return tokens.rewrite(
        lambda token: token if token == PLACEHOLDER else token.lower()[: len(token)]
    )


class Characters(Transformer):
    """Splits texts into characters, in lower case unless typography is kept.

    Args:
        field: The column to tokenize.

    Example:
        >>> Characters().transform(pd.DataFrame({"text": ["Hi!"]})).to_lists()
        [['H', 'i', '!']]
    """

    def __init__(self, field: str = "text") -> None:
        self.field = field

    def transform(self, X: pd.DataFrame) -> Tokens:
        return _fold_case(split_characters(get_text_column(X, self.field)), X)


class StyleTokens(Transformer):
    """Splits texts into words and punctuation, in lower case unless typography is kept.

    Args:
        field: The column to tokenize.

    Example:
        >>> StyleTokens().transform(pd.DataFrame({"text": ["The Raven!"]})).to_lists()
        [['The', 'Raven', '!']]
    """

    def __init__(self, field: str = "text") -> None:
        self.field = field

    def transform(self, X: pd.DataFrame) -> Tokens:
        return _fold_case(split_words(get_text_column(X, self.field)), X)


class ContentTokens(Transformer):
    """Splits texts into lowercase words, without stop words if the corpus is English.

    Args:
        field: The column to tokenize.

    Attributes:
        stop_words_: The tokens of the `stop_words` passed to `fit`; empty for other languages.

    Example:
        >>> table = pd.DataFrame({"translated": ["The Raven!"]})
        >>> ContentTokens().fit_transform(table, stop_words=["the"]).to_lists()
        [['raven']]
    """

    def __init__(self, field: str = "translated") -> None:
        self.field = field

    def fit(self, X: pd.DataFrame, y: None = None, stop_words: Iterable[str] = ()) -> Self:
        active_stop_words = stop_words if is_english(get_texts(X, self.field)) else ()
        self.stop_words_ = sorted(split_words([word.lower() for word in active_stop_words]).types)
        return self

    def transform(self, X: pd.DataFrame) -> Tokens:
        stop_words = set(self.stop_words_)

        def get_content_word(token: str) -> str | None:
            word = token.lower()
            return word if token[0].isalnum() and word not in stop_words else None

        return split_words(get_text_column(X, self.field)).rewrite(get_content_word)


class MaskedTokens(Transformer):
    """Replaces infrequent words with their word shape, which removes topic information.

    The shape is "*0" for a number, "*A" for a capitalised word, or "*" and the last two letters.

    Args:
        keep: The number of most frequent tokens that are not masked.

    Attributes:
        vocabulary_: The unmasked tokens, in descending order of count.

    Example:
        >>> tokens = Tokens.from_lists([["the", "the", "Raven", "flying"]])
        >>> MaskedTokens(keep=1).fit_transform(tokens).to_lists()
        [['the', 'the', '*A', '*ng']]
    """

    def __init__(self, keep: int = 200) -> None:
        self.keep = keep

    def fit(self, X: Tokens, y: None = None) -> Self:
        self.vocabulary_ = [X.types[type_id] for type_id in X.find_frequent_types(self.keep)]
        return self

    def transform(self, X: Tokens) -> Tokens:
        vocabulary = set(self.vocabulary_)
        return X.rewrite(lambda token: token if token in vocabulary else _get_word_shape(token))


def _get_word_shape(token: str) -> str:
    if token[0].isdigit():
        return "*0"
    if token[0].isupper():
        return "*A"
    return "*" + token[-2:] if token[0].isalpha() else token
