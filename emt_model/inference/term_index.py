"""The lookup of source words and phrases in one glossary table."""

import html
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import regex

from emt_model.data.glossary_table import GlossaryTable
from emt_model.inference.word_lexicon import MIN_TRUSTED_CONFIDENCE, WordLexicon
from emt_model.text.language_profile import LanguageProfile
from emt_model.text.normalization import normalize_text
from emt_model.text.source_words import Word
from emt_model.text.term_keys import build_term_key, build_term_keys

MAX_TERM_LENGTH = 12
"""In words. A longer text is a sentence, which belongs in `data.parallel`."""
MAX_DICTIONARY_TERM_LENGTH = 3
"""In words. In a general dictionary, a longer text is an explanation."""

_FINAL_MARKS = "!?！？؟"
_SENSE_SEPARATOR_PATTERN = regex.compile(r"[;；؛]")
_ANNOTATION_PATTERN = regex.compile(r"\([^()]*\)|\[[^\[\]]*\]|（[^（）]*）")
_is_plain_text = regex.compile(r"[\p{L}\p{M}]+(?:[ '’-][\p{L}\p{M}]+)*").fullmatch


class Sense(NamedTuple):
    """One translation of a term."""

    text: str
    tokens: list[str]
    """In the spelling of the model's vocabulary."""


class TermMatch(NamedTuple):
    indices: range
    """Of the source words."""
    senses: list[Sense]
    is_exact: bool
    """False if the source has an inflected form of the term."""
    is_from_dictionary: bool


class TermIndex:
    """The terms of `table` in the direction of `lexicon`. A row is tokenized only if it matches."""

    def __init__(self, table: GlossaryTable, lexicon: WordLexicon) -> None:
        self._lexicon, self._source, self._target = lexicon, lexicon.source, lexicon.target
        pairs = table.list_pairs(lexicon.direction)
        if table.has_exported_rows:
            entries = {
                (html.unescape(word), html.unescape(translation))
                for word, candidates in lexicon.table.items()
                for translation, _ in candidates
            }
            pairs = [pair for pair in pairs if pair not in entries]
        self.is_dictionary = not table.has_exported_rows and table.is_general_dictionary
        self._pairs = pairs
        self._rows: dict[str, list[int]] = defaultdict(list)
        for row, key in enumerate(build_term_keys([t for t, _ in pairs], self._source.language)):
            self._rows[key.rstrip(_FINAL_MARKS)].append(row)
        self._rows.pop("", None)
        self._max_length = MAX_DICTIONARY_TERM_LENGTH if self.is_dictionary else MAX_TERM_LENGTH
        self._senses: dict[int, list[Sense]] = {}

    def find_matches(self, words: Sequence[Word], line: str) -> list[TermMatch]:
        """Return every term among `words` of the raw `line`. The matches may overlap."""
        ranges = [
            range(start, stop)
            for start in range(len(words))
            for stop in range(start + 1, min(start + self._max_length, len(words)) + 1)
        ]
        texts = [word.copy_text or word.text for word in words]
        language = self._source.language
        keys = build_term_keys([" ".join(texts[r.start : r.stop]) for r in ranges], language)
        # The raw text still has the contractions and quotation marks that `words` lack.
        spans = ((words[r[0]].span.start, words[r[-1]].span.end) for r in ranges)
        raw_keys = build_term_keys([line[start:end] for start, end in spans], language)
        matches = []
        for indices, key, raw_key in zip(ranges, keys, raw_keys, strict=True):
            rows = self._rows.get(key) or self._rows.get(raw_key, [])
            is_exact, name = bool(rows), words[indices[0]].copy_text
            if name and not self._source.capitalizes_nouns:
                rows = [r for r in rows if not self.is_dictionary or self._pairs[r][0] == name]
            elif self.is_dictionary or not rows:
                # A dictionary lists most senses of an inflected form under its lemma.
                rows = rows + self._find_lemma_rows(key)
            if senses := self._get_senses(rows):
                matches.append(TermMatch(indices, senses, is_exact, self.is_dictionary))
        return matches

    def list_senses(self, term: str) -> list[Sense]:
        """Return the translations of the raw `term`, or else of its lemma."""
        key = build_term_key(term, self._source.language)
        return self._get_senses(self._rows.get(key) or self._find_lemma_rows(key))

    def _find_lemma_rows(self, key: str) -> list[int]:
        """Return the rows of the shortest term that has the stems of `key`, but is not `key`."""
        if " " in key and self.is_dictionary:
            return []
        stem = _stem_key(key, self._source)
        if (lemma := stem if stem in self._rows else self._lemmas.get(stem)) is None:
            return []
        if len(lemma) >= len(key):
            # It may be a lemma with an ending, as German "sitzen" is, or another inflected form.
            is_trusted = self._lexicon.get_confidence(key) >= MIN_TRUSTED_CONFIDENCE
            if (
                key in (lemma, stem)
                or len(lemma) > len(key) + 1
                or (is_trusted and not self.is_dictionary)
            ):
                return []
        return self._rows[lemma]

    @cached_property
    def _lemmas(self) -> dict[str, str]:
        """Maps the stems of a key to the shortest key that has them."""
        keys = (key for key in self._rows if not (self.is_dictionary and " " in key))
        return {_stem_key(key, self._source): key for key in sorted(keys, key=len, reverse=True)}

    def _get_senses(self, rows: list[int]) -> list[Sense]:
        for row in rows:
            if row not in self._senses:
                self._senses[row] = self._parse_senses(*self._pairs[row])
        senses = {sense.text.lower(): sense for row in rows for sense in self._senses[row]}
        return list(senses.values())

    def _parse_senses(self, term: str, translation: str) -> list[Sense]:
        if self.is_dictionary:
            translation = _ANNOTATION_PATTERN.sub("", translation)
        texts = [translation]
        if not _SENSE_SEPARATOR_PATTERN.search(term):
            texts = _SENSE_SEPARATOR_PATTERN.split(translation)
        senses = []
        for text in map(normalize_text, texts):
            if term[-1] in f".。{_FINAL_MARKS}":  # The source's own final mark is restored later.
                text = text.rstrip(f".。{_FINAL_MARKS} ")
            tokens = list(
                map(self._target.get_usual_spelling, self._target.tokenizer.tokenize(text))
            )
            is_noise = len(tokens) > MAX_DICTIONARY_TERM_LENGTH or not _is_plain_text(text)
            if tokens and not (self.is_dictionary and is_noise):
                senses.append(Sense(text, tokens))
        return senses


def _stem_key(key: str, profile: LanguageProfile) -> str:
    return " ".join(map(profile.stem_word, key.split()))
