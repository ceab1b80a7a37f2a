"""ASGI middleware that authenticates a request and bounds its body."""

import asyncio
import logging
import secrets
import traceback
from collections.abc import Collection
from dataclasses import dataclass

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from author_id.server.limits import BODY_TIMEOUT_SECONDS, Limits
from author_id.server.work_queue import make_overload_error

_logger = logging.getLogger(__name__)


@dataclass
class RequestGuard:
    """Applies `limits`, and requires `token`, if there is one, outside `public_paths`."""

    app: ASGIApp
    limits: Limits
    token: str | None
    public_paths: Collection[str]
    buffered_bytes: int = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, size = Request(scope), 0
        deadline: float | None = asyncio.get_running_loop().time() + BODY_TIMEOUT_SECONDS

        async def receive_within_limits() -> Message:
            nonlocal size, deadline
            self._validate_size(int(request.headers.get("content-length", 0)))
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError:
                detail = f"The body took over {BODY_TIMEOUT_SECONDS} seconds; send it again."
                raise HTTPException(408, detail) from None
            deadline = deadline if message.get("more_body") else None
            size += (chunk_size := len(message.get("body", b"")))
            self.buffered_bytes += chunk_size
            self._validate_size(size)
            if chunk_size and self.buffered_bytes > self.limits.max_buffered_bytes:
                raise make_overload_error()
            return message

        try:
            if self._is_authorised(request):
                return await self.app(scope, receive_within_limits, send)
            detail = "The access token is missing or wrong; send `Authorization: Bearer TOKEN`."
            response = JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        except Exception as error:
            # An exception's message may quote a text, so only its type and frames are logged.
            frames = "".join(traceback.format_tb(error.__traceback__))
            _logger.error("A request failed with %s:\n%s", type(error).__name__, frames)
            response = JSONResponse({"detail": "Internal error; see the server's log."}, 500)
        finally:
            self.buffered_bytes -= size
        return await response(scope, receive, send)

    def _is_authorised(self, request: Request) -> bool:
        if not self.token or request.scope["path"] in self.public_paths:
            return True
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        is_match = secrets.compare_digest(credentials.encode(), self.token.encode())
        return scheme.lower() == "bearer" and is_match

    def _validate_size(self, size: int) -> None:
        if size > self.limits.max_request_bytes:
            raise HTTPException(
                413,
                f"The request exceeds the limit of {self.limits.max_request_mb:,} MB; send fewer "
                "or shorter texts.",
            )
