"""Work on several parts of a table at once, while holding only a few of them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Part = TypeVar("Part")
Result = TypeVar("Result")


def mapped(work: Callable[[Part], Result], parts: Iterable[Part], threads: int) -> Iterator[tuple[Part, Result]]:
    """Each part with its result. They keep their order, so the number of threads changes nothing but the time.

    >>> list(mapped(str.upper, "abcd", threads=2))
    [('a', 'A'), ('b', 'B'), ('c', 'C'), ('d', 'D')]
    """
    if threads == 1:
        yield from ((part, work(part)) for part in parts)
        return
    waiting: deque[tuple[Part, Future[Result]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for part in parts:
            waiting.append((part, pool.submit(work, part)))
            if len(waiting) > threads:
                oldest, result = waiting.popleft()
                yield oldest, result.result()
        yield from ((part, result.result()) for part, result in waiting)
