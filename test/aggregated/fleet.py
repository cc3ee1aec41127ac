#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""kubectl drives the fleet example: alone, behind kube-apiserver, and behind keelson."""

import json
import socket
import ssl
import subprocess
import sys
from pathlib import Path

from harness import (
    PATIENCE,
    ApiServer,
    Cluster,
    Etcd,
    Keelson,
    enter_own_network,
    expect_equal,
    named,
    run,
    to_base64,
    wait_for,
)
from kube import KubeApiServer, openssl, require_real_server

MANIFEST = Path(__file__).resolve().parents[2] / "examples/fleet-apiserver/aggregation.yaml"
POD_ADDRESS = "10.1.0.2"
DEVICES = "/apis/fleet.example.com/v1/namespaces/field/devices"


class Kubectl:
    def __init__(self, kubeconfig: Path) -> None:
        self.kubeconfig = kubeconfig
        self._command = ["kubectl", f"--kubeconfig={kubeconfig}", f"--cache-dir={kubeconfig}.cache"]

    def attempt(self, words: str, given: object = None) -> subprocess.CompletedProcess[str]:
        command, text = [*self._command, *words.split()], json.dumps(given)
        return subprocess.run(command, input=text, capture_output=True, text=True, timeout=PATIENCE)

    def __call__(self, words: str, given: object = None) -> str:
        done = self.attempt(words, given)
        expect_equal(done.returncode, 0, f"the status of kubectl {words}: {done.stderr}")
        return done.stdout + done.stderr

    def refused(self, words: str, why: str, given: object = None) -> None:
        done = self.attempt(words, given)
        expect_equal((done.returncode, why in done.stderr), (1, True), f"{words}: {done.stderr}")

    def first_lines(self, words: str, count: int) -> list[str]:
        with subprocess.Popen([*self._command, *words.split()], stdout=subprocess.PIPE) as running:
            assert running.stdout is not None
            lines = [running.stdout.readline().decode().strip() for _ in range(count)]
            running.kill()
        return lines


def device(name: str, **spec: object) -> dict[str, object]:
    metadata = {"name": name, "labels": {"site": name}}
    return {
        "apiVersion": "fleet.example.com/v1",
        "kind": "Device",
        "metadata": metadata,
        "spec": spec,
    }


def talk_to_console(kubectl: Kubectl, line: bytes) -> bytes:
    config = json.loads(kubectl("config view --raw --flatten -o json"))
    port = int(config["clusters"][0]["cluster"]["server"].rpartition(":")[2])
    head = [
        f"GET {DEVICES}/north/console HTTP/1.1",
        "Host: localhost",
        f"Authorization: Bearer {config['users'][0]['user']['token']}",
        "Connection: Upgrade",
        "Upgrade: websocket",
        "Sec-WebSocket-Version: 13",
        f"Sec-WebSocket-Key: {to_base64(bytes(16))}",
    ]
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    with tls.wrap_socket(socket.create_connection(("127.0.0.1", port), PATIENCE)) as stream:
        stream.sendall("\r\n".join([*head, "", ""]).encode())
        reader = stream.makefile("rb")
        expect_equal(reader.readline().split()[1], b"101", "the upgrade's code")
        while reader.readline().strip():
            pass
        stream.sendall(bytes([0x82, 0x80 | len(line), 0, 0, 0, 0]) + line)
        return reader.read(reader.read(2)[1])


def store_and_scale(kubectl: Kubectl) -> None:
    kubectl.refused("apply -n field -f -", '"field" not found', device("north", model="mk2"))
    kubectl("create namespace field")
    kubectl("apply -n field --server-side -f -", device("north", model="mk2", workers=2))
    said = kubectl("apply -n field -f -", device("south", model="mk1"))
    expect_equal("Warning: the model mk1" in said, True, said)
    expect_equal("How many workers" in kubectl("explain devices.spec.workers"), True, "explain")
    kubectl("scale -n field device/north --replicas=5")
    shown = kubectl("get -n field device/north -o jsonpath={.spec.workers},{.spec.enrolledBy}")
    expect_equal(shown, "5,admin", "the workers and the enroller")
    kubectl.refused("scale -n field device/north --replicas=65", "spec.workers")
    kubectl.refused(
        "apply -n field --server-side -f -", "conflict", device("north", model="mk2", workers=2)
    )


def act_and_stream(kubectl: Kubectl) -> None:
    expect_equal(
        json.loads(kubectl(f"create --raw {DEVICES}/north/reboot -f -", {}))["delaySeconds"],
        5,
        "delay",
    )
    kubectl.refused(
        f"create --raw {DEVICES}/north/reboot -f -", "delaySeconds", {"delaySeconds": -1}
    )
    row = kubectl("get -n field devices --no-headers").split()[:3]
    expect_equal(row, ["north", "mk2", "1"], "the first row")
    expect_equal(kubectl(f"get --raw {DEVICES}/north/log"), "boot 1: up for 0s\n", "the log")
    followed = kubectl.first_lines(f"get --raw {DEVICES}/north/log?follow=true", 2)
    expect_equal(followed[1], "boot 1: up for 1s", "the followed log")
    expect_equal(talk_to_console(kubectl, b"ls"), b"north> ls", "the console's answer")
    for name, celsius in (("north", 4), ("south", 31)):
        kubectl(f"create --raw {DEVICES}/{name}/report -f -", {"celsius": celsius})
    watched = kubectl.first_lines("get -n field readings -l site=south --no-headers --watch", 1)
    expect_equal(watched[0].split()[:2], ["south", "31"], "the selected reading")
    kubectl.refused("delete -n field reading/south", "does not allow this method")


def grant_and_clean_up(kubectl: Kubectl) -> None:
    kubectl.refused("get -n field devices --as ann", "forbidden")
    kubectl("create -n field role reader --verb=get,list --resource=devices.fleet.example.com")
    kubectl("create -n field rolebinding reader --role=reader --user=ann")
    wait_for("the right", lambda: kubectl.attempt("get -n field devices --as ann").returncode == 0)
    kubectl.refused(f"create --raw {DEVICES}/north/reboot -f - --as ann", "forbidden", {})

    uid = kubectl("get -n field device/south -o jsonpath={.metadata.uid}")
    part = device("part", model="mk2")
    owner = {"apiVersion": "fleet.example.com/v1", "kind": "Device", "name": "south", "uid": uid}
    part["metadata"] = {"name": "part", "ownerReferences": [owner]}
    kubectl("create -n field -f -", part)
    kubectl("delete -n field device/south")
    kubectl("wait -n field --for=delete device/part")
    kubectl("delete namespace field")
    expect_equal(kubectl("get devices,readings -A -o name"), "", "what is left")


def drive(kubectl: Kubectl, audit_log: Path) -> None:
    store_and_scale(kubectl)
    act_and_stream(kubectl)
    grant_and_clean_up(kubectl)
    events = [json.loads(line) for line in audit_log.read_text().splitlines()]
    reboots = [e for e in events if e.get("objectRef", {}).get("subresource") == "reboot"]
    told = [(e["user"]["username"], e["responseStatus"]["code"]) for e in reboots[:2]]
    expect_equal(told, [("admin", 201), ("admin", 422)], "the audited reboots")


def issue(cluster: Cluster, name: str, *extensions: str) -> tuple[str, str]:
    """A certificate that is its own authority, and its key."""
    certificate, key = (str(cluster.directory / f"{name}.{part}") for part in ("crt", "key"))
    curve = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    openssl(
        "req",
        "-x509",
        *curve,
        "-subj",
        f"/CN={name}",
        "-out",
        certificate,
        "-keyout",
        key,
        *extensions,
    )
    return certificate, key


def fleet_server() -> str:
    return str(Path(sys.argv[1]).with_name("keelson-fleet-apiserver"))


def alone(cluster: Cluster) -> None:
    kubeconfig, log = cluster.directory / "alone.kubeconfig", cluster.directory / "alone.audit"
    flags = ["--listen=127.0.0.1:0", f"--kubeconfig={kubeconfig}", f"--audit-log-path={log}"]
    server = cluster.spawn(
        "alone", fleet_server(), *flags, f"--storage=sqlite:{cluster.directory}/alone.db"
    )
    wait_for("its kubeconfig", kubeconfig.exists)
    drive(Kubectl(kubeconfig), log)
    server.terminate()
    expect_equal(server.wait(PATIENCE), 0, "the exit status")


def front_flags(cluster: Cluster) -> list[str]:
    certificate, key = issue(cluster, "front-proxy")
    return [
        f"--proxy-client-cert-file={certificate}",
        f"--proxy-client-key-file={key}",
        f"--requestheader-client-ca-file={certificate}",
        "--requestheader-allowed-names=front-proxy",
        "--requestheader-username-headers=X-Remote-User",
        "--requestheader-group-headers=X-Remote-Group",
        "--requestheader-extra-headers-prefix=X-Remote-Extra-",
    ]


def behind(cluster: Cluster, front: ApiServer, name: str) -> None:
    """The example runs as the manifest's service account, at a pod's address."""
    kubectl = Kubectl(front.write_kubeconfig(cluster.directory / f"{name}.kubeconfig"))
    kubectl(f"apply -f {MANIFEST}")
    account = json.loads(kubectl.kubeconfig.read_text())
    account["users"][0]["user"]["token"] = kubectl("create token -n fleet apiserver").strip()
    own, log = cluster.directory / f"{name}.account", cluster.directory / f"{name}.audit"
    own.write_text(json.dumps(account))
    certificate, key = issue(cluster, "fleet", "-addext", "subjectAltName=DNS:apiserver.fleet.svc")
    port = cluster.free_port()
    flags = [f"--listen={POD_ADDRESS}:{port}", f"--audit-log-path={log}", "--aggregated"]
    flags += [f"--tls-cert-file={certificate}", f"--tls-private-key-file={key}"]
    server = cluster.spawn(name, "env", f"KUBECONFIG={own}", fleet_server(), *flags)

    endpoints = named("apiserver", addressType="IPv4", ports=[{"name": "", "port": port}])
    endpoints["metadata"]["labels"] = {"kubernetes.io/service-name": "apiserver"}
    endpoints["endpoints"] = [{"addresses": [POD_ADDRESS], "conditions": {"ready": True}}]
    front.must("POST", "/apis/discovery.k8s.io/v1/namespaces/fleet/endpointslices", endpoints)
    trust = {"spec": {"caBundle": to_base64(Path(certificate).read_bytes())}}
    front.must("PATCH", "/apis/apiregistration.k8s.io/v1/apiservices/v1.fleet.example.com", trust)
    wait_for("its discovery", lambda: kubectl.attempt("explain devices").returncode == 0)

    drive(kubectl, log)
    server.terminate()
    expect_equal(server.wait(PATIENCE), 0, "the exit status")


def behind_keelson(cluster: Cluster) -> None:
    front = Keelson(cluster, None, "--enable-controllers=namespace", *front_flags(cluster))
    front.wait_until_ready()
    behind(cluster, front, "behind-keelson")


def behind_kube_apiserver(cluster: Cluster) -> None:
    flags = ["--enable-aggregator-routing", *front_flags(cluster)]
    front = KubeApiServer(cluster, Etcd(cluster).start(), *flags)
    front.wait_until_bootstrapped()
    kubeconfig = front.write_kubeconfig(cluster.directory / "controllers.kubeconfig")
    own = [f"--kubeconfig={kubeconfig}", "--secure-port=0", "--controllers=namespace-controller"]
    cluster.spawn("kube-controller-manager", "kube-controller-manager", *own)
    behind(cluster, front, "behind-kube")


def set_up(cluster: Cluster) -> Cluster:
    require_real_server()
    enter_own_network()
    subprocess.run(["ip", "address", "add", f"{POD_ADDRESS}/32", "dev", "lo"], check=True)
    return cluster


if __name__ == "__main__":
    PEERS = ["kubectl", "kube-controller-manager", "openssl", "ip"]
    sys.exit(run(PEERS, set_up, [alone, behind_keelson, behind_kube_apiserver]))
