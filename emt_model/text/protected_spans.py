"""Detection of the spans that are copied instead of translated.

Matching takes linear time: each repetition is bounded, or starts only at the beginning of a run,
or stops at the character that would start the next attempt.
"""

from collections.abc import Iterator

import regex

from emt_model.text.scripts import IDEOGRAPHIC, SPACED_WORD_CHARACTER

MAX_WORD_LENGTH = 100
"""In characters. A longer run of letters is data, not a word."""

_W = SPACED_WORD_CHARACTER
_URL_TAIL = (
    rf"(?:[^\s<>\"“”„«»(){IDEOGRAPHIC[1:-1]}\p{{Extended_Pictographic}}]|\([^\s()<>]*+\)"
    rf"|(?<=[/=])(?:(?=\w){IDEOGRAPHIC})++)*(?<![.,;:!?'‘’\]…*،؟।])"
)
_EMAIL_ADDRESS = rf"(?<!{_W})(?:{_W}|[.+%-]){{1,64}}+@(?:{_W}|-)++(?:\.(?:{_W}|-)++)*+"
_EMOJI = (
    r"(?:(?:[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}]"
    r"|[0-9#*]\ufe0f?\u20e3)[\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]*+)++"
)
_TAG = r"</?[A-Za-z][\w:.-]*+(?:\s[^<>]*+|/)?>|<[!?][^<>]*+>"
_LITERALS = (
    r"<(?:https?://|[\w.+-]++@)[^\s<>]++>",
    rf"(?<![A-Za-z0-9])(?:[A-Za-z]{{2,12}}://|(?i:www)\.|mailto:)(?=[\w/\[]){_URL_TAIL}",
    _EMAIL_ADDRESS,
    # A domain name or a file name.
    rf"(?<!{_W}|[.-])(?:(?:{_W}|-){{1,63}}+\.){{1,8}}[a-z][a-z0-9]{{1,3}}(?!{_W})(?:(?=[/:]\w){_URL_TAIL})?",
    # A file system path.
    rf"(?<!\S)(?:[~.]{{0,2}}/|[A-Za-z]:\\)(?=\w){_URL_TAIL}",
    # Format strings, template variables and code.
    r"(?<!\d)%(?:\d{1,3}\$|\(\w++\))?[-+#]?\d{0,3}(?:\.\d{1,3})?l{0,2}[sdifuxXgecr@]|(?<!\d)%\d++",
    r"[$%#]?\{(?:[^{}]|\{[^{}]*+\})*+\}|\$[A-Za-z_][A-Za-z0-9_]*+|`[^`]++`|\\[nrt]",
    # Hashtags, mentions, identifiers, and names such as AT&T and C++.
    rf"(?<!{_W})(?:(?<!&)[#@]{_W}++|(?=[^\W_]{{1,64}}+_+[^\W_]){_W}++|[A-Z](?:\+\+|#)(?!{_W}))",
    rf"(?<!{_W}){_W}++(?:&(?:amp;)?{_W}++(?!;))++|&(?:amp|lt|gt|#0*(?:38|60|62));",
    rf"(?<!{_W}){_W}{{{MAX_WORD_LENGTH},}}|\ufffc",
)
_SPACE_GROUPED_DIGITS = r"\d{1,3}(?: \d{3}(?!\d))++|"
_PLAIN_NUMBER_PATTERN = regex.compile(r"[0-9]++(?:-\p{L}++)*+")
_CANDIDATE_PATTERN = regex.compile(rf"[^\p{{L}}\p{{M}} ,.'’。，、-]|\.\w|\w{{{MAX_WORD_LENGTH}}}")
"""Text with no match has no protected span."""


def _compile_pattern(grouped_digits: str) -> regex.Pattern[str]:
    number = (
        rf"(?<!{_W}|&#|&#x)(?:(?<!\S)[-+−])?\p{{Sc}}?[A-Za-z]{{0,3}}(?:{grouped_digits}\d++)"
        r"(?:[-–:/.,'’٫٬\u00a0\u202f×xT]\d++)*+"
        r"(?:[%‰°²³\p{Sc}\d]|[-/]?[\p{Latin}µΩ]++)*+"
    )
    return regex.compile(
        f"(?P<tag>{_TAG})|(?P<emoji>{_EMOJI})|(?P<literal>{'|'.join(_LITERALS)})|(?P<number>{number})"
    )


_PATTERNS = {False: _compile_pattern(""), True: _compile_pattern(_SPACE_GROUPED_DIGITS)}


def find_protected_spans(text: str, *, spaced_digits: bool = False) -> Iterator[regex.Match[str]]:
    """Yield a match for each span. Its `lastgroup` is `tag`, `emoji`, `literal` or `number`.

    With `spaced_digits`, `1 000` is one number. A plain integer is a token by itself, as it is in
    the training captions, and is not yielded.

    >>> [match[0] for match in find_protected_spans("Ask a@b.org for 3 <i>%s</i> at 9:30.")]
    ['a@b.org', '<i>', '%s', '</i>', '9:30']
    """
    if _CANDIDATE_PATTERN.search(text):
        for match in _PATTERNS[spaced_digits].finditer(text):
            if not _PLAIN_NUMBER_PATTERN.fullmatch(match[0]):
                yield match
