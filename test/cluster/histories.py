#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Clients of two servers race, while etcd's members are partitioned, paused and killed.

It lasts KEELSON_HISTORY_SECONDS, by default 30. KEELSON_HISTORY_SEED chooses the faults.
"""

import base64
import contextlib
import dataclasses
import itertools
import os
import random
import re
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from distant_etcd import DistantEtcd
from harness import (
    CONFIGMAPS,
    UNREACHABLE,
    Cluster,
    Json,
    Keelson,
    enter_own_network,
    expect_equal,
    run,
    to_base64,
    version,
    wait_for,
)
from history_model import UNKNOWN, History, Listing, Read, Version, Watched, Write, faults

SECONDS = float(os.environ.get("KEELSON_HISTORY_SECONDS", 30))
SEED = int(os.environ.get("KEELSON_HISTORY_SEED", 1))
CLIENTS, WATCHERS, KEYS = 8, 3, 5
PREFIX = "/registry/configmaps/default/"
IMPATIENT = "?timeout=2s"
LAST = "last"


def version_of(item: Json) -> Version:
    return Version(int(version(item)), item["metadata"]["name"], item["data"]["value"])


class Race:
    def __init__(self, cluster: Cluster) -> None:
        self.etcd = DistantEtcd(cluster)
        self.etcd.start()
        self.servers = []
        for first in (0, 1):  # Each tries the members in another order.
            members = self.etcd.members[first:] + self.etcd.members[:first]
            self.etcd.urls = ",".join(member.url for member in members)
            self.servers.append(Keelson(cluster, self.etcd))
            self.servers[-1].wait_until_ready()
        self.start = self.known = int(version(self.servers[-1].get(CONFIGMAPS)))
        self.history = History()
        self.tally: Counter[str] = Counter()
        self.stop = threading.Event()
        self._lock = threading.Lock()

    def learn(self, revision: int) -> None:
        with self._lock:
            self.known = max(self.known, revision)

    def get(self, server: Keelson, key: str) -> Version | None:
        floor = self.known
        code, item = server.request("GET", f"{CONFIGMAPS}/{key}{IMPATIENT}")
        if code not in (200, 404):
            return None
        got = version_of(item) if code == 200 else Version(0, key, None)
        self.learn(got.revision)
        self.history.reads.append(Read(floor, got))
        return got

    def list(self, server: Keelson) -> int | None:
        floor = self.known
        code, page = server.request("GET", CONFIGMAPS + IMPATIENT)
        if code != 200:
            return None
        revision = int(version(page))
        self.learn(revision)
        self.history.listings.append(
            Listing(floor, revision, frozenset(map(version_of, page["items"])))
        )
        return revision

    def swap(self, server: Keelson, read: Version, value: str | None) -> int:
        """Replaces what was read with the value, or deletes it."""
        floor, path = self.known, f"{CONFIGMAPS}/{read.key}{IMPATIENT}"
        expected = {"resourceVersion": str(read.revision)} if read.revision else {}
        body = {"metadata": {"name": read.key, **expected}, "data": {"value": value}}
        if value is None:
            code, reply = server.request("DELETE", path, {"preconditions": expected})
        elif expected:
            code, reply = server.request("PUT", path, body)
        else:
            code, reply = server.request("POST", CONFIGMAPS + IMPATIENT, body)
        revision = int(version(reply)) if code < 300 and value else 0
        self.learn(revision)
        # 503 promises that nothing was changed.
        told = UNKNOWN if code >= 500 and code != 503 else code
        self.history.writes.append(Write(floor, read.key, read.revision, value, told, revision))
        return code

    def client(self, number: int) -> None:
        dice = random.Random(SEED * 100 + number)
        for step in itertools.takewhile(lambda _: not self.stop.wait(0.005), itertools.count()):
            roll = dice.randrange(20)
            if roll < 3:
                self.list(dice.choice(self.servers))
            elif read := self.get(dice.choice(self.servers), f"key-{dice.randrange(KEYS)}"):
                deletes = roll < 7 and read.value is not None
                self.swap(
                    dice.choice(self.servers), read, None if deletes else f"<{number}:{step}>"
                )

    def watcher(self, number: int) -> None:
        """As an informer, which now and then moves to the other server."""
        dice, position = random.Random(SEED * 100 + CLIENTS + number), self.start
        while True:
            server, after, events = dice.choice(self.servers), position, []
            for event in itertools.islice(
                server.watch(CONFIGMAPS, str(after)), dice.randrange(1, 999)
            ):
                if event["type"] == "ERROR":
                    self.tally[f"watches ended by {event['object']['code']}"] += 1
                    if event["object"]["code"] == 410:
                        position = self.list(server) or position
                    break
                seen = version_of(event["object"])
                events.append(seen._replace(value=None) if event["type"] == "DELETED" else seen)
                position = seen.revision
                if seen.key == LAST:
                    break
            self.history.watched.append(Watched(after, tuple(events)))
            if events and events[-1].key == LAST:
                return
            time.sleep(0.02)

    def witness(self) -> None:
        """Copies etcd's changes as they come, since it compacts them in time."""
        stored = self.history.stored
        keys = {"key": to_base64(PREFIX), "range_end": to_base64(PREFIX[:-1] + "0")}
        for member in itertools.cycle(self.etcd.members):
            start = {"start_revision": (stored[-1].revision if stored else self.start) + 1}
            with contextlib.suppress(*UNREACHABLE, ValueError):
                for reply in member.stream("watch", {"create_request": keys | start}, timeout=1):
                    for record in (
                        event["kv"] for event in reply.get("result", {}).get("events", [])
                    ):
                        key = base64.b64decode(record["key"]).decode().removeprefix(PREFIX)
                        found = re.search(rb"<\d+:\d+>", base64.b64decode(record.get("value", "")))
                        value = found.group().decode() if found else None
                        stored.append(Version(int(record["mod_revision"]), key, value))
                        if key == LAST:
                            return
            time.sleep(0.02)

    def torment(self) -> None:
        """Each fault in turn befalls the leader, a follower, or both."""
        dice, etcd, end = random.Random(SEED), self.etcd, time.monotonic() + SECONDS
        sorts = [etcd.cut_from_peers, etcd.paused, etcd.killed, etcd.cut_from_all]
        while time.monotonic() < end:
            leader = etcd.leader()
            follower = dice.choice([member for member in etcd.members if member is not leader])
            victims = dice.choice([[leader], [leader], [follower], [leader, follower]])
            fault = sorts[sum(self.tally[sort.__name__] for sort in sorts) % len(sorts)]
            self.tally[fault.__name__] += 1
            with contextlib.ExitStack() as stack:
                for member in victims:
                    stack.enter_context(fault(member))
                time.sleep(dice.uniform(0.5, 6))
            enough = len(self.history.stored) + dice.randrange(20, 400)
            wait_for("writes to go through again", lambda: len(self.history.stored) >= enough)

    def finish(self) -> None:
        """The last write follows every other, also one that nobody waits for any more."""
        values = (f"<{CLIENTS}:{step}>" for step in itertools.count())
        absent = Version(0, LAST, None)
        wait_for(
            "the last write", lambda: self.swap(self.servers[0], absent, next(values)) in (201, 409)
        )


def race(cluster: Cluster) -> History:
    enter_own_network()
    state = Race(cluster)
    with ThreadPoolExecutor(CLIENTS + WATCHERS + 1) as pool:
        followers = [pool.submit(state.watcher, i) for i in range(WATCHERS)]
        followers.append(pool.submit(state.witness))
        clients = [pool.submit(state.client, i) for i in range(CLIENTS)]
        try:
            state.torment()
        finally:
            state.stop.set()
            try:
                for client in clients:
                    client.result()
            finally:
                state.finish()
        for follower in followers:
            follower.result()
    for server in state.servers:
        server.stop()
    history = state.history
    print(f"faults and endings: {dict(state.tally)}")
    print(f"writes by code, 0 for unknown: {dict(Counter(w.code for w in history.writes))}")
    events = sum(len(watch.events) for watch in history.watched)
    print(
        f"{len(history.stored)} stored, {len(history.reads)} gets, {len(history.listings)} lists,"
    )
    print(f"{events} events in {len(history.watched)} watches")
    return history


def the_history_passes_the_model(history: History) -> None:
    expect_equal(faults(history)[:5], [], "the first faults")


def the_model_refuses_the_same_history_once_it_is_spoiled(history: History) -> None:
    write = next(w for w in history.writes if w.code == 200 and w.value)
    read = next(r for r in history.reads if r.got.value and r.got.revision < write.revision)
    watch = max(history.watched, key=lambda w: len(w.events))
    listing = next(one for one in history.listings if one.items)
    refused = [w._replace(code=503) if w is write else w for w in history.writes]
    spoiled: dict[str, dict[str, object]] = {
        "a stale read": {"reads": [read._replace(floor=history.stored[-1].revision)]},
        "a lost write": {"writes": [*history.writes, write._replace(value="lost")]},
        "a refusal that was stored": {"writes": refused},
        "a false conflict": {"writes": [*history.writes, Write(0, "other", 0, "x", 409)]},
        "a short list": {"listings": [listing._replace(items=frozenset())]},
        "a gap": {"watched": [watch._replace(events=watch.events[1:])]},
        "a duplicate": {"watched": [watch._replace(events=watch.events[:1] + watch.events)]},
    }
    for name, change in spoiled.items():
        expect_equal(bool(faults(dataclasses.replace(history, **change))), True, f"finding {name}")


if __name__ == "__main__":
    CASES = [the_history_passes_the_model, the_model_refuses_the_same_history_once_it_is_spoiled]
    sys.exit(run(["etcd", "ip", "unshare", "nsenter"], race, CASES))
