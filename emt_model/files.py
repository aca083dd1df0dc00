"""Atomic file writes, JSON files and checksums."""

import hashlib
import json
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from emt_model.errors import UserError

STAGING_PREFIX, STAGING_SUFFIX = ".emt-", ".draft"
"""Of the directory that holds an unfinished write. .dvcignore excludes the suffix."""
STAGING_LOCK_NAME = "lock"
MIN_ABANDONED_AGE_SECONDS = 60
"""A younger staging directory may belong to a writer that has not yet acquired its lock."""


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or directory, which replaces `path` on success.

    Each writer has its own temporary path. An existing `path` keeps its mode, and a read-only one
    raises `UserError` before anything is written.
    """
    if path.exists() and not is_writable(path):
        raise UserError(f"{path} is read-only, so it was not replaced.")
    with _create_staging_directory(path) as staging_directory:
        temporary_path = staging_directory / "new" / path.name
        temporary_path.parent.mkdir()
        yield temporary_path
        if path.exists() and path.is_dir() == temporary_path.is_dir():
            shutil.copymode(path, temporary_path)
        if path.is_dir():
            if not temporary_path.is_dir():
                raise UserError(f"{path} is a directory, so it was not replaced with a file.")
            path.rename(staging_directory / "old")  # rename() cannot replace a non-empty directory
        temporary_path.replace(path)


def is_writable(path: Path) -> bool:
    """Return whether the existing `path` may be modified. Its mode also applies to root."""
    write_bits = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
    return bool(path.stat().st_mode & write_bits) and os.access(path, os.W_OK)


@contextmanager
def _create_staging_directory(path: Path) -> Iterator[Path]:
    """Yield a private, locked directory beside `path`, and delete those of killed processes."""
    from filelock import FileLock  # imports asyncio, which a reader does not need

    path.parent.mkdir(parents=True, exist_ok=True)
    for directory in path.parent.glob(f"{STAGING_PREFIX}*{STAGING_SUFFIX}"):
        with suppress(OSError):  # includes the Timeout of a lock that its writer still holds
            if time.time() - directory.stat().st_mtime > MIN_ABANDONED_AGE_SECONDS:
                with FileLock(directory / STAGING_LOCK_NAME, blocking=False):
                    remove_path(directory)
    try:
        directory = Path(tempfile.mkdtemp(STAGING_SUFFIX, STAGING_PREFIX, path.parent))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    try:
        with FileLock(directory / STAGING_LOCK_NAME):
            yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def remove_path(path: Path) -> None:
    """Delete the file or directory `path` if it exists. A symbolic link is not followed."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write `text` to `path` atomically, as UTF-8."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, "utf-8")


def write_json(path: Path, value: object) -> None:
    """Write `value` to `path` atomically. NaN and infinity raise `ValueError`."""
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def compute_sha256(path: Path) -> str:
    """Return the hexadecimal SHA-256 digest of the file `path`."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
