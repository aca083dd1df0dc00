import socket
from types import SimpleNamespace

import pytest
from fastapi import Depends, Request
from fastapi.testclient import TestClient

from emt_model import UserError
from emt_model.server import runner
from emt_model.server.access import build_key_check, check_same_origin, load_or_create_key
from emt_model.server.application import DEFAULT_HEADERS, create_application


@pytest.fixture
def client():
    application = create_application(max_body_bytes=10)

    @application.post("/", dependencies=[Depends(build_key_check("k")), Depends(check_same_origin)])
    async def count_bytes(request: Request):
        return len(await request.body())

    return TestClient(application)


@pytest.mark.parametrize(
    ("query", "headers", "expected_status"),
    [
        ("key=k", {}, 200),
        ("key=k", {"Origin": "http://testserver"}, 200),
        ("key=k", {"Sec-Fetch-Site": "same-origin"}, 200),
        ("", {}, 403),
        ("key=ü", {}, 403),
        ("key=k", {"Origin": "http://testserver:81"}, 403),
        ("key=k", {"Origin": "null"}, 403),
        ("key=k", {"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_write_requires_the_key_and_the_same_origin(client, query, headers, expected_status):
    response = client.post(f"/?{query}", headers=headers)
    assert response.status_code == expected_status
    assert {name: response.headers[name] for name in DEFAULT_HEADERS} == DEFAULT_HEADERS


def test_body_size_is_limited_with_and_without_content_length(client):
    assert client.post("/?key=k", content=bytes(10)).json() == 10
    for content in (bytes(11), iter([bytes(6), bytes(6)])):
        assert client.post("/?key=k", content=content).status_code == 413


def test_key_is_private_and_persistent(tmp_path):
    path = tmp_path / "key"
    assert (
        load_or_create_key(path) == load_or_create_key(path) != load_or_create_key(tmp_path / "b")
    )
    assert path.stat().st_mode & 0o077 == 0
    path.write_text("")
    with pytest.raises(UserError, match="Delete it"):
        load_or_create_key(path)


def test_port_in_use_is_named():
    with runner.open_listener("127.0.0.1", 0) as listener:
        port = listener.getsockname()[1]
        with pytest.raises(UserError, match=f"port {port}: Address already in use"):
            runner.open_listener("127.0.0.1", port)


def test_wildcard_address_lists_the_network_interfaces(monkeypatch):
    entries = [
        SimpleNamespace(family=socket.AF_INET, address=address)
        for address in ("127.0.0.1", "192.0.2.7")
    ]
    monkeypatch.setattr(runner.psutil, "net_if_addrs", lambda: {"interface": entries})
    listener = SimpleNamespace(family=socket.AF_INET, getsockname=lambda: ("0.0.0.0", 80))
    assert runner.list_urls(listener, "k") == ["http://192.0.2.7:80/?key=k"]
    assert not runner.is_loopback(listener)
