"""Find and remove recurring headers and footers that share a line with the author's text.

An affix is a run of words at the start or the end of a text. As in `recurring`, only its letters
are compared, and the functions exchange hashes.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple
from zlib import crc32

from author_id.text.recurring import MAX_COUNT_RATIO, MIN_BLOCK_LETTERS, extract_letters

# Sentences start or end alike more often than whole lines do, so an affix needs a third copy.
_MIN_COPY_COUNT, _MIN_COPY_WEIGHT = 3, 2.0
_MIN_WORDS, _MAX_CHARACTERS = 4, 3000


class _Affix(NamedTuple):
    digest: int
    word_count: int
    letter_count: int
    borders_sentence: bool
    """Whether a sentence starts between the affix and the rest of the text."""


def find_recurring_affixes(texts: Sequence[str]) -> set[int]:
    """Return the hashes of the recurring affixes, and of their outermost words."""
    hashes, texts = set(), list(dict.fromkeys(texts))
    for is_suffix in False, True:
        shared, counts = _list_shared_affixes(texts, is_suffix)
        votes: defaultdict[tuple[int, int], float] = defaultdict(float)
        for row, affixes in shared.items():
            # A copy counts as the original fraction of its text, so near duplicates are kept.
            weight = 1 - affixes[-1].letter_count / len(extract_letters(texts[row]))
            last, edge_hash = affixes[0], _hash_edge(texts[row], is_suffix)
            for affix in affixes:
                # A footer does not take along a short sign-off that only some copies have.
                is_part = counts[affix.digest] * MAX_COUNT_RATIO >= counts[last.digest]
                if is_part or affix.letter_count - last.letter_count >= MIN_BLOCK_LETTERS:
                    last = affix
                    vote = weight if affix.borders_sentence else -weight
                    votes[edge_hash, affix.digest] += vote
        hashes.update(*(pair for pair, total in votes.items() if total >= _MIN_COPY_WEIGHT))
    return hashes


def remove_affixes(text: str, hashes: Container[int]) -> str:
    """Return `text` without its longest prefix and suffix that are in `hashes`."""
    for is_suffix in False, True:
        if _hash_edge(text, is_suffix) in hashes:
            affixes = _iter_affixes(text, is_suffix)
            if counts := [each.word_count for each in affixes if each.digest in hashes]:
                words = _split_words(text, counts[-1], is_suffix)
                text = "".join(words[counts[-1] :])
    return text


def _split_words(text: str, count: int, is_suffix: bool) -> list[str]:
    """Return the outermost `count` words, from the edge inwards, and then the rest of `text`."""
    return text.rsplit(None, count)[::-1] if is_suffix else text.split(None, count)


def _hash_edge(text: str, is_suffix: bool) -> int:
    """Hash the outermost words, which rule out most texts faster than `_iter_affixes`."""
    words = _split_words(text, _MIN_WORDS, is_suffix)[:_MIN_WORDS]
    return ~crc32(extract_letters("".join(words)).encode(), is_suffix)


def _list_shared_affixes(
    texts: list[str], is_suffix: bool
) -> tuple[dict[int, list[_Affix]], Counter[int]]:
    """Return by row the affixes that have enough copies, shortest first, and their counts."""
    edge_hashes = [_hash_edge(text, is_suffix) for text in texts]
    shared, counts = defaultdict(list), Counter(edge_hashes)
    iterators = {
        row: _iter_affixes(texts[row], is_suffix)
        for row, edge_hash in enumerate(edge_hashes)
        if counts[edge_hash] >= _MIN_COPY_COUNT
    }
    while iterators:
        affixes = {row: affix for row, each in iterators.items() if (affix := next(each, None))}
        counts.update(affix.digest for affix in affixes.values())
        rows = [row for row, affix in affixes.items() if counts[affix.digest] >= _MIN_COPY_COUNT]
        iterators = {row: iterators[row] for row in rows}
        for row in rows:
            shared[row].append(affixes[row])
    return shared, counts


def _iter_affixes(text: str, is_suffix: bool) -> Iterator[_Affix]:
    """Yield the prefixes of the first line of `text`, or the suffixes of its last line."""
    if is_suffix:
        words = text[-_MAX_CHARACTERS:].rstrip().rpartition("\n")[2].split()[::-1]
    else:
        words = text[:_MAX_CHARACTERS].lstrip().partition("\n")[0].split()
    digest, letter_count = int(is_suffix), 0
    for count, (word, inner_word) in enumerate(zip_longest(words, words[1:], fillvalue="."), 1):
        letters = extract_letters(word)
        digest, letter_count = crc32(f"{letters} ".encode(), digest), letter_count + len(letters)
        if count >= _MIN_WORDS and letter_count >= MIN_BLOCK_LETTERS:
            before, after = (inner_word, word) if is_suffix else (word, inner_word)
            is_capitalised = after[0].isupper() and after[1:2].islower()
            yield _Affix(digest, count, letter_count, is_capitalised or before[-1] in ".!?:|")
