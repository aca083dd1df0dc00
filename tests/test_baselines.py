"""The paper's baselines, communities and ablations."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import toy
from hypothesis import given
from hypothesis import strategies as st

from emt_model.data.corpus import Direction
from emt_model.systems import get_system_class
from emt_model.systems.game.communities import assign_partitions
from emt_model.systems.game.distractors import sample_candidates
from emt_model.systems.model_training import train_model

EN_DE = Direction("en", "de")


def prepare_system(system_name, corpus, **overrides):
    """Return an untrained system and the subset of `corpus` that it trains on."""
    system_class = get_system_class(system_name)
    settings = toy.build_settings(system_name, **overrides)
    corpus = system_class.select_training_data(settings, corpus)
    vocabularies = system_class.learn_vocabularies(settings, corpus)
    system = system_class(settings, vocabularies, corpus.features.size(1))
    system.prepare(corpus)
    return system, corpus


def build_first_epoch(system, corpus):
    """Return the first training phase of `system` and the batches of its first epoch."""
    phase = next(system.build_training_phases(corpus))
    return phase, phase.build_batches(0, np.random.default_rng(0))


def test_neighbor_nmt_pairs_captions_of_the_nearest_images():
    system, corpus = prepare_system("neighbor_nmt", toy.build_corpus())
    source_features, target_features = (
        toy.FEATURES[corpus.train[language].feature_indices] for language in EN_DE
    )
    similarities = source_features.astype(float) @ target_features.T
    target_indices = np.array(system.find_target_candidates(corpus, EN_DE))
    assert (np.take_along_axis(similarities, target_indices, 1)[:, 0] == similarities.max(1)).all()


@pytest.mark.parametrize("loss_type", ["ranking", "equation1"])
@pytest.mark.parametrize(
    ("overrides", "decoder_inputs"),
    [
        ({"ways": 2}, {"image_encoder"}),
        ({"decode_from": "images"}, {"image_encoder"}),
        ({"decode_from": "descriptions"}, {"listeners.[de]"}),
        ({}, {"image_encoder", "listeners.[de]"}),
    ],
)
def test_nakayama_losses_backpropagate_to_expected_modules(overrides, decoder_inputs, loss_type):
    system, corpus = prepare_system(
        "nakayama", toy.build_corpus(), listener_loss=loss_type, **overrides
    )
    phase, batches = build_first_epoch(system, corpus)

    def find_modules_with_gradients(loss_name):
        system.zero_grad()
        phase.compute_loss(batches[0])[loss_name].backward()
        return {
            ".".join(name.split(".")[: 2 if name.startswith("listeners") else 1])
            for name, parameter in system.agents["de"].named_parameters()
            if parameter.grad is not None
        }

    assert find_modules_with_gradients("decoder loss") == {"speaker", *decoder_inputs}
    target_listeners = [] if overrides.get("ways") == 2 else ["listeners.[de]"]
    expected_modules = {"image_encoder", "listeners.[en]", *target_listeners}
    assert find_modules_with_gradients("alignment loss") == expected_modules
    norms = system.agents["de"].encode_image(corpus.features[:3]).norm(dim=1)
    assert torch.allclose(norms, torch.ones(3)) == (loss_type == "ranking")


@given(st.integers(2, 7), st.sampled_from(["single", "fair", "full"]))
def test_reversed_directions_get_opposite_partitions(language_count, community):
    languages = list("abcdefg"[:language_count])
    partitions = assign_partitions(languages, community)
    expected_count = 2 if community == "single" else language_count * (language_count - 1)
    assert len(partitions) == expected_count
    assert all(
        partitions[direction.reversed] == 1 - partitions[direction] for direction in partitions
    )
    partitions_per_language = [
        {partitions[direction] for direction in partitions if direction.source == language}
        for language in languages
    ]
    if community == "full" and language_count > 2:
        assert partitions_per_language == [{0, 1}] * language_count
    else:
        assert partitions_per_language[:2] == [{0}, {1}]


@pytest.mark.parametrize(
    ("community", "expected_caption_counts"),
    [("single", [400, 400]), ("fair", [400, 400, 800]), ("full", [800] * 3)],
)
def test_reversed_directions_train_on_disjoint_images(community, expected_caption_counts):
    corpus = toy.build_corpus(("en", "de", "fr"), parallel=True)
    training_captions = {
        language: replace(captions, partition_ids=captions.feature_indices % 2)
        for language, captions in corpus.train.items()
    }
    corpus = replace(corpus, train=training_captions)
    system, corpus = prepare_system("agents", corpus, community=community)
    assert [len(captions) for captions in corpus.train.values()] == expected_caption_counts
    images_by_direction = {direction: set() for direction in system.directions}
    for step_batches in build_first_epoch(system, corpus)[1]:
        for batch in step_batches:
            images_by_direction[batch.direction] |= set(batch.candidate_indices.flat)
    for direction, image_indices in images_by_direction.items():
        assert len(image_indices) == 400
        assert image_indices.isdisjoint(images_by_direction[direction.reversed])


@given(
    st.lists(st.integers(0, 5), min_size=2).filter(lambda labels: len(set(labels)) > 1),
    st.integers(2, 9),
)
def test_distractor_labels_differ_from_target_label(labels, candidate_count):
    labels, rng = np.array(labels), np.random.default_rng(0)
    candidates = sample_candidates(np.arange(len(labels)), candidate_count, rng, labels)
    assert candidates.shape == (len(labels), candidate_count)
    assert (labels[candidates[:, 1:]] != labels[:, None]).all()


def test_unshared_image_encoders_give_high_game_accuracy_and_low_bleu():
    histories, settings = {}, toy.build_settings("agents", share_encoder=False)
    train_model("agents", settings, toy.build_corpus(), record_history=histories.__setitem__)
    assert histories["game"][-1]["communication accuracy"] > 90
    assert max(metrics["bleu"] for metrics in histories["game"]) < 30
