from functools import partial, update_wrapper

from kedro.pipeline import Pipeline

from author_id.attribution.steps import get_score_datasets
from author_id.graph.plan import Plan
from author_id.graph.step import Step
from author_id.pipelines.report import nodes
from author_id.pipelines.wiring import convert_steps
from author_id.report import error_analysis, model_comparison, page

_CORPUS_TABLES = "profile", "labels", "telling_terms", "style_map", "projection"
_ERROR_TABLES = "confusion", "calibration", "accuracy_by_length", "mistakes"


def create_pipeline(plan: Plan, with_test: bool) -> Pipeline:
    predictions = {name: f"{name}.verdicts_cv" for name in ["ensemble", *plan.models]}
    predictions_and_targets = {"targets": "targets", **predictions}
    metric_inputs = {
        "cv_metrics": "ensemble.figures_cv",
        "unavailable_models": "params:plan.unavailable_models",
        **{name: f"{name}.figures_test" for name in predictions if with_test},
    }
    training_inputs = ["ensemble.verdicts_cv", "documents_train", "targets"]
    steps = [
        *(step for name in plan.models for step in _build_member_steps(plan, name, with_test)),
        Step(nodes.evaluate_cross_validation, predictions_and_targets, "ensemble.figures_cv"),
        Step(nodes.collect_metrics, metric_inputs, "metrics"),
        Step(nodes.rank_models, ["metrics"], "leaderboard"),
        Step(nodes.tabulate_training_predictions, training_inputs, "training_predictions"),
        *_build_page_steps(plan, predictions_and_targets, with_test),
    ]
    if with_test:
        inputs, name = ["ensemble.verdicts_test", "answers"], "evaluate_ensemble_on_test"
        steps.append(Step(nodes.evaluate_on_test, inputs, "ensemble.figures_test", name))
        inputs = ["documents_train", "documents_test"]
        steps.append(Step(nodes.compare_test_input, inputs, "input_comparison"))
    return convert_steps(steps)


def _build_member_steps(plan: Plan, name: str, with_test: bool) -> list[Step]:
    cv_inputs = [f"{name}.scores_cv", "targets"]
    steps = [
        Step(nodes.calibrate_member, cv_inputs, f"{name}.verdicts_cv", "calibrate_scores", name)
    ]
    if with_test:
        inputs = [f"{name}.scores_test", "passages_test", *cv_inputs, "answers"]
        output = f"{name}.figures_test"
        steps.append(Step(nodes.evaluate_member_on_test, inputs, output, "evaluate_on_test", name))
    if plan.models[name].grid:
        tabulate = update_wrapper(partial(nodes.tabulate_search, name=name), nodes.tabulate_search)
        steps.append(Step(tabulate, {"member": f"{name}.model"}, f"{name}.tuning", namespace=name))
    return steps


def _build_page_steps(plan: Plan, predictions: dict[str, str], with_test: bool) -> list[Step]:
    """Return the steps that compute the tables `report.*` and render them as a page."""
    steps = [
        Step(
            nodes.describe_corpus,
            ["passages_train", "targets"],
            [f"report.{name}" for name in _CORPUS_TABLES],
        ),
        Step(model_comparison.estimate_intervals, predictions, "report.ranking"),
        Step(
            model_comparison.ablate_members,
            {"targets": "targets", **get_score_datasets(plan, "cv")},
            "report.contributions",
        ),
        Step(
            error_analysis.analyse_errors,
            ["ensemble.verdicts_cv", "targets", "passages_train"],
            [f"report.{name}" for name in _ERROR_TABLES],
        ),
    ]
    if with_test:
        inputs = ["ensemble.verdicts_test", "ensemble.decisions_test", "passages_test", "answers"]
        inputs.append("report.projection")
        steps.append(Step(nodes.list_test_texts, inputs, "report.test_texts"))
    datasets = [
        *("metrics", *page.NOTE_DATASETS["Training input"]),
        *(page.NOTE_DATASETS["Test input"] if with_test else ()),
        *(name + page.TUNING_SUFFIX for name, spec in plan.models.items() if spec.grid),
    ]
    page_inputs = {"preset": "params:preset"} | {name: name for name in datasets}
    page_inputs |= {name.removeprefix("report."): name for step in steps for name in step.outputs}
    return [*steps, Step(page.render_page, page_inputs, "report_page")]
