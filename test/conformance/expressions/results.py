# SPDX-License-Identifier: Apache-2.0
"""Has a server evaluate expressions, each as the messageExpression of a CRD's rule that fails."""

import re
import secrets
from collections.abc import Mapping, Sequence

from expressions.grammar import FIELDS
from harness import CRDS, ApiServer, Json, named, wait_for

REFUSED, ERROR, NOT_EVALUATED = "refused", "error", "not evaluated"


def rule(number: int, expression: str) -> Json:
    printed = f"'#{number}#%s'.format([[{expression}\n]])"
    return {"rule": "false", "message": f"#{number}#{ERROR}", "messageExpression": printed}


def definition(group: str, expressions: Mapping[int, str]) -> Json:
    spec = {
        "type": "object",
        "properties": {name: schema for name, (schema, _) in FIELDS.items()},
        "x-kubernetes-validations": [rule(*each) for each in expressions.items()],
    }
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    version = {"name": "v1", "served": True, "storage": True, "schema": schema}
    names = {"plural": "probes", "kind": "Probe"}
    return named(
        f"probes.{group}",
        spec={"group": group, "scope": "Cluster", "names": names, "versions": [version]},
    )


def causes(status: Json) -> list[Json]:
    return list(status.get("details", {}).get("causes", []))


def blamed_rules(status: Json) -> set[int]:
    """Without those that only add to a total that is too high."""
    own = (cause for cause in causes(status) if "contributed to" not in cause.get("message", ""))
    places = (re.search(r"validations\[(\d+)\]", cause.get("field", "")) for cause in own)
    return {int(place[1]) for place in places if place}


def install(server: ApiServer, group: str, expressions: dict[int, str]) -> dict[int, str] | None:
    """Returns those that the server takes, or None if it refuses them only together."""
    while True:
        code, status = server.request("POST", CRDS, definition(group, expressions))
        if code == 201:
            return expressions
        if not (blamed := blamed_rules(status)):
            return None
        expressions = dict(e for at, e in enumerate(expressions.items()) if at not in blamed)


def printed_values(server: ApiServer, group: str) -> dict[int, str]:
    spec = {name: value for name, (_, value) in FIELDS.items() if value is not None}
    probe = named("p", apiVersion=f"{group}/v1", kind="Probe", spec=spec)
    path = f"/apis/{group}/v1/probes"
    wait_for(path, lambda: server.code(path) == 200)
    _, status = server.request("POST", f"{path}?dryRun=All", probe)
    printed = (re.search(r"#(\d+)#(.*)", cause["message"], re.DOTALL) for cause in causes(status))
    return {int(each[1]): each[2] for each in printed if each}


def results(server: ApiServer, expressions: Sequence[str]) -> list[str]:
    """For each: REFUSED by syntax, type or estimated cost; ERROR; or its value."""
    group = f"x{secrets.token_hex(4)}.example.com"
    kept = install(server, group, dict(enumerate(expressions)))
    if kept is None:
        if not (half := len(expressions) // 2):
            return [REFUSED]
        return results(server, expressions[:half]) + results(server, expressions[half:])
    values = printed_values(server, group)
    server.must("DELETE", f"{CRDS}/probes.{group}")
    numbers = range(len(expressions))
    return [values.get(n, NOT_EVALUATED) if n in kept else REFUSED for n in numbers]
