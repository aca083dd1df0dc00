"""The base class of the word-level systems (Lee et al. 2018, section 4).

Each caption is one word or phrase, and is translated by ranking the target vocabulary.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from torch import Tensor

from emt_model.data.corpus import Captions, Corpus, Direction, IndexArray
from emt_model.inference.decoding_options import DEFAULT_OPTIONS, DecodingOptions
from emt_model.inference.translation import Translation, combine_n_best
from emt_model.systems.base import System
from emt_model.systems.inputs import AcceptedInputs
from emt_model.text.vocabulary import UNK, Tokens, Vocabulary
from emt_model.training.settings import SystemSettings


class WordSystem[SettingsT: SystemSettings](System[SettingsT]):
    """A subclass implements `find_nearest_words`."""

    ranking_methods: Sequence[str] = ()
    """The valid values of the `method` argument, if the system has several."""

    @classmethod
    def declare_inputs(cls, settings: SettingsT) -> AcceptedInputs:
        return AcceptedInputs(training_images="required")

    @classmethod
    def get_skip_reason(cls, settings: SettingsT, corpus: Corpus) -> str | None:
        if reason := super().get_skip_reason(settings, corpus):
            return reason
        vocabularies = cls.learn_vocabularies(settings, cls.select_training_data(settings, corpus))
        languages = [
            code for code, vocabulary in vocabularies.items() if not vocabulary.token_to_id
        ]
        return f"no caption in {' or '.join(languages)} occurs twice" if languages else None

    @classmethod
    def learn_vocabularies(cls, settings: SettingsT, corpus: Corpus) -> dict[str, Vocabulary]:
        """Return vocabularies in which each whole caption is one token."""
        return {
            language: Vocabulary.learn([" ".join(tokens)] for tokens in captions.tokens)
            for language, captions in corpus.train.items()
        }

    def find_nearest_words(
        self, source_ids: IndexArray, direction: Direction, n_best: int, method: str | None
    ) -> tuple[Tensor, Tensor]:
        """Return the scores and ids of the best translations of in-vocabulary `source_ids`.

        Both have shape (len(source_ids), at most n_best).
        """
        raise NotImplementedError

    def find_embedding_neighbors(
        self, direction: Direction, neighbor_count: int
    ) -> dict[str, list[str]]:
        """Map each source word to its nearest neighbors. Empty if there are no embeddings."""
        return {}

    def encode_phrases(self, captions: Captions, language: str) -> IndexArray:
        """Return the id of each caption in the vocabulary of `language`, or `UNK`."""
        phrases = [" ".join(tokens) for tokens in captions.tokens]
        phrase_ids = self.vocabularies[language].encode(phrases)
        return np.array(phrase_ids, np.int64)

    def rank_translations(
        self, phrases: Sequence[str], direction: Direction, n_best: int, method: str | None = None
    ) -> dict[str, list[Translation]]:
        """Map each of `phrases` that is in the source vocabulary to its `n_best` translations."""
        source_vocabulary, target_vocabulary = (self.vocabularies[code] for code in direction)
        phrase_ids = dict(zip(phrases, source_vocabulary.encode(list(phrases)), strict=True))
        known_phrases = [phrase for phrase, phrase_id in phrase_ids.items() if phrase_id != UNK]
        source_ids = np.array([phrase_ids[phrase] for phrase in known_phrases], np.int64)
        scores, target_ids = self.find_nearest_words(source_ids, direction, n_best, method)
        return {
            phrase: [
                Translation.from_score(target_vocabulary.decode([target_id]), score, 0)
                for score, target_id in zip(candidate_scores, candidate_ids, strict=True)
            ]
            for phrase, candidate_scores, candidate_ids in zip(
                known_phrases, scores.tolist(), target_ids.tolist(), strict=True
            )
        }

    def translate(
        self,
        sentences: Sequence[Tokens],
        direction: Direction,
        image_features: Tensor | None = None,
        options: DecodingOptions = DEFAULT_OPTIONS,
    ) -> list[list[Translation]]:
        """Translate each sentence as one phrase if it is in the vocabulary, else word by word.

        Out-of-vocabulary words are copied. A phrase is aligned to its first word.
        """
        token_to_id = self.vocabularies[direction.source].token_to_id
        phrase_groups = [
            [" ".join(tokens)] if " ".join(tokens) in token_to_id else tokens
            for tokens in sentences
        ]
        phrases = list(chain.from_iterable(phrase_groups))
        translations = {phrase: [Translation.from_score([phrase], 0.0, 0)] for phrase in phrases}
        translations |= self.rank_translations(phrases, direction, options.n_best)
        return [
            combine_n_best(
                (
                    [translation.remap_alignment([index]) for translation in translations[phrase]]
                    for index, phrase in enumerate(group)
                ),
                options.n_best,
            )
            for group in phrase_groups
        ]
