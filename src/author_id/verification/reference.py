"""Assign authors and works to the reference documents, and remove copies."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from author_id.corpus.duplicates import cluster_duplicates
from author_id.corpus.labels import merge_spellings
from author_id.corpus.pairs import Pairs
from author_id.errors import UserError
from author_id.text.names import get_work_indices
from author_id.text.utf8 import convert_to_arrow
from author_id.utils.diagnostics import add_notes, get_notes
from author_id.verification.shared_text import TextSet, hash_texts

# A different-author trial holds out two authors, and a third one is the background.
MIN_AUTHORS = 3


def get_reference_texts(reference: Pairs) -> pd.DataFrame:
    """Return the table on which the cleaners are fitted."""
    if not reference.documents["text"].str.strip().any():
        raise UserError("The reference has no text; supply texts by other authors.")
    return reference.get_texts()


def prepare_reference(reference: Pairs, cleaned: pd.DataFrame) -> Pairs:
    """Return the usable part of `reference`, with the texts of `cleaned`.

    The documents keep their index, which the pairs refer to. They gain `author` and `work`
    (integers), `label` (empty if unknown) and `is_copy`.
    """
    documents, pairs = reference.replace_texts(cleaned), reference.table
    notes = get_notes(documents)
    # Hashes give an order that depends neither on the input's nor on how a text begins.
    hashes = pd.util.hash_pandas_object(documents["text"], index=False)
    documents = documents.iloc[np.argsort(hashes, kind="stable")]
    documents = documents.assign(cluster=cluster_duplicates(convert_to_arrow(documents["text"])))
    documents = documents[documents["text"].str.len() > 0]
    if len(pairs):
        documents, pairs, new_notes = _link_pairs(documents, pairs)
    else:
        documents, new_notes = _index_labels(documents)
    author_count = documents["author"].nunique()
    if author_count < MIN_AUTHORS:
        raise UserError(
            f"The reference has {author_count} usable author(s), and calibration needs at least "
            f"{MIN_AUTHORS}; add texts by other authors in the same language and genre."
        )
    longest_first = documents.iloc[np.argsort(-documents["text"].str.len(), kind="stable")]
    documents = documents.assign(is_copy=longest_first["cluster"].duplicated())
    if copy_count := documents["is_copy"].sum():
        new_notes.append(f"Skipped {copy_count:,} reference text(s) that copy another one.")
    documents = _remove_repeats(documents[["text", "label", "author", "work", "is_copy"]])
    documents.attrs = {}
    return Pairs(add_notes(documents, *notes, *new_notes), pairs)


def _remove_repeats(documents: pd.DataFrame) -> pd.DataFrame:
    """Keep one occurrence of each run in an author's texts, so that no trial's sides share it."""
    texts = documents["text"].to_numpy(object, copy=True)
    hashed = hash_texts(texts.tolist())
    for rows in documents.groupby(["author", "is_copy"]).indices.values():
        if not documents["is_copy"].iloc[rows[0]]:
            texts[rows] = TextSet([hashed[row] for row in rows]).remove_runs()[0]
    return documents.assign(text=pd.array(texts, "str"))


def _index_labels(documents: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    labels, notes = merge_spellings(documents["label"].astype("str").fillna(""))
    documents = documents.assign(label=labels)
    if unlabelled_count := (labels == "").sum():
        notes.append(f"Skipped {unlabelled_count:,} reference text(s) with no author.")
    documents = documents[labels != ""]
    is_ambiguous = documents.groupby("cluster")["label"].transform("nunique") > 1
    if is_ambiguous.any():
        notes.append(f"Skipped {is_ambiguous.sum():,} reference text(s) with several authors.")
    documents = documents[~is_ambiguous]
    works = get_work_indices(documents.filter(["text", "group"]))
    return documents.assign(author=pd.factorize(documents["label"])[0], work=works), notes


def _link_pairs(
    documents: pd.DataFrame, pairs: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Treat documents as one author's if known sets, same-author pairs or copies link them."""
    clusters = documents["cluster"].to_dict()
    given_count = len(pairs)
    sides = pairs[["known", "questioned"]].map(lambda rows: tuple(sorted(clusters.keys() & rows)))
    pairs = pairs.assign(**sides)[sides.map(len).all(axis=1)]
    pairs = pairs.drop_duplicates(["known", "questioned", "same"])
    rows = [*zip(pairs["known"], pairs["questioned"], pairs["same"], strict=True)]
    edges = [
        (clusters[texts[0]], clusters[other])
        for known, questioned, same in rows
        for texts in ([known + questioned] if same else [known, questioned])
        for other in texts
    ]
    sources, targets = np.array(edges, int).reshape(-1, 2).T
    shape = (max(clusters.values(), default=0) + 1,) * 2
    graph = sparse.coo_array((np.ones(len(edges)), (sources, targets)), shape)
    components = connected_components(graph, directed=False)[1][documents["cluster"]]
    documents = documents.assign(
        label="", author=pd.factorize(components)[0], work=documents["cluster"]
    )
    authors = documents["author"].to_dict()
    is_usable = [
        {*map(clusters.get, known)}.isdisjoint(map(clusters.get, questioned))
        and same == (authors[known[0]] == authors[questioned[0]])
        for known, questioned, same in rows
    ]
    pairs = pairs.loc[is_usable]
    for same, name in ((True, "same-author"), (False, "different-author")):
        if (pair_count := (pairs["same"] == same).sum()) < 2:
            raise UserError(
                f"The reference has {pair_count} usable {name} pair(s), and calibration needs at "
                "least 2; add such pairs, each of two different texts."
            )
    note = (
        f"Skipped {given_count - len(pairs):,} reference pair(s) that are empty, repeated, "
        "contradicted by other pairs, or made of a text and its copy."
    )
    return documents, pairs, [note] if len(pairs) < given_count else []
