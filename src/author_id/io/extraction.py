"""Convert a file of any document format to the text that its author wrote."""

import re
from dataclasses import replace
from pkgutil import resolve_name

from author_id.io.entries import File

MAILBOX_SUFFIX = ".mbox"
# Each extractor takes a `File` and an encoding, or None, and returns the text. It is imported
# when it is first used, so that reading other formats does not load its library.
EXTRACTORS = {
    ".xml": "author_id.io.documents.markup:extract_xml",
    ".tei": "author_id.io.documents.markup:extract_xml",
    ".html": "author_id.io.documents.markup:extract_html",
    ".htm": "author_id.io.documents.markup:extract_html",
    ".xhtml": "author_id.io.documents.markup:extract_xhtml",
    ".docx": "author_id.io.documents.packages:extract_docx",
    ".odt": "author_id.io.documents.packages:extract_odt",
    ".epub": "author_id.io.documents.packages:extract_epub",
    ".pdf": "author_id.io.documents.pdf:extract_pdf",
    ".eml": "author_id.io.documents.mail:extract_eml",
}
DOCUMENT_SUFFIXES = frozenset({*EXTRACTORS, MAILBOX_SUFFIX})

_MARKUP_START = re.compile(r"\s*<(?:(!doctype html|html[\s>])|\?xml\s|TEI[\s>])", re.IGNORECASE)


def extract_text(file: File, encoding: str | None) -> str:
    """Return the text of `file`, whose suffix is in `EXTRACTORS`."""
    return resolve_name(EXTRACTORS[file.suffix])(file, encoding)


def extract_undeclared_markup(file: File, text: str) -> str:
    """Return `text`, the content of a plain text `file`, extracted if it is XML or HTML."""
    if not (match := _MARKUP_START.match(text)):
        return text
    name = "document.html" if match[1] else "document.xml"
    return extract_text(replace(file.with_content(text.encode()), name=name), "utf-8")
