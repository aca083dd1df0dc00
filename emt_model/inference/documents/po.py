"""gettext catalogs and templates. Each empty `msgstr` is filled, and the others are kept."""

import re
from gettext import c2py

from babel import UnknownLocaleError
from babel.messages.plurals import get_plural
from babel.messages.pofile import escape

from emt_model.errors import UserError
from emt_model.inference.documents.markup import (
    TAG_PATTERN,
    Inline,
    Markup,
    extract_markup,
    parse_tag,
    render_inline,
)
from emt_model.inference.documents.paragraphs import translate_paragraphs
from emt_model.inference.documents.plain_text import mark_separators
from emt_model.inference.documents.po_entries import MAX_PLURAL_FORMS, Entry, read_entries
from emt_model.inference.documents.request import DocumentRequest
from emt_model.inference.documents.source import split_line_ending, split_lines
from emt_model.text.languages import match_language

_PLACEHOLDER_PATTERN = re.compile(
    r"%(?:\d+\$|\([^()]*\))?[-+#0']*(?:\d{1,4}|\*)?(?:\.(?:\d+|\*))?(?:hh|ll|[hlLqjzt])?[A-Za-z@%]"
    r"|%\d+|\{\{[^{}]*\}\}|[%$]?\{[^{}]*\}|\{\{|\}\}|\$\w+|&#?\w+;"
)
_ORDERED_PLACEHOLDER_PATTERN = re.compile(r"%[^$(%{]*[A-Za-z@]|\{(?:[:!][^{}]*)?\}")
"""A placeholder without a name or an index, which takes the next argument."""
_ACCELERATOR_PATTERN = re.compile(r"\A[&_](?=[^\W_])")
_PRINTF_FLAGS = {
    f"{name}-format" for name in ("c", "objc", "python", "php", "perl", "javascript", "ruby")
}
_PLURAL_COUNT_PATTERN = re.compile(r"nplurals\s*=\s*(\d{1,2})\b")


def translate_text(text: str, request: DocumentRequest) -> str:
    lines = split_lines(text)
    entries = read_entries(lines, request.file_name)
    line_ending = split_line_ending(lines[0])[1] if lines else ""
    header = next((entry for entry in entries if entry.is_header), None)
    header_text = str(header.message.string) if header else ""
    _check_language(header_text, request)
    plural_forms, singular_index = _get_plural_forms(header_text, request.target)
    entries = [entry for entry in entries if not entry.is_header and not entry.is_translated]
    sources = [_select_sources(entry, plural_forms, singular_index) for entry in entries]
    paragraphs = [_parse_message(source) for forms in sources for source in forms]
    translations = iter(translate_paragraphs(paragraphs, request.translate))
    for entry, forms in zip(entries, sources, strict=True):
        keywords = [f"msgstr[{index}]" for index in range(len(forms))]
        new_lines = [
            f"{keyword} {escape(_render_message(next(translations), source, entry.flags))}"
            for keyword, source in zip(
                keywords if entry.message.pluralizable else ["msgstr"], forms, strict=True
            )
        ]
        _replace_lines(lines, entry.msgstr_indices, (line_ending or "\n").join(new_lines))
    for index in header.msgstr_indices if header else ():
        lines[index] = _fill_header_placeholders(lines[index], request.target)
    return "".join(lines)


def _replace_lines(lines: list[str], indices: range, source: str) -> None:
    """Replace the lines at `indices` with `source`, without changing the index of any other."""
    line_ending = split_line_ending(lines[indices[-1]])[1]
    lines[indices.start : indices.stop] = [source + line_ending] + [""] * (len(indices) - 1)


def _check_language(header_text: str, request: DocumentRequest) -> None:
    match = re.search(r"^Language: *([a-z]{2,3})(?![a-z])", header_text, re.MULTILINE)
    languages = [code.partition("-")[0] for code in (request.source, request.target)]
    if match and not match_language(match[1], languages):
        raise UserError(
            f"{request.file_name} is a catalog for the language {match[1]}, but the target is "
            f"{request.target}. Translate its template (.pot) instead."
        )


def _get_plural_rule(language: str) -> tuple[int, str]:
    """Return the number of plural forms and their C expression, by default those of English."""
    try:
        rule = get_plural(language.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        rule = get_plural("en")
    return rule.num_plurals, rule.plural_expr


def _get_plural_forms(header_text: str, language: str) -> tuple[int, int | None]:
    """Return the number of plural forms, and the index of the singular if there is one."""
    form_count, expression = _get_plural_rule(language)
    singular_index = c2py(expression)(1)  # Babel's expression, never the catalog's
    if (match := _PLURAL_COUNT_PATTERN.search(header_text)) and int(match[1]) != form_count:
        form_count, singular_index = min(max(int(match[1]), 1), MAX_PLURAL_FORMS), 0
    return form_count, singular_index if form_count > 1 else None


def _select_sources(entry: Entry, form_count: int, singular_index: int | None) -> list[str]:
    """Return the source text for each `msgstr` of `entry`."""
    if isinstance(message_id := entry.message.id, str):
        return [message_id]
    return [message_id[index != singular_index] for index in range(form_count)]


def _fill_header_placeholders(line: str, language: str) -> str:
    """Return a line of the header with the values that gettext needs to read the translations."""
    form_count, expression = _get_plural_rule(language)
    line = re.sub(r"charset=(?!(?i:UTF-8))[\w-]+", "charset=UTF-8", line)
    line = re.sub(r"(?<=\")Language: *(?=\\n)", f"Language: {language.replace('-', '_')}", line)
    return line.replace(
        "nplurals=INTEGER; plural=EXPRESSION", f"nplurals={form_count}; plural={expression}"
    )


def _parse_message(text: str) -> Inline:
    inline = extract_markup([text], TAG_PATTERN, _parse_message_tag)
    inline = extract_markup(inline, _PLACEHOLDER_PATTERN, _parse_placeholder)
    if inline and isinstance(inline[0], str):
        inline[:1] = extract_markup(
            inline[:1], _ACCELERATOR_PATTERN, lambda source: Markup("anchor", source)
        )
    return mark_separators(inline)


def _parse_message_tag(source: str) -> Markup:
    """Return the markup for a tag, which keeps its order if it has a placeholder that must."""
    markup = parse_tag(source)
    is_ordered = any(
        _parse_placeholder(placeholder).is_ordered
        for placeholder in _PLACEHOLDER_PATTERN.findall(source)
    )
    return Markup(markup.type, source, markup.name, is_ordered)


def _parse_placeholder(source: str) -> Markup:
    return Markup("atom", source, is_ordered=bool(_ORDERED_PLACEHOLDER_PATTERN.fullmatch(source)))


def _render_message(inline: Inline, source: str, flags: frozenset[str]) -> str:
    """Return `inline` as a string in which no new placeholder or tag has an effect."""
    if (text := render_inline(inline)) == source:
        return text
    replacements = {}
    if flags & _PRINTF_FLAGS:
        replacements["%"] = "%%"
    if "python-brace-format" in flags:
        replacements |= {"{": "{{", "}": "}}"}
    if TAG_PATTERN.search(source):
        replacements["<"] = "&lt;"
    table = str.maketrans(replacements)
    return render_inline(inline, lambda text: text.translate(table))
