# SPDX-License-Identifier: Apache-2.0
"""Random changes to an object: mostly plausible values, and now and then an odd one."""

import contextlib
import copy
import json
import random
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from exploring.fields import Field, Structs
from harness import Json

GIVEN_TIMES = ["2025-01-02T03:04:05Z", "2020-01-01T00:00:00Z"]
GIVEN_MICRO_TIMES = ["2025-01-02T03:04:05.000001Z"]
BY_TYPE: dict[str, Sequence[Any]] = {
    "boolean": [True, False],
    "int32": [0, 1, 1, 2, 5, 30, 80, 101, 8080, 70000, -1, 2147483647],
    "int64": [0, 1, 1, 30, 600, 1000, 4000, -1, 2147483648],
    "double": [0, 1.5],
    "byte": ["dg==", ""],
    "array": [["a"]],
    "IntOrString": [0, 1, 80, -1, 70000, "http", "25%", "0%", "150%", "", "A_b"],
    "Quantity": ["1", "2", "0", "100m", "1.5Gi", "1Mi", "-1", "0.0001"],
    "Time": GIVEN_TIMES,
    "MicroTime": GIVEN_MICRO_TIMES,
    "RawExtension": [{"a": 1}, {}],
}
TEXT_BY_NAME = {
    r"(?i)cidr|except|SourceRanges": [
        "192.0.2.0/24",
        "192.0.2.128/25",
        "192.0.2.1/24",
        "2001:db8::/64",
    ],
    r"^ips?$|IPs?$|^address|^nameservers": [
        "192.0.2.7",
        "2001:db8::1",
        "127.0.0.1",
        "192.0.2.007",
        "None",
    ],
    r"(?i)path|dir": ["/srv", "/data", "srv/a", "/a/../b"],
    r"^status$": ["True", "False", "Unknown"],
    r"^operator$": ["In", "NotIn", "Exists", "Equal", "Gt"],
    r"^apiVersions?$": ["v1", "apps/v1"],
    r"^kind$": ["Pod", "User", "Group", "ServiceAccount"],
    r"(?i)^host|driver|signer": ["example.com", "*.example.com"],
    r"(?i)expression": ["true", "1", "object.x ==", "'a'"],
    r"^reason$|^type$": ["Ready", "Complete", "Failed", "Approved"],
    r"": ["a", "app", "data", "http"],
}
ODD_TEXT = ["", "", "Not_A.Name", "a b", " a", "a/b/c", "../up", "*", "é", "0", "example.com/x"]
ODD_TEXT += ["x" * 64, "x" * 300]
MAP_KEYS = ["a", "app", "cpu", "memory", "storage", "example.com/x", "hugepages-2Mi"]
MAP_KEYS += ["kubernetes.io/x", "a b", ""]


class Change(NamedTuple):
    path: list[str | int]
    value: Any  # None removes the field.

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.path))} = {json.dumps(self.value)[:400]}"


def changed(value: Json, changes: Sequence[Change]) -> Json:
    result = copy.deepcopy(value)
    for path, new in changes:
        place: Any = result
        # An earlier change may have taken the place away.
        with contextlib.suppress(AttributeError, LookupError, TypeError):
            for step in path[:-1]:
                place = place[step] if isinstance(step, int) else place.setdefault(step, {})
            place[path[-1]] = copy.deepcopy(new)
    return result


class Changer:
    def __init__(self, structs: Structs, rng: random.Random) -> None:
        self._structs, self._rng = structs, rng

    def change(self, fields: Sequence[Field], value: Json) -> Change:
        """Changes one of `fields` in `value`, or something inside it. Those that are set lead."""
        weights = [
            (4 if field.name in value else 1) * (0.2 if field.name == "metadata" else 1)
            for field in fields
        ]
        field = self._rng.choices(fields, weights)[0]
        old = value.get(field.name)
        if self._rng.random() < 0.85 and (inner := self._change_inside(field, old)):
            return Change([field.name, *inner.path], inner.value)
        removes = old is not None and self._rng.random() < 0.25
        return Change([field.name], None if removes else self._whole(field, 0))

    def _change_inside(self, field: Field, old: Any) -> Change | None:
        fields = self._structs.fields(field.type)
        if fields and field.shape == "list" and old:
            inner = self.change(fields, old[0])
            return Change([0, *inner.path], inner.value)
        if fields and field.shape == "one" and (old or field.always_present):
            return self.change(fields, old or {})
        return None

    def _whole(self, field: Field, depth: int) -> Any:
        size = range(self._rng.choice([0, 1, 1, 1, 1, 2]))
        if field.shape == "list":
            return [self._item(field, depth) for _ in size]
        if field.shape == "map":
            return {self._rng.choice(MAP_KEYS): self._item(field, depth) for _ in size}
        return self._item(field, depth)

    def _item(self, field: Field, depth: int) -> Any:
        if field.type == "string":
            return self._text(field)
        if samples := BY_TYPE.get(field.type.rpartition(".")[2]):
            return self._rng.choice(samples)
        fields = self._structs.fields(field.type)
        return {
            member.name: self._whole(member, depth + 1)
            for member in fields
            if (member.required and self._rng.random() < 0.95)
            or (depth < 3 and self._rng.random() < 1.5 / len(fields))
        }

    def _text(self, field: Field) -> str:
        by_name = (texts for name, texts in TEXT_BY_NAME.items() if re.search(name, field.name))
        likely = list(field.enum) or next(by_name)
        return self._rng.choice(likely if self._rng.random() < 0.8 else ODD_TEXT)
