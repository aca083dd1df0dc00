"""What a trained model knows about the words of one language."""

import html
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

import regex

from emt_model.text.letter_case import capitalize_word
from emt_model.text.locales import find_locale
from emt_model.text.punctuation import is_full_stop
from emt_model.text.spelling import SpellingIndex, remove_optional_marks
from emt_model.text.stemming import Stemmer, get_stemmer
from emt_model.text.subwords import CompoundSplitter
from emt_model.text.tokenizers import get_tokenizer
from emt_model.text.truecasing import WORD_PATTERN, Truecaser
from emt_model.text.vocabulary import FIRST_WORD_ID, Vocabulary

if TYPE_CHECKING:
    from babel import Locale

HEAD_LENGTHS = range(30, 3, -1)
"""In characters. A shorter suffix matches a known word by chance, not as a compound's head."""
MIN_CAPITALIZED_NOUN_RATIO = 0.2
"""Of non-initial running words. It is about 0.3 in German captions and 0.01 in English ones."""
MIN_FULL_STOP_RATIO = 0.02
"""Of all tokens, which is about one in four captions."""


class LanguageProfile:
    """The lookups that the text front end needs, derived from a vocabulary and a truecaser."""

    def __init__(self, language_code: str, vocabulary: Vocabulary, truecaser: Truecaser) -> None:
        self.language_code, self.vocabulary = language_code, vocabulary
        self.tokenizer = get_tokenizer(language_code)
        self.language = self.tokenizer.language
        self.forms = truecaser.build_form_index(self.language)
        """Maps a lowercased word to its usual case."""
        self.counts = dict(
            zip(vocabulary.tokens[FIRST_WORD_ID:], vocabulary.counts[FIRST_WORD_ID:], strict=True)
        )
        """Maps a token to its frequency in the training captions."""

    def get_usual_spelling(self, token: str) -> str:
        """Return the spelling of `token` that the model knows best."""
        token = self._spelling_index.get_usual_spelling(token)
        if token in self.counts:
            return token
        # A format 1 vocabulary stores a word without its initial or final apostrophe.
        stem = token.strip("'‘’")
        return stem if stem in self.counts else remove_optional_marks(token)

    def restore_case(self, token: str) -> str:
        """Return the unescaped `token` in its usual case."""
        if form := self.forms.get(token):
            return form
        text = html.unescape(token)
        return text if text.startswith("'") else WORD_PATTERN.sub(self._restore_word_case, text)

    def find_head_form(self, word: str) -> str:
        """Return the usual form of the longest known suffix of `word`, or an empty string."""
        heads = (word[-length:] for length in HEAD_LENGTHS if length < len(word))
        return next((self.forms[head] for head in heads if head in self.forms), "")

    @cached_property
    def capitalizes_nouns(self) -> bool:
        """Whether the captions capitalize common nouns, as German does."""
        counts = [(form[0].isupper(), self.counts.get(key, 0)) for key, form in self.forms.items()]
        capitalized_count = sum(count for is_capitalized, count in counts if is_capitalized)
        return capitalized_count > MIN_CAPITALIZED_NOUN_RATIO * sum(count for _, count in counts)

    @cached_property
    def total_count(self) -> int:
        """The number of tokens in the training captions, at least 1."""
        return max(1, sum(self.counts.values()))

    @cached_property
    def stem_word(self) -> Stemmer:
        """The stemmer. Without a Snowball algorithm, it removes the captions' frequent suffixes."""
        splitter = self.vocabulary.subwords
        if not isinstance(splitter, CompoundSplitter):
            splitter = CompoundSplitter.learn(Counter(self.counts))
        return get_stemmer(self.language, splitter.suffixes)

    @cached_property
    def character_shares(self) -> dict[str, float]:
        """Maps each character to its relative frequency in the vocabulary."""
        counts = Counter("".join(self.counts))
        total_count = counts.total()
        return {character: count / total_count for character, count in counts.items()}

    @cached_property
    def alphabet(self) -> frozenset[str]:
        """The characters of the vocabulary."""
        return frozenset("".join(self.counts))

    @cached_property
    def full_stop(self) -> str:
        """The most frequent full stop of the captions, or an empty string if they have none."""
        return max(filter(is_full_stop, self.counts), key=self.counts.__getitem__, default="")

    @cached_property
    def ends_with_full_stop(self) -> bool:
        """Whether a substantial share of the captions ends with `full_stop`."""
        return self.counts.get(self.full_stop, 0) > MIN_FULL_STOP_RATIO * self.total_count

    @cached_property
    def locale(self) -> "Locale | None":
        """The CLDR locale, or None if CLDR does not cover the language."""
        return find_locale(self.language_code)

    @cached_property
    def _spelling_index(self) -> SpellingIndex:
        # The truecaser also has the words that the vocabulary stores only as subwords.
        return SpellingIndex(dict.fromkeys(self.forms, 0) | self.counts)

    def _restore_word_case(self, match: regex.Match[str]) -> str:
        word = match[0]
        if form := self.forms.get(word):
            return form
        is_capitalized = self.find_head_form(word)[:1].isupper()
        return capitalize_word(word, self.language) if is_capitalized else word
