"""Evaluation sets from the `fiction` corpus: held-out novels with altered names or typography."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from author_id.io.reading import read_documents
from author_id.text.normalising import normalise_typography, normalise_unicode
from benchmarks.corpora import get_corpus_path

LANGUAGES = ("british", "german", "polish")

_WORD = re.compile(r"[^\W\d_]+")
# Later volumes of one work are not independent of the first, and verse is another genre.
_EXCLUDED_FILES = r"[a-z][23][._]|faust|rosenkranz"
_FRONT_MATTER_CHARACTERS = 2000
_AUTHOR_COUNT, _EXCERPT_WORDS, _EXCERPTS_PER_BOOK = 8, 500, 5
# The opening quote, closing quote, apostrophe and dash of each simulated edition.
_EDITIONS = [
    (opening, closing, apostrophe, dash)
    for dash in ("—", " -- ")
    for opening, closing, apostrophe in ['""\'', "“”’", "‘’’", "«»'"]
]


@dataclass(frozen=True)
class BookSplit:
    """Up to two training books and one held-out book for each of eight authors."""

    language: str
    train: pd.DataFrame
    held_out: pd.DataFrame


@cache
def load_books(language: str) -> pd.DataFrame:
    books = read_documents(get_corpus_path("fiction") / language)[["document", "text", "label"]]
    books = books[~books["document"].str.contains(_EXCLUDED_FILES)]
    return books.assign(text=books["text"].str[_FRONT_MATTER_CHARACTERS:])


def draw_split(language: str, seed: int, train_characters: int = 60_000) -> BookSplit:
    """Draw authors who have two books or more, and hold out one book of each."""
    books = load_books(language).sample(frac=1, random_state=seed)
    books = books[books["label"].duplicated(keep=False)]
    books = books[books["label"].isin(books["label"].unique()[:_AUTHOR_COUNT])]
    ranks = books.groupby("label").cumcount()
    train = books[ranks.isin([1, 2])]
    train = train.assign(text=train["text"].str[:train_characters])
    return BookSplit(language, train, books[ranks == 0])


@cache
def find_casts(language: str) -> dict[str, list[str]]:
    """Return each book's capitalised words that are frequent in it and rare in the whole corpus.

    This uses every book of `language` and none of the project's name detection.
    """
    books = load_books(language)
    counts = [Counter(_WORD.findall(text)) for text in books["text"]]
    totals: Counter[str] = Counter()
    for book_counts in counts:
        totals.update(book_counts)

    def is_name(word: str, count: int) -> bool:
        is_proper = len(word) > 2 and word.istitle() and totals[word.lower()] <= 0.3 * totals[word]
        return is_proper and count >= max(4, 0.3 * totals[word])

    return {
        document: [word for word, count in book_counts.most_common() if is_name(word, count)][:40]
        for document, book_counts in zip(books["document"], counts, strict=True)
    }


def select_excerpts(split: BookSplit) -> pd.DataFrame:
    """Return the excerpts with the most names from each held-out book."""
    rows = []
    for document, text, label in split.held_out.itertuples(index=False):
        cast, words = set(find_casts(split.language)[document]), re.findall(r"\S+\s*", text)
        excerpts = [
            "".join(words[start : start + _EXCERPT_WORDS])
            for start in range(0, len(words) - _EXCERPT_WORDS, _EXCERPT_WORDS)
        ]
        name_counts = [sum(word in cast for word in _WORD.findall(each)) for each in excerpts]
        densest = np.argsort(name_counts, kind="stable")[-_EXCERPTS_PER_BOOK:]
        rows += [(document, excerpts[index], label) for index in densest]
    return pd.DataFrame(rows, columns=["document", "text", "label"])


def replace_names(split: BookSplit, excerpts: pd.DataFrame, use_rival: bool) -> list[str]:
    """Give each excerpt invented names, or those of a training book by another author."""
    random, casts, texts = np.random.default_rng(0), find_casts(split.language), []
    for document, text, label in excerpts.itertuples(index=False):
        counts = Counter(word for word in _WORD.findall(text) if word in casts[document])
        if use_rival:
            rivals = split.train[split.train["label"] != label]
            rival = rivals.iloc[random.integers(len(rivals))]
            names = sorted(casts[rival["document"]], key=rival["text"].count, reverse=True)
        else:
            names = [_invent_name(random) for _ in counts]
        replacements = {
            word: names[rank % len(names)] for rank, (word, _) in enumerate(counts.most_common())
        }
        texts.append(_substitute_words(text, replacements))
    return texts


def apply_edition(text: str, edition_index: int) -> str:
    """Return `text` with the quotation marks, apostrophes and dashes of one simulated edition."""
    opening, closing, apostrophe, dash = _EDITIONS[edition_index % len(_EDITIONS)]
    plain = normalise_typography(normalise_unicode(text))
    forms = {"apostrophe": apostrophe, "opening": opening, "closing": closing, "dash": dash}
    pattern = r"(?P<apostrophe>(?<=\w)'(?=\w))|(?P<opening>'(?=\w))|(?P<closing>')|(?P<dash>—)"
    return re.sub(pattern, lambda match: forms[match.lastgroup], plain)


def split_into_parts(books: pd.DataFrame, part_characters: int) -> pd.DataFrame:
    """Return consecutive parts of each book, with their zero-based number in `part`."""
    rows = [
        (document, text[start : start + part_characters], label, part)
        for document, text, label in books.itertuples(index=False)
        for part, start in enumerate(range(0, len(text) - part_characters + 1, part_characters))
    ]
    return pd.DataFrame(rows, columns=["document", "text", "label", "part"])


def _invent_name(random: np.random.Generator) -> str:
    syllables = zip(random.choice([*"bdfgklmnprstv"], 3), random.choice([*"aeiou"], 3), strict=True)
    return "".join(map("".join, syllables)).title()


def _substitute_words(text: str, replacements: dict[str, str]) -> str:
    return _WORD.sub(lambda match: replacements.get(match[0], match[0]), text)
