"""ASGI middleware that authenticates a request and bounds its body before the routes see it."""

import asyncio
import logging
import secrets
import traceback
from collections.abc import Collection
from contextlib import ExitStack, suppress

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from author_id.server.limits import BODY_TIMEOUT_SECONDS, Limits
from author_id.server.work_queue import make_overload_error

# The highlighted words and the charts have inline styles.
_CONTENT_SECURITY_POLICY = (
    b"default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
    b"img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_RESPONSE_HEADERS = [
    (b"content-security-policy", _CONTENT_SECURITY_POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]

_logger = logging.getLogger(__name__)


class RequestGuard:
    """Applies `limits`, and requires `token`, if there is one, outside `public_paths`."""

    def __init__(
        self, app: ASGIApp, limits: Limits, token: str | None, public_paths: Collection[str]
    ) -> None:
        self._app, self._limits, self._token, self._public_paths = app, limits, token, public_paths
        self._buffered_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_RESPONSE_HEADERS]
            await send(message)

        try:
            with suppress(ClientDisconnect):
                return await self._forward(Request(scope, receive), send_with_headers)
            return None
        except HTTPException as error:
            response = JSONResponse({"detail": error.detail}, error.status_code, error.headers)
        except Exception as error:
            # An exception's message may quote a text, so only its type and frames are logged.
            frames = "".join(traceback.format_tb(error.__traceback__))
            _logger.error("A request failed with %s:\n%s", type(error).__name__, frames)
            response = JSONResponse({"detail": "Internal error; see the server's log."}, 500)
        return await response(scope, receive, send_with_headers)

    async def _forward(self, request: Request, send: Send) -> None:
        if self._token and request.scope["path"] not in self._public_paths:
            _authenticate(request, self._token)
        with ExitStack() as reservations:
            body = await self._read_body(request, reservations)
            messages: list[Message] = [{"type": "http.request", "body": body}]

            async def replay_body() -> Message:
                return messages.pop() if messages else await request.receive()

            await self._app(request.scope, replay_body, send)

    async def _read_body(self, request: Request, reservations: ExitStack) -> bytes:
        self._validate_size(int(request.headers.get("content-length", 0)))
        chunks, size = [], 0
        try:
            async with asyncio.timeout(BODY_TIMEOUT_SECONDS):
                async for chunk in request.stream():
                    self._validate_size(size := size + len(chunk))
                    self._reserve_bytes(len(chunk))
                    reservations.callback(self._release_bytes, len(chunk))
                    chunks.append(chunk)
        except TimeoutError:
            raise HTTPException(
                408, f"The request body took over {BODY_TIMEOUT_SECONDS} seconds; send it again."
            ) from None
        return b"".join(chunks)

    def _validate_size(self, size: int) -> None:
        if size > self._limits.max_request_bytes:
            raise HTTPException(
                413,
                f"The request exceeds the limit of {self._limits.max_request_mb:,} MB; send fewer "
                "or shorter texts.",
            )

    def _reserve_bytes(self, size: int) -> None:
        if self._buffered_bytes + size > self._limits.max_buffered_bytes:
            raise make_overload_error()
        self._buffered_bytes += size

    def _release_bytes(self, size: int) -> None:
        self._buffered_bytes -= size


def _authenticate(request: Request, token: str) -> None:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    is_match = secrets.compare_digest(credentials.encode(), token.encode())
    if scheme.lower() != "bearer" or not is_match:
        raise HTTPException(
            401,
            "The access token is missing or wrong; send the header `Authorization: Bearer TOKEN`.",
            {"WWW-Authenticate": "Bearer"},
        )
