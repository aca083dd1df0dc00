"""The schema of config.json, text.json and translations.json.

Every field name here is part of the stored format. The records are converted to and from the
runtime classes field by field, so renaming a Python attribute does not change a stored file.
Changing a field, or a key of the weights, needs a new `FORMAT_VERSION` and a migration.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, model_validator

from emt_model.data.glossary_table import GlossaryTable
from emt_model.storage.limits import (
    MAX_BEAM_SIZE,
    MAX_FEATURE_DIM,
    MAX_IMAGE_SIZE,
    MAX_LENGTH_PENALTY,
    MAX_LENGTH_RATIO,
    MAX_SCORE_WEIGHT,
)
from emt_model.text.subwords import BpeSegmenter, CompoundSplitter
from emt_model.text.truecasing import Truecaser
from emt_model.text.vocabulary import Vocabulary

FORMAT_VERSION = 2


class Record(BaseModel):
    """An immutable JSON object that rejects unknown fields."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class DecodingOptionsRecord(Record):
    beam_size: int = Field(ge=1, le=MAX_BEAM_SIZE)
    length_reward: float = Field(ge=0, le=MAX_SCORE_WEIGHT)
    length_penalty: float = Field(ge=0, le=MAX_LENGTH_PENALTY)
    coverage_penalty: float = Field(ge=0, le=MAX_SCORE_WEIGHT)


class SearchTrialRecord(Record):
    options: DecodingOptionsRecord
    bleu: float
    length_ratio: float


class DirectionDecodingRecord(Record):
    options: DecodingOptionsRecord
    length_ratio: float = Field(ge=0, le=MAX_LENGTH_RATIO)
    trials: list[SearchTrialRecord]


class VisionConfig(Record):
    """The feature extractor that produced the image features of the training set."""

    backbone: str
    image_size: int | None = Field(default=None, ge=1, le=MAX_IMAGE_SIZE)
    """The side of the input crop in pixels. None selects the backbone's default."""


class ScoreRecord(Record):
    """The scores of one direction on one set of sentences."""

    test_set: str
    direction: str
    sentence_count: NonNegativeInt
    values: dict[str, float]
    """By metric name."""


class ModelMetadata(Record):
    """What a model was trained on, and how it scored. Translation does not depend on it."""

    caption_counts: dict[str, NonNegativeInt] = {}
    """The number of training captions of each language."""
    image_count: NonNegativeInt | None = None
    evidence: dict[str, NonNegativeInt] | None = None
    """The size of each input besides captioned images, such as `sentence_pairs`, if recorded."""
    scores: list[ScoreRecord] = []

    def describe_evidence(self) -> str:
        """Return the inputs that the scores depend on.

        >>> ModelMetadata(evidence={"sentence_pairs": 300, "shared_images": 0}).describe_evidence()
        '300 sentence pairs'
        """
        if self.evidence is None:
            return "not recorded"
        sizes = [f"{n:,} {name.replace('_', ' ')}" for name, n in self.evidence.items() if n]
        return ", ".join(sizes) or "captioned images only"


class ModelConfig(Record):
    """The contents of config.json."""

    format: PositiveInt = FORMAT_VERSION
    """The format of the files on disk. Reading migrates all other fields, but not this one."""
    system: str
    languages: list[str]
    settings: dict[str, Any]
    """The system's settings, under their params.yaml keys."""
    decoding: dict[str, DirectionDecodingRecord]
    """Keyed by direction, such as "en-de"."""
    feature_dim: int = Field(ge=0, le=MAX_FEATURE_DIM)
    vision: VisionConfig | None
    metadata: ModelMetadata = ModelMetadata()
    checksums: dict[str, str] = {}
    """The SHA-256 digest of each other file. `write_model_directory` computes them."""


class BpeRecord(Record):
    type: Literal["bpe"] = "bpe"
    codes: str
    """The merge operations, as the text of a subword-nmt codes file."""


class CompoundSplitterRecord(Record):
    type: Literal["compound"] = "compound"
    word_counts: dict[str, int]
    suffixes: list[str]


class VocabularyRecord(Record):
    tokens: list[str]
    """A token's id is its index."""
    counts: list[int]
    subwords: Annotated[BpeRecord | CompoundSplitterRecord, Field(discriminator="type")] | None

    @classmethod
    def from_vocabulary(cls, vocabulary: Vocabulary) -> Self:
        subwords: BpeRecord | CompoundSplitterRecord | None = None
        if isinstance(segmenter := vocabulary.subwords, BpeSegmenter):
            subwords = BpeRecord(codes=segmenter.codes)
        elif segmenter is not None:
            subwords = CompoundSplitterRecord(
                word_counts=segmenter.counts, suffixes=segmenter.suffixes
            )
        return cls(tokens=vocabulary.tokens, counts=vocabulary.counts, subwords=subwords)

    def build_vocabulary(self) -> Vocabulary:
        segmenter: BpeSegmenter | CompoundSplitter | None = None
        if isinstance(self.subwords, BpeRecord):
            segmenter = BpeSegmenter(self.subwords.codes)
        elif self.subwords is not None:
            segmenter = CompoundSplitter(self.subwords.word_counts, self.subwords.suffixes)
        return Vocabulary(self.tokens, self.counts, segmenter)


class TruecaserRecord(Record):
    forms: dict[str, str]
    """Maps a lowercased word to its most frequent casing."""


class TextConfig(Record):
    """The contents of text.json. Each field is keyed by language code."""

    vocabularies: dict[str, VocabularyRecord]
    truecasers: dict[str, TruecaserRecord]
    word_contexts: dict[str, dict[str, str]] = {}
    """Maps a frequent word to a short phrase that contains it."""

    @classmethod
    def from_components(
        cls,
        vocabularies: dict[str, Vocabulary],
        truecasers: dict[str, Truecaser],
        word_contexts: dict[str, dict[str, str]],
    ) -> Self:
        return cls(
            word_contexts=word_contexts,
            vocabularies={
                language: VocabularyRecord.from_vocabulary(vocabulary)
                for language, vocabulary in vocabularies.items()
            },
            truecasers={
                language: TruecaserRecord(forms=truecaser.forms)
                for language, truecaser in truecasers.items()
            },
        )

    def build_vocabularies(self) -> dict[str, Vocabulary]:
        return {
            language: record.build_vocabulary() for language, record in self.vocabularies.items()
        }

    def build_truecasers(self) -> dict[str, Truecaser]:
        return {language: Truecaser(record.forms) for language, record in self.truecasers.items()}


class ParallelTextRecord(Record):
    columns: dict[str, list[str]]
    """Lists of equal length, by language. "" stands for a missing text."""

    @model_validator(mode="after")
    def check_column_lengths(self) -> Self:
        if len(set(map(len, self.columns.values()))) > 1:
            raise ValueError("the columns must have equal lengths")
        return self


class GlossaryTableRecord(ParallelTextRecord):
    source: str | None
    has_exported_rows: bool

    @classmethod
    def from_table(cls, table: GlossaryTable) -> Self:
        return cls(
            columns=table.columns, source=table.source, has_exported_rows=table.has_exported_rows
        )

    def build_table(self) -> GlossaryTable:
        return GlossaryTable(self.columns, self.source, self.has_exported_rows)


class GivenTranslations(Record):
    """The contents of translations.json: the terms and sentences that a model was given."""

    glossary: list[GlossaryTableRecord] = []
    sentence_pairs: list[ParallelTextRecord] = []
