# SPDX-License-Identifier: Apache-2.0
"""Three members of etcd, each in a network namespace of its own, and what can befall them.

For a script that is in a namespace of its own too, where the bridge between them is.
"""

import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator, Sequence

from harness import Cluster, Etcd, EtcdMember, Skip, wait_for


def ip(words: str, launcher: Sequence[str] = ()) -> None:
    done = subprocess.run([*launcher, "ip", *words.split()], capture_output=True, text=True)
    if done.returncode != 0:
        raise Skip(f"ip {words}: {done.stderr.strip()}")


class DistantEtcd(Etcd):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster, size=0)
        ip("link add name bridge0 type bridge")
        ip("address add 10.77.0.1/24 dev bridge0")
        ip("link set bridge0 up")
        self.members = [self._add_member(cluster, f"10.77.0.{11 + i}") for i in range(3)]
        self.urls = ",".join(member.url for member in self.members)

    def _add_member(self, cluster: Cluster, host: str) -> EtcdMember:
        holder = cluster.spawn("namespace", "unshare", "--net", "sleep", "infinity").pid
        own = os.readlink("/proc/self/ns/net")
        wait_for("a namespace", lambda: os.readlink(f"/proc/{holder}/ns/net") != own)
        inside = ["nsenter", f"--target={holder}", "--net"]
        member = EtcdMember(cluster, host, inside)
        ip(f"link add name {self._cable(member)} type veth peer name eth0 netns {holder}")
        ip(f"link set {self._cable(member)} master bridge0 up")
        for words in (f"address add {host}/24 dev eth0", "link set eth0 up", "link set lo up"):
            ip(words, inside)
        return member

    @staticmethod
    def _cable(member: EtcdMember) -> str:
        return f"cable{member.port}"

    @contextlib.contextmanager
    def cut_from_peers(self, member: EtcdMember) -> Iterator[None]:
        """Clients still reach it, so a leader goes on believing that it is one."""
        others = [other.host for other in self.members if other is not member]
        for host in others:
            ip(f"route add blackhole {host}", member.launcher)
        yield
        for host in others:
            ip(f"route delete blackhole {host}", member.launcher)

    @contextlib.contextmanager
    def cut_from_all(self, member: EtcdMember) -> Iterator[None]:
        ip(f"link set {self._cable(member)} nomaster")
        yield
        ip(f"link set {self._cable(member)} master bridge0")

    @contextlib.contextmanager
    def paused(self, member: EtcdMember) -> Iterator[None]:
        member.process.send_signal(signal.SIGSTOP)
        yield
        member.process.send_signal(signal.SIGCONT)

    @contextlib.contextmanager
    def killed(self, member: EtcdMember) -> Iterator[None]:
        member.process.kill()
        member.process.wait()
        yield
        self.start_member(member)
