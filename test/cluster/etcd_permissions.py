#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""A server that is an ordinary user of its etcd has that compacted, or says why it cannot."""

import sys

from harness import CONFIGMAPS, Etcd, Keelson, named, run, to_base64, wait_for
from kube import openssl


def start_guarded_etcd(cluster):
    """One certificate is the authority, etcd's and keelson's."""
    key, certificate = (str(cluster.directory / name) for name in ("tls.key", "tls.crt"))
    openssl(
        *("req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate),
        *("-subj", "/CN=keelson", "-addext", "subjectAltName=IP:127.0.0.1"),
    )
    etcd = Etcd(cluster)
    member, secure = etcd.members[0], f"https://127.0.0.1:{cluster.free_port()}"
    etcd.start(
        f"--listen-client-urls={member.url},{secure}",
        *(f"--cert-file={certificate}", f"--key-file={key}", f"--trusted-ca-file={certificate}"),
        "--client-cert-auth",
    )
    for name in ("root", "keelson"):
        member.call("auth/user/add", {"name": name, "password": "p"})
        member.call("auth/role/add", {"name": name})
        member.call("auth/user/grant", {"user": name, "role": name})
    for kind, start, end in (("READ", "\0", "\0"), ("READWRITE", "/registry/", "/registry0")):
        permission = {"permType": kind, "key": to_base64(start), "range_end": to_base64(end)}
        member.call("auth/role/grant", {"name": "keelson", "perm": permission})
    member.call("auth/enable", {})
    etcd.urls = secure
    tls = (f"--etcd_cafile={certificate}", f"--etcd_certfile={certificate}", f"--etcd_keyfile={key}")
    return Keelson(cluster, etcd, *tls, "--etcd_compaction_interval=100ms")


def history_is_compacted_or_the_log_names_the_missing_role(server):
    server.wait_until_ready()
    first = server.must("POST", CONFIGMAPS, named("a"))["metadata"]["resourceVersion"]
    server.must("POST", CONFIGMAPS, named("b"))
    past = f"{CONFIGMAPS}?resourceVersion={first}&resourceVersionMatch=Exact"
    wait_for("either", lambda: server.code(past) == 410 or "root role" in server.log.read_text())
    print("compacted" if server.code(past) == 410 else "this etcd wants the root role")


if __name__ == "__main__":
    CASES = [history_is_compacted_or_the_log_names_the_missing_role]
    sys.exit(run(["etcd", "openssl"], start_guarded_etcd, CASES))
