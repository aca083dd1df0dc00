"""A glossary's senses in place of the induced translations that nothing supports.

Self-learning and alignment find a translation for every frequent word, even if the other language's
captions never mention its meaning. If they name no colors, "blue" is matched with a function word.
"""

import numpy as np
import scipy.sparse as sp

from emt_model.text.vocabulary import Vocabulary

CERTAIN_GLOSSARY_SCORE = 0.4
"""A weaker link, such as a shared root or a word of a phrase, counts in proportion."""
CERTAIN_BACKWARD_PROBABILITY = 0.25
"""A candidate that translates back with this probability needs no link. Glossaries omit most
translations of function words."""
SUFFICIENT_SUPPORT = 0.9
"""A word whose supported candidates have this probability is unchanged."""
SENSE_TEMPERATURE, SENSE_COUNT_EXPONENT = 0.1, 0.7
"""A sense's weight grows with its link's score, and with its count in the captions."""


def mix_glossary_senses(
    forward: sp.sparray,
    backward: sp.sparray,
    prior: sp.sparray,
    glossary_scores: sp.sparray,
    source: Vocabulary,
    target: Vocabulary,
) -> sp.csr_array:
    """Return `forward`, with the senses of each caption word as far as its candidates lack support.

    All matrices are (source tokens, target tokens). `forward` and `backward` are the translation
    probabilities of the two directions. `prior` is `forward` before word alignment, and selects
    among the senses.
    """
    certainties = (glossary_scores / CERTAIN_GLOSSARY_SCORE).minimum(1)
    support = certainties.maximum((backward / CERTAIN_BACKWARD_PROBABILITY).minimum(1))
    deficits = (1 - (forward * support).sum(1) / SUFFICIENT_SUPPORT).clip(min=0)
    deficits *= np.array(source.counts) > 0

    senses = certainties * prior
    senses += certainties * _weight_senses(glossary_scores, target) * (1 - senses.sum(1))[:, None]
    sense_shares = (deficits * senses.sum(1))[:, None]
    return sp.csr_array(senses * sense_shares + forward * (1 - sense_shares))


def _weight_senses(glossary_scores: sp.sparray, target: Vocabulary) -> sp.coo_array:
    """Return the distribution of each source token over its links."""
    links = sp.coo_array(glossary_scores)
    count_weights = (np.array(target.counts)[links.col] + 1) ** SENSE_COUNT_EXPONENT
    weights = np.exp(links.data / SENSE_TEMPERATURE) * count_weights
    shares = weights / np.bincount(links.row, weights)[links.row]
    return sp.coo_array((shares, links.coords), links.shape)
