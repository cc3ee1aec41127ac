#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""keelson's scheduler lets a pod go on the nodes that kube-scheduler does, for the same reasons.

Both serve one random cluster, under two names. Each node has a resource of its own, so a pod that
asks for it tries that node alone, and its other rules are as they were.
"""

import json
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator

from harness import PODS, Cluster, Json, Keelson, expect_equal, named, run, version, wait_for

SEEDS = range(5)
NODES = [f"n{number}" for number in range(5)]
NAMESPACES = ["default", "near", "far"]
HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
OURS, THEIRS = "default-scheduler", "theirs"
VOLUMES = "/api/v1/persistentvolumes"
CLAIMS = "/api/v1/namespaces/default/persistentvolumeclaims"
CLASSES = "/apis/storage.k8s.io/v1/storageclasses"
# Each must decide for some pod, or the comparison is too thin.
VERDICTS = [
    "fits",
    "match pod affinity",
    "match pod anti-affinity",
    "existing pods anti-affinity",
    "spread constraints.",
    "missing required label",
    "PersistentVolume's node affinity",
    "available persistent volumes",
    "ReadWriteOncePod",
    "unbound immediate",
]


def some(rng: random.Random, chance: float, **fields: object) -> Json:
    """Each of `fields` by that chance."""
    return {key: value for key, value in fields.items() if rng.random() < chance}


def random_labels(rng: random.Random) -> Json:
    return some(rng, 0.8, app=rng.choice("abc"), rev=rng.choice("xy"))


def random_selector(rng: random.Random) -> Json | None:
    operator = rng.choice(["In", "NotIn", "Exists", "DoesNotExist"])
    values = rng.sample("abc", 2) if operator.endswith("In") else []
    choices: list[Json | None] = [
        {"matchLabels": {"app": rng.choice("abc")}},
        {"matchExpressions": [{"key": "app", "operator": operator, "values": values}]},
        {},
        None,
    ]
    return rng.choices(choices, [10, 6, 1, 1])[0]


def random_rule(rng: random.Random, key: str) -> Json:
    selector = random_selector(rng)
    keys = some(rng, 0.25 if selector is not None else 0, matchLabelKeys=["rev"])
    return {"topologyKey": key, "labelSelector": selector, **keys}


def random_terms(rng: random.Random) -> Json:
    return {
        REQUIRED: [
            random_rule(rng, rng.choice([HOST, ZONE, "rack"]))
            | some(
                rng,
                0.25,
                namespaces=rng.sample(NAMESPACES, rng.randint(1, 2)),
                namespaceSelector=rng.choice([{}, {"matchLabels": {"team": "a"}}]),
            )
            for _ in range(rng.choice([1, 1, 2]))
        ]
    }


def random_spread(rng: random.Random) -> list[Json]:
    return [
        random_rule(rng, key)
        | {"maxSkew": rng.choice([1, 1, 2]), "whenUnsatisfiable": "DoNotSchedule"}
        | some(
            rng,
            0.4,
            minDomains=rng.randint(1, 5),
            nodeAffinityPolicy=rng.choice(["Honor", "Ignore"]),
            nodeTaintsPolicy=rng.choice(["Honor", "Ignore"]),
        )
        for key in rng.sample([HOST, ZONE, "rack"], rng.choice([1, 1, 2]))
    ]


def random_nodes(rng: random.Random) -> Json:
    rule = {"key": HOST, "operator": "In", "values": rng.sample(NODES, rng.randint(1, 4))}
    return {"nodeSelectorTerms": [{"matchExpressions": [rule]}]}


def nodes_by_name(rng: random.Random) -> Json:
    rules = [{"key": "metadata.name", "operator": "In", "values": [name]} for name in NODES]
    return {"nodeSelectorTerms": [{"matchFields": [rule]} for rule in rng.sample(rules, 3)]}


def mounts(claims: list[str]) -> list[Json]:
    return [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims]


def make_pod(labels: Json, spec: Json) -> Json:
    containers = [{"name": "c", "image": "i"}]
    return {"metadata": {"labels": labels}, "spec": {"containers": containers, **spec}}


def random_probe(rng: random.Random) -> Json:
    nodes = {REQUIRED: rng.choice([random_nodes, nodes_by_name])(rng)}
    affinity = some(rng, 0.3, podAffinity=random_terms(rng), podAntiAffinity=random_terms(rng))
    claims = rng.sample(["c0", "c1", "c2", "c3", "c0", "c1", "unbound", "absent"], 2)
    spec = {"affinity": affinity | some(rng, 0.2, nodeAffinity=nodes)}
    spec |= some(rng, 0.5, topologySpreadConstraints=random_spread(rng))
    spec |= some(rng, 0.5, tolerations=[{"operator": "Exists"}])
    spec |= some(rng, 0.25, volumes=mounts(sorted(set(claims))))
    return make_pod(random_labels(rng), spec)


def make_volume(name: str, size: int, mode: str, **spec: object) -> Json:
    usual: Json = {"capacity": {"storage": f"{size}Gi"}, "hostPath": {"path": "/srv"}}
    return named(name, spec=usual | {"accessModes": [mode]} | spec)


def make_claim(name: str, size: int, mode: str, **spec: object) -> Json:
    usual: Json = {"accessModes": [mode], "resources": {"requests": {"storage": f"{size}Gi"}}}
    return named(name, spec=usual | spec)


def add_nodes(server: Keelson, rng: random.Random) -> None:
    for name in NODES:
        places = {ZONE: rng.choice("pq"), "rack": rng.choice("rst")}
        labels = {HOST: name} | some(rng, 0.85, **places)
        server.must("POST", "/api/v1/nodes", {"metadata": {"name": name, "labels": labels}})
        taints = [{"key": "t", "effect": "NoSchedule"}] if rng.random() < 0.2 else None
        server.must("PATCH", f"/api/v1/nodes/{name}", {"spec": {"taints": taints}})
        room = {"pods": "1000", f"example.com/{name}": "1000"}
        status = {"capacity": room, "allocatable": room}
        server.must("PATCH", f"/api/v1/nodes/{name}/status", {"status": status})


def add_bound_claims(server: Keelson, rng: random.Random) -> None:
    for name, mode in zip(["c0", "c1", "c2", "c3"], ["ReadWriteOnce", "ReadWriteOncePod"] * 2):
        reach = some(rng, 0.6, nodeAffinity={"required": random_nodes(rng)})
        volume = make_volume(name, 1, mode, **reach)
        volume["metadata"]["labels"] = some(rng, 0.3, **{ZONE: rng.choice(["p", "p__q"])})
        server.must("POST", VOLUMES, volume)
        server.must("POST", CLAIMS, make_claim(name, 1, mode, volumeName=name))
        wait_for(name, lambda: server.get(f"{CLAIMS}/{name}")["status"]["phase"] == "Bound")
    server.must("POST", CLAIMS, make_claim("unbound", 1, "ReadWriteOnce", storageClassName="none"))


def add_residents(server: Keelson, rng: random.Random) -> None:
    """Some are terminating or finished, and some on a node that is not there."""
    for namespace in NAMESPACES:
        server.request("POST", "/api/v1/namespaces", named(namespace))
        labels = {"team": rng.choice("ab")}
        server.must("PATCH", f"/api/v1/namespaces/{namespace}", {"metadata": {"labels": labels}})
    for number in range(14):
        spec: Json = {"nodeName": rng.choice([*NODES, *NODES, "gone"])}
        spec |= some(rng, 0.15, affinity={"podAntiAffinity": random_terms(rng)})
        spec |= some(rng, 0.3, volumes=mounts([rng.choice(["c0", "c1"])]))
        pod = make_pod(random_labels(rng), spec)
        pod["metadata"]["name"] = f"r{number}"
        pods = f"/api/v1/namespaces/{rng.choices(NAMESPACES, [4, 1, 1])[0]}/pods"
        server.must("POST", pods, pod)
        if rng.random() < 0.15:
            server.must("DELETE", f"{pods}/r{number}")
        elif rng.random() < 0.1:
            server.must("PATCH", f"{pods}/r{number}/status", {"status": {"phase": "Succeeded"}})


def add_waiting_claims(server: Keelson, seed: str, name: str) -> list[str]:
    """A class of its own, with volumes of different sizes, and claims for a first consumer."""
    rng = random.Random(seed)
    zones = [{"matchLabelExpressions": [{"key": ZONE, "values": [rng.choice("pq")]}]}]
    fields = some(rng, 0.5, allowedTopologies=zones) | {"volumeBindingMode": "WaitForFirstConsumer"}
    provisioner = rng.choice(["kubernetes.io/no-provisioner", "disk.example.com"])
    server.must("POST", CLASSES, named(name, provisioner=provisioner, **fields))
    for size in rng.sample(range(1, 7), rng.randint(0, 4)):
        mode = rng.choices(["ReadWriteOnce", "ReadOnlyMany"], [5, 1])[0]
        reach = some(rng, 0.7, nodeAffinity={"required": random_nodes(rng)})
        volume = make_volume(f"{name}-v{size}", size, mode, storageClassName=name, **reach)
        server.must("POST", VOLUMES, volume)
    claims = {f"{name}-c{size}": size for size in rng.sample(range(1, 5), rng.randint(1, 2))}
    for claim, size in claims.items():
        server.must("POST", CLAIMS, make_claim(claim, size, "ReadWriteOnce", storageClassName=name))
    return list(claims)


def verdict(pod: Json) -> str | None:
    """keelson names the taint, and has no second sentence about preemption."""
    if pod["spec"].get("nodeName"):
        return "fits"
    for condition in pod["status"].get("conditions", []):
        message = re.sub(r"taint \{t: \}", "taint(s)", condition["message"])
        return re.sub(r"(?<=\.) .*", "", message)
    return None


class Bench:
    """One seed's cluster."""

    def __init__(self, cluster: Cluster, seed: int) -> None:
        self.seed, self.rng, self.made = seed, random.Random(seed), 0
        flags = ["--controllers", "--enable-controllers=persistentvolume-binder,provisioner"]
        self.server = server = Keelson(cluster, None, *flags)
        server.wait_until_ready()
        add_nodes(server, self.rng)
        add_bound_claims(server, self.rng)
        add_residents(server, self.rng)
        self.waiting = {
            (number, by): add_waiting_claims(server, f"{seed}-{number}", f"w{number}-{by}")
            for number in range(12)
            for by in (OURS, THEIRS)
        }
        wait_for("the volumes' phases", lambda: "Pending" not in json.dumps(server.get(VOLUMES)))
        kubeconfig = server.write_kubeconfig(cluster.directory / "kubeconfig")
        config = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": str(kubeconfig), "qps": 1000, "burst": 1000},
            "leaderElection": {"leaderElect": False},
            "profiles": [{"schedulerName": THEIRS}],
        }
        path = cluster.directory / "scheduler.json"
        path.write_text(json.dumps(config))
        command = ["kube-scheduler", f"--config={path}", "--secure-port=0"]
        self.scheduler = cluster.spawn("kube-scheduler", *command)
        self.changes: Iterator[Json] = server.watch(PODS, version(server.get(PODS)))

    def submit(self, pod: Json, scheduler: str, node: str) -> str:
        self.made += 1
        limits = {f"example.com/{node}": "1"}
        container = {"name": "c", "image": "i", "resources": {"limits": limits}}
        spec = pod["spec"] | {"schedulerName": scheduler, "containers": [container]}
        metadata = pod["metadata"] | {"name": f"p{self.made}"}
        self.server.must("POST", PODS, {"metadata": metadata, "spec": spec})
        return f"p{self.made}"

    def ask(self, pod: Json, scheduler: str, node: str) -> str:
        name = self.submit(pod, scheduler, node)
        for change in self.changes:
            if change["object"]["metadata"]["name"] == name and (got := verdict(change["object"])):
                self.server.must("DELETE", f"{PODS}/{name}?gracePeriodSeconds=0")
                return got
        raise AssertionError("the watch of pods has ended")

    def compare_rules(self) -> Iterator[str]:
        for _ in range(20):
            pod = random_probe(self.rng)
            for node in NODES:
                ours = self.ask(pod, OURS, node)
                # kube-scheduler may take up a pod before it has forgotten the last one.
                for _ in range(3):
                    if (theirs := self.ask(pod, THEIRS, node)) == ours:
                        break
                expect_equal(ours, theirs, f"seed {self.seed}, on {node}, {json.dumps(pod)}")
                yield ours

    def compare_first_consumers(self) -> Iterator[str]:
        """All at once, since kube-scheduler looks at a binding only every second."""
        pods = {}
        for (number, by), claims in self.waiting.items():
            pod = make_pod({}, {"volumes": mounts(claims), "tolerations": [{"operator": "Exists"}]})
            pods[number, by] = self.submit(pod, by, NODES[number % len(NODES)])

        def outcome(number: int, by: str) -> list[str]:
            got = wait_for("a pod", lambda: verdict(self.server.get(f"{PODS}/{pods[number, by]}")))
            specs = [self.server.get(f"{CLAIMS}/{one}")["spec"] for one in self.waiting[number, by]]
            names = [spec.get("volumeName", "") for spec in specs]
            return [got, *("new" if n.startswith("pvc-") else n.split("-")[-1] for n in names)]

        for number in sorted({number for number, _ in pods}):
            ours = outcome(number, OURS)
            expect_equal(ours, outcome(number, THEIRS), f"seed {self.seed}, consumer {number}")
            yield ours[0]

    def close(self) -> None:
        self.scheduler.kill()
        self.scheduler.wait()
        self.server.stop()


def each_pod_fits_the_same_nodes_and_takes_the_same_volumes(cluster: Cluster) -> None:
    seen: Counter[str] = Counter()
    for seed in SEEDS:
        bench = Bench(cluster, seed)
        for got in [*bench.compare_rules(), *bench.compare_first_consumers()]:
            seen["all"] += 1
            seen.update(phrase for phrase in VERDICTS if phrase in got.replace(",", "."))
        bench.close()
    print(dict(seen))
    expect_equal([phrase for phrase in VERDICTS if not seen[phrase]], [], "what never came up")


if __name__ == "__main__":
    CASES = [each_pod_fits_the_same_nodes_and_takes_the_same_volumes]
    sys.exit(run(["kube-scheduler"], lambda cluster: cluster, CASES))
