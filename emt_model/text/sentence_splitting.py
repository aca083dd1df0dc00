"""Splitting of tokenized text into sentences short enough for a model trained on captions."""

import regex

from emt_model.text.vocabulary import Tokens

MAX_SENTENCE_TOKENS = 60
"""Almost no caption is longer, so a model has not learned to translate longer input."""
_SPLIT_SEARCH_RADIUS = 15
"""The distance in tokens from the middle of a long sentence within which to search for a comma.
Both segments then keep at least a quarter of `MAX_SENTENCE_TOKENS`."""

_TERMINATOR_PATTERN = regex.compile(r"\p{Sentence_Terminal}+")
_ATTACHED_TERMINATOR_PATTERN = regex.compile(r"\w\w\w\p{Sentence_Terminal}$")
_CLAUSE_BOUNDARY_PATTERN = regex.compile(r"\p{Terminal_Punctuation}")
_CLOSING_PUNCTUATION_PATTERN = regex.compile(r"&quot;|[\p{Pe}\p{Pf}\p{Terminal_Punctuation}\"]+")


def split_sentences(tokens: Tokens) -> list[Tokens]:
    """Partition `tokens` into sentences, and split any that exceeds `MAX_SENTENCE_TOKENS`.

    The scored corpora have no raw text at this point; `sentence_boundaries` splits raw text.
    Moses leaves a period attached to its word when a lowercase word follows, which is always the
    case in lowercased text. A terminator after three or more letters is therefore detached here.

    >>> split_sentences(["a", "dog.", "a", "st.", "bernard", "!", ")"])
    [['a', 'dog', '.'], ['a', 'st.', 'bernard', '!', ')']]
    """
    sentences: list[Tokens] = []
    is_terminated = True
    for token in tokens:
        if not sentences or (is_terminated and not _CLOSING_PUNCTUATION_PATTERN.fullmatch(token)):
            sentences.append([])
            is_terminated = False
        has_terminator = _ATTACHED_TERMINATOR_PATTERN.search(token)
        sentences[-1] += [token[:-1], token[-1]] if has_terminator else [token]
        is_terminated = is_terminated or bool(_TERMINATOR_PATTERN.fullmatch(sentences[-1][-1]))
    return [segment for sentence in sentences for segment in split_long_sentence(sentence)]


def split_long_sentence(tokens: Tokens) -> list[Tokens]:
    """Bisect `tokens` recursively, at a clause boundary near the middle if there is one."""
    if len(tokens) <= MAX_SENTENCE_TOKENS:
        return [tokens]
    middle = len(tokens) // 2
    candidates = sorted(
        range(middle - _SPLIT_SEARCH_RADIUS, middle + _SPLIT_SEARCH_RADIUS),
        key=lambda index: abs(index - middle),
    )
    split_index = next(
        (index for index in candidates if _CLAUSE_BOUNDARY_PATTERN.fullmatch(tokens[index - 1])),
        middle,
    )
    return split_long_sentence(tokens[:split_index]) + split_long_sentence(tokens[split_index:])
