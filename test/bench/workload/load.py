# SPDX-License-Identifier: Apache-2.0
"""Ways to load a server with requests. A reply that is not 2xx fails the run."""

import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable

from harness import ApiServer, Json, at_once, expect_equal, named

LIST_ROUNDS = 7


def new_namespace(server: ApiServer, name: str) -> str:
    """Returns the path of its pods."""
    server.must("POST", "/api/v1/namespaces", named(name))
    return f"/api/v1/namespaces/{name}/pods"


def fill(
    server: ApiServer, path: str, make: Callable[[int], Json], count: int, writers: int = 8
) -> None:
    def write(first: int) -> None:
        for index in range(first, count, writers):
            body = json.dumps(make(index)).encode()
            reply = server.transact("POST", path, body, {"Content-Type": "application/json"})
            expect_equal(reply.code, 201, f"POST {path}: {reply.text[:300]}")

    server.hang_up()
    at_once(writers, write)


def list_milliseconds(server: ApiServer, path: str, count: int) -> float:
    times = []
    for _ in range(LIST_ROUNDS):
        began = time.perf_counter()
        reply = server.transact("GET", path, None, {})
        times.append((time.perf_counter() - began) * 1000)
        expect_equal(reply.code, 200, f"GET {path}")
    expect_equal(len(reply.json()["items"]), count, f"the length of {path}")
    return statistics.median(times)


class Wrk:
    """Each method gives requests per second, on 32 connections."""

    def __init__(self, server: ApiServer, seconds: int) -> None:
        self._server, self._seconds = server, seconds

    def gets(self, path: str, count: int) -> float:
        return self._run(f'"GET", "{path}/web-" .. math.random(0, {count - 1})')

    def patches(self, path: str, count: int, patch: str) -> float:
        """The @ in `patch` is a number that grows."""
        request = f'"PATCH", "{path}/web-" .. n % {count}, nil, {numbered(patch)}'
        return self._run(request, "application/merge-patch+json")

    def creates(self, path: str, value: Json) -> float:
        body = json.dumps(value | {"metadata": value["metadata"] | {"name": "new-@"}})
        return self._run(f'"POST", "{path}", nil, {numbered(body)}', "application/json")

    def _run(self, request: str, media_type: str = "") -> float:
        with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
            print(f'wrk.headers["Authorization"] = "Bearer {self._server.token}"', file=script)
            if media_type:
                print(f'wrk.headers["Content-Type"] = "{media_type}"', file=script)
            print("local n = 0", file=script)
            print(f"request = function() n = n + 1 return wrk.format({request}) end", file=script)
            script.flush()
            flags = ["-t1", "-c32", f"-d{self._seconds}s", "--timeout", "30s", "-s", script.name]
            report = subprocess.check_output(["wrk", *flags, self._server.url], text=True)
        rate = re.search(r"Requests/sec:\s+([\d.]+)", report)
        if not rate or not float(rate[1]) or "Non-2xx" in report or "Socket errors" in report:
            raise AssertionError(f"requests failed under load:\n{report}")
        return float(rate[1])


def numbered(text: str) -> str:
    """In Lua, with `n` in place of the @."""
    head, tail = text.split("@")
    return f"[==[{head}]==] .. n .. [==[{tail}]==]"
