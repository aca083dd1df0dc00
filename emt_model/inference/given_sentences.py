"""The sentence pairs that a model was given, which are returned instead of being decoded."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from emt_model.data.parallel import ParallelText
from emt_model.inference.target_words import TargetWord
from emt_model.inference.term_index import TermMatch
from emt_model.inference.translation import UNALIGNED
from emt_model.inference.word_lexicon import WordLexicon
from emt_model.text.normalization import Span, normalize_text
from emt_model.text.segments import AnalyzedText, Segment
from emt_model.text.source_words import find_words
from emt_model.text.term_keys import build_term_key, build_term_keys


class GivenSentences:
    """The pairs of `sets` in the direction of `lexicon`. Case and a full stop are ignored."""

    def __init__(self, sets: Sequence[ParallelText], lexicon: WordLexicon) -> None:
        self._source, self._target = lexicon.source, lexicon.target
        self._translations: dict[str, list[str]] = defaultdict(list)
        source, target = lexicon.direction
        for columns in sets:
            if source in columns and target in columns:
                keys = build_term_keys(columns[source], self._source.language)
                for key, translation in zip(keys, columns[target], strict=True):
                    if key and translation:
                        self._translations[key].append(translation)

    def merge_segments(self, analysis: AnalyzedText) -> AnalyzedText:
        """Return `analysis` with one segment if all its sentences together are a given text."""
        segments = analysis.segments
        if len(segments) < 2:
            return analysis
        words = [w for segment in segments for w in (*segment.words, segment.final_mark) if w]
        span = Span(segments[0].span.start, segments[-1].span.end)
        merged = Segment(span, words, None, [], segments[0].letter_case)
        is_given = self.get_translation(merged, analysis.text) is not None
        return replace(analysis, segments=[merged]) if is_given else analysis

    def get_translation(self, segment: Segment, line: str) -> str | None:
        """Return the most frequent given translation of `segment` of `line`, if there is one."""
        if not self._translations:
            return None
        key = build_term_key(line[segment.span.start : segment.span.end], self._source.language)
        translations = Counter(self._translations.get(key, ()))
        return normalize_text(translations.most_common(1)[0][0]) if translations else None

    def contains_terms(self, translation: str, matches: Sequence[TermMatch]) -> bool:
        """Return whether `translation` has a sense of each chosen term among `matches`."""
        language = self._target.language
        key = build_term_key(translation, language)
        return all(
            any(build_term_key(sense.text, language) in key for sense in match.senses)
            for match in matches
            if not match.is_from_dictionary
        )

    def split_translation(self, translation: str) -> tuple[list[TargetWord], list[Span]]:
        """Return the unaligned words of `translation`, and their spans."""
        words = find_words(translation, 0, self._target)
        return [TargetWord(word.token, UNALIGNED) for word in words], [w.span for w in words]
