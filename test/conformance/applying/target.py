# SPDX-License-Identifier: Apache-2.0
"""Applies, reads and deletes documents on one server, with kubectl and without."""

import os
import subprocess
import tempfile
import time
import urllib.parse
from collections.abc import Sequence
from pathlib import Path

from applying.documents import CRD, Document
from harness import ApiServer, Json, Reply, group_path, wait_for

BUILT_IN_NAMESPACES = {"default", "kube-system", "kube-public", "kube-node-lease"}


class Target:
    def __init__(self, server: ApiServer, directory: Path) -> None:
        directory.mkdir()
        self.server, self._directory = server, directory
        self._kubeconfig = server.write_kubeconfig(directory / "kubeconfig")
        self.forget_discovery()

    def forget_discovery(self) -> None:
        self._resources: dict[str, list[Json]] = {}
        self._cache = tempfile.mkdtemp(dir=self._directory)

    def kubectl(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        self.server.hang_up()
        command = ["kubectl", f"--kubeconfig={self._kubeconfig}", f"--cache-dir={self._cache}"]
        environment = {"PATH": os.environ["PATH"], "HOME": str(self._directory), "GOGC": "800"}
        return subprocess.run(
            [*command, *arguments], capture_output=True, text=True, env=environment
        )

    def _discover(self, root: str) -> list[Json]:
        resources = self.server.request("GET", root)[1].get("resources", [])
        return [each for each in resources if "/" not in each["name"]]

    def collection(self, document: Document) -> str | None:
        """None for a kind that is not served."""
        root = group_path(document.api_version)
        if root not in self._resources:
            self._resources[root] = self._discover(root)
        for resource in self._resources[root]:
            if resource["kind"] == document.kind:
                home = f"/namespaces/{document.namespace}" if resource["namespaced"] else ""
                return urllib.parse.quote(f"{root}{home}/{resource['name']}")
        return None

    def _path(self, document: Document) -> str | None:
        collection = self.collection(document)
        return collection and f"{collection}/{urllib.parse.quote(document.name, safe=':')}"

    def get(self, document: Document, accept: str = "application/json") -> Json | None:
        if not (path := self._path(document)):
            return None
        code, value = self.server.request("GET", path, headers={"Accept": accept})
        return value if code == 200 else None

    def try_create(self, document: Document) -> Reply | None:
        """A strict dry run of the YAML as it is written."""
        if not (collection := self.collection(document)):
            return None
        path = f"{collection}?dryRun=All&fieldValidation=Strict"
        headers = {"Content-Type": "application/yaml", "User-Agent": "real-files"}
        return self.server.transact("POST", path, document.text.encode(), headers)

    def apply(self, documents: Sequence[Document], mode: str) -> str:
        """Returns kubectl's errors."""
        flags = ["--server-side"] if mode == "server" else []
        errors = self._apply([each for each in documents if each.validated], flags)
        flags += ["--validate=false", "--openapi-patch=false"]
        return errors + self._apply([each for each in documents if not each.validated], flags)

    def _apply(self, documents: Sequence[Document], flags: Sequence[str]) -> str:
        if not documents:
            return ""
        with tempfile.TemporaryDirectory(dir=self._directory) as folder:
            for index, document in enumerate(documents):
                Path(folder, f"{index:05}.yaml").write_text(document.text)
            done = self.kubectl("apply", "-f", folder, *flags)
        return done.stderr if done.returncode else ""

    def await_definitions(self, documents: Sequence[Document]) -> None:
        for spec in (each.value["spec"] for each in documents if self.get(each)):
            for version in (each["name"] for each in spec["versions"] if each["served"]):
                self._await_resource(f"/apis/{spec['group']}/{version}", spec["names"]["plural"])
        time.sleep(1)  # Nothing tells when kube-apiserver's OpenAPI has caught up.
        self.forget_discovery()

    def _await_resource(self, root: str, plural: str) -> None:
        wait_for(f"{root}/{plural}", lambda: plural in (r["name"] for r in self._discover(root)))

    def delete(self, documents: Sequence[Document]) -> None:
        """Does the work of the controllers that are not running, and waits until all are gone."""
        own = [d for d in documents if d.kind != "Namespace" or d.name not in BUILT_IN_NAMESPACES]
        paths = {path: d.kind for d in own if (path := self._path(d))}
        for path, kind in paths.items():
            self._delete(path, kind)
        for each in paths:
            wait_for(f"the deletion of {each}", lambda: self.server.code(each) != 200)

    def _delete(self, path: str, kind: str) -> None:
        options = {"propagationPolicy": "Background", "gracePeriodSeconds": 0}
        code, left = self.server.request("DELETE", path, options)
        if code < 300 and kind == "Namespace":
            self.server.request("PUT", f"{path}/finalize", left | {"spec": {"finalizers": []}})
            self.server.request("DELETE", path)
        elif code < 300 and kind != CRD and left.get("metadata", {}).get("finalizers"):
            self.server.request("PATCH", path, {"metadata": {"finalizers": None}})
