"""List the files of a user's directory."""

import os
from collections.abc import Iterator
from pathlib import Path

from emt_model.errors import UserError

SYSTEM_DIRECTORY_NAMES = frozenset(
    {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"}
)
"""Operating systems create these. They hold thumbnails or deleted files, or are unreadable."""


def is_ignored_path(name: str) -> bool:
    """Return whether the relative path `name` is system metadata, or is not valid UTF-8.

    No UTF-8 table can refer to an undecodable name, which Python represents with surrogates.
    """
    *directories, file_name = name.split("/")
    return (
        file_name.startswith("._")
        or not SYSTEM_DIRECTORY_NAMES.isdisjoint([*directories, file_name])
        or name.encode(errors="replace").decode() != name
    )


def iterate_files(directory: Path) -> Iterator[tuple[str, Path]]:
    """Yield the relative name and the path of each regular file under `directory`.

    Symbolic links are followed, except broken ones and those that form a cycle. Hidden
    subdirectories are skipped. An unreadable subdirectory raises `UserError`.
    """
    try:
        yield from _walk_directory(directory, "", (directory.resolve(),))
    except OSError as error:
        raise UserError(f"{error.filename} cannot be read: {error.strerror}.") from error


def _walk_directory(
    directory: Path, prefix: str, resolved_ancestors: tuple[Path, ...]
) -> Iterator[tuple[str, Path]]:
    with os.scandir(directory) as entries:
        names = sorted(entry.name for entry in entries if not is_ignored_path(entry.name))
    subdirectories = []
    for path in (directory / name for name in names):
        if path.is_file():
            yield prefix + path.name, path
        elif not path.is_dir():
            path.lstat()  # raises PermissionError if `directory` lacks search permission
        elif not path.name.startswith("."):
            subdirectories.append(path)
    for path in subdirectories:
        target = path.resolve()
        if not any(ancestor.is_relative_to(target) for ancestor in resolved_ancestors):
            yield from _walk_directory(path, f"{prefix}{path.name}/", (*resolved_ancestors, target))
