# SPDX-License-Identifier: Apache-2.0
"""A server's CPU time for each event delivered, the writes that cause the events included."""

import contextlib
import selectors
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from harness import PATIENCE, ApiServer, expect_equal, version
from workload.load import fill, new_namespace
from workload.objects import LEASES, lease, pod
from workload.subject import Subject

MARK = b'"ADDED"'


class Watcher:
    def __init__(self, stream: ssl.SSLSocket) -> None:
        stream.recv(1 << 16)  # The reply's head shows that the watch is in place.
        stream.setblocking(False)
        self.stream, self.events, self._tail = stream, 0, b""

    def read(self) -> None:
        with contextlib.suppress(ssl.SSLWantReadError):
            while data := self.stream.recv(1 << 20):
                data = self._tail + data
                self.events += data.count(MARK)
                self._tail = data[1 - len(MARK) :]
            raise AssertionError(f"a watch ended after {self.events} events")


def watch_path(server: ApiServer, path: str) -> str:
    return f"{path}?watch=1&resourceVersion={version(server.get(path))}"


def read_events(watchers: list[Watcher], count: int) -> None:
    deadline = time.monotonic() + PATIENCE
    with selectors.DefaultSelector() as selector:
        for watcher in watchers:
            selector.register(watcher.stream, selectors.EVENT_READ, watcher)
        while any(watcher.events < count for watcher in watchers):
            if time.monotonic() > deadline:
                raise AssertionError("a watcher missed events")
            for key, _ in selector.select(1):
                key.data.read()


def calm_microseconds(subject: Subject, watchers: int, events: int) -> float:
    """For pods that one writer makes."""
    server = subject.server
    pods = new_namespace(server, "bench-watch")
    path = watch_path(server, pods)
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        streams = [Watcher(stack.enter_context(server.open(path))) for _ in range(watchers)]
        before = subject.cpu_seconds()
        writing = pool.submit(fill, server, pods, pod, events, writers=1)
        read_events(streams, events)
        spent = subject.cpu_seconds() - before
        writing.result()
    return spent / (watchers * events) * 1e6


def start_counter(
    stack: contextlib.ExitStack, server: ApiServer, path: str, events: int
) -> subprocess.Popen[bytes]:
    """With curl and grep, since Python is too slow a reader."""
    curl = ["curl", "-q", "-sN", "--http1.1", "--noproxy", "*", "-m120", server.url + path]
    curl += ["--cacert", str(server.authority), "-H", f"Authorization: Bearer {server.token}"]
    reader = stack.enter_context(subprocess.Popen(curl, stdout=subprocess.PIPE))
    grep = ["grep", "-c", f"-m{events}", "ADDED"]
    counter = subprocess.Popen(grep, stdin=reader.stdout, stdout=subprocess.PIPE)
    stack.enter_context(counter)
    stack.callback(reader.kill)
    return counter


def busy_microseconds(subject: Subject, watchers: int, events: int) -> float:
    """For small objects that eight writers make as fast as they can."""
    server = subject.server
    path = watch_path(server, LEASES)
    with contextlib.ExitStack() as stack:
        counters = [start_counter(stack, server, path, events) for _ in range(watchers)]
        time.sleep(2)  # The handshakes are not to be counted.
        before = subject.cpu_seconds()
        fill(server, LEASES, lease, events)
        counts = {int(counter.communicate()[0]) for counter in counters}
        spent = subject.cpu_seconds() - before
    expect_equal(counts, {events}, "how many events the busy watchers saw")
    return spent / (watchers * events) * 1e6
