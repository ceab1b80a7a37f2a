"""Whether names or chapters mislead the model or its estimate, on held-out novels.

    python -m benchmarks.topics [names] [chapters] [--seeds N]

The exit status is 1 if a target is missed.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import pandas as pd

from author_id import Attributor
from benchmarks.arguments import parse_names
from benchmarks.fiction import (
    LANGUAGES,
    BookSplit,
    draw_split,
    replace_names,
    select_excerpts,
    split_into_parts,
)
from benchmarks.processes import AUTHOR_ID, measure_process

MAX_ACCURACY_LOSS, MAX_ESTIMATE_ERROR = 0.03, 0.05
_CHAPTER_CHARACTERS = 10_000
_CHAPTER_LAYOUTS = {
    "subdirectories": "{label}/{title}/ch{part:02}.txt",
    "numbered files": "{label}_{title}_ch{part:02}.txt",
    # Nothing in these paths identifies the book, so only shared names can.
    "ungrouped files": "{label}/{index}.txt",
}

type Results = dict[tuple[str, str], float]


def evaluate_names(split: BookSplit) -> Results:
    """Return the accuracy on excerpts with their own, invented and a rival's names."""
    excerpts, results = select_excerpts(split), {}
    variants = {
        "unchanged": excerpts["text"],
        "invented": pd.Series(replace_names(split, excerpts, use_rival=False)),
        "rival": pd.Series(replace_names(split, excerpts, use_rival=True)),
    }
    for preset, when, convert in [
        ("fast", "auto", str),
        ("fast", "never", str),
        ("fast", "auto", str.lower),
        ("delta", "auto", str),
        ("delta", "never", str),
    ]:
        model = Attributor(preset, params={"views.anonymised.args.when": when})
        model.fit(split.train["text"].map(convert), split.train["label"])
        setting = f"{preset}, when={when}" + ", lower case" * (convert is not str)
        for variant, texts in variants.items():
            results[setting, variant] = model.score(texts.map(convert), excerpts["label"])
    return results


def evaluate_chapters(split: BookSplit) -> Results:
    """Return the run's estimate of passage accuracy for each layout of the same books."""
    books = pd.concat([split.train, split.held_out.assign(text=lambda x: x["text"].str[:60_000])])
    chapters = split_into_parts(books, _CHAPTER_CHARACTERS)
    whole = chapters.groupby(["document", "label"], as_index=False)["text"].sum().assign(part=0)
    whole_estimate = estimate_passage_accuracy(whole, "{label}/{title}.txt")
    results = {}
    for name, layout in _CHAPTER_LAYOUTS.items():
        results[name, "whole books"] = whole_estimate
        results[name, "chapters"] = estimate_passage_accuracy(chapters, layout)
    return results


def estimate_passage_accuracy(table: pd.DataFrame, layout: str) -> float:
    """Write each row of `table` to the path `layout`, and train on that directory."""
    with tempfile.TemporaryDirectory() as directory:
        corpus, data_dir = Path(directory, "corpus"), Path(directory, "data")
        for index, row in enumerate(table.to_dict("records")):
            title = row["document"].split("_")[1].removesuffix(".txt")
            path = corpus / layout.format(**row, title=title, index=index)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(row["text"], encoding="utf-8")
        measure_process(AUTHOR_ID, "train", corpus, "--data-dir", data_dir)
        (metrics,) = data_dir.glob("08_reporting/metrics.json/*/metrics.json")
        return json.loads(metrics.read_text())["ensemble"]["cv"]["passages"]["accuracy"]


def meets_targets(name: str, table: pd.DataFrame) -> bool:
    if name == "chapters":
        errors = (table["chapters"] - table["whole books"]).drop("ungrouped files")
        return bool(errors.abs().max() <= MAX_ESTIMATE_ERROR)
    defaults = table[table.index.str.contains("=auto")]
    losses = defaults["invented"] - defaults["rival"]
    return bool(losses.max() <= MAX_ACCURACY_LOSS)


EVALUATIONS = {"names": evaluate_names, "chapters": evaluate_chapters}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=4, help="draws of books for each language")
    arguments = parse_names(parser, EVALUATIONS)
    splits = [draw_split(each, seed) for each in LANGUAGES for seed in range(arguments.seeds)]
    outcomes = []
    for name in arguments.names:
        table = (
            pd.DataFrame(map(pd.Series, map(EVALUATIONS[name], splits))).mean().unstack(sort=False)
        )
        outcomes.append(meets_targets(name, table))
        print(f"{name}: {'met' if outcomes[-1] else 'MISSED'}\n{table.round(3)}\n", flush=True)
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
