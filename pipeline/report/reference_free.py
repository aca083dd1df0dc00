"""Score the systems without references, if the test set has no translations.

All systems are judged by one dictionary, so that their scores are comparable.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import cast

from emt_model.data.corpus import Corpus, Direction
from emt_model.evaluation.reference_free import (
    AdequacyModel,
    FluencyModel,
    ReferenceFreeScore,
    WordLinks,
)
from emt_model.systems.model import load_model
from emt_model.systems.unsupervised.dictionary import Dictionary
from emt_model.systems.unsupervised.lexicon import Lexicon, LexiconSettings
from emt_model.text.vocabulary import Tokens
from pipeline.report.results import Results
from pipeline.support.loading import PipelineData
from pipeline.support.paths import MODELS_DIRECTORY

DICTIONARY_SYSTEMS = "lexicon", "roundtrip"


def load_run_dictionary(results: Results) -> Dictionary | None:
    """Return the dictionary of the first of `DICTIONARY_SYSTEMS` that has results, if any."""
    for name in DICTIONARY_SYSTEMS:
        if name in results.by_system:
            return cast(Dictionary, load_model(MODELS_DIRECTORY / name).system.dictionary)
    return None


def add_reference_free_scores(
    results: Results, data: PipelineData, dictionary: Dictionary | None
) -> None:
    """Add `reference_free_score` and its factors to each sentence-level result that has no BLEU.

    If `dictionary` is None, one is induced from the images.
    """
    results_by_direction = defaultdict(list)
    for _, _, result in results.list_rows():
        if result["translations"] and not result["scores"].keys() & {"bleu", "words"}:
            results_by_direction[Direction(*result["direction"])].append(result)
    if not results_by_direction or not (dictionary := dictionary or _induce_dictionary(data)):
        return
    train, val, test = map(data.load_captions, ("all", "val", "test"))

    def segment_sentences(sentences: Iterable[Tokens], language: str) -> list[Tokens]:
        return list(map(dictionary.vocabularies[language].segment_tokens, sentences))

    # Every system trains on these, so none gains from reproducing captions that only it has seen.
    fluency_captions = data.load_captions("disjoint")
    for direction, direction_results in results_by_direction.items():
        source, target = direction
        fluency_model = FluencyModel(fluency_captions[target].tokens, val[target].tokens)
        adequacy_model = AdequacyModel(
            _collect_links(dictionary, direction),
            *(segment_sentences(train[language].tokens, language) for language in direction),
        )
        tokens_by_text = dict(zip(test[source].texts, test[source].tokens, strict=True))
        for result in direction_results:
            sources = segment_sentences(map(tokens_by_text.__getitem__, result["sources"]), source)
            hypotheses = [translation.split() for translation in result["translations"]]
            score = ReferenceFreeScore(
                adequacy_model.compute_adequacy(sources, segment_sentences(hypotheses, target)),
                fluency_model.compute_fluency(hypotheses),
            )
            result["scores"] |= {
                "reference_free_score": round(score.value, 2),
                "adequacy": round(100 * score.adequacy, 2),
                "fluency": round(100 * score.fluency, 2),
                "reference_free_sentences": len(sources),
            }


def _induce_dictionary(data: PipelineData) -> Dictionary | None:
    """Return the dictionary of `lexicon` on the disjoint captions, or None without features."""
    corpus, settings = Corpus(data.load_captions("disjoint"), {}, data.features), LexiconSettings()
    if not data.features.numel() or Lexicon.get_skip_reason(settings, corpus):
        return None
    system = Lexicon(settings, Lexicon.learn_vocabularies(settings, corpus), data.features.size(1))
    system.prepare(corpus)
    return system.dictionary


def _collect_links(dictionary: Dictionary, direction: Direction) -> WordLinks:
    """Return the target words that either direction of `dictionary` links to each source word."""
    links: dict[str, set[str]] = defaultdict(set)
    for word, candidates in dictionary.get_translation_table(direction).items():
        links[word].update(part for translation, _ in candidates for part in translation.split())
    for word, candidates in dictionary.get_translation_table(direction.reversed).items():
        for translation, _ in candidates:
            links[translation].add(word)
    return links
