"""Extract what the sender wrote from `.eml` and mbox files, with the standard library."""

import email.policy
import re
from collections.abc import Iterator
from email.message import EmailMessage, MIMEPart
from email.utils import parseaddr
from functools import partial
from io import TextIOWrapper
from typing import cast

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.entries import File
from author_id.text.encoding import detect_encoding
from author_id.text.messages import strip_message_body

_ENCRYPTED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_ESCAPED_FROM_LINE = re.compile(rb">+From ")
# In format=flowed, a line that ends in a space continues on the next line at its quote depth.
_SOFT_LINE_BREAK = re.compile(r"(?m)^(?!>|-- $)(.*) \n(?!>|$)")
_HTML_QUOTES_PATH = (
    "//blockquote | //*[contains(@class, 'gmail_quote') or contains(@class, 'gmail_signature') "
    "or contains(@class, 'moz-signature') or contains(@class, 'yahoo_quoted')] "
    "| //*[@id='divRplyFwdMsg'] | //*[@id='divRplyFwdMsg']/following-sibling::*"
)


def extract_eml(file: File, encoding: str | None) -> str:
    message = _parse_message(file.read(limits.MAX_MARKUP_BYTES))
    return _extract_body(message, encoding, file.display_path)


def iter_mbox_messages(file: File, encoding: str | None) -> Iterator[tuple[str, str]]:
    """Yield the sender's address and the text of each message."""
    for number, data in enumerate(_iter_raw_messages(file), 1):
        message = _parse_message(data)
        raw_headers = {name.lower(): value for name, value in message.raw_items()}
        sender = parseaddr(raw_headers.get("from", ""))[1].encode(errors="replace").decode()
        yield sender, _extract_body(message, encoding, f"Message {number:,} of {file.display_path}")


def _iter_raw_messages(file: File) -> Iterator[bytes]:
    # `mailbox.mbox` needs a local path, which an upload or an archive member does not have.
    data = bytearray()
    byte_count = 0
    # Latin-1 preserves every byte, while the wrapper accepts any line ending.
    with file.open() as stream, TextIOWrapper(stream, "latin-1") as lines:
        for text_line in iter(partial(lines.readline, limits.MAX_MARKUP_BYTES), ""):
            line = text_line.encode("latin-1")
            if line.startswith(b"From ") and data.strip():
                yield bytes(data)
                data.clear()
            data += line[1:] if _ESCAPED_FROM_LINE.match(line) else line
            limits.validate_unpacked_size(byte_count := byte_count + len(line), file.display_path)
            limits.validate_count(
                len(data), limits.MAX_MARKUP_BYTES, "bytes for one message", file.display_path
            )
    if not data.strip():
        raise UserError(f"{file.display_path} is empty; add the messages to it.")
    yield bytes(data)


def _parse_message(data: bytes) -> EmailMessage:
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    return email.message_from_bytes(data, policy=email.policy.default)


def _extract_body(message: EmailMessage, encoding: str | None, display_path: str) -> str:
    part = message.get_body(preferencelist=("plain", "html"))
    text = "" if part is None else _decode_part(part, encoding)
    if message.get_content_type() in _ENCRYPTED_TYPES or text.startswith("-----BEGIN PGP MESSAGE"):
        raise UserError(f"{display_path} is encrypted; save a decrypted copy.")
    if part is None and message.defects:
        raise UserError(f"{display_path} is truncated or has no readable body; save it again.")
    if part is not None and part.get_content_subtype() == "html":
        from author_id.io.documents import markup

        root = markup.parse_html(text, display_path)
        for quotation in root.xpath(_HTML_QUOTES_PATH):
            quotation.clear(keep_tail=True)
        text = markup.extract_html_tree(root, display_path)
    elif part is not None and str(part.get_param("format")).lower() == "flowed":
        space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        text = _SOFT_LINE_BREAK.sub(rf"\1{space}", text)
    return strip_message_body(text)


def _decode_part(part: MIMEPart, encoding: str | None) -> str:
    data = cast("bytes", part.get_payload(decode=True) or b"")
    try:
        text = data.decode(encoding or part.get_content_charset("utf-8"))
    except LookupError, UnicodeError:
        # Mail programs omit the charset, or declare one such as "unknown-8bit".
        text = data.decode(detect_encoding(data) or "utf-8", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
