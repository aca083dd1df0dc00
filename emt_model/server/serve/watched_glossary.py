"""A glossary file that is read again when it changes."""

import sys
from collections.abc import Sequence
from pathlib import Path

from emt_model.data.glossary import Glossary, read_glossary
from emt_model.errors import UserError


class WatchedGlossary:
    """The entries of `path`, which need not exist yet."""

    def __init__(self, path: Path, languages: Sequence[str]) -> None:
        self.path, self._languages = path, languages
        self._glossary = Glossary()
        self._signature: tuple[int, ...] | None = None
        self.reload_entries()

    def reload_entries(self) -> None:
        """Read the file. If it is invalid, raise `UserError` and keep the previous entries."""
        signature = self._get_signature()
        try:
            self._glossary = (
                read_glossary([self.path], self._languages) if signature else Glossary()
            )
        finally:
            self._signature = signature

    def get_entries(self) -> Glossary:
        """Return the file's entries, or its last valid ones."""
        if self._get_signature() != self._signature:
            try:
                self.reload_entries()
            except (UserError, OSError) as error:
                print(f"warning: the previous glossary stays in use: {error}", file=sys.stderr)
        return self._glossary

    def _get_signature(self) -> tuple[int, ...] | None:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns
