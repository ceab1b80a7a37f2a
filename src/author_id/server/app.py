"""The FastAPI application and the routes of the API."""

from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

from author_id.corpus.limits import InputTooLargeError
from author_id.errors import UserError
from author_id.server import page, responses, schemas
from author_id.server.guard import RequestGuard
from author_id.server.service import Service
from author_id.utils.escaping import escape_control_characters

_PUBLIC_PATHS = (*page.PUBLIC_PATHS, "/health")
_ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": schemas.ErrorResponse, "description": description}
    for status, description in [
        (413, "The request is too large."),
        (422, "The request is invalid, or has too many texts."),
        (503, "The queue is full."),
    ]
}
_MAX_LOCATION_CHARACTERS = 80


def create_app(service: Service, token: str | None, allowed_hosts: Sequence[str] | None) -> FastAPI:
    """Return the application; with `allowed_hosts` of None, it accepts any Host header."""
    app = FastAPI(
        title="author-id",
        version=version("author-id"),
        # FastAPI's documentation pages load scripts from a CDN, and its telemetry exports errors.
        docs=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={UserError: _render_error, RequestValidationError: _render_error},
    )
    # This only declares the scheme in the OpenAPI schema; `RequestGuard` checks the token.
    security = [Depends(HTTPBearer(auto_error=False))] if token else []
    app.include_router(_create_api_router(service), dependencies=security)
    app.include_router(page.create_page_router(service), include_in_schema=False)
    app.add_api_route("/health", get_health)
    app.add_middleware(RequestGuard, service.limits, token, _PUBLIC_PATHS)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=allowed_hosts, www_redirect=False)
    return app


async def get_health() -> dict[str, str]:
    """Answer on the event loop, however full the queues are."""
    return {"status": "ok"}


def _create_api_router(service: Service) -> APIRouter:
    router = APIRouter()

    @router.post(
        "/predict",
        response_model=schemas.PredictResponse,
        responses={200: {"content": {"text/csv": {}}}, **_ERROR_RESPONSES},
    )
    async def predict(request: Request, body: schemas.PredictRequest) -> Response:
        """Predict the author of each text. With `Accept: text/csv`, the response is a table."""
        if request.headers.get("accept", "").startswith("text/csv"):
            return await service.predict(request, body, responses.render_predictions_csv)
        render = partial(responses.render_predictions_json, has_files=body.has_ids)
        return await service.predict(request, body, render)

    @router.post("/explain", response_model=schemas.ExplainResponse, responses=_ERROR_RESPONSES)
    async def explain(request: Request, body: schemas.ExplainRequest) -> Response:
        """Predict the author of each text, and score its words as evidence."""
        render = partial(responses.render_explanations_json, has_files=body.has_ids)
        return await service.explain(request, body, render)

    @router.get("/model")
    async def get_model() -> schemas.ModelDescription:
        """Describe the loaded model."""
        return service.model[1]

    return router


async def _render_error(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        # FastAPI's own handler would echo the request's texts.
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"]))[:_MAX_LOCATION_CHARACTERS]
        error = ValueError(
            f"Invalid `{location}`: {first_error['msg'].removeprefix('Value error, ')}; send JSON "
            'such as {"texts": ["..."]}, with the header `Content-Type: application/json`.'
        )
    status = 413 if isinstance(error, InputTooLargeError) else 422
    return JSONResponse({"detail": escape_control_characters(str(error))}, status)
