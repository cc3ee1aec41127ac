# SPDX-License-Identifier: Apache-2.0
"""Jobs. When one has finished, another takes its place.

Kubernetes' controller takes all that happens within a second as one change, and what a Job does
depends on the order of its changes. So a step has at most one change that counts: one pod ends, or
one edit is made. Which index gives way to a lower parallelism depends on the seconds in which pods
were made, so an Indexed Job's is lowered only to 0, or together with its completions.
"""

import json
import random
import time
from abc import abstractmethod
from collections.abc import Callable

from harness import Json, named, version
from mirror import Change, World
from sequence import PATIENCE, Step, Workload
from stage import Stage, conditions, has_finished, is_active, is_ready, is_terminating, template

FINALIZER = "batch.kubernetes.io/job-tracking"
INDEX = "batch.kubernetes.io/job-completion-index"
UID_LABELS = ("controller-uid", "batch.kubernetes.io/controller-uid")
DISRUPTED = {"type": "DisruptionTarget", "status": "True"}


def is_tracked(pod: Json) -> bool:
    return FINALIZER in pod["metadata"].get("finalizers", [])


def index_of(pod: Json) -> str:
    return str(pod["metadata"].get("annotations", {}).get(INDEX, ""))


def restarts(pod: Json) -> int:
    return sum(one["restartCount"] for one in pod["status"].get("containerStatuses", []))


def holds(job: Json, *types: str) -> bool:
    return any(c["type"] in types and c["status"] == "True" for c in conditions(job))


def indexes(text: str) -> set[str]:
    runs = [run.split("-") for run in text.split(",") if run]
    return {str(index) for run in runs for index in range(int(run[0]), int(run[-1]) + 1)}


def job_of(pod: Json, world: World) -> Json | None:
    owners = pod["metadata"].get("ownerReferences", [])
    return world.find("jobs", owners[0]["name"]) if owners else None


def pods_of(job: Json, world: World) -> list[Json]:
    name = job["metadata"]["name"]
    return [
        pod
        for pod in world.all("pods")
        if name in [owner["name"] for owner in pod["metadata"].get("ownerReferences", [])]
    ]


def without_times(fields: Json) -> Json:
    return {name: name.endswith("Time") or value for name, value in fields.items()}


def timeless(job: Json) -> Json:
    """Its status, with whether each time is there, and without the names of pods."""
    status = without_times(job.get("status", {}))
    status["conditions"] = [without_times(condition) for condition in conditions(job)]
    for condition in status["conditions"]:
        words = condition["message"].split()
        condition["message"] = " ".join("POD" if "/" in word else word for word in words)
    return status


def is_answered(job: Json, pods: list[Json]) -> bool:
    """Whether its controller has done all that it owes. On a busy machine, silence is no proof."""
    spec, status = job["spec"], job.get("status", {})
    active = [pod for pod in pods if is_active(pod)]
    leaving = [pod for pod in pods if is_terminating(pod) and not has_finished(pod)]
    counts = [status.get("active", 0), status.get("ready"), status.get("terminating")]
    if counts != [len(active), sum(map(is_ready, active)), len(leaving)]:
        return False
    waits = spec["podReplacementPolicy"] == "Failed"
    for pod in filter(is_tracked, pods):
        awaits_retry = "backoffLimitPerIndex" in spec and pod["status"]["phase"] != "Succeeded"
        if not is_active(pod) and not awaits_retry and (has_finished(pod) or not waits):
            return False
    if holds(job, "FailureTarget", "SuccessCriteriaMet"):
        return not active and bool(leaving) != holds(job, "Complete", "Failed")
    wanted = len(active) if status.get("succeeded") else spec["parallelism"]
    if "completions" in spec:
        ended = status.get("succeeded", 0) + len(indexes(status.get("failedIndexes", "")))
        wanted = min(spec["parallelism"], spec["completions"] - ended)
    wanted *= not spec["suspend"]
    sized = len(active) <= wanted <= len(active) + len(leaving) * waits
    return sized and spec["suspend"] == holds(job, "Suspended")


def mirrored(name: str, act: Callable[[Stage], None]) -> Step:
    """A step that lasts until the mirror shows it."""

    def is_behind(at: Stage, resource: str) -> bool:
        stored = at.mirror.server.get(at.path(resource))["items"]
        return set(map(version, stored)) != set(map(version, at.world().all(resource)))

    def take(at: Stage) -> None:
        act(at)
        end = time.monotonic() + PATIENCE
        while is_behind(at, "jobs") or is_behind(at, "pods"):
            assert time.monotonic() < end, "the mirror does not catch up"
            time.sleep(0.1)

    return Step(name, take)


def delete(at: Stage, pod: Json) -> None:
    """The back-off counts from when it stopped being ready, which was then long ago."""
    at.run(pod, False)
    at.delete("pods", pod["metadata"]["name"])


def disrupt(at: Stage, pod: Json) -> None:
    at.end(pod | {"status": pod["status"] | {"conditions": [DISRUPTED]}}, 1)


def restart(at: Stage, pod: Json) -> None:
    at.run(pod, False)
    container = {"name": "app", "restartCount": restarts(pod) + 1, "state": {"running": {}}}
    patch = {"status": {"containerStatuses": [container]}}
    at.mirror.server.must("PATCH", at.path("pods", pod["metadata"]["name"], "status"), patch)


def relabel(at: Stage, pod: Json) -> None:
    at.patch("pods", pod["metadata"]["name"], {"metadata": {"labels": dict.fromkeys(UID_LABELS)}})


class AnyJob(Workload):
    quiet = 1.5

    def __init__(self, rng: random.Random) -> None:
        super().__init__(rng)
        self.number = 0
        self.spec: Json = {}
        self.restart_policy = "Never"
        self.finished = False
        self.at_rest = True

    @abstractmethod
    def sized(self) -> Json:
        """The part of a new spec that sets this sort apart."""

    @abstractmethod
    def resized(self) -> Json:
        """A patch of the spec."""

    def failure_rules(self, spec: Json) -> list[Json]:
        """None ends the Job for 137, which is the code of pods that it has deleted itself."""
        codes: list[Json] = [
            {"operator": "In", "values": [2]},
            {"operator": "In", "values": [2, 3], "containerName": "app"},
            {"operator": "NotIn", "values": [1, 137]},
        ]
        matches: list[Json] = [{"onExitCodes": one} for one in codes]
        matches.append({"onPodConditions": [DISRUPTED]})
        actions = ["Ignore", "Count", "FailJob", *["FailIndex"] * ("backoffLimitPerIndex" in spec)]
        chosen = self.rng.sample(matches, self.rng.randint(1, 3))
        return [{"action": self.rng.choice(actions), **match} for match in chosen]

    def create(self) -> Step:
        rng = self.rng
        self.number += 1
        self.finished = False
        spec = {"backoffLimit": rng.choice([0, 1, 2, 6]), "suspend": rng.random() < 0.1}
        self.spec = spec | self.sized()
        if rng.random() < 0.4:
            self.spec["podFailurePolicy"] = {"rules": self.failure_rules(self.spec)}
            self.restart_policy = "Never"
        else:
            self.spec["podReplacementPolicy"] = rng.choice(["Failed", "TerminatingOrFailed"])
            per_index = "backoffLimitPerIndex" in self.spec
            self.restart_policy = "Never" if per_index else rng.choice(["Never", "OnFailure"])
        pods = template({}, "work", restartPolicy=self.restart_policy)
        item = named(f"job{self.number}", spec=self.spec | {"template": pods})
        words = f"create {self.restart_policy} {self.spec}"
        return mirrored(words, lambda at: at.create("jobs", item))

    def replace(self) -> Step:
        old, policy = f"job{self.number}", self.rng.choice(["Background"] * 4 + ["Orphan"])
        new = self.create()

        def take(at: Stage) -> None:
            at.delete("jobs", old, propagationPolicy=policy)
            new.take(at)

        return Step(f"delete ({policy}), and {new.name}", take)

    def edit(self) -> Step:
        """Of a burst, only the first is made. Even a harmless one may cost Kubernetes a conflict,
        after which it takes the pods that it has just deleted for failed indexes.
        """
        name, draw = f"job{self.number}", self.rng.random()
        if not self.at_rest:
            return Step("nothing", lambda _: None)
        self.at_rest = False
        if self.finished or draw < 0.05:
            return self.replace()
        if self.spec["suspend"] or draw < 0.3:
            change: Json = {"suspend": not self.spec["suspend"]}
        elif draw < 0.35:
            change = {"activeDeadlineSeconds": self.rng.choice([0, 3600])}
        elif draw < 0.42:
            change = {"backoffLimit": self.rng.randint(0, 4)}
        else:
            change = self.resized()
        self.spec = self.spec | change
        return mirrored(str(change), lambda at: at.patch("jobs", name, {"spec": change}))

    def mishap(self, world: World) -> Step:
        running = [(words, pod) for words, pod in self.pods(world) if not has_finished(pod)]
        if self.finished or not running:
            return self.edit()
        if self.rng.random() < 0.1:
            running = self.pods(world)
        words, pod = self.rng.choice(running)
        acts: dict[str, Callable[[Stage, Json], None]] = {"is seen off": Stage.see_off}
        if is_active(pod):
            acts = self.fates()
        elif not is_terminating(pod):
            acts = {"is deleted": lambda at, one: at.delete("pods", one["metadata"]["name"])}
        elif not has_finished(pod):
            acts["succeeds after all"] = lambda at, one: at.end(one, 0)
        name = self.rng.choice(sorted(acts) + ["succeeds"] * 4 * ("succeeds" in acts))
        act = acts[name]
        return mirrored(f"{words} {name}", lambda at: act(at, dict(self.pods(at.world()))[words]))

    def fates(self) -> dict[str, Callable[[Stage, Json], None]]:
        fates = super().fates() | {"is deleted": delete, "is disrupted": disrupt}
        fates["succeeds"] = lambda at, pod: at.end(pod, 0)
        fates["exits with 2"] = lambda at, pod: at.end(pod, 2)
        fates["exits with 3"] = lambda at, pod: at.end(pod, 3)
        fates["loses its labels"] = relabel
        return fates | ({"restarts": restart} if self.restart_policy == "OnFailure" else {})

    def heal(self) -> Step:
        def take(at: Stage) -> None:
            for _, pod in self.pods(at.world()):
                if is_tracked(pod) and is_terminating(pod) and not has_finished(pod):
                    return at.see_off(pod)
            return at.heal()

        return mirrored("the nodes catch up", take)

    def identity(self, pod: Json, world: World) -> str:
        metadata, spec = pod["metadata"], pod["spec"]
        labels = {k: k in UID_LABELS or v for k, v in metadata["labels"].items()}
        owners = [owner | {"uid": ""} for owner in metadata.get("ownerReferences", [])]
        containers = pod["status"].get("containerStatuses", [])
        ends = [container["state"].get("terminated", {}) for container in containers]
        marks = [metadata["generateName"], metadata.get("annotations"), metadata.get("finalizers")]
        marks += [restarts(pod), [end.get("exitCode") for end in ends], labels, owners]
        marks += [spec.get("hostname"), spec["containers"][0].get("env")]
        return json.dumps(marks, sort_keys=True)

    def status(self, world: World) -> Json:
        """Also notes where the Job stands, for the next step."""
        job = world.find("jobs", f"job{self.number}")
        self.finished = job is not None and holds(job, "Complete", "Failed")
        self.at_rest = True
        jobs = world.all("jobs")
        # By uid, in which the clusters never agree.
        owed = [one for one in jobs if not is_answered(one, pods_of(one, world))]
        owed += [pod for pod in world.all("pods") if is_tracked(pod) and not job_of(pod, world)]
        statuses = {one["metadata"]["name"]: timeless(one) for one in jobs}
        return statuses | {"unanswered": [one["metadata"]["uid"] for one in owed]}

    def check(self, before: World, change: Change, since_rest: list[Change]) -> None:
        if change.resource == "jobs" and holds(change.item, "Complete", "Failed"):
            left = [pod for pod in pods_of(change.item, before) if not has_finished(pod)]
            assert not left, "a Job finished before its pods"
        job = job_of(change.item, before) if change.resource == "pods" else None
        if job is None or is_terminating(job):
            return
        if change.type == "ADDED":
            self.check_room(job, pods_of(job, before), index_of(change.item))
            return
        was = before.find("pods", change.item["metadata"]["name"])
        if was and is_tracked(was) and not is_tracked(change.item):
            self.check_recorded(job, was)

    def check_room(self, job: Json, pods: list[Json], index: str) -> None:
        spec, status = job["spec"], job.get("status", {})
        assert not spec["suspend"], "a pod of a suspended Job"
        assert not holds(job, "FailureTarget", "SuccessCriteriaMet"), "a pod of an ending Job"
        waits = spec["podReplacementPolicy"] == "Failed"
        placed = [pod for pod in pods if is_active(pod) or (waits and not has_finished(pod))]
        assert len(placed) < spec["parallelism"], "more pods than the parallelism"
        ended = indexes(status.get("completedIndexes", "") + "," + status.get("failedIndexes", ""))
        assert not index or index not in ended | set(map(index_of, placed)), f"{index} runs twice"

    def check_recorded(self, job: Json, pod: Json) -> None:
        if pod["status"]["phase"] != "Succeeded":
            return
        status = job["status"]
        listed = pod["metadata"]["uid"] in status["uncountedTerminatedPods"].get("succeeded", [])
        named_there = index_of(pod) in indexes(status.get("completedIndexes", ""))
        assert listed or named_there, "a pod lost its finalizer before its success was recorded"


class PlainJob(AnyJob):
    def sized(self) -> Json:
        completions = {"completions": self.rng.randint(1, 5)} if self.rng.random() < 0.7 else {}
        return {"parallelism": self.rng.randint(1, 4), **completions}

    def resized(self) -> Json:
        return {"parallelism": self.rng.randint(0, 5)}


class IndexedJob(AnyJob):
    # The policies name no index beyond the first two, so a Job can shrink to those.
    def sized(self) -> Json:
        rng = self.rng
        spec: Json = {"completionMode": "Indexed", "completions": rng.randint(2, 5)}
        rules: list[Json] = [{"succeededCount": 2}, {"succeededIndexes": "1"}]
        rules += [{"succeededIndexes": "0-1"}, {"succeededIndexes": "0,1", "succeededCount": 1}]
        if rng.random() < 0.4:
            spec["successPolicy"] = {"rules": rng.sample(rules, rng.randint(1, 2))}
        return spec | {"parallelism": rng.randint(1, 4)}

    def resized(self) -> Json:
        if self.rng.random() < 0.5:
            return dict.fromkeys(["completions", "parallelism"], self.rng.randint(2, 5))
        return {"parallelism": self.rng.choice([0, *range(max(self.spec["parallelism"], 1), 6)])}


class PerIndexJob(IndexedJob):
    def sized(self) -> Json:
        spec = super().sized() | {"backoffLimitPerIndex": self.rng.randint(0, 2)}
        if self.rng.random() < 0.5:
            spec["maxFailedIndexes"] = self.rng.randint(0, 2)
        return spec | {"backoffLimit": self.rng.choice([3, 100])}


WORKLOADS = [PlainJob, IndexedJob, PerIndexJob]
