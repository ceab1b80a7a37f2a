"""CPU time of extracting `eltec` relative to lxml, and the cost of refusing expanding files.

Run `python -m benchmarks.documents`. Each refusal runs in a process with a 3 GB address space.
"""

import gzip
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from lxml import etree

from author_id.corpus.limits import InputTooLargeError
from author_id.io.extraction import iter_extractions
from author_id.io.reading import read_documents
from author_id.io.sources import locate_source
from benchmarks.corpora import get_corpus_path
from tests.io.documents import build_repeating_workbook, wrap_docx

REPEAT_COUNT = 30
MAX_ADDRESS_SPACE_BYTES = 3_000_000_000
LONG_TEXT = "the night was dark " * 1600


def compare_extraction() -> None:
    directory = get_corpus_path("eltec")
    files = locate_source(directory / "tei").files
    cases = {
        "lxml: parse and itertext": lambda: [
            "".join(etree.parse(file.location).getroot().itertext()) for file in files
        ],
        "iter_extractions": lambda: [list(iter_extractions(file, None)) for file in files],
        "read_documents, from the directory": lambda: read_documents(directory / "tei"),
        "read_documents, from the manifest": lambda: read_documents(directory / "metadata.tsv"),
    }
    timings = np.zeros((REPEAT_COUNT, len(cases)))
    for repeat in range(REPEAT_COUNT):
        for index, run_case in enumerate(cases.values()):
            start = time.process_time()
            run_case()
            timings[repeat, index] = time.process_time() - start
    medians = np.median(timings, axis=0)
    for name, seconds in zip(cases, medians, strict=True):
        print(f"{name:40}{seconds * 1000:6.1f} ms {seconds / medians[0]:5.2f} x lxml")


def generate_expanding_files(directory: Path) -> None:
    header = gzip.compress(b"id,text\n")
    rows = gzip.compress(b"1,the night was dark\n2,and nobody came to our door at all\n" * 10**6)
    (directory / "rows.csv.gz").write_bytes(header + rows * 44)
    long_rows = gzip.compress(f"1,{LONG_TEXT}\n".encode() * 1000)
    (directory / "long_rows.csv.gz").write_bytes(header + long_rows * 83)
    (directory / "blank_lines.csv.gz").write_bytes(header + gzip.compress(b"\n" * 10**7) * 150)
    (directory / "shared_string.xlsx").write_bytes(build_repeating_workbook(LONG_TEXT, 100_000))
    (directory / "paragraphs.docx").write_bytes(wrap_docx("<w:p/>" * 10**7))
    column = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), [LONG_TEXT])
    pq.write_table(pa.table({"text": column}), directory / "repeats.parquet", store_schema=False)


def measure_refusal(path: Path) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MAX_ADDRESS_SPACE_BYTES, MAX_ADDRESS_SPACE_BYTES))
    start = time.process_time()
    try:
        read_documents(path, labelled=False)
    except InputTooLargeError:
        seconds = time.process_time() - start
    else:
        sys.exit(f"{path.name} was not refused.")
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    size = path.stat().st_size
    print(f"{path.name:22}{size / 1000:8,.0f} kB: refused in {seconds:.2f} s, {peak / 1000:.0f} MB")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure_refusal(Path(sys.argv[1]))
    else:
        compare_extraction()
        with tempfile.TemporaryDirectory() as temporary_directory:
            generate_expanding_files(Path(temporary_directory))
            for path in sorted(Path(temporary_directory).iterdir()):
                subprocess.run([sys.executable, "-m", "benchmarks.documents", path], check=True)
