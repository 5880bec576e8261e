"""Hand items from the event loop to a function that iterates over them on a thread, a few batches at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from queue import SimpleQueue
from typing import Generic, Self, TypeVar

T = TypeVar("T")
_BATCHES_AHEAD = 8


class Relay(Generic[T]):
    """Leaving the block waits for the function. If the block fails, so does the function's iteration."""

    def __init__(self, consume: Callable[[Iterable[T]], Awaitable[None]]) -> None:
        self._batches: SimpleQueue[list[T] | bool] = SimpleQueue()
        """In the end, whether the items were whole."""
        self._consume = consume

    async def __aenter__(self) -> Self:
        self._consuming = asyncio.ensure_future(self._consume(self._items()))
        return self

    async def __aexit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._batches.put(failure is None)
        if failure is None:
            await self._consuming
        else:
            self._consuming.cancel()

    async def put(self, items: list[T]) -> None:
        while self._batches.qsize() >= _BATCHES_AHEAD and not self._consuming.done():
            await asyncio.wait([self._consuming], timeout=0.01)
        if self._consuming.done():  # It has failed, or wants no items.
            self._consuming.result()
        else:
            self._batches.put(items)

    def _items(self) -> Iterator[T]:
        while isinstance(batch := self._batches.get(), list):
            yield from batch
        if not batch:
            raise InterruptedError("the items were cut short")
