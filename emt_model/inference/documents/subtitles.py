"""SRT and WebVTT subtitles. A sentence that spans lines or cues is translated as one segment."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from emt_model.inference.documents.cues import Cue, read_cues
from emt_model.inference.documents.line_breaks import continues_sentence
from emt_model.inference.documents.markup import (
    Inline,
    Markup,
    extract_markup,
    get_text,
    match_pairs,
    merge_text,
    parse_tag,
    render_inline,
    split_edges,
)
from emt_model.inference.documents.paragraphs import translate_paragraphs
from emt_model.inference.documents.request import DocumentRequest
from emt_model.inference.documents.source import apply_edits, split_line_ending, split_lines

MAX_GAP_SECONDS = 2.0
"""After a longer pause, a cue starts a new sentence even if the last had no final punctuation."""
MAX_CUES_PER_SEGMENT = 6
"""Bounds the drift between text and time in subtitles without punctuation."""

_MARKUP_PATTERNS = {
    "srt": re.compile(r"</?[A-Za-z][^<>]*>|\{(?:\\|[A-Za-z]:|/?[biu](?=\}))[^{}]*\}|[♪♫]+"),
    "vtt": re.compile(r"</?\w[^<>]*>|[♪♫]+"),
}
_SPEAKER_MARK_PATTERN = re.compile(r"\A\s*(?:[-–—](?![-\d])|>>|&gt;&gt;)\s*")
_SRT_SYNTAX_PATTERN = re.compile(r"<(?=[/A-Za-z])|\{(?=\\|/?[A-Za-z][:}])|--(?=>)")
_WORD_JOINER = "\u2060"


@dataclass(frozen=True)
class _Utterance:
    """Consecutive lines of one cue and one speaker, as the three parts of `split_edges`."""

    cue: Cue
    line_indices: list[int]
    starts_speaker: bool
    prefix: Inline
    middle: Inline
    suffix: Inline


def translate_text(text: str, request: DocumentRequest) -> str:
    if not text.strip():
        return text
    lines = split_lines(text)
    offsets = [0, *accumulate(map(len, lines))]
    groups: list[list[_Utterance]] = []
    for cue in read_cues(lines, request):
        for utterance in _read_utterances(cue, lines, request.format_name):
            if groups and _continues_group(groups[-1], utterance):
                groups[-1].append(utterance)
            else:
                groups.append([utterance])
    paragraphs = [_join_utterances(group) for group in groups]
    translations = translate_paragraphs(paragraphs, request.translate)
    escape = _escape_srt if request.format_name == "srt" else _escape_vtt
    edits = []
    for group, paragraph, translation in zip(groups, paragraphs, translations, strict=True):
        if translation is paragraph:
            continue
        parts = _split_at_cue_breaks(translation)
        parts += [parts[-1]] * (len(group) - len(parts))  # Too few words: the last stays visible.
        for utterance, part in zip(group, parts, strict=True):
            first, last = utterance.line_indices[0], utterance.line_indices[-1]
            end = offsets[last] + len(split_line_ending(lines[last])[0])
            inline = merge_text([*utterance.prefix, *part, *utterance.suffix])
            edits.append((offsets[first], end, render_inline(inline, escape)))
    return apply_edits(text, edits)


def _escape_srt(text: str) -> str:
    """SRT has no escapes, so an invisible character interrupts what a player would parse."""
    return _SRT_SYNTAX_PATTERN.sub(rf"\g<0>{_WORD_JOINER}", text)


def _escape_vtt(text: str) -> str:
    return html.escape(text, quote=False)


def _parse_line(line: str, format_name: str) -> tuple[Inline, bool]:
    """Return the content of `line`, and whether it marks a change of speaker."""
    inline = extract_markup([line], _MARKUP_PATTERNS[format_name], parse_tag)
    starts_speaker = any(isinstance(item, Markup) and item.name == "v" for item in inline)
    for index, item in enumerate(inline):
        if isinstance(item, str):
            if match := _SPEAKER_MARK_PATTERN.match(item):
                inline[index : index + 1] = [Markup("anchor", match[0]), item[match.end() :]]
                starts_speaker = True
            break
    if format_name == "vtt":
        inline = [html.unescape(item) if isinstance(item, str) else item for item in inline]
    return inline, starts_speaker


def _read_utterances(cue: Cue, lines: list[str], format_name: str) -> Iterator[_Utterance]:
    utterances: list[tuple[list[int], bool, Inline]] = []
    previous_text = ""
    for index in cue.line_indices:
        inline, starts_speaker = _parse_line(split_line_ending(lines[index])[0], format_name)
        text = get_text(inline).strip()
        is_sound_boundary = previous_text.endswith("]") or text.startswith("[")
        if previous_text and text and not starts_speaker and not is_sound_boundary:
            line_indices, _, items = utterances[-1]
            line_indices.append(index)
            items += [Markup("soft_break", split_line_ending(lines[index - 1])[1]), *inline]
        elif text:
            utterances.append(([index], starts_speaker, inline))
        previous_text = text
    for line_indices, starts_speaker, items in utterances:
        yield _Utterance(cue, line_indices, starts_speaker, *split_edges(items))


def _continues_group(group: list[_Utterance], utterance: _Utterance) -> bool:
    """Return whether `utterance` continues the sentence that ends `group`."""
    previous = group[-1]
    voices = [
        [item.source for item in member.prefix if isinstance(item, Markup) and item.name == "v"]
        for member in (group[0], utterance)
    ]
    return (
        len(group) < MAX_CUES_PER_SEGMENT
        and previous.cue.start_time < utterance.cue.start_time
        and utterance.cue.start_time - previous.cue.end_time <= MAX_GAP_SECONDS
        and (not utterance.starts_speaker or voices[0] == voices[1] != [])
        and not _is_bound_to_cue(previous.middle)
        and not _is_bound_to_cue(utterance.middle)
        and continues_sentence(
            get_text(previous.middle), get_text(utterance.middle), allow_capital=True
        )
    )


def _is_bound_to_cue(inline: Inline) -> bool:
    """Return whether `inline` has markup that must not move to another cue, such as a timestamp."""
    partners = match_pairs(inline)
    return any(
        isinstance(item, Markup) and item.type != "soft_break" and index not in partners
        for index, item in enumerate(inline)
    )


def _join_utterances(group: list[_Utterance]) -> Inline:
    inline = list(group[0].middle)
    for utterance in group[1:]:
        inline += [Markup("soft_break", "", name="cue"), *utterance.middle]
    return inline


def _split_at_cue_breaks(inline: Inline) -> list[Inline]:
    """Return the content for each cue. A pair that spans cues is closed and opened again."""
    partners = match_pairs(inline)
    parts: list[Inline] = [[]]
    open_indices: list[int] = []
    for index, item in enumerate(inline):
        if isinstance(item, Markup) and (item.type, item.name) == ("soft_break", "cue"):
            parts[-1] += [inline[partners[open_index]] for open_index in reversed(open_indices)]
            parts.append([inline[open_index] for open_index in open_indices])
            continue
        parts[-1].append(item)
        if partners.get(index, index) > index:
            open_indices.append(index)
        elif index in partners:
            open_indices.pop()
    return parts
