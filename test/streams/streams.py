# SPDX-License-Identifier: Apache-2.0
"""kubectl and keelson's client reach the pods of keelson's nodes, through either server.

usage: streams.py KEELSON_APISERVER REMOTE_POD keelson|real own|simulated|containerd

`own` is a node of the server's process. `containerd` must be run by test/node_cri/lab. Every server
and node is on 127.0.0.1.
"""

import contextlib
import fcntl
import functools
import os
import pty
import random
import re
import select
import socket
import struct
import subprocess
import sys
import termios
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "cluster"))
from harness import PATIENCE, PODS, ApiServer, Cluster, Etcd, Json, Keelson, Skip  # noqa: E402
from harness import at_once, expect_equal, named, run, wait_for  # noqa: E402
from kube import KubeApiServer, require_real_server  # noqa: E402

# kubectl with its default protocols, kubectl as it was before 1.30, and RemotePod.
WAYS = ("kubectl", "spdy", "client")
NO_WEBSOCKETS = {
    "KUBECTL_REMOTE_COMMAND_WEBSOCKETS": "false",
    "KUBECTL_PORT_FORWARD_WEBSOCKETS": "false",
}
PAGE = "HTTP/1.0 200 OK\r\n\r\nhello"
Process = subprocess.Popen[bytes]


class Setting:
    def __init__(self, remote_pod: str, server: str, nodes: str, cluster: Cluster) -> None:
        self.remote_pod, self.cluster, self.real_pods = remote_pod, cluster, nodes == "containerd"
        if self.real_pods and "KEELSON_CRI_SOCKET" not in os.environ:
            raise Skip(os.environ.get("KEELSON_CRI_SKIP", "it must be run by test/node_cri/lab"))
        programs, keys = Path(sys.argv[1]).parent, cluster.directory / "keys"
        subprocess.run([programs / "keelson-node-keys", keys, "127.0.0.1"], check=True)
        self.api = self._start_server(server, nodes, keys)
        self.api.wait_until_ready()
        self.kubeconfig = str(self.api.write_kubeconfig(cluster.directory / "kubeconfig"))
        self.agent = None if nodes == "own" else self._start_node(programs, keys)
        wait_for("the namespace", lambda: self.api.code("/api/v1/namespaces/default") == 200)
        self.run_pod("main")

    def _start_server(self, server: str, nodes: str, keys: Path) -> ApiServer:
        if nodes == "own":
            return Keelson(self.cluster, None, "--nodes=1")
        trust = [
            f"--kubelet-client-certificate={keys}/server.crt",
            f"--kubelet-client-key={keys}/server.key",
            f"--kubelet-certificate-authority={keys}/ca.crt",
        ]
        if server == "keelson":
            return Keelson(self.cluster, None, "--allow_loopback_backends", *trust)
        require_real_server()
        return KubeApiServer(self.cluster, Etcd(self.cluster).start(), *trust)

    def _start_node(self, programs: Path, keys: Path) -> Process:
        kind = ["--simulated_nodes=2"]
        if self.real_pods:
            kind = [
                "--node_name=node-0",
                f"--root_dir={self.cluster.directory}/root",
                f"--runtime_endpoint={os.environ['KEELSON_CRI_SOCKET']}",
                f"--cgroup_parent={os.environ['KEELSON_CRI_CGROUP']}",
                "--resolv_conf=",
            ]
        return self.cluster.spawn(
            "node",
            str(programs / "keelson-node"),
            f"--kubeconfig={self.kubeconfig}",
            "--port=0",
            f"--tls_cert_file={keys}/127.0.0.1.crt",
            f"--tls_private_key_file={keys}/127.0.0.1.key",
            f"--client_ca_file={keys}/ca.crt",
            *kind,
        )

    def run_pod(self, name: str, script: str = "", **container: object) -> None:
        """By default it logs two lines, and answers on port 80."""
        serve = f"nc -ll -p 80 -e sh -c 'read line; read line; printf \"{PAGE}\"'"
        script = script or f"trap 'exit 0' TERM; echo one; echo two; {serve} & wait"
        image = {"image": "localhost/busybox", "imagePullPolicy": "IfNotPresent"}
        main: Json = {"name": "main", "command": ["sh", "-c", script], **image}
        pod = named(name, spec={"nodeName": "node-0", "containers": [main | container]})
        pod["metadata"]["annotations"] = {
            "keelson/log": "one\ntwo",
            "keelson/exec-output": "out\n",
            "keelson/exec-exit-code": "3",
            "keelson/port-80": PAGE,
        }
        self.api.must("POST", PODS, pod)
        wait_for(name, lambda: self.api.get(f"{PODS}/{name}")["status"]["phase"] == "Running")
        wait_for("the node's port", lambda: self.api.code(f"{PODS}/{name}/log") == 200)

    @contextlib.contextmanager
    def start(
        self, way: str, kubectl: list[str], client: list[str], terminal: int = subprocess.PIPE
    ) -> Iterator[Process]:
        command = ["kubectl", f"--kubeconfig={self.kubeconfig}", *kubectl]
        if way == "client":
            command = [self.remote_pod, self.kubeconfig, *client]
        home = {"HOME": str(self.cluster.directory)}
        environment = os.environ | home | (NO_WEBSOCKETS if way == "spdy" else {})
        with subprocess.Popen(
            command, stdin=terminal, stdout=terminal, stderr=subprocess.PIPE, env=environment
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def kubectl(self, way: str, *words: str, given: bytes = b"") -> tuple[int, bytes, bytes]:
        with self.start(way, list(words), []) as process:
            out, err = process.communicate(given, PATIENCE)
        return process.returncode, out, err

    def execute(self, way: str, *command: str, given: bytes = b"") -> tuple[int, bytes, bytes]:
        kubectl = ["exec", *(["-i"] if given else []), "main", "--", *command]
        with self.start(way, kubectl, ["main", "exec", *command]) as process:
            out, err = process.communicate(given, PATIENCE)
        return process.returncode, out, err


def read_until(source: int | Process, pattern: bytes) -> re.Match[bytes]:
    if not isinstance(source, int):
        assert source.stdout
        source = source.stdout.fileno()
    seen = b""
    while not (found := re.search(pattern, seen)):
        piece = os.read(source, 1 << 16) if select.select([source], [], [], PATIENCE)[0] else b""
        if not piece:
            raise AssertionError(f"{pattern!r} never came, after {seen!r}")
        seen += piece
    return found


def a_log_is_followed_until_its_pod_goes(it: Setting) -> None:
    for way in ("kubectl", "client"):
        it.run_pod(way)
        with it.start(way, ["logs", "-f", way], [way, "logs"]) as process:
            read_until(process, b"^one\ntwo\n$")
            expect_equal(process.poll(), None, f"{way}: the exit status while the pod runs")
            it.api.must("DELETE", f"{PODS}/{way}")
            expect_equal(process.wait(PATIENCE), 0, f"{way}: the exit status")


def a_log_takes_its_options(it: Setting) -> None:
    wait_for("the lines", lambda: it.kubectl("kubectl", "logs", "main")[1] == b"one\ntwo\n")
    _, out, _ = it.kubectl("kubectl", "logs", "main", "--tail=1", "--timestamps", "--since=1h")
    assert re.fullmatch(rb"[-\d]{10}T[:\d]{8}\.\d{9}Z two\n", out), out
    message = 'previous terminated container "main" in pod "main" not found'
    code, status = it.api.request("GET", f"{PODS}/main/log?previous=true")
    expect_equal((code, status["message"].strip()), (400, message), "the answer for no earlier run")


def a_command_gives_its_output_and_its_exit_code(it: Setting) -> None:
    for way in WAYS:
        code, out, err = it.execute(way, "sh", "-c", "echo out; echo err >&2; exit 3")
        expect_equal((code, out), (3, b"out\n"), f"{way}, which said {err!r}")
        assert not it.real_pods or err.startswith(b"err\n"), err


def a_command_reads_its_input_to_the_end(it: Setting) -> None:
    given = random.Random(17).randbytes(3 << 20)
    for way in WAYS:
        code, out, err = it.execute(way, "cat", given=given if it.real_pods else b"unread")
        wanted = (0, given) if it.real_pods else (3, b"out\n")
        assert (code, out) == wanted, (way, code, len(out), err)


def a_command_has_a_terminal_of_the_callers_size(it: Setting) -> None:
    command = ["sh", "-c", "until stty size 2>&1 | grep '33 101'; do sleep 0.1; done; exit 3"]
    for way in WAYS:
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 33, 101, 0, 0))
        kubectl = ["exec", "-it", "main", "--", *command]
        with it.start(way, kubectl, ["main", "exec-terminal", *command], theirs) as process:
            read_until(ours, b"33 101" if it.real_pods else b"out")
            expect_equal(process.wait(PATIENCE), 3, f"{way}: the exit status")
        os.close(ours)
        os.close(theirs)


def attaching_shows_what_the_container_goes_on_to_write(it: Setting) -> None:
    it.run_pod("ticker", "while sleep 0.1; do echo tick; done")
    ticks = iter(range(1 << 30))

    def has_output(process: Process) -> bool:
        patch: Json = {"metadata": {"annotations": {"keelson/log": f"tick {next(ticks)}"}}}
        it.api.must("PATCH", f"{PODS}/ticker", patch)
        return bool(select.select([process.stdout], [], [], 0.2)[0])

    for way in WAYS:
        with it.start(way, ["attach", "ticker"], ["ticker", "attach"]) as process:
            wait_for(f"{way}'s output", functools.partial(has_output, process))
            read_until(process, b"tick")
    if it.real_pods:
        it.run_pod("reader", "tr a-z A-Z; sleep 1", stdin=True, stdinOnce=True)
        code, out, _ = it.kubectl("kubectl", "attach", "-i", "reader", given=b"typed\n")
        expect_equal((code, out), (0, b"TYPED\n"), "attaching with input")


def fetch(port: int, _: int = 0) -> str:
    with socket.create_connection(("127.0.0.1", port), PATIENCE) as connection:
        connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
        return connection.makefile("rb").read().decode()


def a_forwarded_port_carries_several_connections_at_once(it: Setting) -> None:
    for way in WAYS:
        kubectl = ["port-forward", "--address=127.0.0.1", "main", ":80"]
        with it.start(way, kubectl, ["main", "forward", "80"]) as process:
            port = int(read_until(process, rb"from 127.0.0.1:(\d+) ")[1])
            pages = [fetch(port), *at_once(2, functools.partial(fetch, port))]
            expect_equal(pages, [PAGE] * 3, f"{way}: the pages")


def kubectl_hears_that_nothing_listens_and_needs_no_fallback(it: Setting) -> None:
    words = ["-v=6", "port-forward", "--address=127.0.0.1", "main", ":81"]
    with it.start("kubectl", words, []) as process:
        with contextlib.suppress(ConnectionResetError):
            fetch(int(read_until(process, rb"from 127.0.0.1:(\d+) ")[1]))
        said = process.communicate(timeout=PATIENCE)[1]
    assert b"connection refused" in said, said
    said += it.kubectl("kubectl", "-v=6", "exec", "main", "--", "true")[2]
    assert b"POST" not in said and b"fallback" not in said.lower(), said


def the_nodes_proxy_leads_to_its_api(it: Setting) -> None:
    reply = it.api.transact("GET", "/api/v1/nodes/node-0/proxy/healthz", None, {})
    expect_equal((reply.code, reply.text), (200, "ok"), "the node's health")


def a_stop_ends_what_is_open(it: Setting) -> None:
    stopping = it.agent or it.api.process
    with it.start("client", [], ["main", "logs"]) as process:
        read_until(process, b"one")
        stopping.terminate()
        expect_equal(stopping.wait(PATIENCE), 0, "the exit status after SIGTERM")
        process.wait(PATIENCE)


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    CASES = [
        a_log_is_followed_until_its_pod_goes,
        a_log_takes_its_options,
        a_command_gives_its_output_and_its_exit_code,
        a_command_reads_its_input_to_the_end,
        a_command_has_a_terminal_of_the_callers_size,
        attaching_shows_what_the_container_goes_on_to_write,
        a_forwarded_port_carries_several_connections_at_once,
        kubectl_hears_that_nothing_listens_and_needs_no_fallback,
        # kube-apiserver's proxy dials no loopback address.
        *([the_nodes_proxy_leads_to_its_api] if sys.argv[3] == "keelson" else []),
        a_stop_ends_what_is_open,
    ]
    SET_UP = functools.partial(Setting, sys.argv[2], sys.argv[3], sys.argv[4])
    del sys.argv[2:]
    sys.exit(run(["kubectl"], SET_UP, CASES))
