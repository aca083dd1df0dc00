"""Stream the files of a directory, a zip archive or a tar archive without extracting them."""

import io
import os
import posixpath
import stat
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, cast

from emt_model.errors import UserError
from emt_model.vision.directories import is_ignored_path, iterate_files

MAX_LINK_DEPTH = 40
"""Linux's limit on the symbolic links in one path. A longer chain is treated as a cycle."""
MAX_LINK_BYTES = 4096
"""Linux's limit on the length of a link's target."""
ZIP_ENCRYPTED_FLAG, ZIP_UTF8_FLAG = 0x1, 0x800
ZIP_UNIX_SYSTEM = 3


class Member(NamedTuple):
    """A regular file in a directory or an archive."""

    name: str
    """The path relative to the source, with forward slashes."""
    size: int
    """The uncompressed size in bytes."""
    open: Callable[[], IO[bytes]]
    """Open the file. Valid only until the iterator advances to the next member."""

    def read(self) -> bytes:
        """Return the content of the file."""
        try:
            with self.open() as file:
                return file.read()
        except Exception as error:  # each decompressor has its own exception types
            raise UserError(f"{self.name} cannot be read: {error}") from error


class _Link(NamedTuple):
    """A symbolic or hard link in an archive. Both paths are relative to the archive's root."""

    name: str
    target: str


def iterate_members(source: Path) -> Iterator[Member]:
    """Yield every file in `source`, in the order that is cheapest to read.

    A link in an archive is followed only to other members of that archive.
    """
    if source.is_dir():
        for name, path in iterate_files(source):
            yield Member(name, path.stat().st_size, partial(io.FileIO, path))
        return
    try:
        # A tar archive whose last member is a zip archive also passes `is_zipfile`.
        iterate_entries = _iterate_tar if tarfile.is_tarfile(source) else _iterate_zip
        members = _follow_links(partial(iterate_entries, source))
        yield from (member for member in members if not is_ignored_path(member.name))
    except UserError:
        raise
    except Exception as error:  # each decompressor has its own exception types
        if isinstance(error, OSError) and error.filename:
            raise
        raise UserError(f"{source} is not a directory or a complete zip or tar archive.") from error


def _follow_links(iterate_entries: Callable[[], Iterator[Member | _Link]]) -> Iterator[Member]:
    """Yield the regular files, and then, in a second pass, each file under the names of its links.

    Seeking back to a link's target would decompress a tar archive again from its start.
    """
    target_by_link = {}
    for entry in iterate_entries():
        if isinstance(entry, Member):
            yield entry
        else:
            target_by_link[entry.name] = entry.target
    links_by_target = defaultdict(list)
    for link in target_by_link:
        target = _resolve_link(link, target_by_link)
        if target and not PurePosixPath(link).is_relative_to(target):
            links_by_target[target].append(link)
    for entry in iterate_entries() if links_by_target else ():
        if isinstance(entry, Member):
            path, read_once = PurePosixPath(entry.name), cache(entry.read)
            file_links = [PurePosixPath(link) for link in links_by_target.get(path, ())]
            aliases = file_links + [
                link / file_path.relative_to(directory)
                for file_path in (path, *file_links)
                for directory in file_path.parents
                for link in links_by_target.get(directory, ())
            ]
            for alias in aliases:
                yield Member(str(alias), entry.size, partial(_open_buffer, read_once))


def _open_buffer(read_content: Callable[[], bytes]) -> IO[bytes]:
    return io.BytesIO(read_content())


def _resolve_link(link: str, target_by_link: dict[str, str]) -> PurePosixPath | None:
    """Return the path that `link` finally refers to, or None if it is part of a cycle."""
    path = PurePosixPath(link)
    for _ in range(MAX_LINK_DEPTH):
        prefixes = (*reversed(path.parents), path)
        prefix = next((prefix for prefix in prefixes if str(prefix) in target_by_link), None)
        if prefix is None:
            return path
        path = target_by_link[str(prefix)] / path.relative_to(prefix)
    return None


def _build_symbolic_link(name: str, relative_target: str) -> _Link:
    return _Link(name, posixpath.normpath(posixpath.join(posixpath.dirname(name), relative_target)))


def _iterate_zip(source: Path) -> Iterator[Member | _Link]:
    with zipfile.ZipFile(source) as archive:
        for entry in archive.infolist():
            name, open_entry = _get_zip_entry_name(entry), partial(_open_zip_entry, archive, entry)
            if stat.S_ISLNK(entry.external_attr >> 16) and entry.file_size <= MAX_LINK_BYTES:
                target = Member(name, entry.file_size, open_entry).read()
                yield _build_symbolic_link(name, os.fsdecode(target))
            elif not entry.is_dir():
                yield Member(name, entry.file_size, open_entry)


def _get_zip_entry_name(entry: zipfile.ZipInfo) -> str:
    """Return the name of `entry`. Unix archivers write UTF-8 without setting `ZIP_UTF8_FLAG`."""
    declares_encoding = entry.flag_bits & ZIP_UTF8_FLAG or entry.filename != entry.orig_filename
    if entry.create_system != ZIP_UNIX_SYSTEM or declares_encoding:
        return entry.filename
    return entry.filename.encode("cp437").decode("utf-8", "surrogateescape")


def _open_zip_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    advice = "Extract the archive, and use the directory."
    if entry.flag_bits & ZIP_ENCRYPTED_FLAG:
        raise UserError(f"{archive.filename} is encrypted. {advice}")
    try:
        return archive.open(entry)
    except NotImplementedError as error:
        method = zipfile.compressor_names.get(entry.compress_type, entry.compress_type)  # type: ignore[attr-defined]
        raise UserError(
            f"{archive.filename} uses the unsupported compression method {method}. {advice}"
        ) from error


def _iterate_tar(source: Path) -> Iterator[Member | _Link]:
    with tarfile.open(source) as archive:  # stream mode would accept a truncated file
        for entry in archive:
            name = posixpath.normpath(entry.name)
            if entry.isfile():
                open_entry = cast(Callable[[], IO[bytes]], partial(archive.extractfile, entry))
                yield Member(name, entry.size, open_entry)
            elif entry.issym():
                yield _build_symbolic_link(name, entry.linkname)
            elif entry.islnk():
                yield _Link(name, posixpath.normpath(entry.linkname))
