from author_id.graph.step import Step
from author_id.pipelines.submit.nodes import format_submission


def build_steps(with_test: bool) -> list[Step]:
    splits = {"out_of_fold": "cv", "submission": "test"} if with_test else {"out_of_fold": "cv"}
    return [
        Step(format_submission, [f"ensemble.verdicts_{split}", "layout"], name, f"format_{name}")
        for name, split in splits.items()
    ]
