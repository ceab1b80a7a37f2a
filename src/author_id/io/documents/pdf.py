"""Extract the paragraphs of a PDF file's text layer, with PDFium."""

import pickle
import subprocess
import sys
import threading
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.documents.paragraphs import join_hyphenated_words
from author_id.io.entries import File
from author_id.io.extraction import Extraction
from author_id.text.normalising import unwrap_lines
from author_id.text.running_heads import SENTENCE_ENDS, find_heads_at_page_edges

# The worker's limits for one file. It may use three times the file's size in addition.
MAX_WORKER_BYTES, MAX_WORKER_CPU_SECONDS = 300_000_000, 120
_WORKER_LOCK = threading.Lock()
_ENCRYPTION_ERROR_CODES = (4, 5)  # FPDF_ERR_PASSWORD and FPDF_ERR_SECURITY
# The distance between lines that starts a paragraph, as a multiple of the normal distance.
_MIN_PARAGRAPH_SPACING = 1.25


class _Line(NamedTuple):
    text: str
    page: int
    left: float
    right: float
    bottom: float


def extract_pdf(file: File, encoding: str | None) -> Extraction:
    """Return the text in paragraphs, without running heads and page numbers."""
    pages = _read_pages(file)
    all_lines = list(chain.from_iterable(pages))
    if sum(len(line.text) for line in all_lines) > limits.MAX_TEXT_CHARACTERS:
        raise limits.make_length_error(file.display_path)
    head_indices = find_heads_at_page_edges([[line.text for line in page] for page in pages])
    lines = [line for index, line in enumerate(all_lines) if index not in head_indices]
    # A scan may have text on a cover sheet, or a stamp on each page.
    empty_count = len(pages) - len({line.page for line in lines})
    if not lines or 2 * empty_count > len(pages):
        raise UserError(
            f"{file} has no text layer on {empty_count:,} of its {len(pages):,} "
            "pages; run OCR on it first."
        )
    text = join_hyphenated_words("\n\n".join(_split_paragraphs(lines)), len(lines))
    text = "\n\n".join(map(unwrap_lines, text.split("\n\n")))
    return Extraction(text, " ".join([text, *(all_lines[index].text for index in head_indices)]))


def _read_pages(file: File) -> list[list[_Line]]:
    data = file.read()
    max_bytes = MAX_WORKER_BYTES + 3 * len(data)
    try:
        response = _call_worker(data, limits.MAX_TEXT_CHARACTERS, max_bytes, MAX_WORKER_CPU_SECONDS)
    except EOFError, BrokenPipeError, pickle.UnpicklingError:
        raise limits.InputTooLargeError(
            f"{file} is damaged, or needs more than {max_bytes / 1e6:,.0f} MB or "
            f"{MAX_WORKER_CPU_SECONDS} CPU seconds to read; save it as plain text."
        ) from None
    if response in _ENCRYPTION_ERROR_CODES:
        raise UserError(f"{file} is encrypted; use a copy without a password.")
    if not isinstance(response, list):
        raise UserError(f"{file} is not a readable PDF file; download or save it again.")
    return [[_Line(*line) for line in page] for page in response]


def _call_worker(*request: Any) -> Any:
    with _WORKER_LOCK:
        if _start_worker().poll() is not None:
            _start_worker.cache_clear()
        worker = _start_worker()
        try:
            pickle.dump(request, worker.stdin)
            worker.stdin.flush()
            return pickle.load(worker.stdout)
        except BaseException:
            # An interrupted worker would answer the next request with this one's result.
            worker.kill()
            worker.wait()
            raise


@cache
def _start_worker() -> Any:
    """Start the worker, which exits when this process closes its standard input."""
    command = [sys.executable, "-P", str(Path(__file__).with_name("pdf_worker.py"))]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)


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
