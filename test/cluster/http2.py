# SPDX-License-Identifier: Apache-2.0
"""An HTTP/2 client that goes frame by frame, so that a test can also make it misbehave.

Only the reading of compressed headers is left to nghttp2.
"""

import ctypes
import ctypes.util
import socket
import ssl
import struct
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness import PATIENCE

DATA, HEADERS, RST_STREAM, SETTINGS, PING, GOAWAY, WINDOW_UPDATE, CONTINUATION = (
    0,
    1,
    3,
    4,
    6,
    7,
    8,
    9,
)
END_STREAM, ACK, END_HEADERS = 1, 1, 4
PROTOCOL_ERROR, REFUSED_STREAM, CANCEL, ENHANCE_YOUR_CALM = 1, 7, 8, 11
MAX_CONCURRENT_STREAMS, INITIAL_WINDOW_SIZE = 3, 4
FRAME_BYTES = 1 << 14
FIRST_WINDOW, WIDEST_WINDOW = 65_535, (1 << 31) - 1


def frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return struct.pack("!IBI", len(payload) << 8 | kind, flags, stream) + payload


def literal(name: str, value: str) -> bytes:
    """A header as HPACK has it when nothing is compressed."""
    out = bytearray(b"\0")
    for text in (name.encode(), value.encode()):
        out.append(min(len(text), 127))
        if (rest := len(text) - 127) >= 0:
            while rest > 127:
                out.append(rest & 127 | 128)
                rest >>= 7
            out.append(rest)
        out += text
    return bytes(out)


class _Field(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_void_p),
        ("value", ctypes.c_void_p),
        ("name_size", ctypes.c_size_t),
        ("value_size", ctypes.c_size_t),
        ("flags", ctypes.c_uint8),
    ]


class _Inflater:
    _library = ctypes.CDLL(ctypes.util.find_library("nghttp2") or "libnghttp2.so.14")

    def __init__(self) -> None:
        self._state = ctypes.c_void_p()
        self._library.nghttp2_hd_inflate_new(ctypes.byref(self._state))

    def __del__(self) -> None:
        self._library.nghttp2_hd_inflate_del(self._state)

    def read(self, block: bytes) -> Iterator[tuple[str, str]]:
        one, flags, final, emitted = _Field(), ctypes.c_int(), 1, 2
        while not flags.value & final:
            size = ctypes.c_size_t(len(block))
            used = self._library.nghttp2_hd_inflate_hd2(
                self._state, ctypes.byref(one), ctypes.byref(flags), block, size, 1
            )
            if used < 0:
                raise AssertionError(f"the server's headers cannot be read: {used}")
            if flags.value & emitted:
                name = ctypes.string_at(one.name, one.name_size)
                yield name.decode(), ctypes.string_at(one.value, one.value_size).decode()
            block = block[used:]
        self._library.nghttp2_hd_inflate_end_headers(self._state)


@dataclass
class Stream:
    number: int
    window: int
    code: int = 0
    headers: dict[str, str] = field(default_factory=dict)
    body: bytearray = field(default_factory=bytearray)
    ended: bool = False
    reset: int | None = None  # Also REFUSED_STREAM for one that a GOAWAY leaves out.
    stalled: bool = False  # Its window is not opened again.

    def over(self) -> bool:
        return self.ended or self.reset is not None


class Connection:
    """For one thread. Calls raise ConnectionError once the server has closed it."""

    def __init__(self, port: int, authority: Path, window: int = 1 << 20) -> None:
        tls = ssl.create_default_context(cafile=authority)
        tls.set_alpn_protocols(["h2"])
        plain = socket.create_connection(("127.0.0.1", port), PATIENCE)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = tls.wrap_socket(plain, server_hostname="127.0.0.1")
        self.settings: dict[int, int] = {}
        self.goaway: int | None = None  # Its error code.
        self.pings = 0
        self._streams: dict[int, Stream] = {}
        self._next, self._window, self._inflater = 1, FIRST_WINDOW, _Inflater()
        if self.socket.selected_alpn_protocol() != "h2":
            self.close()
            raise ConnectionRefusedError("the server does not offer HTTP/2")
        self.socket.sendall(
            b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
            + frame(SETTINGS, 0, 0, struct.pack("!HI", INITIAL_WINDOW_SIZE, window))
            + frame(WINDOW_UPDATE, 0, 0, struct.pack("!I", WIDEST_WINDOW - FIRST_WINDOW))
        )
        self.until(lambda: bool(self.settings))

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.socket.close()

    def head(
        self, method: str, path: str, headers: Mapping[str, str], last: bool = True
    ) -> tuple[Stream, bytes]:
        """A new stream, and the frames that open it, which are still to be sent."""
        stream = Stream(self._next, self.settings.get(INITIAL_WINDOW_SIZE, FIRST_WINDOW))
        self._streams[stream.number] = stream
        self._next += 2
        fields = {":method": method, ":scheme": "https", ":authority": "localhost", ":path": path}
        block = b"".join(literal(k.lower(), v) for k, v in {**fields, **headers}.items())
        frames = b""
        for at in range(0, len(block), FRAME_BYTES):
            flags = END_HEADERS if at + FRAME_BYTES >= len(block) else 0
            flags |= END_STREAM if last and at == 0 else 0
            piece = block[at : at + FRAME_BYTES]
            frames += frame(CONTINUATION if at else HEADERS, flags, stream.number, piece)
        return stream, frames

    def start(
        self,
        method: str,
        path: str,
        headers: Mapping[str, str],
        body: bytes = b"",
        last: bool = True,
    ) -> Stream:
        """Sends as much of the body as the server wants."""
        stream, frames = self.head(method, path, headers, last and not body)
        self.socket.sendall(frames)
        rest = memoryview(body)
        while rest and not stream.over():
            if (size := min(len(rest), FRAME_BYTES, stream.window, self._window)) <= 0:
                self.receive()
                continue
            flags = END_STREAM if last and size == len(rest) else 0
            self.socket.sendall(frame(DATA, flags, stream.number, bytes(rest[:size])))
            rest, stream.window, self._window = (
                rest[size:],
                stream.window - size,
                self._window - size,
            )
        return stream

    def request(
        self, method: str, path: str, headers: Mapping[str, str], body: bytes = b""
    ) -> Stream:
        stream = self.start(method, path, headers, body)
        self.until(stream.over)
        return stream

    def cancel(self, stream: Stream) -> None:
        self.socket.sendall(frame(RST_STREAM, 0, stream.number, struct.pack("!I", CANCEL)))

    def until(self, done: Callable[[], bool]) -> None:
        while not done():
            self.receive()

    def receive(self) -> None:
        """One frame."""
        size_and_kind, flags, number = struct.unpack("!IBI", self._read(9))
        kind, payload = size_and_kind & 255, self._read(size_and_kind >> 8)
        if number == 0:
            return self._on_connection(kind, flags, payload)
        stream = self._streams.get(number) or Stream(number, 0)
        if kind == HEADERS:
            stream.headers = dict(self._inflater.read(payload))
            stream.code = int(stream.headers[":status"])
        elif kind == DATA:
            stream.body += payload
            if payload and not stream.stalled and not flags & END_STREAM:
                self._answer(frame(WINDOW_UPDATE, 0, number, struct.pack("!I", len(payload))))
        elif kind == WINDOW_UPDATE:
            stream.window += int.from_bytes(payload, "big")
        elif kind == RST_STREAM:
            stream.reset = int.from_bytes(payload, "big")
        stream.ended |= kind in (HEADERS, DATA) and bool(flags & END_STREAM)
        if stream.over():
            self._streams.pop(number, None)

    def _on_connection(self, kind: int, flags: int, payload: bytes) -> None:
        if kind == SETTINGS and not flags & ACK:
            for setting, value in struct.iter_unpack("!HI", payload):
                self.settings[setting] = value
            self._answer(frame(SETTINGS, ACK, 0))
        elif kind == PING and not flags & ACK:
            self.pings += 1
            self._answer(frame(PING, ACK, 0, payload))
        elif kind == WINDOW_UPDATE:
            self._window += int.from_bytes(payload, "big")
        elif kind == GOAWAY:
            last, self.goaway = struct.unpack("!II", payload[:8])
            for stream in self._streams.values():
                if stream.number > last:
                    stream.reset = REFUSED_STREAM

    def _answer(self, frames: bytes) -> None:
        """What the server has sent can still be read when it takes no more."""
        try:
            self.socket.sendall(frames)
        except OSError:
            pass

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (piece := self.socket.recv(size - len(data))):
                raise ConnectionError("the server has closed the connection")
            data += piece
        return data
