# SPDX-License-Identifier: Apache-2.0
"""The programs of a KUBEBUILDER_ASSETS folder, and the certificates that a harness gives them.

A script's argument is the path of kube-apiserver, which has etcd beside it.
"""

import contextlib
import http.client
import json
import ssl
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import PATIENCE, Cluster, Json, expect_equal, wait_for

EC = ("ec", "-pkeyopt", "ec_paramgen_curve:P-256")
RSA = ("rsa:2048",)
ADMIN = "/O=system:masters/CN=admin"
LOOPBACK = "subjectAltName=DNS:localhost,IP:127.0.0.1"


def program(name: str) -> str:
    return str(Path(sys.argv[1]).absolute().with_name(name))


def output(name: str, *flags: str) -> str:
    return subprocess.check_output([program(name), *flags], text=True, timeout=PATIENCE)


def certify(
    stem: Path, subject: str, *extensions: str, by: Path | None = None, key: tuple[str, ...] = EC
) -> Path:
    """Writes STEM.crt and STEM.key, signed by the authority at `by`, or else by itself."""
    command = ["openssl", "req", "-x509", "-config", "/dev/null", "-nodes", "-newkey", *key]
    command += ["-subj", subject, "-keyout", f"{stem}.key", "-out", f"{stem}.crt"]
    command += ["-CA", f"{by}.crt", "-CAkey", f"{by}.key"] if by else []
    for extension in extensions:
        command += ["-addext", extension]
    subprocess.run(command, check=True, capture_output=True)
    return stem


def authority(stem: Path, key: tuple[str, ...] = EC) -> Path:
    usage = "keyUsage=critical,keyCertSign,digitalSignature"
    return certify(stem, f"/CN={stem.name}", "basicConstraints=critical,CA:TRUE", usage, key=key)


class Caller:
    def __init__(self, port: int, trusted: Path, own: Path | None = None, token: str = "") -> None:
        self.port = port
        self._tls = ssl.create_default_context(cafile=f"{trusted}.crt")
        if own:
            self._tls.load_cert_chain(f"{own}.crt", f"{own}.key")
        self._identity = {"Authorization": f"Bearer {token}"} if token else {}

    def send(
        self, method: str, path: str, body: object = None, accept: str = "*/*"
    ) -> tuple[int, str]:
        connection = http.client.HTTPSConnection(
            "127.0.0.1", self.port, timeout=PATIENCE, context=self._tls
        )
        with contextlib.closing(connection):
            headers = self._identity | {"Content-Type": "application/json", "Accept": accept}
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            reply = connection.getresponse()
            return reply.status, reply.read().decode()

    def code(self, path: str) -> int:
        return self.send("GET", path)[0]

    def must(self, method: str, path: str, body: object = None) -> Json:
        code, text = self.send(method, path, body)
        if code >= 300:
            raise AssertionError(f"{method} {path} gave {code}: {text}")
        reply: Json = json.loads(text)
        return reply

    def user(self) -> Json:
        review = self.must("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {})
        found: Json = review["status"]["userInfo"]
        return found


class Plane:
    """A folder and ports for one etcd and one server."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.folder = Path(tempfile.mkdtemp(dir=cluster.directory))
        self.port, self._etcd_port = cluster.free_port(), cluster.free_port()
        self.etcd_url = f"http://127.0.0.1:{self._etcd_port}"
        self.peer_url = f"http://127.0.0.1:{cluster.free_port()}"

    def spawn(self, name: str, *flags: str, env: tuple[str, ...] = ()) -> subprocess.Popen[bytes]:
        return self.cluster.spawn(f"{name}-{self.port}", "env", *env, program(name), *flags)

    def etcd_is_healthy(self) -> bool:
        connection = http.client.HTTPConnection("127.0.0.1", self._etcd_port, timeout=PATIENCE)
        with contextlib.closing(connection):
            connection.request("GET", "/health")
            return connection.getresponse().status == 200


class Envtest(Plane):
    """What controller-runtime's envtest prepares and runs."""

    def __init__(self, cluster: Cluster, etcd: str = "") -> None:
        super().__init__(cluster)
        self.trusted = authority(self.folder / "serving-ca")
        certify(self.folder / "apiserver", "/CN=localhost", LOOPBACK, by=self.trusted)
        authority(self.folder / "sa-signer")
        self._clients = authority(self.folder / "client-cert-auth-ca")
        self.admin, self.nobody = self.add_user(ADMIN), Caller(self.port, self.trusted)
        self.etcd = cluster.spawn(
            f"etcd-{self.port}",
            etcd or program("etcd"),
            f"--advertise-client-urls={self.etcd_url}",
            f"--data-dir={self.folder / 'etcd'}",
            f"--listen-client-urls={self.etcd_url}",
            f"--listen-peer-urls={self.peer_url}",
        )
        wait_for("etcd", self.etcd_is_healthy)

    def add_user(self, subject: str) -> Caller:
        stem = self.folder / subject.rpartition("=")[2]
        own = certify(stem, subject, "extendedKeyUsage=clientAuth", by=self._clients)
        return Caller(self.port, self.trusted, own)

    def flags(self, *more: str, without: tuple[str, ...] = ()) -> list[str]:
        usual = {
            "allow-privileged": "true",
            "authorization-mode": "RBAC",
            "bind-address": "127.0.0.1",
            "cert-dir": self.folder,
            "client-ca-file": f"{self._clients}.crt",
            "disable-admission-plugins": "ServiceAccount",
            "etcd-servers": self.etcd_url,
            "secure-port": self.port,
            "service-account-issuer": f"https://127.0.0.1:{self.port}/",
            "service-account-key-file": self.folder / "sa-signer.crt",
            "service-account-signing-key-file": self.folder / "sa-signer.key",
            "service-cluster-ip-range": "10.0.0.0/24",
        }
        return [*(f"--{name}={usual[name]}" for name in usual if name not in without), *more]

    def start(
        self, *more: str, without: tuple[str, ...] = (), env: tuple[str, ...] = ()
    ) -> subprocess.Popen[bytes]:
        server = self.spawn("kube-apiserver", *self.flags(*more, without=without), env=env)
        await_ready(server, self.nobody, "/healthz")
        wait_for("default", lambda: self.admin.code("/api/v1/namespaces/default") == 200)
        return server


def await_ready(server: subprocess.Popen[bytes], caller: Caller, path: str) -> None:
    wait_for(path, lambda: server.poll() is not None or caller.send("GET", path) == (200, "ok"))
    expect_equal(server.poll(), None, "the server's exit status")


def end(*processes: subprocess.Popen[bytes]) -> None:
    for process in processes:
        process.kill()
        process.wait()
