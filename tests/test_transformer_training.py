"""The consistency loss, the bidirectional pretraining and the optimizer of `transformer`."""

import numpy as np
import pytest
import torch
import toy

from emt_model.data.corpus import Direction
from emt_model.training.trainer import Trainer

EN_DE = Direction("en", "de")


def build_phase(**overrides):
    """Return an untrained English-to-German system, its training phase and its corpus."""
    system, corpus = toy.build_untrained_system("transformer", sources=["en"], **overrides)
    return system, next(system.build_training_phases(corpus)), corpus


def list_batches(phase, epoch):
    return phase.build_batches(epoch, np.random.default_rng(0))


def test_consistency_loss_compares_clean_inputs_with_word_dropout():
    _, plain_phase, _ = build_phase(word_dropout=0)
    system, phase, _ = build_phase(word_dropout=0.3, consistency_weight=3)
    batch = list_batches(phase, 0)[0]
    with torch.no_grad():
        losses = {name: float(loss) for name, loss in phase.compute_loss(batch).items()}
        assert losses["translation loss"] == float(plain_phase.compute_loss(batch)["loss"])
        system.eval()
        assert phase.compute_loss(batch)["consistency loss"] == 0
    assert losses["consistency loss"] > 0.01
    expected_loss = losses["translation loss"] + 3 * losses["consistency loss"]
    assert losses["loss"] == pytest.approx(expected_loss)


def test_only_pretraining_epochs_have_reversed_batches():
    system, phase, corpus = build_phase(epochs=10, bidirectional_fraction=0.35)
    assert phase.start_from_epoch == 3
    assert {batch.pairs.direction for batch in list_batches(phase, 3)} == {EN_DE}
    batches = [batch.pairs for batch in list_batches(phase, 2)]
    assert {batch.direction for batch in batches} == {EN_DE, EN_DE.reversed}
    for batch in batches:
        for language, token_ids in zip(batch.direction, batch[1:3], strict=True):
            tokens = corpus.train[language].tokens[batch.source_indices[0]]
            expected_ids = system.vocabularies[language].encode(tokens)
            assert token_ids[0, : len(expected_ids)].tolist() == expected_ids


def test_consistency_loss_starts_after_pretraining():
    _, phase, _ = build_phase(epochs=4, bidirectional_fraction=0.5, consistency_weight=3)
    epoch_losses = [phase.compute_loss(list_batches(phase, epoch)[0]) for epoch in range(4)]
    assert ["consistency loss" in losses for losses in epoch_losses] == [False, False, True, True]


def test_reversed_batch_trains_the_network_of_the_forward_direction():
    system, phase, _ = build_phase(epochs=2, bidirectional_fraction=0.5)
    batch = next(batch for batch in list_batches(phase, 0) if batch.pairs.direction != EN_DE)
    trainer = Trainer(system, phase)
    losses = [trainer.run_step(batch, 1, 1)["loss"].item() for _ in range(5)]
    assert losses[-1] < 0.9 * losses[0]


@pytest.mark.parametrize("optimizer", ["adamw", "muon"])
def test_optimizer_applies_to_the_hidden_matrices_only(optimizer):
    system, phase, _ = build_phase(optimizer=optimizer)
    trainer = Trainer(system, phase)
    trainer.run_step(list_batches(phase, 0)[0], 1, 1)
    network, states = system.networks[EN_DE], trainer.optimizer.state
    hidden_matrix = network.transformer.decoder[0].feed_forward[1].weight
    assert ("momentum" in states[hidden_matrix]) == (optimizer == "muon")
    assert ("exp_avg" in states[hidden_matrix]) == (optimizer == "adamw")
    assert "exp_avg" in states[network.embeddings.weight]
