# SPDX-License-Identifier: Apache-2.0
"""Compares what two servers made of a project, aspect by aspect."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from applying.observation import Fate, Observation
from harness import Json, Reply
from values import TIME, UID, Difference, differences

AGE = re.compile(r"(\d+[smh]){1,2}")
LEFT_OUT = {"resourceVersion", "managedFields"}
ALLOCATED = {"nodePort", "healthCheckNodePort", "clusterIP", "clusterIPs"}


class Finding(NamedTuple):
    aspect: str
    subject: str
    difference: Difference


def plain(value: Any, key: str = "", in_status: bool = False) -> Any:
    """Without what a server makes up, and without the words of a status."""
    if isinstance(value, dict):
        kept = {k: v for k, v in value.items() if k not in LEFT_OUT}
        return {k: plain(v, k, in_status or k == "status") for k, v in kept.items()}
    if isinstance(value, list):
        if in_status and key == "conditions":  # kube-apiserver's controllers race to add them.
            value = sorted(value, key=lambda condition: str(condition.get("type")))
        return [plain(item, key, in_status) for item in value]
    if (key in ALLOCATED and value != "None") or (in_status and key == "message"):
        return "<masked>"
    return UID.sub("<uid>", TIME.sub("<time>", value)) if isinstance(value, str) else value


def managers(stored: Json) -> Json:
    entries = stored["metadata"].get("managedFields", [])
    return {f"{e['manager']}/{e['operation']}/{e.get('subresource')}": plain(e) for e in entries}


def refusal(reply: Reply) -> Json:
    causes = reply.json().get("details", {}).get("causes", []) if reply.code >= 300 else []
    places = {f"{cause.get('field')} {cause.get('reason')}" for cause in causes}
    return {"code": reply.code, "causes": sorted(places)}


def plain_cell(column: Json, cell: Any) -> Any:
    is_age = column["type"] == "date" or column["name"] in ("Age", "Duration")
    if is_age and AGE.fullmatch(str(cell)):
        return "<age>"
    if column["name"] in ("Cluster-IP", "Port(s)"):
        return re.sub(r"^[\d.]+$|:\d+", "<allocated>", str(cell))
    return plain(cell)


def aspects(fate: Fate) -> Json:
    """Those that the document got far enough to have."""
    found: Json = {}
    if fate.dry_run:
        found |= {"causes": refusal(fate.dry_run), "warning": bool(fate.dry_run.warnings)}
    if fate.stored:
        found |= {"object": plain(fate.stored), "managedFields": managers(fate.stored)}
        found["reapply"] = fate.reapply
    if fate.table:
        columns, cells = fate.table["columnDefinitions"], fate.table["rows"][0]["cells"]
        found["columns"] = [[c["name"], c["type"], c["format"], c["priority"]] for c in columns]
        found["cells"] = {c["name"]: plain_cell(c, cell) for c, cell in zip(columns, cells)}
    return found


def fate_findings(subject: str, real: Fate, ours: Fate) -> Iterator[Finding]:
    if bool(real.stored) != bool(ours.stored):
        verdicts = ("stored" if each.stored else f"refused: {each.error}" for each in (real, ours))
        yield Finding("accepted", subject, Difference("", *verdicts))
        return
    expected, got = aspects(real), aspects(ours)
    # kube-apiserver raises some versions though nothing changed, which need not be copied.
    if (real.reapply, ours.reapply) == ("wrote", "kept"):
        got["reapply"] = "wrote"
    for aspect in expected:
        for difference in differences(expected[aspect], got.get(aspect)):
            yield Finding(aspect, subject, difference)


def line_difference(real: list[str], ours: list[str]) -> Difference:
    left, right = Counter(real), Counter(ours)
    return Difference("the lines that the other lacks", list(left - right), list(right - left))


def is_own_description(schema: str, path: str) -> bool:
    """Of a list, or of a field that every kind has: a server writes those itself."""
    place = r"" if schema.endswith("List") else r"properties\.(apiVersion|kind|metadata)\."
    return bool(re.search(f"{place}description$", path))


def findings(real: Observation, ours: Observation) -> Iterator[Finding]:
    for (document, expected), (_, got) in zip(real.fates, ours.fates, strict=True):
        yield from fate_findings(str(document), expected, got)
    for kind, lines in real.explained.items():
        if lines != (other := ours.explained.get(kind, [])):
            yield Finding("explain", kind, line_difference(lines, other))
    for name in real.schemas | ours.schemas:
        for difference in differences(real.schemas.get(name), ours.schemas.get(name)):
            if not is_own_description(name, difference.path):
                yield Finding("openapi", name, difference)
