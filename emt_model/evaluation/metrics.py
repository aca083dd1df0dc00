"""Metrics on tokenized text: sacreBLEU's BLEU, chrF and TER, NLTK's METEOR, and precision at k."""

import html
from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest
from statistics import fmean
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

import numpy as np

from emt_model.text.vocabulary import Tokens

MetricName = Literal["bleu", "chrf", "ter", "meteor_nltk"]
type References = Sequence[Sequence[Tokens]]
"""The reference translations of each sentence."""

SNOWBALL_STEMMER_NAMES = {
    **{"ar": "arabic", "da": "danish", "de": "german", "en": "english", "es": "spanish"},
    **{"fi": "finnish", "fr": "french", "hu": "hungarian", "it": "italian", "nl": "dutch"},
    **{"no": "norwegian", "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish"},
}


class MetricStatistics(NamedTuple):
    """The sufficient statistics of a metric on a test set."""

    sentence_statistics: list[Any]
    """One sequence of numbers per sentence."""
    compute_score: Callable[[list[float]], float]
    """Maps the sum of any rows of `sentence_statistics` to their corpus-level score."""
    signature: str


class Score:
    """A corpus-level score that keeps its sentence statistics for bootstrap resampling.

    The arguments are the fields of `MetricStatistics`.
    """

    def __init__(
        self,
        sentence_statistics: list[Any],
        compute_score: Callable[[list[float]], float],
        signature: str,
    ) -> None:
        self.statistics = np.array(sentence_statistics, np.float64)
        self.compute_score, self.signature = compute_score, signature
        self.value = compute_score(self.statistics.sum(0).tolist())

    @property
    def sentence_count(self) -> int:
        return len(self.statistics)


class CorpusScore(Score):
    """The score of `hypotheses` by a standard metric.

    `language` selects METEOR's stemmer. The other metrics ignore it.

    >>> round(CorpusScore("bleu", [list("abcde")], [[list("xyz"), list("abcde")]]).value)
    100
    """

    def __init__(
        self,
        metric_name: MetricName,
        hypotheses: Sequence[Tokens],
        references: References,
        language: str = "",
    ) -> None:
        statistics = (
            _compute_meteor_statistics(hypotheses, references, language)
            if metric_name == "meteor_nltk"
            else _compute_sacrebleu_statistics(metric_name, hypotheses, references)
        )
        super().__init__(*statistics)

    @property
    def length_ratio(self) -> float:
        """The total hypothesis length divided by the total reference length. BLEU only."""
        hypothesis_length, reference_length = self.statistics[:, :2].sum(0)
        return float(hypothesis_length / reference_length)


def compute_bleu(hypotheses: Sequence[Tokens], references: References) -> float:
    return CorpusScore("bleu", hypotheses, references).value


def compute_precision_at_k(
    k: int, rankings: Sequence[Sequence[Tokens]], references: References
) -> float:
    """Return the percentage of `rankings` whose first `k` candidates include a reference.

    >>> compute_precision_at_k(1, [[["a"], ["b"]], [["c"]]], [[["b"]], [["c"], ["d"]]])
    50.0
    """
    return 100 * fmean(
        any(candidate in word_references for candidate in ranking[:k])
        for ranking, word_references in zip(rankings, references, strict=True)
    )


def _compute_sacrebleu_statistics(
    metric_name: str, hypotheses: Sequence[Tokens], references: References
) -> MetricStatistics:
    from sacrebleu import BLEU, CHRF, TER

    metric_factories: dict[str, Callable[[], Any]] = {
        "bleu": partial(BLEU, lowercase=True, tokenize="none", force=True),
        "chrf": partial(CHRF, lowercase=True),
        "ter": partial(TER, case_sensitive=False),
    }
    metric = metric_factories[metric_name]()

    def compute_score(totals: list[float]) -> float:
        return float(metric._compute_score_from_stats(totals).score)

    hypothesis_lines = list(map(_join_tokens, hypotheses))
    reference_lines = [list(map(_join_tokens, group)) for group in references]
    # sacreBLEU expects one stream per reference index, not one list per sentence.
    reference_streams = list(zip_longest(*reference_lines))
    sentence_statistics = metric._extract_corpus_statistics(hypothesis_lines, reference_streams)
    signature = f"sacreBLEU {type(metric).__name__} {metric.get_signature()}|input:tokenized"
    return MetricStatistics(sentence_statistics, compute_score, signature)


def _join_tokens(tokens: Tokens) -> str:
    """Return `tokens` without the tokenizer's escapes, which chrF would count as characters."""
    return html.unescape(" ".join(tokens))


def _compute_meteor_statistics(
    hypotheses: Sequence[Tokens], references: References, language: str
) -> MetricStatistics:
    """Return the statistics of the mean sentence-level METEOR, with exact and stem matches.

    WMT's METEOR 1.5 adds paraphrase tables and tuned weights, so its scores are not comparable.
    """
    import nltk
    from nltk.translate.meteor_score import meteor_score

    def compute_score(totals: list[float]) -> float:
        score_sum, sentence_count = totals
        return 100 * score_sum / sentence_count

    stemmer_name = SNOWBALL_STEMMER_NAMES.get(language.split("-")[0])
    stemmer = nltk.SnowballStemmer(stemmer_name) if stemmer_name else SimpleNamespace(stem=str)
    empty_wordnet = SimpleNamespace(synsets=lambda word: [])
    sentence_statistics = [
        (meteor_score(sentence_references, hypothesis, stemmer=stemmer, wordnet=empty_wordnet), 1)
        for sentence_references, hypothesis in zip(references, hypotheses, strict=True)
    ]
    signature = (
        f"NLTK METEOR stems:{stemmer_name or 'none'}|synonyms:none|version:{nltk.__version__}"
    )
    return MetricStatistics(sentence_statistics, compute_score, signature)
