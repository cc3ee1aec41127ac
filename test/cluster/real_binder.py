#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""keelson's volume binder ends with the claims and volumes that kube-controller-manager's does.

Each has a server of its own, and the simulated provisioner beside it. Kubernetes breaks a tie by
chance, so no two volumes have one size, and there are only two sets of access modes.
"""

import contextlib
import random
import re
import sys

from harness import Cluster, Json, Keelson, expect_equal, named, run, wait_for
from real_scheduler import CLAIMS, CLASSES, VOLUMES, make_claim, make_volume, some

SEEDS = range(8)
EVENTS = "/api/v1/namespaces/default/events"
ONCE, MANY = "ReadWriteOnce", "ReadWriteMany"


def random_volume(rng: random.Random, seed: int, number: int) -> Json:
    policy = rng.choice(["Retain", "Delete"])
    spec = {"storageClassName": f"s{seed}", "persistentVolumeReclaimPolicy": policy}
    promise = {"namespace": "default", "name": f"s{seed}-c{number}"}
    volume = make_volume(f"s{seed}-v{number}", number + 1, ONCE, **spec)
    volume["spec"] |= some(rng, 0.15, volumeMode="Block", claimRef=promise)
    # Kubernetes overlooks a promised volume while a plainer one is free.
    if "claimRef" not in volume["spec"]:
        volume["spec"] |= some(rng, 0.4, accessModes=[ONCE, MANY])
    volume["metadata"]["labels"] = some(rng, 0.5, tier="gold")
    return volume


def random_claim(rng: random.Random, seed: int, number: int) -> Json:
    mode = rng.choices([ONCE, MANY], [4, 1])[0]
    spec = some(
        rng,
        0.15,
        volumeMode="Block",
        selector={"matchLabels": {"tier": "gold"}},
        volumeName=f"s{seed}-v{rng.randrange(8)}",
    )
    spec["storageClassName"] = rng.choices([f"s{seed}", "absent", ""], [10, 1, 1])[0]
    return make_claim(f"s{seed}-c{number}", rng.randint(1, 6), mode, **spec)


def reasons(server: Keelson, name: str) -> set[str]:
    events = server.get(f"{EVENTS}?fieldSelector=involvedObject.name={name}")["items"]
    return {f"{event['type']} {event['reason']}" for event in events}


def add_claim(server: Keelson, claim: Json) -> None:
    """Returns once the binder has had its say."""
    name = server.must("POST", CLAIMS, claim)["metadata"]["name"]
    path = f"{CLAIMS}/{name}"
    wait_for(name, lambda: server.get(path)["status"]["phase"] == "Bound" or reasons(server, name))


def play(server: Keelson, seed: int) -> None:
    rng = random.Random(seed)
    provisioner = rng.choice(["kubernetes.io/no-provisioner", "disk.example.com"])
    policy = rng.choice(["Retain", "Delete"])
    server.must("POST", CLASSES, named(f"s{seed}", provisioner=provisioner, reclaimPolicy=policy))
    for number in range(8):
        path = f"{VOLUMES}/s{seed}-v{number}"
        server.must("POST", VOLUMES, random_volume(rng, seed, number))
        wait_for(path, lambda: server.get(path)["status"]["phase"] == "Available")
    for number in range(10):
        add_claim(server, random_claim(rng, seed, number))


def summary(server: Keelson) -> Json:
    """A provisioned volume goes by its claim's name."""
    found: Json = {}
    for claim in server.get(CLAIMS)["items"]:
        name, status = claim["metadata"]["name"], claim["status"]
        chosen = re.sub("pvc-.*", "new", claim["spec"].get("volumeName", ""))
        why = reasons(server, name) if status["phase"] != "Bound" else None
        found[name] = [chosen, status, claim["metadata"].get("annotations"), why]
    for volume in server.get(VOLUMES)["items"]:
        metadata, status = volume["metadata"], volume["status"]
        claim = volume["spec"].get("claimRef", {})
        name = re.sub("pvc-.*", f"for {claim.get('name')}", metadata["name"])
        state = [status["phase"], status.get("message"), metadata.get("annotations")]
        found[name] = [claim.get("name"), sorted(claim), *state]
    return found


def expect_alike(ours: Keelson, theirs: Keelson, phases: list[str]) -> None:
    def has_all() -> bool:
        found = summary(ours)
        return found == summary(theirs) and all(f"'{one}'" in str(found) for one in phases)

    with contextlib.suppress(AssertionError):  # What follows says what differs.
        wait_for("equality", has_all)
    got, want = summary(ours), summary(theirs)
    for name in sorted(got | want):
        expect_equal(got.get(name), want.get(name), name)
    expect_equal(has_all(), True, f"whether each of {phases} came up")


def claims_are_bound_and_released_as_by_kubernetes(cluster: Cluster) -> None:
    names = "persistentvolume-binder,pvc-protection,pv-protection"
    ours = Keelson(cluster, None, f"--enable-controllers=provisioner,{names}")
    theirs = Keelson(cluster, None, "--enable-controllers=provisioner")
    for server in (ours, theirs):
        server.wait_until_ready()
    cluster.spawn(
        "kube-controller-manager",
        "kube-controller-manager",
        f"--kubeconfig={theirs.write_kubeconfig(cluster.directory / 'kubeconfig')}",
        f"--controllers={names}",
        f"--flex-volume-plugin-dir={cluster.directory / 'flex'}",
        "--pvclaimbinder-sync-period=3s",
        "--kube-api-qps=1000",
        "--leader-elect=false",
        "--secure-port=0",
    )
    for server in (ours, theirs):
        for seed in SEEDS:
            play(server, seed)
    expect_alike(ours, theirs, ["Pending", "Available", "Bound", "new"])
    for server in (ours, theirs):
        for seed in SEEDS:
            for number in random.Random(seed).sample(range(10), 5):
                server.must("DELETE", f"{CLAIMS}/s{seed}-c{number}")
    expect_alike(ours, theirs, ["Released", "Failed"])
    ours.stop()


if __name__ == "__main__":
    CASES = [claims_are_bound_and_released_as_by_kubernetes]
    sys.exit(run(["kube-controller-manager"], lambda cluster: cluster, CASES))
