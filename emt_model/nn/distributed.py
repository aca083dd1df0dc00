"""Data parallelism across the worker processes that `torchrun` starts.

Without a process group, the rank is 0 and the world size is 1, so callers need one code path.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor, nn

from emt_model.errors import UserError
from emt_model.nn.device import select_device

type LossFunction = Callable[[Any], dict[str, Tensor]]


@contextmanager
def init_process_group() -> Iterator[None]:
    """Join the process group, and select the GPU at `LOCAL_RANK` if the machine has GPUs."""
    if gpu_count := torch.cuda.device_count():
        if (local_rank := int(os.environ["LOCAL_RANK"])) >= gpu_count:
            raise UserError(f"workers.processes exceeds this machine's GPU count of {gpu_count}.")
        torch.cuda.set_device(local_rank)
    dist.init_process_group("nccl" if gpu_count else "gloo")
    yield
    dist.destroy_process_group()


def get_rank() -> int:
    """Return this worker's global rank. Only rank 0 writes output files."""
    return dist.get_rank() if dist.is_initialized() else 0


def get_world_size() -> int:
    """Return the number of workers on all machines."""
    return dist.get_world_size() if dist.is_initialized() else 1


def wait_for_workers() -> None:
    """Block until every worker has reached this barrier."""
    if get_world_size() > 1:
        dist.barrier()


def shard_batch[Batch](batch: Batch) -> Batch:
    """Return this worker's rows of `batch`, a named tuple of arrays or a list of such tuples.

    An array with fewer rows than there are workers is replicated instead.
    """
    shard: Any = batch
    if (world_size := get_world_size()) > 1:
        if isinstance(shard, list):
            shard = [shard_batch(element) for element in shard]
        elif isinstance(shard, tuple):
            shard = type(shard)(*map(shard_batch, shard))
        elif isinstance(shard, Tensor | np.ndarray) and len(shard) >= world_size:
            shard = shard[get_rank() :: world_size]
    return shard


def compute_global_mean(value: Tensor | float) -> Tensor | float:
    """Return the mean of `value` over all workers.

    A loss divides its sum by the global mean of the row or token count, so that the mean of the
    workers' gradients equals the gradient of the whole batch.
    """
    if get_world_size() == 1:
        return value
    total = torch.as_tensor(value, device=select_device()).to(torch.float64, copy=True)
    dist.all_reduce(total)
    return (total / get_world_size()).float()


def wrap_distributed_loss(
    compute_loss: LossFunction, parameters: list[nn.Parameter]
) -> LossFunction:
    """Return a function that applies `compute_loss` to this worker's shard of a batch.

    Its backward pass averages the gradients of `parameters` over all workers.
    """
    if get_world_size() == 1:
        return compute_loss
    module = _ShardedLoss(compute_loss, parameters)
    return nn.parallel.DistributedDataParallel(module, find_unused_parameters=True)


class _ShardedLoss(nn.Module):
    """Adapts a loss function to the module interface that `DistributedDataParallel` requires."""

    def __init__(self, compute_loss: LossFunction, parameters: list[nn.Parameter]) -> None:
        super().__init__()
        self.compute_loss = compute_loss
        self.weights = nn.ParameterList(parameters)

    def forward(self, batch: Any) -> dict[str, Tensor]:
        return self.compute_loss(shard_batch(batch))
