"""Per-call options, word log-probabilities, alignment, and tuning of the search."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
import toy

from emt_model import Translator, UserError
from emt_model.data.corpus import Corpus, Direction
from emt_model.decoding.threads import map_batches, use_thread_count
from emt_model.inference.decoding_options import DecodingOptions, SearchParameters
from emt_model.inference.translation import UNALIGNED
from emt_model.systems.model_training import train_model
from emt_model.systems.tuning import tune_model

EN_DE = Direction("en", "de")
COLORS = {"rot": "red", "blau": "blue", "grün": "green", "gelb": "yellow"}


def get_sources():
    return toy.build_corpus().val["en"].tokens


@pytest.mark.parametrize("name", ["lexicon", "roundtrip"])
def test_color_words_are_aligned_to_their_sources(name):
    system, sources = toy.get_trained_model(name).system, get_sources()
    is_correct = []
    for source, (translation,) in zip(sources, system.translate(sources, EN_DE), strict=True):
        for word, log_prob, index in zip(translation.words, *translation[2:], strict=True):
            assert log_prob <= 0
            assert UNALIGNED <= index < len(source)
            is_correct += [source[index] == COLORS[stem] for stem in COLORS if stem in word]
    assert sum(is_correct) > 0.8 * len(is_correct) > 10


@pytest.mark.parametrize("name", ["lexicon", "roundtrip"])
def test_copied_words_are_aligned_across_sentences(name):
    paragraph = ["a", "red", "zorblat.", "two", "blue", "circles", "at", "1984", "."]
    system = toy.get_trained_model(name).system
    ((translation,),) = system.translate_paragraphs([paragraph], EN_DE)
    index_by_word = dict(zip(translation.words, translation.alignment, strict=True))
    assert (index_by_word["zorblat"], index_by_word["1984"]) == (2, 7)


@pytest.mark.parametrize("name", ["transformer", "osu_text", "agents"])
def test_only_systems_with_attention_have_an_alignment(name):
    system, _ = toy.build_untrained_system(name)
    sources = get_sources()[:3]
    n_best_lists = system.eval().translate(sources, EN_DE, options=DecodingOptions(n_best=2))
    for source, translations in zip(sources, n_best_lists, strict=True):
        for words, score, log_probs, alignment in translations:
            assert len(words) == len(log_probs)
            assert score < sum(log_probs) < 0
            if name == "agents":
                assert alignment is None
            else:
                assert len(alignment) == len(words)
                assert all(UNALIGNED <= index < len(source) for index in alignment)


def test_concurrent_calls_use_their_own_beam_size():
    system = toy.get_trained_model("roundtrip").system
    sources, decoding = [tokens[::-1] for tokens in get_sources()], dict(system.decoding)

    def translate_sources(beam_size):
        return system.translate_best(sources, EN_DE, options=DecodingOptions(beam_size=beam_size))

    expected = [translate_sources(1), translate_sources(8)]
    assert expected[0] != expected[1]
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(translate_sources, [1, 8, 1, 8])) == expected * 2
    assert system.decoding == decoding


def test_translation_is_independent_of_batch_on_a_bfloat16_processor(monkeypatch):
    system, sources = toy.get_trained_model("roundtrip").system, get_sources()[:20]
    monkeypatch.delenv("EMT_PRECISION", raising=False)
    monkeypatch.setattr("emt_model.nn.device.has_native_bfloat16", lambda: True)
    for source, (expected,) in zip(sources, system.translate(sources, EN_DE), strict=True):
        ((translation,),) = system.translate([source], EN_DE)
        assert translation.words == expected.words
        assert translation.log_probs == pytest.approx(expected.log_probs, abs=1e-4)


@pytest.mark.parametrize(
    "arguments", [{"n_best": 0}, {"n_best": 101}, {"beam_size": 10**7}, {"beam_size": 2.5}]
)
def test_invalid_option_raises_user_error(arguments):
    with pytest.raises(UserError, match="must be from 1 to"):
        DecodingOptions(**arguments)


def test_tuning_selects_best_trial_and_leaves_its_argument_unchanged():
    model, corpus = toy.get_trained_model("roundtrip"), toy.build_corpus()
    decoding = dict(model.system.decoding)
    settings = toy.build_settings("roundtrip", beams=[1, 2], coverage=0.25, normalize=0.5)
    tuned_system = tune_model(model, settings, Corpus({}, corpus.val, corpus.features)).system
    trials = tuned_system.decoding["en-de"].trials
    assert [trial.options for trial in trials] == [
        SearchParameters(beam_size, 0, 0.5, 0.25) for beam_size in (1, 2)
    ]
    best_trial = max(trials, key=lambda trial: trial.bleu)
    assert tuned_system.decoding["en-de"].options == best_trial.options
    assert (model.system.decoding, model.system.settings.beams) == (decoding, [5])


def test_search_settings_do_not_affect_training():
    def train_weights(**search_settings):
        settings = toy.build_settings(
            "roundtrip", epochs=2, epoch_steps=2, dictionary_epochs=1, **search_settings
        )
        corpus = toy.build_corpus(paired_val=False)
        return train_model("roundtrip", settings, corpus).system.state_dict()

    weights = train_weights(beams=[2], rewards=[3], coverage=20, normalize=0)
    torch.testing.assert_close(weights, train_weights(), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("batch_count", "multiply_add_count", "expected_thread_count"),
    [(1, 1, 1), (1, 10**9, 4), (2, 10**9, 2), (9, 10**9, 1)],
)
def test_batches_share_the_threads(batch_count, multiply_add_count, expected_thread_count):
    def describe_worker(batch):
        return batch, torch.get_num_threads(), torch.is_autocast_enabled("cpu")

    with use_thread_count(4), torch.autocast("cpu", torch.bfloat16):
        results = map_batches(
            describe_worker, range(batch_count), torch.device("cpu"), multiply_add_count
        )
        assert torch.get_num_threads() == 4
    assert results == [(batch, expected_thread_count, True) for batch in range(batch_count)]


@pytest.mark.parametrize("name", ["agents", "roundtrip"])
def test_concurrent_batches_translate_like_one_batch(monkeypatch, name):
    system = toy.get_trained_model(name).system
    expected_translations = system.translate_best(get_sources(), EN_DE)
    monkeypatch.setattr("emt_model.decoding.threads.MIN_PARALLEL_MULTIPLY_ADDS", 0)
    monkeypatch.setattr("emt_model.systems.neural.MAX_HYPOTHESES_PER_BATCH", 10)
    with use_thread_count(2):
        assert system.translate_best(get_sources(), EN_DE) == expected_translations


def test_skipping_the_assessment_changes_only_confidence_and_word_warnings():
    translator, lines = Translator(toy.get_trained_model("roundtrip")), ["A zorblat circle."]
    ((assessed,),), ((plain,),) = (
        translator.translate_detailed(lines, *EN_DE, assess=assess) for assess in (True, False)
    )
    assert assessed.warnings
    assert plain == replace(assessed, confidence=1.0, confidence_features=[], warnings=[])
