"""Word-level examples for manual inspection: dictionary entries and embedding neighbors."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import torch.nn.functional as F

from emt_model.data.corpus import Captions, Direction, list_directions
from emt_model.systems.unsupervised.dictionary import Dictionary
from pipeline.report.results import Results
from pipeline.support.loading import PipelineData

DICTIONARY_ENTRY_COUNT = 12
"""Three rows of cards on the page."""
DISPLAYED_IMAGES_PER_WORD = 3
"""One row of a card."""
MIN_ENTRY_CONFIDENCE = 0.3
"""Excludes entries that look similar but that the dictionary itself considers unlikely."""
MAX_RANKED_ENTRIES, MAX_COMPARED_IMAGES_PER_WORD, MEAN_FEATURE_SAMPLE_SIZE = 1000, 100, 5000
"""These bound the cost of ranking the entries, whatever the size of the corpus."""
NEIGHBOR_EXAMPLE_COUNT = 6
"""Per language: one row of cards on the page."""
NEIGHBOR_EXAMPLE_STRIDE = 10
"""Spreads the examples over the vocabulary, instead of showing adjacent words."""


class DictionaryExample(NamedTuple):
    """A dictionary entry. `words` and `images` each hold the source's, then the target's."""

    direction: Direction
    words: tuple[str, str]
    confidence: float
    images: list[list[str]]


class EmbeddingNeighbors(NamedTuple):
    """A word, the words with the nearest embeddings, and its most representative image."""

    language: str
    word: str
    neighbor_words: list[str]
    image: str


def select_dictionary_entries(
    dictionary: Dictionary | None, data: PipelineData
) -> list[DictionaryExample]:
    """Return the entries whose two words have the most similar mean image features.

    The similarity is weighted by the log of the smaller image count. Each word comes with the
    images that are nearest to the two means.
    """
    if dictionary is None:
        return []
    captions, direction = (
        data.load_captions("disjoint"),
        list_directions(dictionary.vocabularies)[0],
    )
    table = dictionary.get_translation_table(direction)
    indices_by_word = [_group_feature_indices_by_word(captions[language]) for language in direction]
    mean_feature = data.features[:MEAN_FEATURE_SAMPLE_SIZE].float().mean(0)

    scored_entries = []
    for source_word, ((target_word, confidence), *_) in list(table.items())[:MAX_RANKED_ENTRIES]:
        words = source_word, target_word
        index_lists = [
            by_word.get(word, [])[:MAX_COMPARED_IMAGES_PER_WORD]
            for by_word, word in zip(indices_by_word, words, strict=True)
        ]
        image_count = min(map(len, index_lists))
        if image_count >= DISPLAYED_IMAGES_PER_WORD and confidence > MIN_ENTRY_CONFIDENCE:
            matrices = [
                F.normalize(data.features[indices].float() - mean_feature)
                for indices in index_lists
            ]
            source_centroid, target_centroid = (matrix.mean(0) for matrix in matrices)
            images = []
            for indices, matrix in zip(index_lists, matrices, strict=True):
                similarities = matrix @ (source_centroid + target_centroid)
                positions = similarities.topk(DISPLAYED_IMAGES_PER_WORD).indices
                images.append([data.image_names[indices[position]] for position in positions])
            score = float(source_centroid @ target_centroid) * np.log(image_count)
            scored_entries.append((-score, DictionaryExample(direction, words, confidence, images)))
    return [entry for _, entry in sorted(scored_entries)[:DICTIONARY_ENTRY_COUNT]]


def select_embedding_neighbors(results: Results, data: PipelineData) -> list[EmbeddingNeighbors]:
    """Return the embedding neighbors of a few words per language (Lee et al. 2018, appendix B)."""
    neighbors_by_language = {
        result["direction"][0]: neighbors_by_word
        for _, _, result in results.list_rows()
        if (neighbors_by_word := result["examples"].get("neighbors"))
    }
    if not neighbors_by_language:
        return []
    examples, captions_by_language = [], data.load_captions("disjoint")
    for language, neighbors_by_word in neighbors_by_language.items():
        captions = captions_by_language[language].select_with_images()
        phrases = np.array([" ".join(tokens) for tokens in captions.tokens])
        for word in list(neighbors_by_word)[::NEIGHBOR_EXAMPLE_STRIDE][:NEIGHBOR_EXAMPLE_COUNT]:
            feature_indices = captions.feature_indices[phrases == word]
            features = F.normalize(data.features[feature_indices].float())
            medoid_index = feature_indices[int((features @ features.mean(0)).argmax())]
            image = data.image_names[medoid_index]
            examples.append(EmbeddingNeighbors(language, word, neighbors_by_word[word], image))
    return examples


def _group_feature_indices_by_word(captions: Captions) -> dict[str, list[int]]:
    """Return, for each word, the sorted feature indices of the images whose captions contain it."""
    captions, indices_by_word = captions.select_with_images(), defaultdict(set)
    for tokens, index in zip(captions.tokens, captions.feature_indices.tolist(), strict=True):
        for word in tokens:
            indices_by_word[word].add(index)
    return {word: sorted(indices) for word, indices in indices_by_word.items()}
