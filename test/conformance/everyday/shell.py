# SPDX-License-Identifier: Apache-2.0
"""Runs shell commands against one server, and checks what they print."""

import json
import os
import re
import shlex
import shutil
import subprocess
import time
from pathlib import Path

from harness import ApiServer, Cluster
from kube import start_real_controllers

COMMAND_SECONDS = 30


def quoted(value: object) -> str:
    return shlex.quote(json.dumps(value))


def applying(value: object) -> str:
    """A command."""
    return f"echo {quoted(value)} | k apply -f -"


class Shell:
    """Its commands start among the manifests of files/, and `k` is kubectl in its namespace."""

    def __init__(self, cluster: Cluster, server: ApiServer) -> None:
        self.cluster, self.namespace = cluster, "default"
        self.verdicts: list[bool] = []
        self._home = cluster.directory / f"shell-{server.process.pid}"
        shutil.copytree(Path(__file__).with_name("files"), self._home)
        self._kubeconfig = server.write_kubeconfig(self._home / "kubeconfig")
        # Nothing of the user's own settings or caches is read or changed.
        self._environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self._home),
            "KUBECONFIG": str(self._kubeconfig),
        }

    def _run(self, command: str) -> tuple[int, str]:
        script = f'k() {{ kubectl -n {self.namespace} "$@"; }}\n{command}'
        done = subprocess.run(
            ["timeout", str(COMMAND_SECONDS), "bash", "-c", script],
            cwd=self._home,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return done.returncode, done.stdout

    def prepare(self, command: str) -> None:
        status, output = self._run(command)
        if status != 0:
            raise AssertionError(f"{command} gave {status}: {output[:400]}")

    def enter(self, namespace: str) -> None:
        self.prepare(f"kubectl create namespace {namespace}")
        self.namespace = namespace

    def check(self, name: str, pattern: str, command: str, seconds: float = 0) -> None:
        """The command succeeds and prints a line that matches, at once or within `seconds`."""
        deadline = time.monotonic() + seconds
        while True:
            status, output = self._run(command)
            passes = status == 0 and bool(re.search(pattern, output, re.MULTILINE))
            if passes or time.monotonic() >= deadline:
                break
            time.sleep(0.2)
        self.verdicts.append(passes)
        if not passes:
            got = f"wanted /{pattern}/, got status {status} and: {output[:400]}"
            print(f"FAILED: {name}", command, got, sep="\n    ", flush=True)

    def eventually(self, name: str, pattern: str, command: str) -> None:
        self.check(name, pattern, command, COMMAND_SECONDS)

    def start_controllers(self) -> None:
        start_real_controllers(self.cluster, self._kubeconfig)
