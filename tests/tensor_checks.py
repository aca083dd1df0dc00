"""Inputs and assertions that the tests of networks and kernels share."""

import torch

from emt_model.text.vocabulary import EOS, PAD

CAPTION_IDS = torch.tensor([[5, 6, 7, EOS], [8, EOS, PAD, PAD], [4, 9, EOS, PAD]])


def assert_outputs_and_gradients_close(actual, expected, inputs):
    """Compare `actual` with `expected`, and their gradients with respect to `inputs`."""
    torch.testing.assert_close(actual, expected)
    grad_output = torch.randn_like(expected)
    gradients = [torch.autograd.grad(output, inputs, grad_output) for output in (actual, expected)]
    torch.testing.assert_close(*gradients)
