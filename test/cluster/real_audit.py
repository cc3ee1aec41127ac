#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Under one policy, the same requests leave the same audit events as on kube-apiserver."""

import json
import sys
from pathlib import Path

from harness import (
    CONFIGMAPS,
    PODS,
    SECRETS,
    ApiServer,
    Cluster,
    Etcd,
    Json,
    Keelson,
    expect_equal,
    named,
    run,
    wait_for,
)
from kube import KubeApiServer, require_real_server

POLICY = """
apiVersion: audit.k8s.io/v1
kind: Policy
rules:
- {level: None, nonResourceURLs: ["/readyz*"]}
- level: None
  verbs: [get]
  resources: [{group: "", resources: [configmaps], resourceNames: [quiet]}]
- level: RequestResponse
  resources: [{group: "", resources: [configmaps]}]
  omitStages: [RequestReceived]
  omitManagedFields: true
- level: Request
  resources: [{group: "", resources: ["pods/*", "*/status"]}]
  namespaces: [default]
- {level: Metadata}
"""
AS_ANN = {"Impersonate-User": "ann", "Impersonate-Group": "dev"}
REQUESTS: list[tuple[str, str, object, dict[str, str]]] = [
    ("POST", CONFIGMAPS, named("m", apiVersion="v1", kind="ConfigMap", data={"a": "b"}), {}),
    ("POST", CONFIGMAPS, named("m", apiVersion="v1", kind="ConfigMap"), {}),
    ("PATCH", f"{CONFIGMAPS}/m", {"data": {"a": "c"}}, {}),
    ("GET", f"{CONFIGMAPS}/quiet", None, {}),
    ("GET", f"{CONFIGMAPS}/m", None, AS_ANN),
    ("GET", f"{CONFIGMAPS}?fieldSelector=metadata.name%3Dm", None, {"X-Forwarded-For": "10.9.8.7"}),
    ("GET", f"{SECRETS}?watch=1&timeoutSeconds=1&labelSelector=none", None, {}),
    ("POST", SECRETS, named("s", stringData={"a": "b"}), {}),
    ("GET", f"{PODS}/p", None, {}),
    ("GET", f"{PODS}/p/log", None, {}),
    ("GET", "/api/v1/namespaces/default/status", None, {}),
    ("GET", "/version", None, {}),
    ("GET", "/version", None, {"Authorization": "Bearer wrong"}),
    ("DELETE", f"{SECRETS}/s", None, {}),
]


def essence(event: Json) -> Json:
    """Leaves out times, identifiers, wording, and what only kube-apiserver measures."""
    kept = {"level", "stage", "requestURI", "verb", "user", "impersonatedUser", "sourceIPs"}
    seen = {key: value for key, value in event.items() if key in kept | {"objectRef", "userAgent"}}
    seen["user"].pop("extra", None)
    seen["code"] = event.get("responseStatus", {}).get("code")
    seen["decision"] = event.get("annotations", {}).get("authorization.k8s.io/decision")
    for part in {"requestObject", "responseObject"} & set(event):
        body = event[part]
        seen[part] = (body.get("kind"), body.get("data"), "managedFields" in json.dumps(body))
    return seen


def events_of(server: ApiServer, log: Path) -> list[list[Json]]:
    requests = REQUESTS + [("GET", "/api", None, {})]
    for number, (method, path, body, headers) in enumerate(requests):
        server.request(method, path, body, headers | {"Audit-ID": f"r{number}", "User-Agent": "t"})

    def read() -> list[Json]:
        return [json.loads(line) for line in log.read_text().splitlines(True) if line[-1] == "\n"]

    wait_for(
        "the last event", lambda: sum(e["auditID"] == f"r{len(REQUESTS)}" for e in read()) == 2
    )
    return [[essence(e) for e in read() if e["auditID"] == f"r{n}"] for n in range(len(REQUESTS))]


def the_events_are_the_same(cluster: Cluster) -> None:
    policy, theirs, ours = (cluster.directory / name for name in ("policy", "theirs", "ours"))
    policy.write_text(POLICY)
    flag = f"--audit-policy-file={policy}"
    kube = KubeApiServer(cluster, Etcd(cluster).start(), flag, f"--audit-log-path={theirs}")
    keelson = Keelson(cluster, None, flag, f"--audit-log-path={ours}")
    kube.wait_until_bootstrapped()
    keelson.wait_until_ready()
    both = zip(REQUESTS, events_of(keelson, ours), events_of(kube, theirs))
    differing = [f"{r[:2]}\n   got {got}\n  want {want}" for r, got, want in both if got != want]
    expect_equal(len(differing), 0, "\n".join(differing))


def set_up(cluster: Cluster) -> Cluster:
    require_real_server()
    return cluster


if __name__ == "__main__":
    sys.exit(run(["openssl"], set_up, [the_events_are_the_same]))
