"""What OpenAI's two wire formats share."""

from collections.abc import AsyncIterable, Awaitable

# OpenAI's SDK uses httpx whenever it finds it in sys.modules, even while another thread is half way through
# importing it for Gemini's SDK. So that import must be over first.
import httpx  # noqa: F401
from msgspec import Struct
from openai import AsyncOpenAI, AsyncStream

from council.core.calls import Call
from council.core.digest import digest
from council.drivers.api.link import Link
from council.drivers.api.wires.reading import Json


class Cache(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class OpenAIClient:
    def __init__(self, call: Call, key: str | None, settings: Json) -> None:
        link = Link(call.seat, key)
        self._sdk = AsyncOpenAI(
            api_key=link.sdk_key, base_url=call.seat.base_url, http_client=link, max_retries=0
        )
        self._settings = {"model": call.seat.model, "stream": True, **settings}
        if call.tree is not None and not call.seat.base_url:  # other servers may refuse an unknown key
            self._settings["prompt_cache_key"] = digest(call.prompt)[:32]

    def _stream(self, path: str, **history: list[Json]) -> Awaitable[AsyncIterable[object]]:
        body = self._settings | history
        return self._sdk.post(
            path,
            body=body,
            options={"security": {"bearer_auth": True}},  # never OPENAI_ADMIN_KEY
            cast_to=object,
            stream=True,
            stream_cls=AsyncStream[object],
        )

    async def close(self) -> None:
        await self._sdk.close()


def strict_schema(call: Call) -> Json:
    return {"name": "answer", "schema": dict(call.schema), "strict": True}
