# SPDX-License-Identifier: Apache-2.0
"""A Deployment under a PodDisruptionBudget, whose pods are evicted."""

import math
from collections.abc import Callable

from harness import Json, named
from kinds.deployments import RollingDeployment, scaled, timeless
from kinds.replicas import LABELS, name_of
from mirror import Change, World
from sequence import Step
from stage import Stage, conditions, is_active, is_ready

BUDGETS = "poddisruptionbudgets"


def evict(at: Stage, pod: Json) -> None:
    body = named(name_of(pod), apiVersion="policy/v1", kind="Eviction")
    code, reply = at.mirror.server.request("POST", at.path("pods", name_of(pod), "eviction"), body)
    assert code in (201, 429), f"an eviction gave {code}: {reply.get('message')}"


def is_target(pod: Json) -> bool:
    return any(condition["type"] == "DisruptionTarget" for condition in conditions(pod))


def budget_status(world: World) -> Json:
    told = [(b["status"], [*map(timeless, conditions(b))]) for b in world.all(BUDGETS)]
    return {"budgets": [dict(status, conditions=plain) for status, plain in told]}


class BudgetedDeployment(RollingDeployment):
    # A budget fails while a pod outlives its ReplicaSet, and keeps whichever counts it had last.
    history_limits = [100]

    def budget(self) -> Json:
        amount = self.rng.choice([0, 1, 1, 2, 4, "1%", "34%", "50%", "100%"])
        limits: Json = {"minAvailable": None, "maxUnavailable": None}
        limits[self.rng.choice(sorted(limits))] = amount
        policy = self.rng.choice([None, "IfHealthyBudget", "AlwaysAllow"])
        return limits | {"unhealthyPodEvictionPolicy": policy}

    def create(self) -> Step:
        deploy, spec = super().create(), self.budget()

        def take(at: Stage) -> None:
            at.create(BUDGETS, named("web", spec=spec | {"selector": {"matchLabels": LABELS}}))
            deploy.take(at)

        return Step(f"{deploy.name} under {spec}", take)

    def edit(self) -> Step:
        if self.rng.random() < 0.3:
            patch = {"spec": self.budget()}
            return Step(str(patch), lambda at: at.patch(BUDGETS, "web", patch))
        step = super().edit()

        def take(at: Stage) -> None:
            step.take(at)
            # Kubernetes hears of a new size only if a pod changes with it.
            if "replicas" in step.name:
                self.nudge(at, BUDGETS)

        return Step(step.name, take)

    def fates(self) -> dict[str, Callable[[Stage, Json], None]]:
        return super().fates() | {f"is evicted by {who}": evict for who in "abcde"}

    def status(self, world: World) -> Json:
        return super().status(world) | budget_status(world)

    def outcome(self, world: World) -> Json:
        return super().outcome(world) | budget_status(world)

    def check(self, before: World, change: Change, since_rest: list[Change]) -> None:
        super().check(before, change, since_rest)
        was = before.find("pods", name_of(change.item)) if change.resource == "pods" else None
        if was is None or is_target(was) or not is_target(change.item) or not is_ready(was):
            return
        spec = before.all(BUDGETS)[0]["spec"]
        replicas = before.all("deployments")[0]["spec"]["replicas"]
        if "minAvailable" in spec:
            needed = scaled(spec["minAvailable"], replicas, math.ceil)
        else:
            needed = replicas - scaled(spec["maxUnavailable"], replicas, math.ceil)
        healthy = sum(is_active(pod) and is_ready(pod) for pod in before.all("pods"))
        assert healthy > needed, "an eviction broke the budget"


WORKLOADS = [BudgetedDeployment]
