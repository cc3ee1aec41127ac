# SPDX-License-Identifier: Apache-2.0
"""StatefulSets, with their claims and revisions.

Kubernetes does not watch claims. So it gives a new claim its owner at once only if its cache
happens to have it, and those owners are compared only once it has surely come by again. Nor does
it notice that a stale claim has gone, so the test then reminds it.
"""

import json
from collections.abc import Callable

from harness import Json, named, wait_for
from mirror import Change, World
from sequence import Step
from sets import CLAIM, REVISION, SetWorkload, is_available, is_fresh, make_fresh, owners
from stage import Stage, is_active, pod_state

NAME_LABEL = "statefulset.kubernetes.io/pod-name"


def ordinal(item: Json) -> int:
    return int(item["metadata"]["name"].rpartition("-")[2])


def ordinals(spec: Json) -> range:
    start = spec.get("ordinals", {}).get("start", 0)
    return range(start, start + spec.get("replicas", 0))


def rolling_ordinals(spec: Json) -> range:
    strategy = spec["updateStrategy"]
    if strategy["type"] == "OnDelete":
        return range(0)
    return ordinals(spec)[strategy.get("rollingUpdate", {}).get("partition", 0) :]


class StatefulSet(SetWorkload):
    resource, name = "statefulsets", "db"
    policy = "OrderedReady"

    def create(self) -> Step:
        self.templates = [self.rich_template(f"db:{i}") for i in range(4)]
        claim: Json = {"labels": {"app": "other", "tier": "disk"}, "annotations": {"a": "b"}}
        claims = [{"metadata": {"name": name, **claim}, "spec": CLAIM} for name in ("data", "log")]
        spec: Json = {field: draw() for field, draw in self._draws().items()}
        spec |= {"replicas": self.rng.randint(1, 3), "podManagementPolicy": self.policy}
        spec["selector"] = {"matchLabels": {"app": "db"}}
        spec["serviceName"] = self.rng.choice(["", "peers"])
        return self.start(spec | {"volumeClaimTemplates": claims[: self.rng.randint(0, 2)]})

    def _draws(self) -> dict[str, Callable[[], object]]:
        choice = self.rng.choice
        return {
            "template": lambda: choice(self.templates),
            "replicas": lambda: self.rng.randint(0, 4),
            "updateStrategy": self.strategy,
            "ordinals": lambda: {"start": choice([0, 0, 1, 2])},
            "minReadySeconds": lambda: choice([0, 600]),
            "revisionHistoryLimit": lambda: choice([0, 1, 10, -1]),
            "persistentVolumeClaimRetentionPolicy": lambda: {
                when: choice(["Retain", "Delete"]) for when in ("whenScaled", "whenDeleted")
            },
        }

    def strategy(self) -> Json:
        partition = self.rng.choice([0, 0, 0, 1, 2, 9, None])
        if partition is None:
            return {"type": "OnDelete"}
        return {"type": "RollingUpdate", "rollingUpdate": {"partition": partition}}

    def draw_edit(self) -> Step:
        draws = self._draws()
        field = self.rng.choice([*draws, *["template"] * 4, *["replicas"] * 2, ""])
        if not field:
            return Step("it is deleted, orphaning all, and made again", self._make_again)
        return self.setting(field, draws[field]())

    def _make_again(self, at: Stage) -> None:
        server, path = at.mirror.server, at.path(self.resource, self.name)
        spec = server.get(path)["spec"]
        at.delete(self.resource, self.name, propagationPolicy="Orphan")
        wait_for("the set to go", lambda: server.code(path) == 404 or None)
        for claim in spec.get("volumeClaimTemplates", []):
            claim["metadata"]["annotations"]["a"] += "b"
        at.create(self.resource, named(self.name, spec=spec))

    def fates(self) -> dict[str, Callable[[Stage, Json], None]]:
        unnamed = {"metadata": {"labels": {NAME_LABEL: None, "apps.kubernetes.io/pod-index": "x"}}}
        return super().fates() | {
            "has just got ready": make_fresh,
            "succeeds": lambda at, pod: at.end(pod, 0),
            "loses its labels": lambda at, pod: at.patch("pods", pod["metadata"]["name"], unnamed),
        }

    def catch_up(self, at: Stage) -> None:
        world = at.world()
        wanted = ordinals(self.spec(world))
        pods = sorted(world.all("pods"), key=ordinal)
        surplus = [pod for pod in pods if ordinal(pod) not in wanted]
        self.heal_in_order(at, surplus[::-1] + [pod for pod in pods if pod not in surplus])
        if not self.paced and len(pods) < len(wanted):
            self.remind_kubernetes(at)

    def see_off(self, at: Stage, pod: Json) -> None:
        at.see_off(pod)
        uid = pod["metadata"]["uid"]
        if uid in json.dumps(at.world().all("persistentvolumeclaims")):
            claims = "persistentvolumeclaims"
            wait_for("its claims", lambda: uid not in json.dumps(at.world().all(claims)) or None)
            self.remind_kubernetes(at)

    def identity(self, pod: Json, world: World) -> str:
        return f"{pod['metadata']['name']} {pod['metadata']['labels'][REVISION]} {is_fresh(pod)}"

    def status(self, world: World) -> Json:
        return {
            "status": [item.get("status") for item in world.all(self.resource)],
            "revisions": self.revisions(world),
            "details": [self._details(pod) for pod in world.all("pods")],
            "claims": [self._claim(claim, world) for claim in world.all("persistentvolumeclaims")],
        }

    def _details(self, pod: Json) -> Json:
        """Kubernetes lists the claims' volumes in any order."""
        spec = pod["spec"] | {"volumes": {v["name"]: v for v in pod["spec"].get("volumes", [])}}
        keys = ("generateName", "labels", "annotations")
        metadata = {key: pod["metadata"].get(key) for key in keys}
        return metadata | {"owners": owners(pod), "spec": spec}

    def _claim(self, claim: Json, world: World) -> Json:
        spec = self.spec(world)
        pods = {ordinal(pod): pod for pod in world.all("pods")}
        reached = ordinal(claim) in pods and is_active(pods[ordinal(claim)])
        if self.policy == "OrderedReady":
            reached &= all(n in pods and is_available(pods[n], spec) for n in ordinals(spec))
        metadata = {key: claim["metadata"].get(key) for key in ("name", "labels", "annotations")}
        return metadata | {"spec": claim["spec"], "owners": owners(claim) if reached else None}

    def final(self, item: Json, world: World) -> Json:
        """Whatever a rolling update leaves alone depends on which edits were seen singly."""
        pods, spec = world.all("pods"), item["spec"]
        claims = [c for c in world.all("persistentvolumeclaims") if ordinal(c) in ordinals(spec)]
        rolled = [pod for pod in pods if ordinal(pod) in rolling_ordinals(spec)]
        fields = ["observedGeneration", "replicas", "availableReplicas", "updateRevision"]
        return {
            "status": {field: item["status"].get(field) for field in fields},
            "pods": {ordinal(pod): pod_state(pod) for pod in pods},
            "rolled": [self.identity(pod, world) for pod in rolled],
            "claims": {claim["metadata"]["name"]: owners(claim) for claim in claims},
        }

    def check(self, before: World, change: Change, since_rest: list[Change]) -> None:
        if change.resource != "pods" or not self.paced:
            return
        spec, which = self.spec(before), ordinal(change.item)
        ordered, wanted = self.policy == "OrderedReady", ordinals(spec)
        needed: list[int] = []
        if change.type == "ADDED":
            assert which in wanted, f"pod {which} was made, though it is not wanted"
            needed = [n for n in wanted if ordered and n < which]
            for claim in spec.get("volumeClaimTemplates", []):
                name = f"{claim['metadata']['name']}-db-{which}"
                assert before.find("persistentvolumeclaims", name), f"a pod came before {name}"
        elif self.removed(before, change) and which in wanted:
            assert which in rolling_ordinals(spec), f"pod {which} was not to be replaced"
            needed = [n for n in wanted if ordered or n > which]
        elif self.removed(before, change) and ordered:
            higher = [n for n in map(ordinal, before.all("pods")) if n > which and n not in wanted]
            assert not higher, f"pod {which} was removed before {higher}"
            needed = list(wanted)
        for n in needed:
            pod = before.find("pods", f"db-{n}")
            assert pod and is_available(pod, spec), f"pod {which} did not wait for pod {n}"


class ParallelStatefulSet(StatefulSet):
    policy = "Parallel"


class UnpartitionedStatefulSet(StatefulSet):
    """With no `rollingUpdate`, a pod's revision depends on the count in the last status.

    That is a race when a pod goes at once, so here only running pods are deleted.
    """

    def strategy(self) -> Json:
        return {"type": "RollingUpdate"}

    def fates(self) -> dict[str, Callable[[Stage, Json], None]]:
        return {name: act for name, act in super().fates().items() if "ready" in name}

    def mishap(self, world: World) -> Step:
        bound = all("nodeName" in pod["spec"] for pod in world.all("pods"))
        return super().mishap(world) if bound else self.heal()


WORKLOADS = [StatefulSet, ParallelStatefulSet, UnpartitionedStatefulSet]
