import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

from author_id.errors import UserError
from author_id.exploration import clustering, trees
from author_id.graph.executor import Executor
from author_id.pipelines.explore.pipeline import build_steps
from tests.support import generate_corpus


def generate_documents(text_count=12, words=300):
    table = generate_corpus(text_count, words=words)
    return table.rename(columns={"id": "document", "author": "label"})


def compute(output, documents, **parameters):
    steps = build_steps()
    inputs = {name: None for step in steps for name in step.inputs.values() if "params:" in name}
    parameters = {"distance": "style"} | parameters
    inputs |= {f"params:explore.{name}": value for name, value in parameters.items()}
    inputs["raw_corpus"] = documents
    return Executor(steps, inputs, [f"explore.{output}"]).run(inputs)[f"explore.{output}"]


def split_words(text):
    return re.findall(r"\w+", text.lower())


@pytest.mark.parametrize("distance", ["burrows", "cosine"])
def test_delta_equals_direct_computation(distance):
    documents = generate_documents()
    texts = [*map(split_words, documents["text"])]
    ranked = Counter(word for text in texts for word in text).most_common()
    assert ranked[11][1] > ranked[12][1]
    rates = np.array([[text.count(word) / len(text) for word, _ in ranked[:12]] for text in texts])
    z = (rates - rates.mean(axis=0)) / rates.std(axis=0, ddof=1)
    formulas = {
        "burrows": lambda a, b: np.abs(a - b).mean(),
        "cosine": lambda a, b: 1 - a @ b / np.sqrt(a @ a * (b @ b)),
    }
    expected = [[formulas[distance](a, b) for b in z] for a in z]
    actual = compute("distances", documents, distance=distance, features=12)
    np.testing.assert_allclose(actual, expected, atol=1e-9)


def test_zeta_and_keyness_equal_direct_computation():
    documents = generate_documents()
    table = compute("zeta", documents, contrast=("coast", "town"), segment_length=40)
    groups = [
        [*map(split_words, documents["text"][documents["label"] == label])]
        for label in ("coast", "town")
    ]
    segments = [
        [text[end - 40 : end] for text in group for end in range(40, len(text) + 1, 40)]
        for group in groups
    ]
    sizes = np.array([sum(map(len, group)) for group in groups])
    assert set(table["word"]) == {word for group in groups for text in group for word in text}
    for row in table.itertuples():
        shares = [np.mean([row.word in segment for segment in group]) for group in segments]
        assert row.zeta == pytest.approx(shares[0] - shares[1])
        observed = np.array([sum(text.count(row.word) for text in group) for group in groups])
        expected = observed.sum() * sizes / sizes.sum()
        g2 = 2 * sum(o * np.log(o / e) for o, e in zip(observed, expected, strict=True) if o)
        assert row.log_likelihood == pytest.approx(g2 * np.sign(observed[0] - expected[0]))
    assert table["zeta"].is_monotonic_decreasing


def test_culling_drops_words_of_few_texts():
    documents = generate_documents()
    documents.loc[0, "text"] += " albatross" * 200
    assert "albatross" in compute("frequencies", documents)
    assert "albatross" not in compute("frequencies", documents, culling=20)


def test_samples_are_consecutive_and_of_equal_length():
    documents = generate_documents(4)
    documents.loc[3, "text"] = "Too short."
    samples = compute("samples", documents, sample_length=100)
    assert samples["document"].tolist() == [f"t0-{i}#{n}" for i in range(3) for n in (1, 2)]
    assert split_words(samples["text"][1]) == split_words(documents["text"][0])[100:200]
    assert "fewer than 100 words: 't0-3'" in samples.attrs["notes"][-1]


@pytest.mark.parametrize("distance", ["style", "cosine", "burrows"])
def test_automatic_clusters_recover_authors_without_labels(distance):
    documents = generate_documents(words=1500)
    unlabelled = compute("assignments", documents.drop(columns="label"), distance=distance)
    assert adjusted_rand_score(documents["label"], unlabelled["cluster"]) == 1
    assert compute("assignments", documents, distance=distance)["cluster"].equals(
        unlabelled["cluster"]
    )


def test_shared_names_do_not_join_texts_of_different_authors():
    documents = generate_documents(words=2000)
    casts = [[f"{a}{b}{a.lower()}ix" for b in "aeiouy"] for a in "BCDG"]
    generator = np.random.default_rng(0)
    documents["text"] = [
        re.sub(r"\bit\b", lambda _, row=row: generator.choice(casts[row // 3]), text)
        for row, text in enumerate(documents["text"])
    ]
    clusters = compute("assignments", documents, clusters=3)["cluster"]
    assert adjusted_rand_score(documents["label"], clusters) == 1
    table = compute("zeta", documents, contrast=("coast", "town"))
    assert {"babix", "gygix", "gull"} & set(table["word"]) == {"gull"}


@pytest.mark.parametrize("distance", ["cosine", "burrows"])
def test_consensus_keeps_separated_groups_and_collapses_noise(distance):
    generator = np.random.default_rng(0)
    vectors = np.repeat(generator.normal(size=(2, 400)), 8, axis=0)
    vectors += generator.normal(size=vectors.shape)
    support = clustering.bootstrap_clades(vectors, distance)
    assert support[0x00FF] == support[0xFF00] == 1
    leaves = pd.DataFrame({"id": [*"abcdefghijklmnop"], "label": "", "cluster": 1})
    linkage = clustering.compute_linkage(squareform(pdist(vectors, "cosine")))
    dendrogram = trees.build_dendrogram(leaves, linkage, support)
    consensus = trees.build_consensus_tree(dendrogram, support)
    assert len(consensus) < len(dendrogram) - 4
    assert consensus["support"].min() > 0.5
    assert set(consensus["position"][:8]) in ({*range(8)}, {*range(8, 16)})


def test_newick_quotes_ids_and_has_lengths_and_support():
    leaves = pd.DataFrame({"id": ["it's", "b (1)", "c_d"], "label": "", "cluster": 1})
    linkage = np.array([[0, 1, 1.0, 2], [2, 3, 2.5, 3]])
    assert trees.format_newick(trees.build_dendrogram(leaves, linkage, {0b011: 0.8})) == (
        "('c_d':2.500000,('it''s':1.000000,'b (1)':1.000000)80:1.500000);\n"
    )


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.integers(0, 5), min_size=4, max_size=20), st.integers(2, 3))
def test_cluster_count_is_exact(values, count):
    distances = squareform(pdist(np.array(values)[:, None]))
    samples = pd.DataFrame({"document": [*map(str, range(len(values)))], "label": ""})
    linkage = clustering.compute_linkage(distances)
    assert hierarchy.is_valid_linkage(linkage)
    clusters = clustering.assign_clusters(samples, distances, linkage, count)["cluster"]
    assert set(clusters) == {*range(1, count + 1)}


def test_pairs_on_one_subject_do_not_become_clusters():
    generator = np.random.default_rng(0)
    authors, subjects, noise = (generator.normal(size=(n, 500)) for n in (4, 100, 200))
    vectors = np.repeat(authors, 50, 0) + 2 * np.repeat(subjects, 2, 0) + noise
    distances = squareform(pdist(vectors, "cosine"))
    samples = pd.DataFrame({"document": [*map(str, range(200))], "label": ""})
    linkage = clustering.compute_linkage(distances)
    assert clustering.assign_clusters(samples, distances, linkage, None)["cluster"].max() == 4


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"contrast": ("coast", "moor")}, "no group 'moor'.*'coast', 'field', 'town'"),
        ({"contrast": "coast+coast"}, "share 4 text"),
        ({"clusters": 13}, "13 clusters exceed the 12 texts"),
        ({"clusters": 0}, "`explore.clusters` is invalid.*got 0"),
        ({"distance": "eder"}, "`explore.distance` is invalid.*got 'eder'"),
        ({"sample_length": 5000}, "0 sample.*decrease --sample-length"),
        ({"max_texts": 2}, "2 text.*needs 3"),
    ],
)
def test_invalid_parameter_names_value_and_remedy(parameters, message):
    with pytest.raises(UserError, match=message):
        compute("zeta", generate_documents(), **parameters)


def test_corpus_above_limit_is_rejected_unless_sampled():
    documents = pd.DataFrame({"document": [*map(str, range(5001))], "text": "One word."})
    with pytest.raises(UserError, match=r"5,001 texts.*--max-texts"):
        compute("samples", documents)
    assert len(compute("samples", documents, max_texts=10)) == 10
    with pytest.raises(UserError, match="same frequencies in all texts"):
        compute("distances", documents, max_texts=10)


def test_large_corpus_is_fitted_on_a_sample_and_vectorised_in_batches(monkeypatch):
    limits = {"_MAX_FITTED_TOKENS": 1, "_MIN_FITTED_TEXTS": 15, "_BATCH_TOKENS": 4000}
    for name, value in limits.items():
        monkeypatch.setattr(f"author_id.exploration.distances.{name}", value)
    documents = generate_documents(30, words=1000)
    clusters = compute("assignments", documents, clusters=3)["cluster"]
    assert adjusted_rand_score(documents["label"], clusters) == 1


@pytest.mark.parametrize("large_tables", [False, True])
def test_large_table_is_written_only_on_request(monkeypatch, large_tables):
    monkeypatch.setattr("author_id.report.exploration_files._MAX_TABLE_BYTES", 500)
    files = compute("files", generate_documents(6), large_tables=large_tables)
    assert ("distances.csv" in files) == large_tables
    assert ("Omitted distances.csv" in files["report.html"]) != large_tables
    assert "clusters.csv" in files


@pytest.mark.parametrize("sizes", [(2, 2, 3), (2,) * 10, (2, 3, 4)])
def test_authors_with_few_texts_get_their_own_clusters(sizes):
    generator = np.random.default_rng(0)
    vectors = np.repeat(generator.normal(size=(len(sizes), 2000)), sizes, axis=0)
    vectors += generator.normal(size=vectors.shape)
    distances = squareform(pdist(vectors - vectors.mean(axis=0), "cosine"))
    samples = pd.DataFrame({"document": [*map(str, range(sum(sizes)))], "label": ""})
    assignments = clustering.assign_clusters(
        samples, distances, clustering.compute_linkage(distances), None
    )
    assert assignments["cluster"].max() == len(sizes)
