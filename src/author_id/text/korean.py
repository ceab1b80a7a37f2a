"""Korean morpheme tokenization with Kiwi."""

from functools import cache
from typing import TYPE_CHECKING

import pandas as pd
import regex

from author_id.component import Transformer
from author_id.text.tokens import Tokens
from author_id.text.views import get_texts
from author_id.utils.parallel import get_cpu_count
from author_id.utils.progress import track_progress

if TYPE_CHECKING:
    from kiwipiepy import Kiwi

_NOT_HANGUL_OR_DIGITS = regex.compile(r"[^\p{Hangul}0-9]+")
# Kiwi's tags for common, proper and bound nouns, numerals and pronouns.
_NOUN_TAGS = frozenset({"NNG", "NNP", "NNB", "NR", "NP"})


class KoreanTokens(Transformer):
    """Extracts the title's morphemes, then the body's nouns, from Hangul and digits only.

    The title is the first line of a text, which is the first column if columns were joined.

    Args:
        field: The column to tokenize.

    Example:
        >>> KoreanTokens().transform(pd.DataFrame({"text": ["학교에\\n책을 읽는다"]})).to_lists()
        [['학교', '에', '책']]
    """

    def __init__(self, field: str = "text") -> None:
        self.field = field

    def transform(self, X: pd.DataFrame) -> Tokens:
        # Kiwi uses its thread pool only for an iterable of texts.
        analyses = _load_kiwi().tokenize(
            _NOT_HANGUL_OR_DIGITS.sub(" ", part)
            for text in get_texts(X, self.field)
            for part in text.partition("\n")[::2]
        )
        titles_and_bodies = track_progress(
            zip(analyses, analyses, strict=True), "Tokenizing Korean", len(X)
        )
        return Tokens.from_lists(
            [token.form for token in title]
            + [token.form for token in body if token.tag in _NOUN_TAGS]
            for title, body in titles_and_bodies
        )


@cache
def _load_kiwi() -> Kiwi:
    from kiwipiepy import Kiwi

    return Kiwi(num_workers=get_cpu_count())
