from kedro.pipeline import Node, Pipeline

from author_id.graph.plan import Plan
from author_id.pipelines.submit.nodes import format_submission


def create_pipeline(plan: Plan, with_test: bool) -> Pipeline:
    splits = {"out_of_fold": "cv", "submission": "test"} if with_test else {"out_of_fold": "cv"}
    return Pipeline(
        Node(
            func=format_submission,
            inputs=[f"ensemble.verdicts_{split}", "layout"],
            outputs=output,
            name=f"format_{output}",
        )
        for output, split in splits.items()
    )
