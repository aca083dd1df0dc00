"""XML elements with their byte ranges, so that a part can be edited without being serialized."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from emt_model.errors import UserError

_CHUNK_BYTES = 1 << 20
MAX_DEPTH = 200
"""Several times the nesting of tables in text boxes. It bounds recursion over the elements."""
_START_TAG_PATTERN = re.compile(rb"""<(?:([^\s/>:]+:))?(?:[^>"']++|"[^"]*"|'[^']*')*+>""")
_OFFICE_NAMESPACE_PATTERN = re.compile(r"(?:word[Pp]rocessing|spreadsheet)ml/(?:2006/)?main$")
_INVALID_CHARACTER_PATTERN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(slots=True)
class Element:
    """An element in the byte range `start:end`, with its content in `content_start:content_end`.

    `name` is the local name in the main namespace of Word or Excel, and `{namespace}name` in any
    other. `prefix` is the namespace prefix with its colon. Attributes have their local names.
    """

    name: str
    prefix: str
    attributes: dict[str, str]
    start: int
    content_start: int
    content_end: int = 0
    end: int = 0
    text: str = ""
    children: list["Element"] = field(default_factory=list)

    def find_children(self, name: str) -> list["Element"]:
        return [child for child in self.children if child.name == name]


def iterate_elements(source: bytes, names: Collection[str], location: str) -> Iterator[Element]:
    """Yield the outermost elements of `source` that have one of `names`, with their descendants.

    Raise `UserError`, starting with `location`, if `source` is not well-formed UTF-8 XML.
    """
    parser = expat.ParserCreate(namespace_separator="}")
    parser.buffer_text = True
    stack: list[Element] = []
    completed: list[Element] = []
    names_by_expat_name: dict[str, str] = {}

    def start_element(expat_name: str, attributes: dict[str, str]) -> None:
        if (name := names_by_expat_name.get(expat_name)) is None:
            name = names_by_expat_name[expat_name] = _convert_name(expat_name)
        if not stack and name not in names:
            return
        if len(stack) >= MAX_DEPTH:
            raise UserError(f"{location} nests elements more than {MAX_DEPTH} deep.")
        if not (tag := _START_TAG_PATTERN.match(source, parser.CurrentByteIndex)):
            raise UserError(f"{location} is not UTF-8.")
        local_attributes = {key.rpartition("}")[2]: value for key, value in attributes.items()}
        element = Element(name, (tag[1] or b"").decode(), local_attributes, *tag.span())
        if stack:
            stack[-1].children.append(element)
        stack.append(element)

    def end_element(_: str) -> None:
        if not stack:
            return
        element = stack.pop()
        element.content_end = element.end = element.content_start
        if not source.endswith(b"/>", 0, element.content_start):
            element.content_end = parser.CurrentByteIndex
            element.end = source.index(b">", element.content_end) + 1
        if not stack:
            completed.append(element)

    def add_text(text: str) -> None:
        if stack and not stack[-1].children:
            stack[-1].text += text

    def refuse_doctype(*_: object) -> None:
        raise UserError(f"{location} has a DOCTYPE declaration, which Office files must not have.")

    def check_encoding(_version: str, encoding: str | None, _standalone: int) -> None:
        if encoding and encoding.lower() not in ("utf-8", "ascii", "us-ascii"):
            raise UserError(f"{location} is encoded as {encoding}, not UTF-8.")

    parser.StartElementHandler = start_element
    parser.EndElementHandler = end_element
    parser.CharacterDataHandler = add_text
    parser.StartDoctypeDeclHandler = refuse_doctype
    parser.XmlDeclHandler = check_encoding
    for start in range(0, len(source) + 1, _CHUNK_BYTES):
        end = start + _CHUNK_BYTES
        try:
            parser.Parse(source[start:end], end > len(source))
        except expat.ExpatError as error:
            raise UserError(f"{location} is not well-formed XML: {error}.") from error
        yield from completed
        completed.clear()


def render_text_element(prefix: str, text: str) -> str:
    """Return the `t` element, which holds text in both Word and Excel."""
    for character, reference in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\r", "&#13;")):
        text = text.replace(character, reference)
    text = _INVALID_CHARACTER_PATTERN.sub(" ", text)
    return f'<{prefix}t xml:space="preserve">{text}</{prefix}t>'


def _convert_name(expat_name: str) -> str:
    namespace, _, local_name = expat_name.rpartition("}")
    return local_name if _OFFICE_NAMESPACE_PATTERN.search(namespace) else f"{{{expat_name}"
