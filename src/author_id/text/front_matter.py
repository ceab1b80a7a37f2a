"""Rules that recognise title pages, tables of contents, bylines and signatures."""

import re
from itertools import islice

import regex

# Limits, in characters, on the position of front matter and on the prose that may precede it.
MAX_FRONT_MATTER_LENGTH, _MAX_PREFACE_LENGTH = 30_000, 1500
_MAX_SIGNATURE_LENGTH = 300
# In a text that is not a book, a byline must be among this many first lines.
_MAX_BYLINE_LINES = 4
# The limit for a first line without final punctuation to count as a title.
_MAX_TITLE_WORDS = 6

_BLANK_LINE = re.compile(r"\n\s*\n")
_TEXT_LINE = re.compile(r"\S.*")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’]*")
_NAME = r"\p{Lu}[\p{L}\p{M}.'’-]*,?"
_BYLINE = regex.compile(
    r"[\W_]*+(?:(?i:(?:written |translated |edited |illustrated )?by|par|von|por|di|door):?"
    rf"(?:\s+(?:{_NAME}|and|&|de|du|la|van|von|der)){{1,8}}(?:\s*\(.*\))?"
    r"|(?i:author|title|subject|byline|translator|release date|language)[*_]*:.{1,100})[\s*_]*"
)
_SIGNATURE = regex.compile(
    rf"[ \t—–~-]*+(?=.*\p{{Ll}}){_NAME}(?: (?:{_NAME}|de|du|van|von|der)){{1,3}}"
)
_CREDIT = re.compile(
    r"[\W_]*+(?:(?:this )?e-?(?:text|book) (?:was )?(?:prepared|produced|scanned)"
    r"|(?:produced|transcribed|scanned) (?:by (?-i:[A-Z])|from the \d)|transcriber.?s note"
    r"|copyright (?:©|\(c\)|\d)|copyright, \d|all rights reserved|(?:the )?project gutenberg)|©",
    re.I,
)
_CONTENTS = re.compile(r"[\W_]*+(?:table of )?contents[\W_]*$", re.I)
_NUMBER = r"(?:\d+|[IVXLC]+)\b"
_NUMBERED_ENTRY = re.compile(
    rf"\s*(?:(?i:chapter|book|part|volume|stave) {_NUMBER}|{_NUMBER}[.:)])"
)
_CHAPTER = re.compile(rf"\s*(?i:chapter|stave) {_NUMBER}(?:\s*$|[.:—-])")
_QUOTE_CHARACTERS = "\"'“‘«„「"
_QUOTES = (*_QUOTE_CHARACTERS,)
_DIALOGUE_OPENERS = (*_QUOTES, *"—–-")
_FINAL_PUNCTUATION = (*".!?,;:…。！？，\"'”’»」।؟",)
_LOWERCASE_TITLE_WORD = re.compile(
    "an?|and|as|at|by|for|from|in|into|of|on|or|the|to|upon|with|de|du|des|la|le|von|van"
)


def has_prose(text: str) -> bool:
    """Return False for a text in upper or title case, in which every line looks like a heading."""
    words = text[max(0, len(text) // 2 - 500) :][:1000].split()
    return 3 * sum(not word.lstrip(_QUOTE_CHARACTERS)[:1].isupper() for word in words) > len(words)


def remove_byline(text: str) -> str:
    """Remove a byline that is in the first lines, and the title above it."""
    end = 0
    for line in islice(_TEXT_LINE.finditer(text), _MAX_BYLINE_LINES):
        continues_sentence = text[line.end() + 1 : line.end() + 2].islower()
        if len(line[0]) <= 120 and _BYLINE.fullmatch(line[0]) and not continues_sentence:
            end = line.end()
        elif not _can_be_title(line[0]):
            break
    return text[end:]


def remove_front_matter(text: str) -> str:
    """Remove leading headings, and a byline or table of contents after a short preface."""
    prose_paragraphs: list[str] = []
    position, in_opening, in_contents = 0, True, False
    while (
        position < MAX_FRONT_MATTER_LENGTH and sum(map(len, prose_paragraphs)) < _MAX_PREFACE_LENGTH
    ):
        blank_line = _BLANK_LINE.search(text, position, position + MAX_FRONT_MATTER_LENGTH)
        end = blank_line.end() if blank_line else len(text)
        paragraph = text[position:end]
        lines = paragraph[:MAX_FRONT_MATTER_LENGTH].strip().split("\n")
        has_contents_title = blank_line and _CONTENTS.match(lines[0])
        if has_contents_title and _is_chapter_list(lines[1:], in_contents=True):
            in_opening = in_contents = True
        elif not blank_line or not _is_front_matter(
            paragraph, lines, in_opening, in_contents, is_first=position == 0
        ):
            prose_paragraphs.append(paragraph)
            in_opening = in_contents = False
        position = end
        if not blank_line:
            break
    return "".join(prose_paragraphs) + text[position:]


def _is_front_matter(
    paragraph: str, lines: list[str], in_opening: bool, in_contents: bool, is_first: bool
) -> bool:
    word_count = len(paragraph.split())
    if word_count <= 80 and _CREDIT.match(paragraph):
        return True
    if word_count <= 20 and _BYLINE.fullmatch(paragraph.strip()):
        return True
    if not in_opening:
        return False
    if len(lines) > 2 and _is_chapter_list(lines, in_contents):
        return True
    if len(paragraph.strip()) > 250:
        return False
    if _NUMBERED_ENTRY.match(paragraph) and in_contents:
        return True
    if is_first and len(lines) == 1 and word_count <= _MAX_TITLE_WORDS and _can_be_title(paragraph):
        return True
    return _is_heading(paragraph) or all(
        _is_heading(line) or _BYLINE.fullmatch(line) or _CHAPTER.match(line) for line in lines
    )


def _is_chapter_list(lines: list[str], in_contents: bool) -> bool:
    """Return whether most `lines` are chapter titles."""
    entry_pattern = _NUMBERED_ENTRY if in_contents else _CHAPTER
    entry_count = sum(
        len(line) < 100 and bool(entry_pattern.match(line) or _is_heading(line)) for line in lines
    )
    uppercase_prose_count = sum(
        len(line) > 55 and line.isupper() and not _NUMBERED_ENTRY.match(line) for line in lines
    )
    return entry_count - uppercase_prose_count >= 0.7 * len(lines)


def _is_heading(text: str) -> bool:
    """Return whether `text` is upper or title case, and not speech, a greeting or a sentence."""
    text = text.strip()
    if text.startswith(_DIALOGUE_OPENERS) and text.rstrip("\"'”’»").endswith((*".,!?",)):
        return False
    if text.endswith((*"!?",)) or (text[:-1].isalpha() and text.istitle() and text[-1] == "."):
        return False
    if text.endswith(",") and not text.isupper():
        return False
    words = _WORD.findall(text)
    if not all(
        word[0].isupper() or _LOWERCASE_TITLE_WORD.fullmatch(word.lower()) for word in words
    ):
        return False
    return not words or any(word[0].isupper() for word in words) or text == "by"


def _can_be_title(line: str) -> bool:
    line = line.strip()
    # A script without capitals gives no sign of a title, and Thai has no final punctuation.
    is_caseless = line == line.lower() and any(map(str.isalpha, line))
    has_sentence_shape = line.startswith(_DIALOGUE_OPENERS) or line.endswith(_FINAL_PUNCTUATION)
    return 0 < len(line) <= 60 and not (line[0].islower() or is_caseless or has_sentence_shape)


def remove_signature(text: str, is_book: bool) -> str:
    """Remove a final name after a sentence, or a book's last three headings, such as "THE END"."""
    start = max(0, len(text) - _MAX_SIGNATURE_LENGTH)
    for blank_line in reversed(list(_BLANK_LINE.finditer(text, start))[-3 if is_book else -1 :]):
        body, last = text[: blank_line.start()], text[blank_line.start() :].strip()
        if not (
            len(last.split()) <= 6 and not last.startswith(_QUOTES) and _is_heading(last)
            if is_book
            else _SIGNATURE.fullmatch(last) and body.rstrip().endswith(_FINAL_PUNCTUATION)
        ):
            break
        text = body
    return text
