"""The arguments that every format's translator receives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

type TranslateFunction = Callable[[list[str]], Sequence[str]]


@dataclass(frozen=True)
class DocumentRequest:
    """The validated arguments of `translate_document`, without the content."""

    file_name: str
    format_name: str
    source: str
    target: str
    columns: tuple[str, ...]
    translate: TranslateFunction
