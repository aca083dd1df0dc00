"""One thread that runs the model, on batches that it forms from concurrent requests."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from fastapi import HTTPException

from emt_model.server.serve.limits import MAX_QUEUED_REQUEST_COUNT, MAX_TEXT_CHARACTERS

MAX_BATCH_CHARACTERS = 4_000
"""About 64 captions. A larger request is split, and other requests run between its chunks."""
MIN_TEXT_COST = 20
"""In characters. It bounds the number of short texts in a batch."""
MAX_WAIT_FRACTION = 0.25
"""Of the last batch's duration: the longest wait for the next requests of that batch's clients."""

type Operation[Result] = Callable[[list[str]], Sequence[Result]]
"""Maps texts to one result each. Requests with equal operations share a call."""


class _Job:
    """A request, split into chunks of texts of similar length."""

    def __init__(self, operation: Operation[Any], texts: Sequence[str]) -> None:
        self.operation, self.texts = operation, texts
        self.future: Future[list[Any]] = Future()
        self.results: list[Any] = [None] * len(texts)
        self.chunks: deque[list[int]] = deque([[]])
        self.costs: deque[int] = deque([0])
        for index in sorted(range(len(texts)), key=lambda index: len(texts[index])):
            cost = max(len(texts[index]), MIN_TEXT_COST)
            if self.chunks[-1] and self.costs[-1] + cost > MAX_BATCH_CHARACTERS:
                self.chunks.append([])
                self.costs.append(0)
            self.chunks[-1].append(index)
            self.costs[-1] += cost

    def fail(self, error: Exception) -> None:
        with suppress(InvalidStateError):  # The future is cancelled.
            self.future.set_exception(error)


class Batcher:
    """A round-robin queue of requests. All operations run in its thread, so they need no locks."""

    def __init__(self) -> None:
        self._queue: deque[_Job] = deque()
        self._condition = threading.Condition()
        self._is_closed = False
        self._expected_job_count = 1
        self._thread = threading.Thread(target=self._run_batches, name="batcher", daemon=True)
        self._thread.start()

    def submit[Result](
        self, operation: Operation[Result], texts: Sequence[str]
    ) -> Future[list[Result]]:
        """Return the future of `operation(texts)`. Cancelling it drops the remaining chunks."""
        if (length := max(map(len, texts), default=0)) > MAX_TEXT_CHARACTERS:
            raise HTTPException(
                HTTPStatus.BAD_REQUEST,
                f"A text or paragraph has {length:,} characters; the limit is "
                f"{MAX_TEXT_CHARACTERS:,}. Split it.",
            )
        job = _Job(operation, texts)
        with self._condition:
            if self._is_closed:
                raise _build_shutdown_error()
            if len(self._queue) >= MAX_QUEUED_REQUEST_COUNT:
                raise HTTPException(
                    HTTPStatus.TOO_MANY_REQUESTS,
                    f"{MAX_QUEUED_REQUEST_COUNT} requests are waiting. Try again later.",
                )
            self._queue.append(job)
            if len(self._queue) in (1, self._expected_job_count):
                self._condition.notify()
        return job.future

    def close(self) -> None:
        """Wait for the running batch, and fail the requests that remain."""
        with self._condition:
            self._is_closed = True
            self._condition.notify()
        self._thread.join()
        while self._queue:
            self._queue.popleft().fail(_build_shutdown_error())

    def _run_batches(self) -> None:
        max_wait_seconds = 0.0
        while jobs := self._take_batch(max_wait_seconds):
            start_time = time.monotonic()
            self._run_chunks(jobs)
            max_wait_seconds = MAX_WAIT_FRACTION * (time.monotonic() - start_time)
            with self._condition:
                self._expected_job_count = len(self._queue) + len(jobs)
                self._queue.extend(job for job in jobs if job.chunks and not job.future.done())
            for job in jobs:
                if not job.chunks:
                    with suppress(InvalidStateError):  # The future is cancelled.
                        job.future.set_result(job.results)

    def _take_batch(self, max_wait_seconds: float) -> list[_Job]:
        """Return the oldest job and those that fit in its batch, or [] after `close`.

        Clients that send requests in a loop would otherwise split into groups that alternate, with
        smaller batches. A single client never waits, since its request is the only one expected.
        """
        with self._condition:
            self._condition.wait_for(
                lambda: self._is_closed or len(self._queue) >= self._expected_job_count,
                max_wait_seconds,
            )
            self._condition.wait_for(lambda: self._is_closed or self._queue)
            if self._is_closed:
                return []
            jobs = [self._queue.popleft()]
            cost = jobs[0].costs[0]
            for _ in range(len(self._queue)):
                job = self._queue.popleft()
                is_compatible = job.operation == jobs[0].operation
                if is_compatible and cost + job.costs[0] <= MAX_BATCH_CHARACTERS:
                    jobs.append(job)
                    cost += job.costs[0]
                else:
                    self._queue.append(job)
            return jobs

    def _run_chunks(self, jobs: list[_Job]) -> None:
        """Run the next chunk of each job in one call. If that fails, run each alone."""
        if not (jobs := [job for job in jobs if not job.future.cancelled()]):
            return
        positions = [(job, index) for job in jobs for index in job.chunks[0]]
        try:
            results = jobs[0].operation([job.texts[index] for job, index in positions])
            for (job, index), result in zip(positions, results, strict=True):
                job.results[index] = result
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].fail(error)
            else:
                for job in jobs:
                    self._run_chunks([job])
            return
        for job in jobs:
            job.chunks.popleft()
            job.costs.popleft()


def _build_shutdown_error() -> HTTPException:
    return HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, "The server is shutting down.")
