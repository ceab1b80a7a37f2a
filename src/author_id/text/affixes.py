"""Find and remove recurring headers and footers that share a line with the author's text.

An affix is a run of words at the start or the end of a text. As in `recurring`, only its letters
are compared, and the functions exchange hashes.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple
from zlib import crc32

from author_id.text.recurring import MAX_COUNT_RATIO, MIN_BLOCK_LETTERS, TITLE, extract_letters

# Sentences start or end alike more often than whole lines do, so an affix needs a third copy.
_MIN_COPY_COUNT, _MIN_COPY_WEIGHT = 3, 2.0
_MIN_WORDS, _MAX_CHARACTERS = 4, 3000


class _Affix(NamedTuple):
    digest: int
    word_count: int
    letter_count: int
    innermost_word: str
    is_line: bool
    borders_sentence: bool
    """Whether a sentence starts between the affix and the rest of the text."""


def find_recurring_affixes(texts: Sequence[str]) -> set[int]:
    """Return the hashes of the recurring affixes, and of their outermost words."""
    hashes: set[int] = set()
    texts = list(dict.fromkeys(texts))
    for is_suffix in False, True:
        shared, counts = _list_shared_affixes(texts, is_suffix)
        counts.update(_hash_edge(text, is_suffix, 1) for text in texts if shared)
        votes: defaultdict[tuple[int, int], float] = defaultdict(float)
        for row, affixes in shared.items():
            # A copy counts as the original fraction of its text, so near duplicates are kept.
            weight = 1 - affixes[-1].letter_count / len(extract_letters(texts[row]))
            edge_hash = _hash_edge(texts[row], is_suffix)
            for affix in _select_affixes(affixes, counts, is_suffix):
                votes[edge_hash, affix.digest] += weight if affix.borders_sentence else -weight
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


def _select_affixes(affixes: list[_Affix], counts: Counter[int], is_suffix: bool) -> list[_Affix]:
    """Omit those of one text's `affixes` that include a short sign-off or greeting.

    Other texts have such words at their edge, or some copies lack them. If they were removed, their
    absence would be evidence. A whole line is left to `find_recurring_lines`.
    """
    selected, has_sign_off = affixes[:1], False
    for affix in affixes[1:]:
        last, count = selected[-1], counts[affix.digest]
        is_common = 2 * counts[_hash_edge(affix.innermost_word, is_suffix)] >= count
        has_sign_off |= last.borders_sentence and is_common
        is_part = not has_sign_off and count * MAX_COUNT_RATIO >= counts[last.digest]
        if is_part or affix.letter_count - last.letter_count >= MIN_BLOCK_LETTERS:
            selected.append(affix)
            has_sign_off = False
    return [] if selected[-1].is_line else selected


def _split_words(text: str, count: int, is_suffix: bool) -> list[str]:
    """Return the outermost `count` words, from the edge inwards, and then the rest of `text`."""
    return text.rsplit(None, count)[::-1] if is_suffix else text.split(None, count)


def _hash_edge(text: str, is_suffix: bool, word_count: int = _MIN_WORDS) -> int:
    """Hash the outermost words, which rule out most texts faster than `_iter_affixes`."""
    words = _split_words(text, word_count, is_suffix)[:word_count]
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
    elif TITLE.match(text):
        return  # `remove_lines` removes all of a title that starts like others.
    else:
        words = text[:_MAX_CHARACTERS].lstrip().partition("\n")[0].split()
    digest, letter_count = int(is_suffix), 0
    for count, (word, inner_word) in enumerate(zip_longest(words, words[1:], fillvalue="."), 1):
        letters = extract_letters(word)
        digest, letter_count = crc32(f"{letters} ".encode(), digest), letter_count + len(letters)
        if count >= _MIN_WORDS and letter_count >= MIN_BLOCK_LETTERS:
            before, after = (inner_word, word) if is_suffix else (word, inner_word)
            is_opening = not (after[0].islower() or (after.isupper() and after.isalpha()))
            borders_sentence = is_opening or before[-1] in ".!?:|"
            yield _Affix(digest, count, letter_count, word, count == len(words), borders_sentence)
