"""One table of a glossary, in the form that is stored with a model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

from emt_model.data.corpus import Direction

MIN_DICTIONARY_ROW_COUNT = 2000
MIN_DICTIONARY_REPETITION_RATIO = 0.2
"""The share of rows that repeat a term. It exceeds 0.4 in general dictionaries."""


@dataclass(frozen=True, eq=False)
class GlossaryTable:
    """Rows of terms that translate each other. Instances are compared and hashed by identity."""

    columns: dict[str, list[str]]
    """Lists of equal length, by language. "" stands for a missing term."""
    source: str | None = None
    """The only language from which the rows apply, or None if they apply in every direction."""
    has_exported_rows: bool = False
    """Whether rows may be unedited entries of a model's dictionary, exported without checksums."""

    def __len__(self) -> int:
        return sum(map(any, zip(*self.columns.values(), strict=True)))

    def filter_rows(self, predicate: Callable[[dict[str, str]], bool]) -> Self:
        """Return the rows that satisfy `predicate`, which gets a row's terms by language."""
        rows = zip(*self.columns.values(), strict=True)
        mask = [predicate(dict(zip(self.columns, row, strict=True))) for row in rows]
        columns = {code: list(compress(terms, mask)) for code, terms in self.columns.items()}
        return replace(self, columns=columns)

    def covers_direction(self, direction: Direction) -> bool:
        return self.source in (None, direction.source) and set(direction) <= self.columns.keys()

    def list_pairs(self, direction: Direction) -> list[tuple[str, str]]:
        """Return the (term, translation) pairs that apply in `direction`."""
        if not self.covers_direction(direction):
            return []
        return list(filter(all, zip(*(self.columns[code] for code in direction), strict=True)))

    @cached_property
    def is_general_dictionary(self) -> bool:
        """Whether the table lists the senses of a language's words, rather than chosen terms."""
        columns = (
            list(filter(None, terms))
            for language, terms in self.columns.items()
            if self.source in (None, language)
        )
        return any(
            len(terms) >= MIN_DICTIONARY_ROW_COUNT
            and 1 - len(set(terms)) / len(terms) >= MIN_DICTIONARY_REPETITION_RATIO
            for terms in columns
        )
