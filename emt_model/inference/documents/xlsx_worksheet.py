"""The cells of an Excel worksheet, with their positions in its XML."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_uppercase

from emt_model.errors import UserError
from emt_model.inference.documents.office_package import OfficePackage
from emt_model.inference.documents.source import Edit, apply_edits
from emt_model.inference.documents.xml_elements import Element, render_text_element

MAX_COLUMN_COUNT = 16_384
"""Excel's limit."""
_REFERENCE_PATTERN = re.compile(r"\$?([A-Z]{1,3})\$?([0-9]*)")
_CHARACTER_ESCAPE_PATTERN = re.compile(r"_x((?![dD][89a-fA-F])[0-9A-Fa-f]{4})_")
_SPANS_PATTERN = re.compile(rb"""\sspans=["'][^"']*["']""")


@dataclass(frozen=True, slots=True)
class Cell:
    """A cell in the byte range `start:end`. `text` is empty unless its value is a string."""

    start: int
    end: int
    style: int
    text: str


@dataclass(frozen=True, slots=True)
class Row:
    """A row with at least one value. Its start tag is in the byte range `start:content_start`."""

    number: int
    prefix: str
    start: int
    content_start: int
    cells: dict[int, Cell]

    def get_text(self, column_index: int) -> str:
        return self.cells[column_index].text if column_index in self.cells else ""

    def get_texts(self) -> list[str]:
        return [self.get_text(index) for index in range(max(self.cells) + 1)]


class Worksheet:
    """`column_count` ends at the last value, and `first_free_column` also after merged cells."""

    def __init__(
        self, package: OfficePackage, part_name: str, shared_strings: list[str], file_name: str
    ) -> None:
        self.part_name = part_name
        self.rows: list[Row] = []
        self.column_count = self.first_free_column = 0
        self._source = package.read_xml(part_name)
        self._dimension: Element | None = None
        row_number = 0
        names = ["row", "mergeCell", "dimension"]
        for element in package.iterate_elements(part_name, self._source, names):
            try:
                if element.name == "row":
                    row_number = int(element.attributes.get("r", row_number + 1))
                    self._add_row(element, row_number, shared_strings)
                elif element.name == "mergeCell":
                    last_column = _parse_column(element.attributes["ref"].rpartition(":")[2])
                    self.first_free_column = max(self.first_free_column, last_column + 1)
                else:
                    self._dimension = element
            except (ValueError, LookupError) as error:
                raise UserError(
                    f"{file_name}, part {part_name}, row {row_number} is damaged: {error}."
                ) from error
        self.first_free_column = max(self.first_free_column, self.column_count)

    def append_cells(
        self, texts_by_row: list[tuple[Row, list[str]]], style_columns: list[int]
    ) -> bytes:
        """Return the XML with new columns, each in the style of one of `style_columns`."""
        edits = [
            edit
            for row, texts in texts_by_row
            if any(texts)
            for edit in self._build_row_edits(row, texts, style_columns)
        ]
        last_column = self.first_free_column + len(style_columns) - 1
        if dimension := self._dimension:
            first, _, last = dimension.attributes.get("ref", "").partition(":")
            match = _REFERENCE_PATTERN.fullmatch(last or first)
            if match and _REFERENCE_PATTERN.fullmatch(first):
                column = _format_column(max(last_column, _parse_column(match[0])))
                element = f'<{dimension.prefix}dimension ref="{first}:{column}{match[2]}"/>'
                edits.append((dimension.start, dimension.end, element.encode()))
        return apply_edits(self._source, edits)

    def _add_row(self, element: Element, number: int, shared_strings: list[str]) -> None:
        cells = {}
        column_index = -1
        has_value = False
        for cell in element.find_children("c"):
            reference = cell.attributes.get("r")
            column_index = _parse_column(reference) if reference else column_index + 1
            style = int(cell.attributes.get("s", 0))
            text = _read_cell_text(cell, shared_strings)
            cells[column_index] = Cell(cell.start, cell.end, style, text)
            if cell.children:
                has_value = True
                self.column_count = max(self.column_count, column_index + 1)
        if has_value:
            self.rows.append(
                Row(number, element.prefix, element.start, element.content_start, cells)
            )

    def _build_row_edits(
        self, row: Row, texts: list[str], style_columns: list[int]
    ) -> Iterator[Edit[bytes]]:
        # `spans` is an optional hint at the row's columns, which the new cells make false.
        if spans := _SPANS_PATTERN.search(self._source, row.start, row.content_start):
            yield spans.start(), spans.end(), b""
        first_column, prefix = self.first_free_column, row.prefix
        position = max(cell.end for index, cell in row.cells.items() if index < first_column)
        for index, (text, style_column) in enumerate(
            zip(texts, style_columns, strict=True), first_column
        ):
            empty_cell = row.cells.get(index)  # It has only a style.
            start, position = (empty_cell.start, empty_cell.end) if empty_cell else (position,) * 2
            if text:
                escaped_text = _CHARACTER_ESCAPE_PATTERN.sub(r"_x005F\g<0>", text)
                source = (
                    f'<{prefix}c r="{_format_column(index)}{row.number}" '
                    f's="{row.cells[style_column].style}" t="inlineStr"><{prefix}is>'
                    f"{render_text_element(prefix, escaped_text)}</{prefix}is></{prefix}c>"
                )
                yield start, position, source.encode()


def read_shared_strings(package: OfficePackage) -> list[str]:
    return [
        _read_rich_text(item)
        for name in package.find_parts(["sharedStrings"])
        for item in package.iterate_elements(name, package.read_xml(name), ["si"])
    ]


def _read_rich_text(element: Element) -> str:
    """Return the text of a string item, without its phonetic guides."""
    parents = [element, *element.find_children("r")]
    return _unescape("".join(text.text for parent in parents for text in parent.find_children("t")))


def _read_cell_text(cell: Element, shared_strings: list[str]) -> str:
    cell_type = cell.attributes.get("t")
    if cell_type == "inlineStr":
        return "".join(map(_read_rich_text, cell.find_children("is")))
    value = "".join(child.text for child in cell.find_children("v"))
    if cell_type == "s" and value:
        return shared_strings[int(value)]
    return _unescape(value) if cell_type == "str" else ""


def _unescape(text: str) -> str:
    return _CHARACTER_ESCAPE_PATTERN.sub(lambda match: chr(int(match[1], 16)), text)


def _parse_column(reference: str) -> int:
    """Return the column index of a cell reference.

    >>> _parse_column("AB7"), _format_column(27)
    (27, 'AB')
    """
    if not (match := _REFERENCE_PATTERN.fullmatch(reference)):
        raise ValueError(f"invalid cell reference {reference!r}")
    number = 0
    for letter in match[1]:
        number = number * len(ascii_uppercase) + ascii_uppercase.index(letter) + 1
    return number - 1


def _format_column(index: int) -> str:
    quotient, remainder = divmod(index, len(ascii_uppercase))
    return (_format_column(quotient - 1) if quotient else "") + ascii_uppercase[remainder]
