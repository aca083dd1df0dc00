"""The cues of an SRT or WebVTT file, with their positions in the source."""

import re
from dataclasses import dataclass

import webvtt

from emt_model.errors import UserError
from emt_model.inference.documents.request import DocumentRequest

_TIMING_PATTERN = re.compile(r"\s*\d+:\d[\d:.,]*\s*-->")
_BROKEN_TIMING_PATTERN = re.compile(r"\s*\d+:\d+:\d[\d.,:]*\s*[-–—=]+\s*>")
_SRT_TIMESTAMP_PATTERN = re.compile(r"\b(\d{1,3}):(\d\d?):(\d\d?)(?:[.,:](\d+))?")
_EXPECTED_START = {
    "srt": "a cue number and a timing line such as 00:00:01,000 --> 00:00:02,000",
    "vtt": "the line WEBVTT",
}


@dataclass(frozen=True)
class Cue:
    """A cue's times in seconds, and the indices of the lines that hold its text."""

    start_time: float
    end_time: float
    line_indices: range


def read_cues(lines: list[str], request: DocumentRequest) -> list[Cue]:
    """Return the cues with text in `lines`. Raise `UserError` for a malformed block."""
    is_srt = request.format_name == "srt"
    try:
        document = webvtt.from_buffer(
            _normalize_srt(lines) if is_srt else lines, format=request.format_name
        )
    except webvtt.WebVTTError as error:
        line_number = next(number for number, line in enumerate(lines, 1) if line.strip())
        raise UserError(
            f"{request.file_name}, line {line_number}: the format {request.format_name} must "
            f"start with {_EXPECTED_START[request.format_name]}."
        ) from error
    skipped_indices: set[int] = set()
    for issue in document.parse_issues:
        if not issue.message.startswith("Cue without text"):
            raise _build_error(request, lines, issue.line - 1, len(issue.lines))
        skipped_indices.add(_find_timing_line(lines, issue.line - 1))
    # The parser reports no positions, but its captions are in the order of their timing lines.
    timing_indices = [index for index, line in enumerate(lines) if _TIMING_PATTERN.match(line)]
    if is_srt:
        _check_srt_timing_lines(lines, request)
    captions = iter(document.captions)
    cues = []
    for index, next_index in zip(timing_indices, [*timing_indices[1:], len(lines)], strict=False):
        if index in skipped_indices:
            continue
        if (caption := next(captions, None)) is None:
            raise _build_error(request, lines, index)
        end = _find_srt_text_end(lines, next_index) if is_srt else index + 1 + len(caption.lines)
        start_time, end_time = (
            time.in_milliseconds() / 1000 for time in (caption.start_time, caption.end_time)
        )
        cues.append(Cue(start_time, end_time, range(index + 1, end)))
    return cues


def _normalize_srt(lines: list[str]) -> list[str]:
    """Return `lines` with the timestamps that players accept in the form that the parser does."""
    return [
        _SRT_TIMESTAMP_PATTERN.sub(_format_srt_timestamp, line).lstrip()
        if _TIMING_PATTERN.match(line)
        else line
        for line in lines
    ]


def _format_srt_timestamp(match: re.Match[str]) -> str:
    hours, minutes, seconds, fraction = match.groups("")
    return f"{hours:0>2}:{minutes:0>2}:{seconds:0>2},{fraction:0<3.3}"


def _find_timing_line(lines: list[str], start: int) -> int:
    return next(index for index in range(start, len(lines)) if "-->" in lines[index])


def _find_srt_text_end(lines: list[str], next_timing_index: int) -> int:
    """Return the index of the next cue's first line, which is its number if it has one."""
    if next_timing_index < len(lines) and lines[next_timing_index - 1].strip().isdigit():
        return next_timing_index - 1
    return next_timing_index


def _check_srt_timing_lines(lines: list[str], request: DocumentRequest) -> None:
    """Refuse a timing line that the parser would read as the text of the preceding cue."""
    for index, line in enumerate(lines):
        if _BROKEN_TIMING_PATTERN.match(line):
            previous_line = lines[index - 1].strip()
            if not _TIMING_PATTERN.match(line) or (previous_line and not previous_line.isdigit()):
                raise _build_error(request, lines, index)


def _build_error(
    request: DocumentRequest, lines: list[str], start: int, line_count: int = 1
) -> UserError:
    excerpt = "".join(lines[start : start + min(line_count, 2)]).strip()[:80]
    return UserError(
        f"{request.file_name}, line {start + 1}: {excerpt!r} does not start a valid cue. A cue "
        "needs an empty line before it, and a timing line of the form START --> END."
    )
