"""Read a request's documents, and predict or explain them on the queue that fits their size."""

from collections.abc import Callable
from functools import partial
from itertools import chain

import pandas as pd
from fastapi import Request

from author_id.attribution.model import FittedPipeline
from author_id.attribution.prediction_table import build_prediction_table
from author_id.corpus.documents import as_documents
from author_id.corpus.limits import InputTooLargeError, limit_unpacked_bytes
from author_id.errors import UserError
from author_id.evidence.explanation import Explanation, explain
from author_id.io.options import InputOptions
from author_id.io.reading import iter_upload
from author_id.server.limits import MAX_EXPLAINED_TEXTS, Limits
from author_id.server.schemas import ExplainRequest, PredictRequest, UploadedFile
from author_id.server.work_queue import WorkQueue
from author_id.utils.diagnostics import add_notes, get_notes

# A request up to these sizes is short. An explanation scores its text once for each word.
_MAX_SHORT_PREDICTION_CHARACTERS, _MAX_SHORT_EXPLANATION_CHARACTERS = 50_000, 1_000
_MAX_SHORT_TEXT_COUNT = 100
_SHORT_THREAD_COUNT, _UPLOAD_THREAD_COUNT = 2, 2
# A model that is not thread-safe has one queue, on which requests alternate after this many texts.
_SERIAL_BATCH_ROWS = 16

type ExplainedRow = tuple[pd.DataFrame, Explanation]


class Service:
    """Holds the model, which is loaded once, and the queues. Every method enforces `limits`."""

    def __init__(self, pipeline: FittedPipeline, limits: Limits) -> None:
        self._pipeline, self._limits = pipeline, limits
        self._input_options = InputOptions.from_parameters(pipeline.input_options)
        self._upload_queue = WorkQueue(_UPLOAD_THREAD_COUNT, limits.max_queue)
        # One long request at a time is enough, because the model's loops use every CPU.
        self._long_queue = self._short_queue = WorkQueue(1, limits.max_queue)
        if pipeline.is_thread_safe:
            self._short_queue = WorkQueue(_SHORT_THREAD_COUNT, limits.max_queue)

    async def predict[Result](
        self, request: Request, body: PredictRequest, render: Callable[[pd.DataFrame], Result]
    ) -> Result:
        """Return `render` of the prediction table, which carries the readers' notes."""
        documents = await self._read_documents(request, body)
        queue = self._select_queue(
            body.texts or documents["text"].tolist(), _MAX_SHORT_PREDICTION_CHARACTERS
        )
        predict_batch = partial(build_prediction_table, self._pipeline, open_set=body.open_set)
        notes, tables = get_notes(documents), []
        while not self._pipeline.is_thread_safe and len(documents) > _SERIAL_BATCH_ROWS:
            batch, documents = documents[:_SERIAL_BATCH_ROWS], documents[_SERIAL_BATCH_ROWS:]
            tables.append(await queue.run(request, partial(predict_batch, batch)))

        def predict_and_render() -> Result:
            table = predict_batch(documents)
            table = pd.concat([*tables, table], ignore_index=True) if tables else table
            return render(add_notes(table, *notes) if notes else table)

        return await queue.run(request, predict_and_render)

    async def explain[Result](
        self, request: Request, body: ExplainRequest, render: Callable[[list[ExplainedRow]], Result]
    ) -> Result:
        """Return `render` of each selected text's one-row prediction table and explanation."""
        documents = _select_documents(await self._read_documents(request, body), body.index)

        def explain_and_render() -> Result:
            rows = [documents.iloc[[index]] for index in range(len(documents))]
            return render([self._explain_document(row, body) for row in rows])

        queue = self._select_queue(documents["text"].tolist(), _MAX_SHORT_EXPLANATION_CHARACTERS)
        return await queue.run(request, explain_and_render)

    def _explain_document(self, document: pd.DataFrame, body: ExplainRequest) -> ExplainedRow:
        table = build_prediction_table(self._pipeline, document, body.open_set)
        return table, explain(
            self._pipeline, document, against=body.against, open_set=body.open_set
        )

    def _select_queue(self, texts: list[str], max_short_characters: int) -> WorkQueue:
        is_short = (
            len(texts) <= _MAX_SHORT_TEXT_COUNT and sum(map(len, texts)) <= max_short_characters
        )
        return self._short_queue if is_short else self._long_queue

    async def _read_documents(self, request: Request, body: PredictRequest) -> pd.DataFrame:
        self._validate_size(len(body.files or body.texts or []))
        if body.files:
            return await self._upload_queue.run(request, partial(self._read_files, body.files))
        return as_documents(body.texts or [])

    def _read_files(self, files: list[UploadedFile]) -> pd.DataFrame:
        tables, text_count, character_count = [], 0, 0
        with limit_unpacked_bytes(self._limits.max_unpacked_bytes):
            for file in files:
                for table in iter_upload(file.name, file.content, self._input_options):
                    text_count += len(table)
                    character_count += int(table["text"].str.len().sum())
                    self._validate_size(text_count, character_count)
                    if len(files) > 1 and table["document"].tolist() != [file.name]:
                        # Row numbers and ids may repeat between files.
                        table = table.assign(document=f"{file.name}/" + table["document"])
                    tables.append(table)
        documents = pd.concat(tables, ignore_index=True).fillna("")
        documents.attrs = {}
        return add_notes(documents, *dict.fromkeys(chain.from_iterable(map(get_notes, tables))))

    def _validate_size(self, text_count: int, character_count: int = 0) -> None:
        if text_count > self._limits.max_texts:
            raise UserError(
                f"The request exceeds the limit of {self._limits.max_texts:,} texts; split it."
            )
        if character_count > self._limits.max_request_bytes:
            raise InputTooLargeError(
                f"The files exceed the limit of {self._limits.max_request_bytes:,} characters; "
                "send fewer or shorter texts."
            )


def _select_documents(documents: pd.DataFrame, index: int | None) -> pd.DataFrame:
    if index is None and len(documents) > MAX_EXPLAINED_TEXTS:
        raise UserError(
            f"The request has {len(documents):,} texts, and the limit for explanations is "
            f"{MAX_EXPLAINED_TEXTS}; split it, or select one with `index`."
        )
    if index is not None and index >= len(documents):
        raise UserError(f"`index` is {index}; it must be below the text count, {len(documents):,}.")
    return documents if index is None else documents.iloc[[index]]
