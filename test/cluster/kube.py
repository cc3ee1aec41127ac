# SPDX-License-Identifier: Apache-2.0
"""A real kube-apiserver on a test's etcd."""

import functools
import re
import secrets
import subprocess
from pathlib import Path

from harness import SERVICES, ApiServer, Cluster, Etcd, Skip, require, wait_for

RELEASE = "1.34"


def openssl(*arguments: str) -> bytes:
    return subprocess.run(["openssl", *arguments], check=True, capture_output=True).stdout


def signing_key(cluster: Cluster) -> str:
    key = cluster.directory / "signing.key"
    if not key.exists():
        openssl("ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", str(key))
    return str(key)


def signing_request(cluster: Cluster) -> bytes:
    return openssl("req", "-new", "-key", signing_key(cluster), "-subj", "/CN=a")


def version_of(program: str) -> str:
    return subprocess.run([program, "--version"], capture_output=True, text=True).stdout.strip()


@functools.cache
def require_real_server() -> None:
    """Another release answers otherwise, and a stand-in would be compared with itself."""
    require("kube-apiserver", "etcd")
    found = version_of("kube-apiserver")
    if not re.fullmatch(rf"Kubernetes v{re.escape(RELEASE)}\.\d+", found):
        raise Skip(f"the kube-apiserver on PATH is not Kubernetes' {RELEASE}, but {found!r}")
    if tuple(map(int, re.findall(r"\d+", version_of("etcd"))[:3])) < (3, 5, 13):
        raise Skip("kube-apiserver needs etcd 3.5.13 or later")


class KubeApiServer(ApiServer):
    def __init__(self, cluster: Cluster, etcd: Etcd, *flags: str) -> None:
        require_real_server()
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
            "--allow-privileged",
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


def start_real_server(cluster: Cluster) -> KubeApiServer:
    """On an etcd of its own, with its default objects in place."""
    require_real_server()
    server = KubeApiServer(cluster, Etcd(cluster).start())
    server.wait_until_bootstrapped()
    return server


def start_real_controllers(cluster: Cluster, kubeconfig: Path, *flags: str) -> None:
    """Kubernetes' own, and its scheduler. They listen on no port."""
    common = [f"--kubeconfig={kubeconfig}", "--secure-port=0", *flags]
    cluster.spawn("kube-scheduler", "kube-scheduler", *common)
    cluster.spawn(
        "kube-controller-manager",
        "kube-controller-manager",
        *common,
        "--controllers=*,-node-lifecycle-controller",
        f"--flex-volume-plugin-dir={cluster.directory / 'flex'}",
    )
