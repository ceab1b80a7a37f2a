"""Write format-2 fixtures with the released code, commit b2084a7.

The fixtures represent users' stored files: never regenerate or edit an existing one. To add one,
add an entry to `ARCHIVES` and run, from the repository root:

    git worktree add ../release b2084a7
    PYTHONPATH=../release/src:../release python tests/saved/format_2/generate.py NAME...

NAME.zip is the archive. NAME.csv has the input texts, each label's probability, the confidence and
the open-set prediction. The name `verifier` writes a verifier with its pairs and their results, and
`data_directory` writes a run.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

import pandas as pd

import author_id
from author_id import Attributor, Verifier
from tests.saved.format_1 import generate as format_1
from tests.saved.format_1.generate import EDGE_CASE_TEXTS, SMALL_NGRAMS, generate_corpus
from tests.verification.corpora import generate_pairs, generate_reference, generate_text

OUTPUT_DIRECTORY = Path(__file__).resolve().parent


def generate_short_texts(row_count):
    return generate_corpus(row_count), generate_corpus(6, seed=1)["text"]


def generate_long_texts():
    texts = [generate_text(author, 9, words) for author, words in enumerate((30, 200, 900, 900))]
    return generate_reference(author_count=3, work_count=4, words=700), texts


def generate_many_labels():
    return generate_reference(author_count=102, work_count=3, words=10), [generate_text(1, 9, 30)]


# For each name: the preset, its parameter overrides, and a function that returns the training
# table and the texts to predict.
ARCHIVES = {
    # With at least 50 short texts per label, the release treats the labels as exhaustive.
    "short_texts": (
        "fast",
        {
            **SMALL_NGRAMS,
            "models.character_kernel.least_passages": 1,
            "models.punctuation_lm.least_passages": 1,
        },
        lambda: generate_short_texts(180),
    ),
    "few_short_texts": ("fast", SMALL_NGRAMS, lambda: generate_short_texts(45)),
    "long_documents": (
        "fast",
        {
            "features.character_grams.args.order": 4,
            "models.character_lm.args.orders": [2, 3],
            "views.anonymised.args.when": "always",
        },
        generate_long_texts,
    ),
    "delta": ("delta", {}, generate_long_texts),
    "many_labels": ("word_bayes", {}, generate_many_labels),
}


def write_expected_predictions(archive_path, texts, csv_path):
    model = Attributor.load(archive_path)
    table = pd.DataFrame(model.predict_proba(texts), columns=model.classes_)
    table.insert(0, "text", texts)
    table["confidence"] = model.predict_table(texts)["confidence"].to_numpy()
    table["open_set"] = model.predict(texts, open_set=True)
    table.round(7).to_csv(csv_path, index=False)


def write_archive(name):
    preset, overrides, generate_texts = ARCHIVES[name]
    corpus, texts = generate_texts()
    archive_path = OUTPUT_DIRECTORY / f"{name}.zip"
    Attributor(preset, params=overrides).fit(corpus["text"], corpus["author"]).save(archive_path)
    write_expected_predictions(
        archive_path, [*texts, *EDGE_CASE_TEXTS], archive_path.with_suffix(".csv")
    )


def write_verifier():
    reference = generate_reference(words=250)
    overrides = {
        f"verification.features.{name}_frequencies.args.max_features": 300
        for name in ("character", "word")
    }
    verifier = Verifier("all", params=overrides).fit(reference["text"], reference["author"])
    verifier.save(OUTPUT_DIRECTORY / "verifier.zip")
    pairs = [(known[0], questioned) for known, questioned in generate_pairs(6, words=250)[0]]
    results = Verifier.load(OUTPUT_DIRECTORY / "verifier.zip").predict_table(pairs)
    table = pd.DataFrame(pairs, columns=["known", "questioned"])
    table.join(results[["decision", "log10_lr"]]).to_csv(
        OUTPUT_DIRECTORY / "verifier.csv", index=False
    )


def write_data_directory():
    format_1.OUTPUT_DIRECTORY = OUTPUT_DIRECTORY
    format_1.write_expected_predictions = write_expected_predictions
    format_1.write_data_directory()


if __name__ == "__main__":
    print(f"Using {author_id.__file__}")
    writers = {"verifier": write_verifier, "data_directory": write_data_directory}
    for fixture_name in sys.argv[1:]:
        # Relative paths in a temporary directory keep local paths out of the fixtures.
        with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
            if fixture_name in writers:
                writers[fixture_name]()
            else:
                write_archive(fixture_name)
