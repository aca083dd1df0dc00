"""The losses and gradient estimators of the referential game."""

import pytest
import torch
from tensor_checks import CAPTION_IDS

from emt_model.nn.agent_modules import ImageEncoder, Listener, Speaker
from emt_model.systems.game.listener_loss import compute_listener_losses, compute_similarity
from emt_model.systems.game.referential_game import Agent, Game, compute_reinforce_surrogate
from emt_model.text.vocabulary import EOS


@pytest.fixture(autouse=True)
def seed_torch():
    torch.manual_seed(0)


@pytest.mark.parametrize(
    ("loss_type", "expected"),
    [
        ("equation1", -torch.tensor([1 / 1, 1 / 0.5]).softmax(0)[0].log()),
        ("mse", 1.0),
        ("ranking", 0.1 - 0 + 1),
    ],
)
def test_listener_loss_matches_formula(loss_type, expected):
    message_embedding = torch.tensor([[1.0, 0.0]])
    image_embeddings = torch.tensor([[[0.0, 1.0], [2.0, 0.0]]])
    scores = compute_similarity(message_embedding, image_embeddings, loss_type)
    assert float(compute_listener_losses(scores, loss_type)) == pytest.approx(float(expected))


@pytest.mark.parametrize("samples_eos", [False, True])
def test_reinforce_estimates_gradient_of_expected_loss(samples_eos):
    sample_count = 50_000
    logits, token_losses = torch.randn(6, requires_grad=True), torch.arange(6.0)
    first_token_id = EOS if samples_eos else EOS + 1
    probabilities = logits[first_token_id:].softmax(0)
    samples = torch.multinomial(probabilities, sample_count, replacement=True)
    message = samples[:, None] + first_token_id
    surrogate = compute_reinforce_surrogate(
        message, logits.expand(sample_count, 1, 6), token_losses[message[:, 0]], samples_eos
    )
    assert not surrogate.any()
    expected_loss = probabilities @ token_losses[first_token_id:]
    gradients = (torch.autograd.grad(loss, logits) for loss in (surrogate.mean(), expected_loss))
    torch.testing.assert_close(*gradients, atol=0.02, rtol=0)


@pytest.mark.parametrize("estimator", ["gumbel", "reinforce"])
@pytest.mark.parametrize("message_mode", ["teacher_forced", "free_running"])
def test_listener_loss_backpropagates_to_speaker(message_mode, estimator):
    sender, receiver = (
        Agent(ImageEncoder(6, 5, 0), Speaker(10, 4, 5, 0), {"en": Listener(10, 4, 5, 0)})
        for _ in range(2)
    )
    game = Game(sender, receiver, "en", message_mode, estimator)
    game.compute_losses(torch.randn(3, 2, 6), CAPTION_IDS).listener_loss.backward()
    for parameter in (*sender.speaker.parameters(), *sender.image_encoder.parameters()):
        assert parameter.grad.abs().sum() > 0
