"""Closing aiokafka's clients, which with no broker may hang, fail, or raise a `CancelledError` of their own making."""

import asyncio
from collections.abc import Coroutine

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

_SECONDS = 3


def is_cancelled() -> bool:
    """Whether someone has really cancelled the present task."""
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0


async def close_consumer(consumer: AIOKafkaConsumer) -> None:
    await _attempt(consumer.stop())
    await _attempt(consumer._client.close())


async def close_producer(producer: AIOKafkaProducer) -> None:
    """What was not yet delivered is dropped."""
    await _attempt(producer.stop())
    await _attempt(producer._sender.close())
    await _attempt(producer.client.close())


async def _attempt(step: Coroutine[None, None, None]) -> None:
    attempt = asyncio.create_task(step)
    await asyncio.wait([attempt], timeout=_SECONDS)
    if not attempt.cancel() and not attempt.cancelled():
        attempt.exception()  # Marks it as seen.
