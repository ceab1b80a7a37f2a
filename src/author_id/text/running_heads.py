"""Find and remove running heads and page numbers in the text of printed pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise

SENTENCE_ENDS = (*".!?:\"'”’»)…。！？」",)

_MAX_HEAD_LENGTH = 100
# The number of lines at the top and at the bottom of a page that may be running heads.
_EDGE_LINES = 2
_MIN_PAGE_CHARACTERS, _MAX_PAGE_CHARACTERS = 300, 20_000
_DECORATION = " \t-–—[]()|.·•"
_PAGE_NUMBER = re.compile(r"^\d{1,4}\b|\b\d{1,4}(?=(?: ?(?:of|/) ?\d+)?$)")
_LEADING_BLANK_LINES = re.compile(r"\A\s*\n")
_NON_LETTERS = re.compile(r"[\W\d_]+")


def remove_running_heads(text: str) -> str:
    """Return `text` without running heads; pages are marked by form feeds or page numbers."""
    pages = [page.split("\n") for page in text.split("\f")]
    lines = list(chain.from_iterable(pages))
    head_indices = (
        find_heads_at_page_edges(pages) if len(pages) > 1 else set()
    ) or _find_numbered_heads(lines)
    return _join_remaining_lines(lines, head_indices) if head_indices else text


def find_heads_at_page_edges(pages: Sequence[Sequence[str]]) -> set[int]:
    """Return the indices, in the concatenated `pages`, of running heads and page numbers."""
    lines = list(chain.from_iterable(pages))
    keys = list(map(_get_key, lines))
    edges = []
    pages_by_key = defaultdict(set)
    for page, (start, end) in enumerate(pairwise([0, *accumulate(map(len, pages))])):
        indices = [index for index in range(start, end) if lines[index].strip()]
        for edge in (indices[:_EDGE_LINES], indices[::-1][:_EDGE_LINES]):
            edges.append((page, edge))
            for index in edge:
                pages_by_key[keys[index]].add(page)
    key_counts = Counter(keys)
    min_page_count = 3 if len(pages) > 5 else 2

    # A head that does not repeat, as in a short chapter, is recognised by its page number.
    offsets = {
        edge[0]: number - page
        for page, edge in edges
        if edge and (number := _parse_page_number(lines[edge[0]])) is not None
    }
    offset_counts = Counter(offsets.values())

    def is_head(index: int, page: int) -> bool:
        if index in offsets and offset_counts[offsets[index]] > max(2, len(pages) / 2):
            return True
        key, key_pages = keys[index], pages_by_key[keys[index]]
        if key in ("", "page", "pageof"):
            return _parse_page_number(lines[index]) is not None
        # A refrain or a speaker's name also occurs away from the edges.
        return (
            len(lines[index].strip()) <= _MAX_HEAD_LENGTH
            and len(key_pages) >= max(min_page_count, 0.75 * key_counts[key])
            and not key_pages.isdisjoint({page - 2, page - 1, page + 1, page + 2})
        )

    head_indices = set()
    for page, edge in edges:
        for index in edge:
            if not is_head(index, page):
                break
            head_indices.add(index)
    return head_indices


def _find_numbered_heads(all_lines: list[str]) -> set[int]:
    """Return the indices of repeated lines whose numbers count pages and interrupt sentences."""
    lines = [*filter(None, map(str.strip, all_lines))]
    numbers = {
        index: number
        for index, line in enumerate(lines)
        if (core := line.strip(_DECORATION))
        and (core[0].isdigit() or core[-1].isdigit())
        and (number := _parse_page_number(core)) is not None
    }
    offsets, heads = [0, *accumulate(map(len, lines))], set()
    for indices in _group_by_key(lines, numbers).values():
        page_step_count = sum(
            0 < numbers[second] - numbers[first] <= 2
            and _MIN_PAGE_CHARACTERS <= offsets[second] - offsets[first] <= _MAX_PAGE_CHARACTERS
            for first, second in pairwise(indices)
        )
        if 2 * page_step_count < len(indices):
            continue
        # The title may be on a line of its own, next to the page number.
        neighbours = _group_by_key(lines, {index + step for index in indices for step in (-1, 1)})
        titles = [each for key, each in neighbours.items() if key and len(each) > 2]
        candidates = set(indices).union(*titles)
        # Chapter and section numbers also increment, but only between sentences.
        interruption_count = sum(_interrupts_sentence(lines, each, candidates) for each in indices)
        if 4 * interruption_count >= len(indices):
            heads |= candidates
    text_indices = (index for index, line in enumerate(all_lines) if line.strip())
    return {index for rank, index in enumerate(text_indices) if rank in heads} if heads else heads


def _group_by_key(lines: list[str], indices: Iterable[int]) -> dict[str, list[int]]:
    indices_by_key = defaultdict(list)
    for index in indices:
        if 0 <= index < len(lines) and len(lines[index]) <= _MAX_HEAD_LENGTH:
            indices_by_key[_get_key(lines[index])].append(index)
    return indices_by_key


def _get_key(line: str) -> str:
    return _NON_LETTERS.sub("", line).lower()


def _parse_page_number(line: str) -> int | None:
    line = line.strip(_DECORATION)
    match = _PAGE_NUMBER.search(line) if len(line) <= _MAX_HEAD_LENGTH else None
    return int(match[0]) if match else None


def _interrupts_sentence(lines: list[str], index: int, heads: set[int]) -> bool:
    next_index = index + 1 + (index + 1 in heads)
    if index == 0 or next_index >= len(lines):
        return False
    first_character = lines[next_index][0]
    if first_character.isalpha() and first_character.lower() == first_character.upper():
        return not lines[index - 1].endswith(SENTENCE_ENDS)  # A caseless script.
    return first_character.islower()


def _join_remaining_lines(lines: list[str], head_indices: set[int]) -> str:
    """Join the other lines; blank lines around a head remain only if they end a paragraph."""
    bounds = pairwise([-1, *sorted(head_indices), len(lines)])
    parts: list[str] = []
    for page in filter(str.strip, ("\n".join(lines[start + 1 : stop]) for start, stop in bounds)):
        body = page.rstrip()
        ends_paragraph = body.endswith(SENTENCE_ENDS) and "\n" in page[len(body) :]
        parts += _LEADING_BLANK_LINES.sub("", body), "\n\n" if ends_paragraph else "\n"
    return "".join(parts).strip()
