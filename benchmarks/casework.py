"""Measure `Verifier` under the conditions of real cases.

contamination  Shared text and changed letter case, on blogs, news and fiction.
beats          Journalists of one `c50` beat, with that beat left out of the reference.
genre          The Federalist Papers against references of other genres.
series         Series of emails, against the same emails joined by hand.
suspects       The suspects' own emails as the reference; bloggers in it under other names.
speed          The time to fit on bloggers, and to score 10,000 pairs.

In `messages` and `fiction`, every other author is the reference. The beats are model-labelled.
"""

import argparse
from copy import deepcopy
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from arguments import parse_names
from corpora import get_corpus_path
from verification import measure_cpu_time, split_authors

from author_id import Verifier
from author_id.io.reading import read_documents
from author_id.verification.metrics import compute_metrics

BEATS = {
    "China": "BenjaminKangLim GrahamEarnshaw JaneMacartney LynneO'Donnell MureDickie ScottHillis "
    "WilliamKazer",
    "Britain": "AlexanderSmith EdnaFernandes JoWinterbottom JoeOrtiz JonathanBirt KeithWeir "
    "KirstinRidley SimonCowell TimFarrand",
    "Technology": "EricAuchard KouroshKarimkhany MartinWolk SamuelPerry TheresePoletti",
    "Hong Kong": "JimGilchrist PeterHumphrey SarahDavison TanEeLyn",
    "Australia": "BernardHickey KevinMorrison MarkBendeich",
    "Canada": "DarrenSchuettler HeatherScoffield LydiaZajc",
    "Chicago": "BradDorfman KevinDrawbaugh PatriciaCommins",
    "Czech Republic": "AlanCrosby JanLopatka JohnMastrini",
}
FOOTER = (
    "\n\nThis message is confidential and meant for the named recipient only. If you have received "
    "it in error, please tell the sender immediately."
)
SIGNATURE = "\nSent from my iPhone"
TEMPLATE = (
    "Assignment three. Write about an event that changed your mind, and explain the reasons to a "
    "reader who does not know you. Use your own words, and hand the essay in by Friday.\n\n"
)


def quote_text(text):
    return "\n\n" + "\n".join(f"> {line}" for line in text[:200].splitlines())


CONTAMINATIONS = {
    "as written": lambda known, text: (known, text),
    "footer": lambda known, text: ([each + FOOTER for each in known], text + FOOTER),
    "signature": lambda known, text: ([each + SIGNATURE for each in known], text + SIGNATURE),
    "quoted reply": lambda known, text: (known, text + quote_text(known[0])),
    "template": lambda known, text: ([TEMPLATE + each for each in known], TEMPLATE + text),
    "capitals": lambda known, text: (known, text.upper()),
    "lower case": lambda known, text: ([*map(str.lower, known)], text.lower()),
}


@cache
def split_corpus(name):
    """Return the reference and the texts of the other authors."""
    if name == "fiction":
        reference, books = split_authors("polish")
        return reference, books.assign(text=books["text"].str[5_000:15_000])
    path = "C50test" if name == "c50" else f"{name}.csv"
    documents = read_documents(get_corpus_path("c50" if name == "c50" else "messages") / path)
    documents.attrs = {}
    is_reference = documents["label"].isin(sorted(set(documents["label"]))[::2])
    return documents[is_reference], documents[~is_reference]


@cache
def fit_verifier(name):
    reference, _ = split_corpus(name)
    return Verifier().fit(reference["text"], reference["label"])


def draw_pairs(documents, pair_count, known_count, questioned_count=1):
    """Return (known texts, questioned texts) pairs and their ground truth, which alternates."""
    authors = [texts.to_numpy(object) for _, texts in documents.groupby("label")["text"]]
    authors = [texts for texts in authors if len(texts) >= known_count + questioned_count]
    pairs, rng = [], np.random.default_rng(0)
    for index in range(pair_count // 2):
        other_index = index + rng.integers(1, len(authors))
        own, other = (rng.permutation(authors[i % len(authors)]) for i in (index, other_index))
        known = [*own[:known_count]]
        pairs += [(known, [*texts[-questioned_count:]]) for texts in (own, other)]
    return pairs, np.arange(len(pairs)) % 2 == 0


def print_result(name, table, same):
    decisions = table["decision"].to_numpy()
    figures = compute_metrics(table["log10_lr"].to_numpy(), decisions, same)
    print(
        f"{name:40} AUC {figures['AUC']:.3f}  Cllr {figures['Cllr']:.3f}  "
        f"false same {np.mean(decisions[~same] == 'same'):4.0%}  "
        f"false different {np.mean(decisions[same] == 'different'):4.0%}  "
        f"inconclusive {np.mean(decisions == 'inconclusive'):4.0%}",
        flush=True,
    )


def select_long_texts(documents):
    return documents[documents["text"].str.len() >= 300]


def run_contamination():
    for name, known_count in (("blogs", 5), ("c50", 5), ("fiction", 1)):
        pairs, same = draw_pairs(select_long_texts(split_corpus(name)[1]), 200, known_count)
        for condition, contaminate in CONTAMINATIONS.items():
            X = [contaminate(known, text) for known, (text,) in pairs]
            print_result(f"{name}, {condition}", fit_verifier(name).predict_table(X), same)


def run_beats():
    articles = pd.concat(split_corpus("c50"))
    for beat, names in BEATS.items():
        is_colleague = articles["label"].isin(names.split())
        reference = articles[~is_colleague].groupby("label").head(20)
        verifier = Verifier().fit(reference["text"], reference["label"])
        pairs, same = draw_pairs(articles[is_colleague], 200, 10)
        print_result(beat, verifier.predict_table(pairs), same)


def run_genre():
    papers = read_documents(get_corpus_path("federalist") / "known")
    known = papers[papers["label"] == "hamilton"][10:]
    pairs = [(known["text"], text) for text in papers.drop(known.index)["text"]]
    for name in ("blogs", "c50", "emails"):
        print(name, fit_verifier(name).predict_table(pairs)["reason"].value_counts().to_dict())


def run_series():
    for size in (5, 10):
        pairs, same = draw_pairs(split_corpus("emails")[1], 200, 50, size)
        joined = [(known, "\n\n".join(texts)) for known, texts in pairs]
        for name, X in {"as a series": pairs, "joined by hand": joined}.items():
            print_result(f"{size} email(s) {name}", fit_verifier("emails").predict_table(X), same)


def run_suspects():
    emails = split_corpus("emails")[1].groupby("label").filter(lambda rows: len(rows) >= 70)
    emails = emails[emails["label"].isin(emails["label"].unique()[:20])]
    known = emails.groupby("label").head(50)
    questioned = emails.groupby("label").tail(20)
    series = [
        (label, texts.tolist()[start::2])
        for label, texts in questioned.groupby("label")["text"]
        for start in (0, 1)
    ]
    rows = [
        (own.tolist(), texts, suspect, suspect == label)
        for suspect, own in known.groupby("label")["text"]
        for label, texts in series
    ]
    pairs = pd.DataFrame(rows, columns=["known", "questioned", "author", "same"])

    def verify_pairs(X):
        return Verifier().fit(known["text"], known["label"]).predict_table(X)

    for X in (pairs[: len(series)], pairs):
        table, seconds = measure_cpu_time(verify_pairs, X)
        name = f"{X['author'].nunique()} suspect(s), {seconds:.1f} CPU seconds"
        print_result(name, table, X["same"].to_numpy())

    reference, others = split_corpus("blogs")
    posts = select_long_texts(others).groupby("label").filter(lambda rows: len(rows) >= 20)
    case_posts = posts.groupby("label").head(10)
    pairs, same = draw_pairs(case_posts, 400, 5)
    print_result("bloggers not in the reference", fit_verifier("blogs").predict_table(pairs), same)
    reference = pd.concat([reference, posts.drop(case_posts.index)])
    table = Verifier().fit(reference["text"], reference["label"]).predict_table(pairs)
    print_result("bloggers in it under other names", table, same)


def run_speed():
    reference, others = split_corpus("blogs")
    verifier, seconds = measure_cpu_time(Verifier().fit, reference["text"], reference["label"])
    print(f"Fitting on {len(reference):,} posts: {seconds:.1f} CPU seconds.")
    posts = [(known, text) for known, (text,) in draw_pairs(others, 10_000, 1)[0]]
    suspects = others.groupby("label").head(5).groupby("label")["text"].agg(list)
    questioned = others.groupby("label").tail(-5)["text"].sample(110, random_state=0)
    cases = {"random posts": posts, "suspects and posts": [*product(suspects, questioned)][:10_000]}
    for name, pairs in cases.items():
        # A copy has none of the caches.
        _, seconds = measure_cpu_time(deepcopy(verifier).predict, pairs)
        print(f"{len(pairs):,} pairs of {name}: {seconds:.1f} CPU seconds.", flush=True)


def main():
    benchmarks = {
        "contamination": run_contamination,
        "beats": run_beats,
        "genre": run_genre,
        "series": run_series,
        "suspects": run_suspects,
        "speed": run_speed,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in parse_names(parser, benchmarks).names:
        print(f"\n{name}", flush=True)
        benchmarks[name]()


if __name__ == "__main__":
    main()
