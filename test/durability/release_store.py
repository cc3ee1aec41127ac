#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""What an earlier release stored opens whole, from SQLite and from etcd: see releases/README.md."""

import contextlib
import json
import shutil
import sqlite3
import sys
from pathlib import Path

from harness import SERVICES, Etcd, Keelson, expect_equal, node_port_service, run
from samples import SAMPLES

RELEASES = [path for path in (Path(__file__).parent / "releases").iterdir() if path.is_dir()]
NO_CHECK_TIME = 0x200000  # OpenSSL's flag: a fixture's authority will expire one day.


def expect_whole(server, release):
    server.wait_until_ready()
    collections = json.loads((release / "objects.json").read_text())
    kinds = {listed["kind"].removesuffix("List") for listed in collections.values() if listed["items"]}
    expect_equal(set(SAMPLES) - kinds, set(), "kinds that the fixture lacks")
    for path, listed in collections.items():
        yield path, server.get(path)["items"], listed["items"]
    taken = next(s["spec"] for s in server.get(SERVICES)["items"] if s["spec"]["type"] == "NodePort")
    for claim in ({"address": taken["clusterIP"]}, {"port": taken["ports"][0]["nodePort"]}):
        code = server.request("POST", SERVICES, node_port_service("rival", **claim))[0]
        expect_equal(code, 422, f"taking {claim} again")
    server.stop()


def its_sqlite_file_and_credentials_open_whole(cluster):
    for release in RELEASES:
        copy = shutil.copytree(release, cluster.directory / release.name)
        server = Keelson(cluster, copy / "store.sqlite", credentials=copy / "credentials")
        server._tls.verify_flags |= NO_CHECK_TIME
        for path, got, want in expect_whole(server, release):
            expect_equal(got, want, path)
        for file in (release / "credentials").iterdir():
            expect_equal((copy / "credentials" / file.name).read_text(), file.read_text(), file.name)


def its_keys_and_values_are_served_from_etcd(cluster):
    for release in RELEASES:
        etcd = Etcd(cluster).start()
        uri = f"file:{release / 'store.sqlite'}?immutable=1"
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as store:
            for key, value in store.execute("SELECT key, value FROM records"):
                etcd.members[0].put(key.decode(), value)
        for path, got, want in expect_whole(Keelson(cluster, etcd), release):
            for item in got + want:
                del item["metadata"]["resourceVersion"]
            expect_equal(got, want, path)


if __name__ == "__main__":
    on_sqlite = run([], lambda cluster: cluster, [its_sqlite_file_and_credentials_open_whole])
    on_etcd = run(["etcd"], lambda cluster: cluster, [its_keys_and_values_are_served_from_etcd])
    sys.exit(on_sqlite or on_etcd)
