"""Translation of documents for requests, which ends when the client disconnects."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from http import HTTPStatus
from typing import Self

from fastapi import HTTPException, Request, UploadFile

from emt_model.data.corpus import Direction
from emt_model.errors import UserError
from emt_model.inference.documents import translate_document
from emt_model.inference.documents.columns import ColumnError
from emt_model.server.serve.document_process import (
    POLL_INTERVAL_SECONDS,
    Document,
    translate_in_process,
)
from emt_model.server.serve.limits import MAX_ACTIVE_DOCUMENT_COUNT, MAX_UPLOAD_BYTES
from emt_model.server.serve.service import TranslationService

MAX_FILE_NAME_CHARACTERS = 200
NO_COLUMN = "0"
"""Column numbers start at 1, so selecting this one raises `ColumnError`."""


async def read_document(file: UploadFile, columns: Sequence[str] = ()) -> Document:
    """Return the upload `file`, under its name without any directory."""
    name = (file.filename or "").replace("\\", "/").rpartition("/")[2][-MAX_FILE_NAME_CHARACTERS:]
    if not (name and file.size):
        raise UserError("file must have a name and content.")
    if file.size > MAX_UPLOAD_BYTES:
        raise UserError(f"{name} is larger than the limit of {MAX_UPLOAD_BYTES:,} bytes.")
    return Document(await file.read(), name, columns)


class DocumentJob:
    """The document operations of one request. They block, so they are called through `run`."""

    def __init__(self, service: TranslationService) -> None:
        self._service, self._cancelled = service, threading.Event()

    async def run[Result](self, request: Request, function: Callable[[Self], Result]) -> Result:
        """Return `function(self)`, run in a thread. The body of `request` must have been read."""

        async def cancel_on_disconnect() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            self._cancelled.set()

        watcher = asyncio.create_task(cancel_on_disconnect())
        try:
            # AnyIO's thread pool would defer a cancellation until `function` returns.
            return await asyncio.to_thread(function, self)
        finally:
            self._cancelled.set()
            watcher.cancel()

    def translate_file(self, document: Document, direction: Direction) -> bytes:
        return translate_in_process(
            document,
            *direction,
            lambda segments: self._translate_segments(segments, direction),
            self._raise_if_cancelled,
        )

    def translate_html(self, text: str, direction: Direction) -> str:
        """Return the HTML fragment `text` translated. It is short enough to parse in a thread."""
        return translate_document(
            text.encode(),
            "q",
            source=direction.source,
            target=direction.target,
            translate=lambda segments: self._translate_segments(segments, direction),
            format_name="html",
        ).decode()

    def detect_direction(self, document: Document, target: str) -> Direction:
        """Return the direction into `target` whose source best fits the start of `document`."""
        directions = {
            item.source: item for item in self._service.directions if item.target == target
        }
        if not directions:
            raise UserError(f"This model does not translate into {target}.")
        direction, segments = next(iter(directions.values())), []
        if len(directions) == 1:
            return direction

        def record_segments(batch: list[str]) -> list[str]:
            segments.extend(batch)
            return batch

        translate_in_process(document, *direction, record_segments, self._raise_if_cancelled)
        [ranking] = self._service.submit_detection([" ".join(segments)]).result()
        return next(directions[language] for language, _ in ranking if language in directions)

    def list_columns(self, document: Document) -> list[str]:
        """Return the column names of the table `document`."""
        try:
            self.translate_file(document._replace(columns=[NO_COLUMN]), self._service.directions[0])
        except ColumnError as error:
            return list(error.column_names)
        return []

    def _translate_segments(self, segments: list[str], direction: Direction) -> list[str]:
        self._raise_if_cancelled()
        future = self._service.submit_translation(segments, direction)
        try:
            while True:
                with suppress(TimeoutError):
                    return [n_best[0].text for n_best in future.result(POLL_INTERVAL_SECONDS)]
                self._raise_if_cancelled()
        finally:
            future.cancel()

    def _raise_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise HTTPException(HTTPStatus.BAD_REQUEST, "The request was cancelled.")


class DocumentRunner:
    """Admits up to `MAX_ACTIVE_DOCUMENT_COUNT` uploads at a time."""

    def __init__(self, service: TranslationService) -> None:
        self._service, self._active_count = service, 0

    async def run_job[Result](
        self, request: Request, function: Callable[[DocumentJob], Result]
    ) -> Result:
        if self._active_count >= MAX_ACTIVE_DOCUMENT_COUNT:
            raise HTTPException(
                HTTPStatus.TOO_MANY_REQUESTS,
                f"{MAX_ACTIVE_DOCUMENT_COUNT} documents are being translated. Try again later.",
            )
        self._active_count += 1
        try:
            return await DocumentJob(self._service).run(request, function)
        finally:
            self._active_count -= 1
