"""The words of a source sentence: tokens with their spans and original spelling."""

from typing import NamedTuple

import regex

from emt_model.text.language_profile import LanguageProfile
from emt_model.text.letter_case import convert_to_lowercase
from emt_model.text.masking import MASK
from emt_model.text.normalization import Span
from emt_model.text.token_spans import locate_tokens
from emt_model.text.tokenizers import SPACE_TOKEN

_PIECE_PATTERN = regex.compile(f"{MASK}|[^{MASK}]+")
_INTEGER_PATTERN = regex.compile(r"[0-9]+\.?")
_ENGLISH_CLITICS = {
    "&apos;re": "are",
    "&apos;m": "am",
    "&apos;ve": "have",
    "&apos;ll": "will",
    "&apos;d": "would",
    "&apos;t": "not",
}
_ENGLISH_NEGATED_STEMS = {"can": "can", "won": "will", "shan": "shall", "ain": "is"}
_ENGLISH_PRONOUNS = frozenset({"he", "she", "it", "that", "there", "here", "who", "what", "where"})


class Word(NamedTuple):
    token: str
    """What the model reads."""
    span: Span
    text: str
    """The normalized spelling, in its original case."""
    copy_text: str | None = None
    """The text that the translation must contain exactly once, if the word is protected."""


def find_words(text: str, offset: int, profile: LanguageProfile) -> list[Word]:
    """Return the words of the masked `text`, with `offset` added to their spans.

    Each `MASK` is a word by itself, so no tokenizer can split or drop it.
    """
    words = []
    for piece in _PIECE_PATTERN.finditer(text):
        piece_text, piece_start = piece[0], offset + piece.start()
        lowercased = convert_to_lowercase(piece_text, profile.language)
        spaced_text = " ".join(lowercased.split())
        tokens = [MASK] if piece_text == MASK else profile.tokenizer.split_words(spaced_text)
        for token, (start, end) in zip(tokens, locate_tokens(tokens, lowercased), strict=True):
            if token == SPACE_TOKEN and token not in profile.counts:
                continue
            span = Span(piece_start + start, piece_start + end)
            if token[0].isdecimal() and _INTEGER_PATTERN.fullmatch(token):
                words.append(Word(token, span, token, token))
            else:
                words.append(Word(profile.get_usual_spelling(token), span, piece_text[start:end]))
    if profile.language == "en":
        _expand_contractions(words)
    return words


def _expand_contractions(words: list[Word]) -> None:
    """Replace English clitics by full words, which captions use far more often."""
    for index, word in enumerate(words[1:], 1):
        if not word.token.startswith("&apos;"):
            continue
        stem, expansion = words[index - 1].token, _ENGLISH_CLITICS.get(word.token)
        if word.token == "&apos;s" and stem in _ENGLISH_PRONOUNS:
            expansion = "is"
        elif expansion == "not":
            stem = _ENGLISH_NEGATED_STEMS.get(stem, stem.removesuffix("n") or stem)
            words[index - 1] = words[index - 1]._replace(token=stem, text=stem)
        if expansion:
            words[index] = word._replace(token=expansion, text=expansion)
