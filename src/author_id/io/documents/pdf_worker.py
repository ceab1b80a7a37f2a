"""The process that runs PDFium, which has no limit of its own on decompressed streams.

It answers each pickled request on standard input with the lines of each page, or with PDFium's
error code. It imports nothing from this package, so that it starts quickly.
"""

import pickle
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium

# PDFium replaces the hyphen and the line break of a hyphenated word with U+FFFE.
_LINE = re.compile(r"\S[^\r\n\ufffe]*\ufffe?")


def serve_requests() -> None:
    while True:
        data, max_characters, max_bytes, max_seconds = pickle.load(sys.stdin.buffer)
        if sys.platform == "linux":
            import resource

            for kind, limit in ((resource.RLIMIT_DATA, max_bytes), (resource.RLIMIT_CORE, 0)):
                hard_limit = resource.getrlimit(kind)[1]
                resource.setrlimit(
                    kind, (limit if hard_limit < 0 else min(limit, hard_limit), hard_limit)
                )
            signal.setitimer(signal.ITIMER_PROF, max_seconds)
        try:
            with closing(pdfium.PdfDocument(data)) as document:
                response = list(_iter_pages(document, max_characters))
        except pdfium.PdfiumError as error:
            response = error.err_code
        pickle.dump(response, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _iter_pages(document: pdfium.PdfDocument, max_characters: int) -> Iterator[list[tuple]]:
    """Yield each page as (text, page index, left, right, bottom), until `max_characters`."""
    for page_index in range(len(document)):
        with closing(document[page_index]) as page, closing(page.get_textpage()) as text_page:
            last_index = text_page.count_chars() - 1
            lines = []
            for match in _LINE.finditer(text_page.get_text_range()):
                text = match[0].rstrip()
                first_box, last_box = (
                    text_page.get_charbox(min(index, last_index), loose=True)
                    for index in (match.start(), match.start() + len(text) - 1)
                )
                left, right = min(first_box[0], last_box[0]), max(first_box[2], last_box[2])
                lines.append((text, page_index, left, right, first_box[1]))
            yield lines
        if (max_characters := max_characters - sum(len(line[0]) for line in lines)) < 0:
            return


if __name__ == "__main__":
    serve_requests()
