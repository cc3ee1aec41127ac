# SPDX-License-Identifier: Apache-2.0
"""DaemonSets, with their revisions.

Kubernetes picks the nodes of a rolling update at random. So DaemonSetPlacement, whose nodes differ,
updates all at once, and DaemonSetRollout, which has budgets, compares nodes without their names.
A revision's hash is each controller's own, and is compared by what it stands for.
"""

import json
import math
import secrets
import time
from collections.abc import Callable

from harness import Json
from mirror import Change, World
from sequence import Step
from sets import REVISION, SetWorkload, is_available, is_fresh, make_fresh, owners
from stage import Stage, has_finished, is_active, is_terminating, pod_state, template

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
GENERATION = "pod-template-generation"


def node_of(pod: Json) -> str:
    [term] = pod["spec"]["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"]
    return str(term["matchFields"][0]["values"][0])


def generation(pod: Json) -> int:
    return int(pod["metadata"]["labels"][GENERATION])


def rolling(**limits: int | str) -> Json:
    return {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 0} | limits}


def affinity(*terms: Json) -> Json:
    return {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}}


def rule(key: str, operator: str, *values: str) -> Json:
    return {"key": key, "operator": operator, "values": values}


def taint(key: str, effect: str) -> Json:
    return {"key": key, "effect": effect}


class DaemonSet(SetWorkload):
    resource, name = "daemonsets", "agent"
    # Twice this is between steps. Of two pods made in one second, the elder is a matter of chance.
    quiet = 0.55

    def begin(self, spec: Json, prepare: Callable[[Stage], None]) -> Step:
        self.reminders: list[float] = []
        return self.start(spec | {"selector": {"matchLabels": {"app": self.name}}}, prepare)

    def set_node(self, at: Stage, name: str, labels: Json, taints: list[Json]) -> None:
        path = f"/api/v1/nodes/{name}"
        if at.mirror.server.code(path) == 404:
            at.add_node(name, {})
        patch = {"metadata": {"labels": labels}, "spec": {"taints": taints}}
        at.mirror.server.must("PATCH", path, patch)
        self.reminders = [time.monotonic() + seconds for seconds in (0, 3, 9)]

    def _remind(self) -> None:
        """Kubernetes overlooks a node's change unless a bound pod is missing or must go."""
        if self.reminders and self.reminders[0] <= time.monotonic():
            self.reminders.pop(0)
            self.remind_kubernetes(self.stages[0])

    def fates(self) -> dict[str, Callable[[Stage, Json], None]]:
        return super().fates() | {"succeeds": lambda at, pod: at.end(pod, 0)}

    def catch_up(self, at: Stage) -> None:
        self.heal_in_order(at, sorted(at.world().all("pods"), key=generation))

    def status(self, world: World) -> Json:
        """A failed pod's uid differs, and so the comparison waits for its back-off to end."""
        self._remind()
        failed = [pod for pod in world.all("pods") if has_finished(pod) and not is_terminating(pod)]
        revisions = []
        for one in self.revisions(world):
            own = one["labels"][REVISION]
            revisions.append(json.loads(json.dumps(one).replace(own, "HASH")))
        return {
            "status": [item["status"] for item in world.all(self.resource)],
            "revisions": revisions,
            "failed": [pod["metadata"]["uid"] for pod in failed],
        }

    def image_by_hash(self, pod: Json, world: World) -> str:
        revision = world.find("controllerrevisions", f"agent-{pod['metadata']['labels'][REVISION]}")
        if revision is None:
            return "no revision"
        return str(revision["data"]["spec"]["template"]["spec"]["containers"][0]["image"])


class DaemonSetPlacement(DaemonSet):
    def create(self) -> Step:
        self.group = secrets.token_hex(6)
        self.templates = [self._template(f"agent:{i}") for i in range(5)]
        nodes = [self._node(index) for index in range(3)]

        def prepare(at: Stage) -> None:
            for node in nodes:
                node.take(at)

        return self.begin({field: draw() for field, draw in self._draws().items()}, prepare)

    def _template(self, image: str) -> Json:
        first = f"{self.group}-0"
        places: list[Json] = [
            {},
            {"nodeSelector": {"group": self.group, "zone": "a"}},
            {"nodeName": f"{self.group}-1"},
            affinity({"matchExpressions": [rule("zone", "NotIn", "a")]}),
            affinity(
                {"matchExpressions": [rule("rank", "Gt", "1"), rule("zone", "Exists")]},
                {"matchFields": [rule("metadata.name", "In", first)]},
            ),
        ]
        brief = taint("node.kubernetes.io/not-ready", "NoExecute") | {"tolerationSeconds": 5}
        brief |= {"operator": "Exists"}
        tolerances: list[Json] = [
            {},
            {"hostNetwork": True},
            {"tolerations": [{"operator": "Exists"}]},
            {"tolerations": [{"key": "own", "effect": "NoExecute"}, brief]},
        ]
        spec: Json = {"nodeSelector": {"group": self.group}}
        spec |= self.rng.choice(places[:1] + places)
        return self.rich_template(image, **spec, **self.rng.choice(tolerances))

    def _node(self, index: int) -> Step:
        """Only one node can keep pods and take no more: of several, Kubernetes picks at random."""
        taints = [taint("own", "NoExecute"), taint("own", "PreferNoSchedule")]
        taints += [taint("node.kubernetes.io/unschedulable", "NoSchedule")]
        taints += [taint("node.kubernetes.io/unreachable", "NoExecute")]
        if index == 0:
            keys = ["own", "other", "node.kubernetes.io/network-unavailable"]
            taints = taints[:1] + [taint(key, "NoSchedule") for key in keys]
        chosen = self.rng.sample(taints, self.rng.choice([0, 0, 1, 1, 2]))
        labels = {
            "group": self.rng.choice([*[self.group] * 7, None]),
            "zone": self.rng.choice(["a", "b", None]),
            "rank": str(self.rng.randint(0, 3)),
        }
        name = f"{self.group}-{index}"
        words = f"{name}: {labels} {chosen}"
        return Step(words, lambda at: self.set_node(at, name, labels, chosen))

    def _draws(self) -> dict[str, Callable[[], object]]:
        choice = self.rng.choice
        strategies = [{"type": "OnDelete"}, rolling(maxUnavailable=99), *[rolling(maxSurge=99)] * 2]
        return {
            "template": lambda: choice(self.templates),
            "updateStrategy": lambda: choice(strategies),
            "minReadySeconds": lambda: choice([0, 600]),
            # In between, what is kept depends on the order in which pods are seen to go.
            "revisionHistoryLimit": lambda: choice([0, 10]),
        }

    def draw_edit(self) -> Step:
        draws = self._draws()
        field = self.rng.choice([*draws, *["template"] * 3, *[""] * 5])
        if not field:
            return self._node(self.rng.choice([0, 0, 1, 2, 3]))
        return self.setting(field, draws[field]())

    def fates(self) -> dict[str, Callable[[Stage, Json], None]]:
        return super().fates() | {"has just got ready": make_fresh}

    def identity(self, pod: Json, world: World) -> str:
        image = self.image_by_hash(pod, world)
        elders = [
            other
            for other in world.all("pods")
            if node_of(other) == node_of(pod)
            and other["metadata"]["creationTimestamp"] < pod["metadata"]["creationTimestamp"]
        ]
        return f"{node_of(pod)} #{len(elders)} {image} {generation(pod)} {is_fresh(pod)}"

    def status(self, world: World) -> Json:
        details = [
            {key: pod["metadata"].get(key) for key in ("generateName", "annotations")}
            | {"labels": pod["metadata"]["labels"] | {REVISION: ""}}
            | {"owners": owners(pod), "spec": pod["spec"]}
            for _, pod in self.pods(world)
        ]
        return super().status(world) | {"details": details}

    def final(self, item: Json, world: World) -> Json:
        """The pod of a node that takes no more depends on which edits were seen singly."""
        self._remind()
        rolls = item["spec"]["updateStrategy"]["type"] == "RollingUpdate"
        unsure = {"numberMisscheduled"} | (set() if rolls else {"updatedNumberScheduled"})
        pods = [
            f"{node_of(pod)} {self.image_by_hash(pod, world) * rolls} {pod_state(pod)}"
            for pod in world.all("pods")
            if not node_of(pod).endswith("-0")
        ]
        status = {key: value for key, value in item["status"].items() if key not in unsure}
        return {"status": status, "pods": sorted(pods)}

    def check(self, before: World, change: Change, since_rest: list[Change]) -> None:
        if change.resource == "pods" and change.type == "ADDED" and self.paced:
            limits = self.spec(before)["updateStrategy"]
            surges = limits["type"] == "RollingUpdate" and limits["rollingUpdate"]["maxSurge"]
            there = [pod for pod in before.all("pods") if node_of(pod) == node_of(change.item)]
            assert sum(map(is_active, there)) <= bool(surges), "a node has a pod too many"


class DaemonSetRollout(DaemonSet):
    """No template comes back, so that all old pods are alike."""

    limit = "maxUnavailable"
    grace = 30

    def create(self) -> Step:
        self.group, self.version = secrets.token_hex(6), 0
        self.nodes = self.named = self.rng.randint(2, 6)
        self.min_ready = self.rng.choice([0, 600])
        spec = {"template": self._template(), "updateStrategy": self._strategy()}
        kept = {"minReadySeconds": self.min_ready, "revisionHistoryLimit": 99}
        self.retired: set[str] = set()  # The uids of the pods whose node left the group.
        count = self.nodes

        def prepare(at: Stage) -> None:
            for index in range(count):
                self._add_node(at, index)

        return self.begin(spec | kept, prepare)

    def _template(self) -> Json:
        self.version += 1
        spec = {"nodeSelector": {"group": self.group}, "terminationGracePeriodSeconds": self.grace}
        return template({"app": self.name}, f"agent:{self.version}", **spec)

    def _strategy(self) -> Json:
        limits: list[int | str] = [1, 1, 2, 3, "1%", "34%", "50%", "100%"]
        choices = [rolling(**{self.limit: limit}) for limit in limits]
        return self.rng.choice([*choices, {"type": "OnDelete"}])

    def _add_node(self, at: Stage, index: int) -> None:
        self.set_node(at, f"{self.group}-{index}", {"group": self.group}, [])

    def _retire_node(self, at: Stage, rank: int) -> None:
        world = at.world()
        nodes = at.mirror.server.get(f"/api/v1/nodes?labelSelector=group%3D{self.group}")["items"]
        names = [node["metadata"]["name"] for node in nodes]
        name = sorted(names, key=lambda one: self._describe(one, world))[rank]
        for pod in world.all("pods"):
            if node_of(pod) == name:
                self.retired.add(pod["metadata"]["uid"])
        self.set_node(at, name, {"group": None}, [])

    def draw_edit(self) -> Step:
        draw = self.rng.random()
        if draw < 0.6:
            return self.setting("template", self._template())
        if draw < 0.8:
            return self.setting("updateStrategy", self._strategy())
        if draw < 0.9 or self.nodes == 1:
            index = self.named
            self.nodes, self.named = self.nodes + 1, self.named + 1
            return Step("a node comes", lambda at: self._add_node(at, index))
        rank = self.rng.randrange(self.nodes)
        self.nodes -= 1
        return Step(f"node {rank} is retired", lambda at: self._retire_node(at, rank))

    def fates(self) -> dict[str, Callable[[Stage, Json], None]]:
        return super().fates() | ({"has just got ready": make_fresh} if self.min_ready else {})

    def _describe_pod(self, pod: Json, world: World) -> str:
        new = self.image_by_hash(pod, world) == f"agent:{self.version}"
        marks = " fresh" * is_fresh(pod) + " retired" * (pod["metadata"]["uid"] in self.retired)
        return f"{'new' if new else 'old'} {pod_state(pod)}{marks}"

    def _describe(self, node: str, world: World) -> str:
        pods = [pod for pod in world.all("pods") if node_of(pod) == node]
        return str([self._describe_pod(pod, world) for pod in sorted(pods, key=generation)])

    def identity(self, pod: Json, world: World) -> str:
        return f"{self._describe_pod(pod, world)} of {self._describe(node_of(pod), world)}"

    def final(self, item: Json, world: World) -> Json:
        self._remind()
        if item["spec"]["updateStrategy"]["type"] == "RollingUpdate":
            return {"status": item["status"], "pods": [words for words, _ in self.pods(world)]}
        status = item["status"] | {"updatedNumberScheduled": None}
        return {"status": status, "pods": sorted(map(pod_state, world.all("pods")))}

    def check(self, before: World, change: Change, since_rest: list[Change]) -> None:
        if change.resource != "pods" or not self.paced:
            return
        spec, node = self.spec(before), node_of(change.item)
        served = [node_of(pod) for pod in before.all("pods") if is_available(pod, spec)]
        removed = self.removed(before, change)
        retired = change.item["metadata"]["uid"] in self.retired
        if removed and is_available(removed, spec) and not retired:
            served.remove(node)
            down, allowed = self.nodes - len(set(served)), self._budget(spec, "maxUnavailable")
            assert node in served or down <= allowed, f"{down} nodes are without a daemon"
        elif change.type == "ADDED" and node in served:
            active = [pod for pod in before.all("pods") if is_active(pod)]
            starting = {node_of(pod) for pod in active if not is_available(pod, spec)}
            doubled = len(starting.intersection(served))
            assert doubled < self._budget(spec, "maxSurge"), f"{doubled + 1} nodes have a surge"

    def _budget(self, spec: Json, limit: str) -> int:
        value = spec["updateStrategy"].get("rollingUpdate", {}).get(limit, 0)
        return value if isinstance(value, int) else math.ceil(int(value[:-1]) * self.nodes / 100)


class DaemonSetSurge(DaemonSetRollout):
    """Pods go at once, since one that lingered would set its node apart from the others."""

    limit = "maxSurge"
    grace = 0


WORKLOADS = [DaemonSetPlacement, DaemonSetRollout, DaemonSetSurge]
