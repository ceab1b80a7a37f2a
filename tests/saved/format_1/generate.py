"""Write format-1 fixtures with the released code, commit 4fa5687.

The fixtures represent users' stored files: never regenerate or edit an existing one. To add one,
add an entry to `ARCHIVES`, install all extras and run, from the repository root:

    git worktree add ../release 4fa5687
    PYTHONPATH=../release/src:. python tests/saved/format_1/generate.py NAME...

NAME.zip is the archive. NAME.csv has the input texts, each label's probability and, where the
model supports it, the open-set prediction. The name `data_directory` writes a run instead.
`fast.zip` predates this script and has no entry.
"""

import contextlib
import json
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import author_id
from author_id import Attributor

OUTPUT_DIRECTORY = Path(__file__).resolve().parent
CUSTOM_COMPONENT = "tests.saved.format_1.custom_features.LetterProjection"
SHARED_WORDS = ["the", "and", "of", "it", "was", "in"]
LABEL_WORDS = {
    "coast": ["sea", "ships", "tide;"],
    "field": ["hay", "oxen", "barn,"],
    "town": ["inn", "Lamps", "road!"],
}
KOREAN_WORDS = {
    "coast": ["바다", "항구", "파도"],
    "field": ["농장", "보리", "들판"],
    "town": ["도시", "거리", "시장"],
}
EDGE_CASE_TEXTS = [
    "Zyx qwv jjj kkk.",
    "Subject: ships\n\n> the hay\nThe “sea” was — mon ami — in the inn.",
]


def generate_corpus(row_count, seed=0, word_count=8, label_words=LABEL_WORDS):
    rng = np.random.default_rng(seed)
    all_words = [word for words in label_words.values() for word in words]
    shared_words = SHARED_WORDS * 2 if label_words is LABEL_WORDS else []
    rows = []
    for label in np.resize(list(label_words), row_count):
        words = rng.choice([*shared_words, *all_words, *label_words[label] * 2], word_count)
        sentences = [" ".join(words[start : start + 8]) for start in range(0, word_count, 8)]
        rows.append((". ".join(sentences) + ".", str(label)))
    return pd.DataFrame(rows, columns=["text", "author"])


def load_sentences():
    """Return natural text: the sentences that the privacy test tries to reconstruct."""
    return pd.read_csv(OUTPUT_DIRECTORY.parent / "sentences.csv")


def write_pretrained_model(directory, family, auto_class_name):
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = [word.strip(";,!") for words in LABEL_WORDS.values() for word in words]
    vocabulary = ["<s>", "<pad>", "<unk>", *SHARED_WORDS, *words]
    config = transformers.AutoConfig.for_model(
        family,
        **{"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1},
        **{"num_attention_heads": 2, "num_key_value_heads": 2, "max_position_embeddings": 34},
        **{"bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 1, "initializer_range": 0.3},
        vocab_size=len(vocabulary),
    )
    torch.manual_seed(0)
    getattr(transformers, auto_class_name).from_config(config).save_pretrained(directory)
    token_ids = {word: index for index, word in enumerate(vocabulary)}
    tokenizer = Tokenizer(models.WordLevel(token_ids, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(f"{directory}/tokenizer.json")


def build_arguments(section, names, **arguments):
    return {
        f"{section}.{name}.args.{key}": value
        for name in names.split()
        for key, value in arguments.items()
    }


def build_bayes_spec(view):
    return {
        f"features.{view}_counts": {
            "class": "author_id.features.word_grams.WordGrams",
            "input": view,
            "args": {"longest": 1},
        },
        f"models.{view}_bayes": {
            "class": "author_id.models.multinomial_bayes.MultinomialBayes",
            "input": f"{view}_counts",
        },
    }


SMALL_NGRAMS = {
    "features.character_grams.args.order": 3,
    "models.character_lm.args.orders": [2, 3],
    "features.ngram_tfidf.args.orders": [[1, 2], [2, 3], [1, 2]],
}
# Name: (ensemble members, parameter overrides, arguments of `generate_corpus`).
ARCHIVES = {
    "ngrams": (
        "character_lm function_lm stub_lm punctuation_lm word_bayes ngram_svm common_ridge "
        "character_kernel content_lm masked_bayes burrows_delta cosine_delta",
        {
            **SMALL_NGRAMS,
            **build_bayes_spec("masked"),
            "cleaning": [
                "strip_message",
                "strip_boilerplate",
                "normalise",
                "cut_passages",
                "translate",
            ],
            "views.masked.args.keep": 8,
            "models.character_kernel.least_passages": 1,
            # Three labels exceed this limit, so the member is skipped.
            "models.content_lm.most_labels": 2,
        },
        {"row_count": 60},
    ),
    "long_documents": (
        "character_lm word_bayes",
        {**SMALL_NGRAMS, "features.style_grams.args.order": 2, "models.word_lm.args.orders": [2]},
        {"row_count": 15, "word_count": 4000},
    ),
    # Blending starts at 2,000 passages.
    "blended": (
        "character_lm bayes_counts",
        {**SMALL_NGRAMS, "features.counts.args.longest": 1, "models.bayes_counts.cross_fit": False},
        {"row_count": 2400},
    ),
    "classic": (
        "logistic_tfidf logistic_counts svm_svd xgboost_tfidf bayes_tuned logistic_svd_tuned "
        "nltk_words_bayes stems_bayes",
        {
            **build_arguments("features", "tfidf counts", longest=2),
            **build_arguments("features", "svd long_svd", components=6),
            **build_arguments("models", "xgboost_tfidf", n_estimators=4, max_depth=2),
            **build_bayes_spec("nltk_words"),
            **build_bayes_spec("stems"),
            "models.logistic_svd_tuned.grid": {"components": [4, 6], "C": [1.0]},
        },
        {"row_count": 90},
    ),
    "gensim": (
        "svm_word2vec mlp_fasttext",
        {
            **build_arguments("features", "word2vec fasttext", size=8, window=3, epochs=40),
            "models.mlp_fasttext.args.hidden": [8],
        },
        {"row_count": 90},
    ),
    "neural": (
        "embedding_bag mlp_tfidf lstm gru text_cnn",
        {
            "features.blank_vectors.args.size": 4,
            "features.blank_vectors.input": "style_and_pairs",
            **{f"models.{name}.input": "blank_vectors" for name in ("lstm", "gru", "text_cnn")},
            **build_arguments("models", "lstm gru", units=4, dropout=0.1),
            **build_arguments("models", "embedding_bag mlp_tfidf lstm gru", hidden=[8]),
            **build_arguments(
                "models", "embedding_bag mlp_tfidf lstm gru text_cnn", epochs=3, learning_rate=0.03
            ),
            "models.text_cnn.args.filters": 4,
        },
        {"row_count": 90},
    ),
    "pretrained": (
        "encoder causal_lm",
        {
            "models.encoder.args.english_model": "tiny-roberta",
            "models.causal_lm.args.english_model": "tiny-llama",
            "models.causal_lm.args.rank": 2,
            **build_arguments("models", "encoder causal_lm", learning_rate=0.02),
        },
        {"row_count": 90},
    ),
    "korean": (
        "korean_bayes",
        build_bayes_spec("korean"),
        {"row_count": 60, "label_words": KOREAN_WORDS},
    ),
    "sentences": ("fast", {}, {}),
    "needs_trust/custom": (
        "forest",
        {
            "features.letters": {"class": CUSTOM_COMPONENT},
            "models.forest": {
                "class": "sklearn.ensemble.RandomForestClassifier",
                "input": "letters",
                "args": {"n_estimators": 2, "max_depth": 3, "random_state": 0},
            },
        },
        {"row_count": 90},
    ),
}


def write_expected_predictions(archive_path, texts, csv_path):
    model = Attributor.load(archive_path, trust=[CUSTOM_COMPONENT])
    table = pd.DataFrame(model.predict_proba(texts).round(7), columns=model.classes_)
    table.insert(0, "text", texts)
    # The release raises UserError, a ValueError, if no member provides a likelihood.
    with contextlib.suppress(ValueError):
        table["open_set"] = model.predict(texts, open_set=True)
    table.to_csv(csv_path, index=False)


def write_archive(name):
    members, overrides, corpus_arguments = ARCHIVES[name]
    if name == "pretrained":
        write_pretrained_model("tiny-roberta", "roberta", "AutoModel")
        write_pretrained_model("tiny-llama", "llama", "AutoModelForCausalLM")
    corpus = load_sentences() if name == "sentences" else generate_corpus(**corpus_arguments)
    model = Attributor("fixture", params={"presets.fixture": members.split(), **overrides})
    archive_path = OUTPUT_DIRECTORY / f"{name}.zip"
    model.fit(corpus["text"], corpus["author"]).save(archive_path)
    texts = generate_corpus(**corpus_arguments | {"row_count": 6, "seed": 1, "word_count": 8})
    texts = [*texts["text"], *EDGE_CASE_TEXTS]
    if "word_count" in corpus_arguments:
        texts += [*generate_corpus(2, seed=2, word_count=1000)["text"]]
    write_expected_predictions(archive_path, texts, archive_path.with_suffix(".csv"))


def write_data_directory():
    """Run `author-id train`, and copy only the records and the model."""
    from author_id.cli import main

    generate_corpus(60).to_csv("train.csv", index=False)
    with mock.patch("socket.gethostname", return_value="example-host"):
        arguments = ["train", "train.csv", "--preset", "word_lm", "--data-dir", "data"]
        main(arguments, standalone_mode=False)
    (model_path,) = Path("data").glob("*/model.zip/*/model.zip")
    (record_path,) = Path("data/runs").glob("*.json")
    assert json.loads(record_path.read_text())["status"] == "complete"
    # The record has one absolute path, that of the glossary in the release's checkout.
    checkout = str(Path(author_id.__file__).parents[2])
    record_path.write_text(record_path.read_text().replace(checkout, "/opt/author-id"))
    target = OUTPUT_DIRECTORY / "data_directory"
    shutil.copytree("data/runs", target / "runs")
    shutil.copytree(model_path.parent, target / model_path.parent.relative_to("data"))
    texts = [*generate_corpus(6, seed=1)["text"], *EDGE_CASE_TEXTS]
    write_expected_predictions(model_path, texts, target.with_suffix(".csv"))


if __name__ == "__main__":
    print(f"Using {author_id.__file__}")
    for fixture_name in sys.argv[1:]:
        # Relative paths in a temporary directory keep local paths out of the fixtures.
        with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
            if fixture_name == "data_directory":
                write_data_directory()
            else:
                write_archive(fixture_name)
