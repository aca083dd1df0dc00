"""An HTTP download that retries transient failures and resumes from a partial file."""

from http import HTTPStatus
from pathlib import Path

import requests
from tqdm import tqdm
from urllib3 import Retry
from urllib3.exceptions import HTTPError, InvalidHeader, MaxRetryError

TIMEOUT_SECONDS = 60
"""Applies to connecting and to each read, so it does not limit a large download."""
CHUNK_BYTES = 1 << 16
"""An interrupted download loses at most one chunk."""
RETRY_POLICY = Retry(
    total=4,
    backoff_factor=0.5,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    retry_after_max=120,
)
"""Counts the consecutive attempts that do not extend the partial file."""


class DownloadError(Exception):
    """The download failed permanently. The message is the HTTP status or the error type."""


def download_url(url: str, partial_path: Path, is_gzip_file: bool) -> None:
    """Complete `partial_path` from `url`, resuming from its end if the server supports ranges.

    If `is_gzip_file` is true, `Content-Encoding` describes the file itself, and is not decoded.
    """
    retry, max_size = RETRY_POLICY, _get_size(partial_path)
    while True:
        try:
            return _request_remainder(url, partial_path, is_gzip_file)
        except (requests.RequestException, HTTPError) as error:
            response = getattr(error, "response", None)
            cause = type(error).__name__ if response is None else response.status_code
            if response is not None and not retry.is_retry("GET", response.status_code):
                raise DownloadError(cause) from error
            if _get_size(partial_path) > max_size:
                retry, max_size = RETRY_POLICY, _get_size(partial_path)
            try:
                retry = retry.increment("GET", url)
                retry.sleep(None if response is None else response.raw)
            except (MaxRetryError, InvalidHeader):
                raise DownloadError(cause) from error


def _get_size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _request_remainder(url: str, partial_path: Path, is_gzip_file: bool) -> None:
    """Make one attempt to complete `partial_path`."""
    offset = _get_size(partial_path)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={offset}-"} if offset else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        is_partial = response.status_code == HTTPStatus.PARTIAL_CONTENT
        is_past_end = response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
        is_encoded = (
            not is_gzip_file and response.headers.get("Content-Encoding", "identity") != "identity"
        )
        if is_past_end and response.headers.get("Content-Range") == f"bytes */{offset}":
            return None
        # The range of an encoded response counts encoded bytes, but `offset` counts decoded ones.
        if offset and (is_past_end or (is_partial and is_encoded)):
            partial_path.unlink()
            return _request_remainder(url, partial_path, is_gzip_file)
        response.raise_for_status()
        offset = offset if is_partial else 0
        remaining_bytes = None if is_encoded else response.raw.length_remaining
        progress_bar = tqdm(
            desc=partial_path.stem,
            initial=offset,
            total=remaining_bytes and offset + remaining_bytes,
            unit="B",
            unit_scale=True,
        )
        with progress_bar, partial_path.open("ab" if offset else "wb") as file:
            for chunk in response.raw.stream(CHUNK_BYTES, decode_content=is_encoded):
                progress_bar.update(file.write(chunk))
    return None
