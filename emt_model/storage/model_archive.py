"""Opening a model that is a .zip file of its directory."""

import lzma
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from emt_model.errors import UserError
from emt_model.storage.limits import MAX_ARCHIVED_TEXT_BYTES, MAX_ARCHIVED_WEIGHTS_BYTES
from emt_model.storage.model_directory import (
    CONFIG_FILE_NAME,
    MODEL_FILE_NAMES,
    SKIPPED_FILE_NAME,
    WEIGHTS_FILE_NAME,
)

_ARCHIVE_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, NotImplementedError, UnicodeDecodeError),
)
_ENCRYPTED_FLAG = 0x1


@contextmanager
def open_model(path: Path, *, with_weights: bool = True) -> Iterator[Path]:
    """Yield the model directory `path`, or a temporary one with the files of the archive `path`.

    Only the files of a model are extracted, under their fixed names, so that no name in the archive
    selects a destination.
    """
    if not path.is_file():
        yield path
        return
    with TemporaryDirectory(prefix="emt-model-") as directory_name:
        _extract_model(path, Path(directory_name), with_weights)
        try:
            yield Path(directory_name)
        except UserError as error:
            raise UserError(str(error).replace(directory_name, str(path))) from error


def _extract_model(path: Path, output_directory: Path, with_weights: bool) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            members = _find_model_members(archive, path)
            if not with_weights:
                members.pop(WEIGHTS_FILE_NAME, None)
            for file_name, member in members.items():
                _validate_member(member, file_name, path)
            for file_name, member in members.items():
                # zipfile stops reading at the declared size, which was validated.
                with archive.open(member) as source, (output_directory / file_name).open("wb") as f:
                    shutil.copyfileobj(source, f)
    except _ARCHIVE_ERRORS as error:
        raise UserError(
            f"{path} is not a model directory or a readable .zip file of one: {error}."
        ) from error


def _find_model_members(archive: zipfile.ZipFile, path: Path) -> dict[str, zipfile.ZipInfo]:
    """Return the files of the only model in `archive` by name, at whatever depth it lies."""
    directories: dict[str, dict[str, zipfile.ZipInfo]] = {}
    for member in archive.infolist():
        member_path = PurePosixPath(member.filename.replace("\\", "/"))  # PowerShell's separator
        if member_path.name in MODEL_FILE_NAMES and not member.is_dir():
            directories.setdefault(str(member_path.parent), {})[member_path.name] = member
    # A directory with a config.json but no weights counts only if there is no complete model.
    for required_name in (WEIGHTS_FILE_NAME, CONFIG_FILE_NAME, SKIPPED_FILE_NAME):
        names = sorted(name for name, members in directories.items() if required_name in members)
        if len(names) > 1:
            raise UserError(
                f"{path} holds {len(names)} models, such as {names[0]!r} and {names[1]!r}. "
                "Make a .zip file of one model directory."
            )
        if names:
            return directories[names[0]]
    raise UserError(f"{path} holds no model: it has no {CONFIG_FILE_NAME}.")


def _validate_member(member: zipfile.ZipInfo, file_name: str, path: Path) -> None:
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise UserError(f"{path} is encrypted. Extract it, and pass the model directory.")
    is_weights = file_name == WEIGHTS_FILE_NAME
    max_bytes = MAX_ARCHIVED_WEIGHTS_BYTES if is_weights else MAX_ARCHIVED_TEXT_BYTES
    if member.file_size > max_bytes:
        raise UserError(
            f"{file_name} in {path} has {member.file_size:,} bytes, above the limit of "
            f"{max_bytes:,}. If you trust the file, extract it and pass the model directory."
        )
