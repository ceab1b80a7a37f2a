from typing import Any

from author_id.graph.step import Step
from author_id.pipelines.predict.nodes import predict
from author_id.report.evaluation import evaluate_on_answers


def build_steps(parameters: dict[str, Any]) -> list[Step]:
    inputs = ["saved_model", "texts_to_predict", "params:open_set"]
    steps = [Step(predict, inputs, "predictions")]
    if parameters["answers"] is not None:
        inputs = ["predictions", "raw_answers", "params:input"]
        steps.append(Step(evaluate_on_answers, inputs, "evaluation"))
    return steps
