"""Remove the text that an edition's layout marks as not prose: labels, directions and headings."""

import re
from collections import Counter

import regex

_NAME_WORD = r"\p{Lu}[\p{L}\p{M}'’-]*+"
_NAME = rf"(?:(?:M[Rr][Ss]?|D[Rr]|S[Tt])\. )?{_NAME_WORD}(?: {_NAME_WORD}){{0,2}}"
_DIRECTION = r"(?:\[[^\[\]]{0,500}\]|\(_[^()]{0,500}_\.?\)|_\([^()]{0,500}\)\.?_)"
_ENTRANCE = r"(?:Enter|Re-enter|Exit|Exeunt)\b"
_SPEAKER_LABEL = regex.compile(
    rf"^[ \t_]*+(?!{_ENTRANCE})(?P<name>{_NAME})_?(?: ?(?:{_DIRECTION}|\([^()\n]{{0,80}}\)))?"
    r"(?:[.:]_?(?:[ \t]++|$)|$)\n?",
    regex.M,
)
_STAGE_DIRECTION = re.compile(rf"{_DIRECTION}\.? ?|^[ \t_\[]*+{_ENTRANCE}.{{0,100}}\n?", re.M)
# Prose also has lines that start with "Yes." or "Note:", but they are few and do not alternate.
_MIN_TURN_COUNT, _MIN_TURNS_PER_PARAGRAPH = 3, 0.4
_SAMPLE_CHARACTERS = 10_000
_DIVISION = r"chapter|chapitre|kapitel|cap[ií]tulo|capitolo|rozdział|глава|book|part|act|scene"
_NUMBER = r"(?:\d{1,3}|[IVXLC]{1,8})\b"
_NUMBERED_HEADING = re.compile(
    rf"\n\n[ \t]*+(?:[-–—§(\[ ]{{0,3}}{_NUMBER}[-–—.)\] ]{{0,3}}"
    rf"|(?=[A-ZГ])(?i:{_DIVISION}) {_NUMBER}(?:[.:]?|[.:—-].{{1,80}})"
    r"(?:\n[^\na-z]{1,80})?)(?=\n\n)"
)


def remove_speaker_labels(text: str) -> str:
    """Return a play or transcript without speaker labels and stage directions.

    Example:
        >>> remove_speaker_labels("ANN: Go. [Sits.]\\nBEN: No.\\nANN: Now.").split()
        ['Go.', 'No.', 'Now.']
    """
    # The middle of a long text is free of its preface and its list of characters.
    sample = text[max(len(text) - _SAMPLE_CHARACTERS, 0) // 2 :][:_SAMPLE_CHARACTERS]
    names = [label["name"] for label in map(_SPEAKER_LABEL.match, sample.split("\n")) if label]
    paragraph_count = (sample.count("\n\n") or sample.count("\n")) + 1
    min_turn_count = max(_MIN_TURN_COUNT, _MIN_TURNS_PER_PARAGRAPH * paragraph_count)
    if len(names) < min_turn_count or not 1 < len(set(names)) <= 2 * len(names) / 3:
        return text
    counts = Counter(label["name"] for label in _SPEAKER_LABEL.finditer(text))
    text = _SPEAKER_LABEL.sub(
        lambda label: "" if label["name"].isupper() or counts[label["name"]] > 1 else label[0], text
    )
    return _STAGE_DIRECTION.sub("", text)


def remove_numbered_headings(text: str) -> str:
    """Return `text` without paragraphs such as "CHAPTER IV. The Ferry", "Act 2" or "- IV -"."""
    return _NUMBERED_HEADING.sub("", f"\n\n{text}")
