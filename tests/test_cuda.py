"""Every system on CUDA, with generated data. This file imports only the library and pytest."""

from functools import cache
from itertools import product

import numpy as np
import pytest
import torch

from emt_model.data.corpus import Captions, Corpus, Direction
from emt_model.nn.device import use_mixed_precision
from emt_model.nn.luong import Luong
from emt_model.nn.recurrent import GRU
from emt_model.systems import SYSTEMS, WORD_SYSTEMS, get_system_class
from emt_model.systems.model import load_model, save_model
from emt_model.systems.model_training import train_model
from emt_model.systems.tuning import tune_model
from emt_model.training import trainer
from emt_model.training.checkpoint import save_checkpoint

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")

DIRECTION = Direction("en", "de")
ATTRIBUTE_WORDS = {
    "en": ["big small thin wide", "red blue green gray", "dog cow bird fish", "runs sits eats"],
    "de": [
        "groß klein dünn breit",
        "rot blau grün grau",
        "hund kuh vogel fisch",
        "rennt sitzt isst",
    ],
}
"""For each attribute of an image, the words for its values."""
IMAGES = np.random.default_rng(0).permutation(list(product(*map(range, (4, 4, 4, 3)))))
TRAINING_INDICES, VALIDATION_INDICES = np.split(np.arange(len(IMAGES)), [176])
SETTINGS = {
    **{"epochs": 2, "epoch_steps": 4, "batch_size": 16, "dropout": 0.1, "dictionary_epochs": 1},
    **{"embedding": 16, "hidden": 32, "width": 32, "layers": 1, "lexicon_rounds": 2},
    **{"beams": [1, 2], "rewards": [0.0], "sources": ["en"]},
}
"""Each system gets the keys that it has."""
CASES = {name: (name, {}) for name in SYSTEMS | WORD_SYSTEMS} | {
    "agents-pretrained": ("agents", {"pretrained": True, "messages": "free_running"}),
    "agents-reinforce": ("agents", {"estimator": "reinforce", "share_encoder": False}),
    "roundtrip-paraphrases": ("roundtrip", {"retelling_epochs": 1}),
    "bi-simcut": ("transformer", {"consistency_weight": 3, "bidirectional_fraction": 0.5}),
    "transformer-muon": ("transformer", {"optimizer": "muon"}),
}
"""The system and the further settings of each test case."""


def build_captions(language, image_indices, is_word_level):
    """Return a caption for each image: a noun, or a sentence with a varying length."""
    captions = []
    for index in image_indices:
        words = zip(ATTRIBUTE_WORDS[language], IMAGES[index], strict=True)
        tokens = [options.split()[value] for options, value in words]
        captions.append(tokens[2:3] if is_word_level else [*tokens[index % 3 :], "."])
    texts = [" ".join(tokens) for tokens in captions]
    return Captions(texts, captions, image_indices, image_indices, image_indices)


def build_inputs(case, **overrides):
    """Return the system name, the settings and the corpus of `case`."""
    name, case_values = CASES[case]
    system_class = get_system_class(name)
    keys = SETTINGS.keys() & system_class.settings_class.model_fields.keys()
    values = {key: SETTINGS[key] for key in keys} | case_values | overrides
    settings = system_class.settings_class(**values)
    is_parallel = system_class.declare_inputs(settings).captions == "parallel"
    corpus = Corpus({}, {}, torch.eye(4)[IMAGES].flatten(1).half())
    for offset, language in enumerate(DIRECTION):
        indices = TRAINING_INDICES if is_parallel else TRAINING_INDICES[offset::2]
        corpus.train[language] = build_captions(language, indices, name in WORD_SYSTEMS)
        corpus.val[language] = build_captions(language, VALIDATION_INDICES, name in WORD_SYSTEMS)
    return name, settings, corpus


@cache
def get_trained_model(case):
    name, settings, corpus = build_inputs(case)
    return tune_model(train_model(name, settings, corpus), settings, corpus)


def translate_validation_set(system, case):
    """Return the best translations. The features are on the CPU, as a user's are."""
    corpus = build_inputs(case)[2]
    captions = corpus.val[DIRECTION.source]
    image_features = system.gather_image_features(captions.feature_indices, corpus.features)
    n_best_lists = system.translate(captions.tokens, DIRECTION, image_features)
    return [translations[0] for translations in n_best_lists]


def assert_weights_equal(actual_system, expected_system):
    torch.testing.assert_close(
        actual_system.state_dict(), expected_system.state_dict(), rtol=0, atol=0, check_device=False
    )


@pytest.mark.parametrize("case", CASES)
def test_saved_model_translates_equally_after_loading(case, tmp_path):
    model = get_trained_model(case)
    save_model(model, tmp_path / "model")
    system = load_model(tmp_path / "model").system
    assert all(tensor.is_cuda for tensor in system.state_dict().values())
    expected_words = [result.words for result in translate_validation_set(model.system, case)]
    assert [result.words for result in translate_validation_set(system, case)] == expected_words
    assert all(expected_words)


@pytest.mark.parametrize("case", CASES)
def test_model_loads_and_translates_on_the_cpu(case, tmp_path, monkeypatch):
    model = get_trained_model(case)
    expected_scores = [result.score for result in translate_validation_set(model.system, case)]
    save_model(model, tmp_path / "model")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    system = load_model(tmp_path / "model").system
    assert all(tensor.is_cpu for tensor in system.state_dict().values())
    assert_weights_equal(system, model.system)
    scores = [result.score for result in translate_validation_set(system, case)]
    # Rounding can change a nearly untrained model's output for a few sentences.
    assert np.isclose(scores, expected_scores, rtol=0.02, atol=0.02).mean() >= 0.75


@pytest.mark.parametrize("case", CASES)
def test_second_run_has_equal_weights_even_if_interrupted(case, tmp_path, monkeypatch):
    expected_system = get_trained_model(case).system

    def save_checkpoint_and_interrupt(*arguments):
        save_checkpoint(*arguments)
        monkeypatch.undo()
        raise InterruptedError

    monkeypatch.setattr(trainer, "save_checkpoint", save_checkpoint_and_interrupt)
    try:
        model = train_model(*build_inputs(case), tmp_path)
    except InterruptedError:  # Only a system with a training phase saves checkpoints.
        model = train_model(*build_inputs(case), tmp_path)
    assert_weights_equal(model.system, expected_system)
    assert not torch.are_deterministic_algorithms_enabled()


@pytest.mark.parametrize("name", ["agents", "osu_image", "transformer"])
def test_loss_decreases_in_float32_and_bfloat16(name, monkeypatch):
    for precision in ("float32", "bfloat16"):
        monkeypatch.setenv("EMT_PRECISION", precision)
        histories = {}
        train_model(*build_inputs(name, epoch_steps=20), record_history=histories.__setitem__)
        ((first_metrics, last_metrics),) = histories.values()
        assert last_metrics["loss"] < first_metrics["loss"]


def test_report_examples_accept_features_on_the_cpu():
    corpus = build_inputs("agents")[2]
    captions = corpus.val[DIRECTION.source]
    rounds = get_trained_model("agents").system.play_game(captions, corpus.features, DIRECTION)
    assert len(rounds) == len(captions)
    for name in ("osu_image", "transformer"):
        system = get_trained_model(name).system
        attention = system.compute_attention_map(captions.tokens[0], DIRECTION, corpus.features[:1])
        assert np.sum(attention.weights, 1) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("layer_type", ["gru", "lstm"])
def test_small_recurrent_gradients_do_not_underflow(layer_type):
    def compute_gradient(loss_scale):
        with use_mixed_precision(inputs.device):
            if layer_type == "gru":
                weight, outputs = gru.rnn.weight_hh_l0, gru(inputs, inputs[:, 0])
            else:
                weight, outputs = luong.encoder.weight_hh_l0, luong.encode(token_ids, None).values
        return torch.autograd.grad(loss_scale * outputs.float().sum(), weight)[0] / loss_scale

    torch.manual_seed(0)
    gru, luong = GRU(16, 16).cuda(), Luong((10, 10), 16, 16, 0.0, 0).cuda()
    inputs, token_ids = torch.randn(8, 5, 16).cuda(), torch.randint(4, 10, (8, 5)).cuda()
    # The smallest positive float16 is 2 ** -24.
    torch.testing.assert_close(compute_gradient(2**-30), compute_gradient(1), rtol=0.01, atol=0.01)
