# SPDX-License-Identifier: Apache-2.0
"""What the comparisons of StatefulSets and of DaemonSets share."""

import json
import secrets
import time
from abc import abstractmethod
from collections.abc import Callable

from harness import Json, version, wait_for
from mirror import Change, World
from sequence import Step, Workload
from stage import LONG_AGO, Stage, conditions, is_active, is_ready, is_terminating, template

REVISION = "controller-revision-hash"
TEXT = "<a href='x'>&amp; \"é\" \\ \u2028\u2029 \b\f\n\r\t\x01\x7f 日本 😀 \ufffd"
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1024Mi"}}}

# Parts of templates whose bytes in a revision are easy to get wrong.
CONTAINER_PARTS: list[Json] = [
    {"resources": {"limits": {"memory": "1536Mi", "cpu": 0.5}, "requests": {"cpu": "0.0001"}}},
    {"resources": {"limits": {"memory": "12e6", "ephemeral-storage": 1000000, "cpu": "1000m"}}},
    {"args": [TEXT, ""], "env": [{"name": "A", "value": TEXT}, {"name": "B", "value": ""}]},
    {"env": [{"name": "C", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}}]},
    {"env": [{"name": "D", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]},
    {"readinessProbe": {"httpGet": {"port": "web"}}, "livenessProbe": {"tcpSocket": {"port": 80}}},
    {"startupProbe": {"grpc": {"port": 81}}, "lifecycle": {"preStop": {"sleep": {"seconds": 1}}}},
    {"securityContext": {"runAsUser": 0, "privileged": False, "capabilities": {"add": []}}},
    {"ports": [{"containerPort": 80, "name": "web"}], "stdin": False, "command": []},
    {"envFrom": [{"configMapRef": {"name": "a", "optional": False}}], "lifecycle": {}},
]
SOURCES = [{"serviceAccountToken": {"path": "t"}}, {"downwardAPI": {}}, {"secret": {"name": "s"}}]
SPEC_PARTS: list[Json] = [
    {"volumes": [{"name": "a"}, {"name": "data", "emptyDir": {"sizeLimit": "0.5Gi"}}]},
    {"volumes": [{"name": "b", "projected": {"sources": SOURCES}}], "serviceAccount": "default"},
    {"volumes": [{"name": "c", "projected": {}}]},
    {"volumes": [{"name": "d", "ephemeral": {"volumeClaimTemplate": {"spec": CLAIM}}}]},
    {"volumes": [{"name": "e", "hostPath": {"path": "/é"}}, {"name": "f", "downwardAPI": {}}]},
    {"initContainers": [{"name": "side", "image": "s@sha256:0", "restartPolicy": "Always"}]},
    {"securityContext": {"fsGroup": 0, "supplementalGroups": [2147483647], "seLinuxOptions": {}}},
    {"dnsConfig": {"options": [{"name": "ndots", "value": ""}]}, "enableServiceLinks": False},
    {"serviceAccount": "default", "hostname": "h", "subdomain": "s", "imagePullSecrets": [{}]},
    {"resources": {"limits": {"cpu": "2.0"}}, "hostAliases": [{"ip": "::1", "hostnames": ["a"]}]},
]
METADATA_PARTS: list[Json] = [
    {"annotations": {"b": TEXT, "B": "", "a.b/c": "1", "a-b": "{}", "a_b": "null"}},
    {"creationTimestamp": None, "name": "ignored", "annotations": {}},
    {"creationTimestamp": "2020-01-02T03:04:05+01:00"},
]


def is_fresh(pod: Json) -> bool:
    """Ready, but not for as long as a minReadySeconds asks."""
    since = [c["lastTransitionTime"] for c in conditions(pod) if c["type"] == "Ready"]
    return is_ready(pod) and since != [LONG_AGO]


def is_available(pod: Json, spec: Json) -> bool:
    return is_active(pod) and is_ready(pod) and not (is_fresh(pod) and "minReadySeconds" in spec)


def is_observed(item: Json) -> bool:
    return bool(item["status"].get("observedGeneration") == item["metadata"]["generation"])


def make_fresh(at: Stage, pod: Json) -> None:
    at.bind(pod)
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    ready = {"type": "Ready", "status": "True", "lastTransitionTime": now}
    status = {"status": {"phase": "Running", "conditions": [ready]}}
    at.mirror.server.must("PATCH", at.path("pods", pod["metadata"]["name"], "status"), status)


def owners(item: Json) -> list[Json]:
    return [owner | {"uid": ""} for owner in item["metadata"].get("ownerReferences", [])]


class SetWorkload(Workload):
    resource: str
    name: str
    stages: list[Stage]
    victims: set[str]  # The uids of the pods that the test itself deleted.
    paced: bool  # Until the last edits, the controllers have come to rest after each step.
    _data: dict[str, str]
    _confirmed: Json | None = None

    @abstractmethod
    def draw_edit(self) -> Step:
        ...

    @abstractmethod
    def catch_up(self, at: Stage) -> None:
        """Does what healthy nodes would do next."""

    @abstractmethod
    def final(self, item: Json, world: World) -> Json:
        """The outcome, given the set."""

    def start(self, spec: Json, prepare: Callable[[Stage], None] = lambda _: None) -> Step:
        self.stages, self.victims, self.paced, self._data = [], set(), True, {}
        metadata = {"name": self.name, "annotations": {"kubernetes.io/change-cause": TEXT}}

        def take(at: Stage) -> None:
            self.stages.append(at)
            prepare(at)
            at.create(self.resource, {"metadata": metadata, "spec": spec})

        return Step(f"create {json.dumps(spec)}", take)

    def rich_template(self, image: str, **spec: object) -> Json:
        pattern = template({"app": self.name, "z": "", "A": "b"}, image, **spec)
        pattern["metadata"] |= self.rng.choice(METADATA_PARTS)
        for part in self.rng.sample(CONTAINER_PARTS, 3):
            pattern["spec"]["containers"][0] |= part
        for part in self.rng.sample(SPEC_PARTS, 3):
            pattern["spec"] |= part
        return pattern

    def replace(self, at: Stage, field: str, value: object) -> None:
        patch = [{"op": "add", "path": f"/spec/{field}", "value": value}]
        kind = {"Content-Type": "application/json-patch+json"}
        at.mirror.server.must("PATCH", at.path(self.resource, self.name), patch, kind)

    def setting(self, field: str, value: object) -> Step:
        return Step(f"{field}: {json.dumps(value)}", lambda at: self.replace(at, field, value))

    def _ask_for_turn(self, at: Stage) -> Json:
        patch = {"status": {"observedGeneration": 0}}
        return at.mirror.server.must("PATCH", at.path(self.resource, self.name, "status"), patch)

    def remind_kubernetes(self, at: Stage) -> None:
        """Of a change that its controller does not watch for. keelson's must notice by itself."""
        if at is self.stages[0]:
            self._ask_for_turn(at)

    def _await_turn(self, at: Stage) -> None:
        asked = int(version(self._ask_for_turn(at)))

        def is_mirrored() -> bool:
            world = at.world()
            item = world.find(self.resource, self.name)
            if item is None or int(version(item)) <= asked or not is_observed(item):
                return False
            stored = at.mirror.server.get(at.path("pods"))["items"]
            return set(map(version, stored)) == set(map(version, world.all("pods")))

        wait_for("a turn of the controller", lambda: is_mirrored() or None)

    def summary(self, world: World) -> Json:
        """Two controllers that are late agree too. So it must hold after another turn of each."""
        describe = super().summary
        described = describe(world)
        if described == self._confirmed:
            return described
        if all(describe(at.world()) == described for at in self.stages):
            self._confirmed = described
            for at in self.stages:
                self._await_turn(at)
        return described | {"unconfirmed": secrets.token_hex(4)}

    def outcome(self, world: World) -> Json:
        self.paced = False
        item = world.find(self.resource, self.name)
        healed = all(is_active(pod) and is_ready(pod) for pod in world.all("pods"))
        if item is not None and is_observed(item) and healed:
            return self.final(item, world)
        return super().summary(world) | {"unfinished": secrets.token_hex(4)}

    def edit(self) -> Step:
        self._confirmed = None
        return self.draw_edit()

    def heal(self) -> Step:
        self._confirmed = None
        return Step("the nodes catch up", self.catch_up)

    def spec(self, world: World) -> Json:
        return dict((world.find(self.resource, self.name) or {}).get("spec", {}))

    def mishap(self, world: World) -> Step:
        """Half are no mishap, or few rollouts would get far."""
        if self.rng.random() < 0.5:
            return self.heal()
        self._confirmed = None
        words, pod = self.rng.choice(self.pods(world))
        acts: dict[str, Callable[[Stage, Json], None]] = {"is seen off": self.see_off}
        if not is_terminating(pod):
            acts = {"is deleted": self._delete} | (self.fates() if is_active(pod) else {})
        name = self.rng.choice(sorted(acts))
        return Step(
            f"{words[:80]} {name}", lambda at: acts[name](at, dict(self.pods(at.world()))[words])
        )

    def see_off(self, at: Stage, pod: Json) -> None:
        at.see_off(pod)

    def _delete(self, at: Stage, pod: Json) -> None:
        self.victims.add(pod["metadata"]["uid"])
        at.delete("pods", pod["metadata"]["name"])

    def heal_in_order(self, at: Stage, pods: list[Json]) -> None:
        """The order must be such that the controller touches no pod before the test has."""
        for pod in pods:
            if is_active(pod) and (not is_ready(pod) or is_fresh(pod)):
                at.run(pod, True)
        for pod in filter(is_terminating, pods):
            self.see_off(at, pod)

    def removed(self, before: World, change: Change) -> Json | None:
        """The active pod that the controller deletes by this change."""
        pod = before.find("pods", change.item["metadata"]["name"])
        if change.resource != "pods" or pod is None or not is_active(pod):
            return None
        leaves = change.type == "DELETED" or is_terminating(change.item)
        return pod if leaves and pod["metadata"]["uid"] not in self.victims else None

    def revisions(self, world: World) -> list[Json]:
        described = [
            {key: item["metadata"].get(key) for key in ("name", "labels", "annotations")}
            | {"number": item["revision"], "owners": owners(item), "data": self._stored(item)}
            for item in world.all("controllerrevisions")
        ]
        return sorted(described, key=lambda one: int(one["number"]))

    def _stored(self, revision: Json) -> str:
        """Its data, byte for byte: JSON would be written anew, so it is read as protobuf."""
        name, uid = revision["metadata"]["name"], revision["metadata"]["uid"]
        accept = {"Accept": "application/vnd.kubernetes.protobuf"}
        for at in self.stages:
            if uid in self._data:
                break
            path = at.path("controllerrevisions", name)
            text = at.mirror.server.transact("GET", path, None, accept).text
            if uid in text:
                text = text[text.index('{"spec":') :]
                self._data[uid] = text[: json.JSONDecoder().raw_decode(text)[1]]
        return self._data.get(uid, f"{uid} has gone")
