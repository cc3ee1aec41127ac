#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Servers on an etcd that is full, upgraded, restored or raced for."""

import itertools
import shutil
import sys
import time

from harness import (
    ADDRESSES,
    CONFIGMAPS,
    CRDS,
    PODS,
    Etcd,
    Keelson,
    at_once,
    definition,
    expect_equal,
    named,
    run,
    version,
    wait_for,
)
from samples import POD, relabelled

EVENTS_SENT = "etcd_debugging_mvcc_events_total"
WIDGETS = "/apis/example.com/v1/namespaces/default/widgets"


def ready(cluster, etcd, *flags):
    server = Keelson(cluster, etcd, *flags)
    server.wait_until_ready()
    return server


def a_server_that_starts_over_quota_serves_reads_and_deletes(cluster):
    etcd = Etcd(cluster).start("--quota-backend-bytes=4000000")
    server = ready(cluster, etcd)
    server.must("POST", CRDS, definition("Widget"))
    wait_for("widgets", lambda: server.code(WIDGETS) == 200)
    server.must("POST", WIDGETS, named("w", apiVersion="example.com/v1", kind="Widget"))
    server.must("POST", PODS, named("p", spec=POD))
    # The next start cannot put this back.
    server.must("DELETE", "/apis/rbac.authorization.k8s.io/v1/clusterroles/view")
    for count in itertools.count():
        if server.request("POST", CONFIGMAPS, named(f"c{count}", data={"k": "v" * 200_000}))[0] > 299:
            break
    server.stop()

    server = Keelson(cluster, etcd)
    codes = {wait_for("the port", lambda: server.code(f"{WIDGETS}/w"))}
    expect_equal(codes - {200, 503}, set(), "the first answer for a custom object")
    server.wait_until_ready()
    for path in (f"{WIDGETS}/w", f"{CONFIGMAPS}/c0", f"{PODS}/p"):
        server.get(path)
        server.must("DELETE", path)
        expect_equal(server.code(path), 404, f"{path} after its deletion")
    server.stop()
    etcd.kill()


def a_cluster_that_stores_addresses_as_v1beta1_becomes_ready(cluster):
    etcd = Etcd(cluster).start()
    ready(cluster, etcd).stop()
    member = etcd.leader()
    for key in ("/registry/ipaddresses/10.0.0.1", "/registry/servicecidrs/kubernetes"):
        member.put(key, relabelled(member.get(key), "v1beta1"))
    server = ready(cluster, etcd)
    expect_equal(server.get(f"{ADDRESSES}/10.0.0.1")["apiVersion"], "networking.k8s.io/v1", "its version")
    server.stop()
    etcd.kill()


def a_restore_that_has_passed_the_old_revision_is_noticed(cluster):
    for server_wrote in (True, False):
        etcd = Etcd(cluster).start()
        member, server = etcd.members[0], ready(cluster, etcd)
        data, backup = cluster.directory / member.name, cluster.directory / f"{member.name}-backup"
        etcd.kill()
        shutil.copytree(data, backup)
        etcd.start()
        server.wait_until_ready()
        server.must("POST", CONFIGMAPS, named("undone"))
        if not server_wrote:
            server.stop()
            sent = member.metric(EVENTS_SENT)
            server = ready(cluster, etcd)
            wait_for("it to learn etcd's last change", lambda: member.metric(EVENTS_SENT) > sent)
        listed = server.get(CONFIGMAPS)
        watch = server.open(f"{CONFIGMAPS}?watch=1&resourceVersion={version(listed)}")
        watch.recv(1)

        # The restored etcd moves on where the server cannot see it.
        etcd.kill()
        shutil.rmtree(data)
        backup.rename(data)
        port, url = member.port, member.url
        member.port = cluster.free_port()
        member.url = f"http://127.0.0.1:{member.port}"
        etcd.start()
        for count in range(5):
            member.put(f"/other/{count}", b"")
        etcd.kill()
        member.port, member.url = port, url
        etcd.start()

        wait_for("the log to say so", lambda: "restart this server" in server.log.read_text())
        for path in (f"{CONFIGMAPS}/undone", f"{CONFIGMAPS}?resourceVersion=0"):
            expect_equal(server.code(path), 503, path)
        expect_equal(server.code("/readyz"), 500, "/readyz")
        next(line for line in watch.makefile("rb") if b'"ERROR"' in line)
        server.stop()
        etcd.kill()


def nothing_outlives_a_namespace_that_two_servers_write_to(cluster):
    etcd = Etcd(cluster).start()
    servers = [ready(cluster, etcd, "--controllers"), ready(cluster, etcd)]
    # So many keys keep a write long between its admission and the store.
    data = {f"k{count}": "" for count in range(20_000)}
    for turn in range(6):
        path = f"/api/v1/namespaces/doomed-{turn}"
        servers[0].must("POST", "/api/v1/namespaces", named(f"doomed-{turn}"))

        def race(racer):
            if racer == 0:
                time.sleep(turn * 0.01)
                servers[0].must("DELETE", path)
                return
            for count in range(50):
                item = named(f"s-{racer}-{count}", data=data)
                if servers[racer % 2].request("POST", f"{path}/secrets", item)[0] > 299:
                    break

        at_once(9, race)
        wait_for("the namespace to go", lambda: servers[0].code(path) == 404)
        expect_equal(len(servers[1].get(f"{path}/secrets")["items"]), 0, "Secrets left behind")
    for server in servers:
        server.stop()
    etcd.kill()


if __name__ == "__main__":
    CASES = [
        a_server_that_starts_over_quota_serves_reads_and_deletes,
        a_cluster_that_stores_addresses_as_v1beta1_becomes_ready,
        a_restore_that_has_passed_the_old_revision_is_noticed,
        nothing_outlives_a_namespace_that_two_servers_write_to,
    ]
    sys.exit(run(["etcd"], lambda cluster: cluster, CASES))
