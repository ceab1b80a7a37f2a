"""The routes of the web page."""

import re
from functools import partial
from importlib.resources import files

import pandas as pd
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from author_id.errors import UserError
from author_id.evidence.output_files import build_rolling_chart
from author_id.io.tables.formulas import count_formulas
from author_id.report.rendering import render_template
from author_id.server import responses, schemas
from author_id.server.service import ExplainedRow, Service
from author_id.utils.diagnostics import get_notes

# These hold nothing about the model, so a browser can load the page before it has the token.
PUBLIC_PATHS = ("/", "/page.js")
_BASE64_EXPANSION, _SOURCE_EXCERPT_LENGTH = 4 / 3, 60
# The last clause of a reader's message, if it names an option, which the page cannot set.
_OPTION_CLAUSE = re.compile(r"(?:; | \()[^;(]*?(?:--|\binput\.)(\w+)[^;]*$")
_REMEDY_BY_OPTION = {
    "encoding": "save it as UTF-8 text, or in another of the formats listed above",
    "text": "keep one column of texts, under the header “text”",
    "id": "keep one column of unique ids, under the header “id”",
    "sheet": "delete the other sheets",
    "header": "if it has one, name the column of texts “text”",
    "lines": "if each line is a text, save it as a CSV file with the header “text”",
    "file": "choose those files instead",
}


def create_page_router(service: Service) -> APIRouter:
    router = APIRouter()
    max_file_bytes = service.limits.max_request_bytes / _BASE64_EXPANSION
    page = render_template("serve.html", max_file_bytes=max_file_bytes)
    script = (files("author_id.server") / "page.js").read_bytes()

    @router.get("/")
    async def get_page() -> Response:
        return HTMLResponse(page)

    @router.get("/page.js")
    async def get_script() -> Response:
        return Response(script, media_type="text/javascript")

    @router.post("/page/results")
    async def render_results(request: Request, body: schemas.PredictRequest) -> Response:
        skipped: list[UserError] = []
        render = partial(_render_results, skipped=skipped)
        return await service.predict(request, body, render, skipped, with_reasons=True)

    @router.post("/page/predictions.csv")
    async def render_csv(request: Request, body: schemas.PredictRequest) -> Response:
        return await service.predict(request, body, responses.render_predictions_csv, skipped=[])

    @router.post("/page/explanation")
    async def render_explanation(request: Request, body: schemas.ExplainRequest) -> Response:
        body.index = body.index or 0
        return await service.explain(request, body, partial(_render_explanation, body), skipped=[])

    return router


def _render_results(table: pd.DataFrame, skipped: list[UserError]) -> Response:
    messages = [_replace_remedy(str(error)) for error in skipped]
    if table.empty:
        raise UserError(" ".join(messages) or "The files contain no text; choose another file.")
    notes = [*map(_replace_remedy, get_notes(table))]
    if escaped_count := count_formulas(table["id"]):
        notes.append(
            f"In the CSV file, a leading ' keeps {escaped_count:,} of the ids from being evaluated "
            "by a spreadsheet."
        )
    rows = [*table[["id", "predicted", "confidence", "reason"]].itertuples()]
    return HTMLResponse(
        render_template("serve_results.html", rows=rows, notes=notes, skipped=messages)
    )


def _render_explanation(body: schemas.ExplainRequest, rows: list[ExplainedRow]) -> Response:
    ((_, explanation),) = rows
    source = explanation.document
    if body.texts:
        text = body.texts[body.index or 0]
        ellipsis = "…" if len(text) > _SOURCE_EXCERPT_LENGTH else ""
        source = f"the pasted text “{text[:_SOURCE_EXCERPT_LENGTH]}{ellipsis}”"
    elif body.files and len(body.files) == 1 and source != body.files[0].name:
        source = f"{body.files[0].name}/{source}"
    values = {"explanation": explanation, "build_rolling_chart": build_rolling_chart}
    return HTMLResponse(render_template("serve_explanation.html", source=source, **values))


def _replace_remedy(message: str) -> str:
    """Return a reader's `message` with a remedy that changes the file, in place of an option."""
    if not (match := _OPTION_CLAUSE.search(message)):
        return message
    problem, remedy = message[: match.start()], _REMEDY_BY_OPTION.get(match[1])
    return f"{problem}; {remedy}." if remedy else f"{problem}."
