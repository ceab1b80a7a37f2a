"""The bodies of requests and responses, from which FastAPI generates the OpenAPI schema."""

import base64
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictBool, model_validator

from author_id.server.limits import MAX_EXPLAINED_TEXTS


def _decode_base64(content: bytes) -> bytes:
    # pydantic's decoder skips invalid characters, so it would turn plain text into noise.
    return base64.b64decode(b"".join(content.splitlines()), validate=True)


class UploadedFile(BaseModel, extra="forbid"):
    name: str = Field(min_length=1, max_length=255, description="Its suffix selects the format.")
    content: Annotated[bytes, AfterValidator(_decode_base64)] = Field(description="In Base64.")


class PredictRequest(BaseModel):
    """Either `texts` or `files`."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"texts": ["It was a dark night."]}]}
    )

    texts: list[str] | None = Field(None, fail_fast=True)
    files: list[UploadedFile] | None = Field(None, min_length=1, fail_fast=True)
    open_set: StrictBool = Field(False, description="Predict <unknown> if no author matches.")
    group_by: str | list[str] | None = Field(
        None,
        description="Judge texts together: a column of `files`, or a value for each of `texts`.",
    )

    @model_validator(mode="after")
    def _validate_single_source(self) -> Self:
        if (self.texts is None) == (self.files is None):
            raise ValueError("send exactly one of `texts` and `files`")
        if isinstance(self.group_by, list if self.files else str):
            raise ValueError("`group_by` is a column name for `files`, and a list for `texts`")
        return self

    @property
    def has_ids(self) -> bool:
        return bool(self.files or self.group_by)


class ExplainRequest(PredictRequest):
    """Either `texts` or `files`."""

    against: str | None = Field(None, description="The rival label; by default the runner-up.")
    index: int | None = Field(
        None,
        ge=0,
        description=f"Explain only the text at this index. Required above {MAX_EXPLAINED_TEXTS} "
        "texts.",
    )


class Prediction(BaseModel, extra="allow"):
    """A row of the table that `author-id predict` writes."""

    id: str | None = Field(None, description="Present with `files` or `group_by`.")
    predicted: str | None = Field(description="Null for an empty text.")
    confidence: float
    unknown_probability: float | None = Field(None, description="Present with `open_set`.")
    probabilities: dict[str, float]


class PredictResponse(BaseModel):
    predictions: list[Prediction]
    notes: list[str] | None = Field(None, description="How `files` were read.")


class ScoredWord(BaseModel):
    word: str
    start: int = Field(description="The offset in the passage's text, in code points.")
    score: float = Field(description="The decrease in log odds when the word is deleted.")


class ScoredPassage(BaseModel):
    index: int
    text: str
    words: list[ScoredWord]


class ExplainedPrediction(Prediction):
    favoured: str = Field(description="The label that a positive score supports.")
    against: str = Field(description="The label that a negative score supports.")
    note: str
    passages: list[ScoredPassage]
    spans: list[dict[str, Any]] = Field(description="The stretches of a long text, by author.")


class ExplainResponse(BaseModel):
    explanations: list[ExplainedPrediction]


class ModelDescription(BaseModel):
    run: str | None = Field(description="The id of the model's run; null with --model.")
    labels: list[str]
    preset: str | list[str]
    scores: dict[str, Any] | None = Field(description="Cross-validated; null if not stored.")
    format: int = Field(description="The format version of the model file.")


class ErrorResponse(BaseModel):
    detail: str
