"""Selection of a trained model's search parameters. It changes no weight."""

from copy import copy
from dataclasses import replace
from typing import Any

from emt_model.data.corpus import Corpus, Direction
from emt_model.inference.decoding_options import SearchParameters, SearchTrial
from emt_model.systems.base import System
from emt_model.systems.model import Model
from emt_model.systems.validation import score_validation_pairs
from emt_model.training.settings import Seq2SeqSettings, SystemSettings


def tune_model(model: Model, settings: SystemSettings, corpus: Corpus) -> Model:
    """Return a copy of `model` with the best search parameters that `settings` allows.

    The copy shares the weights. `settings` may differ from the model's only in its search keys.
    Candidates are scored on `corpus.val`, by a round trip if the system has no validation pairs.
    """
    if not isinstance(settings, Seq2SeqSettings):
        return model
    system = copy(model.system)
    system.settings = settings
    corpus = system.accepted_inputs.filter_corpus(corpus)
    corpus = replace(corpus, features=corpus.features.to(system.device))
    candidates = settings.list_search_candidates()
    # A round trip also decodes the reverse direction, which is greedy until it is tuned itself.
    greedy_search = SearchParameters(coverage_penalty=candidates[0].coverage_penalty)
    for direction in system.directions:
        system = _replace_search(system, direction, greedy_search)
    for direction in system.directions:
        trials = tuple(
            evaluate_search(system, options, corpus, direction)
            for options in (candidates if len(candidates) > 1 else [])
        )
        options = max(trials, key=lambda trial: trial.bleu).options if trials else candidates[0]
        system = _replace_search(system, direction, options, trials)
    return replace(model, system=system)


def evaluate_search(
    system: System[Any], options: SearchParameters, corpus: Corpus, direction: Direction
) -> SearchTrial:
    """Return the validation result of `system` if it searched `direction` with `options`."""
    system = _replace_search(system, direction, options)
    score = score_validation_pairs(system, corpus, direction)
    score = score or system.score_round_trip(corpus.val[direction.source], direction)
    return SearchTrial(options, score.value, score.length_ratio)


def _replace_search(
    system: System[Any],
    direction: Direction,
    options: SearchParameters,
    trials: tuple[SearchTrial, ...] = (),
) -> System[Any]:
    """Return a shallow copy of `system` whose defaults for `direction` are `options`."""
    system, key = copy(system), str(direction)
    decoding = replace(system.decoding[key], options=options, trials=trials)
    system.decoding = system.decoding | {key: decoding}
    return system
