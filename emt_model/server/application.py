"""A FastAPI application with security headers, a body size limit, JSON errors and static files."""

from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from emt_model.errors import UserError

STATIC_DIRECTORY = Path(__file__).with_name("static")
DEFAULT_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # a page's URL contains the key
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_application(
    max_body_bytes: int, max_body_bytes_by_path: Mapping[str, int] | None = None
) -> FastAPI:
    """Return an application that serves /static, and reports errors as `{"error": message}`.

    A `UserError` gives status 400. A body over `max_body_bytes` gives 413 without being read.
    `max_body_bytes_by_path` overrides that limit.
    """
    application = FastAPI(openapi_url=None)  # the documentation pages load scripts from a CDN
    application.add_middleware(_BodyLimitMiddleware, max_body_bytes, max_body_bytes_by_path or {})
    application.add_middleware(_DefaultHeadersMiddleware)
    for error_class in (HTTPException, RequestValidationError, UserError):
        application.add_exception_handler(error_class, _build_error_response)
    application.mount("/static", StaticFiles(directory=STATIC_DIRECTORY))
    return application


def _build_error_response(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    message = str(error)
    if isinstance(error, RequestValidationError):
        first_error = error.errors()[0]
        message = f"{first_error['loc'][-1]}: {first_error['msg']}."
    return JSONResponse({"error": message}, HTTPStatus.BAD_REQUEST)


class _BodyLimitMiddleware:
    """Apply Starlette's body limit for each path, with a JSON error that states the limit."""

    def __init__(self, app: ASGIApp, max_bytes: int, max_bytes_by_path: Mapping[str, int]) -> None:
        self._app, self._max_bytes, self._max_bytes_by_path = app, max_bytes, max_bytes_by_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        max_bytes = self._max_bytes_by_path.get(scope.get("path", ""), self._max_bytes)
        application: ASGIApp = RequestBodyLimitMiddleware(self._app, max_bytes)
        if (
            scope["type"] == "http"
            and int(Headers(scope=scope).get("Content-Length", 0)) > max_bytes
        ):
            message = f"The request is larger than the limit of {max_bytes:,} bytes."
            application = JSONResponse({"error": message}, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        await application(scope, receive, send)


class _DefaultHeadersMiddleware:
    """Add each of `DEFAULT_HEADERS` that a response does not set."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in DEFAULT_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._app(scope, receive, send_with_headers)
