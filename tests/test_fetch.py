import gzip
import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from emt_model import UserError
from pipeline.corpora import flickr8k_cn
from pipeline.corpora.base import Request
from pipeline.support import http_download, paths
from pipeline.support.fetch import Download, fetch_file

BODY = bytes(range(256)) * 2000


class RangeRequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        offset = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.supports_ranges else 0
        server.request_offsets.append(offset)
        status = 404 if "missing" in self.path else 206 if offset else 200
        status = 416 if offset and offset >= len(server.body) else status
        status = server.error_statuses.pop(0) if server.error_statuses else status
        self.send_response(status)
        if status >= 400:
            self.send_header("Content-Range", f"bytes */{len(server.body)}")
            self.send_header("Retry-After", "0")
            self.end_headers()
            return
        if server.content_encoding:
            self.send_header("Content-Encoding", server.content_encoding)
        self.send_header("Content-Length", str(len(server.body) - offset))
        self.end_headers()
        self.wfile.write(server.body[offset : server.truncate_at][: server.max_response_bytes])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(http_download.RETRY_POLICY, "backoff_factor", 0)
    with HTTPServer(("127.0.0.1", 0), RangeRequestHandler) as server:
        server.body, server.truncate_at = BODY, None
        server.supports_ranges, server.request_offsets = True, []
        server.error_statuses, server.content_encoding, server.max_response_bytes = [], None, None
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.download = Download("set/a.bin", f"{server.url}/a", hashlib.sha256(BODY).hexdigest())
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_file_is_downloaded_once(server):
    for _ in range(2):
        assert fetch_file(server.download, None).read_bytes() == BODY
    assert server.request_offsets == [0]


@pytest.mark.parametrize("supports_ranges", [True, False])
def test_interrupted_download_is_not_cached_and_resumes(server, supports_ranges):
    download = replace(server.download, sha256=None)
    server.truncate_at, server.supports_ranges = 300_000, supports_ranges
    with pytest.raises(UserError, match="Run again to resume"):
        fetch_file(download, None)
    assert not (paths.get_cache_directory("downloads") / download.name).exists()
    server.truncate_at = None
    assert fetch_file(download, None).read_bytes() == BODY
    assert (server.request_offsets[1] > 0) == supports_ranges


@pytest.mark.parametrize(
    ("body", "changes", "message"),
    [
        (b"other", {}, "wrong checksum"),
        (b"", {"sha256": None}, "is empty"),
        (b"PK", {"sha256": None, "name": "a.zip"}, "not a complete zip"),
        (b"\n<!DOCTYPE HTML><p>Sign in", {"sha256": None, "name": "a.txt"}, "is a web page"),
    ],
)
def test_invalid_download_is_not_cached(server, body, changes, message):
    server.body, download = body, replace(server.download, **changes)
    with pytest.raises(UserError, match=message):
        fetch_file(download, None)
    assert not (paths.get_cache_directory("downloads") / download.name).exists()


def write_cache_file(name, content):
    path = paths.get_cache_directory("downloads") / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)


def test_cached_web_page_is_replaced(server):
    write_cache_file(server.download.name, b"<html>Quota exceeded</html>")
    assert fetch_file(replace(server.download, sha256=None), None).read_bytes() == BODY


def test_transient_statuses_are_retried(server):
    server.error_statuses = [429, 503]
    assert fetch_file(server.download, None).read_bytes() == BODY
    assert server.request_offsets == [0, 0, 0]


def test_retries_are_limited(server):
    server.error_statuses = [503] * 20
    with pytest.raises(UserError, match=r"\(503\)"):
        fetch_file(server.download, None)
    assert len(server.request_offsets) == 1 + http_download.RETRY_POLICY.total


def test_dropped_connections_resume_while_the_file_grows(server):
    server.max_response_bytes = http_download.CHUNK_BYTES
    assert fetch_file(server.download, None).read_bytes() == BODY
    assert server.request_offsets == list(range(0, len(BODY), http_download.CHUNK_BYTES))


@pytest.mark.parametrize(("changes", "offsets"), [({}, []), ({"sha256": None}, [len(BODY)])])
def test_complete_partial_file_is_kept(server, changes, offsets):
    write_cache_file(f"{server.download.name}.part", BODY)
    assert fetch_file(replace(server.download, **changes), None).read_bytes() == BODY
    assert server.request_offsets == offsets


def test_overlong_partial_file_is_downloaded_again(server):
    write_cache_file(f"{server.download.name}.part", BODY + b"x")
    assert fetch_file(server.download, None).read_bytes() == BODY


@pytest.mark.parametrize("name", ["a.txt.gz", "a.txt"])
def test_content_encoding_is_decoded_unless_the_file_is_gzip(server, name):
    server.body, server.content_encoding = gzip.compress(BODY), "gzip"
    expected = server.body if name.endswith(".gz") else BODY
    download = replace(server.download, name=name, sha256=hashlib.sha256(expected).hexdigest())
    assert fetch_file(download, None).read_bytes() == expected


def test_read_only_cache_is_reused(server, tmp_path, monkeypatch):
    path = fetch_file(server.download, None)
    paths.get_cache_directory("downloads").chmod(0o555)
    monkeypatch.chdir(tmp_path)
    assert fetch_file(server.download, None) == path
    assert server.request_offsets == [0]


def test_flickr8k_downloads_have_checksums():
    downloads = flickr8k_cn.downloads(Request("flickr8k-cn"))
    assert [len(download.sha256) for download in downloads] == [64] * 7


def test_missing_or_manual_download_reports_instructions(server):
    with pytest.raises(UserError, match=r"404.*save it as .*set/a\.bin"):
        fetch_file(replace(server.download, url=f"{server.url}/missing"), None)
    with pytest.raises(UserError, match=rf"Sign at {server.url}/a, and save it as .*set/a\.bin"):
        fetch_file(replace(server.download, manual_instructions="Sign"), None)
    assert len(server.request_offsets) == 1


def test_mirror_takes_precedence_over_url(server, tmp_path):
    download = replace(server.download, url=f"{server.url}/missing", unpacked="set/a")
    (tmp_path / "set" / "a").mkdir(parents=True)
    assert fetch_file(download, str(tmp_path)) == tmp_path / "set" / "a"
    (tmp_path / download.name).write_bytes(b"other")
    with pytest.raises(UserError, match="wrong checksum"):
        fetch_file(download, str(tmp_path))
    with pytest.raises(UserError, match="no directory"):
        fetch_file(download, str(tmp_path / "typo"))
    assert server.request_offsets == []
    assert fetch_file(download, server.url).read_bytes() == BODY
