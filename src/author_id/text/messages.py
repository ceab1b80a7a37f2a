"""Remove headers, quotations and signatures from email and Usenet messages."""

import re

import pandas as pd

from author_id.component import Transformer
from author_id.text.cleaning import replace_texts
from author_id.text.removals import add_removals
from author_id.text.views import get_texts

_HEADERS = re.compile(
    r"\s*+(?:From \S+ .*\n)?(?:[A-Za-z][\w.-]*+:.*+(?:\n[ \t]++\S.*+)*+(?:\n|\Z))++"
)
_KNOWN_HEADER = re.compile(
    r"^(?:from|to|cc|date|sent|subject|newsgroups|path|message-id|received|organization|lines"
    r"|(?:[\w-]+-)?archive-name|last-modified):",
    re.I | re.M,
)
# A signature, an attachment or another sender's message follows any of these lines.
_END_OF_MESSAGE = re.compile(
    r"-- ?$|-{2,} ?(?:original message|forwarded (?:message|by)|begin pgp signature)"
    r"|begin [0-7]{3} \S+$|sent from my \w+$",
    re.I,
)
_QUOTED = re.compile(r"\s{0,8}(?:[A-Za-z]{0,4}>|\||:(?![-^]?[()DPp]))|-----BEGIN PGP SIGNED")
_ATTRIBUTION_START = re.compile(r"In (?:article|message|<)|On .{0,80}\d")
_ATTRIBUTION_ENDINGS = (
    "writes:",
    "wrote:",
    "writes...",
    "writes :",
    "a écrit :",
    "schrieb:",
    "escribió:",
)
_DATE_OR_ADDRESS = re.compile(r"[\d@]")
_OUTLOOK_REPLY = re.compile(r"\n(?:_{10,}\n+)?From: .+\n+(?:Sent|Date): ")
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
    lines = _select_sender_lines(text[position:].split("\n"))
    return "\n".join(_remove_signature(lines)).strip()


def strip_message_body(body: str) -> str:
    """Return `body` without quoted replies and a delimited signature."""
    # Mail quotes only with ">", so the looser rules for Usenet would delete the sender's lines.
    lines: list[str] = []
    for line in map(str.rstrip, _OUTLOOK_REPLY.split(body, maxsplit=1)[0].split("\n")):
        if _END_OF_MESSAGE.match(line) and any(lines):
            break
        if line.endswith(_ATTRIBUTION_ENDINGS) and lines and _ATTRIBUTION_START.match(lines[-1]):
            lines.pop()
        elif not line.startswith(">") and not (
            line.endswith(_ATTRIBUTION_ENDINGS) and _DATE_OR_ADDRESS.search(line)
        ):
            lines.append(line)
    return "\n".join(lines).strip()


def _is_header_section(section: str) -> bool:
    """Return whether `section` has headers; one line such as "Date: tonight?" may be a body."""
    header_count = len(_KNOWN_HEADER.findall(section))
    return header_count > 1 or (header_count == 1 and "archive-name:" in section.lower())


def _select_sender_lines(lines: list[str]) -> list[str]:
    sender_lines: list[str] = []
    for line in map(str.rstrip, lines):
        if _END_OF_MESSAGE.match(line) and any(sender_lines):
            break
        if line.endswith(_ATTRIBUTION_ENDINGS):
            if sender_lines and _ATTRIBUTION_START.match(sender_lines[-1]):
                sender_lines.pop()
        elif _QUOTED.match(line):
            # An attribution line may use any verb, but it contains an email address.
            if sender_lines and "@" in sender_lines[-1] and sender_lines[-1].endswith(":"):
                sender_lines.pop()
        elif not line.startswith(("In article <", "In <")):
            sender_lines.append(line)
    return sender_lines


def _remove_signature(lines: list[str]) -> list[str]:
    """Truncate `lines` at the first horizontal rule that is near the end and follows text."""
    non_empty_indices = [index for index, line in enumerate(lines) if line]
    for index in non_empty_indices[1:][-_MAX_SIGNATURE_LINES:]:
        # A rule as long as the previous line is a heading's underline.
        is_underline = abs(len(lines[index]) - len(lines[index - 1])) <= 1
        if _HORIZONTAL_RULE.match(lines[index]) and not is_underline:
            return lines[:index]
    return lines
