"""Extract what the sender wrote from `.eml` and mbox files."""

import email.policy
import re
from collections.abc import Iterator
from email.message import MIMEPart
from typing import cast

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.documents.html_pages import extract_page
from author_id.io.entries import File, iter_chunks
from author_id.io.extraction import Extraction, join_extractions
from author_id.text.encoding import detect_encoding
from author_id.text.messages import strip_message_body

_ENCRYPTED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_MESSAGE_START = re.compile(rb"\n(?=From )")
_FROM_LINE_ESCAPE = re.compile(rb"\n>(?=>*From )")
_ADDRESS = re.compile(r"[^\s<>\"(),@]{1,64}@[^\s<>\"(),]+")
# In format=flowed, a line that ends in a space continues on the next line at its quote depth.
_SOFT_LINE_BREAK = re.compile(r"(?m)^(?!>|-- $)(.*) \n(?!>|$)")
_HTML_QUOTES = (
    "blockquote, .gmail_quote, .gmail_signature, .moz-signature, .yahoo_quoted, #divRplyFwdMsg, "
    "#divRplyFwdMsg ~ *, [hidden], [style*='display:none'], [style*='display: none']"
)


def extract_eml(file: File, encoding: str | None) -> Extraction:
    message = _parse_message(file.read(limits.MAX_MARKUP_BYTES))
    extraction = _extract_message(message, encoding, file.display_path)
    if extraction is None:
        raise UserError(f"{file} is encrypted or in an S/MIME envelope; save a decrypted copy.")
    if not extraction.full_text and message.defects:
        raise UserError(f"{file} is truncated or has no readable body; save it again.")
    return extraction


def extract_mbox(file: File, encoding: str | None) -> Iterator[Extraction]:
    """Yield each message with its sender. One that is encrypted has no text."""
    for number, data in enumerate(_iter_raw_messages(file), 1):
        message = _parse_message(_FROM_LINE_ESCAPE.sub(b"\n", data))
        extraction = _extract_message(message, encoding, file.display_path) or Extraction("")
        yield extraction._replace(number=number, author=_get_sender(message))


def _iter_raw_messages(file: File) -> Iterator[bytes]:
    # `mailbox.mbox` needs a local path, which an upload or an archive member does not have.
    remainder = b""
    with file.open() as stream:
        for chunk in iter_chunks(stream, file.display_path):
            lines = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            *messages, remainder = _MESSAGE_START.split(remainder + lines)
            size, max_size = max(map(len, [*messages, remainder])), limits.MAX_MARKUP_BYTES
            limits.validate_count(size, max_size, "bytes for one message", file.display_path)
            yield from filter(bytes.strip, messages)
    if not remainder.strip():
        raise UserError(f"{file} is empty; add the messages to it.")
    yield remainder


def _parse_message(data: bytes) -> MIMEPart:
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    return email.message_from_bytes(data, policy=email.policy.default)


def _get_sender(message: MIMEPart) -> str:
    """Return the address, which list archives write as "ann at example.org", or else the name."""
    header = next((value for name, value in message.raw_items() if name.lower() == "from"), "")
    header = " ".join(header.encode(errors="replace").decode().split())
    addresses = _ADDRESS.findall(header) or _ADDRESS.findall(header.replace(" at ", "@"))
    # A list that sends as "Ann via List" puts its own address on every message.
    if not addresses or " via " in header:
        return header.partition("<")[0].strip(' "')
    return addresses[-1]


def _extract_message(message: MIMEPart, encoding: str | None, path: str) -> Extraction | None:
    """Return the body of `message`, or None if it is encrypted."""
    body = _extract_part(message, encoding, path)
    is_inline_pgp = body.text.lstrip().startswith("-----BEGIN PGP MESSAGE")
    if is_inline_pgp or message.get_content_type() in _ENCRYPTED_TYPES:
        return None
    return Extraction(strip_message_body(body.text), body.full_text or body.text)


def _extract_part(part: MIMEPart, encoding: str | None, path: str) -> Extraction:
    content_type = part.get_content_type()
    if content_type == "text/html":
        return extract_page(_decode_part(part, encoding), path, _HTML_QUOTES)
    if content_type == "text/plain":
        text = _decode_part(part, encoding)
        space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        is_flowed = str(part.get_param("format")).lower() == "flowed"
        return Extraction(_SOFT_LINE_BREAK.sub(rf"\1{space}", text) if is_flowed else text)
    parts = part.iter_parts() if content_type.startswith("multipart/") else []
    children = [child for child in parts if not (child.is_attachment() or child.get_filename())]
    if content_type != "multipart/alternative":
        return join_extractions(_extract_part(child, encoding, path) for child in children)
    children.sort(key=lambda child: child.get_content_type() != "text/plain")
    alternatives = (_extract_part(child, encoding, path) for child in children)
    return next((each for each in alternatives if each.text.strip()), Extraction(""))


def _decode_part(part: MIMEPart, encoding: str | None) -> str:
    data = cast("bytes", part.get_payload(decode=True) or b"")
    charset = encoding or part.get_content_charset("utf-8")
    try:
        # Mail that is labelled ISO 8859-1 is nearly always Windows-1252, its superset.
        text = data.decode("cp1252" if charset in ("iso-8859-1", "latin1") else charset)
    except LookupError, UnicodeError:
        # Mail programs omit the charset, or declare one such as "unknown-8bit".
        text = data.decode(detect_encoding(data) or "utf-8", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
