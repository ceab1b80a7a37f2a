from functools import partial, update_wrapper

from kedro.pipeline import Node, Pipeline

from author_id.graph.plan import Plan
from author_id.pipelines.report import nodes
from author_id.pipelines.report.page_pipeline import create_page_nodes


def create_pipeline(plan: Plan, with_test: bool) -> Pipeline:
    names = ["ensemble", *plan.models]
    test_metrics = {name: f"{name}.figures_test" for name in names if with_test}
    return Pipeline(
        [
            *(node for name in plan.models for node in _create_member_nodes(plan, name, with_test)),
            *(_create_test_nodes() if with_test else []),
            Node(
                func=nodes.evaluate_cross_validation,
                inputs={"targets": "targets", **{name: f"{name}.verdicts_cv" for name in names}},
                outputs="ensemble.figures_cv",
                name="evaluate_cross_validation",
            ),
            Node(
                func=nodes.collect_metrics,
                inputs={
                    "cv_metrics": "ensemble.figures_cv",
                    "unavailable_models": "params:plan.unavailable_models",
                    **test_metrics,
                },
                outputs="metrics",
                name="collect_metrics",
            ),
            Node(
                func=nodes.rank_models, inputs="metrics", outputs="leaderboard", name="rank_models"
            ),
            Node(
                func=nodes.tabulate_training_predictions,
                inputs=["ensemble.verdicts_cv", "documents_train", "targets"],
                outputs="training_predictions",
                name="tabulate_training_predictions",
            ),
            *create_page_nodes(plan, with_test),
        ]
    )


def _create_member_nodes(plan: Plan, name: str, with_test: bool) -> list[Node]:
    cv_inputs = [f"{name}.scores_cv", "targets"]
    member_nodes = [
        Node(
            func=nodes.calibrate_member,
            inputs=cv_inputs,
            outputs=f"{name}.verdicts_cv",
            name="calibrate_scores",
            namespace=name,
        )
    ]
    if with_test:
        member_nodes.append(
            Node(
                func=nodes.evaluate_member_on_test,
                inputs=[f"{name}.scores_test", "passages_test", *cv_inputs, "answers"],
                outputs=f"{name}.figures_test",
                name="evaluate_on_test",
                namespace=name,
            )
        )
    if plan.models[name].grid:
        member_nodes.append(
            Node(
                func=update_wrapper(
                    partial(nodes.tabulate_search, name=name), nodes.tabulate_search
                ),
                inputs=f"{name}.model",
                outputs=f"{name}.tuning",
                name="tabulate_search",
                namespace=name,
            )
        )
    return member_nodes


def _create_test_nodes() -> list[Node]:
    return [
        Node(
            func=nodes.evaluate_on_test,
            inputs=["ensemble.verdicts_test", "answers"],
            outputs="ensemble.figures_test",
            name="evaluate_ensemble_on_test",
        ),
        Node(
            func=nodes.compare_test_input,
            inputs=["documents_train", "documents_test"],
            outputs="input_comparison",
            name="compare_test_input",
        ),
    ]
