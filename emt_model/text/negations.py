"""The negation words of common languages, which captions contain too rarely to teach.

Only the text front end reads negations.json. No system is trained with it. The list is
model-written, and omits words that often have another meaning, such as Spanish "nada" (swims).
"""

from collections.abc import Sequence
from pathlib import Path

from emt_model.files import read_json
from emt_model.text.language_profile import LanguageProfile

_WORDS_PATH = Path(__file__).with_name("negations.json")
"""Maps a language and a type, named by its English word, to words. The default word is first."""
_SUBSTITUTE_TYPES = {"no": "without", "nobody": "no", "nothing": "no"}
"""For a language that lacks a type. If it lacks the substitute too, the type becomes "not"."""
_CONCORD_LANGUAGES = frozenset({"cs", "es", "it", "pl", "pt", "ru", "tr", "uk"})
"""In these, "not" and a word such as "never" are one negation together."""
MAX_CONCORD_DISTANCE = 3
"""In words. A more distant "not" probably negates another clause."""
_NON_NEGATING_BIGRAMS = frozenset((article, "pas") for article in ("un", "le", "les", "des", "de"))
"""After an article, French "pas" is the noun "step"."""


class NegationWords:
    """The negation words of one language. It has none if the list does not cover the language."""

    def __init__(self, profile: LanguageProfile) -> None:
        self._has_concord = profile.language in _CONCORD_LANGUAGES
        self._words: dict[str, list[str]] = {
            negation_type: list(map(profile.get_usual_spelling, words))
            for negation_type, words in read_json(_WORDS_PATH).get(profile.language, {}).items()
        }
        self._types = {word: name for name, words in self._words.items() for word in words}
        self.tokens = frozenset(self._types)

    def find_negations(self, tokens: Sequence[str]) -> dict[int, str | None]:
        """Map the index of each negation to its type, or to None if it only agrees with another."""
        types = {
            index: self._types[token]
            for index, (previous, token) in enumerate(zip(["", *tokens], tokens, strict=False))
            if token in self._types and (previous, token) not in _NON_NEGATING_BIGRAMS
        }
        concord_indices = {
            neighbor
            for index, name in types.items()
            if self._has_concord and name not in ("not", "without")
            for neighbor in range(index - MAX_CONCORD_DISTANCE, index + MAX_CONCORD_DISTANCE + 1)
        }
        return {
            index: None if name == "not" and index in concord_indices else name
            for index, name in types.items()
        }

    def get_word(self, negation_type: str) -> str | None:
        """Return the word that is closest to `negation_type`, if the language is covered."""
        names = negation_type, _SUBSTITUTE_TYPES.get(negation_type), "not"
        return next((self._words[name][0] for name in names if name in self._words), None)
