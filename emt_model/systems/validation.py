"""BLEU on the validation set: against parallel references, or by a round trip without them."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from emt_model.data.corpus import Captions, Corpus, Direction
from emt_model.evaluation.metrics import CorpusScore
from emt_model.systems.base import System
from emt_model.text.vocabulary import Tokens
from emt_model.training.phase import Metrics

VALIDATION_SAMPLE_SIZE = 1024
"""Captions decoded per direction and epoch. Multi30k's 1,014 validation pairs all fit."""
BLEU_METRIC, ROUND_TRIP_METRIC = "bleu", "round-trip bleu"


def select_validation_pairs(
    corpus: Corpus, direction: Direction
) -> tuple[Captions, list[list[Tokens]]]:
    """Return a sample of the validation sources that have references, and those references."""
    sample = corpus.val[direction.source].sample_rows(VALIDATION_SAMPLE_SIZE)
    return sample.select_with_references(corpus.val[direction.target])


def score_validation_pairs(
    system: System[Any], corpus: Corpus, direction: Direction
) -> CorpusScore | None:
    """Return BLEU on the validation pairs of `direction`, or None if there are none."""
    sources, references = select_validation_pairs(corpus, direction)
    if not references:
        return None
    image_features = system.gather_image_features(sources.feature_indices, corpus.features)
    hypotheses = system.translate_best(sources.tokens, direction, image_features)
    return CorpusScore("bleu", hypotheses, references)


def compute_bleu_metrics(
    system: System[Any], corpus: Corpus, directions: Sequence[Direction]
) -> Metrics:
    """Return the BLEU of each of `directions` that has validation pairs, and their mean."""
    metrics = {
        f"{BLEU_METRIC} {direction}": score.value
        for direction in directions
        if (score := score_validation_pairs(system, corpus, direction))
    }
    return {BLEU_METRIC: fmean(metrics.values())} | metrics if metrics else {}
