"""The benchmark corpora as labelled (train, test) tables of documents.

The corpora are read from the directory in $AUTHOR_ID_CORPORA, by default `../shared/data`.
"""

import os
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from sklearn.model_selection import train_test_split

from author_id.io.options import InputOptions
from author_id.io.reading import read_documents

Split = tuple[pd.DataFrame, pd.DataFrame]

PAN = ("pan18", "pan19")
# The corpora whose environments in `conf` state that the labels cover every text.
CLOSED_SETS = ("spooky", "paragraphs", "sms", "petitions", "newsgroups")


def get_training_options(split_name: str) -> list[str]:
    """Return the options of `author-id train` for the split `split_name`."""
    return ["--set=training.closed_set=true"] if split_name.startswith(CLOSED_SETS) else []


def get_corpora_directory() -> Path:
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    return Path(os.environ.get("AUTHOR_ID_CORPORA", default))


def get_corpus_path(name: str) -> Path:
    """Return the directory of corpus `name`; extract an archive to the temporary directory."""
    directory = get_corpora_directory() / name
    if directory.is_dir():
        return directory
    archive = get_corpora_directory() / f"{name}.tar.xz"
    cache = Path(tempfile.gettempdir()) / f"author-id-corpora-{os.getuid()}"
    unpacked = cache / f"{name}-{archive.stat().st_size}"
    if not unpacked.exists():
        cache.mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as staging, tarfile.open(archive) as tar:
            tar.extractall(staging, filter="data")
            # The rename is atomic, so a concurrent run never reads a partial corpus.
            if not unpacked.exists():
                (Path(staging) / name).rename(unpacked)
    return unpacked


def list_problems(corpus: str) -> list[str]:
    """Return the split names of a PAN corpus, such as `pan18/problem00001`."""
    return [f"{corpus}/{path.name}" for path in sorted(get_corpus_path(corpus).glob("problem*"))]


def load_split(name: str) -> Split:
    """Return (train, test) for `name`: a key of `SPLITS` or a result of `list_problems`."""
    corpus, _, problem = name.partition("/")
    if corpus in PAN and problem:
        train, test = _load_pan(get_corpus_path(corpus) / problem)
    elif name in SPLITS:
        train, test = SPLITS[name]()
    else:
        raise SystemExit(f"No split {name!r}: use {', '.join(SPLITS)} or pan18/problem00001.")
    # The notes are about the whole corpus, not about these parts of it.
    train.attrs, test.attrs = {}, {}
    return train.reset_index(drop=True), test.reset_index(drop=True)


def _read_labelled_test(test: Path, ground_truth_path: Path) -> pd.DataFrame:
    labels = pd.read_csv(ground_truth_path, dtype=str, header=0, names=["document", "label"])
    return read_documents(test, labelled=False).merge(labels, on="document")


def _hold_out(documents: pd.DataFrame, test_fraction: float, seed: int, stratified: bool) -> Split:
    labels = documents["label"] if stratified else None
    train, test = train_test_split(
        documents, test_size=test_fraction, random_state=seed, stratify=labels
    )
    return train, test


def load_spooky_sentences() -> pd.DataFrame:
    return read_documents(get_corpus_path("spooky") / "train.csv")


def _load_paragraphs() -> Split:
    directory = get_corpus_path("paragraphs")
    test = _read_labelled_test(directory / "test_x.csv", directory / "answers.csv")
    return read_documents(directory / "train.csv"), test


def _load_sms() -> Split:
    messages = read_documents(get_corpus_path("sms") / "SMSSpamCollection")
    return _hold_out(messages, 0.2, 0, stratified=True)


def _load_petitions() -> Split:
    options = InputOptions(text=["title", "content"], label="count", threshold=1000)
    return _hold_out(read_documents(get_corpus_path("petitions"), options), 0.2, 0, stratified=True)


def _load_c50() -> Split:
    directory = get_corpus_path("c50")
    return read_documents(directory / "C50train"), read_documents(directory / "C50test")


def _load_newsgroups() -> Split:
    from author_id.text.messages import MessageStripper

    posts = MessageStripper().fit_transform(read_documents(get_corpus_path("newsgroups")))
    posts = posts[posts["text"].str.strip() != ""].drop_duplicates("text")
    return _hold_out(posts.drop(columns="file"), 0.33, 42, stratified=False)


def _load_federalist() -> Split:
    directory = get_corpus_path("federalist")
    disputed = read_documents(directory / "disputed", labelled=False)
    return read_documents(directory / "known"), disputed.assign(label="madison")


def _load_novels() -> Split:
    books = read_documents(get_corpus_path("novels"))
    held_out = books.groupby("label").sample(1, random_state=0)
    return books.drop(held_out.index), held_out


def _load_pan(problem: Path) -> Split:
    test = _read_labelled_test(problem / "unknown", problem / "answers.csv")
    return read_documents(problem / "known"), test


SPLITS: dict[str, Callable[[], Split]] = {
    "spooky": lambda: _hold_out(load_spooky_sentences(), 0.1, 0, stratified=False),
    "spooky_recipes": lambda: _hold_out(load_spooky_sentences(), 0.1, 42, stratified=True),
    "paragraphs": _load_paragraphs,
    "sms": _load_sms,
    "petitions": _load_petitions,
    "c50": _load_c50,
    "newsgroups": _load_newsgroups,
    "federalist": _load_federalist,
    "novels": _load_novels,
}
