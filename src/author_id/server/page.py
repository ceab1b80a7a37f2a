"""The routes of the web page."""

from importlib.resources import files

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from author_id.report.rendering import render_template
from author_id.server import responses, schemas
from author_id.server.limits import Limits
from author_id.server.service import Service

# These hold nothing about the model, so a browser can load the page before it has the token.
PUBLIC_PATHS = ("/", "/page.js")


def create_page_router(service: Service, limits: Limits) -> APIRouter:
    router = APIRouter()
    page = render_template("serve.html", limits=limits)
    script = (files("author_id.server") / "page.js").read_bytes()

    @router.get("/")
    async def get_page() -> Response:
        return HTMLResponse(page)

    @router.get("/page.js")
    async def get_script() -> Response:
        return Response(script, media_type="text/javascript")

    @router.post("/page/results")
    async def render_results(request: Request, body: schemas.PredictRequest) -> Response:
        return await service.predict(request, body, responses.render_predictions_html)

    @router.post("/page/explanation")
    async def render_explanation(request: Request, body: schemas.ExplainRequest) -> Response:
        body.index = body.index or 0
        return await service.explain(request, body, responses.render_explanation_html)

    return router
