from typing import Any

from kedro.pipeline import Node, Pipeline

from author_id.pipelines.predict.nodes import predict
from author_id.report.evaluation import evaluate_on_answers


def create_pipeline(parameters: dict[str, Any]) -> Pipeline:
    inputs = ["saved_model", "texts_to_predict", "params:open_set"]
    nodes = [Node(predict, inputs, "predictions", name="predict")]
    if parameters["answers"] is not None:
        inputs = ["predictions", "raw_answers", "params:input"]
        nodes.append(Node(evaluate_on_answers, inputs, "evaluation", name="evaluate_on_answers"))
    return Pipeline(nodes)
