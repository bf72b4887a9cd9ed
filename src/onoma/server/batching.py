"""Dynamic batching of concurrent tagging requests."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from onoma.core.batching import BATCH_CHARACTERS
from onoma.core.document import Doc
from onoma.core.parallel import count_available_cores
from onoma.taggers.base import Tagger

TEXT_OVERHEAD_CHARACTERS = 50
"""The fixed cost of one text, expressed in characters."""


class _PendingRequest(NamedTuple):
    texts: list[str]
    future: asyncio.Future[list[Doc]]


def _estimate_size(texts: list[str]) -> int:
    return sum(map(len, texts)) + TEXT_OVERHEAD_CHARACTERS * len(texts)


class Batcher:
    """Batch short requests on one thread, and run long ones on a thread pool per size class.

    Sizes within a class differ by less than 4x, so no request queues behind a much larger one.
    """

    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger
        self._queue: deque[_PendingRequest] = deque()
        self._queue_task: asyncio.Task[None] | None = None
        self._batch_executor = ThreadPoolExecutor(1)
        self._executors_by_size_class: dict[int, ThreadPoolExecutor] = defaultdict(
            lambda: ThreadPoolExecutor(count_available_cores())
        )

    async def run_job[Result](self, size: int, job: Callable[[], Result]) -> Result:
        """Run `job` on the pool for `size` characters, or inline if `size` fits one batch."""
        if size <= BATCH_CHARACTERS:
            return job()
        size_class = ((size // BATCH_CHARACTERS).bit_length() - 1) // 2
        executor = self._executors_by_size_class[size_class]
        return await asyncio.get_running_loop().run_in_executor(executor, job)

    async def tag_texts(self, texts: list[str]) -> list[Doc]:
        """Tag the texts of one request, in a batch with other requests if they are short."""
        size = _estimate_size(texts)
        if size > BATCH_CHARACTERS:
            return await self.run_job(size, lambda: self._run_tagger(texts))
        loop = asyncio.get_running_loop()
        request = _PendingRequest(texts, loop.create_future())
        self._queue.append(request)
        if self._queue_task is None or self._queue_task.done():
            self._queue_task = loop.create_task(self._drain_queue())
        return await request.future

    async def tag_isolated(self, texts: list[str]) -> list[Doc | Exception]:
        """Tag `texts`, and return the exception in place of each document that raises one."""
        try:
            return list(await self.tag_texts(texts))
        except Exception as error:
            if len(texts) <= 1:
                return [error for _ in texts]
        middle = len(texts) // 2
        return await self.tag_isolated(texts[:middle]) + await self.tag_isolated(texts[middle:])

    def _run_tagger(self, texts: list[str]) -> list[Doc]:
        return list(self._tagger.pipe(texts, 1))

    async def _drain_queue(self) -> None:
        while self._queue:
            batch, size = [], 0
            while self._queue and size < BATCH_CHARACTERS:
                batch.append(self._queue.popleft())
                size += _estimate_size(batch[-1].texts)
            await self._process_batch(batch)

    async def _process_batch(self, batch: list[_PendingRequest]) -> None:
        texts = [text for request in batch for text in request.texts]
        loop = asyncio.get_running_loop()
        try:
            docs = iter(await loop.run_in_executor(self._batch_executor, self._run_tagger, texts))
        except Exception as error:
            if len(batch) > 1:  # retry each alone, so that only the faulty request fails
                for request in batch:
                    await self._process_batch([request])
            elif not batch[0].future.done():
                batch[0].future.set_exception(error)
            return
        for request in batch:
            request_docs = list(islice(docs, len(request.texts)))
            if not request.future.done():  # the request may have been cancelled
                request.future.set_result(request_docs)
