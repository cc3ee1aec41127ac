#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Two servers on one etcd are restarted in turn, under load, with no load balancer to help.

The clients send a request again only where that is safe: when no connection could be made, or the
server has said that it did not look at it. Anything else is a failure.
"""

import itertools
import json
import select
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import cast

import http2
from failover import LAST, Change, history
from harness import (
    CONFIGMAPS,
    PATIENCE,
    Cluster,
    Etcd,
    Json,
    Keelson,
    T,
    expect_equal,
    named,
    run,
    version,
    wait_for,
)

RESTARTS = 8
WRITES_PER_PHASE = 100


class NotSent(Exception):
    pass


class Http1:
    def __init__(self, server: Keelson) -> None:
        self._connection, self._headers = server.dial_http1(), server.credentials()

    def usable(self) -> bool:
        sock = self._connection.sock
        return sock is not None and not select.select([sock], [], [], 0)[0]

    def request(self, method: str, path: str, media: str, body: bytes) -> tuple[int, bytes]:
        self._connection.request(method, path, body, self._headers | {"Content-Type": media})
        reply = self._connection.getresponse()
        return reply.status, reply.read()

    def watch(self, path: str) -> Iterator[bytes]:
        """A body that is cut short raises."""
        self._connection.request("GET", path, headers=self._headers)
        reply = self._connection.getresponse()
        expect_equal(reply.status, 200, "the watch's code")
        yield from iter(reply.read1, b"")


class Http2:
    def __init__(self, server: Keelson) -> None:
        self._connection = http2.Connection(server.port, server.authority)
        self._headers = server.credentials()

    def usable(self) -> bool:
        return self._connection.goaway is None

    def request(self, method: str, path: str, media: str, body: bytes) -> tuple[int, bytes]:
        stream = self._connection.request(
            method, path, self._headers | {"Content-Type": media}, body
        )
        self._expect_clean_end(stream)
        return stream.code, bytes(stream.body)

    def watch(self, path: str) -> Iterator[bytes]:
        stream = self._connection.start("GET", path, self._headers)
        while not stream.over():
            self._connection.receive()
            yield bytes(stream.body)
            stream.body.clear()
        self._expect_clean_end(stream)

    def _expect_clean_end(self, stream: http2.Stream) -> None:
        if stream.reset == http2.REFUSED_STREAM:
            raise NotSent
        expect_equal(stream.ended, True, f"whether it ended well; its reset is {stream.reset}")


Protocol = type[Http1] | type[Http2]


@dataclass
class Outcome:
    servers: list[Keelson]
    acknowledged: list[Change] = field(default_factory=list)
    watched: dict[str, list[Change]] = field(default_factory=dict)
    connections: dict[str, int] = field(default_factory=dict)
    stored: list[Change] = field(default_factory=list)


class Caller:
    """Stays with a server for as long as it can, and then takes the other."""

    def __init__(self, name: str, protocol: Protocol, outcome: Outcome, first: int) -> None:
        self.name, self._protocol, self._outcome = name, protocol, outcome
        self._turns = itertools.count(first)
        self._link: Http1 | Http2 | None = None

    def dial(self) -> Http1 | Http2:
        def attempt() -> Http1 | Http2:
            return self._protocol(self._outcome.servers[next(self._turns) % 2])

        self._outcome.connections[self.name] = self._outcome.connections.get(self.name, 0) + 1
        return cast(Http1 | Http2, wait_for("a server", attempt))

    def must(self, method: str, path: str, body: Json | None, code: int) -> Json:
        media = "application/merge-patch+json" if method == "PATCH" else "application/json"
        while True:
            if self._link is None or not self._link.usable():
                self._link = self.dial()
            try:
                got, reply = self._link.request(
                    method, path, media, json.dumps(body or {}).encode()
                )
            except NotSent:
                continue
            expect_equal(got, code, f"{method} {path}: {reply[:300]!r}")
            return dict(json.loads(reply))


def keep_writing(caller: Caller, stop: threading.Event, outcome: Outcome) -> None:
    for step in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
        name = f"{caller.name}-{step}"
        made = caller.must("POST", CONFIGMAPS, named(name), 201)
        changed = caller.must("PATCH", f"{CONFIGMAPS}/{name}", {"data": {"a": "b"}}, 200)
        caller.must("DELETE", f"{CONFIGMAPS}/{name}", None, 200)
        outcome.acknowledged += [
            Change("ADDED", name, int(version(made))),
            Change("MODIFIED", name, int(version(changed))),
            Change("DELETED", name, 0),
        ]


def keep_watching(caller: Caller, after: str, outcome: Outcome) -> None:
    """It never lists again."""
    seen = outcome.watched.setdefault(caller.name, [])
    while True:
        pending = b""
        try:
            for piece in caller.dial().watch(f"{CONFIGMAPS}?watch=1&resourceVersion={after}"):
                *lines, pending = (pending + piece).split(b"\n")
                for event in map(json.loads, lines):
                    expect_equal(event["type"] == "ERROR", False, f"whether {event} is an error")
                    after, name = version(event["object"]), event["object"]["metadata"]["name"]
                    seen.append(Change(event["type"], name, int(after)))
                    if name == LAST:
                        return
        except NotSent:
            continue
        expect_equal(pending, b"", "what follows a watch's last event")


def restart_under_load(cluster: Cluster) -> Outcome:
    etcd = Etcd(cluster).start()

    def start(index: int, port: int = 0) -> Keelson:
        server = Keelson(
            cluster, etcd, credentials=cluster.directory / f"keelson-{index}", port=port
        )
        server.wait_until_ready()
        return server

    outcome = Outcome([start(0), start(1)])
    after = version(outcome.servers[1].get(CONFIGMAPS))
    stop = threading.Event()
    protocols: list[type[Http1] | type[Http2]] = [Http1, Http2]
    kinds = list(itertools.product(protocols, (0, 1)))
    with ThreadPoolExecutor(2 * len(kinds)) as pool:

        def launch(work: Callable[..., T], role: str, argument: object) -> list[Future[T]]:
            callers = [Caller(f"{role}-{p.__name__.lower()}-{i}", p, outcome, i) for p, i in kinds]
            return [pool.submit(work, caller, argument, outcome) for caller in callers]

        watchers = launch(keep_watching, "watcher", after)
        writers = launch(keep_writing, "writer", stop)
        try:
            for turn in range(RESTARTS):
                enough = len(outcome.acknowledged) + WRITES_PER_PHASE
                wait_for("writes", lambda: len(outcome.acknowledged) >= enough)
                old = outcome.servers[turn % 2]
                old.hang_up()
                old.stop()
                outcome.servers[turn % 2] = start(turn % 2, old.port)
        finally:
            stop.set()
            try:
                for writer in writers:
                    writer.result(PATIENCE)
            finally:
                outcome.servers[0].must("POST", CONFIGMAPS, named(LAST))
        for watcher in watchers:
            watcher.result(PATIENCE)
    outcome.stored = history(etcd.leader(), after)
    print(f"{RESTARTS} restarts, {len(outcome.acknowledged)} writes, none failed")
    return outcome


def every_client_had_to_move(outcome: Outcome) -> None:
    expect_equal(len(outcome.connections), 8, "the clients")
    expect_equal(min(outcome.connections.values()) >= RESTARTS - 1, True, f"{outcome.connections}")


def each_write_was_stored_once(outcome: Outcome) -> None:
    # The reply to a deletion gives no revision.
    stored = [c._replace(revision=0) if c.type == "DELETED" else c for c in outcome.stored[:-1]]
    expect_equal(sorted(outcome.acknowledged) == sorted(stored), True, "acknowledged equals stored")


def every_watcher_saw_every_change_once_in_order(outcome: Outcome) -> None:
    for name, seen in outcome.watched.items():
        for place, (got, stored) in enumerate(itertools.zip_longest(seen, outcome.stored)):
            expect_equal(got, stored, f"event {place} of {name}")


if __name__ == "__main__":
    CASES = [
        every_client_had_to_move,
        each_write_was_stored_once,
        every_watcher_saw_every_change_once_in_order,
    ]
    sys.exit(run(["etcd"], restart_under_load, CASES))
