# SPDX-License-Identifier: Apache-2.0
"""Real processes on loopback, for the scripts under test/.

A script is given the path of keelson-apiserver, and finds other programs on PATH.
"""

import base64
import contextlib
import http.client
import json
import os
import random
import select
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
Json = dict[str, Any]

PATIENCE = 90  # Seconds; only a failure waits this long.
UNREACHABLE = (OSError, http.client.HTTPException)
STORES = ("memory", "sqlite", "etcd")
CONFIGMAPS = "/api/v1/namespaces/default/configmaps"
PODS = "/api/v1/namespaces/default/pods"
SECRETS = "/api/v1/namespaces/default/secrets"
SERVICES = "/api/v1/namespaces/default/services"
ADDRESSES = "/apis/networking.k8s.io/v1/ipaddresses"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


class Skip(Exception):
    """A program that the script needs is missing."""


def require(*programs: str) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        raise Skip(f"not on PATH: {', '.join(missing)}")


def enter_own_network() -> None:
    """Starts this program again in a new namespace, unless loopback is the only interface."""
    if [name for _, name in socket.if_nameindex()] == ["lo"]:
        return
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    launcher = [*unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable]
    listing = "import socket; print(*dict(socket.if_nameindex()).values())"
    trial = subprocess.run([*launcher, "-c", listing], capture_output=True, text=True)
    if trial.stdout.split() != ["lo"]:
        raise Skip(f"no network with only loopback: {trial.stderr or trial.stdout}")
    os.execvp(launcher[0], [*launcher, *sys.argv])


def expect_equal(got: object, want: object, what: str) -> None:
    if got != want:
        raise AssertionError(f"{what}:\n   got {got!r}\n  want {want!r}")


def wait_for(what: str, probe: Callable[[], T | None]) -> T:
    """Returns the first true result of `probe`, whose server may not be listening yet."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with contextlib.suppress(*UNREACHABLE):
            if result := probe():
                return result
        time.sleep(0.05)
    raise AssertionError(f"gave up waiting for {what}")


def at_once(count: int, body: Callable[[int], T]) -> list[T]:
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(body, range(count)))


class Cluster:
    """Owns a temporary directory and every process started through it."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.processes: list[subprocess.Popen[bytes]] = []
        # Below the ports that the kernel gives to outgoing connections.
        self._ports = iter(random.sample(range(20000, 30000), 1000))

    def free_port(self) -> int:
        for port in self._ports:
            with socket.socket() as probe, contextlib.suppress(OSError):
                probe.bind(("127.0.0.1", port))
                return port
        raise AssertionError("no port is free")

    def spawn(self, name: str, *command: str) -> subprocess.Popen[bytes]:
        with open(self.directory / f"{name}.log", "ab") as log:
            self.processes.append(subprocess.Popen(command, stdout=log, stderr=log))
        return self.processes[-1]

    def print_logs(self) -> None:
        for log in sorted(self.directory.glob("*.log")):
            lines = log.read_text(errors="replace").splitlines()[-15:]
            print(f"--- {log.name}", *(line[:300] for line in lines), sep="\n")

    def close(self) -> None:
        for process in reversed(self.processes):
            process.kill()
            process.wait()


@contextlib.contextmanager
def temporary_cluster(parent: Path | None = None) -> Iterator[Cluster]:
    """Leaves nothing behind, even after SIGTERM. For the main thread."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with tempfile.TemporaryDirectory(dir=parent) as directory:
        with contextlib.closing(Cluster(Path(directory))) as cluster:
            yield cluster


class EtcdMember:
    """Reached through etcd's JSON gateway, so that it is a witness independent of keelson."""

    def __init__(
        self, cluster: Cluster, host: str = "127.0.0.1", launcher: Sequence[str] = ()
    ) -> None:
        self.host, self.port, self.launcher = host, cluster.free_port(), launcher
        self.name = f"etcd-{self.port}"
        self.url = f"http://{host}:{self.port}"
        self.peer_url = f"http://{host}:{cluster.free_port()}"
        self.process: subprocess.Popen[bytes]

    def stream(self, path: str, body: Json, timeout: float = PATIENCE) -> Iterator[Json]:
        connection = http.client.HTTPConnection(self.host, self.port, timeout=timeout)
        with contextlib.closing(connection):
            connection.request("POST", f"/v3/{path}", json.dumps(body))
            yield from map(json.loads, connection.getresponse())

    def call(self, path: str, body: Json) -> Json:
        return next(self.stream(path, body))

    def is_leader(self) -> bool:
        status = self.call("maintenance/status", {})
        return "leader" in status and status["leader"] == status["header"]["member_id"]

    def metric(self, name: str) -> float:
        connection = http.client.HTTPConnection(self.host, self.port, timeout=PATIENCE)
        with contextlib.closing(connection):
            connection.request("GET", "/metrics")
            lines = connection.getresponse().read().decode().splitlines()
        return next(float(line.split()[1]) for line in lines if line.startswith(f"{name} "))

    def get(self, key: str) -> bytes:
        return base64.b64decode(self.call("kv/range", {"key": to_base64(key)})["kvs"][0]["value"])

    def put(self, key: str, value: bytes) -> None:
        self.call("kv/put", {"key": to_base64(key), "value": to_base64(value)})


def to_base64(data: str | bytes) -> str:
    return base64.b64encode(data.encode() if isinstance(data, str) else data).decode()


class Etcd:
    """Has its addresses before it is started."""

    def __init__(self, cluster: Cluster, size: int = 1) -> None:
        self._cluster = cluster
        self.members = [EtcdMember(cluster) for _ in range(size)]
        self.urls = ",".join(member.url for member in self.members)

    def start(self, *flags: str) -> "Etcd":
        for member in self.members:
            self.start_member(member, *flags)
        self.leader()
        return self

    def start_member(self, member: EtcdMember, *flags: str) -> None:
        peers = ",".join(f"{peer.name}={peer.peer_url}" for peer in self.members)
        member.process = self._cluster.spawn(
            member.name,
            *member.launcher,
            "etcd",
            f"--name={member.name}",
            f"--data-dir={self._cluster.directory / member.name}",
            f"--listen-client-urls={member.url}",
            f"--advertise-client-urls={member.url}",
            f"--listen-peer-urls={member.peer_url}",
            f"--initial-advertise-peer-urls={member.peer_url}",
            f"--initial-cluster={peers}",
            *flags,
        )

    def kill(self) -> None:
        for member in self.members:
            member.process.kill()
            member.process.wait()

    def leader(self) -> EtcdMember:
        alive = [member for member in self.members if member.process.poll() is None]
        return wait_for("a leader", lambda: next((m for m in alive if m.is_leader()), None))


def new_store(cluster: Cluster, name: str) -> Etcd | Path | None:
    """One of STORES, as `Keelson` takes it."""
    if name == "etcd":
        require("etcd")
        return Etcd(cluster).start()
    return cluster.directory / "keelson.db" if name == "sqlite" else None


@dataclass
class Reply:
    code: int
    text: str
    warnings: list[str]

    def json(self) -> Json:
        """Any body but a JSON object is given as a message."""
        body: Json = json.loads(self.text) if self.text.startswith("{") else {"message": self.text}
        return body


class ApiServer:
    """A running server of either kind, and an administrator's client for it."""

    def __init__(
        self, process: subprocess.Popen[bytes], port: int, authority: Path, token: Path
    ) -> None:
        self.process, self.port, self.authority = process, port, authority
        self.url = f"https://127.0.0.1:{port}"
        self._tls = wait_for(str(authority), lambda: ssl.create_default_context(cafile=authority))
        self.token = token.read_text().strip().split(",")[0]
        self._identity = {"Authorization": f"Bearer {self.token}"}
        self._idle: list[http.client.HTTPSConnection] = []

    def _connect(self) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(
            "127.0.0.1", self.port, timeout=PATIENCE, context=self._tls
        )

    def dial_http1(self) -> http.client.HTTPSConnection:
        connection = self._connect()
        connection.connect()
        return connection

    def credentials(self) -> dict[str, str]:
        return dict(self._identity)

    def transact(
        self, method: str, path: str, body: bytes | None, headers: Mapping[str, str | None]
    ) -> Reply:
        """Thread-safe. Never sends a request twice. A header that is None is left out."""
        given = dict([*self._identity.items(), *headers.items()])
        sent = {name: value for name, value in given.items() if value is not None}
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connect()
        if connection.sock is not None and select.select([connection.sock], [], [], 0)[0]:
            connection.close()  # The server has ended it for being idle. It opens again by itself.
        connection.request(method, path, body, sent)
        reply = connection.getresponse()
        text = reply.read().decode(errors="replace")
        self._idle.append(connection)
        return Reply(reply.status, text, reply.headers.get_all("Warning") or [])

    def request(
        self, method: str, path: str, body: object = None, headers: dict[str, str] | None = None
    ) -> tuple[int, Json]:
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        data = None if body is None else json.dumps(body).encode()
        reply = self.transact(method, path, data, {"Content-Type": kind} | (headers or {}))
        return reply.code, reply.json()

    def must(
        self, method: str, path: str, body: object = None, headers: dict[str, str] | None = None
    ) -> Json:
        code, reply = self.request(method, path, body, headers)
        if code >= 300:
            raise AssertionError(f"{method} {path} gave {code}: {reply.get('message')}")
        return reply

    def get(self, path: str) -> Json:
        return self.must("GET", path)

    def code(self, path: str) -> int:
        return self.request("GET", path)[0]

    def watch(self, path: str, after: str) -> Iterator[Json]:
        """Yields events; none if the server refuses the watch."""
        with contextlib.closing(self._connect()) as connection:
            query = f"watch=1&resourceVersion={after}"
            connection.request("GET", f"{path}?{query}", headers=self._identity)
            reply = connection.getresponse()
            if reply.status == 200:
                yield from (json.loads(line) for line in reply if line.endswith(b"\n"))

    def open(self, path: str) -> ssl.SSLSocket:
        """Sends a GET on a connection of its own, and reads nothing."""
        connection = self._connect()
        connection.request("GET", path, headers=self._identity)
        stream, connection.sock = connection.sock, None
        return stream

    def hang_up(self) -> None:
        """Closes the kept connections, which the server would close during a long pause."""
        while self._idle:
            self._idle.pop().close()

    def write_kubeconfig(self, path: Path) -> Path:
        authority = to_base64(self.authority.read_bytes())
        cluster = {"server": self.url, "certificate-authority-data": authority}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
        }
        path.touch(0o600)
        path.write_text(json.dumps(config))
        return path

    def wait_until_ready(self) -> None:
        wait_for("/readyz", lambda: self.process.poll() is not None or self.code("/readyz") == 200)
        expect_equal(self.process.poll(), None, "the server's exit status")


class Keelson(ApiServer):
    def __init__(
        self,
        cluster: Cluster,
        storage: Etcd | Path | None,
        *flags: str,
        launcher: Sequence[str] = (),
        credentials: Path | None = None,
        program: Path | None = None,
        port: int = 0,
    ) -> None:
        """A Path is that of an SQLite file, and None is memory. `program` is by default argv[1]."""
        port = port or cluster.free_port()
        where = f"etcd:{storage.urls}" if isinstance(storage, Etcd) else f"sqlite:{storage}"
        credentials = credentials or cluster.directory / f"keelson-{port}"
        self.log = cluster.directory / f"{credentials.name}.log"
        process = cluster.spawn(
            credentials.name,
            *launcher,
            str(program or sys.argv[1]),
            f"--listen=127.0.0.1:{port}",
            f"--credentials={credentials}",
            f"--storage={where if storage else 'memory'}",
            *flags,
        )
        super().__init__(process, port, credentials / "ca.crt", credentials / "admin-token")

    def stop(self) -> None:
        """A sanitizer's findings show in the exit status."""
        self.process.terminate()
        expect_equal(self.process.wait(PATIENCE), 0, "the exit status after SIGTERM")


def named(name: str, **fields: object) -> Json:
    return {"metadata": {"name": name}, **fields}


def version(item: Json) -> str:
    return str(item["metadata"]["resourceVersion"])


def group_path(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def node_port_service(name: str, address: str = "", port: int = 0) -> Json:
    ports = [{"port": 80, "nodePort": port}]
    return named(name, spec={"type": "NodePort", "clusterIP": address, "ports": ports})


def definition(kind: str) -> Json:
    """Of a namespaced kind in example.com/v1 that keeps any field."""
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return named(
        f"{plural}.example.com",
        spec={
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    )


def expect_exact_claims(server: ApiServer) -> None:
    """No two Services share an address or a node port, and no address is claimed in vain."""
    services = [s for s in server.get("/api/v1/services")["items"] if s["spec"].get("clusterIP")]
    ports = [p["nodePort"] for s in services for p in s["spec"]["ports"] if "nodePort" in p]
    expect_equal(sorted(ports), sorted(set(ports)), "the node ports in use")
    claims = server.get(ADDRESSES)["items"]
    expect_equal(
        sorted((c["metadata"]["name"], c["spec"]["parentRef"]["name"]) for c in claims),
        sorted((s["spec"]["clusterIP"], s["metadata"]["name"]) for s in services),
        "the IPAddresses, beside the Services' cluster IPs",
    )


def run(
    peers: Sequence[str], set_up: Callable[[Cluster], T], cases: Sequence[Callable[[T], None]]
) -> int:
    """Runs the cases in order on what `set_up` returns. A skipped case counts as passed."""
    if len(sys.argv) != 2:
        sys.exit(f"usage: {sys.argv[0]} KEELSON_APISERVER")
    passed = 0
    with temporary_cluster() as cluster:
        try:
            require(*peers)
            fixture = set_up(cluster)
            passed = sum(_passes(case, fixture) for case in cases)
        except Skip as why:
            print(*(f"SKIPPED: {case.__name__}: {why}" for case in cases), sep="\n")
            passed = len(cases)
        except Exception:
            traceback.print_exc(file=sys.stdout)
        if passed < len(cases):
            cluster.print_logs()
    print(f"{passed} passed, {len(cases) - passed} failed")
    return 0 if passed == len(cases) else 1


def _passes(case: Callable[[T], None], fixture: T) -> bool:
    try:
        case(fixture)
    except Exception:
        print(f"FAILED: {case.__name__}\n{traceback.format_exc()}", flush=True)
        return False
    return True
