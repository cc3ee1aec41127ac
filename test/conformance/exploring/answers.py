# SPDX-License-Identifier: Apache-2.0
"""What is compared of two servers' answers to a write."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from exploring.changes import GIVEN_MICRO_TIMES, GIVEN_TIMES
from harness import Json, Reply
from values import TIME, UID, Difference, differences

MANAGER = "explore"
NO_ANSWER = 0
ALLOCATED_KEYS = {"resourceVersion", "nodePort", "healthCheckNodePort"}
GENERATED = re.compile(rf"{UID.pattern}|{TIME.pattern}|\b10\.0\.\d+\.\d+")
GIVEN_DAYS = tuple(time[:10] for time in GIVEN_TIMES + GIVEN_MICRO_TIMES)


def causes(reply: Reply) -> Iterator[tuple[str, str]]:
    """The field and reason of each cause of a refusal, and its message."""
    for cause in reply.json().get("details", {}).get("causes", []) if reply.code >= 300 else []:
        yield f"{cause.get('field')} {cause.get('reason')}", cause.get("message", "")


def without_generated(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: without_generated(v) for k, v in value.items() if k not in ALLOCATED_KEYS}
    if isinstance(value, list):
        return [without_generated(item) for item in value]
    if isinstance(value, str):
        return GENERATED.sub(lambda m: m[0] if m[0].startswith(GIVEN_DAYS) else "<made>", value)
    return value


def outcome(reply: Reply) -> Json:
    if not 200 <= reply.code < 300:
        return {"code": reply.code, "causes": {cause: "given" for cause, _ in causes(reply)}}
    body = without_generated(reply.json())
    owners = body["metadata"].get("managedFields", [])
    owned = {each["operation"]: each["fieldsV1"] for each in owners if each["manager"] == MANAGER}
    body["metadata"]["managedFields"] = owned
    return {"code": reply.code, "warned": bool(reply.warnings), "object": body}


class Answers(NamedTuple):
    real: Reply
    ours: Reply

    def difference(self) -> Difference | None:
        if self.ours.code == NO_ANSWER:
            return Difference("code", self.real.code, "no answer")
        # For bad input, kube-apiserver's 500 is its own bug.
        if self.real.code == 500 and 400 <= self.ours.code < 500:
            return None
        return next(differences(outcome(self.real), outcome(self.ours)), None)

    def is_false_accept(self) -> bool:
        return 200 <= self.ours.code < 300 <= self.real.code
