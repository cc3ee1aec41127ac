#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""The limits on what clients hold: connections, threads, time and buffers.

Each case starts a server of its own, with the limit in question lowered by a flag.
"""

import contextlib
import http.client
import json
import select
import socket
import ssl
import struct
import sys
from collections.abc import Iterator

from capped import KIB, MIB, Capped, Reply, say_what_is_left_out
from harness import CONFIGMAPS, PATIENCE, PODS, Cluster, expect_equal, named, run, version, wait_for

WATCH = f"{CONFIGMAPS}?watch=1"
TABLE = "as=Table;g=meta.k8s.io;v=v1"


def await_clients(server: Capped, count: int) -> None:
    wait_for(f"{count} connections", lambda: server.sockets() == count + 1)


def used_connection(server: Capped) -> ssl.SSLSocket:
    """One on which TLS has no more messages of its own to come."""
    stream = server.open("/version")
    Reply.read(stream).expect(200)
    return stream


def has_answer(used: ssl.SSLSocket) -> bool:
    return bool(select.select([used], [], [], 0)[0])


def start_watch(server: Capped, path: str) -> http.client.HTTPResponse:
    with server.open(path) as stream:
        response = http.client.HTTPResponse(stream)
    response.begin()
    expect_equal(response.status, 200, "the watch's code")
    return response


def connections(cluster: Cluster) -> None:
    server = Capped(cluster, "--max-connections=20")
    await_clients(server, 0)
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(server.connect()) for _ in range(20)]
        with server.memory_within(8 * MIB):
            for _ in range(200):
                server.fetch("/version").expect(429, "limit of 20 connections")
        for stream in held:
            stream.sendall(server.head("GET", "/version"))
            Reply.read(stream).expect(200)
    await_clients(server, 0)
    server.expect_serving()
    server.stop()


@contextlib.contextmanager
def hold_proxied(server: Capped) -> Iterator[tuple[str, socket.socket]]:
    """A path whose requests are in flight until their backend, which is this script, answers."""
    with socket.create_server(("127.0.0.1", 0)) as backend:
        backend.settimeout(PATIENCE)
        spec = {"nodeName": "elsewhere", "containers": [{"name": "c", "image": "i"}]}
        server.must("POST", PODS, named("slow", spec=spec))
        server.must("PATCH", f"{PODS}/slow/status", {"status": {"podIP": "127.0.0.1"}})
        yield f"{PODS}/slow:{backend.getsockname()[1]}/proxy/", backend


def requests_in_flight(cluster: Cluster) -> None:
    """One user gets three quarters of them."""
    server = Capped(cluster, "--max-requests-in-flight=4", "--allow-loopback-backends")
    with hold_proxied(server) as (proxied, backend), contextlib.ExitStack() as stack:
        for _ in range(10):  # These do not count.
            stack.enter_context(start_watch(server, WATCH))

        def hold() -> tuple[ssl.SSLSocket, socket.socket]:
            client = stack.enter_context(server.open(proxied))
            return client, stack.enter_context(backend.accept()[0])

        held = [hold() for _ in range(2)]
        server.expect_serving()
        held.append(hold())
        with server.memory_within(16 * MIB):
            for _ in range(100):
                refusal = server.send("POST", CONFIGMAPS, b" " * (256 * KIB))
                refusal.expect(429, "kept for others")
        server.fetch("/livez").expect(200)
        for client, upstream in held:
            upstream.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
            Reply.read(client).expect(200)
            server.expect_serving()
    server.stop()


def half_received_bodies(cluster: Cluster) -> None:
    server = Capped(cluster, f"--max-buffered-bytes={8 * MIB}")
    body = json.dumps(named("a")).encode().ljust(3 * MIB)
    headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
    request = server.head("POST", CONFIGMAPS + "?dryRun=All", headers) + body

    def crowd() -> None:
        with contextlib.ExitStack() as stack:
            waiting = [stack.enter_context(used_connection(server)) for _ in range(12)]
            for stream in waiting:
                stream.sendall(request[:-1])
            # Only two fit, and the server must say so before it has the rest.
            while len(waiting) > 2:
                stream = wait_for("a refusal", lambda: next(filter(has_answer, waiting), None))
                Reply.read(stream).expect(429, "too many large requests")
                waiting.remove(stream)
            server.expect_serving()
        await_clients(server, 0)

    server.expect_flat(crowd, rounds=3)
    server.exchange(request).expect(201)
    server.stop()


def slow_senders(cluster: Cluster) -> None:
    server = Capped(cluster, "--read-timeout=1s", "--idle-timeout=1s")
    patient = Capped(cluster)
    with patient.connect() as stream:
        for byte in patient.head("GET", "/version"):
            stream.sendall(bytes([byte]))
        Reply.read(stream).expect(200)
    patient.stop()

    def crowd() -> None:
        with contextlib.ExitStack() as stack:
            silent = stack.enter_context(socket.create_connection(server.address, PATIENCE))
            idle = stack.enter_context(used_connection(server))
            head = server.head("POST", CONFIGMAPS, {"Content-Length": str(3 * MIB)})
            dripping = []
            for start in [head[:-2] + b"Slow: ", head + b" " * MIB] * 10:
                dripping.append(stack.enter_context(used_connection(server)))
                dripping[-1].sendall(start)
            server.expect_serving()

            def drip(stream: ssl.SSLSocket) -> bool:
                stream.sendall(b"x")
                return has_answer(stream)

            wait_for("every sender to be cut off", lambda: all([drip(s) for s in dripping]))
            for stream in dripping:
                Reply.read(stream).expect(408, "did not arrive within 1s")
            expect_equal(silent.recv(1), b"", "what a client that never spoke gets")
            expect_equal(idle.recv(1), b"", "what an idle client gets")
        await_clients(server, 0)

    server.expect_flat(crowd, rounds=2)
    server.stop()


def websocket_frames(cluster: Cluster) -> None:
    server = Capped(cluster)
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
    }
    ping, pong, too_big = b"\x89\x80mask", b"\x8a\x00", struct.pack("!BBH", 0x88, 2, 1009)

    def frame(size: int, claimed: int = 0) -> bytes:
        return struct.pack("!BBQ4s", 0x82, 0xFF, claimed or size, b"mask") + b"x" * size

    def expect_answer(frames: bytes, answer: bytes) -> None:
        with server.connect() as stream, stream.makefile("rb") as reader:
            stream.sendall(server.head("GET", WATCH + "&labelSelector=none", upgrade))
            expect_equal(reader.readline().split()[1], b"101", "the upgrade's code")
            http.client.parse_headers(reader)
            stream.sendall(frames)
            expect_equal(reader.read(len(answer)), answer, "the server's frame")

    server.expect_flat(lambda: expect_answer(frame(64 * KIB) * 100 + ping, pong), 5, peak=0)
    server.expect_flat(lambda: expect_answer(frame(64 * KIB + 1), too_big), 20, peak=0)
    server.expect_flat(lambda: expect_answer(frame(4 * MIB, 1 << 60), too_big), 10, peak=0)
    server.stop()


def store_100_kb(server: Capped, name: str) -> None:
    body = json.dumps(named(name, data={"a": "x" * 100_000})).encode()
    server.send("POST", CONFIGMAPS, body).expect(201)


def readers_that_never_read(cluster: Cluster) -> None:
    """Each is owed 20 MB, which is more than the sockets' buffers take."""
    server = Capped(cluster)
    before = version(server.fetch(CONFIGMAPS).json())
    for i in range(200):
        store_100_kb(server, f"m{i}")
    accepts = ["application/json", "application/yaml", "application/vnd.kubernetes.protobuf"]
    accepts += [f"application/json;{TABLE}", f"application/yaml;{TABLE}"]
    requests = [(f"{CONFIGMAPS}?includeObject=Object", accept) for accept in accepts]
    requests += [(WATCH, accepts[0]), (f"{WATCH}&resourceVersion={before}", accepts[2])]
    # An object's encodings are made once, and kept with it.
    for accept in (accepts[0], accepts[2]):
        server.fetch(CONFIGMAPS, {"Accept": accept}).expect(200)

    def crowd() -> None:
        with contextlib.ExitStack() as stack:
            for path, accept in requests * (1 if server.sanitized else 4):
                stream = stack.enter_context(server.connect())
                stream.sendall(server.head("GET", path, {"Accept": accept}))
                expect_equal(stream.recv(12), b"HTTP/1.1 200", f"the start of {path} as {accept}")
            server.expect_serving()
        await_clients(server, 0)

    server.expect_flat(crowd, rounds=2, peak=32 * MIB)
    # One that reads gets all of it.
    rows = server.fetch(requests[3][0], {"Accept": accepts[3]}).json()["rows"]
    expect_equal(sum("data" in row["object"] for row in rows), 200, "the whole objects in a table")
    server.stop()


def watchers_that_never_read_are_cut_off(cluster: Cluster) -> None:
    server = Capped(cluster, "--write-timeout=1s")
    with contextlib.ExitStack() as stack:
        stalled = [stack.enter_context(start_watch(server, WATCH)) for _ in range(20)]
        reading = stack.enter_context(start_watch(server, WATCH))
        # Between them they are owed 400 MB. The objects, stored and as JSON, are 40 MB.
        with server.memory_within(96 * MIB):
            for i in range(200):
                store_100_kb(server, f"m{i}")
                event = json.loads(reading.readline())
                expect_equal(event["object"]["metadata"]["name"], f"m{i}", "the next event")
            stack.enter_context(server.open(CONFIGMAPS)).recv(1)  # A list's reader too.
            await_clients(server, 1)
        for watch in stalled:
            with contextlib.suppress(OSError, http.client.IncompleteRead):
                watch.read()
                raise AssertionError("a watch that was cut off looks complete")
    server.expect_serving()
    server.stop()


def set_up(cluster: Cluster) -> Cluster:
    server = Capped(cluster)
    say_what_is_left_out(server)
    server.stop()
    return cluster


CASES = [
    connections,
    requests_in_flight,
    half_received_bodies,
    slow_senders,
    websocket_frames,
    readers_that_never_read,
    watchers_that_never_read_are_cut_off,
]

if __name__ == "__main__":
    sys.exit(run([], set_up, CASES))
