# SPDX-License-Identifier: Apache-2.0
"""keelson-node runs real containers for keelson-apiserver.

usage: lab run python3 agent.py KEELSON_APISERVER KEELSON_NODE
"""

import functools
import http.server
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "cluster"))
from harness import PATIENCE, PODS, SERVICES, ApiServer, Cluster, Json, Skip  # noqa: E402
from harness import CONFIGMAPS, SECRETS, expect_equal, named, run, wait_for  # noqa: E402

LEASE = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/real"
EVENTS = "/api/v1/namespaces/default/events"
WAIT = "trap 'exit 0' TERM; sleep inf & wait"


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def lab(*words: str) -> str:
    return output_of(os.environ["KEELSON_CRI_LAB"], *words).strip()


def ctr(*words: str) -> list[str]:
    """A witness that is independent of keelson."""
    socket_path = os.environ["KEELSON_CRI_SOCKET"]
    return output_of("ctr", "--address", socket_path, "--namespace", "k8s.io", *words).split()


def containers_of(pod: str) -> list[str]:
    return ctr("containers", "list", "-q", f'labels."io.kubernetes.pod.name"=={pod}')


def has_image(name: str) -> bool:
    return f"localhost/{name}:latest" in ctr("images", "list", "-q")


class Node:
    def __init__(self, program: str, cluster: Cluster) -> None:
        if "KEELSON_CRI_SOCKET" not in os.environ:
            raise Skip(os.environ.get("KEELSON_CRI_SKIP", "it must be run by test/node_cri/lab"))
        self.program, self.cluster, self.directory = program, cluster, cluster.directory
        self.shared = self.directory / "shared"
        self.shared.mkdir()
        (self.directory / "resolv.conf").write_text("nameserver 192.0.2.53\nsearch corp.test.\n")
        port, keys = cluster.free_port(), self.directory / "keys"
        server = cluster.spawn(
            "apiserver",
            sys.argv[1],
            f"--listen=127.0.0.1:{port}",
            f"--credentials={keys}",
            f"--kubeconfig={self.directory}/kubeconfig",
        )
        wait_for("the kubeconfig", (self.directory / "kubeconfig").exists)
        self.api = ApiServer(server, port, keys / "ca.crt", keys / "admin-token")
        self.api.wait_until_ready()
        self.start()

    def start(self, *flags: str) -> None:
        self.api.request("DELETE", LEASE)
        self.agent = self.cluster.spawn(
            "node",
            self.program,
            f"--kubeconfig={self.directory}/kubeconfig",
            "--node_name=real",
            f"--root_dir={self.directory}/root",
            f"--runtime_endpoint={os.environ['KEELSON_CRI_SOCKET']}",
            f"--cgroup_parent={os.environ['KEELSON_CRI_CGROUP']}",
            f"--resolv_conf={self.directory}/resolv.conf",
            "--cluster_dns=10.0.0.10",
            "--cluster_domain=k.local",
            *flags,
        )
        wait_for("the Lease", lambda: self.agent.poll() is not None or self.api.code(LEASE) == 200)

    def stop(self) -> None:
        """A sanitizer's findings show in the exit status."""
        self.agent.terminate()
        expect_equal(self.agent.wait(PATIENCE), 0, "the exit status after SIGTERM")

    def create(self, name: str, script: str, container: Json | None = None, **spec: object) -> str:
        """`shared` is at /shared and, read-only, at /sealed; an emptyDir is at /scratch."""
        expect_equal(self.agent.poll(), None, "the agent's exit status")
        main = {
            "name": "main",
            "image": "localhost/busybox",
            "imagePullPolicy": "Never",
            "command": ["sh", "-c", script],
            "volumeMounts": [
                {"name": "host", "mountPath": "/shared"},
                {"name": "host", "mountPath": "/sealed", "readOnly": True},
                {"name": "scratch", "mountPath": "/scratch"},
            ],
        } | (container or {})
        volumes = [
            {"name": "host", "hostPath": {"path": str(self.shared), "type": "Directory"}},
            {"name": "scratch", "emptyDir": {}},
        ]
        defaults = {"nodeName": "real", "restartPolicy": "Never", "volumes": volumes}
        pod = named(name, spec=defaults | {"containers": [main]} | spec)
        return str(self.api.must("POST", PODS, pod)["metadata"]["uid"])

    def status(self, name: str) -> Json:
        return dict(self.api.get(f"{PODS}/{name}")["status"])

    def await_status(self, name: str, holds: Callable[[Json], object]) -> Json:
        try:
            return wait_for(name, lambda: status if holds(status := self.status(name)) else None)
        except AssertionError as failure:
            raise AssertionError(f"{name} is still {self.status(name)}") from failure

    def await_phase(self, name: str, phase: str) -> Json:
        return self.await_status(name, lambda status: status["phase"] == phase)

    def await_text(self, name: str, text: str) -> None:
        self.await_status(name, lambda status: text in json.dumps(status))

    def output(self, name: str, script: str, **spec: object) -> list[str]:
        self.create(name, f"exec >/shared/{name} 2>&1; {script}; true", None, **spec)
        self.await_phase(name, "Succeeded")
        return (self.shared / name).read_text().splitlines()

    def delete(self, name: str) -> None:
        self.api.must("DELETE", f"{PODS}/{name}")
        wait_for(f"{name} to go", lambda: self.api.code(f"{PODS}/{name}") == 404)


def a_container_sees_services_dns_and_host_directories(node: Node) -> None:
    service = node.api.must("POST", SERVICES, named("redis-main", spec={"ports": [{"port": 6379}]}))
    # The agent hears of Services and Pods by separate watches. A new one lists them first.
    node.stop()
    node.start()
    (node.shared / "greeting").write_text("hello\n")
    script = (
        "echo $REDIS_MAIN_SERVICE_HOST $REDIS_MAIN_SERVICE_PORT $REDIS_MAIN_PORT;"
        "sort /etc/resolv.conf; cat /sealed/greeting; touch /sealed/x; hostname"
    )
    address = service["spec"]["clusterIP"]
    want = [
        f"{address} 6379 tcp://{address}:6379",
        "nameserver 10.0.0.10",
        "options ndots:5",
        "search default.svc.k.local svc.k.local k.local corp.test",
        "hello",
        "touch: /sealed/x: Read-only file system",
        "looks",
    ]
    expect_equal(node.output("looks", script), want, "what the container saw")


def the_default_policy_and_the_2015_order_use_the_hosts_servers(node: Node) -> None:
    got = node.output("bypass", "sort /etc/resolv.conf", dnsPolicy="Default")
    expect_equal(got, ["nameserver 192.0.2.53", "search corp.test"], "resolv.conf")
    node.stop()
    node.start("--legacy_dns_order")
    want = [
        "search default.k.local k.local corp.test.",
        "nameserver 10.0.0.10",
        "nameserver 192.0.2.53",
    ]
    expect_equal(node.output("old", "cat /etc/resolv.conf"), want, "resolv.conf")


def containers_restart_by_policy_and_keep_their_empty_dir(node: Node) -> None:
    fails_once = "test -e /scratch/ran && exit 0; touch /scratch/ran; exit 3"
    node.create("never", fails_once)
    node.create("on-failure", fails_once, restartPolicy="OnFailure")
    succeeds_once = f"test -e /scratch/ran || exec touch /scratch/ran; {WAIT}"
    node.create("always", succeeds_once, restartPolicy="Always")

    never = node.await_phase("never", "Failed")["containerStatuses"][0]
    expect_equal((never["restartCount"], never["state"]["terminated"]["exitCode"]), (0, 3), "Never")
    retried = node.await_phase("on-failure", "Succeeded")["containerStatuses"][0]
    expect_equal(retried["restartCount"], 1, "the restarts under OnFailure")
    node.await_text("always", '"restartCount": 1')
    node.await_text("always", '"ready": true')


def deletion_signals_the_container_and_leaves_only_the_host_directory(node: Node) -> None:
    script = "trap 'touch /shared/bye; exit 0' TERM; touch /shared/up; sleep inf & wait"
    uid = node.create("leaves", script, terminationGracePeriodSeconds=3600)
    node.create("stubborn", "sleep inf", terminationGracePeriodSeconds=1)
    wait_for("the container", (node.shared / "up").exists)
    node.await_phase("stubborn", "Running")
    volumes = node.directory / "root" / "empty-dirs" / uid
    expect_equal((len(containers_of("leaves")), volumes.exists()), (2, True), "what it has")
    for name in ("leaves", "stubborn"):
        node.delete(name)
        wait_for("its containers to go", lambda: not containers_of(name))
    wait_for("its emptyDir to go", lambda: not volumes.exists())
    expect_equal((node.shared / "bye").exists(), True, "the signal's trace in the host directory")


def a_new_agent_adopts_what_runs_and_removes_what_was_deleted(node: Node) -> None:
    node.create("adopted", f"echo started >>/shared/starts; {WAIT}", restartPolicy="Always")
    uid = node.create("orphan", WAIT)
    before = node.await_phase("adopted", "Running")
    node.await_phase("orphan", "Running")
    containers = containers_of("adopted")
    node.agent.kill()
    node.agent.wait()
    node.api.must("DELETE", f"{PODS}/orphan?gracePeriodSeconds=0")
    # So that the new agent has to report on it.
    node.api.must("PATCH", f"{PODS}/adopted/status", {"status": {"containerStatuses": None}})

    node.start()
    after = node.await_status("adopted", lambda status: status.get("containerStatuses"))
    for field in ("containerStatuses", "podIP"):
        expect_equal(after[field], before[field], field)
    wait_for("the orphan to go", lambda: not containers_of("orphan"))
    wait_for("its emptyDir to go", lambda: not (node.directory / "root/empty-dirs" / uid).exists())
    expect_equal(containers_of("adopted"), containers, "its containers")
    expect_equal((node.shared / "starts").read_text(), "started\n", "its starts")


def a_pod_answers_at_its_address_and_its_host_port(node: Node) -> None:
    """Both are within the network namespace that `lab` made."""
    port = node.cluster.free_port() if "KEELSON_CRI_HOST_PORTS" in os.environ else 0
    ports = {"ports": [{"containerPort": 80, "hostPort": port}]}
    node.create("server", "exec nc -ll -p 80 -e echo hi", ports)
    address = node.await_phase("server", "Running")["podIP"]

    def answers(host: str, number: int) -> bool:
        with socket.create_connection((host, number), PATIENCE) as connection:
            return connection.recv(16) == b"hi\n"

    wait_for("the pod's address", lambda: answers(address, 80))
    if port:
        wait_for("the host port", lambda: answers("127.0.0.1", port))


def probes_reach_a_pod_by_http_tcp_and_command(node: Node) -> None:
    quick = {"periodSeconds": 1, "timeoutSeconds": 20, "failureThreshold": 1}
    probes = {
        "ports": [{"name": "web", "containerPort": 80}],
        "startupProbe": quick | {"tcpSocket": {"port": "web"}, "failureThreshold": 100},
        "readinessProbe": quick | {"httpGet": {"port": "web", "path": "/ready"}},
        "livenessProbe": quick | {"exec": {"command": ["sh", "-c", "! rm /shared/poison"]}},
    }
    node.create("probed", f"httpd -h /shared; {WAIT}", probes, restartPolicy="OnFailure")
    node.await_text("probed", '"started": true')
    wait_for("the event", lambda: "statuscode: 404" in json.dumps(node.api.get(EVENTS)))
    (node.shared / "ready").touch()
    node.await_text("probed", '"ready": true')
    (node.shared / "poison").touch()
    node.await_text("probed", '"restartCount": 1')
    node.await_text("probed", '"ready": true')
    (node.shared / "ready").unlink()
    node.await_text("probed", "ContainersNotReady")
    node.delete("probed")


def a_grpc_probe_asks_the_health_service(node: Node) -> None:
    """That of an etcd on the node's own loopback."""
    if not shutil.which("etcd"):
        print("SKIPPED: a_grpc_probe_asks_the_health_service: etcd is not on PATH")
        return
    port = node.cluster.free_port()
    url, peer = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{node.cluster.free_port()}"
    etcd = node.cluster.spawn(
        "etcd",
        "etcd",
        f"--data-dir={node.directory}/etcd",
        f"--listen-client-urls={url}",
        f"--advertise-client-urls={url}",
        f"--listen-peer-urls={peer}",
    )
    probe = {"grpc": {"port": port}, "periodSeconds": 1, "timeoutSeconds": 5}
    node.create("healthy", WAIT, {"readinessProbe": probe}, hostNetwork=True)
    node.await_text("healthy", '"ready": true')
    etcd.kill()
    node.await_text("healthy", "ContainersNotReady")
    node.delete("healthy")


def a_container_reads_its_config_secret_and_token(node: Node) -> None:
    node.api.must("POST", CONFIGMAPS, named("settings", data={"color": "red"}))
    node.api.must("POST", SECRETS, named("keys", stringData={"key": "hush"}))
    node.api.must("POST", "/api/v1/namespaces/default/serviceaccounts", named("robot"))
    volumes = [
        {"name": "host", "hostPath": {"path": str(node.shared)}},
        {"name": "map", "configMap": {"name": "settings"}},
        {"name": "keys", "secret": {"secretName": "keys"}},
        {"name": "id", "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}},
    ]
    mounts = [
        {"name": "host", "mountPath": "/shared"},
        {"name": "map", "mountPath": "/map"},
        {"name": "map", "mountPath": "/etc/color", "subPath": "color"},
        {"name": "keys", "mountPath": "/map/keys"},
        {"name": "id", "mountPath": "/id"},
    ]
    script = (
        "exec >>/shared/seen 2>&1; echo $(cat /map/color /map/keys/key); touch /map/x /etc/color;"
        "cut -c -3 /id/token; until grep -q blue /map/color; do sleep 0.1; done; cat /etc/color"
    )
    seen = node.shared / "seen"
    seen.touch()
    seen.chmod(0o666)
    container = {"volumeMounts": mounts, "securityContext": {"runAsUser": 1000}}
    uid = node.create("reader", script, container, volumes=volumes, serviceAccountName="robot")
    wait_for("the first reading", lambda: "eyJ" in seen.read_text())
    node.api.must("PATCH", f"{CONFIGMAPS}/settings", {"data": {"color": "blue"}})
    node.api.must("PATCH", f"{PODS}/reader", {"metadata": {"annotations": {"look": "now"}}})
    node.await_phase("reader", "Succeeded")
    refusals = [f"touch: {path}: Read-only file system" for path in ("/map/x", "/etc/color")]
    expect_equal(seen.read_text().splitlines(), ["redhush", *refusals, "eyJ", "red"], "what it saw")
    node.delete("reader")
    wait_for("its volumes to go", lambda: not (node.directory / "root/projected" / uid).exists())


def a_bad_host_path_holds_up_its_pod_until_it_is_mended(node: Node) -> None:
    late = node.directory / "late"
    volumes = [{"name": "late", "hostPath": {"path": str(late), "type": "Directory"}}]
    mounts = {"volumeMounts": [{"name": "late", "mountPath": "/late"}]}
    node.create("held", "true", mounts, volumes=volumes)
    node.await_text("held", f"hostPath type check failed: {late} is not a directory")
    late.mkdir()
    node.await_phase("held", "Succeeded")


def an_image_is_pulled_from_a_server_on_loopback(node: Node) -> None:
    layout = Path(lab("build", "remote"))
    manifest = json.loads((layout / "index.json").read_text())["manifests"][0]

    class Images(http.server.SimpleHTTPRequestHandler):
        def translate_path(self, path: str) -> str:
            name = path.rsplit("/", 1)[1].replace("latest", manifest["digest"])
            return str(layout / "blobs" / name.replace(":", "/"))

        def guess_type(self, path: object) -> str:
            return str(manifest["mediaType"])

        def log_message(self, *_: object) -> None:
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Images) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        image = {"image": f"127.0.0.1:{server.server_port}/remote", "imagePullPolicy": "Always"}
        node.create("pulled", "test $IMAGE = remote", image)
        node.await_phase("pulled", "Succeeded")
        server.shutdown()
    node.create("unpulled", "true", image)
    node.await_text("unpulled", "connection refused")
    node.delete("unpulled")


def pods_outlast_containerd_and_new_ones_wait_for_it(node: Node) -> None:
    node.create("steady", WAIT)
    before = node.await_phase("steady", "Running")["containerStatuses"]
    lab("stop")
    node.create("patient", "true")
    node.await_text("patient", "no CRI v1 runtime answers")
    lab("start")
    node.await_phase("patient", "Succeeded")
    expect_equal(node.status("steady")["containerStatuses"], before, "the pod that was running")


def an_unused_image_is_collected_and_one_in_use_is_not(node: Node) -> None:
    lab("load", "unused")
    lab("load", "used")
    node.create("user", WAIT, {"image": "localhost/used"})
    node.await_phase("user", "Running")
    node.stop()
    node.start(
        "--image_gc_period=200ms",
        "--image_gc_high_threshold=0",
        "--image_gc_low_threshold=0",
        "--image_minimum_gc_age=0",
    )
    wait_for("the unused image to go", lambda: not has_image("unused"))
    # This can go only in a later run, so the first has ended by then.
    lab("load", "later")
    wait_for("a later run", lambda: not has_image("later"))
    expect_equal((has_image("used"), has_image("sandbox")), (True, True), "the images in use")
    node.delete("user")
    wait_for("its image to go", lambda: not has_image("used"))
    node.stop()


if __name__ == "__main__":
    CASES = [
        a_container_sees_services_dns_and_host_directories,
        the_default_policy_and_the_2015_order_use_the_hosts_servers,
        containers_restart_by_policy_and_keep_their_empty_dir,
        deletion_signals_the_container_and_leaves_only_the_host_directory,
        a_new_agent_adopts_what_runs_and_removes_what_was_deleted,
        a_pod_answers_at_its_address_and_its_host_port,
        probes_reach_a_pod_by_http_tcp_and_command,
        a_grpc_probe_asks_the_health_service,
        a_container_reads_its_config_secret_and_token,
        a_bad_host_path_holds_up_its_pod_until_it_is_mended,
        an_image_is_pulled_from_a_server_on_loopback,
        pods_outlast_containerd_and_new_ones_wait_for_it,
        an_unused_image_is_collected_and_one_in_use_is_not,
    ]
    sys.exit(run([], functools.partial(Node, sys.argv.pop()), CASES))
