"""The HTML report of authorship verification."""

from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from author_id.corpus.pairs import Pairs
from author_id.report.charts import INK_COLOUR, Chart
from author_id.report.rendering import render_template
from author_id.text.names import PLACEHOLDER
from author_id.verification.calibration import RatioModel
from author_id.verification.copies import compute_sha256
from author_id.verification.decisions import EXPLANATIONS, Result, summarise_results
from author_id.verification.metrics import compute_auc, compute_cllr
from author_id.verification.model import FittedVerifier

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_DETAILED_PAIRS, MAX_LISTED_PAIRS = 20, 1000
_FEATURE_COUNT, _MAX_LISTED_TEXTS, _BIN_COUNT = 12, 50, 30
# The lower bound of each band, after the ENFSI Guideline for Evaluative Reporting (2015).
VERBAL_SCALE = {1: "no", 2: "weak", 10: "moderate", 100: "moderately strong"}


@dataclass(frozen=True)
class Validation:
    """The calibration trials at the lengths of a case, and the case's position among them.

    Attributes:
        model: The calibration.
        figures: AUC, Cllr, and each decision's rate by ground truth, cross-validated by author.
        same_below: The fraction of same-author trials that score at most as high as the case.
        different_above: The fraction of different-author trials that score at least as high.
        chart: The two distributions of scores, with the score of the case.
    """

    model: RatioModel
    figures: dict[str, float]
    same_below: float
    different_above: float
    chart: Chart

    @property
    def median_lengths(self) -> np.ndarray:
        return np.median(self.model.trials.lengths, axis=0)


def render_verification_page(model: FittedVerifier, pairs: Pairs, results: list[Result]) -> str:
    """Return a page that lists `results` and explains the first `MAX_DETAILED_PAIRS`."""
    texts = pairs.documents["text"]
    sections = [
        {
            "id": pair["id"],
            "result": result,
            "validation": _validate(model, result),
            "features": _select_features(model, result),
            "known_count": len(pair["known"]),
            "hashes": [
                (role, len(texts[row]), compute_sha256([texts[row]]))
                for role, rows in (("Known", pair["known"]), ("Questioned", [pair["questioned"]]))
                for row in rows[:_MAX_LISTED_TEXTS]
            ],
        }
        for pair, result in zip(
            pairs.table.head(MAX_DETAILED_PAIRS).to_dict("records"), results, strict=False
        )
    ]
    return render_template(
        "verification.html",
        model=model,
        pair_count=len(results),
        rows=list(zip(pairs.table["id"], results[:MAX_LISTED_PAIRS], strict=False)),
        sections=sections,
        notes=summarise_results(pairs.table, results, model.index_.labels_),
        methods=[model.fitted_[name].describe() for name in model.method_names],
        versions={name: version(name) for name in ("author-id", "numpy", "scipy")},
        explanations=EXPLANATIONS,
        name_placeholder=PLACEHOLDER,
        verbal_scale=VERBAL_SCALE,
        describe_support=describe_support,
        format_ratio=format_ratio,
    )


def describe_support(log10_lr: float) -> str:
    """Return the verbal equivalent of a likelihood ratio."""
    band = max(bound for bound in VERBAL_SCALE if bound <= 10 ** abs(log10_lr))
    if band == 1:
        return "No support for either hypothesis"
    hypothesis = "the same author" if log10_lr > 0 else "different authors"
    return f"{VERBAL_SCALE[band].capitalize()} support for {hypothesis}"


def format_ratio(log10_lr: float) -> str:
    """Return the ratio with two significant digits, as `N` or `1/N`."""
    ratio = f"{float(f'{10 ** abs(log10_lr):.2g}'):g}"
    return ratio if log10_lr >= 0 or ratio == "1" else f"1/{ratio}"


def _validate(verifier: FittedVerifier, result: Result) -> Validation | None:
    if result.scores is None:
        return None
    model = verifier.get_ratio_model(result.case)
    same, log10_lr = model.trials.same, model.cross_validate()
    scores, case_score = model.fuse(model.trials.scores), float(model.fuse(result.scores))
    threshold = max(np.log10(verifier.settings.min_ratio), 1e-9)
    figures = {"auc": compute_auc(scores, same), "cllr": compute_cllr(log10_lr, same)}
    for truth, rows in (("same", same), ("different", ~same)):
        figures[f"{truth}_as_same"] = float(np.mean(log10_lr[rows] >= threshold))
        figures[f"{truth}_as_different"] = float(np.mean(log10_lr[rows] <= -threshold))
        figures[f"{truth}_as_inconclusive"] = float(np.mean(np.abs(log10_lr[rows]) < threshold))

    same_below, different_above = (scores[same] <= case_score), (scores[~same] >= case_score)
    draw = partial(_draw_scores, scores, same, case_score)
    chart = Chart("The scores of the reference trials and of the case", draw, 480, 260)
    return Validation(model, figures, same_below.mean(), different_above.mean(), chart)


def _draw_scores(scores: np.ndarray, same: np.ndarray, case_score: float, axes: Axes) -> None:
    low, high = np.percentile(scores, [0.5, 99.5])
    bins = np.linspace(min(low, case_score) - 0.1, max(high, case_score) + 0.1, _BIN_COUNT + 1)
    for label, rows in (("Same author", same), ("Different authors", ~same)):
        weights = np.full(rows.sum(), 100 / rows.sum())
        values = scores[rows].clip(bins[0], bins[-1])
        axes.hist(values, bins.tolist(), weights=weights, alpha=0.6, label=label)
    axes.axvline(case_score, color=INK_COLOUR, linestyle="--", label="This case")
    axes.set(xlabel="Score (log10 likelihood ratio before bounding)", ylabel="% of trials")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)


def _select_features(model: FittedVerifier, result: Result) -> dict[str, pd.DataFrame]:
    """Return the features that point most to each hypothesis, in the first method with any."""
    tables = [] if result.scores is None else model.explain(result.case).values()
    if not (tables := [table for table in tables if len(table)]):
        return {}
    features = tables[0][tables[0]["feature"] != ""]
    contributions = features["contribution"]
    return {
        "the same author": features[contributions > 0].nlargest(_FEATURE_COUNT, "contribution"),
        "different authors": features[contributions < 0].nsmallest(_FEATURE_COUNT, "contribution"),
    }
