"""The HTTP client under every SDK. It settles what leaves the machine, and what a bad response means."""

import functools
import json
import os
import ssl
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack
from typing import Any

import httpx2

from council.core.calls import MAX_OUTPUT_BYTES, Fault
from council.core.seat import Seat
from council.drivers.api.faults import Failure, brief, http_fault, stream_fault

# Silence never ends a seat, so only connecting has a time limit.
TIMEOUT = httpx2.Timeout(None, connect=30)
# The framing of an event outweighs its text, which has a lower cap of its own.
_MAX_STREAM_BYTES = 4 * MAX_OUTPUT_BYTES
_MAX_ERROR_BYTES = 2**16
_PROTOCOL_HEADERS = {"host", "content-length", "content-type", "accept", "user-agent", "anthropic-version"}


class Link(httpx2.AsyncClient):
    """Follows no redirect, and raises `Failure` for anything but a stream."""

    def __init__(self, seat: Seat, key: str | None) -> None:
        scheme = httpx2.URL(seat.base_url).scheme if seat.base_url else None
        if scheme not in (None, "http", "https"):
            raise ValueError("base_url must start with http:// or https://")
        super().__init__(
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # trusts nobody, and so has nothing to load
            if scheme == "http"
            else _certificates(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
        )
        self._seat = seat
        self._key = key
        self._open = AsyncExitStack()
        # An SDK that is given no key looks for one in the environment. This word is never sent.
        self.sdk_key = key or "none"

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        host = request.url.netloc.decode()
        request.extensions["timeout"] = TIMEOUT.as_dict()  # Gemini's SDK cannot be given this
        if self._seat.base_url:
            request.headers = self._own_headers(request.headers)
        try:
            response = await super().send(request, stream=True, follow_redirects=False)
        except httpx2.RequestError as error:
            raise Failure(Fault("unreachable", f"cannot reach {host}: {_cause(error)}")) from error
        chunks = response.aiter_bytes()
        self._open.push_async_callback(response.aclose)
        self._open.push_async_callback(chunks.aclose)
        if fault := await _fault_in(response, chunks, host):
            raise Failure(fault)
        return _Events(request, chunks)

    async def aclose(self) -> None:
        """The SDKs leave a half-read body to the garbage collector, which closes it noisily."""
        await self._open.aclose()
        await super().aclose()

    def _own_headers(self, headers: httpx2.Headers) -> httpx2.Headers:
        """The SDKs add organisations, projects and tokens from the environment. Those are the vendor's."""
        own = httpx2.Headers({name: value for name, value in headers.items() if name in _PROTOCOL_HEADERS})
        if self._key and self._seat.kind == "google":
            own["x-goog-api-key"] = self._key
        elif self._key:
            own["authorization"] = f"Bearer {self._key}"
        return own


@functools.cache
def _certificates(*settings: str | None) -> ssl.SSLContext:
    """Loading them takes longer than the rest of a client, so all clients with the same settings share them."""
    return httpx2.create_ssl_context()


class _Events(httpx2.Response):
    """A stream without its keep-alive comment lines, on which Gemini's SDK raises."""

    def __init__(self, request: httpx2.Request, chunks: AsyncIterator[bytes]) -> None:
        super().__init__(200, headers={"content-type": "text/event-stream"}, request=request)
        self._chunks = chunks
        self._size = 0
        self._at_line_start = True
        self._in_comment = False

    async def aiter_bytes(self, chunk_size: int | None = None) -> AsyncGenerator[bytes]:
        try:
            async for chunk in self._chunks:
                self._size += len(chunk)
                if self._size > _MAX_STREAM_BYTES:
                    message = f"the stream is longer than {_MAX_STREAM_BYTES:,} bytes"
                    raise Failure(Fault("truncated", message, permanent=True))
                yield b"".join(piece for piece in chunk.splitlines(keepends=True) if self._keeps(piece))
        except httpx2.RequestError as error:
            message = f"the stream broke off: {_cause(error)}"
            raise Failure(Fault("truncated", message)) from error

    def _keeps(self, piece: bytes) -> bool:
        if self._at_line_start:
            self._in_comment = piece.startswith(b":")
        self._at_line_start = piece.endswith(b"\n")
        return not self._in_comment


async def _fault_in(response: httpx2.Response, chunks: AsyncIterator[bytes], host: str) -> Fault | None:
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if response.is_success and kind not in ("text/html", "application/json"):
        return None
    body = await _read_start(chunks)
    if response.is_redirect:
        body = f"it redirects to {response.headers.get('location')}"
    if not response.is_success:
        return http_fault(host, response.status_code, response.headers, body)
    if isinstance(body, dict) and body.get("error"):
        return stream_fault(body)
    # A sign-in page, a proxy or a wrong base URL: whatever answered, it was not the API.
    return Fault("unreachable", f"{host} answered with {kind}, not an event stream: {brief(body)}")


async def _read_start(chunks: AsyncIterator[bytes]) -> object:
    """The body as JSON if it is that, or else as text."""
    start = b""
    try:
        async for chunk in chunks:
            start += chunk
            if len(start) > _MAX_ERROR_BYTES:
                break
        return json.loads(start)
    except (httpx2.RequestError, ValueError):
        return start.decode(errors="replace")


def _cause(error: Exception) -> str:
    return brief(error) or type(error).__name__
