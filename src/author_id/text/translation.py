"""Replace French and dialect phrases in English texts with plain English."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from author_id.component import Transformer
from author_id.text.language import is_english
from author_id.text.views import get_texts, replace_texts
from author_id.text.word_lists import APOSTROPHES, normalise_phrase

_LETTER = r"[^\W_ʼ]"
_LETTERS = re.compile(f"{_LETTER}+")
_APOSTROPHE = f"[{APOSTROPHES}]"
# An inner apostrophe is no word boundary ("o'" does not match "o'clock"), except in a possessive.
_WORD_START = re.compile(f"(?<!{_LETTER})(?<!{_LETTER}{_APOSTROPHE})")
_WORD_CONTINUATION = re.compile(rf"{_LETTER}|[\u0300-\u036f]|{_APOSTROPHE}(?!s\b){_LETTER}")
# Arrow's regex prefilter is much faster than Python on a large batch, but has a set-up cost.
_MIN_PREFILTER_TEXTS, _PHRASES_PER_PREFILTER = 200, 500


class Glossary:
    """Matches phrases as whole words in one pass, preferring the longest."""

    def __init__(self, entries: Mapping[str, str]) -> None:
        self.translations = {
            normalise_phrase(phrase): translation for phrase, translation in entries.items()
        }
        self.phrases_by_first_word: dict[str, list[tuple[str, int]]] = {}
        for phrase in sorted(self.translations, key=len, reverse=True):
            if word := _LETTERS.search(phrase):
                self.phrases_by_first_word.setdefault(word[0], []).append((phrase, word.start()))

    def find_matches(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Yield the start, end and translation of each match, including italic underscores."""
        previous_end = 0
        for word in _LETTERS.finditer(text):
            for phrase, prefix_length in self.phrases_by_first_word.get(word[0].lower(), ()):
                start = word.start() - prefix_length
                match = start >= previous_end and _compile_phrase(phrase).match(text, start)
                if not match or not _WORD_START.match(text, start):
                    continue
                end = match.end()
                if not _WORD_CONTINUATION.match(text, end):
                    start -= start > previous_end and text[start - 1] == "_"
                    previous_end = end + text.startswith("_", end)
                    translation = self.translations[phrase]
                    if word[0][0].isupper():
                        translation = translation[:1].upper() + translation[1:]
                    yield start, previous_end, translation
                    break

    def translate(self, texts: Sequence[str]) -> tuple[list[str], int]:
        """Return the translated `texts` and the number of replacements."""
        translated, count = list(texts), 0
        for row in self._find_candidate_rows(texts):
            text, segments, previous_end = texts[row], [], 0
            for start, end, translation in self.find_matches(text):
                segments += [text[previous_end:start], translation]
                previous_end = end
            translated[row] = "".join(segments) + text[previous_end:]
            count += len(segments) // 2
        return translated, count

    def _find_candidate_rows(self, texts: Sequence[str]) -> Sequence[int]:
        """Return the indices of the `texts` that may contain a phrase."""
        if self.translations and len(texts) < _MIN_PREFILTER_TEXTS:
            return range(len(texts))
        patterns = [_build_pattern(phrase, r"[\s\pZ_]+") for phrase in sorted(self.translations)]
        array, is_candidate = pa.array(texts, pa.large_string()), np.zeros(len(texts), bool)
        for start in range(0, len(patterns), _PHRASES_PER_PREFILTER):
            alternatives = "|".join(patterns[start : start + _PHRASES_PER_PREFILTER])
            prefilter = f"(?i)(?:^|[^a-z])(?:{alternatives})(?:$|[^a-z])"
            is_candidate |= np.asarray(pc.match_substring_regex(array, prefilter))
        return np.flatnonzero(is_candidate).tolist()


def _build_pattern(phrase: str, space_pattern: str) -> str:
    character_patterns = {" ": space_pattern, "'": _APOSTROPHE, ",": "_?,"}
    return "".join(
        character_patterns.get(character) or re.escape(character) for character in phrase
    )


@lru_cache(maxsize=20_000)
def _compile_phrase(phrase: str) -> re.Pattern[str]:
    return re.compile(_build_pattern(phrase, r"[\s_]+"), re.IGNORECASE)


class Translator(Transformer):
    """Adds the column `translated`: `text` with glossary phrases replaced by plain English.

    If the training corpus is not English, the column is a copy of `text`.

    Attributes:
        is_english_: Whether the training corpus is English.
        glossary_: The `glossary` passed to `fit`, or an empty one if the corpus is not English.

    Example:
        >>> table = pd.DataFrame({"text": ["the cap'n"]})
        >>> Translator().fit_transform(table, glossary={"cap'n": "captain"})["translated"][0]
        'the captain'
    """

    def fit(
        self, X: pd.DataFrame, y: None = None, glossary: Mapping[str, str] | None = None
    ) -> Self:
        self._clear_caches()
        self.is_english_ = is_english(get_texts(X, "text"))
        self.glossary_ = dict(glossary or {}) if self.is_english_ else {}
        return self

    @cached_property
    def _glossary(self) -> Glossary:
        return Glossary(self.glossary_)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        texts = get_texts(X, "text")
        if self.is_english_:
            translated, count = self._glossary.translate(texts)
            note = f"The glossary made {count:,} replacement{'s' * (count != 1)}."
        else:
            translated = texts
            note = "The corpus is not English, so the glossary and stop words are not applied."
        return replace_texts(X, texts, translated, note, column="translated")
