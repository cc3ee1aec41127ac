# SPDX-License-Identifier: Apache-2.0
"""ReplicationControllers."""

from harness import Json, named
from mirror import Change, World
from sequence import Step, Workload
from stage import is_active, template

LABELS = {"app": "web"}


class ReplicationController(Workload):
    def create(self) -> Step:
        spec = {"replicas": self.rng.randint(1, 5), "template": template(LABELS, "web")}
        item = named("web", spec=spec)
        return Step(f"create {spec['replicas']}", lambda at: at.create("replicationcontrollers", item))

    def edit(self) -> Step:
        patch = {"spec": {"replicas": self.rng.randint(0, 6)}}
        return Step(str(patch), lambda at: at.patch("replicationcontrollers", "web", patch))

    def identity(self, pod: Json, world: World) -> str:
        return str(pod["spec"]["containers"][0]["image"])

    def status(self, world: World) -> Json:
        return {"status": [item["status"] for item in world.all("replicationcontrollers")]}

    def check(self, before: World, change: Change, since_rest: list[Change]) -> None:
        if change.resource == "pods" and change.type == "ADDED":
            assert sum(map(is_active, before.all("pods"))) < 6, "a pod too many"


WORKLOADS = [ReplicationController]
