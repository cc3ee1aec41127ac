#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""keelson and kube-apiserver, on one etcd and with one encryption configuration."""

import json
import secrets
import sys
from typing import NamedTuple

from harness import (
    CONFIGMAPS,
    CRDS,
    SECRETS,
    SERVICES,
    ApiServer,
    Cluster,
    Etcd,
    EtcdMember,
    Json,
    Keelson,
    definition,
    expect_equal,
    named,
    node_port_service,
    run,
    to_base64,
    version,
    wait_for,
)
from kube import KubeApiServer, require_real_server

ALGORITHMS = ("aescbc", "aesgcm", "secretbox")
THINGS = "/apis/example.com/v1/namespaces/default/things"


class Shared(NamedTuple):
    etcd: EtcdMember
    kube: ApiServer
    keelson: dict[str, Keelson]  # By the provider that it has first for Secrets.


def start_all(cluster: Cluster) -> Shared:
    require_real_server()
    providers: dict[str, Json] = {
        name: {name: {"keys": [{"name": "k", "secret": to_base64(secrets.token_bytes(32))}]}}
        for name in ALGORITHMS
    }

    def configuration(first: str) -> str:
        """Each algorithm also comes first for some kind, so that kube-apiserver writes with it."""
        order = sorted(ALGORITHMS, key=lambda name: name != first)
        entries = [
            (["secrets"], order),
            (["configmaps"], ["aesgcm"]),
            (["*.example.com"], ["secretbox"]),
            (["*.*"], ["aescbc"]),
        ]
        resources = [{"resources": r, "providers": [providers[n] for n in p]} for r, p in entries]
        head = {"apiVersion": "apiserver.config.k8s.io/v1", "kind": "EncryptionConfiguration"}
        path = cluster.directory / f"{first}.json"
        path.write_text(json.dumps(head | {"resources": resources}))
        return f"--encryption-provider-config={path}"

    etcd = Etcd(cluster).start()
    kube = KubeApiServer(cluster, etcd, configuration("aescbc"))
    kube.wait_until_bootstrapped()
    ours = {name: Keelson(cluster, etcd, configuration(name)) for name in ALGORITHMS}
    for server in ours.values():
        server.wait_until_ready()
    return Shared(etcd.leader(), kube, ours)


def expect_sealed(shared: Shared, key: str, algorithm: str) -> None:
    stored = shared.etcd.get(f"/registry/{key}")
    expect_equal(stored.split(b":")[:5], [b"k8s", b"enc", algorithm.encode(), b"v1", b"k"], key)
    expect_equal(b"hunter2" in stored, False, "whether the password shows")


def kube_apiserver_reads_keelsons_secrets(shared: Shared) -> None:
    for algorithm, server in shared.keelson.items():
        made = server.must("POST", SECRETS, named(algorithm, stringData={"password": "hunter2"}))
        expect_sealed(shared, f"secrets/default/{algorithm}", algorithm)
        expect_equal(shared.kube.get(f"{SECRETS}/{algorithm}"), made, f"the Secret by {algorithm}")


def keelson_reads_what_kube_apiserver_seals(shared: Shared) -> None:
    shared.keelson["aescbc"].must("POST", CRDS, definition("Thing"))
    for server in (shared.kube, *shared.keelson.values()):
        wait_for("things", lambda: server.code(THINGS) == 200)
    thing = named("theirs", apiVersion="example.com/v1", kind="Thing", password="hunter2")
    for path, key, algorithm, body in (
        (SECRETS, "secrets", "aescbc", named("theirs", stringData={"password": "hunter2"})),
        (CONFIGMAPS, "configmaps", "aesgcm", named("theirs", data={"password": "hunter2"})),
        (THINGS, "example.com/things", "secretbox", thing),
    ):
        made = shared.kube.must("POST", path, body)
        expect_sealed(shared, f"{key}/default/theirs", algorithm)
        for server in shared.keelson.values():
            expect_equal(server.get(f"{path}/theirs"), made, f"{path}/theirs")


def each_rotates_what_the_other_wrote(shared: Shared) -> None:
    path, before = f"{SECRETS}/theirs", ""
    for algorithm in ("secretbox", "aesgcm", "aescbc"):
        server = shared.kube if algorithm == "aescbc" else shared.keelson[algorithm]
        rewritten = server.must("PUT", path, server.get(path))
        expect_equal(version(rewritten) != before, True, "whether an idle update was stored")
        expect_sealed(shared, "secrets/default/theirs", algorithm)
        before = version(rewritten)
    again = shared.keelson["aescbc"].must("PUT", path, shared.kube.get(path))
    expect_equal(version(again), before, "the version after an idle update under the same key")


def they_share_node_ports_and_everything_else(shared: Shared) -> None:
    keelson, kube = shared.keelson["aescbc"], shared.kube
    for first, second, port in ((keelson, kube, 30001), (kube, keelson, 30002)):
        first.must("POST", SERVICES, node_port_service(f"s{port}", port=port))
        expect_equal(
            second.request("POST", SERVICES, node_port_service("x", port=port))[0],
            422,
            "a port twice",
        )
    for group in (
        "/api/v1",
        "/apis/rbac.authorization.k8s.io/v1",
        "/apis/apiregistration.k8s.io/v1",
    ):
        for resource in kube.get(group)["resources"]:
            if "watch" in resource["verbs"]:
                path = f"{group}/{resource['name']}"
                expect_equal((keelson.code(path), kube.code(path)), (200, 200), path)
    expect_equal(kube.code("/readyz"), 200, "kube-apiserver's /readyz")


if __name__ == "__main__":
    CASES = [
        kube_apiserver_reads_keelsons_secrets,
        keelson_reads_what_kube_apiserver_seals,
        each_rotates_what_the_other_wrote,
        they_share_node_ports_and_everything_else,
    ]
    sys.exit(run(["etcd", "kube-apiserver", "openssl"], start_all, CASES))
