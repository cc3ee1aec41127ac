# SPDX-License-Identifier: Apache-2.0
"""What a cluster holds in each namespace, and every change that led there."""

import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field

from harness import UNREACHABLE, ApiServer, Json, version

GROUPS = {
    "pods": "/api/v1",
    "persistentvolumeclaims": "/api/v1",
    "replicationcontrollers": "/api/v1",
    "deployments": "/apis/apps/v1",
    "replicasets": "/apis/apps/v1",
    "statefulsets": "/apis/apps/v1",
    "daemonsets": "/apis/apps/v1",
    "controllerrevisions": "/apis/apps/v1",
    "jobs": "/apis/batch/v1",
    "cronjobs": "/apis/batch/v1",
    "poddisruptionbudgets": "/apis/policy/v1",
}


@dataclass
class Change:
    resource: str
    type: str  # ADDED, MODIFIED or DELETED.
    item: Json


@dataclass
class World:
    """One namespace at one moment."""

    objects: dict[str, dict[str, Json]] = field(default_factory=lambda: defaultdict(dict))

    def all(self, resource: str) -> list[Json]:
        return [item for _, item in sorted(self.objects[resource].items())]

    def find(self, resource: str, name: str) -> Json | None:
        return self.objects[resource].get(name)

    def apply(self, change: Change) -> None:
        name = change.item["metadata"]["name"]
        if change.type == "DELETED":
            self.objects[change.resource].pop(name, None)
        else:
            self.objects[change.resource][name] = change.item


class Mirror:
    """Thread-safe. Both servers count all writes with one number, which orders the kinds."""

    def __init__(self, server: ApiServer) -> None:
        self.server = server
        self._lock = threading.Lock()
        self._changes: dict[str, list[Change]] = defaultdict(list)
        self._last: dict[str, float] = defaultdict(float)
        for resource, group in GROUPS.items():
            start = version(server.get(f"{group}/{resource}?limit=1"))
            threading.Thread(target=self._follow, args=(resource, start), daemon=True).start()

    def _follow(self, resource: str, after: str) -> None:
        while True:
            try:
                for event in self.server.watch(f"{GROUPS[resource]}/{resource}", after):
                    if event["type"] == "ERROR":
                        raise AssertionError(f"the watch of {resource} failed: {event['object']}")
                    after = version(event["object"])
                    self._note(Change(resource, event["type"], event["object"]))
            except TimeoutError:
                continue
            except UNREACHABLE:
                return

    def _note(self, change: Change) -> None:
        metadata = change.item["metadata"]
        metadata.pop("managedFields", None)
        with self._lock:
            self._changes[metadata["namespace"]].append(change)
            self._last[metadata["namespace"]] = time.monotonic()

    def last_change(self, namespace: str) -> float:
        with self._lock:
            return self._last[namespace]

    def changes(self, namespace: str) -> list[Change]:
        with self._lock:
            return sorted(self._changes[namespace], key=lambda change: int(version(change.item)))

    def world(self, namespace: str) -> World:
        world = World()
        for change in self.changes(namespace):
            world.apply(change)
        return world
