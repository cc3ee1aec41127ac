# SPDX-License-Identifier: Apache-2.0
"""Compares what two servers answered in one case."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from harness import Json
from replaying.suites import Case
from values import TIME, UID, differences

OPAQUE_KEYS = {"resourceVersion", "continue"}
UNORDERED_KEYS = {"causes", "managedFields"}


def is_worded(value: Json, in_causes: bool) -> bool:
    """Whether its `message` is the server's own prose."""
    return in_causes or "reason" in value or "field" in value or value.get("kind") == "Status"


def without_wording(value: Any, in_causes: bool = False) -> Any:
    """Keeps that a message or a warning is there, and leaves its words out."""
    if isinstance(value, list):
        return [without_wording(item, in_causes) for item in value]
    if not isinstance(value, dict):
        return value
    plain = {key: without_wording(item, key == "causes") for key, item in value.items()}
    if value.get("message") and is_worded(value, in_causes):
        plain["message"] = "<words>"
    if "warnings" in value:
        plain["warnings"] = "<words>"
    return plain


def in_fixed_order(items: list[Any], key: str) -> list[Any]:
    texts = [json.dumps(item, sort_keys=True) for item in items]
    # kube-apiserver gives some causes twice.
    return [json.loads(text) for text in sorted(set(texts) if key == "causes" else texts)]


class Normalizer:
    """Hides what a server makes up. Opaque values are numbered, so that equal ones stay equal."""

    def __init__(self, case: Case) -> None:
        self._masked = set(case.text.get("mask", []))
        self._dropped = set(case.text.get("drop", []))
        if not case.text.get("managedFields"):
            self._dropped.add("managedFields")
        self._given_times = set(TIME.findall(json.dumps(case.text)))
        self._numbers: dict[str, dict[str, int]] = defaultdict(dict)

    def normal(self, value: Any, key: str = "", in_list_meta: bool = False) -> Any:
        if key in self._masked:
            return "<masked>"
        if isinstance(value, dict):
            return self._object(value, in_list_meta)
        if isinstance(value, list):
            items = [self.normal(item) for item in value]
            return in_fixed_order(items, key) if key in UNORDERED_KEYS else items
        if value and isinstance(value, str) and key in OPAQUE_KEYS:
            return f"<{key}>" if in_list_meta else self._numbered(key, value)
        return self._text(value) if isinstance(value, str) else value

    def _object(self, value: Json, in_list_meta: bool) -> Json:
        is_list = "items" in value or "rows" in value
        return {
            self._text(key): self.normal(item, key, is_list if key == "metadata" else in_list_meta)
            for key, item in sorted(value.items())
            if key not in self._dropped
        }

    def _text(self, text: str) -> str:
        text = UID.sub(lambda uid: self._numbered("uid", uid[0]), text)
        return TIME.sub(lambda time: time[0] if time[0] in self._given_times else "<time>", text)

    def _numbered(self, kind: str, value: str) -> str:
        numbers = self._numbers[kind]
        return f"<{kind} {numbers.setdefault(value, len(numbers) + 1)}>"


def problems(case: Case, real: Sequence[Json], ours: Sequence[Json]) -> list[str]:
    """Those of the first step that has any. A step that fails on both servers has one too."""
    normalizers = Normalizer(case), Normalizer(case)
    for number, (step, *results) in enumerate(zip(case.text["steps"], real, ours), 1):
        sides = zip(("kube-apiserver", "keelson"), results)
        found = [f"{who}: {result['error']}" for who, result in sides if "error" in result]
        normal = (n.normal(without_wording(result)) for n, result in zip(normalizers, results))
        if found := found or [str(each) for each in differences(*normal)]:
            return [f"step {number}, {step['do']}", *found]
    return []
