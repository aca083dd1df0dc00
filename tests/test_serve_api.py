"""LibreTranslate's API, on a loopback server."""

import asyncio
import json
import multiprocessing
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx2
import pytest
from browsers import serve_application
from deep_translator import LibreTranslator
from fastapi import HTTPException
from libretranslatepy import LibreTranslateAPI
from serve_applications import SUBTITLES, TABLE, open_service

from emt_model.server.serve import document_jobs, file_store, limits
from emt_model.server.serve.file_store import FileStore, StoredFile
from emt_model.server.serve.routes import create_serve_application

DIRECTION = {"source": "en", "target": "de"}
SOURCE, TRANSLATION = "The goat eats.", "Der Ziege frisst."
TIMEOUT_SECONDS = 60


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with open_service(tmp_path_factory.mktemp("serve") / "glossary.csv") as service:
        yield service


@pytest.fixture(scope="module")
def url(service):
    with serve_application(create_serve_application(service)) as url:
        yield url


@pytest.fixture
def client(url, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with httpx2.Client(base_url=url, timeout=TIMEOUT_SECONDS) as client:
        yield client


def post_text(client, **fields):
    headers = {"Content-Type": "application/json"}
    return client.post("/translate", content=json.dumps(DIRECTION | fields), headers=headers)


def post_file(client, name, content, **fields):
    return client.post("/translate_file", data=DIRECTION | fields, files={"file": (name, content)})


def test_libretranslatepy_translates_detects_and_lists_languages(url, client):
    api = LibreTranslateAPI(url, api_key="unused")
    assert api.translate(SOURCE, "en", "de") == TRANSLATION
    assert api.detect(TRANSLATION)[0]["language"] == "de"
    [german] = [language for language in api.languages() if language["code"] == "de"]
    assert (german["name"], sorted(german["targets"])) == ("German", ["ar", "en", "tr", "zh"])


@pytest.mark.parametrize("source", ["en", "auto"])
def test_deep_translator_translates(source, url, client):
    api = LibreTranslator(source, "de", api_key="unused", custom_url=url)
    assert api.translate_batch([SOURCE, "The street"]) == [TRANSLATION, "Der Straße"]


def test_list_with_detection_and_alternatives_makes_each_field_a_list(client):
    texts = [SOURCE, TRANSLATION, "Şu keçi yer."]
    reply = post_text(client, q=texts, source="AUTO", target="DE", alternatives=99).json()
    assert reply["translatedText"] == [TRANSLATION] * 3
    assert reply["alternatives"] == [["Ziege frisst."], [], ["Ziege frisst."]]
    assert [item["language"] for item in reply["detectedLanguage"]] == ["en", "de", "tr"]
    assert 1 < reply["detectedLanguage"][0]["confidence"] <= 100


def test_line_breaks_and_html_are_preserved(client):
    assert post_text(client, q=f"{SOURCE}\n\nThe lamp").json() == {
        "translatedText": f"{TRANSLATION}\n\nDer Lampe"
    }
    html = '<p class="goat">The <b>goat</b> eats.</p><script>the goat</script>'
    assert post_text(client, q=html, format="html").json()["translatedText"] == (
        '<p class="goat">Der <b>Ziege</b> frisst.</p><script>the goat</script>'
    )


@pytest.mark.parametrize(
    ("fields", "expected_status", "expected_message"),
    [
        ({}, 400, "q: Field required"),
        ({"q": ""}, 400, "nonempty"),
        ({"q": ["a", 1]}, 400, "list of strings"),
        ({"q": "\ud800"}, 400, "not valid JSON"),
        ({"q": "a", "source": ""}, 400, "source"),
        ({"q": "a", "target": "fr"}, 400, "not fr"),
        ({"q": "a", "format": "pdf"}, 400, "format"),
        ({"q": "a", "alternatives": -1}, 400, "alternatives"),
        ({"q": "a" * 20_001}, 400, "limit is 20,000"),
        ({"q": ["a" * 20_000] * 6}, 400, "limit is 100,000"),
        ({"q": ["a"] * 1001}, 400, "limit is 1,000"),
        ({"q": "a" * limits.MAX_BODY_BYTES}, 413, "limit of 2,000,000 bytes"),
    ],
)
def test_invalid_request_gets_a_json_error(fields, expected_status, expected_message, client):
    response = post_text(client, **fields)
    assert response.status_code == expected_status
    assert expected_message in response.json()["error"]


def test_concurrent_clients_get_their_own_translations(client):
    with ThreadPoolExecutor(32) as executor:
        responses = executor.map(lambda i: post_text(client, q=f"The goat sees {i}."), range(64))
    assert [response.json()["translatedText"] for response in responses] == [
        f"Der Ziege sieht {index}." for index in range(64)
    ]


def test_translated_file_is_an_attachment_at_an_absolute_url(client, url):
    reply = post_file(client, "../Straße; 1.srt", SUBTITLES.encode(), source="auto").json()
    assert reply["translatedFileUrl"].startswith(url)
    response = client.get(reply["translatedFileUrl"])
    assert response.text == SUBTITLES.replace("The <i>goat</i> eats", "Der <i>Ziege</i> frisst")
    assert response.headers["Content-Disposition"] == (
        "attachment; filename*=UTF-8''Stra%C3%9Fe%3B%201.de.srt"
    )
    assert client.get("/download_file/unknown").status_code == 404


def test_invalid_uploads_are_refused(client, monkeypatch):
    assert "a PDF file" in post_file(client, "a.pdf", b"%PDF-").json()["error"]
    assert "'title', 'note'" in post_file(client, "a.csv", TABLE.encode()).json()["error"]
    assert post_file(client, "a.txt", b"").status_code == 400
    assert client.post("/translate_file", data=DIRECTION | {"file": "a"}).status_code == 400
    monkeypatch.setattr(document_jobs, "MAX_ACTIVE_DOCUMENT_COUNT", 0)
    assert post_file(client, "a.txt", b"a").status_code == 429
    monkeypatch.setattr(document_jobs, "MAX_UPLOAD_BYTES", 1)
    assert "limit of 1 bytes" in post_file(client, "a.txt", b"ab").json()["error"]


def test_disconnection_ends_the_document_process(client, service, url, monkeypatch):
    started, release = threading.Event(), threading.Event()

    def block(texts, *arguments, **options):
        started.set()
        release.wait(TIMEOUT_SECONDS)

    monkeypatch.setattr(service.translator, "translate_detailed", block)
    request = client.build_request(
        "POST", "/translate_file", data=DIRECTION, files={"file": ("a.txt", b"The goat")}
    )
    headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    other_processes = set(multiprocessing.active_children())
    with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as connection:
        connection.sendall(f"POST /translate_file HTTP/1.1\r\n{headers}\r\n".encode())
        connection.sendall(request.read())
        assert started.wait(TIMEOUT_SECONDS)
        [process] = set(multiprocessing.active_children()) - other_processes
    deadline = time.monotonic() + TIMEOUT_SECONDS / 2
    while process.exitcode is None and time.monotonic() < deadline:
        time.sleep(0.05)
    release.set()
    assert process.exitcode is not None


def test_shutdown_cancels_a_document_job(service):
    started, stopped = threading.Event(), threading.Event()

    def translate_until_cancelled(job):
        started.set()
        deadline = time.monotonic() + TIMEOUT_SECONDS
        with pytest.raises(HTTPException, match="cancelled"):
            while time.monotonic() < deadline:
                job.translate_html(SOURCE, service.directions[0])
        stopped.set()

    async def cancel_job():
        request = SimpleNamespace(receive=asyncio.Event().wait)
        job = document_jobs.DocumentJob(service)
        task = asyncio.create_task(job.run(request, translate_until_cancelled))
        await asyncio.to_thread(started.wait, TIMEOUT_SECONDS)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel_job())
    assert stopped.is_set()


@pytest.mark.parametrize("limit", [("MAX_STORED_FILE_COUNT", 2), ("MAX_STORED_BYTES", 5)])
def test_stored_files_are_evicted_and_expire(limit, monkeypatch):
    monkeypatch.setattr(file_store, *limit)
    monkeypatch.setattr(file_store, "FILE_LIFETIME_SECONDS", 0)

    async def store_files():
        store = FileStore()
        file_ids = [store.add_file(StoredFile("a", b"ab")) for _ in range(3)]
        assert [bool(store.get_file(file_id)) for file_id in file_ids] == [False, True, True]
        await asyncio.sleep(0.01)
        assert not any(map(store.get_file, file_ids))

    asyncio.run(store_files())
