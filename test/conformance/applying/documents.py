# SPDX-License-Identifier: Apache-2.0
"""Reads a project's manifests."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from harness import Json

PARTS = ("install", "samples", "invalid")
CRD = "CustomResourceDefinition"
SEPARATOR = re.compile(r"^---[ \t]*(?:#.*)?\r?\n", re.MULTILINE)


class Loader(yaml.CSafeLoader):
    """Also reads a bare =, as Kubernetes does."""

    yaml_constructors = yaml.CSafeLoader.yaml_constructors | {
        "tag:yaml.org,2002:value": yaml.CSafeLoader.construct_yaml_str
    }


def child(node: Any, key: str) -> Any:
    return next(value for name, value in node.value if name.value == key)


class Document:
    """Keeps its text as written, but for a name in place of a generateName."""

    def __init__(self, source: str, text: str, value: Json) -> None:
        metadata = value["metadata"]
        if "name" not in metadata:
            metadata["name"] = metadata["generateName"] + "x"
            text = re.sub(r"generateName:.*", f"name: {metadata['name']}", text, count=1)
        self.source, self.text, self.value = source, text, value
        self.part = source.partition("/")[0]
        self.api_version: str = value["apiVersion"]
        self.kind: str = value["kind"]
        self.name = str(metadata["name"])
        self.namespace = str(metadata.get("namespace") or "default")
        # kubectl parses a whole OpenAPI document for each object that it validates.
        self.validated = True

    def __str__(self) -> str:
        return f"{self.source}: {self.kind} {self.name}"

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.api_version.rpartition("/")[0], self.kind, self.name

    def rename(self, name: str) -> None:
        node = child(child(yaml.SafeLoader(self.text).get_single_node(), "metadata"), "name")
        start, end = node.start_mark.index, node.end_mark.index
        self.name, self.text = name, self.text[:start] + json.dumps(name) + self.text[end:]


def parse(source: str, text: str) -> list[Document]:
    """Nothing for a template, or for what is no Kubernetes object."""
    try:
        value = yaml.load(text, Loader)
        if value["kind"].endswith("List") and "items" in value:
            return [Document(source, json.dumps(item), item) for item in value["items"]]
        return [Document(source, text, value)]
    except (yaml.YAMLError, KeyError, TypeError):
        return []


def documents_of(project: Path) -> Iterator[Document]:
    for part in PARTS:
        for file in sorted((project / part).glob("*.y*ml")):
            for text in SEPARATOR.split(file.read_text() + "\n"):
                yield from parse(f"{part}/{file.name}", text)


def read_project(project: Path) -> list[Document]:
    """A name that is used again gets a suffix, where the kind allows one."""
    documents = list(documents_of(project))
    uses: Counter[tuple[str, ...]] = Counter()
    for each in documents:
        kind = each.api_version, each.kind
        uses.update([each.identity, kind])
        each.validated = uses[kind] == 1 or each.kind == CRD or each.part == "invalid"
        if uses[each.identity] > 1 and each.kind not in ("Namespace", "APIService", CRD):
            each.rename(f"{each.name}-n{uses[each.identity]}")
    return documents
