# SPDX-License-Identifier: Apache-2.0
"""JSON values: finding a place in one, filling in its references, and comparing two."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

ABSENT = "<absent>"
TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z")
UID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
REFERENCE = re.compile(r"\$\{([\w.]+)\}")


class Difference(NamedTuple):
    path: str
    real: Any
    ours: Any

    def __str__(self) -> str:
        real, ours = json.dumps(self.real)[:300], json.dumps(self.ours)[:300]
        return f"{self.path or 'the whole'}: expected {real}, got {ours}"


def differences(real: Any, ours: Any, path: str = "") -> Iterator[Difference]:
    """In the order of `real`. Unlike ==, this tells true from 1."""
    if isinstance(real, dict) and isinstance(ours, dict):
        for key in real | ours:
            inner = f"{path}.{key}" if path else key
            yield from differences(real.get(key, ABSENT), ours.get(key, ABSENT), inner)
    elif isinstance(real, list) and isinstance(ours, list) and len(real) == len(ours):
        for index, (left, right) in enumerate(zip(real, ours)):
            yield from differences(left, right, f"{path}[{index}]")
    elif real != ours or type(real) is not type(ours):
        yield Difference(path, real, ours)


def look_up(value: Any, path: Sequence[str]) -> Any:
    for part in path:
        value = value[int(part)] if isinstance(value, list) else value[part]
    return value


def substitute(value: Any, names: Mapping[str, Any]) -> Any:
    """Replaces each ${NAME} or ${NAME.path.to.field} whose NAME is known.

    A string that is a single reference takes the type of what it refers to.
    """

    def resolve(reference: re.Match[str]) -> Any:
        path = reference[1].split(".")
        return look_up(names, path) if path[0] in names else reference[0]

    if isinstance(value, str):
        whole = REFERENCE.fullmatch(value)
        return resolve(whole) if whole else REFERENCE.sub(lambda m: str(resolve(m)), value)
    if isinstance(value, list):
        return [substitute(item, names) for item in value]
    if isinstance(value, dict):
        return {substitute(key, names): substitute(item, names) for key, item in value.items()}
    return value


def expand(document: Mapping[str, Any], key: str) -> Any:
    """One member of a file, with what the file's `define` names written out in it."""
    names: dict[str, Any] = {}
    for name, value in document.get("define", {}).items():
        names[name] = substitute(value, names)
    return substitute(document[key], names)
