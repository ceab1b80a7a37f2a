"""Each recipe's metric, fitted on all the training rows, beside the published one.

    python -m benchmarks.recipes [NAME ...] [--vectors FILE]

The models are those of conf/base, and of conf/petitions on the petitions.
The exit status is 1 if a target is missed.
"""

import argparse
import sys
import time
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from author_id.attribution.metrics import compute_metrics, get_true_label_indices
from author_id.attribution.pooling import pool_passages
from author_id.attribution.training import build_member
from author_id.configuration import Configuration
from author_id.corpus.targets import (
    TrainingOptions,
    compute_class_prior,
    get_label_indices,
    get_labels,
    make_targets,
)
from author_id.errors import UserError
from author_id.graph.specs import PASSAGES, select_inputs
from author_id.graph.transformers import apply_transformer, fit_transformer
from benchmarks.arguments import parse_names
from benchmarks.corpora import load_split

SPOOKY, NEWS = "spooky_recipes", "newsgroups"


@dataclass(frozen=True)
class Target:
    minimum: float = -np.inf
    maximum: float = np.inf

    def __str__(self) -> str:
        if self.minimum == -np.inf:
            return f"<= {self.maximum:.3f}"
        return (
            f">= {self.minimum:.3f}"
            if self.maximum == np.inf
            else f"{self.minimum:.3f}-{self.maximum:.3f}"
        )


@dataclass(frozen=True)
class Recipe:
    corpus: str
    metric: str
    published: float | None
    target: Target | None


def make_target_around(reference: float) -> Target:
    """Return `reference` ± 0.01."""
    # References come from the libraries' classes, with a vocabulary from training rows only.
    return Target(reference - 0.01, reference + 0.01)


RECIPES = {
    "logistic_tfidf": Recipe(SPOOKY, "log_loss", 0.572, make_target_around(0.569)),
    "logistic_counts": Recipe(SPOOKY, "log_loss", 0.527, Target(maximum=0.537)),
    "bayes_tfidf": Recipe(SPOOKY, "log_loss", 0.578, make_target_around(0.578)),
    "bayes_counts": Recipe(SPOOKY, "log_loss", 0.485, make_target_around(0.487)),
    "svm_svd": Recipe(SPOOKY, "log_loss", 0.732, make_target_around(0.734)),
    "xgboost_tfidf": Recipe(SPOOKY, "log_loss", 0.781, make_target_around(0.781)),
    "xgboost_counts": Recipe(SPOOKY, "log_loss", 0.772, make_target_around(0.773)),
    "xgboost_svd": Recipe(SPOOKY, "log_loss", 0.796, make_target_around(0.798)),
    "bayes_tuned": Recipe(SPOOKY, "log_loss", 0.492, None),
    "logistic_svd_tuned": Recipe(SPOOKY, "log_loss", None, None),
    "dense_vectors": Recipe(SPOOKY, "log_loss", 1.088, Target(maximum=0.75)),
    "lstm": Recipe(SPOOKY, "log_loss", 0.492, Target(maximum=0.49)),
    "bilstm": Recipe(SPOOKY, "log_loss", None, Target(maximum=0.49)),
    "gru": Recipe(SPOOKY, "log_loss", None, Target(maximum=0.49)),
    "svm_word2vec": Recipe(NEWS, "accuracy", 0.738, Target(minimum=0.718)),
    "svm_fasttext": Recipe(NEWS, "accuracy", 0.743, Target(minimum=0.723)),
    "mlp_fasttext": Recipe(NEWS, "accuracy", 0.733, Target(minimum=0.713)),
    "svm_glove": Recipe(NEWS, "accuracy", 0.667, None),
    "embedding_bag": Recipe("paragraphs", "log_loss", 0.388, Target(maximum=0.30)),
    "text_cnn": Recipe("petitions", "auc", None, Target(minimum=0.72)),
    "mlp_tfidf": Recipe("sms", "accuracy", 0.86, Target(minimum=0.975)),
}


class PreparedCorpus:
    """A split whose views and feature sets are computed once, on first use."""

    def __init__(self, corpus: str) -> None:
        self.train, self.test = load_split(corpus)
        self.train_datasets = {PASSAGES: self.train}
        self.test_datasets = {PASSAGES: self.test}
        self.targets = None

    def prepare(self, configuration: Configuration) -> None:
        plan = configuration.plan
        self.train_datasets |= configuration.load_resources()
        if self.targets is None:
            for spec in plan.cleaners.values():
                self._fit_transformer(PASSAGES, spec)
            self.targets = make_targets(
                self.train, self.train_datasets[PASSAGES], TrainingOptions()
            )
        for name, spec in (plan.views | plan.features).items():
            if name not in self.train_datasets:
                self._fit_transformer(name, spec)

    def score(self, spec) -> tuple[dict[str, float], Any]:
        targets = self.targets
        member = build_member(spec).fit(
            select_inputs(spec.input, self.train_datasets),
            get_label_indices(targets),
            targets["group"].to_numpy(),
        )
        logits = member.scores(select_inputs(spec.input, self.test_datasets))[:, :, 0]
        documents = self.test_datasets[PASSAGES]["document"]
        predictions = pool_passages(
            logits, documents, get_labels(targets), compute_class_prior(targets), 1.0
        )
        y = get_true_label_indices(predictions, self.test)
        metrics = compute_metrics(predictions, y)
        if len(predictions.labels) == 2:
            metrics["auc"] = roc_auc_score(y, predictions.probabilities[:, 1])
        return metrics, member

    def _fit_transformer(self, name: str, spec) -> None:
        fitted, self.train_datasets[name] = fit_transformer(spec, **self.train_datasets)
        self.test_datasets[name] = apply_transformer(spec, fitted, **self.test_datasets)


def load_configuration(name: str, vectors: str | None) -> Configuration:
    """Only `svm_glove` gets `vectors`, so that no other result depends on them."""
    env = "petitions" if RECIPES[name].corpus == "petitions" else "base"
    settings = {"preset": name, "pretrained_vectors": vectors if name == "svm_glove" else None}
    return Configuration(env=env, runtime_params=settings)


def report_recipe(name: str, configuration: Configuration, prepared_corpus: PreparedCorpus) -> bool:
    """Print the row of recipe `name`, and return whether its target is missed."""
    recipe, start_time = RECIPES[name], time.process_time()
    prepared_corpus.prepare(configuration)
    prepared_time = time.process_time()
    metrics, member = prepared_corpus.score(configuration.plan.models[name])
    measurement, target = metrics[recipe.metric], recipe.target
    is_missed = target is not None and not target.minimum <= measurement <= target.maximum
    status = "MISSED" if is_missed else "met" if target else getattr(member, "choice_", "")
    times = f"{prepared_time - start_time:.1f}", f"{time.process_time() - prepared_time:.1f}"
    published = "" if recipe.published is None else f"{recipe.published:.3f}"
    cells = f"{measurement:.4f}", published, target or ""
    print_row(name, recipe.corpus, recipe.metric, *cells, *times, status)
    return is_missed


def print_row(*cells: object) -> None:
    layout = "{:19}{:15}{:9}{:>7}{:>10}{:>13}{:>16}{:>12}  {}"
    print(layout.format(*map(str, cells)).rstrip(), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--vectors", help="pretrained word vectors, which svm_glove needs")
    options = parse_names(parser, RECIPES)
    names = [name for name in RECIPES if name in options.names]

    print_row(
        *("recipe", "corpus", "metric", "value", "published", "target"),
        *("features CPU s", "model CPU s", ""),
    )
    failed = False
    for corpus, group in groupby(names, lambda name: RECIPES[name].corpus):
        prepared_corpus = PreparedCorpus(corpus)
        for name in group:
            try:
                failed |= report_recipe(
                    name, load_configuration(name, options.vectors), prepared_corpus
                )
            except UserError as error:
                print(f"{name:19}not run: {error}")
                failed |= len(names) < len(RECIPES)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
