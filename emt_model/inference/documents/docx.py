"""Word documents: the body, tables, text boxes, headers, footers, footnotes and endnotes."""

from collections.abc import Iterator
from itertools import groupby

from emt_model.inference.documents.docx_runs import CONTAINER_ELEMENTS, RunSequence
from emt_model.inference.documents.office_package import OfficePackage
from emt_model.inference.documents.paragraphs import translate_paragraphs
from emt_model.inference.documents.request import DocumentRequest
from emt_model.inference.documents.source import apply_edits
from emt_model.inference.documents.xml_elements import Element

_SECONDARY_CONTENT_TYPES = ("header", "footer", "footnotes", "endnotes")


def translate_archive(content: bytes, request: DocumentRequest) -> bytes:
    package = OfficePackage(content, request)
    part_names = package.find_parts(["document.main"], is_required=True)
    part_names += package.find_parts(_SECONDARY_CONTENT_TYPES)
    sources = {name: package.read_xml(name) for name in part_names}
    sequences = {
        name: [
            sequence
            for paragraph in package.iterate_elements(name, source, ["p"])
            for sequence in _find_run_sequences(paragraph, source)
        ]
        for name, source in sources.items()
    }
    paragraphs = [sequence.inline for part in sequences.values() for sequence in part]
    translations = iter(translate_paragraphs(paragraphs, request.translate))
    new_sources = {}
    for name, source in sources.items():
        edits = [
            (sequence.start, sequence.end, sequence.render_xml(translation))
            for sequence in sequences[name]
            if (translation := next(translations)) is not sequence.inline
        ]
        if edits:
            new_sources[name] = apply_edits(source, edits)
    return package.replace_parts(new_sources)


def _find_run_sequences(element: Element, source: bytes) -> Iterator[RunSequence]:
    """Yield the content of the paragraphs in `element`. A text box interrupts its paragraph."""
    children = [child for child in element.children if child.name != "pPr"]
    for has_paragraph, group in groupby(children, key=_contains_paragraph):
        if has_paragraph:
            for child in group:
                yield from _find_run_sequences(child, source)
        elif element.name == "p" or element.name in CONTAINER_ELEMENTS:
            yield RunSequence(list(group), source)


def _contains_paragraph(element: Element) -> bool:
    return element.name == "p" or any(map(_contains_paragraph, element.children))
