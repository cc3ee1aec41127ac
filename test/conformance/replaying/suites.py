# SPDX-License-Identifier: Apache-2.0
"""Reads the case files. docs/conformance.md gives their format."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from harness import Json
from values import expand

CASE_KEYS = {"name", "steps", "mask", "drop", "managedFields", "hooks"}
STEP_KEYS = {"do", "body", "raw", "type", "headers", "save", "only", "until", "says"}


class Case(NamedTuple):
    suite: str
    text: Json

    @property
    def title(self) -> str:
        return f"{self.suite}: {self.text['name']}"

    @property
    def id(self) -> str:
        """Names its namespace and its cluster-scoped objects."""
        return "c" + hashlib.sha256(self.title.encode()).hexdigest()[:9]


def check_keys(value: Json, known: set[str], required: set[str]) -> None:
    if unknown := set(value) - known:
        raise ValueError(f"unknown key {min(unknown)!r} in {json.dumps(value)[:80]}")
    if missing := {key for key in required if not value.get(key)}:
        raise ValueError(f"no {min(missing)!r} in {json.dumps(value)[:80]}")


def read_suite(file: Path) -> Iterator[Case]:
    document = json.loads(file.read_text())
    if not isinstance(document, dict) or "cases" not in document:
        raise ValueError('a suite is an object with a list of "cases"')
    for text in expand(document, "cases"):
        check_keys(text, CASE_KEYS, {"name", "steps"})
        for step in text["steps"]:
            check_keys(step, STEP_KEYS, {"do"})
        yield Case(f"{file.resolve().parent.name}/{file.stem}", text)


def read_cases(paths: Sequence[Path]) -> list[Case]:
    """Of the files, and of those under the folders. Raises ValueError, which names the file."""
    cases: dict[str, Case] = {}
    for file in (f for p in paths for f in (sorted(p.rglob("*.json")) if p.is_dir() else [p])):
        try:
            for case in read_suite(file):
                if cases.setdefault(case.title, case) is not case:
                    raise ValueError(f"{case.text['name']!r} is given twice")
        except (OSError, ValueError) as error:
            raise ValueError(f"{file}: {error}") from error
    return list(cases.values())
