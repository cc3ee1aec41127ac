#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""A server waits for an etcd that is not there, at its start and later."""

import sys
from typing import NamedTuple

from harness import (
    SERVICES,
    Cluster,
    Etcd,
    Keelson,
    expect_equal,
    expect_exact_claims,
    node_port_service,
    run,
    wait_for,
)


class Waiting(NamedTuple):
    etcd: Etcd
    server: Keelson
    impatient: Keelson


def start_without_etcd(cluster: Cluster) -> Waiting:
    etcd = Etcd(cluster)
    return Waiting(etcd, Keelson(cluster, etcd), Keelson(cluster, etcd))


def a_server_without_etcd_is_alive_and_not_ready(waiting: Waiting) -> None:
    expect_equal(wait_for("the port", lambda: waiting.server.code("/livez")), 200, "/livez")
    code, reply = waiting.server.request("GET", "/readyz")
    expect_equal((code, "[-]storage" in reply["message"]), (500, True), f"/readyz: {reply}")


def a_server_that_waits_for_etcd_stops_cleanly(waiting: Waiting) -> None:
    wait_for("the port", lambda: waiting.impatient.code("/livez"))
    waiting.impatient.stop()


def it_becomes_ready_with_the_kubernetes_service_and_no_other_claim(waiting: Waiting) -> None:
    waiting.etcd.start()
    waiting.server.wait_until_ready()
    service = waiting.server.get(f"{SERVICES}/kubernetes")
    expect_equal(service["spec"]["clusterIP"], "10.0.0.1", "the address of default/kubernetes")
    expect_exact_claims(waiting.server)


def readiness_follows_etcd_through_a_restart(waiting: Waiting) -> None:
    server, etcd = waiting.server, waiting.etcd
    created = server.must("POST", SERVICES, node_port_service("kept"))
    etcd.members[0].process.kill()
    etcd.members[0].process.wait()
    expect_equal(server.code("/readyz"), 500, "/readyz without etcd")
    etcd.start()
    server.wait_until_ready()
    expect_equal(server.get(f"{SERVICES}/kept"), created, "a Service from before")
    server.must("POST", SERVICES, node_port_service("new"))
    expect_exact_claims(server)
    server.stop()


if __name__ == "__main__":
    CASES = [
        a_server_without_etcd_is_alive_and_not_ready,
        a_server_that_waits_for_etcd_stops_cleanly,
        it_becomes_ready_with_the_kubernetes_service_and_no_other_claim,
        readiness_follows_etcd_through_a_restart,
    ]
    sys.exit(run(["etcd"], start_without_etcd, CASES))
