import threading
from contextlib import closing

import pytest
from fastapi import HTTPException

from emt_model.server.serve import batching
from emt_model.server.serve.batching import MAX_BATCH_CHARACTERS, Batcher

TIMEOUT_SECONDS = 30


class RecordingOperation:
    def __init__(self):
        self.batches = []

    def __call__(self, texts):
        self.batches.append(texts)
        if "invalid" in texts:
            raise RuntimeError("invalid text")
        return [text.upper() for text in texts]


@pytest.fixture
def release():
    return threading.Event()


@pytest.fixture
def batcher(release):
    """A batcher that is busy until `release` is set."""
    started = threading.Event()

    def block(texts):
        started.set()
        release.wait(TIMEOUT_SECONDS)
        return texts

    with closing(Batcher()) as batcher:
        batcher.submit(block, [""])
        assert started.wait(TIMEOUT_SECONDS)
        yield batcher
        release.set()


def test_concurrent_requests_share_a_call_only_with_equal_operations(batcher, release):
    first, second = RecordingOperation(), RecordingOperation()
    requests = [(first, ["bb", "a"]), (second, ["c"]), (first, ["d"])]
    futures = [batcher.submit(*request) for request in requests]
    release.set()
    assert [future.result(TIMEOUT_SECONDS) for future in futures] == [["BB", "A"], ["C"], ["D"]]
    assert (first.batches, second.batches) == ([["a", "bb", "d"]], [["c"]])


def test_failed_and_cancelled_requests_do_not_affect_their_batch(batcher, release):
    operation = RecordingOperation()
    first, invalid, cancelled, last = (
        batcher.submit(operation, [text]) for text in ("a", "invalid", "b", "c")
    )
    cancelled.cancel()
    release.set()
    assert first.result(TIMEOUT_SECONDS) + last.result(TIMEOUT_SECONDS) == ["A", "C"]
    assert isinstance(invalid.exception(TIMEOUT_SECONDS), RuntimeError)
    assert not any("b" in batch for batch in operation.batches)


def test_sentence_waits_for_one_chunk_of_a_large_request(batcher, release):
    operation = RecordingOperation()
    texts = [f"text {index:095}" for index in range(MAX_BATCH_CHARACTERS // 10)]
    document, sentence = batcher.submit(operation, texts), batcher.submit(operation, ["a"])
    release.set()
    assert document.result(TIMEOUT_SECONDS) == [text.upper() for text in texts]
    assert sentence.result(TIMEOUT_SECONDS) == ["A"]
    assert (len(operation.batches), operation.batches[1]) == (11, ["a"])


def test_full_queue_and_closed_batcher_refuse_requests(batcher, release, monkeypatch):
    monkeypatch.setattr(batching, "MAX_QUEUED_REQUEST_COUNT", 1)
    batcher.submit(RecordingOperation(), ["a"])
    with pytest.raises(HTTPException, match="429"):
        batcher.submit(RecordingOperation(), ["b"])
    release.set()
    batcher.close()
    with pytest.raises(HTTPException, match="503"):
        batcher.submit(RecordingOperation(), ["c"])
