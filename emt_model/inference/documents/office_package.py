"""The ZIP container of docx and xlsx files."""

import copy
import io
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import unquote

from emt_model.errors import UserError
from emt_model.inference.documents.formats import check_not_binary
from emt_model.inference.documents.request import DocumentRequest
from emt_model.inference.documents.xml_elements import Element, iterate_elements

MAX_UNPACKED_BYTES = 500_000_000
"""The total size of all parts, five times the limit on the file."""
MAX_XML_BYTES = 100_000_000
"""The total size of the parts that are parsed: about two million cells, or thousands of pages."""
MAX_PART_COUNT = 20_000
"""Far above the number of images in a book."""
_CONTENT_TYPES_PART = "[Content_Types].xml"
_OVERRIDE_ELEMENT = "{http://schemas.openxmlformats.org/package/2006/content-types}Override"


class OfficePackage:
    """The parts of an Office Open XML file. Every method raises `UserError` for a damaged one."""

    def __init__(self, content: bytes, request: DocumentRequest) -> None:
        self._content = content
        self._file_name = request.file_name
        self._error_prefix = f"{request.file_name} is not a valid {request.format_name} file"
        self._xml_bytes = 0
        if not content.startswith(b"PK"):
            check_not_binary(content, request.file_name)
        with self._convert_errors():
            self._archive = zipfile.ZipFile(io.BytesIO(content))
        members = self._archive.infolist()
        self._check_limit(len(members), MAX_PART_COUNT, "parts")
        self._check_limit(sum(member.file_size for member in members), MAX_UNPACKED_BYTES, "bytes")
        self._members = {unquote(member.filename).lower(): member for member in members}

    def find_parts(self, content_types: Collection[str], is_required: bool = False) -> list[str]:
        """Return the names of the parts whose content type ends with one of `content_types`."""
        source = self.read_xml(_CONTENT_TYPES_PART)
        suffixes = tuple(f".{content_type}+xml" for content_type in content_types)
        part_names = [
            override.attributes.get("PartName", "").removeprefix("/")
            for override in self.iterate_elements(_CONTENT_TYPES_PART, source, [_OVERRIDE_ELEMENT])
            if override.attributes.get("ContentType", "").endswith(suffixes)
        ]
        part_names = [name for name in part_names if unquote(name).lower() in self._members]
        if is_required and not part_names:
            raise UserError(f"{self._error_prefix}: it has no part of type {suffixes[0][1:]}.")
        return part_names

    def read_xml(self, part_name: str) -> bytes:
        if (member := self._members.get(unquote(part_name).lower())) is None:
            raise UserError(f"{self._error_prefix}: it has no part {part_name}.")
        self._xml_bytes += member.file_size
        self._check_limit(self._xml_bytes, MAX_XML_BYTES, "bytes of XML")
        return self._read_member(member)

    def iterate_elements(
        self, part_name: str, source: bytes, names: Collection[str]
    ) -> Iterator[Element]:
        return iterate_elements(source, names, f"{self._file_name}, part {part_name}")

    def replace_parts(self, sources: Mapping[str, bytes]) -> bytes:
        """Return the file with the parts in `sources` replaced, and all others as they are."""
        if not sources:
            return self._content
        replacements = {
            self._members[unquote(name).lower()]: source for name, source in sources.items()
        }
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as archive:
            archive.comment = self._archive.comment
            for member in self._archive.infolist():
                source = replacements.get(member) or self._read_member(member)
                archive.writestr(copy.copy(member), source)
        return output.getvalue()

    def _read_member(self, member: zipfile.ZipInfo) -> bytes:
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UserError(f"{self._error_prefix}: {member.filename} is not deflate-compressed.")
        with self._convert_errors(), self._archive.open(member) as file:
            return file.read(member.file_size)  # The size bounds memory even if it is false.

    def _check_limit(self, value: int, limit: int, unit: str) -> None:
        if value > limit:
            raise UserError(
                f"{self._file_name} unpacks to more than the limit of {limit:,} {unit}. Split the "
                "file."
            )

    @contextmanager
    def _convert_errors(self) -> Iterator[None]:
        try:
            yield
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise UserError(f"{self._error_prefix}: {error}.") from error
