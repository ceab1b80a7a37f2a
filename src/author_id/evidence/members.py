"""The contribution of each kind of evidence to the log odds of a prediction."""

from typing import NamedTuple

import numpy as np

from author_id.attribution.model import FittedPipeline
from author_id.evidence.segments import Pair, Scores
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
    "SurfaceMarks": "typography, spacing and capitals",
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
    """A part of the log odds: that of some `members`, or else the remainder."""

    description: str
    log_odds: float
    members: tuple[str, ...] = ()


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


def compute_contributions(
    pipeline: FittedPipeline, scores: Scores, weights: np.ndarray, pair: Pair, log_odds: float
) -> list[Contribution]:
    """Divide `log_odds`, which pools the passages at `weights`, among the kinds of member."""
    ensemble, groups = pipeline.ensemble, dict[str, list[str]]()
    for name in ensemble.member_names:
        groups.setdefault(describe_member(pipeline.plan, name), []).append(name)
    logits = ensemble.compute_logits(scores)
    contributions = []
    for description, names in groups.items():
        zeros = {name: np.zeros_like(scores[name]) for name in names}
        change = logits - ensemble.compute_logits({**scores, **zeros})
        decrease = float(weights @ (change[:, pair[0]] - change[:, pair[1]]))
        contributions.append(Contribution(description, decrease, tuple(names)))
    contributions.sort(key=lambda contribution: -contribution.log_odds)
    remainder = log_odds - sum(contribution.log_odds for contribution in contributions)
    description = "Prior, and calibration for the text's length and language"
    return [*contributions, Contribution(description, remainder)]
