# SPDX-License-Identifier: Apache-2.0
"""Plays a case's steps on one server."""

import json
import re
import time
import urllib.parse
from collections.abc import Sequence
from http.client import HTTPException
from typing import Any

from harness import ApiServer, Json, Reply, named
from replaying.suites import Case
from replaying.webhook import Webhook
from values import ABSENT, look_up, substitute

UNTIL_SECONDS = 15
DEFAULT_HEADERS = {"User-Agent": "replay", "Accept": "application/json"}


def pick(value: Any, path: Sequence[str]) -> Any:
    """The value at a path, under its own key, so that it is normalized as it would be in place."""
    try:
        if "*" in path:
            star = path.index("*")
            return [pick(item, path[star + 1 :]) for item in look_up(value, path[:star])]
        return {path[-1]: look_up(value, path)} if path else value
    except (LookupError, TypeError, ValueError):
        return ABSENT


def parsed_body(reply: Reply, path: str) -> Any:
    is_watch = reply.code == 200 and re.search(r"[?&]watch=|/watch/", path)
    try:
        if is_watch:
            return [json.loads(line) for line in reply.text.splitlines()]
        return json.loads(reply.text)
    except ValueError:
        return reply.text


def send(server: ApiServer, step: Json) -> Json:
    method, path = step["do"].split(" ", 1)
    text = json.dumps(step["body"]) if "body" in step else step.get("raw")
    media_type = step.get("type", None if text is None else "application/json")
    headers = DEFAULT_HEADERS | {"Content-Type": media_type} | step.get("headers", {})
    target = urllib.parse.quote(path, safe="/?&=%:,+")
    reply = server.transact(method, target, None if text is None else text.encode(), headers)
    result = {"code": reply.code, "body": parsed_body(reply, path)}
    return result | {"warnings": reply.warnings} if reply.warnings else result


def send_until(server: ApiServer, step: Json) -> Json:
    deadline = time.monotonic() + UNTIL_SECONDS
    result = send(server, step)
    while result["code"] != step.get("until", result["code"]):
        if time.monotonic() > deadline:
            raise ValueError(f"the code is still {result['code']}, not {step['until']}")
        time.sleep(0.05)
        result = send(server, step)
    return result


def take_calls(calls: list[Json]) -> Json:
    taken = sorted(calls, key=lambda call: str(call["hook"]))
    calls.clear()
    return {"code": 200, "body": taken}


def unsaid(result: Json, phrases: Sequence[str]) -> list[str]:
    message = result["body"].get("message", "") if isinstance(result["body"], dict) else ""
    said = " ".join([*result.get("warnings", []), message])
    return [f"{phrase!r} is not in {said[:300]!r}" for phrase in phrases if phrase not in said]


def narrowed(result: Json, only: Sequence[str] | None) -> Json:
    if only == []:
        return {"code": result["code"]}
    if only is None or result["code"] >= 300:
        return result
    return result | {"body": {path: pick(result["body"], path.split(".")) for path in only}}


def play_step(server: ApiServer, step: Json, names: Json) -> Json:
    step = substitute(step, names)
    if unknown := re.search(r"\$\{[\w.]+\}", json.dumps(step)):
        raise ValueError(f"nothing is saved or defined as {unknown[0]}")
    result = take_calls(names["calls"]) if step["do"] == "CALLS" else send_until(server, step)
    if "save" in step:
        names[step["save"]] = result["body"]
    if missing := unsaid(result, step.get("says", [])):
        raise ValueError(missing[0])
    return narrowed(result, step.get("only"))


def play(server: ApiServer, webhook: Webhook, case: Case) -> list[Json]:
    """One result a step. The last has only an `error` if its step did not do what it says."""
    names: Json = {"id": case.id, "ns": case.id}
    names |= webhook.open_case(case.id, substitute(case.text.get("hooks", {}), names))
    server.must("POST", "/api/v1/namespaces", named(case.id), DEFAULT_HEADERS)
    results = []
    for step in case.text["steps"]:
        try:
            results.append(play_step(server, step, names))
        except ValueError as error:
            return [*results, {"error": str(error)}]
        except (OSError, HTTPException, LookupError, TypeError) as error:
            return [*results, {"error": repr(error)}]
    return results
