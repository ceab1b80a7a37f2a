from kedro.pipeline import Node, Pipeline

from author_id.pipelines.predict.nodes import predict


def create_pipeline() -> Pipeline:
    inputs = ["saved_model", "texts_to_predict", "params:open_set"]
    return Pipeline([Node(predict, inputs, "predictions", name="predict")])
