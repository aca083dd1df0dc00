"""The results of `Translator`."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from emt_model.inference.confidence import ConfidenceFeatures
from emt_model.text.normalization import Span

type WarningType = Literal["unknown", "uncertain", "dropped", "ambiguous_number"]


class ScoredText(NamedTuple):
    text: str
    score: float
    """Ranks the translations of one line, the highest first. It is not a probability."""


class SourceWord(NamedTuple):
    token: str
    """The lowercased token that the model read, or the text of a protected word."""
    span: Span
    """In the input line."""
    is_protected: bool
    """Whether the word is copied regardless of the model: a name, a number, a URL and so on."""


class OutputWord(NamedTuple):
    token: str
    """The lowercased token that the model wrote, or the text of a protected word."""
    span: Span
    """In the translation."""
    source_index: int | None
    """An index of `DetailedTranslation.source_words`, or None if the word is not aligned."""
    source_span: Span | None
    """The span of that source word in the input line."""
    log_prob: float
    """The system's log-probability, at most 0. It is 0 for a word that the system did not write."""


class TranslationWarning(NamedTuple):
    type: WarningType
    word: str
    """The text at `span` of the input line."""
    span: Span


@dataclass
class DetailedTranslation:
    """One translation of one line. Layout, tags, quotation marks and brackets are not words."""

    text: str
    score: float
    """As `ScoredText.score`."""
    words: list[OutputWord]
    source_words: list[SourceWord]
    warnings: list[TranslationWarning]
    """In the order of the input line."""
    confidence: float
    """From 0 to 1: the estimated chrF of the translation, divided by 100."""
    confidence_features: list[ConfidenceFeatures]
    """Of each sentence whose confidence is an estimate."""

    def to_json(self) -> dict[str, Any]:
        """Return the object that `emt translate --json` prints."""
        return {
            "text": self.text,
            "confidence": round(self.confidence, 3),
            "warnings": [
                {"word": warning.word, "type": warning.type, "span": list(warning.span)}
                for warning in self.warnings
            ],
        }
