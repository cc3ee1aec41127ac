# SPDX-License-Identifier: Apache-2.0
"""Finds the causes whose message opens otherwise than the real server's."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from exploring.answers import Answers, causes
from values import UID

MAX_WORDS = 8
HAS_VALUE = re.compile(r"(Invalid|Unsupported|Duplicate) value: |Not found: |Too many: ")


class Wording(NamedTuple):
    phrase: str  # The real server's opening clause.
    cause: str
    real: str
    ours: str


def split_message(message: str) -> tuple[str, str]:
    """The reason with any bad value, and the detail that follows them."""
    start = 0
    if reason := HAS_VALUE.match(message):
        try:
            start = json.JSONDecoder().raw_decode(message, reason.end())[1]
        except ValueError:
            start = reason.end()
    rest, _, detail = message[start:].partition(": ")
    return message[:start] + rest, detail


def opening(detail: str) -> str:
    clause = re.split(r"[,;:.] | \(|\n", detail)[0]
    return " ".join(clause.split(" ")[:MAX_WORDS])


def missing_phrase(real: str, ours: list[str]) -> str | None:
    head, detail = split_message(real)
    phrase = opening(detail)
    alike = [split_message(each)[0] for each in ours if split_message(each)[1].startswith(phrase)]
    if not alike:
        return phrase
    return None if head in alike else f"the value before: {phrase}"


def other_wordings(answers: Answers) -> Iterator[Wording]:
    """Of the causes that both servers give."""
    for cause, real in causes(answers.real):
        ours = [UID.sub("<uid>", text) for each, text in causes(answers.ours) if each == cause]
        if ours and (phrase := missing_phrase(UID.sub("<uid>", real), ours)):
            yield Wording(phrase, cause, real, ours[0])
