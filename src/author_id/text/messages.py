"""Remove headers, quotations and signatures from email and Usenet messages."""

import re
from itertools import groupby

import pandas as pd
import quotequail

from author_id.component import Transformer
from author_id.text.removals import add_removals
from author_id.text.views import get_texts, replace_texts

_HEADERS = re.compile(
    r"\s*+(?:From \S+ .*\n)?(?:[A-Za-z][\w.-]*+:.*+(?:\n[ \t]++\S.*+)*+(?:\n|\Z))++"
)
_KNOWN_HEADER = re.compile(
    r"^(?:from|to|cc|date|sent|subject|newsgroups|path|message-id|received|organization|lines"
    r"|(?:[\w-]+-)?archive-name|last-modified):",
    re.I | re.M,
)
# A signature, an attachment or a forward that quotequail misses follows any of these lines.
_END_OF_MESSAGE = re.compile(
    r"-- $|-{2,} ?(?:forwarded (?:by|message)|begin pgp signature)|begin [0-7]{3} \S+$"
    r"|sent from my \w+\s*$",
    re.I,
)
_MAIL_QUOTE = re.compile(">")
_USENET_QUOTE = re.compile(
    r"\s{0,8}(?:[A-Za-z]{0,4}>|\||:(?![-^]?[()DPp]))|-----BEGIN PGP SIGNED|In (?:article )?<"
)
# The line that introduces a quotation has, in any language, a date or an address.
_ATTRIBUTION = re.compile(r"(?:@|\d[:./]\d|\b\d{4}\b).{0,200}:$")
_USENET_ATTRIBUTION_ENDINGS = ("writes:", "wrote:", "writes...", "writes :")
# The start of two header lines, a titled separator, or an introduction with text below it.
_POSSIBLE_START = re.compile(
    r"(?:_{32}\n+)?\*?[\w -]{1,20}:.*\n\s*\*?[\w -]{1,20}:|---+ ?\w|.*:\n\s*\S"
)
# Outlook's headers in a language that quotequail lacks: the sender, the time, and two more.
_OUTLOOK_HEADERS = re.compile(
    r"(?:_{32}\n+\w+ ?[:：]|\w+ ?[:：].*@).*\n[\w ]+[:：].*\d:\d\d.*(?:\n[\w ]+[:：].*){2}"
)
# Without its trailing space, "--" may divide the text, so only a few short lines may follow it.
_SHORT_SIGNATURE = re.compile(r"\n--(?:\n.{1,72}){1,6}\Z")
# quotequail takes quadratic time, so it is given a window of this size.
_WINDOW_LINES, _WINDOW_WIDTH = 8, 300
_HORIZONTAL_RULE = re.compile(r"\s*[-=_*~+#]{3}[-=_*~+# ]*$")
_MAX_SIGNATURE_LINES = 10
_REASON = "headers, quotes or signatures"


class MessageStripper(Transformer):
    """Removes headers, quoted text and signatures, which leak the sender and the newsgroup.

    Example:
        >>> table = pd.DataFrame({"text": ["> Pine?\\nUse oak.\\n-- \\nAnn"]})
        >>> MessageStripper().transform(table)["text"].tolist()
        ['Use oak.']
    """

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        texts = get_texts(X, "text")
        cleaned = list(map(strip_message, texts))
        lengths = [len(text.strip()) - len(body) for text, body in zip(texts, cleaned, strict=True)]
        if not (changed_count := sum(length > 0 for length in lengths)):
            return replace_texts(X, texts, cleaned)
        note = f"Removed {_REASON} from {changed_count:,} of {len(texts):,} texts."
        removals = [{_REASON: length} for length in lengths]
        return add_removals(replace_texts(X, texts, cleaned, note), texts, removals)


def strip_message(text: str) -> str:
    """Return the part of the message `text` that its sender wrote."""
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    # Periodic posts, such as FAQs, have a second header section at the start of the body.
    position = 0
    while (headers := _HEADERS.match(text, position)) and _is_header_section(headers[0].strip()):
        position = headers.end()
    # Archives of news strip the space from the signature separator.
    lines = ["-- " if line == "--" else line for line in text[position:].split("\n")]
    lines = _select_sender_lines(lines, _USENET_QUOTE)
    # A post may mark its quotations in any way, so an attribution line can be anywhere.
    lines = [line for line in lines if not line.endswith(_USENET_ATTRIBUTION_ENDINGS)]
    return "\n".join(_remove_signature(lines)).strip()


def strip_message_body(body: str) -> str:
    """Return the body of an email without quoted replies, forwards and a delimited signature."""
    lines = _select_sender_lines(body.split("\n"), _MAIL_QUOTE)
    return _SHORT_SIGNATURE.sub("", "\n".join(lines).strip()).rstrip()


def _is_header_section(section: str) -> bool:
    """Return whether `section` has headers; one line such as "Date: tonight?" may be a body."""
    header_count = len(_KNOWN_HEADER.findall(section))
    return header_count > 1 or (header_count == 1 and "archive-name:" in section.lower())


def _select_sender_lines(lines: list[str], quote_pattern: re.Pattern[str]) -> list[str]:
    """Return the unquoted `lines`, up to the signature or the start of another's message."""
    sender_lines: list[str] = []
    for is_quoted, group in groupby(lines, lambda line: bool(quote_pattern.match(line))):
        if is_quoted:
            _remove_attribution(sender_lines)
            continue
        block = list(group)
        for index, line in enumerate(block):
            is_end = _END_OF_MESSAGE.match(line) and (line != "-- " or any(sender_lines))
            if is_end or _starts_other_message(block[index : index + _WINDOW_LINES]):
                return sender_lines
            sender_lines.append(line.rstrip())
    return sender_lines


def _unwrap_message(lines: list[str]) -> dict[str, str]:
    """Return quotequail's description of the message that `lines` start with, if they do."""
    message = quotequail.unwrap("\n".join(lines)) or {}
    return {} if "text_top" in message else message


def _starts_other_message(lines: list[str]) -> bool:
    """Return whether `lines` start with a forward, or with a reply's unquoted original."""
    is_separator = lines[0].lstrip().startswith(("---", "___"))
    if not (is_separator or ":" in lines[0] or "：" in lines[0]):
        return False
    lines = [line.strip()[:_WINDOW_WIDTH].replace("\xa0", " ") for line in lines]
    if _OUTLOOK_HEADERS.match(window := "\n".join(lines)):
        return True
    message = _unwrap_message(lines) if _POSSIBLE_START.match(window) else {}
    if message.get("type") == "reply":
        return "text" in message and any(map(str.isdigit, message.get("date", "")))
    # The sender's own list may have a line such as "Date: Monday", but it has no "From:".
    return "from" in message or (lines[0].startswith("---") and bool(message))


def _remove_attribution(lines: list[str]) -> None:
    """Remove a line such as "On Monday, Ben wrote:", which may be wrapped, from the end."""
    end = len(lines)
    while end and not lines[end - 1]:
        end -= 1
    tail = [line[-_WINDOW_WIDTH:].replace("\xa0", " ") for line in lines[max(end - 2, 0) : end]]
    if not (tail and tail[-1].endswith(":")):
        return
    if _unwrap_message(tail[-1:]):
        del lines[end - 1 :]
    elif tail[0] and _unwrap_message(tail):
        del lines[end - len(tail) :]
    elif _ATTRIBUTION.search(tail[-1]):
        del lines[end - 1 :]


def _remove_signature(lines: list[str]) -> list[str]:
    """Truncate `lines` at the first horizontal rule that is near the end and follows text."""
    non_empty_indices = [index for index, line in enumerate(lines) if line]
    for index in non_empty_indices[1:][-_MAX_SIGNATURE_LINES:]:
        # A rule as long as the previous line is a heading's underline.
        is_underline = abs(len(lines[index]) - len(lines[index - 1])) <= 1
        if _HORIZONTAL_RULE.match(lines[index]) and not is_underline:
            return lines[:index]
    return lines
