import resource

import pytest
import torch
import toy

from emt_model import UserError
from emt_model.systems.model_training import train_model
from emt_model.training import trainer
from emt_model.training.averaging import CheckpointAverager
from emt_model.training.checkpoint import save_checkpoint
from emt_model.training.phase import TrainingPhase
from emt_model.training.settings import Seq2SeqSettings
from emt_model.training.trainer import run_training_phase

SHORT_TRAINING = {"epochs": 3, "epoch_steps": 4, "dropout": 0.2}


def train_weights(name, checkpoint_directory=None, **overrides):
    settings = toy.build_settings(name, **SHORT_TRAINING | overrides)
    corpus = toy.build_corpus_for_system(name, settings)
    return train_model(name, settings, corpus, checkpoint_directory).system.state_dict()


@pytest.mark.parametrize(
    ("name", "overrides", "interrupted_epoch"),
    [
        ("agents", {"pretrained": True}, 4),
        ("roundtrip", {"dictionary_epochs": 1}, 2),
        ("transformer", {"epochs": 6, "sources": ["en"]}, 3),
        ("osu_text", toy.SINGLE_SEARCH_SETTINGS, 4),
    ],
)
def test_resumed_run_equals_uninterrupted_run(
    name, overrides, interrupted_epoch, tmp_path, monkeypatch
):
    expected_weights = train_weights(name, **overrides)
    checkpoint_count = 0

    def save_checkpoint_and_interrupt(*arguments):
        nonlocal checkpoint_count
        save_checkpoint(*arguments)
        checkpoint_count += 1
        if checkpoint_count == interrupted_epoch:
            raise KeyboardInterrupt

    monkeypatch.setattr(trainer, "save_checkpoint", save_checkpoint_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        train_weights(name, tmp_path, **overrides)
    resumed_weights = train_weights(name, tmp_path, **overrides)
    torch.testing.assert_close(resumed_weights, expected_weights, rtol=0, atol=0)
    assert checkpoint_count == SHORT_TRAINING["epochs"] * (1 if name == "roundtrip" else 2)


def test_different_seeds_give_different_weights():
    first_weights, second_weights = (
        train_weights("agents", seed=seed, epochs=1) for seed in (0, 1)
    )
    assert not all(map(torch.equal, first_weights.values(), second_weights.values()))


def build_phase(model, compute_validation_metrics, loss_factor=1.0):
    """Return a phase that minimizes `loss_factor` times the bias of `model`."""
    return TrainingPhase(
        name="test",
        parameters=list(model.parameters()),
        build_batches=lambda epoch, rng: [0],
        compute_loss=lambda batch: {"loss": loss_factor * model.bias.sum()},
        compute_validation_metrics=compute_validation_metrics,
        settings=Seq2SeqSettings(epochs=10, patience=2),
        monitor="bleu",
        mode="max",
    )


def test_early_stopping_restores_best_epoch():
    model, scores, bias_by_epoch = torch.nn.Linear(1, 1), iter([1, 5, 2, 3, 9]), []

    def compute_validation_metrics():
        bias_by_epoch.append(model.bias.item())
        return {"bleu": next(scores)}

    history = run_training_phase(model, build_phase(model, compute_validation_metrics))
    assert [metrics["bleu"] for metrics in history] == [1, 5, 2, 3]
    assert model.bias.item() == bias_by_epoch[1]


def test_early_stopping_ignores_epochs_before_start_from_epoch():
    model, scores = torch.nn.Linear(1, 1), iter([9, 1, 2, 5, 3, 4, 8])
    phase = build_phase(model, lambda: {"bleu": next(scores)})
    phase.start_from_epoch = 3
    assert [metrics["bleu"] for metrics in run_training_phase(model, phase)] == [9, 1, 2, 5, 3, 4]


@pytest.mark.parametrize(("mode", "expected_epoch_count"), [("min", 3), ("max", 4)])
def test_early_stopping_follows_monitor_and_mode(mode, expected_epoch_count):
    model, scores = torch.nn.Linear(1, 1), iter([1, 5, 2, 3, 9])
    phase = build_phase(model, lambda: {"first loss": 0, "bleu": next(scores)})
    phase.mode = mode
    assert len(run_training_phase(model, phase)) == expected_epoch_count


def test_unknown_monitor_raises_user_error():
    model = torch.nn.Linear(1, 1)
    with pytest.raises(UserError, match="no metric 'bleu' to monitor"):
        run_training_phase(model, build_phase(model, lambda: {"accuracy": 1}))


def test_phase_without_batches_raises_user_error():
    model = torch.nn.Linear(1, 1)
    phase = build_phase(model, dict)
    phase.build_batches = lambda epoch, rng: []
    with pytest.raises(UserError, match="'test' has no batch in epoch 1"):
        run_training_phase(model, phase)


def test_failed_checkpoint_write_raises_user_error_and_keeps_last_checkpoint(tmp_path):
    path, weights = tmp_path / "phase.safetensors", [torch.zeros(2**19)]
    arguments = path, {"weights": weights}, torch.optim.SGD(weights)
    save_checkpoint(*arguments, metadata=1)
    expected_bytes, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, limits[1]))  # fails like a full disk
    try:
        with pytest.raises(UserError, match=r"^Cannot write the checkpoint .*phase.*epoch\.$"):
            save_checkpoint(*arguments, metadata=2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == expected_bytes


def test_nan_loss_raises_user_error():
    model = torch.nn.Linear(1, 1)
    with pytest.raises(UserError, match=r"NaN or infinity in epoch 1.*train\.lr"):
        run_training_phase(model, build_phase(model, dict, loss_factor=torch.nan))


def test_checkpoint_averager_returns_mean_of_last_epochs():
    weight, averaged_values = torch.zeros(()), []
    averager = CheckpointAverager([weight], epoch_count=2)
    for epoch, value in enumerate([1.0, 3.0, 7.0]):
        weight.fill_(value)
        averager.record_epoch(epoch)
        with averager.use_averaged_weights():
            averaged_values.append(float(weight))
    assert (averaged_values, float(weight)) == ([1, 2, 5], 7)
