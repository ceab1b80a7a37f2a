"""The contribution of each kind of evidence to the log odds of a prediction."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from author_id.attribution.model import FittedPipeline
from author_id.attribution.stacking import Ensemble
from author_id.graph.plan import Plan

# What a view or feature set represents, by class name.
_SUBJECTS = {
    "Characters": "characters",
    "StyleTokens": "words",
    "ContentTokens": "content words",
    "CommonestTokens": "the most frequent words",
    "FrequentWords": "the most frequent words",
    "MaskedTokens": "frequent words and the endings of others",
    "Stubs": "word beginnings",
    "Punctuation": "punctuation marks",
    "Stems": "word stems",
    "KoreanTokens": "morphemes",
    **dict.fromkeys(["Headings", "NltkTokens", "RecipeWords", "WordGrams"], "words"),
}
_METHODS = {
    "LanguageModel": "Order of {}",
    **dict.fromkeys(["Recurrent", "TextCNN"], "Order of {}, by a neural network"),
    **dict.fromkeys(["CausalModel", "Encoder"], "The text as a pretrained model reads it"),
    **dict.fromkeys(["DocumentKernel", "KernelRidge"], "Similarity to the known texts in {}"),
}


class Contribution(NamedTuple):
    """A part of the log odds: that of some `members`, of a word, or a remainder."""

    description: str
    log_odds: float
    members: tuple[str, ...] = ()
    is_word: bool = False


def describe_member(plan: Plan, name: str) -> str:
    """Return what the member `name` measures, in a reader's terms."""

    def find_subjects(component: str) -> list[str]:
        if (spec := plan.components.get(component)) is None:
            return []
        if subject := _SUBJECTS.get(spec.class_path.rpartition(".")[2]):
            return [subject]
        return [subject for source in spec.inputs for subject in find_subjects(source)]

    subjects = " and ".join(sorted(set(find_subjects(name))))
    default = "Frequencies of {}" if subjects else "Other features"
    template = _METHODS.get(plan.models[name].class_path.rpartition(".")[2], default)
    return template.format(subjects or "tokens")


def compute_pooling_weight(ensemble: Ensemble, passage_count: int) -> float:
    """Return the change in a document's log odds for a unit change in one of its passages."""
    logits = np.zeros((2, passage_count, len(ensemble.labels)))
    logits[1, 0, 0] = 1
    document_ids = pd.Series(np.repeat([0, 1], passage_count))
    pooled = ensemble.pool_logits(np.concatenate(logits), document_ids).probabilities
    before, after = np.log(pooled[:, 0] / pooled[:, 1])
    return float(after - before)


def compute_contributions(
    pipeline: FittedPipeline, scores: Mapping[str, np.ndarray], top_index: int, rival_index: int
) -> list[Contribution]:
    """Return the decrease in the document's log odds without the members of each description."""
    ensemble, groups = pipeline.ensemble, dict[str, list[str]]()
    for name in ensemble.member_names:
        groups.setdefault(describe_member(pipeline.plan, name), []).append(name)
    logits = ensemble.compute_logits(scores)
    weight = compute_pooling_weight(ensemble, len(logits))
    contributions = []
    for description, names in groups.items():
        zeros = {name: np.zeros_like(scores[name]) for name in names}
        change = logits - ensemble.compute_logits({**scores, **zeros})
        log_odds = weight * float(np.sum(change[:, top_index] - change[:, rival_index]))
        contributions.append(Contribution(description, log_odds, tuple(names)))
    return sorted(contributions, key=lambda contribution: -contribution.log_odds)
