# SPDX-License-Identifier: Apache-2.0
"""A seeded sequence of steps, taken on two clusters, which must agree after each."""

import difflib
import json
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from harness import Json
from mirror import Change, Mirror, World
from stage import Stage, is_active, is_terminating, open_stage, pod_state

SIDES = ("Kubernetes", "keelson")
PATIENCE = 20  # Seconds without a change, after which a difference stays.


@dataclass
class Step:
    name: str
    take: Callable[[Stage], None]


class Workload(ABC):
    """One random workload. It draws from `rng` alone, and never while a step is being taken."""

    # How long Kubernetes' controller may be silent while it still has work, in seconds.
    quiet = 0.4

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng

    @abstractmethod
    def create(self) -> Step:
        ...

    @abstractmethod
    def edit(self) -> Step:
        """A change by its user: of its template, its size or its strategy."""

    @abstractmethod
    def identity(self, pod: Json, world: World) -> str:
        """What sets the pod apart, beside its state, in words that both clusters share."""

    @abstractmethod
    def status(self, world: World) -> Json:
        """All but the pods that must be the same in both."""

    @abstractmethod
    def check(self, before: World, change: Change, since_rest: list[Change]) -> None:
        """Raises if the change breaks the workload's surge, unavailability or order.

        `since_rest` has the changes before it that the controller may not have seen yet.
        """

    def pods(self, world: World) -> list[tuple[str, Json]]:
        described = [(f"{self.identity(p, world)}: {pod_state(p)}", p) for p in world.all("pods")]
        return sorted(described, key=lambda pair: pair[0])

    def summary(self, world: World) -> Json:
        return {"pods": [words for words, _ in self.pods(world)], **self.status(world)}

    def outcome(self, world: World) -> Json:
        """What is the same even if a controller took several edits as one."""
        return self.summary(world)

    def mishap(self, world: World) -> Step:
        """Something happens to one pod. Pods that are described alike can stand for each other."""
        words, pod = self.rng.choice(self.pods(world))
        acts: dict[str, Callable[[Stage, Json], None]] = {"is seen off": Stage.see_off}
        if not is_terminating(pod):
            acts = {"is deleted": lambda at, one: at.delete("pods", one["metadata"]["name"])}
        if is_active(pod):
            acts |= self.fates()
        name = self.rng.choice(sorted(acts))
        return Step(
            f"{words} {name}", lambda at: acts[name](at, dict(self.pods(at.world()))[words])
        )

    def fates(self) -> dict[str, Callable[[Stage, Json], None]]:
        """What may happen to an active pod."""
        return {
            "gets ready": lambda at, pod: at.run(pod, True),
            "runs, but is not ready": lambda at, pod: at.run(pod, False),
            "fails": lambda at, pod: at.end(pod, 1),
        }

    def heal(self) -> Step:
        return Step("the nodes catch up", Stage.heal)


def difference(theirs: Json, ours: Json) -> str:
    a, b = (json.dumps(side, indent=1, sort_keys=True).splitlines() for side in (theirs, ours))
    return "\n".join(difflib.unified_diff(a, b, *SIDES, n=12, lineterm=""))


class Sequence:
    def __init__(self, workload: Workload, mirrors: list[Mirror], namespace: str) -> None:
        """Kubernetes' mirror comes first, and then keelson's."""
        self._workload = workload
        self._stages = [open_stage(mirror, namespace) for mirror in mirrors]
        self._checked = [0, 0]
        self.taken: list[str] = []

    def play(self, length: int) -> None:
        """Steps one at a time; then edits in a burst, after which the pods are left in peace."""
        workload, rng = self._workload, self._workload.rng
        self._take(workload.create())
        self._agree(workload.summary)
        for _ in range(length):
            world, draw = self._stages[0].world(), rng.random()
            if draw < 0.3 or not world.all("pods"):
                self._take(workload.edit())
            else:
                self._take(workload.mishap(world) if draw < 0.7 else workload.heal())
            self._agree(workload.summary)
        for _ in range(3):
            self._take(workload.edit())
        self._converge()
        self._agree(workload.outcome)

    def _take(self, step: Step) -> None:
        self.taken.append(step.name)
        for stage in self._stages:
            step.take(stage)
        self._acted = time.monotonic()

    def _silence(self) -> float:
        last = [stage.mirror.last_change(stage.namespace) for stage in self._stages]
        return time.monotonic() - max(self._acted, *last)

    def _converge(self) -> None:
        """Until healing changes nothing. A difference may be a slow controller: it is waited on."""
        for _ in range(200):
            self._take(self._workload.heal())
            self.taken.pop()
            began = self._acted
            time.sleep(self._workload.quiet)
            last = max(stage.mirror.last_change(stage.namespace) for stage in self._stages)
            first, second = (self._workload.outcome(stage.world()) for stage in self._stages)
            if last < began - self._workload.quiet - (0 if first == second else PATIENCE):
                return
        raise AssertionError("the pods never come to rest")

    def _agree(self, describe: Callable[[World], Json]) -> None:
        while True:
            time.sleep(0.1)
            silence = self._silence()
            if silence < self._workload.quiet:
                continue
            theirs, ours = (describe(stage.world()) for stage in self._stages)
            if theirs == ours:
                return self._check_the_way()
            if silence > PATIENCE:
                raise AssertionError(difference(theirs, ours))

    def _check_the_way(self) -> None:
        """Kubernetes is held to the rules too, which shows that they are its own."""
        for side, stage in enumerate(self._stages):
            changes, world = stage.mirror.changes(stage.namespace), World()
            for index, change in enumerate(changes):
                if index >= self._checked[side]:
                    try:
                        self._workload.check(world, change, changes[self._checked[side] : index])
                    except AssertionError as error:
                        raise AssertionError(f"{SIDES[side]}: {error}") from None
                world.apply(change)
            self._checked[side] = len(changes)
