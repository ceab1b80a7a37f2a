from functools import partial, update_wrapper

from author_id.attribution.steps import get_score_datasets
from author_id.graph.plan import Plan
from author_id.graph.step import Step
from author_id.pipelines.report import nodes
from author_id.report import error_analysis, model_comparison, page

_CORPUS_TABLES = "profile", "labels", "telling_terms", "style_map", "projection"
_ERROR_TABLES = "confusion", "calibration", "accuracy_by_length", "mistakes"


def build_steps(plan: Plan, with_test: bool) -> list[Step]:
    scores_cv = {"targets": "targets", **get_score_datasets(plan, "cv")}
    metric_inputs = ["ensemble.figures_cv", "params:plan.unavailable_models"]
    metric_inputs += ["ensemble.figures_test"] if with_test else []
    training_inputs = ["ensemble.verdicts_cv", "documents_train", "targets"]
    steps = [
        Step(
            nodes.evaluate_cross_validation,
            {"ensemble": "ensemble.verdicts_cv", **scores_cv},
            ["ensemble.figures_cv", "report.ranking"],
        ),
        Step(nodes.collect_metrics, metric_inputs, "metrics"),
        Step(nodes.rank_models, ["metrics"], "leaderboard"),
        Step(nodes.tabulate_training_predictions, training_inputs, "training_predictions"),
        Step(
            nodes.describe_corpus,
            ["passages_train", "targets"],
            [f"report.{name}" for name in _CORPUS_TABLES],
        ),
        Step(model_comparison.ablate_members, scores_cv, "report.contributions"),
        Step(
            error_analysis.analyse_errors,
            ["ensemble.verdicts_cv", "targets", "passages_train"],
            [f"report.{name}" for name in _ERROR_TABLES],
        ),
        *(_build_search_step(name) for name, spec in plan.models.items() if spec.grid),
        *(_build_test_steps(plan) if with_test else ()),
    ]
    outputs = [name for step in steps for name in step.outputs]
    datasets = [
        *("metrics", *page.NOTE_DATASETS["Training input"]),
        *(page.NOTE_DATASETS["Test input"] if with_test else ()),
        *(name for name in outputs if name.startswith("report.") or name.endswith(".tuning")),
    ]
    page_inputs = {name.removeprefix("report."): name for name in datasets}
    page_inputs["preset"] = "params:preset"
    return [*steps, Step(page.render_page, page_inputs, "report_page")]


def _build_search_step(name: str) -> Step:
    tabulate = update_wrapper(partial(nodes.tabulate_search, name=name), nodes.tabulate_search)
    return Step(tabulate, {"member": f"{name}.model"}, f"{name}.tuning", namespace=name)


def _build_test_steps(plan: Plan) -> list[Step]:
    metric_inputs = {
        "ensemble": "ensemble.verdicts_test",
        "ground_truth": "answers",
        "passages": "passages_test",
        "targets": "targets",
        **get_score_datasets(plan, "test"),
        **{f"{name}.cv": dataset for name, dataset in get_score_datasets(plan, "cv").items()},
    }
    answers = ["ensemble.verdicts_test", "ensemble.decisions_test", "passages_test", "answers"]
    return [
        Step(nodes.evaluate_on_test, metric_inputs, "ensemble.figures_test"),
        Step(nodes.list_test_texts, [*answers, "report.projection"], "report.test_texts"),
        Step(nodes.compare_test_input, ["documents_train", "documents_test"], "input_comparison"),
    ]
