#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""keelson's endpoints controller writes what kube-controller-manager's two write.

The order of subsets depends on the pods' uids, so both work on the same stored objects, in turn.
"""

import contextlib
import json
import random
import sys
from typing import NamedTuple

from harness import ApiServer, Cluster, Json, Keelson, at_once, expect_equal, named, run, wait_for

SEEDS = range(6)
NODES = ["n0", "n1", "n2"]
PORT_NAMES = ["http", "dns", "admin"]
ENDPOINTS = "/api/v1{}/endpoints"
SLICES = "/apis/discovery.k8s.io/v1{}/endpointslices"
SERVICE_NAME = "kubernetes.io/service-name"


class Written(NamedTuple):
    endpoints: list[Json]
    slices: list[Json]


class Handover(NamedTuple):
    keelson: Keelson
    theirs: Written


def random_labels(rng: random.Random) -> Json:
    return {key: rng.choice("ab") for key in rng.sample(["app", "tier"], rng.randint(1, 2))}


def random_container(rng: random.Random, name: str, port_names: list[str]) -> Json:
    protocols = rng.choices(["TCP", "UDP"], [5, 1], k=len(port_names))
    ports = [
        {"name": port, "containerPort": 8000 + 10 * len(port) + rng.randrange(3), "protocol": kind}
        for port, kind in zip(port_names, protocols)
    ]
    return {"name": name, "image": "app", "ports": ports}


def random_pod(rng: random.Random, name: str) -> Json:
    ports = rng.sample(PORT_NAMES, rng.randint(0, 3))
    sidecar = random_container(rng, "side", ports[2:])
    if rng.random() < 0.7:
        sidecar["restartPolicy"] = "Always"
    spec = {
        "nodeName": rng.choice(NODES),
        "containers": [random_container(rng, "main", ports[:2])],
        "initContainers": [sidecar],
        "hostname": rng.choice(["", name]),
        "subdomain": rng.choice(["", "s0", "s1", "s2"]),
    }
    # Few enough addresses that some pods share one.
    ipv4, ipv6 = f"10.1.0.{rng.randint(1, 120)}", f"fd00::{rng.randint(1, 120)}"
    addresses = rng.choices([[ipv4], [ipv6, ipv4], [ipv6], []], [12, 2, 1, 1])[0]
    ready = rng.choices(["True", "False", "Unknown"], [6, 2, 1])[0]
    status = {
        "phase": rng.choices(["Running", "Pending", "Succeeded", "Failed"], [12, 2, 1, 1])[0],
        "podIP": addresses[0] if addresses else "",
        "podIPs": [{"ip": address} for address in addresses],
        "conditions": [{"type": "Ready", "status": ready}] if rng.random() < 0.9 else [],
    }
    metadata = {"name": name, "labels": random_labels(rng)}
    return {"metadata": metadata, "spec": spec, "status": status, "doomed": rng.random() < 0.15}


def random_service(rng: random.Random, name: str) -> Json:
    headless = rng.random() < 0.4
    ports = [
        {
            "name": f"p{number}",
            "port": 80 + number,
            "targetPort": rng.choice([*PORT_NAMES, 9000, 9001]),
            "protocol": rng.choices(["TCP", "UDP"], [5, 1])[0],
            "appProtocol": rng.choice([None, None, "http"]),
        }
        for number in range(rng.randint(0 if headless else 1, 3))
    ]
    spec = {
        "selector": random_labels(rng),
        "clusterIP": "None" if headless else "",
        "ports": ports,
        "publishNotReadyAddresses": rng.random() < 0.3,
        "trafficDistribution": rng.choice([None, None, "PreferClose", "PreferSameNode"]),
    }
    return {"metadata": {"name": name, "labels": random_labels(rng)}, "spec": spec}


def crowd(rng: random.Random) -> tuple[list[Json], list[Json]]:
    """More pods than Endpoints may hold, and a Service that must drop ready ones."""
    pods = [random_pod(rng, f"p{number}") for number in range(1050)]
    for number, pod in enumerate(pods):
        address = f"10.2.{number // 250}.{number % 250 + 1}"
        pod["status"] |= {"phase": "Running", "podIP": address, "podIPs": [{"ip": address}]}
        pod["metadata"]["labels"] = {"app": "a"}
        pod["spec"]["containers"][0]["ports"] = [{"name": "web", "containerPort": 80 + number % 3}]
        pod["doomed"] = False
    spec = {"selector": {"app": "a"}, "ports": [{"port": 80, "targetPort": "web"}]}
    everyone = spec | {"publishNotReadyAddresses": True}
    return pods, [named("s0", spec=spec), named("s1", spec=everyone)]


def populate(server: ApiServer, namespace: str, pods: list[Json], services: list[Json]) -> None:
    server.must("POST", "/api/v1/namespaces", named(namespace))
    base = f"/api/v1/namespaces/{namespace}"

    def add_pod(number: int) -> None:
        pod = dict(pods[number])
        doomed, path = pod.pop("doomed"), f"{base}/pods/{pod['metadata']['name']}"
        server.must("POST", f"{base}/pods", pod)
        server.must("PATCH", f"{path}/status", {"status": pod["status"]})
        if doomed:
            server.must("DELETE", path)

    at_once(4, lambda first: [add_pod(number) for number in range(first, len(pods), 4)])
    for service in services:
        server.must("POST", f"{base}/services", service)


def written(server: ApiServer) -> Written:
    """Outside the namespace `default`, which holds only markers."""
    query = "?fieldSelector=metadata.namespace!=default"
    return Written(*(server.get(path.format("") + query)["items"] for path in (ENDPOINTS, SLICES)))


def settle(server: ApiServer, marker: str) -> None:
    """A controller with one worker comes to a new Service after those that it had queued."""
    home = "/namespaces/default"
    spec = {"selector": {"app": "none"}, "ports": [{"port": 80}]}
    # The first may be there before the controller has started, and so be queued in any place.
    for name in (f"{marker}-1", f"{marker}-2"):
        server.must("POST", f"/api/v1{home}/services", named(name, spec=spec))
        slices = f"{SLICES.format(home)}?labelSelector={SERVICE_NAME}={name}"
        wait_for(name, lambda: server.code(f"{ENDPOINTS.format(home)}/{name}") == 200)
        wait_for(f"a slice of {name}", lambda: server.get(slices)["items"])


def hand_over(cluster: Cluster) -> Handover:
    storage, kubeconfig = cluster.directory / "keelson.db", cluster.directory / "kubeconfig"
    server = Keelson(cluster, storage, f"--kubeconfig={kubeconfig}")
    server.wait_until_ready()
    for number, node in enumerate(NODES):
        labels = {"topology.kubernetes.io/zone": f"z{number}"} if number else {}
        server.must("POST", "/api/v1/nodes", {"metadata": {"name": node, "labels": labels}})
    for seed in SEEDS:
        rng = random.Random(seed)
        pods = [random_pod(rng, f"p{number}") for number in range(40)]
        services = [random_service(rng, f"s{number}") for number in range(12)]
        populate(server, f"seed-{seed}", pods, services)
    populate(server, "crowd", *crowd(random.Random(0)))

    wait_for("the kubeconfig", kubeconfig.exists)
    manager = cluster.spawn(
        "kube-controller-manager",
        "kube-controller-manager",
        f"--kubeconfig={kubeconfig}",
        "--controllers=endpoints-controller,endpointslice-controller",
        "--concurrent-endpoint-syncs=1",
        "--concurrent-service-endpoint-syncs=1",
        "--kube-api-qps=1000",
        "--leader-elect=false",
        "--secure-port=0",
    )
    settle(server, "theirs")
    manager.kill()
    manager.wait()
    theirs = written(server)
    expect_equal(len(theirs.endpoints), 12 * len(SEEDS) + 2, "how many Endpoints there are")
    ordered = sum(len(item.get("subsets", [])) > 2 for item in theirs.endpoints)
    expect_equal(ordered >= 10, True, f"whether {ordered} Endpoints of many subsets are enough")
    expect_equal(text(theirs.endpoints).count('"truncated"'), 2, "how many are over capacity")
    server.stop()
    server = Keelson(cluster, storage, "--controllers")
    server.wait_until_ready()
    return Handover(server, theirs)


def text(value: object) -> str:
    return json.dumps(value, sort_keys=True)


def without_history(metadata: Json) -> Json:
    """The trigger time is there, or not, by what caused the last write."""
    kept = {key: metadata.get(key) for key in ("labels", "generateName", "ownerReferences")}
    annotations = metadata.get("annotations", {})
    return kept | {key: value for key, value in annotations.items() if "trigger-time" not in key}


def endpoints_by_service(all_written: Written) -> Json:
    return {
        "{namespace}/{name}".format(**item["metadata"]): [
            without_history(item["metadata"]),
            item.get("subsets"),
        ]
        for item in all_written.endpoints
    }


def slices_by_service(all_written: Written) -> Json:
    """Each endpoint with all that its slice says: which slice it is in is up to the controller."""
    found: Json = {}
    for item in all_written.slices:
        metadata, ports = item["metadata"], sorted(map(text, item["ports"] or []))
        about = [without_history(metadata), item["addressType"], ports]
        key = f"{metadata['namespace']}/{metadata['labels'][SERVICE_NAME]}"
        found.setdefault(key, []).extend(text([at, about]) for at in item["endpoints"] or [None])
    return {key: sorted(entries) for key, entries in found.items()}


def expect_same(ours: Json, theirs: Json) -> None:
    expect_equal(sorted(ours), sorted(theirs), "the Services that were served")
    for key, wanted in theirs.items():
        for got, want in zip(ours[key], wanted):
            expect_equal(got, want, key)
        expect_equal(len(ours[key]), len(wanted), f"the size of {key}")


def what_kubernetes_wrote_needs_no_write(handover: Handover) -> None:
    settle(handover.keelson, "taken-over")
    for ours, theirs in zip(written(handover.keelson), handover.theirs):
        for got, want in zip(ours, theirs, strict=True):
            expect_equal(got, want, "an object that was taken over")


def endpoints_and_slices_made_afresh_equal_those_of_kubernetes(handover: Handover) -> None:
    server, theirs = handover
    for namespace in {item["metadata"]["namespace"] for item in theirs.endpoints}:
        for path in (ENDPOINTS, SLICES):
            server.must("DELETE", path.format(f"/namespaces/{namespace}"))
    views = (endpoints_by_service, slices_by_service)
    with contextlib.suppress(AssertionError):  # What follows says what differs.
        wait_for("equality", lambda: all(view(written(server)) == view(theirs) for view in views))
    ours = written(server)
    for view in views:
        expect_same(view(ours), view(theirs))
    fullest = max(len(item["endpoints"] or []) for item in ours.slices)
    expect_equal(fullest, 100, "the size of the fullest slice")
    server.stop()


if __name__ == "__main__":
    CASES = [
        what_kubernetes_wrote_needs_no_write,
        endpoints_and_slices_made_afresh_equal_those_of_kubernetes,
    ]
    sys.exit(run(["kube-controller-manager"], hand_over, CASES))
