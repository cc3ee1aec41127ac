# SPDX-License-Identifier: Apache-2.0
"""The storage contract's model of concurrent histories, for clients of the API.

Clients note what they are told. etcd's own record of changes puts the writes in one order, and
settles those whose outcome nobody was told. Every note must agree with it, as the guarantees in
keelson/storage/storage.h say.
"""

import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

UNKNOWN = 0  # In place of a code: the write may or may not have happened.


class Version(NamedTuple):
    """A key from a revision on. Each write has a value of its own, and None is absence."""

    revision: int
    key: str
    value: str | None


# `floor` is the highest revision that any finished call had shown when this one began.
class Read(NamedTuple):
    floor: int
    got: Version  # Its revision is 0 if the key was missing.


class Listing(NamedTuple):
    floor: int
    revision: int
    items: frozenset[Version]


class Write(NamedTuple):
    floor: int
    key: str
    expected: int  # 0 for a creation.
    value: str | None
    code: int
    revision: int = 0  # Where the answer gives one.


class Watched(NamedTuple):
    after: int
    events: tuple[Version, ...]


@dataclass
class History:
    stored: list[Version] = field(default_factory=list)
    reads: list[Read] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    watched: list[Watched] = field(default_factory=list)


class _Model:
    def __init__(self, stored: list[Version]) -> None:
        self.stored = stored
        self.by_key: dict[str, list[Version]] = defaultdict(list)
        for version in stored:
            self.by_key[version.key].append(version)

    def since(self, key: str, revision: int) -> Iterator[Version]:
        """What a client would see of the key at that revision, and at each later one."""
        versions = self.by_key[key]
        start = bisect.bisect_right(versions, revision, key=lambda v: v.revision) - 1
        for index in range(start, len(versions)):
            present = index >= 0 and versions[index].value is not None
            yield versions[index] if present else Version(0, key, None)

    def at(self, key: str, revision: int) -> Version:
        return next(self.since(key, revision))


def _refusal(write: Write, current: Version) -> int | None:
    if current.value is None:
        return None if write.expected == 0 else 404
    return None if current.revision == write.expected else 409


def _write_faults(history: History, model: _Model) -> Iterator[str]:
    """A write is known by its value, and a deletion by the revision that it removes."""
    claims: dict[tuple[str, int, str | None], list[Write]] = defaultdict(list)
    for write in history.writes:
        if write.code == UNKNOWN or write.code < 300:
            claims[write.key, write.expected, write.value].append(write)
        elif write.code in (404, 409):
            if all(_refusal(write, v) != write.code for v in model.since(write.key, write.floor)):
                yield f"atomic: no state since its call explains {write}"
    for version in history.stored:
        before = model.at(version.key, version.revision - 1)
        possible = claims.pop((version.key, before.revision, version.value), [])
        told = [write for write in possible if write.code != UNKNOWN]
        if not possible:
            yield f"atomic: {version} followed {before}, by no write that may have succeeded"
        if len(told) > 1:
            yield f"atomic: {version} was acknowledged twice"
        for write in told:
            if write.revision not in (0, version.revision) or version.revision <= write.floor:
                yield f"ordered: {write} was stored as {version}"
    for writes in claims.values():
        yield from (f"durable: {write} is not stored" for write in writes if write.code != UNKNOWN)


def _read_faults(history: History, model: _Model) -> Iterator[str]:
    for read in history.reads:
        if read.got not in model.since(read.got.key, read.floor):
            yield f"atomic: no state since its call explains {read}"
    for listing in history.listings:
        held = {model.at(key, listing.revision) for key in list(model.by_key)}
        if listing.revision < listing.floor or listing.items != {v for v in held if v.value}:
            yield f"atomic: {listing} is not a state since its call"


def _watch_faults(history: History, model: _Model) -> Iterator[str]:
    for watch in history.watched:
        start = bisect.bisect_right(model.stored, watch.after, key=lambda v: v.revision)
        due = model.stored[start : start + len(watch.events)]
        if list(watch.events) != due:
            wrong = next((pair for pair in zip(watch.events, due) if pair[0] != pair[1]), None)
            yield f"no gap, no duplicate, resumable: after {watch.after}, (seen, due) is {wrong}"


def faults(history: History) -> list[str]:
    model = _Model(history.stored)
    checks = (_write_faults, _read_faults, _watch_faults)
    return [fault for check in checks for fault in check(history, model)]
