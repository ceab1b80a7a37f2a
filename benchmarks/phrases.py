"""Recall of foreign phrase detection on a novel with many French phrases.

    python -m benchmarks.phrases novels/dostoevsky/The_Possessed.txt

Removes four phrases from the glossary, and prints the top 50 candidates and the ranks of the four.
"""

import argparse
import sys
import time
from pathlib import Path

from author_id.text.foreign import find_foreign_phrases, format_glossary_lines
from author_id.text.word_lists import read_glossary

GLOSSARY = Path(__file__).parents[1] / "conf/base/glossary.txt"
EXAMPLES = ["c'est admis", "chère innocente", "grace à dieu", "un doigt d'eau de vie"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", type=Path, help="The Possessed, as UTF-8 text")
    text = parser.parse_args().book.read_text(encoding="utf-8")
    glossary = read_glossary(GLOSSARY)
    for example in EXAMPLES:
        del glossary[example]

    start = time.process_time()
    candidates = find_foreign_phrases([text], glossary)
    seconds = time.process_time() - start

    print(format_glossary_lines(candidates.head(50)))
    ranks = {phrase: rank for rank, phrase in enumerate(candidates["phrase"], 1)}
    for example in EXAMPLES:
        print(f"{example}: {f'rank {ranks[example]}' if example in ranks else 'missed'}")
    recalled_count = len(ranks.keys() & EXAMPLES)
    print(f"Found {recalled_count} of {len(EXAMPLES)} in {seconds:.2f} s of CPU time.")
    return int(recalled_count < len(EXAMPLES))


if __name__ == "__main__":
    sys.exit(main())
