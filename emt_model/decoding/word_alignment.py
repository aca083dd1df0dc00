"""The conversion of a hypothesis of subwords into a translation of words."""

from collections.abc import Sequence

from emt_model.decoding.search_tree import Hypothesis
from emt_model.inference.translation import UNALIGNED, Translation
from emt_model.text.normalization import JOINER
from emt_model.text.subwords import join_subwords
from emt_model.text.vocabulary import Tokens, Vocabulary


def segment_with_indices(words: Tokens, vocabulary: Vocabulary) -> list[tuple[int, str]]:
    """Return each subword of `words` with the index of its word."""
    return [
        (index, subword)
        for index, word in enumerate(words)
        for subword in vocabulary.segment_tokens([word])
    ]


def build_translation(
    subwords: list[str], hypothesis: Hypothesis, source_word_indices: Sequence[int]
) -> Translation:
    """Join `subwords`, which spell the tokens of `hypothesis`, into words.

    A word gets the sum of its subwords' log-probabilities and the alignment of its first subword.
    `source_word_indices` maps a source position to its word. The source's EOS has no word.

    >>> hypothesis = Hypothesis([7, 8, 9], -1.0, [-0.5, -0.25, -2.0], [1, 0, 2])
    >>> build_translation(["ro￭", "t", "."], hypothesis, [0, 0])
    Translation(words=['rot', '.'], score=-1.0, log_probs=[-0.75, -2.0], alignment=[0, -1])
    """
    starts = [
        index
        for index, subword in enumerate(subwords)
        if index == 0 or not (subword.startswith(JOINER) or subwords[index - 1].endswith(JOINER))
    ]
    words, log_probs, first_indices = [], [], []
    for start, end in zip(starts, [*starts[1:], len(subwords)], strict=False):
        for word in join_subwords(subwords[start:end]):
            words.append(word)
            log_probs.append(sum(hypothesis.log_probs[start:end]))
            first_indices.append(start)
    if hypothesis.alignment is None:
        return Translation(words, hypothesis.score, log_probs)
    word_by_position = dict(enumerate(source_word_indices))
    alignment = [word_by_position.get(hypothesis.alignment[i], UNALIGNED) for i in first_indices]
    return Translation(words, hypothesis.score, log_probs, alignment)
