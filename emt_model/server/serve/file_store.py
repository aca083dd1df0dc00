"""Translated documents, kept in memory until they expire."""

import asyncio
from typing import NamedTuple

from emt_model.errors import UserError
from emt_model.server.access import generate_key
from emt_model.server.serve.limits import (
    FILE_LIFETIME_SECONDS,
    MAX_STORED_BYTES,
    MAX_STORED_FILE_COUNT,
)


class StoredFile(NamedTuple):
    name: str
    content: bytes


class FileStore:
    """Files by random ID. Only the thread of the event loop may use it."""

    def __init__(self) -> None:
        self._files: dict[str, StoredFile] = {}

    def add_file(self, file: StoredFile) -> str:
        """Store `file` and return its ID. The oldest files are evicted to stay within limits."""
        if len(file.content) > MAX_STORED_BYTES:
            raise UserError(f"{file.name} is larger than {MAX_STORED_BYTES:,} bytes. Split it.")
        file_id = generate_key()
        self._files[file_id] = file
        while (
            len(self._files) > MAX_STORED_FILE_COUNT
            or sum(len(stored.content) for stored in self._files.values()) > MAX_STORED_BYTES
        ):
            del self._files[next(iter(self._files))]
        asyncio.get_running_loop().call_later(FILE_LIFETIME_SECONDS, self._files.pop, file_id, None)
        return file_id

    def get_file(self, file_id: str) -> StoredFile | None:
        return self._files.get(file_id)
