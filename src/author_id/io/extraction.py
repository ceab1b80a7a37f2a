"""Convert a file of any document format to the text that its author wrote."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pkgutil import resolve_name
from typing import NamedTuple

from author_id.corpus import limits
from author_id.io.entries import File, NotTextError, TextReader, translate_read_errors

# Each extractor takes a `File` and an encoding, or None. It returns the text, an `Extraction`, or
# an iterable of them. It is imported on first use, so that other formats do not load its library.
EXTRACTORS = {
    ".xml": "author_id.io.documents.xml_files:extract_xml",
    ".tei": "author_id.io.documents.xml_files:extract_xml",
    ".html": "author_id.io.documents.html_pages:extract_html",
    ".htm": "author_id.io.documents.html_pages:extract_html",
    ".xhtml": "author_id.io.documents.html_pages:extract_html",
    ".docx": "author_id.io.documents.packages:extract_docx",
    ".odt": "author_id.io.documents.packages:extract_odt",
    ".epub": "author_id.io.documents.packages:extract_epub",
    ".pdf": "author_id.io.documents.pdf:extract_pdf",
    ".eml": "author_id.io.documents.mail:extract_eml",
    ".mbox": "author_id.io.documents.mail:extract_mbox",
}
DOCUMENT_SUFFIXES = (*EXTRACTORS, ".txt", ".md")
_MARKUP_START = re.compile(r"\s*<(?:(!doctype html|html[\s>])|\?xml\s|TEI[\s>])", re.IGNORECASE)


class Extraction(NamedTuple):
    """One document of a file."""

    text: str
    # `text` with the prose that was left out, in any order. Only its size is used.
    full_text: str = ""
    # For a file of several documents: the position from 1, and the author that the file names.
    number: int | None = None
    author: str = ""
    non_utf8_encoding: str = ""


def iter_extractions(file: File, encoding: str | None) -> Iterator[Extraction]:
    """Yield the documents of `file`, which is plain text unless its suffix is in `EXTRACTORS`."""
    extract = resolve_name(EXTRACTORS[file.suffix]) if file.suffix in EXTRACTORS else _extract_text
    with translate_read_errors(file.display_path):
        result = extract(file, encoding)
        if isinstance(result, str):
            result = Extraction(result)
        yield from [result] if isinstance(result, Extraction) else result


def _extract_text(file: File, encoding: str | None) -> Iterable[Extraction]:
    """Return the text of `file`, which is empty if it is binary, or extract it if it is markup."""
    reader, text = TextReader(file, encoding), ""
    with suppress(NotTextError):
        for chunk in reader.iter_chunks():
            if len(text := text + chunk) > limits.MAX_TEXT_CHARACTERS:
                raise limits.make_length_error(file.display_path)
    if match := _MARKUP_START.match(text):
        name = "document.html" if match[1] else "document.xml"
        return iter_extractions(replace(file.with_content(text.encode()), name=name), "utf-8")
    return [Extraction(text, non_utf8_encoding=reader.non_utf8_encoding)]


def join_extractions(extractions: Iterable[Extraction]) -> Extraction:
    parts = list(extractions)
    return Extraction(
        "\n\n".join(part.text for part in parts if part.text),
        "\n\n".join(part.full_text or part.text for part in parts),
        non_utf8_encoding=parts[0].non_utf8_encoding if parts else "",
    )
