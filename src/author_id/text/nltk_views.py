"""Views from the parts of NLTK that need no downloaded data."""

from itertools import chain

import pandas as pd

from author_id.component import Transformer
from author_id.errors import UserError, format_names
from author_id.text.tokens import Tokens
from author_id.text.views import get_texts


class NltkTokens(Transformer):
    """Splits texts into Penn Treebank tokens, like `nltk.word_tokenize`.

    Args:
        field: The column to tokenize.

    Example:
        >>> NltkTokens().transform(pd.DataFrame({"translated": ["He didn't."]})).to_lists()
        [['He', 'did', "n't", '.']]
    """

    def __init__(self, field: str = "translated") -> None:
        self.field = field

    def transform(self, X: pd.DataFrame) -> Tokens:
        from nltk.tokenize import NLTKWordTokenizer, PunktSentenceTokenizer

        # The word tokenizer separates only the final full stop, so split sentences first.
        split_sentences = PunktSentenceTokenizer().tokenize
        split_words = NLTKWordTokenizer().tokenize
        # Its contraction rules match only the ASCII apostrophe.
        rows = (split_sentences(text.replace("’", "'")) for text in get_texts(X, self.field))
        return Tokens.from_lists([*chain.from_iterable(map(split_words, row))] for row in rows)


class Stems(Transformer):
    """Replaces each token of another view with its lowercase Snowball stem.

    Args:
        language: The name of a language that NLTK's `SnowballStemmer` supports.

    Example:
        >>> Stems().transform(Tokens.from_lists([["Running", "runs"]])).to_lists()
        [['run', 'run']]
    """

    def __init__(self, language: str = "english") -> None:
        self.language = language

    def transform(self, X: Tokens) -> Tokens:
        from nltk.stem.snowball import SnowballStemmer

        if self.language not in SnowballStemmer.languages:
            raise UserError(
                f"Snowball has no stemmer for {self.language!r}; set `language` to one of "
                f"{format_names(SnowballStemmer.languages, max_count=20)}."
            )
        stem = SnowballStemmer(self.language).stem
        return X.rewrite(lambda token: stem(token) or token)
