"""Detection of a text's language among those of a model, from its vocabularies."""

import math
from collections.abc import Sequence

from emt_model.text.language_profile import LanguageProfile

MAX_DETECTION_CHARACTERS = 2000
"""A longer text is judged by its beginning."""
UNKNOWN_WORD_PROBABILITY = 0.02
UNKNOWN_CHARACTER_PROBABILITY = 1e-6
MIN_COVERAGE = 0.25
"""The factor of the confidence of a text that has no known word, but a plausible spelling."""


def detect_language(text: str, profiles: Sequence[LanguageProfile]) -> list[tuple[str, float]]:
    """Return each language code with a confidence from 0 to 1, best first.

    The confidence is the posterior of a unigram model that backs off to characters, reduced by the
    share of unknown words, so that text in another language scores low in all of `profiles`.
    """
    text = text[:MAX_DETECTION_CHARACTERS]
    scores = [_score_text(text, profile) for profile in profiles]
    max_log_likelihood = max(log_likelihood for log_likelihood, _ in scores)
    likelihoods = [math.exp(log_likelihood - max_log_likelihood) for log_likelihood, _ in scores]
    confidences = [
        (profile.language_code, likelihood / sum(likelihoods) * coverage)
        for profile, likelihood, (_, coverage) in zip(profiles, likelihoods, scores, strict=True)
    ]
    return sorted(confidences, key=lambda entry: -entry[1])


def _score_text(text: str, profile: LanguageProfile) -> tuple[float, float]:
    """Return the log-likelihood of `text`, and the factor by which its confidence is reduced."""
    tokens = map(profile.get_usual_spelling, profile.tokenizer.tokenize(text))
    words = [token for token in tokens if token[0].isalpha()]
    log_likelihood, known_count = 0.0, 0
    for word in words:
        if count := profile.counts.get(word):
            log_likelihood += math.log(count / profile.total_count)
            known_count += 1
        else:
            log_likelihood += math.log(UNKNOWN_WORD_PROBABILITY) + sum(
                math.log(profile.character_shares.get(character, UNKNOWN_CHARACTER_PROBABILITY))
                for character in word
            )
    coverage = MIN_COVERAGE + (1 - MIN_COVERAGE) * known_count / len(words) if words else 0.0
    return log_likelihood, coverage
