"""Extract the paragraphs of a PDF file's text layer, with PDFium."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, pairwise
from statistics import median
from typing import NamedTuple

import pypdfium2 as pdfium

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.entries import File
from author_id.text.normalising import unwrap_lines
from author_id.text.running_heads import SENTENCE_ENDS, find_heads_at_page_edges

# PDFium is not thread-safe, even for different documents.
_PDFIUM_LOCK = threading.Lock()
# PDFium replaces the hyphen and the line break of a hyphenated word with this character.
_HYPHENATION_MARK = "\ufffe"
_LINE = re.compile(rf"\S[^\r\n{_HYPHENATION_MARK}]*{_HYPHENATION_MARK}?")
_HYPHENATED_WORD = re.compile(rf"\b(\w+){_HYPHENATION_MARK}\n?(\w+)")
_COMPOUND_WORD = re.compile(r"\b(?=(\w+-\w+))")
_WORD = re.compile(r"\w+")
_MIN_HYPHENATION_RATE = 0.02
# The distance between lines that starts a paragraph, as a multiple of the normal distance.
_MIN_PARAGRAPH_SPACING = 1.25


class _Line(NamedTuple):
    text: str
    page: int
    left: float
    right: float
    bottom: float


def extract_pdf(file: File, encoding: str | None) -> str:
    """Return the text in paragraphs, without running heads and page numbers."""
    data = file.read()
    try:
        with _PDFIUM_LOCK, closing(pdfium.PdfDocument(data)) as document:
            pages = list(_iter_pages(document, file.display_path))
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise UserError(
                f"{file.display_path} is encrypted; use a copy without a password."
            ) from None
        raise UserError(
            f"{file.display_path} is not a readable PDF file; download or save it again."
        ) from None
    head_indices = find_heads_at_page_edges([[line.text for line in page] for page in pages])
    lines = [
        line for index, line in enumerate(chain.from_iterable(pages)) if index not in head_indices
    ]
    if not lines:
        raise UserError(
            f"{file.display_path} has no text layer, only images of pages; run OCR on it first."
        )
    return "\n\n".join(map(unwrap_lines, _join_hyphenated_words(_split_paragraphs(lines))))


def _iter_pages(document: pdfium.PdfDocument, display_path: str) -> Iterator[list[_Line]]:
    length = 0
    for page_index in range(len(document)):
        with closing(document[page_index]) as page, closing(page.get_textpage()) as text_page:
            if (length := length + text_page.count_chars()) > limits.MAX_TEXT_CHARACTERS:
                raise limits.make_length_error(display_path)
            last_index = text_page.count_chars() - 1
            lines = []
            for match in _LINE.finditer(text_page.get_text_range()):
                text = match[0].rstrip()
                first_box, last_box = (
                    text_page.get_charbox(min(index, last_index), loose=True)
                    for index in (match.start(), match.start() + len(text) - 1)
                )
                left, right = min(first_box[0], last_box[0]), max(first_box[2], last_box[2])
                lines.append(_Line(text, page_index, left, right, first_box[1]))
            yield lines


def _split_paragraphs(lines: list[_Line]) -> list[str]:
    """Start a paragraph after extra spacing, at an indent, or after a line that ends early."""
    spacings = sorted(
        first.bottom - second.bottom
        for first, second in pairwise(lines)
        if first.page == second.page and first.bottom > second.bottom
    ) or [0.0]
    # Use a low quantile, because in dialogue most lines start a paragraph.
    max_spacing = _MIN_PARAGRAPH_SPACING * spacings[len(spacings) // 5]
    full_width = sorted(line.right - line.left for line in lines)[len(lines) * 9 // 10]
    character_width = median((line.right - line.left) / len(line.text) for line in lines)
    is_spaced = sum(spacing > max_spacing for spacing in spacings) > len(spacings) / 50
    paragraphs = [[lines[0].text]]
    for previous, line in pairwise(lines):
        unused_width = full_width - (previous.right - previous.left)
        ends_early = unused_width > character_width * (len(line.text.split()[0]) + 3)
        ends_sentence = previous.text.endswith(SENTENCE_ENDS)
        if previous.page != line.page or previous.bottom <= line.bottom:
            starts_paragraph = ends_early and ends_sentence
        else:
            starts_paragraph = (
                previous.bottom - line.bottom > max_spacing
                or (ends_sentence and line.left - previous.left > character_width)
                or (ends_sentence and ends_early and not is_spaced)
            )
        if starts_paragraph:
            paragraphs.append([])
        paragraphs[-1].append(line.text)
    return ["\n".join(paragraph) for paragraph in paragraphs]


def _join_hyphenated_words(paragraphs: list[str]) -> list[str]:
    """Join the words that are split across lines, with the hyphen only if it belongs to them."""
    text = "\n".join(paragraphs).lower()
    spellings = {*_COMPOUND_WORD.findall(text), *_WORD.findall(text)}
    # Without automatic hyphenation, the few lines that end in a hyphen end inside compounds.
    has_hyphenation = text.count(_HYPHENATION_MARK) > _MIN_HYPHENATION_RATE * text.count("\n")

    def join_parts(match: re.Match[str]) -> str:
        compound, word = f"{match[1]}-{match[2]}", match[1] + match[2]
        is_word = has_hyphenation or word.lower() in spellings
        return word if is_word and compound.lower() not in spellings else compound

    return [
        _HYPHENATED_WORD.sub(join_parts, paragraph).replace(_HYPHENATION_MARK, "-")
        for paragraph in paragraphs
    ]
