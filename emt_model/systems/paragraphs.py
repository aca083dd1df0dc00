"""Translation of tokenized paragraphs, one sentence at a time."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, chain

from emt_model.inference.translation import Translation, combine_n_best
from emt_model.text.sentence_splitting import split_sentences
from emt_model.text.vocabulary import Tokens


def translate_by_sentence(
    paragraphs: Sequence[Tokens],
    translate_sentences: Callable[[list[Tokens], list[int]], list[list[Translation]]],
    n_best: int,
    keep_unsplit: bool,
) -> list[list[Translation]]:
    """Return up to `n_best` translations of each paragraph, aligned to the paragraph's tokens.

    `translate_sentences` is called once, with all sentences and the index of each one's paragraph.
    With `keep_unsplit`, each non-empty paragraph is one sentence.
    """
    sentence_groups = [
        [paragraph] if paragraph and keep_unsplit else split_sentences(paragraph)
        for paragraph in paragraphs
    ]
    sentences = list(chain.from_iterable(sentence_groups))
    paragraph_indices = [index for index, group in enumerate(sentence_groups) for _ in group]
    n_best_lists = iter(translate_sentences(sentences, paragraph_indices) if sentences else [])
    return [
        combine_n_best(
            (
                [translation.remap_alignment(indices) for translation in next(n_best_lists)]
                for indices in _find_token_indices(paragraph, group)
            ),
            n_best,
        )
        for paragraph, group in zip(paragraphs, sentence_groups, strict=True)
    ]


def _find_token_indices(paragraph: Tokens, sentences: list[Tokens]) -> list[list[int]]:
    """Return the index in `paragraph` of each token of its `sentences`, which may split tokens.

    >>> _find_token_indices(["a", "dog.", "no"], [["a", "dog", "."], ["no"]])
    [[0, 1, 1], [2]]
    """
    end_offsets = list(accumulate(map(len, paragraph)))
    start_offsets = accumulate(map(len, chain.from_iterable(sentences)), initial=0)
    return [
        [bisect_right(end_offsets, next(start_offsets)) for _ in tokens] for tokens in sentences
    ]
