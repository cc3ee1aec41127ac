# SPDX-License-Identifier: Apache-2.0
"""The workload's steps in their order, each with the name of its figure."""

import time
from collections.abc import Iterator

from harness import CRDS
from workload import watches
from workload.load import Wrk, fill, list_milliseconds, new_namespace
from workload.objects import SITES, pod, site, site_definition
from workload.subject import Subject

Figures = dict[str, float]


def ratio(row: str, figures: Figures, base: Figures) -> float:
    """Above 1 is better than `base`. A figure too small to be measured has no ratio."""
    more, less = (figures[row], base[row]) if row.endswith("per s") else (base[row], figures[row])
    return more / less if more and less else float("nan")


class Workload:
    def __init__(self, subject: Subject, seconds: int, pods: int) -> None:
        """The numbers of events and of custom objects follow that of `pods`."""
        self._subject, self._server, self._pods = subject, subject.server, pods
        self._wrk = Wrk(subject.server, seconds)

    def figures(self) -> Figures:
        return dict([*self._start(), *self._pod_steps(), *self._busy_watch(), *self._sites()])

    def _start(self) -> Iterator[tuple[str, float]]:
        yield "start to ready, ms", self._subject.seconds_to_ready * 1000
        yield "idle memory, MB", self._subject.megabytes("VmRSS")

    def _pod_steps(self) -> Iterator[tuple[str, float]]:
        subject, server, count = self._subject, self._server, self._pods
        path = new_namespace(server, "bench-read")
        fill(server, path, pod, count)
        yield "get pod, per s", self._wrk.gets(path, count)
        cached = f"{path}?resourceVersion=0"  # Lets kube-apiserver take its fastest way.
        yield f"list {count} pods, ms", list_milliseconds(server, cached, count)
        chosen = f"{cached}&labelSelector=shard%3D7"
        yield "list 1% by label, ms", list_milliseconds(server, chosen, count // 100)
        yield f"peak memory with {count} pods, MB", subject.megabytes("VmHWM")
        calm = watches.calm_microseconds(subject, watchers=100, events=count * 6 // 100)
        yield "watch, 100 watchers, CPU us per event", calm
        patch = '{"metadata":{"labels":{"turn":"@"}}}'
        yield "patch pod, per s", self._wrk.patches(path, count, patch)
        yield "create pod, per s", self._wrk.creates(new_namespace(server, "bench-write"), pod(0))

    def _busy_watch(self) -> Iterator[tuple[str, float]]:
        busy = watches.busy_microseconds(self._subject, watchers=40, events=self._pods * 4 // 5)
        yield "busy watch, 40 watchers, CPU us per event", busy

    def _sites(self) -> Iterator[tuple[str, float]]:
        count = self._pods // 5
        self._server.must("POST", CRDS, site_definition())
        time.sleep(6)  # kube-apiserver delays creates for a definition's first seconds.
        fill(self._server, SITES, site, count)
        patches = self._wrk.patches(SITES, count, '{"spec":{"turn":@}}')
        yield "custom object with rules: patch, per s", patches
        yield "custom object with rules: create, per s", self._wrk.creates(SITES, site(0))
