"""The distribution of a search's batches over the CPU's threads."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch

MIN_PARALLEL_MULTIPLY_ADDS = 20_000_000
"""Fewer take under half a millisecond, about as long as waking a thread for each operation."""


def map_batches[BatchT, ResultT](
    search_batch: Callable[[BatchT], ResultT],
    batches: Sequence[BatchT],
    device: torch.device,
    multiply_add_count: int,
) -> list[ResultT]:
    """Return `search_batch` of each of `batches`, with the caller's autocast state.

    Each thread takes whole batches, because a decoding step consists of small operations, which
    torch parallelizes poorly. `multiply_add_count` is the cost of one step of all `batches`.
    """
    thread_count = torch.get_num_threads()
    if multiply_add_count < MIN_PARALLEL_MULTIPLY_ADDS:
        thread_count = 1
    worker_count = min(thread_count, len(batches)) if device.type == "cpu" else 1
    if worker_count <= 1:
        with use_thread_count(thread_count):
            return list(map(search_batch, batches))

    autocast_state = torch.get_autocast_dtype("cpu"), torch.is_autocast_enabled("cpu")

    def run_in_worker(batch: BatchT) -> ResultT:
        with torch.autocast("cpu", *autocast_state):
            return search_batch(batch)

    with use_thread_count(thread_count // worker_count), ThreadPoolExecutor(worker_count) as pool:
        return list(pool.map(run_in_worker, batches))


@contextmanager
def use_thread_count(thread_count: int) -> Iterator[None]:
    """Set torch's thread count for this thread, and for those that start inside the context."""
    if (previous_count := torch.get_num_threads()) == thread_count:
        yield  # Setting it would clear oneDNN's cache of compiled kernels.
        return
    torch.set_num_threads(thread_count)
    try:
        yield
    finally:
        torch.set_num_threads(previous_count)
