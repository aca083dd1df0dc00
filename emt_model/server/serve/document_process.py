"""Parsing of an uploaded document in a child process, which sends its segments to the parent.

torch releases the GIL in every operation. In a thread, a parser would take it each time for a whole
switch interval, and one typed sentence would take seconds. This module imports no torch.
"""

import multiprocessing
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

from emt_model.errors import UserError
from emt_model.inference.documents import translate_document
from emt_model.inference.documents.request import TranslateFunction

POLL_INTERVAL_SECONDS = 0.25
"""Between checks for a cancelled request."""


class Document(NamedTuple):
    content: bytes
    file_name: str
    columns: Sequence[str] = ()


def translate_in_process(
    document: Document,
    source: str,
    target: str,
    translate: TranslateFunction,
    raise_if_cancelled: Callable[[], None],
) -> bytes:
    """Return the result of `translate_document`. `translate` runs in the calling thread."""
    context = multiprocessing.get_context("spawn")
    connection, child_connection = context.Pipe()
    process = context.Process(target=_run_child, args=(child_connection,), daemon=True)
    with connection:
        with child_connection:
            process.start()
        try:
            connection.send((document, source, target))
            while True:
                while not connection.poll(POLL_INTERVAL_SECONDS):
                    raise_if_cancelled()
                match connection.recv():
                    case bytes() as content:
                        return content
                    case UserError() as error:
                        raise error
                    case segments:
                        connection.send(list(translate(segments)))
        except (EOFError, ConnectionError) as error:
            raise UserError(
                f"{document.file_name} could not be read: the parser's process ended."
            ) from error
        finally:
            process.kill()
            process.join()


def _run_child(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C also reaches the parent, which ends this
    with suppress(EOFError, ConnectionError):  # The parent has exited.
        _translate_received_document(connection)


def _translate_received_document(connection: Connection) -> None:
    def translate_in_parent(segments: list[str]) -> list[str]:
        connection.send(segments)
        return connection.recv()

    document, source, target = connection.recv()
    try:
        content = translate_document(
            document.content,
            document.file_name,
            source=source,
            target=target,
            translate=translate_in_parent,
            columns=document.columns,
        )
    except UserError as error:
        connection.send(error)
    else:
        connection.send(content)
