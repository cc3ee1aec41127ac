#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""The comparisons find nothing between two equal servers, and find each doctored reply.

A second keelson takes the real server's place, so this needs no other program.
"""

import contextlib
import io
import json
import random
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from command import Pair, run_checks
from everyday.shell import Shell
from exploring.answers import NO_ANSWER, Answers
from exploring.findings import Findings
from exploring.phrases import other_wordings
from exploring.probes import Kind, random_probe
from expressions.results import results
from harness import ApiServer, Cluster, Json, Keelson, Reply, Skip, expect_equal, named, run
from replaying.conversation import play
from replaying.suites import Case, read_cases
from replaying.transcripts import problems
from replaying.webhook import serving_webhook

MAPS = "/api/v1/namespaces/${ns}/configmaps"
STEPS: list[Json] = [
    {"do": f"POST {MAPS}", "body": named("a", data={"k": "v"})},
    {"do": f"GET {MAPS}/a"},
    {"do": f"POST {MAPS}", "body": named("A"), "says": ["is invalid"]},
]


def unchanged(_: str, reply: Reply) -> Reply:
    return reply


class Doctored(Keelson):
    """Its replies pass through `doctor`, which also gets the method."""

    doctor: Callable[[str, Reply], Reply] = staticmethod(unchanged)

    def transact(
        self, method: str, path: str, body: bytes | None, headers: Mapping[str, str | None]
    ) -> Reply:
        return self.doctor(method, super().transact(method, path, body, headers))


class World(NamedTuple):
    cluster: Cluster
    real: ApiServer
    ours: Doctored


def set_up(cluster: Cluster) -> World:
    world = World(cluster, Keelson(cluster, None), Doctored(cluster, None))
    world.real.wait_until_ready()
    world.ours.wait_until_ready()
    return world


@contextlib.contextmanager
def replacing(server: Doctored, old: str, new: str, only: str = "") -> Iterator[None]:
    def doctor(method: str, reply: Reply) -> Reply:
        text = reply.text.replace(old, new) if only in ("", method) else reply.text
        return Reply(reply.code, text, reply.warnings)

    server.doctor = doctor
    try:
        yield
    finally:
        server.doctor = unchanged


def replayed(world: World, name: str, steps: list[Json]) -> list[str]:
    case = Case("test", {"name": name, "steps": steps})
    with serving_webhook(world.cluster.directory) as webhook:
        return problems(case, play(world.real, webhook, case), play(world.ours, webhook, case))


def replay_finds_a_doctored_reply_at_its_step(world: World) -> None:
    expect_equal(replayed(world, "equal", STEPS), [], "between equal servers")
    for old, new, method, step in [
        ('"k":"v"', '"k":"w"', "", "step 1"),
        ('"resourceVersion":"', '"resourceVersion":"9', "GET", "step 2"),
        ("FieldValueInvalid", "FieldValueRequired", "", "step 3"),
        ("is invalid", "is no good", "", "step 3"),
    ]:
        with replacing(world.ours, old, new, method):
            found = replayed(world, new, STEPS)
        expect_equal([line[:6] for line in found[:1]], [step], f"with {new} for {old}")


def replay_leaves_the_rest_of_a_message_free(world: World) -> None:
    with replacing(world.ours, '"message":"', '"message":"Alas, '):
        expect_equal(replayed(world, "reworded", STEPS), [], "the problems")


def replay_fails_a_case_that_goes_wrong_on_both_servers(world: World) -> None:
    steps: list[Json] = [{"do": "GET /version", "says": ["never"]}, {"do": "GET /${typo.name}"}]
    for step in steps:
        expect_equal(len(replayed(world, str(step), [step])), 3, "the step, and both errors")


def every_suite_is_well_formed_and_a_bad_one_is_named(world: World) -> None:
    expect_equal(bool(read_cases([Path(__file__).with_name("cases")])), True, "there are cases")
    file = world.cluster.directory / "bad.json"
    file.write_text(json.dumps({"cases": [{"name": "a", "steps": [{"do": "GET /", "onyl": []}]}]}))
    try:
        read_cases([file])
    except ValueError as error:
        expect_equal(str(error).startswith(f"{file}: unknown key 'onyl'"), True, str(error))
    else:
        raise AssertionError("a mistyped key was taken")


def explored(kind: Kind) -> Findings:
    findings = Findings()
    for index in range(60):
        findings.try_probe(random_probe([kind], random.Random(index)))
    return findings


def explore_finds_a_doctored_default(world: World) -> None:
    kind = Kind("v1 Pod", Pair(world.real, world.ours), "")
    equal = explored(kind)
    expect_equal((equal.by_kind.total(), 0 < equal.accepted < equal.sent), (0, True), "if equal")
    with replacing(world.ours, "ClusterFirst", "Default"):
        expect_equal(explored(kind).by_kind.total() > 0, True, "with another DNS policy")


def refusal(message: str, field: str = "spec") -> Reply:
    causes = [{"field": field, "reason": "FieldValueInvalid", "message": message}]
    return Reply(422, json.dumps({"details": {"causes": causes}}), [])


def explore_tells_the_sorts_of_difference_apart(_: World) -> None:
    taken = Reply(201, json.dumps(named("a")), [])
    for real, ours, differs, falsely in [
        (refusal("a"), refusal("b"), False, False),
        (refusal("a"), refusal("a", "status"), True, False),
        (refusal("a"), taken, True, True),
        (taken, refusal("a"), True, False),
        (taken, Reply(201, taken.text, ["a warning"]), True, False),
        (Reply(500, "", []), refusal("a"), False, False),
        (Reply(NO_ANSWER, "", []), Reply(NO_ANSWER, "", []), True, False),
    ]:
        answers = Answers(real, ours)
        got = bool(answers.difference()), answers.is_false_accept()
        expect_equal(got, (differs, falsely), str(answers))


def explore_compares_the_value_and_the_opening_clause_of_a_cause(_: World) -> None:
    real = refusal('Invalid value: "a: b": must be a label, which is this (e.g. that)')
    for ours, phrases in {
        'Invalid value: "a: b": must be a label of letters': [],
        'Invalid value: "a: b": is no label': ["must be a label"],
        'Invalid value: ["a: b"]: must be a label': ["the value before: must be a label"],
    }.items():
        found = other_wordings(Answers(real, refusal(ours)))
        expect_equal([each.phrase for each in found], phrases, ours)


def explore_cel_reads_values_errors_and_refusals(world: World) -> None:
    expressions = ["self.i + 1", "self.i / 0", "self.i + 'a'"]
    expect_equal(results(world.real, expressions), ["[8]", "error", "refused"], "the results")


def clients_wants_both_success_and_the_pattern(world: World) -> None:
    shell = Shell(world.cluster, world.real)
    with contextlib.redirect_stdout(io.StringIO()):
        for command in "echo yes", "echo no", "echo yes; false":
            shell.check("a check", "^yes$", command)
    expect_equal(shell.verdicts, [True, False, False], "the verdicts")


def a_command_fails_unless_it_checks_something_or_says_that_it_skips(_: World) -> None:
    def raising(error: Exception) -> list[bool]:
        raise error

    lists: list[list[bool]] = [[True], [True, False], []]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        statuses = [run_checks(lambda _: verdicts) for verdicts in lists]
        statuses += [run_checks(lambda _: raising(each)) for each in (OSError(), Skip("no peer"))]
    expect_equal(statuses, [0, 1, 1, 1, 0], "the exit statuses")
    expect_equal(printed.getvalue().count("SKIPPED: "), 1, "the lines that say so")


CASES = [
    replay_finds_a_doctored_reply_at_its_step,
    replay_leaves_the_rest_of_a_message_free,
    replay_fails_a_case_that_goes_wrong_on_both_servers,
    every_suite_is_well_formed_and_a_bad_one_is_named,
    explore_finds_a_doctored_default,
    explore_tells_the_sorts_of_difference_apart,
    explore_compares_the_value_and_the_opening_clause_of_a_cause,
    explore_cel_reads_values_errors_and_refusals,
    clients_wants_both_success_and_the_pattern,
    a_command_fails_unless_it_checks_something_or_says_that_it_skips,
]

if __name__ == "__main__":
    sys.exit(run([], set_up, CASES))
