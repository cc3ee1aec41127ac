# SPDX-License-Identifier: Apache-2.0
"""Takes one project through one server, and records what the server makes of it."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from applying.documents import CRD, Document
from applying.target import BUILT_IN_NAMESPACES, Target
from harness import Json, Reply, named, version

TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io"
# These come after all others, so that they judge nothing.
LAST = {
    "APIService",
    "MutatingAdmissionPolicy",
    "MutatingAdmissionPolicyBinding",
    "MutatingWebhookConfiguration",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
}


@dataclass
class Fate:
    """Of one document."""

    dry_run: Reply | None = None
    stored: Json | None = None
    table: Json | None = None
    error: str = ""
    reapply: str = ""


def rounds(documents: Sequence[Document]) -> list[list[Document]]:
    """Batches in which no name is used twice."""
    uses: Counter[object] = Counter()
    batches = defaultdict(list)
    for document in documents:
        batches[uses[document.identity]].append(document)
        uses[document.identity] += 1
    return list(batches.values())


def namespaces_of(documents: Sequence[Document]) -> list[Document]:
    """Those that are declared, each once, and those that are only used."""
    declared = {each.name: each for each in reversed(documents) if each.kind == "Namespace"}
    implied = {each.namespace for each in documents} - BUILT_IN_NAMESPACES - set(declared)
    values = [named(name, apiVersion="v1", kind="Namespace") for name in sorted(implied)]
    return [*declared.values(), *(Document("implied", json.dumps(v), v) for v in values)]


class Observation:
    def __init__(self, target: Target, mode: str) -> None:
        self._target, self._mode = target, mode
        self.fates: list[tuple[Document, Fate]] = []
        self.explained: dict[str, list[str]] = {}
        self.schemas: Json = {}

    def run(self, documents: Sequence[Document]) -> "Observation":
        """Leaves the server as it found it."""
        self._target.server.hang_up()
        self._target.forget_discovery()
        namespaces = namespaces_of(documents)
        definitions = [each for each in documents if each.kind == CRD and each.part == "install"]
        rest = [each for each in documents if each.kind != "Namespace" and each not in definitions]
        self._play(namespaces)
        self._play(definitions)
        if self._mode == "client":
            self._describe_custom_kinds([each.value["spec"] for each in definitions])
        for late in (False, True):
            for batch in rounds([each for each in rest if (each.kind in LAST) == late]):
                self._play(batch)
                self._withdraw(batch)
        self._withdraw(definitions)
        self._withdraw(namespaces)
        if self._mode == "client":
            self._describe_built_in_kinds(documents)
        return self

    def _play(self, batch: Sequence[Document]) -> None:
        in_full, target = self._mode == "client", self._target
        fates = {each: Fate(target.try_create(each) if in_full else None) for each in batch}
        errors = target.apply(batch, self._mode).splitlines()
        if definitions := [each for each in batch if each.kind == CRD]:
            target.await_definitions(definitions)
        for document, fate in fates.items():
            fate.stored = target.get(document)
            fate.table = target.get(document, TABLE) if fate.stored and in_full else None
            fate.error = "\n".join(line for line in errors if document.name in line)
        self._apply_again({document: fate for document, fate in fates.items() if fate.stored})
        # A large one has no room for kubectl's annotation, but the samples need it.
        if in_full and (too_large := [each for each in definitions if not fates[each].stored]):
            target.apply(too_large, "server")
            target.await_definitions(too_large)
        self.fates += fates.items()

    def _apply_again(self, fates: dict[Document, Fate]) -> None:
        if not fates:
            return
        time.sleep(1)  # A write that only moves a manager's time shows only in another second.
        errors = self._target.apply(list(fates), self._mode)
        for document, fate in fates.items():
            now = self._target.get(document)
            kept = now and fate.stored and version(now) == version(fate.stored)
            fate.reapply = "failed" if errors else "kept" if kept else "wrote"

    def _withdraw(self, batch: Sequence[Document]) -> None:
        self._target.delete(batch)
        if any(each.kind in LAST or each.kind == CRD for each in batch):
            time.sleep(2)  # Nothing tells when kube-apiserver's caches have caught up.
            self._target.forget_discovery()

    def _explain(self, api_version: str, *arguments: str) -> list[str]:
        done = self._target.kubectl("explain", *arguments, f"--api-version={api_version}")
        return (done.stdout + done.stderr).splitlines()

    def _describe_custom_kinds(self, specs: Sequence[Json]) -> None:
        served = [(s, v) for s in specs for v in s["versions"] if v["served"]]
        for spec, stored in ((s, v) for s, v in served if v["storage"]):
            api_version, plural = f"{spec['group']}/{stored['name']}", spec["names"]["plural"]
            lines = self._explain(api_version, f"{plural}.spec")
            lines += self._explain(api_version, plural, "--recursive")
            self.explained[f"{api_version} {plural}"] = lines
        for api_version in sorted({f"{spec['group']}/{each['name']}" for spec, each in served}):
            _, document = self._target.server.request("GET", f"/openapi/v3/apis/{api_version}")
            schemas = document.get("components", {}).get("schemas", {})
            self.schemas |= {k: v for k, v in schemas.items() if not k.startswith("io.k8s.a")}

    def _describe_built_in_kinds(self, documents: Sequence[Document]) -> None:
        """Only their fields, since the descriptions are each server's own."""
        kinds = {(d.api_version, d.kind) for d in documents if self._target.collection(d)}
        for api_version, kind in sorted(kinds):
            lines = self._explain(api_version, kind.lower(), "--recursive")
            start = lines.index("FIELDS:") if "FIELDS:" in lines else 0
            self.explained[f"{api_version} {kind}"] = lines[start:]
