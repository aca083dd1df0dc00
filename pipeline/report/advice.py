"""What the best model of a run is fit for, and which data would improve it."""

import math
from statistics import fmean
from typing import NamedTuple

from pipeline.report.results import Results


class QualityScale(NamedTuple):
    """A metric and the lowest score of the first two `FITNESS_STATEMENTS`."""

    metric_name: str
    title: str
    thresholds: tuple[float, float]


QUALITY_SCALES = (
    QualityScale("content_recall", "content-word recall", (65, 45)),
    QualityScale("reference_free_score", "reference-free score", (math.inf, 55)),
)
"""The first that the results have is used. The reference-free score misses the errors of the
dictionary, so it never supports the first statement."""
FITNESS_STATEMENTS = (
    "It is fit for drafts of sentences like the captions, which a speaker then corrects.",
    "It is fit for the gist of sentences like the captions. Expect wrong words in most sentences.",
    "It is fit for suggesting single words, which a speaker checks, and not for sentences.",
)
SUGGESTIONS = {
    "glossary_entries": "a glossary (data.glossary) of the words from `emt suggest-terms`",
    "sentence_pairs": "a few hundred translated sentences (data.parallel)",
    "shared_images": "captions of the same images in both languages (data.disjoint=false)",
}
"""By the name of the evidence, the cheapest to collect first."""
TEST_PAIR_SUGGESTION = (
    "100 translated test sentences (data.tests), without which wrong words go undetected"
)


def build_advice(results: Results, has_extra_test_sets: bool) -> list[str]:
    """Return sentences about the best system of `results`, or none if no score ranks them."""
    scores_by_system = {
        name: list(by_direction.values()) for name, by_direction in results.get_scores().items()
    }
    for scale in QUALITY_SCALES:
        mean_scores = {
            name: fmean(values)
            for name, all_scores in scores_by_system.items()
            if (values := [s[scale.metric_name] for s in all_scores if scale.metric_name in s])
        }
        if mean_scores:
            return _describe_system(results, scale, mean_scores, has_extra_test_sets)
    return []


def _describe_system(
    results: Results, scale: QualityScale, mean_scores: dict[str, float], has_extra_test_sets: bool
) -> list[str]:
    name = max(mean_scores, key=mean_scores.__getitem__)
    score, evidence = mean_scores[name], results.get_evidence(name)
    suggestions = [text for key, text in SUGGESTIONS.items() if not evidence.get(key)]
    if scale.metric_name == "reference_free_score" and not has_extra_test_sets:
        suggestions.insert(0, TEST_PAIR_SUGGESTION)
    return [
        f"{name} has the highest {scale.title}, {score:.0f} on average. "
        + FITNESS_STATEMENTS[sum(score < threshold for threshold in scale.thresholds)]
        + " Do not rely on it for other subjects, or where an error matters.",
        "To add next: " + ("; ".join(suggestions) or "more captions and sentence pairs") + ".",
    ]
