"""Scheduling of requests of different sizes."""

import asyncio
import threading

import pytest

import onoma
from onoma.core.parallel import count_available_cores
from onoma.server.batching import Batcher


class BlockingTagger(onoma.Tagger):
    """Blocks on texts that start with "!" until `release` is set."""

    labels = ()

    def __init__(self):
        self.release = threading.Event()

    def find(self, docs):
        if docs[0].text.startswith("!"):
            self.release.wait()
        return [[] for _ in docs]


@pytest.mark.parametrize("length", [20, 30_000, 200_000])
@pytest.mark.parametrize("large_texts", [["!" * 1_000_000], ["!" * 1000] * 1000], ids=["1", "1000"])
def test_batcher_answers_smaller_request_before_large_ones(length, large_texts):
    async def run_requests():
        tagger = BlockingTagger()
        batcher = Batcher(tagger)
        large_tasks = [
            asyncio.create_task(batcher.tag_texts(large_texts))
            for _ in range(count_available_cores() + 1)
        ]
        await asyncio.sleep(0)
        try:
            (actual,) = await asyncio.wait_for(batcher.tag_texts(["a" * length]), 30)
            assert len(actual.text) == length
            assert not any(task.done() for task in large_tasks)
        finally:
            tagger.release.set()
        assert all(len(docs) == len(large_texts) for docs in await asyncio.gather(*large_tasks))

    asyncio.run(run_requests())
