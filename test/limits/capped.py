# SPDX-License-Identifier: Apache-2.0
"""A keelson-apiserver under caps on its memory and CPU time, and ways to send it raw bytes."""

import contextlib
import http.client
import itertools
import json
import resource
import socket
import ssl
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import CONFIGMAPS, Cluster, Json, Keelson, expect_equal, named

KIB, MIB = 1 << 10, 1 << 20
# The heap and the threads' stacks. The address space also has what malloc only reserves.
MAX_DATA_BYTES = 768 * MIB
MAX_CPU_SECONDS = 120
# How far resident memory may drift and still be flat: malloc keeps some for each thread.
DRIFT_BYTES = 24 * MIB

Headers = dict[str, str]


@dataclass
class Reply:
    code: int
    headers: http.client.HTTPMessage
    body: bytes

    @staticmethod
    def read(stream: socket.socket) -> "Reply":
        with http.client.HTTPResponse(stream) as response:
            response.begin()
            return Reply(response.status, response.headers, response.read())

    def json(self) -> Json:
        return dict(json.loads(self.body))

    def expect(self, code: int, why: str = "") -> None:
        """A refusal must be a Status whose message has `why`."""
        expect_equal(self.code, code, f"the code of {self.body[:300]!r}")
        if code < 400:
            return
        status = self.json()
        expect_equal((status["kind"], status["code"]), ("Status", code), "the refusal")
        if why not in status["message"]:
            raise AssertionError(f"{why!r} is not in {status['message'][:300]!r}")
        if code == 429:
            expect_equal(self.headers["Retry-After"], "1", "Retry-After")


class Capped(Keelson):
    _numbers = itertools.count()

    def __init__(self, cluster: Cluster, *flags: str) -> None:
        super().__init__(cluster, cluster.directory / f"{next(self._numbers)}.db", *flags)
        self.wait_until_ready()
        self.hang_up()
        self.address = ("127.0.0.1", self.port)
        # A sanitizer maps terabytes of shadow, holds on to what is freed, and is many times slower.
        self.sanitized = self._memory("VmSize") > 1 << 40
        self._cap(resource.RLIMIT_CPU, MAX_CPU_SECONDS * (10 if self.sanitized else 1))
        if not self.sanitized:
            self._cap(resource.RLIMIT_DATA, MAX_DATA_BYTES)

    def _cap(self, what: int, most: int) -> None:
        resource.prlimit(self.process.pid, what, (most, most))

    def _memory(self, what: str) -> int:
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) * KIB for line in lines if line.startswith(f"{what}:"))

    def sockets(self) -> int:
        """How many it has open, its port among them."""
        count = 0
        for descriptor in Path(f"/proc/{self.process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                count += str(descriptor.readlink()).startswith("socket:")
        return count

    def connect(self) -> ssl.SSLSocket:
        connection = self.dial_http1()
        stream, connection.sock = connection.sock, None
        return stream

    def head(self, method: str, path: str, headers: Headers | None = None) -> bytes:
        fields = {"Host": "localhost"} | self._identity | (headers or {})
        lines = [f"{method} {path} HTTP/1.1", *(f"{k}: {v}" for k, v in fields.items()), "", ""]
        return "\r\n".join(lines).encode()

    def exchange(self, request: bytes) -> Reply:
        with self.connect() as stream:
            stream.sendall(request)
            return Reply.read(stream)

    def fetch(self, path: str, headers: Headers | None = None) -> Reply:
        return self.exchange(self.head("GET", path, headers))

    def send(self, method: str, path: str, body: bytes, media: str = "application/json") -> Reply:
        headers = {"Content-Type": media, "Content-Length": str(len(body))}
        return self.exchange(self.head(method, path, headers) + body)

    def expect_serving(self) -> None:
        """Another client, on a new connection, can write and read."""
        name = f"bystander-{next(self._numbers)}"
        self.send("POST", CONFIGMAPS, json.dumps(named(name)).encode()).expect(201)
        self.fetch(f"{CONFIGMAPS}/{name}").expect(200)

    @contextlib.contextmanager
    def memory_within(self, most: int) -> Iterator[None]:
        """Resident memory is at no time in the block over `most` above where it began."""
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")  # Resets the peak.
        before = self._memory("VmRSS")
        yield
        grown = self._memory("VmHWM") - before
        if grown > most and not self.sanitized:
            raise AssertionError(f"resident memory rose by {grown // MIB} MiB, not {most // MIB}")

    def expect_flat(self, abuse: Callable[[], object], rounds: int, peak: int = 48 * MIB) -> None:
        """Repeating `abuse` takes at most `peak` at a time, and leaves no more and more behind."""
        with self.memory_within(peak + DRIFT_BYTES):
            abuse()
            if not self.sanitized:
                abuse()
                settled = self._memory("VmRSS")
                for _ in range(rounds):
                    abuse()
                if (grown := self._memory("VmRSS") - settled) > DRIFT_BYTES:
                    raise AssertionError(f"{rounds} rounds left {grown // MIB} MiB behind")
        self.expect_serving()


def say_what_is_left_out(server: Capped) -> None:
    if server.sanitized:
        print("Under a sanitizer: the cap on memory and the checks of it are left out.")
