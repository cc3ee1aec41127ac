# SPDX-License-Identifier: Apache-2.0
"""One namespace of one cluster, in which the test is the user, the scheduler and the kubelet."""

import time
from dataclasses import dataclass

from harness import Json, named
from mirror import GROUPS, Mirror, World

# So that no minReadySeconds below an hour, and no Job's back-off, has to be waited for.
LONG_AGO = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 7200))


def is_terminating(item: Json) -> bool:
    return "deletionTimestamp" in item["metadata"]


def has_finished(pod: Json) -> bool:
    return pod["status"]["phase"] in ("Succeeded", "Failed")


def is_active(pod: Json) -> bool:
    return not has_finished(pod) and not is_terminating(pod)


def is_ready(pod: Json) -> bool:
    return ("Ready", "True") in [(c["type"], c["status"]) for c in conditions(pod)]


def conditions(item: Json) -> list[Json]:
    return list(item.get("status", {}).get("conditions", []))


def pod_state(pod: Json) -> str:
    words = [pod["status"]["phase"], "bound" if pod["spec"].get("nodeName") else "unbound"]
    return " ".join([*words, *["ready"] * is_ready(pod), *["terminating"] * is_terminating(pod)])


def template(labels: Json, image: str, **spec: object) -> Json:
    containers = [{"name": "app", "image": image}]
    fixed = {"schedulerName": "none", "automountServiceAccountToken": False}
    return {"metadata": {"labels": labels}, "spec": {"containers": containers, **fixed, **spec}}


@dataclass
class Stage:
    mirror: Mirror
    namespace: str

    def world(self) -> World:
        return self.mirror.world(self.namespace)

    def path(self, resource: str, *rest: str) -> str:
        return "/".join([GROUPS[resource], "namespaces", self.namespace, resource, *rest])

    def create(self, resource: str, item: Json) -> None:
        self.mirror.server.must("POST", self.path(resource), item)

    def patch(self, resource: str, name: str, patch: Json) -> None:
        self.mirror.server.must("PATCH", self.path(resource, name), patch)

    def delete(self, resource: str, name: str, **options: object) -> None:
        self._unless_gone("DELETE", self.path(resource, name), options)

    def add_node(self, name: str, labels: Json) -> None:
        """A ready one. Nodes are shared by all namespaces."""
        status = {"conditions": [{"type": "Ready", "status": "True"}]}
        node = {"metadata": {"name": name, "labels": labels}, "status": status}
        self.mirror.server.must("POST", "/api/v1/nodes", node)
        self.mirror.server.must("PATCH", f"/api/v1/nodes/{name}", {"spec": {"taints": None}})

    def bind(self, pod: Json) -> None:
        """To the node that its affinity names, or else to the one named as the namespace."""
        if pod["spec"].get("nodeName"):
            return
        node = self.namespace
        for terms in pod["spec"].get("affinity", {}).get("nodeAffinity", {}).values():
            node = terms["nodeSelectorTerms"][0]["matchFields"][0]["values"][0]
        name, uid = pod["metadata"]["name"], pod["metadata"]["uid"]
        binding = {"metadata": {"name": name, "uid": uid}, "target": {"name": node}}
        self._unless_gone("POST", self.path("pods", name, "binding"), binding)

    def run(self, pod: Json, ready: bool) -> None:
        self._report(pod, "Running", ready, {"running": {"startedAt": LONG_AGO}})

    def end(self, pod: Json, code: int) -> None:
        state = {"terminated": {"exitCode": code, "startedAt": LONG_AGO, "finishedAt": LONG_AGO}}
        self._report(pod, "Failed" if code else "Succeeded", False, state)

    def see_off(self, pod: Json) -> None:
        """Of a terminating pod."""
        if not has_finished(pod):
            self.end(pod, 137)
        uid = {"uid": pod["metadata"]["uid"]}
        self.delete("pods", pod["metadata"]["name"], gracePeriodSeconds=0, preconditions=uid)

    def heal(self) -> None:
        """Does what healthy nodes would do next."""
        for pod in self.world().all("pods"):
            if is_terminating(pod):
                self.see_off(pod)
            elif is_active(pod) and not is_ready(pod):
                self.run(pod, True)

    def _report(self, pod: Json, phase: str, ready: bool, state: Json) -> None:
        self.bind(pod)
        condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": LONG_AGO}
        others = [other for other in conditions(pod) if other["type"] != "Ready"]
        states = {"running": None, "terminated": None} | state
        app = {"name": "app", "ready": ready, "state": states}
        status = {"phase": phase, "conditions": [*others, condition], "containerStatuses": [app]}
        patch = {"metadata": {"uid": pod["metadata"]["uid"]}, "status": status}
        self._unless_gone("PATCH", self.path("pods", pod["metadata"]["name"], "status"), patch)

    def _unless_gone(self, method: str, path: str, body: Json) -> None:
        code, reply = self.mirror.server.request(method, path, body)
        replaced = code == 409 or (code == 422 and "metadata.uid" in reply["message"])
        if code >= 300 and code != 404 and not replaced:
            raise AssertionError(f"{method} {path} gave {code}: {reply.get('message')}")


def open_stage(mirror: Mirror, namespace: str) -> Stage:
    mirror.server.must("POST", "/api/v1/namespaces", named(namespace))
    stage = Stage(mirror, namespace)
    stage.add_node(namespace, {})
    return stage
