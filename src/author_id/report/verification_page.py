"""The HTML report of authorship verification."""

from functools import partial
from importlib.metadata import version
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from author_id.corpus.pairs import Pairs
from author_id.report.charts import INK_COLOUR, Chart
from author_id.report.drawing import add_legend
from author_id.report.intervals import compute_clustered_proportion_interval
from author_id.report.rendering import render_template
from author_id.text.views import PLACEHOLDER
from author_id.utils.diagnostics import get_notes
from author_id.verification.decisions import EXPLANATIONS, Result, Verification
from author_id.verification.metrics import compute_metrics
from author_id.verification.model import FittedVerifier

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_DETAILED_PAIRS, MAX_LISTED_PAIRS = 20, 1000
_FEATURE_COUNT, _BIN_COUNT = 12, 30
# The lower bound of each band, after the ENFSI Guideline for Evaluative Reporting (2015).
VERBAL_SCALE = {1: "no", 2: "weak", 10: "moderate", 100: "moderately strong"}


def render_verification_page(model: FittedVerifier, verification: Verification) -> str:
    """Return a page that lists the results and explains the first `MAX_DETAILED_PAIRS`."""
    pairs, results = verification.pairs, verification.results
    rows = [*zip(pairs.table.head(MAX_LISTED_PAIRS).to_dict("records"), results, strict=False)]
    sections = [
        (pair, result, _validate(model, result), _select_features(model, result))
        for pair, result in rows[:MAX_DETAILED_PAIRS]
    ]
    return render_template(
        "verification.html",
        model=model,
        pair_count=len(results),
        rows=rows,
        sections=sections,
        sources=pairs.documents["source"].tolist(),
        files=_list_files(pairs),
        input_notes=get_notes(pairs.documents),
        notes=verification.list_notes(),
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


def format_ratio(log10_lr: float, is_bound: bool = False) -> str:
    """Return the ratio as `N` or `1/N`, with two significant digits or, for a bound, in full."""
    ratio = 10 ** abs(log10_lr)
    rounded = round(ratio) if is_bound else float(f"{ratio:.2g}")
    if not is_bound and rounded in VERBAL_SCALE and rounded > ratio:
        # Rounding up would enter the next verbal band.
        rounded = int(10 * ratio) / 10
    return f"{rounded:g}" if log10_lr >= 0 or rounded == 1 else f"1/{rounded:g}"


def _list_files(pairs: Pairs) -> pd.Series:
    """Return the number of texts for each (role, source, sha256)."""
    tables = [
        pairs.documents.iloc[sorted(set().union(*set(pairs.table[role])))].assign(role=role)
        for role in ("known", "questioned")
    ]
    return pd.concat(tables).groupby(["role", "source", "sha256"], dropna=False).size()


def _validate(verifier: FittedVerifier, result: Result) -> dict[str, Any] | None:
    """Describe the calibration trials at the lengths of the case, and its position among them."""
    if result.score is None:
        return None
    model = verifier.get_ratio_model(result.case)
    trials, log10_lr = model.trials, model.cross_validate()
    same, directions = trials.same, np.where(log10_lr > 0, "same", "different")
    decisions = np.where(verifier.is_conclusive(log10_lr), directions, "inconclusive")
    rates = {}
    for truth, decision in product([True, False], ["same", "inconclusive", "different"]):
        matches, groups = decisions[same == truth] == decision, trials.source_pairs[same == truth]
        interval = compute_clustered_proportion_interval(matches, groups)
        rates[truth, decision] = matches.sum(), *interval
    scores, score = model.fuse(trials.scores, trials.subjects), result.score
    draw = partial(_draw_scores, scores, same, score)
    return {
        "trials": trials,
        "bounds": model.bounds,
        "lengths": np.median(trials.lengths, axis=0),
        "metrics": compute_metrics(log10_lr, decisions, same),
        "rates": rates,
        "same_below": np.mean(scores[same] <= score),
        "different_above": np.mean(scores[~same] >= score),
        "chart": Chart("The scores of the trials and of the case", draw, 480, 240),
    }


def _draw_scores(scores: np.ndarray, same: np.ndarray, case_score: float, axes: Axes) -> None:
    low, high = np.percentile(scores, [0.5, 99.5])
    bins = np.linspace(min(low, case_score) - 0.1, max(high, case_score) + 0.1, _BIN_COUNT + 1)
    for label, rows in (("Same author", same), ("Different authors", ~same)):
        weights = np.full(rows.sum(), 100 / rows.sum())
        values = scores[rows].clip(bins[0], bins[-1])
        axes.hist(values, bins.tolist(), weights=weights, alpha=0.6, label=label)
    axes.axvline(case_score, color=INK_COLOUR, linestyle="--", label="This case")
    axes.set(xlabel="log10 likelihood ratio before bounding", ylabel="% of trials")
    add_legend(axes, *axes.get_legend_handles_labels())


def _select_features(model: FittedVerifier, result: Result) -> dict[str, pd.DataFrame]:
    """Return the features that point most to each hypothesis."""
    if result.score is None or (features := model.explain(result.case)).empty:
        return {}
    features = features[features["feature"] != ""]
    contributions = features["contribution"]
    return {
        "the same author": features[contributions > 0].nlargest(_FEATURE_COUNT, "contribution"),
        "different authors": features[contributions < 0].nsmallest(_FEATURE_COUNT, "contribution"),
    }
