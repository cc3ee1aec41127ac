# SPDX-License-Identifier: Apache-2.0
"""A real kube-apiserver on a test's etcd."""

import re
import secrets
import subprocess

from harness import SERVICES, ApiServer, Cluster, Etcd, Skip, wait_for


def openssl(*arguments: str) -> bytes:
    return subprocess.run(["openssl", *arguments], check=True, capture_output=True).stdout


def signing_key(cluster: Cluster) -> str:
    key = cluster.directory / "signing.key"
    if not key.exists():
        openssl("ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", str(key))
    return str(key)


def signing_request(cluster: Cluster) -> bytes:
    return openssl("req", "-new", "-key", signing_key(cluster), "-subj", "/CN=a")


class KubeApiServer(ApiServer):
    def __init__(self, cluster: Cluster, etcd: Etcd, *flags: str) -> None:
        release = re.findall(r"\d+", subprocess.check_output(["etcd", "--version"], text=True))[:3]
        if tuple(map(int, release)) < (3, 5, 13):
            raise Skip("kube-apiserver needs etcd 3.5.13 or later")
        port, key, tokens = cluster.free_port(), signing_key(cluster), cluster.directory / "tokens"
        tokens.write_text(f"{secrets.token_hex()},admin,1,system:masters\n")
        process = cluster.spawn(
            "kube-apiserver",
            "kube-apiserver",
            f"--etcd-servers={etcd.urls}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={port}",
            f"--cert-dir={cluster.directory}",
            "--service-cluster-ip-range=10.0.0.0/16",
            f"--token-auth-file={tokens}",
            "--authorization-mode=RBAC",
            "--disable-admission-plugins=ServiceAccount",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            *flags,
        )
        super().__init__(process, port, cluster.directory / "apiserver.crt", tokens)

    def wait_until_bootstrapped(self) -> None:
        self.wait_until_ready()
        wait_for("default/kubernetes", lambda: self.code(f"{SERVICES}/kubernetes") == 200)
        leases = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"
        wait_for("its Lease", lambda: self.get(leases)["items"])
