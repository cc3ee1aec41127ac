#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Of the programs that could run a controller or a node, one does."""

import sys
from pathlib import Path

from harness import PODS, Cluster, Etcd, Json, Keelson, expect_equal, named, run, wait_for

OWNERS = "/api/v1/namespaces/default/replicationcontrollers"
LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"
WORKING = ("--controllers", "--nodes=2")
PROGRAMS = {
    "kube-controller-manager": ["--controllers=replicationcontroller-controller"],
    "kube-scheduler": [],
}


def start(cluster: Cluster, storage: Etcd | Path, *flags: str) -> Keelson:
    server = Keelson(cluster, storage, *WORKING, *flags)
    server.wait_until_ready()
    return server


def replicate(server: Keelson, name: str, replicas: int) -> list[Json]:
    """Returns every pod that was made for it by the time that enough are ready."""
    containers = [{"name": "c", "image": "example.com/c:1"}]
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": containers}}
    spec = {"replicas": replicas, "template": template}
    owner = server.must("POST", OWNERS, named(name, spec=spec))
    path = f"{OWNERS}/{name}"
    wait_for(f"{name}'s pods", lambda: server.get(path)["status"].get("readyReplicas") == replicas)
    last = server.must("POST", PODS, named(f"after-{name}", spec={"containers": containers}))
    made = []
    for event in server.watch(PODS, owner["metadata"]["resourceVersion"]):
        if event["object"]["metadata"]["uid"] == last["metadata"]["uid"]:
            break
        if event["type"] == "ADDED":
            made.append(event["object"])
    return made


def queues(server: Keelson) -> set[str]:
    """Those of the three that have had work in this server."""
    text = server.get("/metrics")["message"]
    names = ("replication", "scheduler", "pods")
    return {name for name in names if f'workqueue_adds_total{{name="{name}"}}' in text}


def one_of_two_servers_leads_and_the_other_takes_over(cluster: Cluster) -> None:
    etcd = Etcd(cluster).start()
    first = start(cluster, etcd)
    replicate(first, "early", 1)
    second = start(cluster, etcd)
    expect_equal(len(replicate(second, "web", 40)), 40, "how many pods were made")
    expect_equal(queues(second), set(), "the follower's work")

    first.stop()
    expect_equal(len(replicate(second, "after-a-stop", 3)), 3, "how many pods were made")
    third = start(cluster, etcd)
    second.process.kill()
    expect_equal(len(replicate(third, "after-a-crash", 3)), 3, "how many pods were made")
    third.stop()


def a_server_on_sqlite_leaves_no_lease_to_wait_out(cluster: Cluster) -> None:
    storage = cluster.directory / "lone.db"
    server = start(cluster, storage)
    replicate(server, "before", 1)
    server.process.kill()
    server.process.wait()
    server = start(cluster, storage)
    expect_equal(server.get(LEASES)["items"], [], "the Leases in kube-system")
    replicate(server, "after", 1)
    server.stop()


def the_work_of_kubernetes_own_programs_is_left_to_them(cluster: Cluster) -> None:
    kubeconfig = cluster.directory / "kubeconfig"
    server = start(cluster, cluster.directory / "beside.db", f"--kubeconfig={kubeconfig}")
    wait_for("the kubeconfig", kubeconfig.exists)
    shared = [
        f"--kubeconfig={kubeconfig}",
        "--secure-port=0",
        "--leader-elect-lease-duration=6s",
        "--leader-elect-renew-deadline=5s",
        "--leader-elect-retry-period=500ms",
    ]
    theirs = [cluster.spawn(name, name, *shared, *flags) for name, flags in PROGRAMS.items()]
    for name in PROGRAMS:
        path = f"{LEASES}/{name}"
        first = wait_for(name, lambda: server.request("GET", path)[1].get("spec"))
        wait_for(f"a renewal by {name}", lambda: server.get(path)["spec"] != first)

    def makers(pods: list[Json]) -> list[str]:
        return [pod["metadata"]["managedFields"][0]["manager"] for pod in pods]

    made = replicate(server, "theirs", 10)
    expect_equal(makers(made), ["kube-controller-manager"] * 10, "who made the pods")
    scheduled = "/api/v1/namespaces/default/events?fieldSelector=reason=Scheduled"
    wait_for("kube-scheduler's events", lambda: len(server.get(scheduled)["items"]) >= 10)

    for process in theirs:
        process.kill()
    expect_equal(makers(replicate(server, "ours", 2)), ["keelson-controllers"] * 2, "who made them")
    server.stop()


if __name__ == "__main__":
    CASES = {
        one_of_two_servers_leads_and_the_other_takes_over: ["etcd"],
        a_server_on_sqlite_leaves_no_lease_to_wait_out: [],
        the_work_of_kubernetes_own_programs_is_left_to_them: list(PROGRAMS),
    }
    sys.exit(max(run(peers, lambda cluster: cluster, [case]) for case, peers in CASES.items()))
