"""Translation of a word or a short phrase, which a model of captions expands to a sentence."""

import math
from collections.abc import Callable

from emt_model.inference.translation import Translation, combine_n_best
from emt_model.text.normalization import JOINER
from emt_model.text.segments import MAX_PHRASE_LENGTH, Segment
from emt_model.text.vocabulary import Vocabulary

MAX_EXPANSION_FACTOR = 2
"""A translation of a phrase with more words per source word, plus one, has invented content."""

type WordTranslator = Callable[[str], list[tuple[str, float]]]
"""Returns the (translation, probability) pairs of a source word, best first."""


def limit_expansion(
    translations: list[Translation],
    segment: Segment,
    vocabulary: Vocabulary,
    translate_word: WordTranslator | None,
    n_best: int,
) -> list[Translation]:
    """Return the `translations` of `segment` that do not expand it, or else shorter ones.

    A dictionary, if there is one, translates every single word and every expanded phrase.
    """
    if len(segment.words) > MAX_PHRASE_LENGTH:
        return translations
    subwords = [
        (index, subword)
        for index, word in enumerate(segment.words)
        for subword in vocabulary.segment_tokens([word.token])
        if translate_word is None or JOINER not in subword
    ]
    max_length = MAX_EXPANSION_FACTOR * len(subwords) + 1
    is_short = [sum(any(map(str.isalnum, w)) for w in t.words) <= max_length for t in translations]
    if translate_word and (len(segment.words) == 1 or not is_short[0]):
        n_best_lists = (
            [Translation.from_score([text], math.log(p), index) for text, p in translate_word(word)]
            for index, word in subwords
        )
        return combine_n_best(n_best_lists, n_best)
    return [
        translation if fits else _select_words(translation, len(segment.words))
        for translation, fits in zip(translations, is_short, strict=True)
    ]


def _select_words(translation: Translation, source_count: int) -> Translation:
    """Return the most probable word for each source word, or overall if there is no alignment."""
    words, score, log_probs, alignment = translation
    positions = [position for position, word in enumerate(words) if any(map(str.isalnum, word))]
    positions.sort(key=log_probs.__getitem__)
    best_positions = {alignment[position]: position for position in positions} if alignment else {}
    kept = [best_positions[index] for index in range(source_count) if index in best_positions]
    kept = sorted(kept or positions[-source_count:])
    return Translation(
        [words[position] for position in kept],
        score,
        [log_probs[position] for position in kept],
        alignment and [alignment[position] for position in kept],
    )
