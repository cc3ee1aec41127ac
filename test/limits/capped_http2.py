# SPDX-License-Identifier: Apache-2.0
"""A capped server whose requests go by HTTP/2."""

import http.client
import io

from capped import Capped, Headers, Reply
from http2 import Connection, Stream


def reply_of(stream: Stream) -> Reply:
    if not stream.ended:
        raise AssertionError(f"the stream was reset with code {stream.reset}")
    headers = http.client.HTTPMessage()
    for name, value in stream.headers.items():
        headers[name] = value
    return Reply(stream.code, headers, bytes(stream.body))


class CappedHttp2(Capped):
    def dial(self, window: int = 1 << 20) -> Connection:
        return Connection(self.port, self.authority, window)

    def signed(self, headers: Headers | None = None) -> Headers:
        return self._identity | (headers or {})

    def exchange(self, request: bytes) -> Reply:
        """Takes the request as HTTP/1.1 has it. A chunked body goes as it is, with no length."""
        text = io.BytesIO(request)
        method, path, _ = text.readline().decode().split()
        lines = iter(lambda: text.readline().decode().removesuffix("\r\n"), "")
        headers = {name: value for name, _, value in (line.partition(": ") for line in lines)}
        del headers["Host"]
        whole = headers.pop("Transfer-Encoding", None) is None
        body = text.read()
        whole &= int(headers.get("Content-Length", 0)) == len(body)
        with self.dial() as connection:
            stream = connection.start(method, path, headers, body, last=whole)
            connection.until(stream.over)
            return reply_of(stream)
