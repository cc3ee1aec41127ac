#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Two servers on a three-member etcd lose the leader, and then one server, under load."""

import base64
import contextlib
import itertools
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

from harness import (
    CONFIGMAPS,
    PATIENCE,
    UNREACHABLE,
    ApiServer,
    Cluster,
    Etcd,
    EtcdMember,
    Keelson,
    expect_equal,
    named,
    run,
    to_base64,
    version,
    wait_for,
)

WRITERS = 4
WRITES_PER_PHASE = 60
KEYS = "/registry/configmaps/default/"
LAST = "last"


class Change(NamedTuple):
    type: str
    name: str
    revision: int


@dataclass
class Outcome:
    survivor: Keelson
    acknowledged: list[Change] = field(default_factory=list)
    watched: list[Change] = field(default_factory=list)
    connections: int = 0
    stored: list[Change] = field(default_factory=list)


def write(server: ApiServer, name: str, delete: bool, acknowledged: list[Change]) -> bool:
    """Creates, changes and perhaps deletes one object. Gives up on it at the first error."""
    steps = [
        ("ADDED", "POST", CONFIGMAPS, named(name, data={"state": "ADDED"})),
        ("MODIFIED", "PATCH", f"{CONFIGMAPS}/{name}", {"data": {"state": "MODIFIED"}}),
        ("DELETED", "DELETE", f"{CONFIGMAPS}/{name}", None),
    ]
    for change, method, path, body in steps if delete else steps[:2]:
        try:
            code, reply = server.request(method, path, body)
        except UNREACHABLE:
            return False
        if code >= 500:
            return False
        # A write that was repeated blindly would meet its own first attempt.
        expect_equal(code, 201 if method == "POST" else 200, f"{method} of {name}: {reply}")
        acknowledged.append(Change(change, name, int(version(reply)) if body else 0))
    return True


def keep_writing(
    writer: int, servers: list[Keelson], stop: threading.Event, outcome: Outcome
) -> None:
    for step in itertools.count():
        server = servers[(writer + step) % len(servers)]
        wrote = write(server, f"w{writer}-{step}", step % 3 == 0, outcome.acknowledged)
        if stop.wait(0 if wrote else 0.02):
            return


def keep_watching(servers: list[Keelson], after: str, outcome: Outcome) -> None:
    """Stays with the first server while it lives, and never lists again."""
    deadline = time.monotonic() + 2 * PATIENCE
    while time.monotonic() < deadline:
        server = next(server for server in servers if server.process.poll() is None)
        outcome.connections += 1
        with contextlib.suppress(*UNREACHABLE):
            for event in server.watch(CONFIGMAPS, after):
                item = event["object"]
                if event["type"] == "ERROR":
                    expect_equal(item["code"] >= 500, True, f"may resume after {item}")
                    break
                after = version(item)
                outcome.watched.append(Change(event["type"], item["metadata"]["name"], int(after)))
                if item["metadata"]["name"] == LAST:
                    return
        time.sleep(0.02)
    raise AssertionError("the watcher never saw the last write")


def history(member: EtcdMember, after: str) -> list[Change]:
    keys = {"key": to_base64(KEYS), "range_end": to_base64(KEYS[:-1] + "0")}
    changes: list[Change] = []
    request = {"create_request": {**keys, "start_revision": int(after) + 1}}
    for reply in member.stream("watch", request):
        for event in reply["result"].get("events", []):
            record = event["kv"]
            kind = {None: "DELETED", "1": "ADDED"}.get(record.get("version"), "MODIFIED")
            name = base64.b64decode(record["key"]).decode().removeprefix(KEYS)
            changes.append(Change(kind, name, int(record["mod_revision"])))
        if changes and changes[-1].name == LAST:
            break
    return changes


def kill_under_load(cluster: Cluster) -> Outcome:
    etcd = Etcd(cluster, size=3).start()
    # The servers try the leader first, so its death also cuts their connections.
    leader = etcd.leader()
    etcd.urls = ",".join(m.url for m in sorted(etcd.members, key=lambda m: m is not leader))
    servers = [Keelson(cluster, etcd), Keelson(cluster, etcd)]
    for server in servers:
        server.wait_until_ready()
    start = [version(server.get(CONFIGMAPS)) for server in servers][-1]
    outcome = Outcome(survivor=servers[1])

    def let_writes_through(when: str) -> None:
        enough = len(outcome.acknowledged) + WRITES_PER_PHASE
        wait_for(f"writes {when}", lambda: len(outcome.acknowledged) >= enough)

    stop = threading.Event()
    with ThreadPoolExecutor(WRITERS + 1) as pool:
        watcher = pool.submit(keep_watching, servers, start, outcome)
        writers = [pool.submit(keep_writing, i, servers, stop, outcome) for i in range(WRITERS)]
        try:
            let_writes_through("at the start")
            etcd.leader().process.kill()
            let_writes_through("after the leader's death")
            servers[0].process.kill()
            let_writes_through("after a server's death")
        finally:
            stop.set()
        for writer in writers:
            writer.result()
        outcome.survivor.must("POST", CONFIGMAPS, named(LAST, data={"state": "ADDED"}))
        watcher.result()
    outcome.stored = history(etcd.leader(), start)
    print(f"{len(outcome.acknowledged)} writes acknowledged, {len(outcome.stored)} stored")
    return outcome


def no_acknowledged_write_is_lost(outcome: Outcome) -> None:
    # The reply to a deletion gives no revision.
    stored = {c._replace(revision=0) if c.type == "DELETED" else c for c in outcome.stored}
    expect_equal(set(outcome.acknowledged) - stored, set(), "acknowledged, but not in etcd")


def the_survivor_serves_what_etcd_holds(outcome: Outcome) -> None:
    latest = {change.name: change for change in outcome.stored}
    served = {
        Change(item["data"]["state"], item["metadata"]["name"], int(version(item)))
        for item in outcome.survivor.get(CONFIGMAPS)["items"]
    }
    held = {change for change in latest.values() if change.type != "DELETED"}
    expect_equal(served ^ held, set(), "in only one of the list and etcd")
    outcome.survivor.stop()


def a_resuming_watcher_sees_every_change_once_in_order(outcome: Outcome) -> None:
    expect_equal(outcome.connections > 1, True, "the watcher had to resume")
    for place, (seen, stored) in enumerate(itertools.zip_longest(outcome.watched, outcome.stored)):
        expect_equal(seen, stored, f"event {place}")


if __name__ == "__main__":
    CASES = [
        no_acknowledged_write_is_lost,
        the_survivor_serves_what_etcd_holds,
        a_resuming_watcher_sees_every_change_once_in_order,
    ]
    sys.exit(run(["etcd"], kill_under_load, CASES))
