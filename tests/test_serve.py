"""Corrections, access control and the command `emt serve`."""

import gc
import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from serve_applications import open_service
from typer.testing import CliRunner

from emt_model import Translator
from emt_model.cli import app
from emt_model.cli.serve import get_default_glossary_path
from emt_model.server import runner
from emt_model.server.serve.routes import create_serve_application

DIRECTION = {"source": "en", "target": "de"}
CORRECTION = DIRECTION | {"term": "goat", "translation": "Geiß"}
KEY = "0123456789abcdef"


@pytest.fixture
def glossary_path(tmp_path):
    return tmp_path / "glossary.csv"


@pytest.fixture
def service(glossary_path):
    with open_service(glossary_path) as service:
        yield service


def create_client(service, *arguments):
    return TestClient(create_serve_application(service, *arguments), "http://localhost")


def translate_text(client, text="The goat eats."):
    return client.post("/translate", json=DIRECTION | {"q": text}).json()["translatedText"]


def test_correction_applies_at_once_and_after_a_restart(service, glossary_path):
    client = create_client(service)
    for translation in ("Bock", "Geiß"):
        client.post("/api/corrections", json=CORRECTION | {"translation": translation})
        assert translate_text(client) == f"Der {translation} frisst."
    with open_service(glossary_path) as new_service:
        assert translate_text(create_client(new_service)) == "Der Geiß frisst."


def test_edited_glossary_is_reloaded_unless_it_is_invalid(service, glossary_path, capsys):
    client = create_client(service)
    for content in (b"en,de\ngoat,Bock\n", b"\xff\xfe\xfd"):
        glossary_path.write_bytes(content)
        assert translate_text(client) == "Der Bock frisst."
    assert "previous glossary stays in use" in capsys.readouterr().err
    assert client.post("/api/corrections", json=CORRECTION).status_code == 400
    assert glossary_path.read_bytes() == content


@pytest.mark.parametrize(
    ("key", "query", "headers", "expected_status"),
    [
        (None, "", {"Sec-Fetch-Site": "same-origin"}, 200),
        (None, "", {"Sec-Fetch-Site": "cross-site"}, 403),
        (None, "", {"Origin": "http://other.test"}, 403),
        (None, "", {"Host": "other.test", "Sec-Fetch-Site": "same-origin"}, 403),
        (KEY, "", {}, 403),
        (KEY, "key=wrong", {}, 403),
        (KEY, f"key={KEY}", {}, 200),
    ],
)
def test_correction_needs_the_origin_host_and_key(
    key, query, headers, expected_status, service, glossary_path
):
    client = create_client(service, key)
    response = client.post(f"/api/corrections?{query}", json=CORRECTION, headers=headers)
    assert response.status_code == expected_status
    assert glossary_path.exists() == (expected_status == 200)
    assert translate_text(client, "The lamp") == "Der Lampe"


def test_host_must_be_an_address_or_an_allowed_name(service):
    client = create_client(service, None, ["Named.test"])
    allowed_hosts = ["localhost:80", "127.0.0.1", "[::1]:80", "192.0.2.7:80", "named.TEST"]
    for host in [*allowed_hosts, "other.test", "127.0.0.1.other.test", "[", ""]:
        response = client.get("/languages", headers={"Host": host})
        assert response.status_code == (200 if host in allowed_hosts else 403), host


def test_default_glossary_is_beside_the_model(tmp_path, monkeypatch):
    for name in ("models/v1.2", "models/v1.2.zip"):
        assert get_default_glossary_path(Path(name)) == Path("models/v1.2.glossary.csv")
    monkeypatch.chdir(tmp_path)
    assert get_default_glossary_path(Path()) == Path(f"{tmp_path.resolve()}.glossary.csv")


@pytest.mark.parametrize("has_key", [False, True])
def test_command_serves_a_stored_model(has_key, get_model_directory, tmp_path, monkeypatch):
    model_directory = shutil.copytree(get_model_directory("lexicon"), tmp_path / "model")
    text, replies = "A red circle.", []

    def run_server(application, listener):
        client = TestClient(application, "http://localhost")
        replies.append(translate_text(client, text))
        replies.append(client.post("/api/corrections", json=CORRECTION).status_code)

    monkeypatch.setattr(runner, "run_server", run_server)
    monkeypatch.setattr(gc, "freeze", lambda: None)
    options = ["--allow-host", "proxy.test"] * has_key
    result = CliRunner().invoke(app, ["serve", str(model_directory), "--port", "0", *options])
    expected_texts = Translator.load(model_directory).translate([text], "en", "de")
    assert replies == [*expected_texts, 403 if has_key else 200], result.exception
    assert "Open http://127.0.0.1:" in result.output
    assert ("?key=" in result.output) == has_key
    assert (tmp_path / "model.glossary.csv").exists() != has_key


@pytest.mark.parametrize(
    ("names", "expected_message"),
    [(["model/a.csv"], "is inside"), (["a.xlsx"], ".csv or .tsv"), (["a.csv", "b.csv"], "exist")],
)
def test_command_refuses_an_unusable_glossary(names, expected_message, tmp_path):
    options = [f"--glossary={tmp_path / name}" for name in names]
    result = CliRunner().invoke(app, ["serve", str(tmp_path / "model"), *options])
    assert expected_message in str(result.exception)
