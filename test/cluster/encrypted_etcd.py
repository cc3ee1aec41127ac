#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""keelson joins a cluster that encrypts at rest, and writes nothing there in plain text."""

import json
import secrets
import sys

from harness import (
    CONFIGMAPS,
    SECRETS,
    Cluster,
    Etcd,
    Keelson,
    expect_equal,
    named,
    run,
    to_base64,
)
from kube import KubeApiServer

ACCOUNTS = "/api/v1/namespaces/default/serviceaccounts"


def start_both(cluster: Cluster):
    provider = {"aescbc": {"keys": [{"name": "k", "secret": to_base64(secrets.token_bytes(32))}]}}
    configuration = cluster.directory / "encryption.json"
    configuration.write_text(
        json.dumps(
            {
                "apiVersion": "apiserver.config.k8s.io/v1",
                "kind": "EncryptionConfiguration",
                "resources": [{"resources": ["secrets", "serviceaccounts"], "providers": [provider]}],
            }
        )
    )
    etcd = Etcd(cluster).start()
    kube = KubeApiServer(cluster, etcd, f"--encryption-provider-config={configuration}")
    kube.wait_until_bootstrapped()
    keelson = Keelson(cluster, etcd)
    keelson.wait_until_ready()
    return kube, keelson


def expect_refused(servers, path, stored):
    kube, keelson = servers
    code, reply = keelson.request("POST", path, named("plain"))
    expect_equal((code, "at rest" in reply.get("message", "")), (403, True), f"{path}: {reply}")
    expect_equal(len(kube.get(path)["items"]), stored, f"{path} through kube-apiserver")


def the_first_secret_is_refused(servers):
    expect_refused(servers, SECRETS, 0)


def a_secret_beside_encrypted_ones_is_refused(servers):
    servers[0].must("POST", SECRETS, named("encrypted"))
    expect_refused(servers, SECRETS, 1)


def so_is_any_other_kind_that_is_or_may_be_encrypted(servers):
    expect_refused(servers, ACCOUNTS, 0)
    servers[0].must("POST", ACCOUNTS, named("encrypted"))
    expect_refused(servers, ACCOUNTS, 1)


def a_kind_that_the_cluster_keeps_in_plain_text_is_written(servers):
    kube, keelson = servers
    created = keelson.must("POST", CONFIGMAPS, named("plain"))
    expect_equal(kube.get(f"{CONFIGMAPS}/plain"), created, "the ConfigMap")
    expect_equal(kube.code("/readyz"), 200, "kube-apiserver's /readyz")


if __name__ == "__main__":
    CASES = [
        the_first_secret_is_refused,
        a_secret_beside_encrypted_ones_is_refused,
        so_is_any_other_kind_that_is_or_may_be_encrypted,
        a_kind_that_the_cluster_keeps_in_plain_text_is_written,
    ]
    sys.exit(run(["etcd", "kube-apiserver", "openssl"], start_both, CASES))
