from author_id.graph.step import Step
from author_id.text.foreign import list_foreign_phrases


def build_steps() -> list[Step]:
    inputs = ["raw_train", "glossary"]
    return [Step(list_foreign_phrases, inputs, "foreign_phrases", "list_phrases")]
