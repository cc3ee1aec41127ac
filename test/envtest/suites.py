# SPDX-License-Identifier: Apache-2.0
"""Sets up webhooks and definitions as a suite under envtest does.

Kubernetes' own programs pass these cases too.
"""

import base64
import contextlib
import http.server
import json
import ssl
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from assets import LOOPBACK, Caller, Envtest, authority, certify
from harness import CONFIGMAPS, CRDS, Cluster, Json
from harness import definition, expect_equal, named, run, wait_for

WEBHOOKS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"


class Refuser(http.server.BaseHTTPRequestHandler):
    """Refuses everything, and gives the path at which it was called as the reason."""

    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        # `self.path` would hide a doubled slash at the start.
        path = self.requestline.split()[1].partition("?")[0]
        uid = review.pop("request")["uid"]
        review["response"] = {"uid": uid, "allowed": False, "status": {"message": path}}
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


@contextlib.contextmanager
def refuser(own: Path) -> Iterator[int]:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(f"{own}.crt", f"{own}.key")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Refuser) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def started(cluster: Cluster) -> Envtest:
    plane = Envtest(cluster)
    plane.start()
    return plane


def a_webhook_is_called_at_one_slash_and_trusted_by_its_own_certificate(plane: Envtest) -> None:
    ca = authority(plane.folder / "hook-ca")
    own = certify(plane.folder / "hook", "/CN=localhost", LOOPBACK, by=ca)
    bundle = base64.b64encode(Path(f"{own}.crt").read_bytes()).decode()
    maps = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}

    def create() -> tuple[int, str]:
        return plane.admin.send("POST", f"{CONFIGMAPS}?dryRun=All", named("m"))

    with refuser(own) as port:
        hook = {
            "name": "maps.example.com",
            "clientConfig": {"url": f"https://127.0.0.1:{port}//check", "caBundle": bundle},
            "rules": [maps | {"operations": ["CREATE"]}],
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }
        plane.admin.must("POST", WEBHOOKS, named("maps", webhooks=[hook]))
        wait_for("a refusal", lambda: create()[0] != 201)
        refusal = 'admission webhook "maps.example.com" denied the request: /check'
        expect_equal(json.loads(create()[1])["message"], refusal, "the refusal")


def custom_kinds(caller: Caller) -> list[Json]:
    groups = json.loads(caller.send("GET", "/apis", accept=AGGREGATED)[1])["items"]
    ours = [group for group in groups if group["metadata"]["name"] == "example.com"]
    return [entry["responseKind"] for group in ours for entry in group["versions"][0]["resources"]]


def aggregated_discovery_names_a_custom_kind_in_full(plane: Envtest) -> None:
    plane.admin.must("POST", CRDS, definition("Widget"))
    wait_for("widgets", lambda: bool(custom_kinds(plane.admin)))
    widget = {"group": "example.com", "version": "v1", "kind": "Widget"}
    expect_equal(custom_kinds(plane.admin), [widget], "the kinds")


if __name__ == "__main__":
    CASES = [
        a_webhook_is_called_at_one_slash_and_trusted_by_its_own_certificate,
        aggregated_discovery_names_a_custom_kind_in_full,
    ]
    sys.exit(run(["openssl"], started, CASES))
