"""The choice among a glossary's senses of a term, and between them and the system's own words."""

import math
from collections.abc import Sequence

from emt_model.inference.term_index import Sense, TermMatch
from emt_model.inference.word_lexicon import MIN_TRUSTED_CONFIDENCE, WordLexicon

UNSEEN_COUNT = 0.5
"""The pseudocount of a word that the captions lack."""
FREQUENCY_PRIOR_WEIGHT = 0.1
"""The model's dictionary lists no candidate below this, so the prior only ranks unlisted senses."""
EXTRA_TOKEN_FACTOR = 0.2
"""Reduces a sense's frequency for each further token, since a phrase is rarer than its words."""
MIN_FREQUENCY_RATIO = 0.2
"""A general dictionary's sense that is this much rarer than its source word is a rare sense."""


def select_sense(match: TermMatch, tokens: Sequence[str], lexicon: WordLexicon) -> Sense | None:
    """Return the likeliest translation of the source `tokens`, or None to keep the system's.

    A general dictionary overrides only a content word that the model is unsure of, and only with a
    sense that is about as frequent in the captions.
    """
    senses = match.senses
    if match.is_from_dictionary:
        if lexicon.is_function_word(tokens[0]) or lexicon.is_function_word(tokens[-1]):
            return None
        is_function_word = lexicon.reversed.is_function_word
        senses = [sense for sense in senses if not all(map(is_function_word, sense.tokens))]
        if len(tokens) > 1 or lexicon.is_known(tokens[0]):
            if min(map(lexicon.get_confidence, tokens)) >= MIN_TRUSTED_CONFIDENCE:
                return None
            senses = [
                sense
                for sense in senses
                if _compute_frequency_ratio(sense, tokens, lexicon) >= MIN_FREQUENCY_RATIO
            ]
    return max(senses, key=lambda sense: _score_sense(sense, tokens, lexicon), default=None)


def _score_sense(sense: Sense, tokens: Sequence[str], lexicon: WordLexicon) -> float:
    """Return the dictionary's confidence in both directions, plus a prior from the frequencies."""
    confidence = sum(
        lexicon.get_candidates(token).get(target_token, 0.0)
        + lexicon.reversed.get_candidates(target_token).get(token, 0.0)
        for token in tokens
        for target_token in sense.tokens
    )
    ratio = _compute_frequency_ratio(sense, tokens, lexicon)
    # A sense may be more frequent than the source word, whose synonyms share it.
    prior = ratio if ratio <= 1 else 1 + math.log(ratio) / (1 + math.log(ratio))
    return confidence / len(sense.tokens) + FREQUENCY_PRIOR_WEIGHT * prior / 2


def _compute_frequency_ratio(sense: Sense, tokens: Sequence[str], lexicon: WordLexicon) -> float:
    """Return the estimated frequency of `sense` in the captions, over that of the source."""
    source, target = lexicon.source, lexicon.target
    source_count = min(source.counts.get(token, UNSEEN_COUNT) for token in tokens)
    target_count = min(target.counts.get(token, UNSEEN_COUNT) for token in sense.tokens)
    target_count *= EXTRA_TOKEN_FACTOR ** (len(sense.tokens) - 1)
    return (target_count / target.total_count) / (source_count / source.total_count)
