"""Substitution of a glossary's translations for the words that are aligned to its terms."""

from collections.abc import Iterator, Sequence

from emt_model.inference.sense_selection import select_sense
from emt_model.inference.target_words import TargetWord, find_slot
from emt_model.inference.term_index import Sense, TermIndex, TermMatch
from emt_model.inference.translation import UNALIGNED
from emt_model.inference.word_lexicon import WordLexicon
from emt_model.text.punctuation import UNSPACED_LANGUAGES
from emt_model.text.segments import Segment
from emt_model.text.spelling import fold_spelling
from emt_model.text.subwords import MIN_STEM_LENGTH

MAX_SEGMENTATION_DIFFERENCE = 2
"""The number of extra tokens into which the system may have split a sense, as in Chinese."""


def find_terms(segment: Segment, line: str, indexes: Sequence[TermIndex]) -> list[TermMatch]:
    """Return the terms of `segment` by precedence. They may overlap.

    Chosen terms precede those of general dictionaries. Then a longer term precedes a shorter one,
    an exact form an inflected one, and a later table of `indexes` an earlier one.
    """
    matches = [m for index in reversed(indexes) for m in index.find_matches(segment.words, line)]
    return sorted(matches, key=lambda m: (m.is_from_dictionary, -len(m.indices), not m.is_exact))


class TermSubstitution:
    """The application of terms to `words`, one translation of `segment`."""

    def __init__(self, words: list[TargetWord], segment: Segment, lexicon: WordLexicon) -> None:
        self.words = list(words)
        self.translated_indices: set[int] = set()
        """The source words whose translation is one that a glossary gives."""
        self._segment, self._lexicon = segment, lexicon
        self._tokens = [w.copy_text.lower() if w.copy_text else w.token for w in segment.words]

    def apply_terms(self, matches: Sequence[TermMatch]) -> None:
        """Apply each of `matches`, unless it overlaps one that was applied before."""
        replacements = []
        for match in matches:
            if not self.translated_indices.isdisjoint(match.indices):
                continue
            tokens = self._tokens[match.indices.start : match.indices.stop]
            if self._confirm_translation(match):
                self.translated_indices.update(match.indices)
            elif sense := select_sense(match, tokens, self._lexicon):
                self.translated_indices.update(match.indices)
                replacements.append((match, sense))
        # Replacing last keeps every confirmed word, even one that is aligned to another term.
        for match, sense in replacements:
            self._replace_translation(match, sense)

    def _confirm_translation(self, match: TermMatch) -> bool:
        """Return whether the system wrote a sense of `match`, and mark its words if so."""
        is_strict = match.is_exact and len(match.senses) == 1 and not match.is_from_dictionary
        own_positions = self._find_translation(match.indices)
        occurrences = [
            (any(self.words[p].source_index in match.indices for p in positions), positions, sense)
            for sense in match.senses
            for positions in self._find_occurrences(sense, is_strict)
        ]
        if match.is_from_dictionary:
            is_unspaced = self._lexicon.target.language in UNSPACED_LANGUAGES
            occurrences += [
                (True, range(position, position + 1), sense)
                for position in own_positions
                for sense in match.senses
                if len(sense.tokens) == 1 and (is_unspaced or len(sense.text) >= MIN_STEM_LENGTH)
                if sense.tokens[0] in self.words[position].token  # a compound or a derived word
            ]
        for is_aligned, positions, sense in sorted(occurrences, key=lambda entry: not entry[0]):
            is_unclaimed = not any(self._translates_other_word(p, match.indices) for p in positions)
            if is_aligned or (is_unclaimed and (match.is_from_dictionary or not own_positions)):
                if is_strict:  # The glossary also determines the case and the spelling.
                    source_index = match.indices.start
                    word = self._build_word(match, sense)._replace(source_index=source_index)
                    self.words[positions.start : positions.stop] = [word]
                    return True
                for position in positions:
                    word = self.words[position]
                    source_index = word.source_index if is_aligned else match.indices.start
                    self.words[position] = word._replace(source_index=source_index, is_term=True)
                return True
        return False

    def _find_occurrences(self, sense: Sense, is_strict: bool) -> Iterator[range]:
        """Yield the positions of `sense`, and unless `is_strict`, those of its inflected forms."""
        stem_word = self._lexicon.target.stem_word
        tokens = [
            "\0" if word.is_term else fold_spelling((word.copy_text or word.token).lower())
            for word in self.words
        ]
        sense_tokens = list(map(fold_spelling, sense.tokens))
        text, stems = "".join(sense_tokens), list(map(stem_word, sense_tokens))
        for start, token in enumerate(tokens):
            if token[:1] == text[:1]:
                max_stop = start + len(stems) + MAX_SEGMENTATION_DIFFERENCE
                for stop in range(start + 1, min(max_stop, len(tokens)) + 1):
                    if "".join(tokens[start:stop]) == text:
                        yield range(start, stop)
            if not is_strict and stems == list(map(stem_word, tokens[start : start + len(stems)])):
                yield range(start, start + len(stems))

    def _replace_translation(self, match: TermMatch, sense: Sense) -> None:
        word = self._build_word(match, sense)
        if len(match.indices) == len(self._tokens):
            self.words = [word]
        elif positions := self._find_translation(match.indices):
            self.words[positions[0]] = word
            self.words = [w for p, w in enumerate(self.words) if p not in positions[1:]]
        else:
            every_position = range(len(self.words))
            slot = find_slot(self.words, match.indices, len(self._tokens), every_position)
            self.words.insert(slot.start, word)

    def _build_word(self, match: TermMatch, sense: Sense) -> TargetWord:
        """Return `sense` as one word. It gets its usual case unless the glossary chose one."""
        target, text = self._lexicon.target, sense.text
        if match.is_from_dictionary:
            is_name = self._segment.words[match.indices.start].copy_text is not None
            is_known = all(token in target.counts for token in sense.tokens)
            if is_known or not (is_name or target.capitalizes_nouns):
                text = target.tokenizer.detokenize(sense.tokens)
        if text.islower():
            text = " ".join(target.forms.get(part, part) for part in text.split())
        return TargetWord(" ".join(sense.tokens), match.indices.start, is_term=True, term_text=text)

    def _find_translation(self, indices: range) -> list[int]:
        """Return the positions of the system's translation of the source words `indices`.

        An article or preposition that is merely aligned to a content word is not among them.
        """
        candidates = {
            token for i in indices for token in self._lexicon.get_candidates(self._tokens[i])
        }
        is_function_word = self._lexicon.reversed.is_function_word
        has_function_word = any(self._lexicon.is_function_word(self._tokens[i]) for i in indices)
        aligned, elsewhere = [], []
        for position, word in enumerate(self.words):
            if word.is_term:
                continue
            if word.source_index in indices:
                if word.token in candidates or not self._translates_other_word(position, indices):
                    aligned.append(position)
            elif word.token in candidates and not is_function_word(word.token):
                elsewhere += [] if self._translates_other_word(position, indices) else [position]
        positions = [
            position
            for position in aligned
            if has_function_word
            or self.words[position].token in candidates
            or not is_function_word(self.words[position].token)
        ]
        if positions or elsewhere:
            return positions or elsewhere[:1]
        # Without a dictionary, a frequent noun is indistinguishable from a function word.
        words = [p for p in aligned if any(map(str.isalnum, self.words[p].token))]
        return [] if self._lexicon.table else words[-1:]

    def _translates_other_word(self, position: int, indices: range) -> bool:
        """Return whether the word at `position` is the only translation of another source word."""
        word = self.words[position]
        if word.copy_text is not None:
            return word.source_index not in indices
        alignment = [w.source_index for w in self.words]
        return any(
            word.token in self._lexicon.get_candidates(token)
            and (index == word.source_index or index not in alignment)
            for index, token in enumerate(self._tokens)
            if index not in indices
        ) or (not self._lexicon.table and word.source_index not in (UNALIGNED, *indices))
