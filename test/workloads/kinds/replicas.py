# SPDX-License-Identifier: Apache-2.0
"""ReplicaSets and ReplicationControllers.

Kubernetes deletes any one of several pods that rank alike. So all that sets a pod apart here is
part of its rank: each template has a deletion cost of its own.
"""

import random
import time
from collections import defaultdict
from collections.abc import Callable

from harness import Json, named, version
from mirror import Change, World
from sequence import Step, Workload
from stage import LONG_AGO, Stage, conditions, is_active, is_ready, template

LABELS = {"app": "web"}
COST = "controller.kubernetes.io/pod-deletion-cost"
# A pod that is ready since then is not yet available under a minReadySeconds of MIN_READY.
LATELY = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 60))
MIN_READY = 3000


def name_of(item: Json) -> str:
    return str(item["metadata"]["name"])


def is_lately_ready(pod: Json) -> bool:
    return is_ready(pod) and LONG_AGO not in [c["lastTransitionTime"] for c in conditions(pod)]


def make_lately_ready(at: Stage, pod: Json, restarts: int = 0) -> None:
    at.bind(pod)
    ready = {"type": "Ready", "status": "True", "lastTransitionTime": LATELY}
    container = {"name": "app", "ready": True, "restartCount": restarts}
    status = {"phase": "Running", "conditions": [ready], "containerStatuses": [container]}
    at.mirror.server.must("PATCH", at.path("pods", name_of(pod), "status"), {"status": status})


class Specs:
    """The specs that an object has had, for each cluster's object apart."""

    def __init__(self, resource: str) -> None:
        self._resource = resource
        self._had: dict[str, list[Json]] = defaultdict(list)

    def recent(self, before: World, change: Change, since_rest: list[Change]) -> list[Json]:
        """Those that its controller may be acting on. To be called for each change in turn."""
        if change.resource == self._resource:
            self._had[change.item["metadata"]["uid"]].append(change.item)
        item = before.find(self._resource, "web")
        if item is None:
            return []
        had, rest = self._had[item["metadata"]["uid"]], int(version([*since_rest, change][0].item))
        older = sum(int(version(one)) < rest for one in had)
        return [one["spec"] for one in had[max(older - 1, 0) :]]


def owned(world: World) -> list[Json]:
    return [p for p in world.all("pods") if is_active(p) and p["metadata"].get("ownerReferences")]


def rank(pod: Json) -> tuple[bool, bool, bool, int]:
    bound, running = "nodeName" in pod["spec"], pod["status"]["phase"] == "Running"
    return bound, running, is_ready(pod), int(pod["metadata"]["annotations"][COST])


def is_at_rest(owner: Json, world: World) -> bool:
    status, uid = owner["status"], owner["metadata"]["uid"]
    if status.get("observedGeneration") != owner["metadata"]["generation"]:
        return False
    pods = owned(world)
    if "strategy" not in owner["spec"]:  # A Deployment's are all of them, in any number.
        pods = [pod for pod in pods if pod["metadata"]["ownerReferences"][0]["uid"] == uid]
        if len(pods) != owner["spec"]["replicas"]:
            return False
    counts = [status.get("replicas", 0), status.get("readyReplicas", 0)]
    return counts == [len(pods), sum(map(is_ready, pods))]


class Replicated(Workload):
    """Its object is named "web". On a busy machine two clusters may look alike only because neither
    has shown the last step yet, so one that is behind is described unlike any other."""

    resource: str

    def __init__(self, rng: random.Random) -> None:
        super().__init__(rng)
        self.specs = Specs(self.resource)
        # By the uid of their object. Kubernetes' comes first.
        self.stages: dict[str, Stage] = {}

    def begin(self, at: Stage, item: Json) -> None:
        made = at.mirror.server.must("POST", at.path(self.resource), item)
        self.stages[made["metadata"]["uid"]] = at

    def lag(self, world: World) -> Json:
        owners = world.all(self.resource) + world.all("replicasets")
        if world.all(self.resource) and all(is_at_rest(owner, world) for owner in owners):
            at = self.stages[owners[0]["metadata"]["uid"]]
            kinds = (self.resource, "pods")
            stored = [i for kind in kinds for i in at.mirror.server.get(at.path(kind))["items"]]
            if {*map(version, stored)} == {version(i) for kind in kinds for i in world.all(kind)}:
                return {}
        return {"is behind at": time.monotonic_ns()}

    def summary(self, world: World) -> Json:
        return super().summary(world) | self.lag(world)


class ReplicationController(Replicated):
    resource = "replicationcontrollers"
    selector: Json = LABELS

    def create(self) -> Step:
        self.costs = self.rng.sample(range(-200, 200), 400)
        spec = {"replicas": self.rng.randint(1, 5), "selector": self.selector} | self.new_template()
        item = named("web", spec=spec)
        return Step(f"create {spec['replicas']}", lambda at: self.begin(at, item))

    def new_template(self) -> Json:
        cost = self.costs.pop()
        pattern = template(LABELS | {"tier": self.rng.choice("ab")}, f"web:{abs(cost)}")
        pattern["metadata"]["annotations"] = {COST: str(cost)}
        return {"template": pattern}

    def edit(self) -> Step:
        sizes: list[Json] = [{"replicas": self.rng.randint(0, 7)}] * 4
        waits = {"minReadySeconds": self.rng.choice([0, MIN_READY])}
        spec = self.rng.choice([*sizes, waits, self.new_template()])
        return Step(str(spec), lambda at: at.patch(self.resource, "web", {"spec": spec}))

    def fates(self) -> dict[str, Callable[[Stage, Json], None]]:
        restarts = self.rng.randint(0, 2)

        def relabel(at: Stage, pod: Json) -> None:
            app = "other" if pod["metadata"]["labels"]["app"] == "web" else "web"
            at.patch("pods", name_of(pod), {"metadata": {"labels": {"app": app}}})

        return super().fates() | {
            "changes sides": relabel,
            "is bound": Stage.bind,
            f"is back after {restarts} restarts": lambda at, p: make_lately_ready(at, p, restarts),
        }

    def heal(self) -> Step:
        def take(at: Stage) -> None:
            at.heal()
            for pod in at.world().all("pods"):
                if is_active(pod) and is_lately_ready(pod):
                    at.run(pod, True)

        return Step("the nodes catch up, and time passes", take)

    def identity(self, pod: Json, world: World) -> str:
        metadata = pod["metadata"]
        owners = [owner | {"uid": ""} for owner in metadata.get("ownerReferences", [])]
        restarts = sum(c["restartCount"] for c in pod["status"].get("containerStatuses", []))
        facts = [pod["spec"]["containers"][0]["image"], metadata["annotations"][COST], restarts]
        facts += [sorted(metadata["labels"].items()), [sorted(o.items()) for o in owners]]
        return f"{metadata['generateName']} {facts}{' lately' * is_lately_ready(pod)}"

    def status(self, world: World) -> Json:
        return {"status": [item["status"] for item in world.all(self.resource)]}

    def outcome(self, world: World) -> Json:
        statuses = [one["status"] | {"fullyLabeledReplicas": 0} for one in world.all(self.resource)]
        counts = {"owned": len(owned(world)), "pods": len(world.all("pods"))}
        return {"status": statuses} | counts | self.lag(world)

    def check(self, before: World, change: Change, since_rest: list[Change]) -> None:
        sizes = [spec["replicas"] for spec in self.specs.recent(before, change, since_rest)]
        if change.resource != "pods":
            return
        pods = owned(before)
        if change.type == "ADDED":
            assert len(pods) < max(sizes), "a pod too many"
        goes = change.type == "DELETED" or "deletionTimestamp" in change.item["metadata"]
        stirred = any(c.resource == "pods" and is_active(c.item) for c in since_rest)
        if goes and not stirred and len(set(sizes)) > 1:
            lesser = sum(rank(pod) < rank(change.item) for pod in pods)
            if name_of(change.item) in map(name_of, pods):
                assert lesser < len(pods) - min(sizes), "a pod went before lesser ones"


class ReplicaSet(ReplicationController):
    resource = "replicasets"
    selector = {"matchExpressions": [{"key": "app", "operator": "In", "values": ["web"]}]}


WORKLOADS = [ReplicationController, ReplicaSet]
