# SPDX-License-Identifier: Apache-2.0
"""Starts etcd and kube-apiserver as envtest, kwokctl and fabric8's kube-api-test do.

Kubernetes' own programs pass these cases too.
"""

import base64
import json
import re
import sys

from assets import ADMIN, LOOPBACK, RSA, Caller, Envtest, Plane
from assets import authority, await_ready, certify, end, output
from harness import CONFIGMAPS, CRDS, PATIENCE, PODS, Cluster, Json
from harness import definition, expect_equal, named, run, wait_for

ACCOUNTS = "/api/v1/namespaces/default/serviceaccounts"
POD = named("p", spec={"containers": [{"name": "c", "image": "i"}]})


def issue_token(admin: Caller) -> tuple[str, Json]:
    admin.must("POST", ACCOUNTS, named("robot"))
    token = admin.must("POST", f"{ACCOUNTS}/robot/token", {"spec": {}})["status"]["token"]
    return token, json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))


def the_programs_say_what_they_are(_: Cluster) -> None:
    expect_equal(re.findall(r"(?m)^\s*--insecure-port", output("kube-apiserver", "--help")), [], "")
    for name, series in (("kube-apiserver", "1.34."), ("etcd", "3.")):
        first = re.findall(r"\d+\.\d+\.\d+", output(name, "--version"))[0]
        expect_equal(first[: len(series)], series, f"the version of {name}")


def as_envtest_does(cluster: Cluster) -> None:
    plane = Envtest(cluster)
    server = plane.start()

    expect_equal(plane.admin.user()["groups"], ["system:masters", "system:authenticated"], "admin")
    ann = plane.add_user("/O=dev/CN=ann")
    expect_equal(ann.user()["groups"], ["dev", "system:authenticated"], "ann's groups")
    expect_equal((ann.code(PODS), plane.nobody.code(PODS)), (403, 403), "a list without a grant")

    plane.admin.must("POST", CRDS, definition("Widget"))
    wait_for("widgets", lambda: plane.admin.code("/apis/example.com/v1/widgets") == 200)
    expect_equal(plane.admin.must("POST", PODS, POD)["spec"].get("volumes"), None, "volumes")
    kubernetes = "/api/v1/namespaces/default/services/kubernetes"
    wait_for("default/kubernetes", lambda: plane.admin.code(kubernetes) == 200)
    expect_equal(plane.admin.must("GET", kubernetes)["spec"]["clusterIP"], "10.0.0.1", "its IP")

    token, claims = issue_token(plane.admin)
    expect_equal(claims["iss"], f"https://127.0.0.1:{plane.port}/", "the issuer")
    robot = Caller(plane.port, plane.trusted, token=token).user()
    expect_equal(robot["username"], "system:serviceaccount:default:robot", "the token's user")

    server.terminate()
    expect_equal(server.wait(PATIENCE), 0, "the exit status after SIGTERM")
    expect_equal(plane.etcd.poll(), None, "etcd's exit status")
    plane.etcd.terminate()
    plane.etcd.wait(PATIENCE)


def as_kwokctl_does(cluster: Cluster) -> None:
    plane = Plane(cluster)
    ca = authority(plane.folder / "ca", RSA)
    uses = "extendedKeyUsage=serverAuth,clientAuth"
    own = certify(plane.folder / "admin", ADMIN, LOOPBACK, uses, by=ca, key=RSA)
    admin = Caller(plane.port, ca, own)
    etcd_flags = [
        "--name=node0",
        "--auto-compaction-retention=1",
        "--quota-backend-bytes=8589934592",
        f"--data-dir={plane.folder / 'etcd'}",
        f"--initial-advertise-peer-urls={plane.peer_url}",
        f"--listen-peer-urls={plane.peer_url}",
        f"--advertise-client-urls={plane.etcd_url}",
        f"--listen-client-urls={plane.etcd_url}",
        f"--initial-cluster=node0={plane.peer_url}",
    ]
    flags = [
        "--etcd-prefix=/registry",
        "--allow-privileged=true",
        f"--etcd-servers={plane.etcd_url}",
        "--authorization-mode=Node,RBAC",
        "--bind-address=127.0.0.1",
        f"--secure-port={plane.port}",
        f"--tls-cert-file={own}.crt",
        f"--tls-private-key-file={own}.key",
        f"--client-ca-file={ca}.crt",
        f"--service-account-key-file={own}.key",
        f"--service-account-signing-key-file={own}.key",
        "--service-account-issuer=https://kubernetes.default.svc.cluster.local",
        f"--proxy-client-key-file={own}.key",
        f"--proxy-client-cert-file={own}.crt",
        "--max-requests-inflight=0",
        "--max-mutating-requests-inflight=0",
        "--enable-priority-and-fairness=false",
    ]
    processes = [plane.spawn("etcd", *etcd_flags), plane.spawn("kube-apiserver", *flags)]
    await_ready(processes[1], admin, "/healthz")
    wait_for("default", lambda: admin.code("/api/v1/namespaces/default") == 200)
    made = admin.must("POST", CONFIGMAPS, named("kept"))
    expect_equal(admin.send("POST", PODS, POD)[0], 403, "a pod with no service account")
    token, _ = issue_token(admin)
    end(*processes)

    # As `kwokctl start cluster` does, here with no admission.
    processes = [plane.spawn("kube-apiserver", *flags, "--admission-control=")]
    processes.append(plane.spawn("etcd", *etcd_flags))
    await_ready(processes[0], admin, "/healthz")
    expect_equal(admin.must("GET", f"{CONFIGMAPS}/kept"), made, "what was stored before")
    expect_equal(Caller(plane.port, ca, token=token).code("/apis"), 200, "an earlier token")
    expect_equal(admin.must("POST", PODS, POD)["spec"].get("tolerations"), None, "tolerations")
    end(*processes)


def as_fabric8_does(cluster: Cluster) -> None:
    plane = Plane(cluster)
    serving = certify(plane.folder / "apiserver", "/CN=example.org", LOOPBACK, key=RSA)
    own = certify(plane.folder / "client", "/O=system:masters/CN=test", key=RSA)
    etcd = plane.spawn(
        "etcd",
        *("-data-dir", str(plane.folder / "data"), "-wal-dir", str(plane.folder / "wal")),
        *("--listen-client-urls", plane.etcd_url, "--advertise-client-urls", plane.etcd_url),
        *("--listen-peer-urls", plane.peer_url),
    )
    wait_for("etcd", plane.etcd_is_healthy)
    server = plane.spawn(
        "kube-apiserver",
        *("--cert-dir", str(plane.folder), "--secure-port", str(plane.port)),
        *("--etcd-servers", plane.etcd_url, "--authorization-mode", "RBAC"),
        *("--service-account-issuer", "https://localhost"),
        *("--service-account-signing-key-file", f"{serving}.key") * 2,
        *("--service-account-key-file", f"{serving}.key"),
        *("--service-account-issuer", f"{serving}.crt"),
        *("--disable-admission-plugins", "ServiceAccount", "--client-ca-file", f"{own}.crt"),
        *("--service-cluster-ip-range", "10.0.0.0/24", "--allow-privileged"),
    )
    admin = Caller(plane.port, serving, own)
    await_ready(server, admin, "/readyz")
    wait_for("default", lambda: admin.code("/api/v1/namespaces/default") == 200)

    expect_equal(admin.user()["username"], "test", "the user")
    _, claims = issue_token(admin)
    expect_equal(claims["iss"], "https://localhost", "the issuer")
    expect_equal(claims["aud"], ["https://localhost", f"{serving}.crt"], "the audiences")
    end(server, etcd)


if __name__ == "__main__":
    CASES = [the_programs_say_what_they_are, as_envtest_does, as_kwokctl_does, as_fabric8_does]
    sys.exit(run(["openssl"], lambda cluster: cluster, CASES))
