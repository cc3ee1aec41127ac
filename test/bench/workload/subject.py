# SPDX-License-Identifier: Apache-2.0
"""A server under measurement, with its etcd if it has one."""

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from harness import PATIENCE, ApiServer, Cluster, Etcd, Keelson, new_store
from kube import KubeApiServer, require_real_server, signing_key

REAL = "kube-apiserver"


class Subject(NamedTuple):
    server: ApiServer
    pids: list[int]
    seconds_to_ready: float

    def cpu_seconds(self) -> float:
        rows = (Path(f"/proc/{p}/stat").read_text().rpartition(")")[2].split() for p in self.pids)
        return sum(int(row[11]) + int(row[12]) for row in rows) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, key: str) -> float:
        text = "".join(Path(f"/proc/{pid}/status").read_text() for pid in self.pids)
        return sum(map(int, re.findall(rf"^{key}:\s+(\d+)", text, re.MULTILINE))) / 1024


def start_real(cluster: Cluster) -> tuple[ApiServer, float]:
    # Neither is the server's work, so both are done off the clock.
    require_real_server()
    signing_key(cluster)
    began = time.monotonic()
    server = KubeApiServer(cluster, Etcd(cluster).start())
    server.wait_until_ready()
    return server, time.monotonic() - began


def time_of_appearance(path: Path) -> float:
    """Looks more often than `wait_for`, whose pause is as long as keelson's start."""
    deadline = time.monotonic() + PATIENCE
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.001)
    return time.monotonic()


def start_keelson(cluster: Cluster, store: str, program: Path) -> tuple[ApiServer, float]:
    """It writes its kubeconfig when it is ready."""
    kubeconfig = cluster.directory / "kubeconfig"
    with ThreadPoolExecutor(1) as pool:
        ready = pool.submit(time_of_appearance, kubeconfig)
        began = time.monotonic()
        storage = new_store(cluster, store)
        server = Keelson(cluster, storage, f"--kubeconfig={kubeconfig}", program=program)
        server.wait_until_ready()
        return server, ready.result() - began


def start(cluster: Cluster, name: str) -> Subject:
    """`name` is REAL, or STORE:PROGRAM."""
    if name == REAL:
        server, seconds = start_real(cluster)
    else:
        store, _, program = name.partition(":")
        server, seconds = start_keelson(cluster, store, Path(program).resolve())
    return Subject(server, [process.pid for process in cluster.processes], seconds)
