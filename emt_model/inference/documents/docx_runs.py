"""Conversion between the runs of a Word paragraph and text with markup."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from emt_model.inference.documents.markup import Inline, Markup, MarkupType, merge_text
from emt_model.inference.documents.xml_elements import Element, render_text_element

CONTAINER_ELEMENTS = frozenset(
    {"bdo", "customXml", "dir", "hyperlink", "ins", "moveTo", "sdt", "sdtContent", "smartTag"}
)
"""Elements that enclose runs whose text is visible."""
_CACHE_ELEMENTS = frozenset({"lastRenderedPageBreak", "proofErr", "softHyphen"})
"""Layout and spelling hints, which describe the original words."""
_PROOFING_PROPERTIES = frozenset({"lang", "noProof"})
"""Run properties that do not change the appearance, and so do not interrupt a sentence."""
_TEXT_FIELDS = ("HYPERLINK", "TOC")
"""Fields whose result is text to translate. That of any other, such as PAGE, is kept."""
_PAGE_BREAKS = ("page", "column")
_RUN_FORMAT = "run format"


@dataclass(frozen=True)
class _Text:
    """Text whose appearance is identified by the run properties `format_key`."""

    text: str
    format_key: str


class RunSequence:
    """Consecutive children of a paragraph, in the byte range `start:end` of `source`.

    In `inline`, text with a format other than the most frequent one is enclosed in a pair.
    """

    def __init__(self, elements: list[Element], source: bytes) -> None:
        self.start, self.end = elements[0].start, elements[-1].end
        self._source = source
        self._prefix = ""
        self._items: list[_Text | Markup] = []
        self._run_starts: dict[str, str] = {}
        """For each format key, the start tag and the properties of its first run."""
        self._field_depth = 0
        self._field_code = ""
        self._field_sources: list[str] = []
        for element in elements:
            self._add_element(element)
        self._end_field("boundary")
        lengths: Counter[str] = Counter()
        for item in self._items:
            if isinstance(item, _Text):
                lengths[item.format_key] += len(item.text)
        self._base_key = max(lengths, key=lengths.__getitem__, default="")
        self.inline = self._build_inline()

    def render_xml(self, inline: Inline) -> bytes:
        """Return the XML for `inline`, which is a translation of `self.inline`."""
        parts = []
        format_key = self._base_key
        for item in inline:
            if isinstance(item, str):
                text_element = render_text_element(self._prefix, item)
                parts.append(f"{self._run_starts[format_key]}{text_element}</{self._prefix}r>")
            elif item.name == _RUN_FORMAT:
                format_key = item.source if item.type == "open" else self._base_key
            else:
                parts.append(item.source)
        return "".join(parts).encode()

    def _build_inline(self) -> Inline:
        inline: Inline = []
        for key, group in groupby(self._items, key=lambda item: getattr(item, "format_key", None)):
            items = [item.text if isinstance(item, _Text) else item for item in group]
            if key is None or key == self._base_key:
                inline += items
            else:
                inline += [Markup("open", key, _RUN_FORMAT), *items]
                inline.append(Markup("close", "", _RUN_FORMAT))
        return merge_text(inline)

    def _get_source(self, start: int, end: int) -> str:
        return self._source[start:end].decode()

    def _add_markup(self, markup_type: MarkupType, source: str, name: str = "") -> None:
        if self._field_depth:
            self._field_sources.append(source)
        else:
            self._items.append(Markup(markup_type, source, name))

    def _add_element(self, element: Element) -> None:
        content = [child for child in element.children if not child.name.endswith("Pr")]
        if element.name == "r" and content:
            self._add_run(element, content)
        elif element.name in CONTAINER_ELEMENTS and content:
            start, end = content[0].start, content[-1].end
            self._add_markup("open", self._get_source(element.start, start), element.name)
            for child in content:
                self._add_element(child)
            self._add_markup("close", self._get_source(end, element.end), element.name)
        elif element.name not in _CACHE_ELEMENTS:
            is_visible = element.name == "fldSimple" or "}oMath" in element.name
            source = self._get_source(element.start, element.end)
            self._add_markup("atom" if is_visible else "anchor", source)

    def _add_run(self, run: Element, content: list[Element]) -> None:
        self._prefix = run.prefix
        run_start = self._get_source(run.start, content[0].start)
        format_key = "".join(
            self._get_source(child.start, child.end)
            for properties in run.find_children("rPr")
            for child in properties.children
            if child.name not in _PROOFING_PROPERTIES
        )
        for child in content:
            source = f"{run_start}{self._get_source(child.start, child.end)}</{run.prefix}r>"
            if child.name == "fldChar":
                self._add_field_character(child.attributes.get("fldCharType", ""), source)
            elif self._field_depth:
                self._field_code += child.text if child.name == "instrText" else ""
                self._field_sources.append(source)
            elif child.name in ("t", "noBreakHyphen"):
                self._run_starts.setdefault(format_key, run_start)
                text = child.text if child.name == "t" else "\N{NON-BREAKING HYPHEN}"
                self._items += [_Text(text, format_key)] if text else []
            elif child.name in ("br", "cr") and child.attributes.get("type") not in _PAGE_BREAKS:
                self._add_markup("hard_break", source, "br")
            elif child.name in ("br", "tab", "ptab", "instrText", "footnoteRef", "endnoteRef"):
                self._add_markup("boundary", source)
            elif child.name not in _CACHE_ELEMENTS:
                self._add_markup("atom", source)

    def _add_field_character(self, character_type: str, source: str) -> None:
        """Collect a field into one piece of markup, so that no text can move into its code."""
        if character_type != "begin" and not self._field_depth:
            self._add_markup("close" if character_type == "end" else "boundary", source, "field")
            return
        self._field_sources.append(source)
        is_text_field = self._field_code.strip().upper().startswith(_TEXT_FIELDS)
        if character_type == "separate" and self._field_depth == 1 and is_text_field:
            self._end_field("open")
            return
        self._field_depth += (character_type == "begin") - (character_type == "end")
        if not self._field_depth:
            self._end_field("atom")

    def _end_field(self, markup_type: MarkupType) -> None:
        if self._field_sources:
            self._items.append(Markup(markup_type, "".join(self._field_sources), "field"))
        self._field_depth, self._field_code, self._field_sources = 0, "", []
