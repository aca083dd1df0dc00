"""Bind a port, list the URLs that reach it, and run an application under uvicorn."""

import asyncio
import ipaddress
import logging
import os
import socket
from contextlib import suppress
from urllib.parse import urlencode

import psutil
import uvicorn
from starlette.types import ASGIApp

from emt_model.errors import UserError
from emt_model.server.access import KEY_PARAMETER

MAX_CONNECTION_COUNT = 900
"""Further requests get status 503. It is below the usual limit of 1,024 open files."""
SHUTDOWN_TIMEOUT_SECONDS = 5
"""How long Ctrl-C waits for requests in progress."""


def open_listener(host: str, port: int) -> socket.socket:
    """Return a listening socket. A `port` of 0 selects a free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        raise UserError(
            f"Cannot listen on {host}, port {port}: {cause}. Change --host or --port."
        ) from error
    # Connections inherit it. Nagle's algorithm would delay each response body by about 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def list_urls(listener: socket.socket, key: str | None) -> list[str]:
    """Return the URL of the root page on each address of `listener`."""
    host, port = listener.getsockname()[:2]
    addresses = [ipaddress.ip_address(host)]
    if addresses[0].is_unspecified:
        addresses = [
            ipaddress.ip_address(entry.address)
            for entries in psutil.net_if_addrs().values()
            for entry in entries
            if entry.family == listener.family
        ]
        addresses = [
            address for address in addresses if not (address.is_loopback or address.is_link_local)
        ] or addresses
    hosts = [f"[{address}]" if address.version == 6 else address for address in addresses]
    query = f"?{urlencode({KEY_PARAMETER: key})}" if key else ""
    return [f"http://{host}:{port}/{query}" for host in hosts]


def create_server(application: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        application,
        log_level="warning",
        access_log=False,  # a URL contains the key
        server_header=False,
        http="h11",  # httptools does not limit the size of headers
        ws="none",
        limit_concurrency=MAX_CONNECTION_COUNT,
        timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_SECONDS,
    )
    return uvicorn.Server(config)


def run_server(application: ASGIApp, listener: socket.socket) -> None:
    """Serve `application` on `listener` until Ctrl-C."""
    server = create_server(application)
    logging.getLogger("uvicorn.error").addFilter(_is_not_cancellation)
    with suppress(KeyboardInterrupt):
        server.run([listener])


def _is_not_cancellation(record: logging.LogRecord) -> bool:
    """Return False for the traceback of a request that the shutdown timeout cancelled."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))
