"""Reading an SDK's stream, so that whatever the far end sends ends as an event or as a `Failure`.

Anthropic's and OpenAI's events are taken as plain JSON. Their typed models check nothing, and building
them would hold up the event loop.
"""

from collections.abc import AsyncIterable, Awaitable, Callable
from typing import Any, TypeVar

import msgspec

from council.core.calls import Fault
from council.drivers.api.faults import Failure, brief, stream_fault

T = TypeVar("T")

Json = dict[str, Any]


async def read(opening: Awaitable[AsyncIterable[T]], take: Callable[[T], bool]) -> None:
    """Hand each event to `take`, until it returns True or the stream ends. Errors of `take` stay its own."""
    events = aiter(await _guarded(opening))
    while (event := await _guarded(anext(events, None))) is not None:
        if take(event):
            return


def decode(data: object, shape: type[T]) -> T:
    try:
        return msgspec.convert(data, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise _unreadable(error) from error


async def _guarded(step: Awaitable[T]) -> T:
    try:
        return await step
    except Exception as error:  # given bytes that it did not expect, an SDK may raise any class
        raise _explain(error) from error


def _explain(error: Exception) -> Failure:
    cause: BaseException | None = error
    while cause:  # an SDK wraps what the link raised
        if isinstance(cause, Failure):
            return Failure(cause.fault)
        cause = cause.__cause__
    if body := getattr(error, "body", None) or getattr(error, "details", None):
        return Failure(stream_fault(body))
    return _unreadable(error)


def _unreadable(error: Exception) -> Failure:
    return Failure(Fault("malformed", f"the stream is not in the API's format: {brief(error)}"))
