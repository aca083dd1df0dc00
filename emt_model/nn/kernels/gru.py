"""The GRU recurrence for the CPU, with a custom backward pass."""

from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from emt_model.nn.kernels.quantization import LinearFunction


def unroll_gru(
    gates: Tensor, initial_state: Tensor, project_hidden: LinearFunction
) -> tuple[Tensor, Tensor]:
    """Run the recurrence from `initial_state` (batch, hidden_dim), without gradients.

    `gates` (length, batch, 3 * hidden_dim) holds the input projections, and is overwritten with the
    reset, update and candidate activations. Return the hidden states (length + 1, batch,
    hidden_dim), starting with `initial_state`, and each step's recurrent term of the candidate.
    """
    candidate_start = 2 * initial_state.size(1)
    states = initial_state.new_empty(len(gates) + 1, *initial_state.shape)
    states[0] = initial_state
    recurrent_terms = torch.empty_like(states[1:])
    for step, step_gates in enumerate(gates):
        hidden_projection = project_hidden(states[step])
        sigmoid_gates = step_gates[:, :candidate_start].add_(hidden_projection[:, :candidate_start])
        reset_gate, update_gate = sigmoid_gates.sigmoid_().chunk(2, 1)
        recurrent_terms[step] = hidden_projection[:, candidate_start:]
        candidate = step_gates[:, candidate_start:].addcmul_(reset_gate, recurrent_terms[step])
        torch.lerp(candidate.tanh_(), states[step], update_gate, out=states[step + 1])
    return states, recurrent_terms


class GRURecurrence(torch.autograd.Function):
    """`unroll_gru` with backpropagation through time.

    The gradient of `weight` is one product after the loop. Autograd would compute one per step.
    """

    @staticmethod
    def forward(
        ctx: Any, gates: Tensor, initial_state: Tensor, weight: Tensor, bias: Tensor
    ) -> Tensor:
        gates = gates.clone()
        project_hidden = partial(F.linear, weight=weight, bias=bias)
        states, recurrent_terms = unroll_gru(gates, initial_state, project_hidden)
        ctx.save_for_backward(gates, states, recurrent_terms, weight)
        return states[1:]

    @staticmethod
    def backward(ctx: Any, grad_states: Tensor) -> tuple[Tensor | None, ...]:
        gates, states, recurrent_terms, weight = ctx.saved_tensors
        reset_gate, update_gate, candidate = gates.chunk(3, 2)
        # The derivatives of each new state with respect to the pre-activations, for all steps at
        # once. The loop multiplies them by the state's gradient in place.
        grad_candidate = torch.ops.aten.tanh_backward(1 - update_gate, candidate)
        grad_reset = torch.ops.aten.sigmoid_backward(grad_candidate * recurrent_terms, reset_gate)
        grad_update = torch.ops.aten.sigmoid_backward(states[:-1] - candidate, update_gate)
        grad_gates = torch.stack([grad_reset, grad_update, grad_candidate * reset_gate], 2)

        grad_state = torch.zeros_like(states[0])
        for step in reversed(range(len(gates))):
            grad_state = grad_state + grad_states[step]
            grad_candidate[step] *= grad_state
            grad_gates[step] *= grad_state[:, None]
            grad_state = torch.addmm(
                grad_state * update_gate[step], grad_gates[step].flatten(1), weight
            )

        grad_weight = grad_bias = None
        if ctx.needs_input_grad[2]:
            grad_hidden_projection = grad_gates.view(-1, len(weight))
            grad_weight = grad_hidden_projection.T @ states[:-1].flatten(0, 1)
            grad_bias = grad_hidden_projection.sum(0)
        # The reset gate scales only the candidate's recurrent term, not its input term.
        grad_gates[:, :, 2] = grad_candidate
        return grad_gates.flatten(2), grad_state, grad_weight, grad_bias
