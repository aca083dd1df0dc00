"""Word-by-word translation with a dictionary induced from images and word contexts."""

import math
from collections.abc import Sequence

from torch import Tensor

from emt_model.data.corpus import Corpus, Direction
from emt_model.decoding.word_alignment import segment_with_indices
from emt_model.inference.decoding_options import DEFAULT_OPTIONS, DecodingOptions
from emt_model.inference.translation import Translation, combine_n_best
from emt_model.systems.base import System
from emt_model.systems.inputs import ALL_EVIDENCE, AcceptedInputs
from emt_model.systems.unsupervised.dictionary import Dictionary, learn_vocabularies
from emt_model.text.normalization import JOINER
from emt_model.text.vocabulary import Tokens, Vocabulary
from emt_model.training.settings import IterationCount, SystemSettings


class LexiconSettings(SystemSettings):
    lexicon_rounds: IterationCount = 8
    """The number of self-learning iterations in lexicon induction."""


class Lexicon(System[LexiconSettings]):
    settings_class = LexiconSettings

    def __init__(
        self, settings: LexiconSettings, vocabularies: dict[str, Vocabulary], feature_dim: int
    ) -> None:
        super().__init__(settings, vocabularies, feature_dim)
        self.dictionary = Dictionary(vocabularies)

    @classmethod
    def declare_inputs(cls, settings: LexiconSettings) -> AcceptedInputs:
        return ALL_EVIDENCE

    @classmethod
    def learn_vocabularies(cls, settings: LexiconSettings, corpus: Corpus) -> dict[str, Vocabulary]:
        return learn_vocabularies(corpus)

    def prepare(self, corpus: Corpus) -> None:
        self.dictionary.learn(corpus, self.settings.lexicon_rounds)

    def translate(
        self,
        sentences: Sequence[Tokens],
        direction: Direction,
        image_features: Tensor | None = None,
        options: DecodingOptions = DEFAULT_OPTIONS,
    ) -> list[list[Translation]]:
        def translate_word(word: str, index: int) -> list[Translation]:
            candidates = self.dictionary.get_translations(word, direction)[: options.n_best]
            return [
                Translation.from_score([text], math.log(confidence), index)
                for text, confidence in candidates
            ]

        def translate_sentence(tokens: Tokens) -> list[Translation]:
            segments = segment_with_indices(tokens, self.vocabularies[direction.source])
            return combine_n_best(
                (translate_word(word, index) for index, word in segments if JOINER not in word),
                options.n_best,
            )

        return [translate_sentence(tokens) for tokens in sentences]
