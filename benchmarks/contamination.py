"""Whether shared text, letter case or an edition misleads attribution among eight authors.

    python -m benchmarks.contamination [messages] [c50] [fiction]

The exit status is 1 if a contamination costs more accuracy than its limit.
"""

import argparse
import sys

import pandas as pd

from author_id import Attributor
from benchmarks.arguments import parse_names
from benchmarks.corpora import Split, get_corpus_path, load_split
from benchmarks.fiction import apply_edition, draw_split, split_into_parts

_AUTHOR_COUNT = 8
# In training, each template belongs to one author. It is then applied to every test text.
_TEMPLATES = {
    "footer": (
        "{}\n\nThis message and its attachments are confidential. If you received it by mistake, "
        "please tell the sender and delete every copy."
    ),
    "signature": "{}\n\nSent from my iPhone",
    "navigation": "Home\n\nPrevious page\n\nNext page\n\nPrintable version\n\n{}",
}
MAX_LOSSES = {name + layout: 0.03 for layout in ("", " inline") for name in _TEMPLATES}
MAX_LOSSES |= {"lower": 0.05, "upper": 0.05, "edition": 0.1}


def load_messages() -> Split:
    emails = pd.read_csv(get_corpus_path("messages") / "emails.csv", dtype=str)
    emails = emails.rename(columns={"author": "label"}).sample(frac=1, random_state=0)
    emails = emails[emails["label"].isin(emails["label"].value_counts().index[:_AUTHOR_COUNT])]
    ranks = emails.groupby("label").cumcount()
    return emails[ranks < 100], emails[ranks.between(100, 149)]


def load_c50() -> Split:
    train, test = load_split("c50")
    authors = train["label"].drop_duplicates().sample(_AUTHOR_COUNT, random_state=0)
    return train[train["label"].isin(authors)], test[test["label"].isin(authors)]


def load_fiction() -> Split:
    split = draw_split("british", seed=0, train_characters=30_000)
    excerpts = split_into_parts(split.held_out, 3000)
    return split_into_parts(split.train, 5000), excerpts[excerpts["part"] < 30]


CORPORA = {"messages": load_messages, "c50": load_c50, "fiction": load_fiction}


def evaluate_corpus(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """Return the `accuracy` under each contamination, and the `reference` to compare it with."""
    authors = pd.Index(train["label"].unique())

    def fit_model(texts: pd.Series | list[str], typography: str = "auto") -> Attributor:
        model = Attributor(params={"cleaners.normalise.args.typography": typography})
        return model.fit(texts, train["label"])

    def typeset(table: pd.DataFrame, shift: int) -> list[str]:
        editions = authors.get_indexer(table["label"]) + shift
        return [*map(apply_edition, table["text"], editions, strict=True)]

    clean_model, labels = fit_model(train["text"]), test["label"]
    clean_accuracy = clean_model.score(test["text"], labels)
    rows = {}
    for layout, separator in {"": "\n\n", " inline": " "}.items():
        variants = {name: each.replace("\n\n", separator) for name, each in _TEMPLATES.items()}
        templates = train["label"].map(dict(zip(authors, variants.values(), strict=False)))
        model = fit_model([*map(str.format, templates.fillna("{}"), train["text"], strict=True)])
        for name, template in variants.items():
            accuracy = model.score(test["text"].map(template.format), labels)
            rows[name + layout] = accuracy, clean_accuracy
    lower_accuracy = fit_model(train["text"].str.lower()).score(test["text"].str.lower(), labels)
    for name, convert in {"lower": str.lower, "upper": str.upper}.items():
        rows[name] = clean_model.score(test["text"].map(convert), labels), lower_accuracy
    rows["edition"] = tuple(
        fit_model(typeset(train, 0), typography).score(typeset(test, 1), labels)
        for typography in ("auto", "fold")
    )
    return pd.DataFrame.from_dict(rows, "index", columns=["accuracy", "reference"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    outcomes = []
    for name in parse_names(parser, CORPORA).names:
        table = evaluate_corpus(*CORPORA[name]())
        table["met"] = table["reference"] - table["accuracy"] <= pd.Series(MAX_LOSSES)
        outcomes.append(table["met"].all())
        print(f"{name}\n{table.round(3)}\n", flush=True)
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
