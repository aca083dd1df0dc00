"""Obtain a corpus's files from a mirror, the cache or the web. Only valid files are cached."""

import codecs
import zipfile
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from emt_model.errors import UserError
from emt_model.files import compute_sha256
from pipeline.support import paths

HTML_PREFIXES = b"<!doctype html", b"<html", b"<head", b"<body", b"<script", b"<meta", b"<?xml"
"""How the page of a login form, a proxy or a quota error starts. No corpus file is markup."""
HEADER_BYTES = 1024


@dataclass(frozen=True)
class Download:
    """A file that a corpus requires."""

    name: str
    """The relative path in a mirror and in the cache."""
    url: str
    sha256: str | None = None
    unpacked: str | None = None
    """A directory that a mirror may provide instead of this archive."""
    manual_instructions: str | None = None
    """What the user must do at `url`, if the file cannot be downloaded automatically."""


def fetch_file(download: Download, mirror: str | None) -> Path:
    """Return the local path of `download`, downloading it if necessary.

    `mirror` is a directory or a base URL that takes precedence over `download.url`.
    """
    is_remote_mirror = mirror is not None and mirror.startswith(("http://", "https://"))
    if mirror and not is_remote_mirror and (path := _find_in_local_mirror(download, mirror)):
        return path

    directory, *read_only_directories = paths.list_cache_directories("downloads")
    for path in (read_only / download.name for read_only in read_only_directories):
        if path.exists() and not _validate_download(path, download):
            return path

    path = directory / download.name
    path.parent.mkdir(parents=True, exist_ok=True)
    manual_download_hint = (
        f"save it as {path}, or as {download.name} in the directory that data.mirror names."
    )
    with FileLock(f"{path}.lock"):
        is_manual = download.manual_instructions and not is_remote_mirror
        if path.exists():
            if not (defect := _validate_download(path, download)):
                return path
            if is_manual:
                raise UserError(f"{path} {defect}. Replace it with the file from {download.url}.")
        if is_manual:
            raise UserError(
                f"{download.manual_instructions} at {download.url}, and {manual_download_hint}"
            )
        url = f"{str(mirror).rstrip('/')}/{download.name}" if is_remote_mirror else download.url
        partial_path = path.with_name(f"{path.name}.part")
        if (
            download.sha256
            and partial_path.exists()
            and not _validate_download(partial_path, download)
        ):
            return partial_path.replace(path)

        from pipeline.support.http_download import DownloadError, download_url

        try:
            download_url(url, partial_path, is_gzip_file=path.suffix in (".gz", ".tgz"))
        except DownloadError as error:
            raise UserError(
                f"{url} could not be downloaded ({error}). Run again to resume, "
                f"or download it manually and {manual_download_hint}"
            ) from error
        if defect := _validate_download(partial_path, download):
            partial_path.unlink()
            raise UserError(
                f"The file at {url} {defect}. Run again, "
                f"or download it manually and {manual_download_hint}"
            )
        return partial_path.replace(path)


def _find_in_local_mirror(download: Download, mirror: str) -> Path | None:
    """Return the validated file, or its unpacked directory, if the directory `mirror` has it."""
    directory = paths.resolve_user_path(mirror)
    if not directory.is_dir():
        raise UserError(
            f"data.mirror is {mirror}, but there is no directory {directory.resolve()}."
        )
    for name in (download.name, download.unpacked):
        if name and (path := directory / name).exists():
            if path.is_file() and (defect := _validate_download(path, download)):
                raise UserError(f"{path} {defect}. Replace it with {download.url}.")
            return path.absolute()
    return None


def _validate_download(path: Path, download: Download) -> str | None:
    """Return a description of why `path` is not a valid copy of `download`, or None if it is."""
    if path.stat().st_size == 0:
        return "is empty"
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES).removeprefix(codecs.BOM_UTF8).lstrip().lower()
    if header.startswith(HTML_PREFIXES):
        return "is a web page"
    if download.sha256 and compute_sha256(path) != download.sha256:
        return "has the wrong checksum"
    if download.name.endswith(".zip") and not zipfile.is_zipfile(path):
        return "is not a complete zip archive"
    return None
