#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""A server whose SQLite file is on a small disk that fills up."""

import contextlib
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

from harness import CONFIGMAPS, Keelson, Skip, expect_equal, named, run, wait_for

DISK_BYTES = 12 << 20
DATA = {"k": "v" * 100_000}


def make_disk(cluster):
    """In a mount namespace that a process of ours holds open."""
    disk = cluster.directory / "disk"
    disk.mkdir()
    script = f'mount -t tmpfs -o size={DISK_BYTES} tmpfs "$0" && touch "$0/mounted" && exec sleep infinity'
    holder = cluster.spawn("disk", "unshare", "--map-root-user", "--mount", "sh", "-c", script, str(disk))
    outside = Path(f"/proc/{holder.pid}/root{disk}")
    wait_for("the disk", lambda: holder.poll() is not None or (outside / "mounted").exists())
    if holder.poll() is not None:
        raise Skip("this user may not mount a tmpfs in a namespace")
    launcher = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials", "--wd=."]

    def start():
        server = Keelson(cluster, disk / "store.db", "--controllers", launcher=launcher)
        wait_for("the port", lambda: server.code(CONFIGMAPS) == 200)
        return server

    world = SimpleNamespace(cluster=cluster, disk=outside, start=start, server=start())
    world.server.wait_until_ready()
    return world


def take_the_rest(world):
    with contextlib.suppress(OSError), open(world.disk / "other", "ab", buffering=0) as other:
        for _ in range(DISK_BYTES // 4096):
            other.write(bytes(4096))


def a_full_disk_refuses_what_grows_and_fails_readiness(world):
    server = world.server
    server.must("POST", "/api/v1/namespaces", named("doomed"))
    for count in range(200):
        code, reply = server.request("POST", CONFIGMAPS, named(f"c{count}", data=DATA))
        if code > 299:
            break
    expect_equal((code, "disk is full" in reply["message"]), (503, True), f"the refusal: {reply}")
    take_the_rest(world)
    expect_equal(server.code("/readyz"), 500, "/readyz")
    expect_equal(server.code("/livez"), 200, "/livez")


def deletions_go_on_and_make_room(world):
    server = world.server
    server.must("DELETE", "/api/v1/namespaces/doomed")
    wait_for("the namespace to go", lambda: server.code("/api/v1/namespaces/doomed") == 404)
    for count in range(50):
        server.must("DELETE", f"{CONFIGMAPS}/c{count}")
        take_the_rest(world)
    expect_equal(server.code("/readyz"), 200, "/readyz")
    server.must("POST", CONFIGMAPS, named("new", data=DATA))


def a_stop_on_a_full_disk_leaves_the_file_whole(world):
    kept = world.server.get(CONFIGMAPS)["items"]
    world.server.stop()
    shutil.copy(world.disk / "store.db", world.cluster.directory / "copy.db")
    copy = Keelson(world.cluster, world.cluster.directory / "copy.db")
    copy.wait_until_ready()
    expect_equal(copy.get(CONFIGMAPS)["items"] == kept, True, "the copy's objects are the same")
    world.start().must("DELETE", f"{CONFIGMAPS}/new")


if __name__ == "__main__":
    CASES = [
        a_full_disk_refuses_what_grows_and_fails_readiness,
        deletions_go_on_and_make_room,
        a_stop_on_a_full_disk_leaves_the_file_whole,
    ]
    sys.exit(run(["unshare", "nsenter"], make_disk, CASES))
