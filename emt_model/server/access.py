"""Access keys, and the checks of a request's origin and host."""

import ipaddress
import secrets
from collections.abc import Callable, Iterable
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from emt_model.errors import UserError
from emt_model.files import write_atomically

KEY_PARAMETER = "key"
KEY_BYTES = 12
"""96 bits cannot be guessed, and make 16 characters, which can still be typed on a phone."""


def generate_key() -> str:
    return secrets.token_urlsafe(KEY_BYTES)


def get_sidecar_path(path: Path, suffix: str) -> Path:
    """Return the path of a hidden file that belongs to the file `path`."""
    path = path.resolve()
    return path.with_name(f".{path.name}.{suffix}")


def load_or_create_key(path: Path) -> str:
    """Return the key in the private file `path`, so that links stay valid across restarts."""
    if not path.exists():
        with write_atomically(path) as temporary_path:
            temporary_path.touch(mode=0o600)
            temporary_path.write_text(generate_key(), "utf-8")
    key = path.read_text("utf-8", "replace").strip()
    if len(key) < KEY_BYTES:
        raise UserError(f"{path} must contain {KEY_BYTES} characters or more. Delete it.")
    return key


def build_key_check(key: str) -> Callable[[Request], None]:
    """Return a FastAPI dependency that rejects a request whose query string lacks `key`."""

    def check_key(request: Request) -> None:
        request_key = request.query_params.get(KEY_PARAMETER, "")
        if not secrets.compare_digest(request_key.encode(), key.encode()):
            raise HTTPException(HTTPStatus.FORBIDDEN, "The key is wrong. Use the complete link.")

    return check_key


def check_same_origin(request: Request) -> None:
    """Reject a request that a browser sent for another site's page. A FastAPI dependency.

    Other clients send neither header. This does not stop DNS rebinding, so a route without a key
    also needs `HostCheckMiddleware`.
    """
    if fetch_site := request.headers.get("Sec-Fetch-Site"):
        is_allowed = fetch_site in ("same-origin", "none")
    else:  # browsers omit Sec-Fetch-Site over plain HTTP, except on loopback
        origin = request.headers.get("Origin")
        is_allowed = origin is None or origin.partition("://")[2] == request.headers.get("Host")
    if not is_allowed:
        raise HTTPException(HTTPStatus.FORBIDDEN, "Requests from other sites are not allowed.")


class HostCheckMiddleware:
    """Reject a request unless its Host header is an IP address, localhost or in `host_names`.

    DNS rebinding needs a name that another party controls. Starlette's `TrustedHostMiddleware`
    cannot accept all addresses, and those of a machine change while a server runs.
    """

    def __init__(self, app: ASGIApp, host_names: Iterable[str]) -> None:
        self._app = app
        self._host_names = {"localhost", *map(str.lower, host_names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        application = self._app
        if scope["type"] == "http" and not self._is_trusted(Headers(scope=scope).get("Host", "")):
            message = "The host name is not allowed. Use the IP address, or add --allow-host."
            application = JSONResponse({"error": message}, HTTPStatus.FORBIDDEN)
        await application(scope, receive, send)

    def _is_trusted(self, host_header: str) -> bool:
        try:
            host_name = urlsplit(f"//{host_header}").hostname or ""
            if host_name not in self._host_names:
                ipaddress.ip_address(host_name)
        except ValueError:
            return False
        return True
