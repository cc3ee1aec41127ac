# SPDX-License-Identifier: Apache-2.0
"""Sorts what the probes of one seed found, and prints the shortest example of each sort."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, TypeVar

from exploring.answers import Answers
from exploring.phrases import Wording, other_wordings
from exploring.probes import Probe, shrunk
from harness import Reply

T = TypeVar("T")


def most_frequent(groups: Mapping[Any, list[T]], count: int) -> list[list[T]]:
    return sorted(groups.values(), key=len, reverse=True)[:count]


def words_of(reply: Reply) -> str:
    refusal = "" if 200 <= reply.code < 300 else reply.json().get("message", "")
    return (refusal or "; ".join(reply.warnings))[:300]


class Findings:
    def __init__(self) -> None:
        self.sent = self.accepted = self.false_accepts = 0
        self.by_kind: Counter[str] = Counter()
        self._differing: dict[object, list[tuple[Probe, Answers]]] = defaultdict(list)
        self._wordings: dict[str, list[tuple[str, Wording]]] = defaultdict(list)

    def try_probe(self, probe: Probe) -> None:
        answers = probe.send()
        self.sent += 1
        self.accepted += 200 <= answers.real.code < 300
        for wording in other_wordings(answers):
            sort = re.sub(r'"[^"]*"|\d+', "_", wording.phrase)
            self._wordings[sort].append((probe.kind.kind, wording))
        if answers.difference():
            self.false_accepts += answers.is_false_accept()
            self._add_difference(*shrunk(probe, answers))

    def _add_difference(self, probe: Probe, answers: Answers) -> None:
        difference = answers.difference()
        assert difference
        place = re.sub(r"\[[^]]*\]", "[]", difference.path)
        sort = (probe.kind.title, place, answers.real.code, answers.ours.code)
        self._differing[sort].append((probe, answers))
        self.by_kind[probe.kind.kind] += 1

    def print_differences(self, count: int) -> None:
        for group in most_frequent(self._differing, count):
            probe, answers = min(group, key=lambda each: len(str(each[0])))
            print(f"{len(group)}x {probe}\n    {answers.difference()}")
            for who, reply in answers._asdict().items():
                if words := words_of(reply):
                    print(f"    {who}: {words}")
        if self.by_kind:
            print("by kind:", ", ".join(f"{kind} {n}" for kind, n in self.by_kind.most_common()))

    def print_wordings(self, count: int) -> None:
        for group in most_frequent(self._wordings, count):
            kind, wording = min(group, key=lambda each: len(each[1].real))
            print(f"{len(group)}x {wording.phrase!r}, as in {kind} {wording.cause}")
            print(f"    real: {wording.real[:300]}\n    ours: {wording.ours[:300]}")
        causes = sum(map(len, self._wordings.values()))
        print(f"{causes} causes open otherwise, in {len(self._wordings)} ways")

    def summary(self) -> str:
        return (
            f"{self.by_kind.total()} of {self.sent} writes differ, {self.false_accepts} of them"
            f" accepted by keelson alone; the real server accepted {self.accepted}"
        )
