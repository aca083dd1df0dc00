"""What a trained model records about its training data."""

from collections import Counter
from collections.abc import Iterable
from itertools import combinations

from emt_model.data.corpus import MISSING_INDEX, Corpus, IndexArray
from emt_model.data.parallel import ParallelText
from emt_model.storage.schema import ModelMetadata


def build_metadata(corpus: Corpus) -> ModelMetadata:
    """Return the size of each input in `corpus`, which is what a system was passed."""
    train = corpus.train.values()
    feature_indices = {index for captions in train for index in captions.feature_indices.tolist()}
    pair_count = sum(
        _count_shared_ids(captions.pair_ids for captions in table.values())
        for table in (corpus.train, corpus.parallel)
    )
    return ModelMetadata(
        caption_counts={language: len(captions) for language, captions in corpus.train.items()},
        image_count=len(feature_indices - {MISSING_INDEX}),
        evidence={
            "shared_images": _count_shared_ids(captions.image_ids for captions in train),
            "sentence_pairs": pair_count,
            "glossary_entries": sum(map(len, corpus.glossary.values())),
            "monolingual_sentences": sum(map(len, corpus.monolingual.values())),
        },
    )


def _count_shared_ids(id_arrays: Iterable[IndexArray]) -> int:
    """Return the number of ids that occur in more than one of `id_arrays`."""
    counts = Counter(value for ids in id_arrays for value in set(ids.tolist()) - {MISSING_INDEX})
    return sum(count > 1 for count in counts.values())


def collect_sentence_pairs(corpus: Corpus) -> list[ParallelText]:
    """Return the text of `corpus.parallel`, as one set for each language pair."""
    parallel_sets = []
    for (source, sources), (target, targets) in combinations(corpus.parallel.items(), 2):
        pairs = [
            (text, targets.texts[index])
            for text, indices in zip(
                sources.texts, sources.find_parallel_indices(targets), strict=True
            )
            for index in indices
        ]
        if pairs:
            source_texts, target_texts = map(list, zip(*pairs, strict=True))
            parallel_sets.append({source: source_texts, target: target_texts})
    return parallel_sets
