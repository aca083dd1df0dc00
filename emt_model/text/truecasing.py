"""The usual letter case of each word, learned from captions."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import regex

from emt_model.text.letter_case import convert_to_lowercase
from emt_model.text.normalization import normalize_text
from emt_model.text.scripts import SPACED_WORD_CHARACTER

WORD_PATTERN = regex.compile(rf"{SPACED_WORD_CHARACTER}+(?:-{SPACED_WORD_CHARACTER}+)*")


@dataclass
class Truecaser:
    """A unigram truecaser.

    >>> Truecaser.learn(["Ein Hund ist rot.", "Rot ist der Hund von Meier."]).forms
    {'rot': 'rot', 'ist': 'ist', 'hund': 'Hund'}
    """

    forms: dict[str, str]
    """Maps each lowercased word to its most frequent form in non-initial position."""

    @classmethod
    def learn(cls, captions: Iterable[str]) -> Self:
        """Count the forms in `captions`, excluding the first word of each caption.

        A word that occurs once may identify a person, and is not stored. Neither is a word that
        has no letter case.
        """
        word_counts, form_counts = Counter[str](), Counter[str]()
        for caption in captions:
            caption = normalize_text(caption, decode_entities=True)
            matches = list(WORD_PATTERN.finditer(caption))
            word_counts.update(match[0].lower() for match in matches)
            form_counts.update(match[0] for match in matches[1:])
        return cls(
            {
                form.lower(): form
                for form, _ in reversed(form_counts.most_common())
                if word_counts[form.lower()] > 1 and form.lower() != form.upper()
            }
        )

    def build_form_index(self, language: str) -> dict[str, str]:
        """Return `forms`, keyed by the lowercase of `language`. A lowercase form has priority."""
        forms = sorted(self.forms.values(), key=str.islower)
        return {convert_to_lowercase(form, language): form for form in forms}
