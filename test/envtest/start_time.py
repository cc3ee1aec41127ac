# SPDX-License-Identifier: Apache-2.0
"""Times a server's start under envtest's flags, on an etcd that is up, and its stop.

    PYTHONPATH=test/cluster python3 test/envtest/start_time.py ASSETS/kube-apiserver
"""

import contextlib
import statistics
import tempfile
import time
from pathlib import Path

from assets import Envtest
from harness import UNREACHABLE, Cluster, expect_equal

RUNS = 7


def is_ready(plane: Envtest) -> bool:
    with contextlib.suppress(*UNREACHABLE):
        healthy = plane.nobody.code("/healthz") == 200
        return healthy and plane.admin.code("/api/v1/namespaces/default") == 200
    return False


def start_and_stop(cluster: Cluster) -> tuple[float, float]:
    plane = Envtest(cluster)
    began = time.monotonic()
    server = plane.spawn("kube-apiserver", *plane.flags("--advertise-address=192.0.2.1"))
    while not is_ready(plane):
        expect_equal(server.poll(), None, "the server's exit status")
        time.sleep(0.005)
    ready = time.monotonic()
    server.terminate()
    server.wait()
    return ready - began, time.monotonic() - ready


def run_once() -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as directory:
        with contextlib.closing(Cluster(Path(directory))) as cluster:
            return start_and_stop(cluster)


if __name__ == "__main__":
    runs = [run_once() for _ in range(RUNS)]
    start, stop = (statistics.median(run[part] for run in runs) for part in (0, 1))
    print(f"start {start * 1000:.0f} ms, stop {stop * 1000:.0f} ms: medians of {RUNS}")
