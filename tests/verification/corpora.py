"""Synthetic authors, who differ in function words; topics and names belong to single works."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd

_SYLLABLES = {"first": ("bdklmnst", "aeiou"), "second": ("бвгджзлр", "аеиоу")}
_FUNCTION_WORD_COUNT, _TOPIC_WORD_COUNT = 150, 15


@cache
def generate_vocabulary(language):
    syllables = ["".join(letters) for letters in product(*_SYLLABLES[language])]
    words = ["".join(parts) for parts in product(syllables, repeat=2)]
    return np.random.default_rng(0).permutation(words)


def generate_text(author, work, words=600, topic=None, name=None, language="first", genre=0):
    """Return a text by the integer `author`. Each `genre` shifts the function words strongly."""
    vocabulary, rng = generate_vocabulary(language), np.random.default_rng([author, work])
    topic = 1000 * author + work if topic is None else topic
    logits = -0.7 * np.log(np.arange(1, _FUNCTION_WORD_COUNT + 1))
    logits += np.random.default_rng([1, author, 1]).normal(0, 0.45, len(logits))
    logits += np.random.default_rng([2, genre, 2]).normal(0, 1.2 * bool(genre), len(logits))
    tokens = rng.choice(vocabulary[: len(logits)], words, p=np.exp(logits) / np.exp(logits).sum())
    topic_words = np.random.default_rng(topic).choice(vocabulary[len(logits) :], _TOPIC_WORD_COUNT)
    tokens = np.where(rng.random(words) < 0.15, rng.choice(topic_words, words), tokens).tolist()
    for index in np.flatnonzero(rng.random(words) < 0.03):
        tokens[index] = name or "X" + topic_words[0]
    marks = rng.choice(["", ",", "."], words, p=[0.86, 0.07, 0.07])
    return " ".join(map(str.__add__, tokens, marks, strict=True))


def generate_reference(author_count=12, work_count=3, **options):
    rows = [
        (generate_text(author, work, **options), f"author{author}")
        for author, work in product(range(author_count), range(work_count))
    ]
    return pd.DataFrame(rows, columns=["text", "author"])


def generate_pairs(pair_count, first_author=100, **options):
    """Return (known texts, questioned text) pairs by new authors; every other one is `same`."""
    same = np.arange(pair_count) % 2 == 0
    pairs = [
        (
            [generate_text(author, work, **options) for work in (0, 1)],
            generate_text(author if is_same else author + 5000, 2, **options),
        )
        for author, is_same in enumerate(same, first_author)
    ]
    return pairs, same


def write_texts(directory, texts):
    """Write `texts`, a mapping from relative paths to contents, and return `directory`."""
    for name, text in texts.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, encoding="utf-8")
    return directory


def write_pan_problems(directory, pairs, same):
    files = {"truth.txt": "".join(f"P{i:02} {'NY'[int(x)]}\n" for i, x in enumerate(same))}
    for index, (known, questioned) in enumerate(pairs):
        files[f"P{index:02}/unknown.txt"] = questioned
        files |= {f"P{index:02}/known{n:02}.txt": text for n, text in enumerate(known, 1)}
    return write_texts(directory, files)
