from kedro.pipeline import Node, Pipeline

from author_id.pipelines.phrases.nodes import list_foreign_phrases


def create_pipeline() -> Pipeline:
    inputs = ["raw_train", "glossary"]
    return Pipeline([Node(list_foreign_phrases, inputs, "foreign_phrases", name="list_phrases")])
