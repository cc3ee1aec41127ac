# SPDX-License-Identifier: Apache-2.0
"""Deployments of both strategies. A ReplicaSet is known by its image, since the hashes differ."""

import calendar
import math
import re
import time
from collections.abc import Callable

from harness import Json, named
from kinds.replicas import LABELS, MIN_READY, Replicated, is_lately_ready, make_lately_ready
from kinds.replicas import name_of
from mirror import Change, World
from sequence import Step
from stage import LONG_AGO, Stage, conditions, has_finished, is_active, is_ready, is_terminating
from stage import template

NO_DEADLINE = 2**31 - 1
OVER = "NewReplicaSetAvailable"
# Which of these it is depends on how many of a ReplicaSet's statuses a controller takes as one.
UNDER_WAY = ("NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated")
RECREATE = {"type": "Recreate", "rollingUpdate": None}


def image_of(holder: Json) -> str:
    """Of a pod, a ReplicaSet or a Deployment."""
    return str(holder["spec"].get("template", holder)["spec"]["containers"][0]["image"])


def scaled(amount: int | str, total: int, rounding: Callable[[float], int]) -> int:
    return amount if isinstance(amount, int) else rounding(int(amount[:-1]) * total / 100)


def bounds(spec: Json) -> tuple[int, int]:
    """The most pods, and the fewest available ones."""
    replicas, limits = spec["replicas"], spec["strategy"].get("rollingUpdate")
    if limits is None:
        return replicas, 0
    surge = scaled(limits["maxSurge"], replicas, math.ceil)
    unavailable = scaled(limits["maxUnavailable"], replicas, math.floor)
    return replicas + surge, replicas - (unavailable if surge or unavailable else 1)


def available(sets: list[Json]) -> int:
    return sum(min(s["spec"]["replicas"], s["status"].get("availableReplicas", 0)) for s in sets)


def timeless(condition: Json) -> Json:
    return {key: value for key, value in condition.items() if not key.endswith("Time")}


def progress(world: World) -> Json:
    told = conditions(world.all("deployments")[0])
    return next((condition for condition in told if condition["type"] == "Progressing"), {})


def has_ended(world: World) -> bool:
    """Whether Progressing says so of the current ReplicaSet."""
    image, told = image_of(world.all("deployments")[0]), progress(world)
    names = [name_of(item) for item in world.all("replicasets") if image_of(item) == image]
    return told.get("reason") == OVER and any(name in told["message"] for name in names)


def await_next_second(at: Stage) -> None:
    """Kubernetes orders the ReplicaSets of one second by their hashes."""
    for item in at.world().all("replicasets"):
        made = time.strptime(item["metadata"]["creationTimestamp"], "%Y-%m-%dT%H:%M:%SZ")
        time.sleep(max(calendar.timegm(made) + 1.05 - time.time(), 0))


def backdate_progress(at: Stage) -> None:
    had = conditions(at.world().all("deployments")[0])
    status = {"conditions": [condition | {"lastUpdateTime": LONG_AGO} for condition in had]}
    at.mirror.server.must("PATCH", at.path("deployments", "web", "status"), {"status": status})


class RollingDeployment(Replicated):
    resource = "deployments"
    history_limits = [0, 1, 2, 10]

    def create(self) -> Step:
        self.images = ["web:1"]
        # What the user must undo before the rollout is sure to end.
        self.holds: Json = {}
        self.recreates = False
        # Whether Progressing has been left to a race, since the last rollout that both saw end.
        self.blurred = False
        spec = {"replicas": self.rng.randint(1, 7), "selector": {"matchLabels": LABELS}}
        spec |= {"strategy": self.strategy(), "progressDeadlineSeconds": 3600}
        spec |= {"revisionHistoryLimit": self.rng.choice(self.history_limits)}
        item = named("web", spec=spec | {"template": template(LABELS, "web:1")})
        return Step(f"create {spec}", lambda at: self.begin(at, item))

    def strategy(self) -> Json:
        surge = self.rng.choice([0, 1, 2, "10%", "25%", "60%", "150%"])
        unavailable = self.rng.choice([1, 3, "1%", "25%", "50%", "100%", *[0, 0] * (surge != 0)])
        limits = {"maxSurge": surge, "maxUnavailable": unavailable}
        return {"type": "RollingUpdate", "rollingUpdate": limits}

    def new_template(self) -> Json:
        """Or an earlier one, which is a rollback."""
        image = self.rng.choice([*self.images[-3:], *[f"web:{len(self.images) + 1}"] * 3])
        self.images.append(image)
        return {"template": {"spec": {"containers": [{"name": "app", "image": image}]}}}

    def hold(self) -> Json:
        if "paused" not in self.holds and self.rng.random() < 0.3:
            self.holds["strategy"] = self.strategy()
            return {"strategy": RECREATE}
        self.holds["paused"] = False
        return {"paused": True}

    def edit(self) -> Step:
        rng = self.rng
        edits: list[Callable[[], Json]] = [
            *[self.new_template] * 6,
            *[lambda: {"replicas": rng.randint(0, 9)}] * 4,
            *[self.hold] * 2,
            lambda: {"replicas": rng.randint(1, 9)} | self.new_template(),
            lambda: {"strategy": self.strategy()},
            lambda: {"minReadySeconds": rng.choice([0, MIN_READY])},
            lambda: {"revisionHistoryLimit": rng.choice(self.history_limits)},
            lambda: {"progressDeadlineSeconds": rng.choice([3600, NO_DEADLINE])},
        ]
        patch = {"spec": rng.choice(edits)()}
        if rng.random() < 0.2:
            patch["metadata"] = {"annotations": {rng.choice(["a", "b"]): str(rng.randint(0, 9))}}
        return self.patching(patch)

    def patching(self, patch: Json) -> Step:
        if "strategy" in patch["spec"]:
            self.recreates = patch["spec"]["strategy"] == RECREATE

        def take(at: Stage) -> None:
            if patch["spec"].keys() & {"template", "paused", "strategy"}:
                await_next_second(at)
            at.patch("deployments", "web", patch)

        return Step(str(patch), take)

    def nudge(self, at: Stage, resource: str) -> None:
        """Has Kubernetes alone look again, where it would wait hours for its next resync."""
        if at is [*self.stages.values()][0]:
            time.sleep(0.2)
            at.patch(resource, "web", {"metadata": {"labels": {"nudged": str(time.time_ns())}}})

    def among_pods(self, step: Step) -> Step:
        """Kubernetes' Recreate hears of an old pod's end only if no pod at all is left."""
        recreates = self.recreates

        def take(at: Stage) -> None:
            waits = recreates and any(map(is_terminating, at.world().all("pods")))
            step.take(at)
            if waits:
                self.nudge(at, "deployments")

        return Step(step.name, take)

    def mishap(self, world: World) -> Step:
        if self.rng.random() < 0.1:
            return Step("the deadline passes", backdate_progress)
        step = super().mishap(world)
        # A pod's replacement is progress only to a controller that happens to see it missing.
        reason = progress(world).get("reason")
        if all(has_ended(stage.world()) for stage in self.stages.values()):
            self.blurred = False
        elif reason not in (OVER, *UNDER_WAY) and re.search("fails|deleted|evicted", step.name):
            self.blurred = True
        return self.among_pods(step)

    def fates(self) -> dict[str, Callable[[Stage, Json], None]]:
        return super().fates() | {"gets ready, but not available": make_lately_ready}

    def heal(self) -> Step:
        """Old pods stay as they are, since mending them would race with their deletion."""
        if self.holds:
            holds, self.holds = self.holds, {}
            return self.patching({"spec": holds})

        def take(at: Stage) -> None:
            world = at.world()
            for pod in world.all("pods"):
                if is_terminating(pod):
                    at.see_off(pod)
                elif image_of(pod) == image_of(world.all("deployments")[0]) and is_active(pod):
                    if is_lately_ready(pod) or not is_ready(pod):
                        at.run(pod, True)

        return self.among_pods(Step("the new pods get ready", take))

    def identity(self, pod: Json, world: World) -> str:
        return image_of(pod) + " lately" * is_lately_ready(pod)

    def described(self, condition: Json, world: World) -> Json:
        plain = timeless(condition)
        if plain["type"] == "Progressing" and (self.blurred or plain["reason"] in UNDER_WAY):
            return {"reason": "any" if self.blurred else "under way"}
        for item in world.all("replicasets"):
            plain["message"] = plain["message"].replace(name_of(item), image_of(item))
        if '"web-' in plain["message"]:
            plain["message"] = "of a ReplicaSet that has gone"
        return plain

    def status(self, world: World) -> Json:
        sets = {}
        for item in world.all("replicasets"):
            metadata, spec = item["metadata"], item["spec"]
            lag = metadata["generation"] - item["status"].get("observedGeneration", 0)
            sets[image_of(item)] = {
                "annotations": metadata["annotations"],
                "labels": [sorted(metadata["labels"]), sorted(spec["selector"]["matchLabels"])],
                "owners": [owner | {"uid": ""} for owner in metadata["ownerReferences"]],
                "spec": [spec["replicas"], spec.get("minReadySeconds")],
                "status": item["status"] | {"observedGeneration": lag},
            }
        reports = [self.report(deployment, world) for deployment in world.all("deployments")]
        return {"sets": sets, "deployments": reports}

    def report(self, deployment: Json, world: World) -> Json:
        # A controller that sees all the old pods go at once takes the last rollout's end for this
        # one's. Either may, or may not.
        status = deployment["status"]
        if progress(world).get("reason") == OVER and not has_ended(world):
            self.blurred |= status.get("replicas") == status.get("updatedReplicas")
        told = {c["type"]: self.described(c, world) for c in conditions(deployment)}
        notes = deployment["metadata"].get("annotations")
        return dict(deployment["status"], conditions=told, annotations=notes)

    def outcome(self, world: World) -> Json:
        deployment = world.all("deployments")[0]
        reasons = {c["type"]: [c["status"], c["reason"]] for c in conditions(deployment)}
        return {
            "pods": [words for words, pod in self.pods(world) if not has_finished(pod)],
            "status": dict(deployment["status"], conditions=reasons),
        } | self.lag(world)

    def is_ours(self, world: World) -> bool:
        return bool(world.all("deployments")[0]["metadata"]["uid"] != [*self.stages][0])

    def check(self, before: World, change: Change, since_rest: list[Change]) -> None:
        specs = self.specs.recent(before, change, since_rest)
        # A change of size is bound by other rules, whose results are compared.
        if len({s["replicas"] for s in specs}) != 1 or any(s.get("paused") for s in specs):
            return
        most = max(bounds(spec)[0] for spec in specs)
        sets = before.all("replicasets")
        if change.resource == "replicasets" and change.type != "DELETED":
            self.check_set(before, change.item, specs)
        # Kubernetes may make a pod just before it deletes the one whose place that takes.
        elif change.resource == "pods" and change.type == "ADDED" and self.is_ours(before):
            most = max(most, sum(item["spec"]["replicas"] for item in sets))
            assert sum(map(is_active, before.all("pods"))) < most, "a pod beyond the surge"

    def check_set(self, before: World, item: Json, specs: list[Json]) -> None:
        sets, was = before.all("replicasets"), before.find("replicasets", name_of(item))
        after = [item, *(other for other in sets if other is not was)]
        growth = item["spec"]["replicas"] - (was["spec"]["replicas"] if was else 0)
        if growth < 0:
            fewest = min(available(sets), *(bounds(spec)[1] for spec in specs))
            assert available(after) >= fewest, "too few are available"
        elif growth > 0 and all(spec["strategy"]["type"] == "RollingUpdate" for spec in specs):
            total = sum(one["spec"]["replicas"] for one in after)
            assert total <= max(bounds(spec)[0] for spec in specs), "replicas beyond the surge"
        elif growth > 0 and all(spec["strategy"]["type"] == "Recreate" for spec in specs):
            # Kubernetes may miss the pods of a template that it has only just begun on.
            if self.is_ours(before) or len({image_of({"spec": spec}) for spec in specs}) <= 2:
                running = {image_of(pod) for pod in before.all("pods") if not has_finished(pod)}
                assert running <= {image_of(item)}, "new pods are asked for while old ones run"


class RecreatedDeployment(RollingDeployment):
    def strategy(self) -> Json:
        self.recreates = True
        return RECREATE


WORKLOADS = [RollingDeployment, RecreatedDeployment]
