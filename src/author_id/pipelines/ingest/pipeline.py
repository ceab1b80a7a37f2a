from kedro.pipeline import Node, Pipeline

from author_id.corpus.validation import validate_training_documents
from author_id.pipelines.ingest.nodes import collect_ground_truth, describe_layout, drop_test_labels


def create_pipeline(with_test: bool) -> Pipeline:
    validation_node = Node(
        validate_training_documents,
        ["raw_train", "params:training.profile", "params:training.closed_set"],
        "documents_train",
        name="validate_training_documents",
    )
    if not with_test:
        layout_node = Node(describe_layout, "documents_train", "layout", name="describe_layout")
        return Pipeline([validation_node, layout_node])
    return Pipeline(
        [
            validation_node,
            Node(drop_test_labels, "raw_test", "documents_test", name="drop_test_labels"),
            Node(
                collect_ground_truth,
                ["raw_test", "raw_answers", "documents_train", "params:input"],
                "answers",
                name="collect_ground_truth",
            ),
            Node(
                describe_layout,
                ["documents_train", "documents_test", "raw_sample_submission"],
                "layout",
                name="describe_layout",
            ),
        ]
    )
