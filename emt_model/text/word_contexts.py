"""Short usage examples of frequent words, which a model can store without storing a caption."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from emt_model.text.vocabulary import Tokens

MAX_WORD_COUNT = 3000
"""Per language. A rarer word is seldom suggested as a term."""
CONTEXT_LENGTHS = 3, 4, 5
"""In tokens, including the word itself."""
MIN_CONTEXT_COUNT = 2
"""In distinct captions, so that no stored phrase comes from one caption alone."""
MAX_SAMPLED_CAPTION_COUNT = 30_000
"""Bounds the time and memory of counting n-grams."""


def build_word_contexts(sentences: Sequence[Tokens]) -> dict[str, str]:
    """Map each frequent word to its longest recurring phrase, as space-separated tokens.

    No phrase is a whole sentence, with or without its final punctuation.

    >>> build_word_contexts([[*"abcde"], [*"xbcdy"]])
    {'b': 'b c d', 'c': 'b c d', 'd': 'b c d'}
    """
    captions = dict.fromkeys(
        tuple(tokens if not tokens or tokens[-1].isalnum() else tokens[:-1]) for tokens in sentences
    )
    sample = list(islice(captions, MAX_SAMPLED_CAPTION_COUNT))
    word_counts = Counter(token for tokens in sample for token in tokens if token.isalpha())
    frequent_words = dict(word_counts.most_common(MAX_WORD_COUNT))
    contexts: dict[str, str] = {}
    for length in reversed(CONTEXT_LENGTHS):
        phrase_counts = Counter(
            phrase
            for tokens in sample
            for phrase in dict.fromkeys(
                tokens[start : start + length] for start in range(len(tokens) - length + 1)
            )
        )
        for phrase, count in phrase_counts.most_common():
            if count < MIN_CONTEXT_COUNT:
                break
            if phrase not in captions:
                for word in filter(frequent_words.__contains__, phrase):
                    contexts.setdefault(word, " ".join(phrase))
    return contexts
