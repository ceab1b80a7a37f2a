"""Read a request's documents, and predict or explain them on the queue that fits their size."""

from collections.abc import Callable
from functools import partial
from itertools import chain

import pandas as pd
from fastapi import Request

from author_id.attribution.model import FittedPipeline
from author_id.attribution.prediction_table import build_prediction_table
from author_id.corpus.documents import as_documents
from author_id.corpus.estimator_input import as_grouped_documents
from author_id.corpus.limits import InputTooLargeError, limit_unpacked_bytes
from author_id.corpus.series import get_answer_indices, split_by_answer
from author_id.errors import UserError
from author_id.evidence.explanation import Explanation, explain
from author_id.io.options import InputOptions
from author_id.io.reading import iter_upload
from author_id.server.limits import MAX_EXPLAINED_TEXTS, Limits
from author_id.server.schemas import ExplainRequest, ModelDescription, PredictRequest, UploadedFile
from author_id.server.work_queue import WorkQueue
from author_id.utils.diagnostics import add_notes, get_notes

# A request up to these sizes is short. An explanation scores its text once for each word.
_MAX_SHORT_PREDICTION_CHARACTERS, _MAX_SHORT_EXPLANATION_CHARACTERS = 50_000, 1_000
_MAX_SHORT_TEXT_COUNT = 100
_SHORT_THREAD_COUNT, _UPLOAD_THREAD_COUNT = 2, 2
# A model that is not thread-safe has one queue, on which requests alternate after this many texts.
_SERIAL_BATCH_ROWS = 16

type ExplainedRow = tuple[pd.DataFrame, Explanation]
# A request uses one pair throughout, also during a reload.
type ServedModel = tuple[FittedPipeline, ModelDescription]


class Service:
    """Holds the current model and the queues. Every method enforces `limits`.

    Given a list as `skipped`, a method appends the error of each unreadable file and goes on.
    """

    def __init__(self, model: ServedModel, limits: Limits) -> None:
        self.model, self.limits = model, limits
        self._upload_queue = WorkQueue(_UPLOAD_THREAD_COUNT, limits.max_queue)
        self._short_queue = WorkQueue(_SHORT_THREAD_COUNT, limits.max_queue)
        # One long request at a time is enough, because the model's loops use every CPU.
        self.long_queue = WorkQueue(1, limits.max_queue)

    async def predict[Result](
        self,
        request: Request,
        body: PredictRequest,
        render: Callable[[pd.DataFrame], Result],
        skipped: list[UserError] | None = None,
        with_reasons: bool = False,
    ) -> Result:
        """Return `render` of the prediction table, which carries the readers' notes."""
        pipeline, _ = self.model
        documents = await self._read_documents(request, body, pipeline, skipped)
        queue = self._select_queue(
            pipeline, body.texts or documents["text"].tolist(), _MAX_SHORT_PREDICTION_CHARACTERS
        )
        predict_batch = partial(
            build_prediction_table, pipeline, open_set=body.open_set, with_reasons=with_reasons
        )
        notes, last_batch, tables = get_notes(documents), documents, []
        if not pipeline.is_thread_safe and len(documents) > _SERIAL_BATCH_ROWS:
            *batches, last_batch = split_by_answer(documents, _SERIAL_BATCH_ROWS)
            tables = [await queue.run(request, partial(predict_batch, each)) for each in batches]

        def predict_and_render() -> Result:
            table = predict_batch(last_batch)
            table = pd.concat([*tables, table], ignore_index=True) if tables else table
            return render(add_notes(table, *notes) if notes else table)

        return await queue.run(request, predict_and_render)

    async def explain[Result](
        self,
        request: Request,
        body: ExplainRequest,
        render: Callable[[list[ExplainedRow]], Result],
        skipped: list[UserError] | None = None,
    ) -> Result:
        """Return `render` of each selected text's one-row prediction table and explanation."""
        pipeline, _ = self.model
        documents = await self._read_documents(request, body, pipeline, skipped)
        documents = _select_documents(documents, body.index)

        def explain_series(rows: pd.DataFrame) -> ExplainedRow:
            table = build_prediction_table(pipeline, rows, body.open_set)
            return table, explain(pipeline, rows, against=body.against, open_set=body.open_set)

        queue = self._select_queue(
            pipeline, documents["text"].tolist(), _MAX_SHORT_EXPLANATION_CHARACTERS
        )
        return await queue.run(
            request, lambda: render([*map(explain_series, split_by_answer(documents))])
        )

    def _select_queue(
        self, pipeline: FittedPipeline, texts: list[str], max_short_characters: int
    ) -> WorkQueue:
        is_short = (
            len(texts) <= _MAX_SHORT_TEXT_COUNT and sum(map(len, texts)) <= max_short_characters
        )
        return self._short_queue if is_short and pipeline.is_thread_safe else self.long_queue

    async def _read_documents(
        self,
        request: Request,
        body: PredictRequest,
        pipeline: FittedPipeline,
        skipped: list[UserError] | None,
    ) -> pd.DataFrame:
        self._validate_size(len(body.files or body.texts or []))
        if not body.files:
            return as_grouped_documents(body.texts or [], body.group_by)
        options = InputOptions.from_parameters(pipeline.input_options | {"group_by": body.group_by})
        read_files = partial(self._read_files, body.files, options, skipped)
        return await self._upload_queue.run(request, read_files)

    def _read_files(
        self, files: list[UploadedFile], options: InputOptions, skipped: list[UserError] | None
    ) -> pd.DataFrame:
        tables: list[pd.DataFrame] = []
        text_count, character_count = 0, 0
        for file in files:
            file_tables = []
            try:
                with limit_unpacked_bytes(self.limits.max_unpacked_bytes):
                    for table in iter_upload(file.name, file.content, options):
                        text_count += len(table)
                        character_count += int(table["text"].str.len().sum())
                        self._validate_size(text_count, character_count)
                        file_tables.append(_prefix_ids(table, file) if len(files) > 1 else table)
            except UserError as error:
                # A limit on the whole request is no fault of this file.
                self._validate_size(text_count, character_count)
                if skipped is None:
                    raise
                skipped.append(error)
            else:
                tables += file_tables
        documents = pd.concat(tables or [as_documents([])], ignore_index=True).fillna("")
        documents.attrs = {}
        return add_notes(documents, *dict.fromkeys(chain.from_iterable(map(get_notes, tables))))

    def _validate_size(self, text_count: int, character_count: int = 0) -> None:
        if text_count > self.limits.max_texts:
            raise UserError(
                f"The request exceeds the limit of {self.limits.max_texts:,} texts; split it."
            )
        if character_count > self.limits.max_request_bytes:
            raise InputTooLargeError(
                f"The files exceed the limit of {self.limits.max_request_bytes:,} characters; "
                "send fewer or shorter texts."
            )


def _prefix_ids(table: pd.DataFrame, file: UploadedFile) -> pd.DataFrame:
    """Prefix row numbers and ids, which may repeat between files, with the name of `file`."""
    if table["document"].tolist() == [file.name]:
        return table
    ids = f"{file.name}/" + table["document"]
    if "group_by" in table:
        # A row without a series is named after its id.
        is_single = table["group_by"] == "document " + table["document"]
        table = table.assign(group_by=table["group_by"].mask(is_single, "document " + ids))
    return table.assign(document=ids)


def _select_documents(documents: pd.DataFrame, index: int | None) -> pd.DataFrame:
    indices = get_answer_indices(documents)
    count = indices.max(initial=-1) + 1
    if index is None and count > MAX_EXPLAINED_TEXTS:
        raise UserError(
            f"The request has {count:,} texts, and the limit for explanations is "
            f"{MAX_EXPLAINED_TEXTS}; split it, or select one with `index`."
        )
    if index is not None and index >= count:
        raise UserError(f"`index` is {index}; it must be below the text count, {count:,}.")
    return documents if index is None else documents[indices == index]
