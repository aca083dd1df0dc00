"""The positions of tokens in the text that they came from, or that they are joined into."""

import html

from emt_model.text.normalization import Span
from emt_model.text.tokenizers import SPACE_TOKEN, Tokenizer


def locate_tokens(tokens: list[str], text: str) -> list[Span]:
    """Return the span of each of `tokens` in the lowercased `text`, in ascending order.

    A tokenizer may replace or reorder punctuation, but it preserves letters and digits.

    >>> [tuple(span) for span in locate_tokens(["it", "&apos;s", "-", "ok"], "it’s – ok")]
    [(0, 2), (3, 4), (5, 6), (7, 9)]
    """
    spans, end, length = [], 0, len(text)
    for token in tokens:
        start, surface = end, html.unescape(token)
        while start < length and text[start] == " ":
            start += 1
        if token == SPACE_TOKEN and start > end:
            start, end = end, start
        elif text.startswith(surface, start):
            end = start + len(surface)
        elif remaining_count := sum(map(str.isalnum, surface)):
            while start < length and not text[start].isalnum():
                start += 1
            end = start
            while end < length and remaining_count:
                remaining_count -= text[end].isalnum()
                end += 1
        else:
            end = start + (start < length and not text[start].isalnum())
        spans.append(Span(start, end))
    return spans


def compute_separators(tokens: list[str], tokenizer: Tokenizer) -> list[str]:
    """Return the space or empty string that precedes each of `tokens` in detokenized text."""
    text = tokenizer.detokenize(tokens)
    return [
        " " if start and text[start - 1] == " " and token != SPACE_TOKEN else ""
        for token, (start, _) in zip(tokens, locate_tokens(tokens, text), strict=True)
    ]
