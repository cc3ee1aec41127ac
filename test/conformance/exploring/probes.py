# SPDX-License-Identifier: Apache-2.0
"""Dry-run writes of a changed object, sent to both servers."""

import json
import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from command import Pair
from exploring.answers import MANAGER, NO_ANSWER, Answers
from exploring.changes import Change, Changer, changed
from exploring.fields import Structs
from harness import UNREACHABLE, ApiServer, Json, Reply, expect_equal, group_path, named
from values import expand, substitute

OBJECTS: Json = expand(json.loads(Path(__file__).with_name("objects.json").read_text()), "objects")
WEIGHTS = dict(Pod=12, Service=4, Job=3, Deployment=2, StatefulSet=2, PersistentVolume=2, Node=2)
MERGE = "application/merge-patch+json"
# For each verb: the method, what follows the collection's path, and the media type.
REQUESTS = {
    "create": ("POST", "?dryRun=All", "application/json"),
    "merge": ("PATCH", "/{}?dryRun=All", MERGE),
    "strategic": ("PATCH", "/{}?dryRun=All", "application/strategic-merge-patch+json"),
    "status": ("PATCH", "/{}/status?dryRun=All", MERGE),
    "apply": (
        "PATCH",
        f"/{{}}?dryRun=All&force=true&fieldManager={MANAGER}",
        "application/apply-patch+yaml",
    ),
}


def send(server: ApiServer, method: str, path: str, media_type: str, body: Json) -> Reply:
    # kube-apiserver compares embedded JSON byte by byte, and a patch takes its spaces out.
    data = json.dumps(body, separators=(",", ":")).encode()
    headers = {"Content-Type": media_type, "User-Agent": MANAGER}
    try:
        return server.transact(method, path, data, headers)
    except UNREACHABLE as error:
        expect_equal(server.process.poll(), None, f"the exit status after {method} {path} {data!r}")
        return Reply(NO_ANSWER, repr(error), [])


class Kind:
    """One of OBJECTS, stored on both servers. The real one says what fields and path it has."""

    def __init__(self, title: str, servers: Pair, signing_request: str) -> None:
        api_version, self.kind = title.split()
        self.title, self.servers = title, servers
        self.name = f"base-{list(OBJECTS).index(title)}"
        root = group_path(api_version)
        self.structs = Structs(servers.real.get(f"/openapi/v3{root}"))
        self.fields = self.structs.fields(self.structs.of_kind(api_version, self.kind))
        resources = {each["name"]: each for each in servers.real.get(root)["resources"]}
        plural = next(n for n, r in resources.items() if r["kind"] == self.kind and "/" not in n)
        self.has_status = f"{plural}/status" in resources
        self.namespaced = resources[plural]["namespaced"]
        self.path = f"{root}{f'/namespaces/{self.name}' if self.namespaced else ''}/{plural}"
        members = substitute(OBJECTS[title], {"ns": self.name, "request": signing_request})
        self.object = named(self.name, apiVersion=api_version, kind=self.kind, **members)
        for server in servers:
            self._store(server)

    def _store(self, server: ApiServer) -> None:
        if self.namespaced:
            server.must("POST", "/api/v1/namespaces", named(self.name))
        reply = send(server, "POST", self.path, "application/json", self.object)
        expect_equal(reply.code, 201, f"creating a plain {self.title}: {reply.text[:300]}")


class Probe(NamedTuple):
    kind: Kind
    verb: str
    changes: list[Change]

    def __str__(self) -> str:
        return f"{self.kind.title}, {self.verb}: {' '.join(map(str, self.changes))}"

    def send(self) -> Answers:
        body = changed(self.kind.object, self.changes)
        if self.verb == "create":
            body["metadata"] = {**(body["metadata"] or {}), "name": "probe"}
        method, tail, media_type = REQUESTS[self.verb]
        path = self.kind.path + tail.format(self.kind.name)
        return Answers(*(send(each, method, path, media_type, body) for each in self.kind.servers))


def random_probe(kinds: Sequence[Kind], rng: random.Random) -> Probe:
    kind = rng.choices(kinds, [WEIGHTS.get(each.kind, 1) for each in kinds])[0]
    verbs = ["create"] * 4 + ["merge", "strategic", "apply"] + ["status"] * 2 * kind.has_status
    verb = rng.choice(verbs)
    fields = [field for field in kind.fields if (field.name == "status") == (verb == "status")]
    changer = Changer(kind.structs, rng)
    changes = [changer.change(fields, kind.object) for _ in range(rng.randint(1, 3))]
    return Probe(kind, verb, changes)


def shrunk(probe: Probe, answers: Answers) -> tuple[Probe, Answers]:
    """Without the changes that it does not need to differ, or to be falsely accepted."""
    for change in list(probe.changes):
        smaller = probe._replace(changes=[each for each in probe.changes if each is not change])
        again = smaller.send()
        if again.difference() and again.is_false_accept() >= answers.is_false_accept():
            probe, answers = smaller, again
    return probe, answers
