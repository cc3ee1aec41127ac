#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""The limits on what clients hold, over HTTP/2, and those that only HTTP/2 has."""

import contextlib
import json
import socket
import struct
import sys

import http2
from capped import KIB, MIB
from capped_http2 import CappedHttp2, reply_of
from clients import WATCH, await_clients, hold_proxied, set_up, store_100_kb
from harness import CONFIGMAPS, Cluster, expect_equal, named, run, wait_for

JSON = {"Content-Type": "application/json"}


def start_watch(server: CappedHttp2, connection: http2.Connection) -> http2.Stream:
    watch = connection.start("GET", WATCH, server.signed())
    connection.until(lambda: watch.code != 0 or watch.over())
    expect_equal(watch.code, 200, "the watch's code")
    return watch


def await_close(connection: http2.Connection) -> None:
    with contextlib.suppress(ConnectionError):
        connection.until(lambda: False)


def connections(cluster: Cluster) -> None:
    """One for which there is no room is told so in HTTP/1.1."""
    server = CappedHttp2(cluster, "--max-connections=20")
    await_clients(server, 0)
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(server.dial()) for _ in range(20)]
        expect_equal(server.code("/version"), 429, "the code for one more")
        with contextlib.suppress(ConnectionRefusedError):
            server.dial()
            raise AssertionError("one more was given HTTP/2")
        for connection in held:
            reply_of(connection.request("GET", "/version", server.signed())).expect(200)
    await_clients(server, 0)
    server.expect_serving()
    server.stop()


def requests_in_flight(cluster: Cluster) -> None:
    """One that is withdrawn gives its slot back, though its backend never answers."""
    server = CappedHttp2(cluster, "--max-requests-in-flight=4", "--allow-loopback-backends")
    with hold_proxied(server) as (path, backend), server.dial() as connection:
        for _ in range(10):  # These do not count.
            start_watch(server, connection)
        held = [connection.start("GET", path, server.signed()) for _ in range(3)]
        upstreams = [backend.accept()[0] for _ in held]
        with server.memory_within(16 * MIB):
            for _ in range(100):
                refusal = connection.request(
                    "POST", CONFIGMAPS, server.signed(JSON), b" " * 256 * KIB
                )
                reply_of(refusal).expect(429, "kept for others")
        reply_of(connection.request("GET", "/livez", {})).expect(200)
        connection.cancel(held[0])
        wait_for("the slot", lambda: server.fetch("/version").code == 200)
        for upstream in upstreams:
            upstream.close()
    server.expect_serving()
    server.stop()


def half_received_bodies(cluster: Cluster) -> None:
    """Many small ones on one connection count as a large one does."""
    server = CappedHttp2(cluster, f"--max-buffered-bytes={8 * MIB}")

    def crowd(count: int, size: int, fitting: int) -> None:
        with server.dial() as connection:
            body, headers = b" " * size, server.signed(JSON)
            waiting = [
                connection.start("POST", CONFIGMAPS, headers, body, False) for _ in range(count)
            ]
            connection.until(lambda: sum(stream.over() for stream in waiting) >= count - fitting)
            for stream in filter(http2.Stream.over, waiting):
                reply_of(stream).expect(429, "too many large requests")
            server.expect_serving()
        await_clients(server, 0)

    server.expect_flat(lambda: crowd(12, 3 * MIB, fitting=2), rounds=3)
    server.expect_flat(lambda: crowd(900, 60 * KIB, fitting=16 + 137), rounds=2)
    whole = json.dumps(named("a")).encode().ljust(3 * MIB)
    server.send("POST", CONFIGMAPS, whole).expect(201)
    server.stop()


def slow_senders(cluster: Cluster) -> None:
    server = CappedHttp2(cluster, "--read-timeout=1s", "--idle-timeout=1s")

    def crowd() -> None:
        with server.dial() as idle, server.dial() as dripping, server.dial() as stuck:
            slow = [dripping.start("POST", CONFIGMAPS, {}, b" " * MIB, False) for _ in range(20)]
            stuck.socket.sendall(stuck.head("GET", "/version", {})[1][:-1])
            server.expect_serving()
            dripping.until(lambda: all(stream.over() for stream in slow))
            for stream in slow:
                reply_of(stream).expect(408, "did not arrive within 1s")
            await_close(idle)
            expect_equal(idle.goaway, 0, "the code with which an idle client is sent away")
            await_close(stuck)
        await_clients(server, 0)

    server.expect_flat(crowd, rounds=1)
    server.stop()


def readers_that_never_read(cluster: Cluster) -> None:
    """Lists of 20 MB, and objects of 1 MB, for which a client opens no window."""
    server = CappedHttp2(cluster)
    for i in range(200):
        store_100_kb(server, f"m{i}")
    body = json.dumps(named("large", data={"a": "x" * 10**6})).encode()
    server.send("POST", CONFIGMAPS, body).expect(201)
    server.fetch(CONFIGMAPS).expect(200)  # An object's encodings are made once, and kept with it.

    def crowd() -> None:
        with server.dial(window=0) as connection:
            streams = [
                connection.start("GET", p, server.signed()) for p in (CONFIGMAPS, WATCH) * 10
            ]
            connection.until(lambda: all(stream.code == 200 for stream in streams))
            large = [
                connection.start("GET", f"{CONFIGMAPS}/large", server.signed()) for _ in range(500)
            ]
            connection.until(lambda: any(stream.code == 200 for stream in large))
            server.expect_serving()
        await_clients(server, 0)

    server.expect_flat(crowd, rounds=2, peak=64 * MIB)
    with server.dial() as connection:  # One that reads gets all of it.
        large = [connection.start("GET", f"{CONFIGMAPS}/large", server.signed()) for _ in range(50)]
        connection.until(lambda: all(stream.over() for stream in large))
        expect_equal(
            {len(reply_of(stream).json()["data"]["a"]) for stream in large}, {10**6}, "sizes"
        )
    server.stop()


def watchers_that_never_read_are_cut_off_alone(cluster: Cluster) -> None:
    server = CappedHttp2(cluster, "--write-timeout=2s")
    with server.dial(window=256 * KIB) as connection:
        stalled = [start_watch(server, connection) for _ in range(20)]
        for watch in stalled:
            watch.stalled = True
        reading = start_watch(server, connection)
        with server.memory_within(96 * MIB):
            for i in range(200):
                store_100_kb(server, f"m{i}")
                connection.until(lambda: reading.body.endswith(b"\n") or reading.over())
                expect_equal(
                    json.loads(reading.body)["object"]["metadata"]["name"], f"m{i}", "next"
                )
                reading.body.clear()
            connection.until(lambda: all(watch.over() for watch in stalled))
        expect_equal({watch.ended for watch in stalled}, {False}, "whether they look complete")
        expect_equal(reading.over(), False, "whether the one that reads is over")
    server.stop()


def streams(cluster: Cluster) -> None:
    server = CappedHttp2(cluster, "--max-streams=50")
    with server.dial() as connection:
        expect_equal(connection.settings[http2.MAX_CONCURRENT_STREAMS], 50, "the announced limit")
        watches = [start_watch(server, connection) for _ in range(50)]
        connection.cancel(watches.pop())
        start_watch(server, connection)
        extra = connection.start("GET", WATCH, server.signed())
        connection.until(extra.over)
        expect_equal(extra.code, 0, "the code of a request beyond the limit")
    server.expect_serving()
    server.stop()


def resets(cluster: Cluster) -> None:
    """Closing watches that were answered is no abuse."""
    server = CappedHttp2(cluster)
    cancel = struct.pack("!I", http2.CANCEL)

    def withdraw() -> None:
        with server.dial() as connection:
            heads = [connection.head("GET", CONFIGMAPS, server.signed()) for _ in range(5000)]
            pairs = [head + http2.frame(http2.RST_STREAM, 0, s.number, cancel) for s, head in heads]
            connection.socket.sendall(b"".join(pairs))
            await_close(connection)
            expect_equal(connection.goaway, http2.ENHANCE_YOUR_CALM, "the code of the GOAWAY")

    server.expect_flat(withdraw, rounds=5)
    with server.dial() as connection:
        for _ in range(3000):
            connection.cancel(start_watch(server, connection))
        expect_equal(connection.goaway, None, "a GOAWAY")
    server.stop()


def floods_of_frames(cluster: Cluster) -> None:
    """Headers that never end, and pings whose answers are never read."""
    server = CappedHttp2(cluster)
    opening = http2.frame(http2.HEADERS, 0, 1, http2.literal(":method", "GET"))
    floods = [
        (opening, http2.frame(http2.CONTINUATION, 0, 1, http2.literal("a", "x" * 16_000))),
        (opening, http2.frame(http2.CONTINUATION, 0, 1) * 2000),
        (b"", http2.frame(http2.PING, 0, 0, bytes(8)) * 1000),
    ]
    for first, repeated in floods:

        def flood() -> None:
            with server.dial() as connection, contextlib.suppress(OSError):
                connection.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 * KIB)
                connection.socket.sendall(first)
                for _ in range(20_000):
                    connection.socket.sendall(repeated)
                raise AssertionError("over 300 MB of it were taken")

        server.expect_flat(flood, rounds=2, peak=8 * MIB)
    server.stop()


def a_header_that_http_forbids_is_not_dropped_in_silence(cluster: Cluster) -> None:
    server = CappedHttp2(cluster)
    with server.dial() as connection:
        odd = connection.request("GET", CONFIGMAPS, server.signed({"Impersonate-User": "a\x01"}))
        expect_equal((odd.code, odd.reset), (0, http2.PROTOCOL_ERROR), "the code and the reset")
        reply_of(connection.request("GET", CONFIGMAPS, server.signed())).expect(200)
    server.stop()


def a_dead_client_is_noticed(cluster: Cluster) -> None:
    server = CappedHttp2(cluster, "--ping-interval=1s")
    with server.dial() as dead, server.dial() as alive:
        start_watch(server, dead)
        watch = start_watch(server, alive)
        alive.until(lambda: alive.pings == 3)
        await_clients(server, 1)
        expect_equal(watch.over(), False, "whether the watch of the one that answers is over")
    server.stop()


CASES = [
    connections,
    requests_in_flight,
    half_received_bodies,
    slow_senders,
    readers_that_never_read,
    watchers_that_never_read_are_cut_off_alone,
    streams,
    resets,
    floods_of_frames,
    a_header_that_http_forbids_is_not_dropped_in_silence,
    a_dead_client_is_noticed,
]

if __name__ == "__main__":
    sys.exit(run([], set_up, CASES))
