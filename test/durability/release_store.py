#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""What an earlier release stored opens whole, from SQLite and from etcd: see releases/README.md."""

import contextlib
import json
import secrets
import shutil
import sqlite3
import sys
from pathlib import Path

from harness import SERVICES, Etcd, Keelson, expect_equal, node_port_service, run
from kube import openssl
from samples import SAMPLES

RELEASES = [path for path in (Path(__file__).parent / "releases").iterdir() if path.is_dir()]
assert RELEASES, "there is no fixture"
AGGREGATING = {"admin", "edit", "view"}
AUTOUPDATE = "apf.kubernetes.io/autoupdate-spec"


def without_new_default_roles(got, want):
    """A server adds the default roles that are missing, and makes three of them aggregate."""
    aggregating = {item["metadata"]["uid"] for item in got if item["metadata"]["name"] in AGGREGATING}
    stored = {item["metadata"]["uid"] for item in want}
    expect_equal(aggregating - stored, set(), "roles that were made anew")
    for item in got:
        if item["metadata"]["uid"] in aggregating:
            expect_equal("aggregationRule" in item and bool(item["rules"]), True, "aggregation")
    return (
        [item for item in got if "kubernetes.io/bootstrapping" not in item["metadata"].get("labels", {})],
        [item for item in want if item["metadata"]["uid"] not in aggregating],
    )


def without_new_flow_control(got, want):
    """A server adds the default flow schemas and priority levels, and each schema's condition."""
    got = [item for item in got if AUTOUPDATE not in item["metadata"].get("annotations", {})]
    for item in got + want:
        if "priorityLevelConfiguration" in item["spec"]:
            del item["metadata"]["resourceVersion"]
    for item in got:
        if "priorityLevelConfiguration" in item["spec"]:
            conditions = item["status"].pop("conditions")
            expect_equal([each["type"] for each in conditions], ["Dangling"], "the conditions")
            owners = item["metadata"]["managedFields"]
            owners[:] = [owner for owner in owners if owner.get("subresource") != "status"]
    return got, want


def expect_whole(server, release):
    server.wait_until_ready()
    collections = json.loads((release / "objects.json").read_text())
    kinds = {listed["kind"].removesuffix("List") for listed in collections.values() if listed["items"]}
    expect_equal(set(SAMPLES) - kinds - {"APIService"}, set(), "kinds that the fixture lacks")
    for path, listed in collections.items():
        items = server.get(path)["items"]
        if "/rbac.authorization.k8s.io/" in path:
            items, listed["items"] = without_new_default_roles(items, listed["items"])
        if "/flowcontrol.apiserver.k8s.io/" in path:
            items, listed["items"] = without_new_flow_control(items, listed["items"])
        yield path, items, listed["items"]
    taken = next(s["spec"] for s in server.get(SERVICES)["items"] if s["spec"]["type"] == "NodePort")
    for claim in ({"address": taken["clusterIP"]}, {"port": taken["ports"][0]["nodePort"]}):
        code = server.request("POST", SERVICES, node_port_service("rival", **claim))[0]
        expect_equal(code, 422, f"taking {claim} again")
    server.stop()


def its_sqlite_file_opens_whole(cluster):
    for release in RELEASES:
        copy = shutil.copytree(release, cluster.directory / release.name)
        for path, got, want in expect_whole(Keelson(cluster, copy / "store.sqlite"), release):
            expect_equal(got, want, path)


def a_credentials_folder_of_its_layout_is_used_unchanged(cluster):
    """Made here, so that the repository holds no private key."""
    folder = cluster.directory / "credentials"
    folder.mkdir()
    openssl(
        *("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"),
        *("-addext", "keyUsage=critical,keyCertSign,digitalSignature"),
        *("-subj", "/CN=keelson", "-keyout", str(folder / "ca.key"), "-out", str(folder / "ca.crt")),
    )
    (folder / "admin-token").write_text(secrets.token_urlsafe(32) + "\n")
    before = {file.name: file.read_text() for file in folder.iterdir()}
    server = Keelson(cluster, cluster.directory / "new.sqlite", credentials=folder)
    server.wait_until_ready()
    server.get(SERVICES)
    expect_equal({file.name: file.read_text() for file in folder.iterdir()}, before, "the files")


def its_keys_and_values_are_served_from_etcd(cluster):
    for release in RELEASES:
        etcd = Etcd(cluster).start()
        uri = f"file:{release / 'store.sqlite'}?immutable=1"
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as store:
            for key, value in store.execute("SELECT key, value FROM records"):
                etcd.members[0].put(key.decode(), value)
        for path, got, want in expect_whole(Keelson(cluster, etcd), release):
            for item in got + want:
                item["metadata"].pop("resourceVersion", None)
            expect_equal(got, want, path)


if __name__ == "__main__":
    CASES = [
        ([], its_sqlite_file_opens_whole),
        (["openssl"], a_credentials_folder_of_its_layout_is_used_unchanged),
        (["etcd"], its_keys_and_values_are_served_from_etcd),
    ]
    sys.exit(max(run(peers, lambda cluster: cluster, [case]) for peers, case in CASES))
