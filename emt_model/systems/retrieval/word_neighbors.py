"""`nearest_neighbor` on a word corpus: the four CNN baselines (Lee et al. 2018, section 4).

cnn_mean, cnn_max        The cosine of two words' mean-pooled or max-pooled image features.
cnn_avgmax, cnn_maxmax   The mean or maximum, over the source word's images, of each image's highest
                         cosine with an image of the target word.
"""

from typing import Literal, NamedTuple, get_args

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from emt_model.data.corpus import Corpus, Direction, IndexArray
from emt_model.nn.layers import KeyedModuleDict
from emt_model.systems.word_level import WordSystem
from emt_model.text.vocabulary import FIRST_WORD_ID, Vocabulary
from emt_model.training.settings import SystemSettings

SimilarityMethod = Literal["cnn_avgmax", "cnn_maxmax", "cnn_mean", "cnn_max"]

MAX_CANDIDATE_COUNT = 100
"""Translations stored for each word: the largest `n_best` that `Translator` accepts."""
QUERY_BATCH_SIZE = 1024
"""Source images per matrix product, which bounds the size of the image similarity matrix."""


class Settings(SystemSettings):
    similarity: SimilarityMethod = "cnn_avgmax"


class WordImageFeatures(NamedTuple):
    """The training images of one language, sorted by word."""

    features: Tensor
    """(images, feature_dim)."""
    image_counts: Tensor
    """The number of consecutive rows of `features` that belong to each word."""

    def reduce_by_word(self, values: Tensor, reduction: Literal["mean", "max"]) -> Tensor:
        """Reduce `values` (images, ...) over each word's images, giving (words, ...)."""
        return torch.segment_reduce(values, reduction, lengths=self.image_counts)


def compute_word_similarities(
    source: WordImageFeatures, target: WordImageFeatures
) -> dict[str, Tensor]:
    """Return a matrix (source words, target words) for each `SimilarityMethod`."""

    def compute_pooled_cosines(reduction: Literal["mean", "max"]) -> Tensor:
        source_vectors = F.normalize(source.reduce_by_word(source.features, reduction))
        target_vectors = F.normalize(target.reduce_by_word(target.features, reduction))
        return source_vectors @ target_vectors.T

    target_features = F.normalize(target.features)
    query_batches = F.normalize(source.features).split(QUERY_BATCH_SIZE)
    max_cosines = torch.cat(  # (source images, target words)
        [target.reduce_by_word(target_features @ queries.T, "max").T for queries in query_batches]
    )
    return {
        "cnn_avgmax": source.reduce_by_word(max_cosines, "mean"),
        "cnn_maxmax": source.reduce_by_word(max_cosines, "max"),
        "cnn_mean": compute_pooled_cosines("mean"),
        "cnn_max": compute_pooled_cosines("max"),
    }


class Ranking(nn.Module):
    """Each word's best translations. Both buffers are (methods, source words, candidates)."""

    cosines: Tensor
    candidate_ids: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name in ("cosines", "candidate_ids"):
            self.register_buffer(name, torch.zeros(0))


class WordNeighbors(WordSystem[Settings]):
    settings_class = Settings
    ranking_methods = get_args(SimilarityMethod)

    def __init__(self, settings: Settings, vocabularies: dict[str, Vocabulary], feature_dim: int):
        super().__init__(settings, vocabularies, feature_dim)
        self.rankings = KeyedModuleDict({direction: Ranking() for direction in self.directions})

    def prepare(self, corpus: Corpus) -> None:
        word_features = {}
        for language, captions in corpus.train.items():
            word_ids = self.encode_phrases(captions, language)
            image_counts = torch.from_numpy(np.bincount(word_ids)[FIRST_WORD_ID:]).to(self.device)
            sorted_indices = np.argsort(word_ids)[(word_ids < FIRST_WORD_ID).sum() :]
            features = corpus.features[captions.feature_indices[sorted_indices]].float()
            word_features[language] = WordImageFeatures(features, image_counts)
        for direction in self.directions:
            similarity_by_method = compute_word_similarities(
                word_features[direction.source], word_features[direction.target]
            )
            cosines = torch.stack([similarity_by_method[method] for method in self.ranking_methods])
            ranking = self.rankings[direction]
            ranking.cosines, word_indices = cosines.topk(min(MAX_CANDIDATE_COUNT, cosines.size(2)))
            ranking.candidate_ids = word_indices.int() + FIRST_WORD_ID

    def find_nearest_words(
        self, source_ids: IndexArray, direction: Direction, n_best: int, method: str | None
    ) -> tuple[Tensor, Tensor]:
        ranking = self.rankings[direction]
        method_index = self.ranking_methods.index(method or self.settings.similarity)
        cosines, candidate_ids = ranking.cosines[method_index], ranking.candidate_ids[method_index]
        word_indices = source_ids - FIRST_WORD_ID
        return cosines[word_indices, :n_best] - 1, candidate_ids[word_indices, :n_best]
