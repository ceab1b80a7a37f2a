"""Find French phrases in an English corpus that the glossary does not cover.

A phrase is a span of a clause with a French word and no English function word. The English
vocabulary comes from the corpus: the words of the clauses that contain no French.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby, pairwise

import pandas as pd

from author_id.text import french
from author_id.text.language import is_english
from author_id.text.normalising import normalise_unicode
from author_id.text.translation import Glossary
from author_id.text.views import get_texts
from author_id.text.word_lists import normalise_phrase
from author_id.utils.diagnostics import add_notes, get_notes

_WORD = r"[^\W\d_]++(?:['’-][^\W\d_]++)*+"
_WORD_PATTERN = re.compile(_WORD)
_CLAUSE = re.compile(rf"{_WORD}(?:(?: *+\n? *+)(?<=\s){_WORD})*+")


class _Lexicon:
    """Classifies case-sensitive words as French, English or names, using the corpus."""

    def __init__(self) -> None:
        self.normalise = cache(normalise_phrase)
        self.is_french = cache(
            lambda word: any(map(french.is_french, self.normalise(word).split("-")))
        )
        self.english_words: set[str] = set()

    def scan_clause(self, words: list[str]) -> bool:
        """Add the `words` of an English clause to the vocabulary; return whether any is French."""
        if any(map(self.is_french, words)):
            return True
        if not french.ENGLISH_FUNCTION_WORDS.isdisjoint(words):
            self.english_words.update(words)
        return False

    def is_english(self, word: str) -> bool:
        in_vocabulary = word in self.english_words or self.normalise(word) in self.english_words
        return in_vocabulary and not self.is_french(word)

    def is_name(self, word: str) -> bool:
        return (
            word[0].isupper()
            and word in self.english_words
            and self.normalise(word) not in self.english_words
        )

    def count_french_words(self, words: list[str]) -> int:
        """Count the French `words`, excluding particles that precede a name."""
        count = 0
        for word, next_word in pairwise([*words, ""]):
            normalised = self.normalise(word)
            if not self.is_french(word):
                continue
            if normalised in french.AMBIGUOUS_WORDS:
                starts_phrase = (
                    next_word.islower() and self.normalise(next_word) not in french.AMBIGUOUS_WORDS
                )
                count += starts_phrase and word.isalpha() and not self.is_english(next_word)
            elif "-" in normalised:
                count += any(
                    french.is_french(part) and part not in french.AMBIGUOUS_WORDS
                    for part in normalised.split("-")
                )
            else:
                count += word.islower() or french.is_unambiguous(normalised)
        return count


def find_foreign_phrases(
    texts: Sequence[str], glossary: Mapping[str, str], context: int = 40
) -> pd.DataFrame:
    """Return each uncovered `phrase` with its `count` and first `context`, by descending count."""
    is_english_corpus = is_english(texts)
    lexicon, remover = _Lexicon(), Glossary(dict.fromkeys(glossary, ""))
    candidate_clauses = [
        clause
        for text in (map(normalise_unicode, texts) if is_english_corpus else ())
        for clause in _CLAUSE.finditer(text)
        if lexicon.scan_clause(clause[0].split())
    ]
    counts: Counter[str] = Counter()
    # The negated French word count, which breaks ties, and the context of the first occurrence.
    details: dict[str, tuple[int, str]] = {}
    for clause in candidate_clauses:
        for start, end in _iter_phrase_spans(clause, lexicon):
            raw_phrase = clause.string[start:end]
            french_word_count = lexicon.count_french_words(raw_phrase.split())
            (uncovered,), _ = remover.translate([raw_phrase])
            if french_word_count and any(map(str.isalpha, uncovered)):
                counts[phrase := normalise_phrase(raw_phrase)] += 1
                snippet = clause.string[max(0, start - context) : end + context]
                details.setdefault(phrase, (-french_word_count, " ".join(snippet.split())))
    phrases = sorted(counts, key=lambda phrase: (-counts[phrase], details[phrase][0], phrase))
    rows = [(phrase, counts[phrase], details[phrase][1]) for phrase in phrases]
    table = pd.DataFrame(rows, columns=["phrase", "count", "context"])
    note = (
        f"The glossary does not cover {len(table):,} phrases that look French."
        if is_english_corpus
        else "The corpus is not English, so the glossary does not apply and no phrases are listed."
    )
    return add_notes(table.astype({"phrase": "str", "count": int, "context": "str"}), note)


def list_foreign_phrases(documents: pd.DataFrame, glossary: dict[str, str]) -> str:
    return format_glossary_lines(find_foreign_phrases(get_texts(documents, "text"), glossary))


def format_glossary_lines(phrases: pd.DataFrame) -> str:
    """Format `phrases` as glossary lines with empty translations, which the parser skips."""
    heading = [
        *get_notes(phrases),
        "Add the translation after `=`, then copy the line to the glossary.",
    ]
    entries = zip(phrases["phrase"], phrases["count"], phrases["context"], strict=True)
    lines = [f"# {sentence}" for sentence in heading]
    lines += [f"{phrase} =   # {count}x: {context}" for phrase, count, context in entries]
    return "\n".join(lines) + "\n"


def _iter_phrase_spans(clause: re.Match[str], lexicon: _Lexicon) -> Iterator[tuple[int, int]]:
    """Yield the start and end offset of each candidate phrase in `clause`."""
    words = list(_WORD_PATTERN.finditer(clause.string, *clause.span()))
    for is_function_word, (*run,) in groupby(
        words, lambda word: lexicon.normalise(word[0]) in french.ENGLISH_FUNCTION_WORDS
    ):
        if not is_function_word:
            span = _find_french_span([word[0] for word in run], lexicon, len(run) == len(words))
            if phrase_words := run[span]:
                yield phrase_words[0].start(), phrase_words[-1].end()


def _find_french_span(words: list[str], lexicon: _Lexicon, is_whole_clause: bool) -> slice:
    """Return the slice of `words` without the English words and names at either end."""
    french_indices = [index for index, word in enumerate(words) if lexicon.is_french(word)]
    if not french_indices:
        return slice(0)
    # Many words exist in both languages, so a clause that is one third French retains them.
    is_french_clause = is_whole_clause and 3 * len(french_indices) >= len(words)

    def is_boundary(word: str) -> bool:
        is_english_word = (
            lexicon.is_english(word) or lexicon.normalise(word) in french.SHARED_FUNCTION_WORDS
        )
        return lexicon.is_name(word) or (is_english_word and not is_french_clause)

    start, end = french_indices[0], french_indices[-1] + 1
    while start > 0 and not is_boundary(words[start - 1]):
        start -= 1
    if end < len(words) and lexicon.normalise(words[end - 1]) in french.PHRASE_OPENERS:
        end += words[end].islower()
    while end < len(words) and not is_boundary(words[end]):
        end += 1
    return slice(start, end)
