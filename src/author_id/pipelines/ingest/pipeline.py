from author_id.corpus.validation import validate_training_documents
from author_id.graph.step import Step
from author_id.pipelines.ingest.nodes import collect_ground_truth, describe_layout, drop_test_labels


def build_steps(with_test: bool) -> list[Step]:
    inputs = ["raw_train", "params:training.profile", "params:training.closed_set"]
    steps = [Step(validate_training_documents, inputs, "documents_train")]
    layout_inputs = ["documents_train"]
    if with_test:
        inputs = ["raw_test", "raw_answers", "documents_train", "params:input"]
        steps.append(Step(collect_ground_truth, inputs, "answers"))
        steps.append(Step(drop_test_labels, ["raw_test"], "documents_test"))
        layout_inputs += ["documents_test", "raw_sample_submission"]
    return [*steps, Step(describe_layout, layout_inputs, "layout")]
