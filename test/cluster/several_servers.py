#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Several servers on one etcd are one API."""

import itertools
import sys

from harness import (
    CONFIGMAPS,
    CRDS,
    SERVICES,
    Cluster,
    Etcd,
    Keelson,
    at_once,
    definition,
    expect_equal,
    expect_exact_claims,
    named,
    node_port_service,
    run,
    version,
    wait_for,
)

Servers = list[Keelson]

# Small ranges, so that choices collide.
NODE_PORTS = range(30000, 30024)
RANGES = ["--service_cluster_ip_range=10.0.0.0/27", "--service_node_port_range=30000-30023"]
EXTERNAL = {"type": "ExternalName", "externalName": "example.com"}


def start_together(cluster: Cluster) -> Servers:
    etcd = Etcd(cluster).start()
    servers = [Keelson(cluster, etcd, *RANGES) for _ in range(3)]
    for server in servers:
        server.wait_until_ready()
    return servers


def clear_services(servers: Servers) -> None:
    expect_exact_claims(servers[0])
    servers[1].must("DELETE", f"{SERVICES}?labelSelector=!component")
    expect_exact_claims(servers[2])


def servers_that_start_together_make_one_kubernetes_service(servers: Servers) -> None:
    addresses = [item["spec"]["clusterIP"] for item in servers[0].get(SERVICES)["items"]]
    expect_equal(addresses, ["10.0.0.1"], "the cluster IPs")
    expect_exact_claims(servers[1])


def a_read_sees_a_write_that_another_server_acknowledged(servers: Servers) -> None:
    for turn, (first, second, third) in enumerate(list(itertools.permutations(servers)) * 4):
        path = f"/api/v1/namespaces/n{turn}/configmaps"
        first.must("POST", "/api/v1/namespaces", named(f"n{turn}"))
        created = second.must("POST", path, named("a", data={"k": "1"}))
        expect_equal(third.get(f"{path}/a"), created, "a get after a create")
        patched = first.must("PATCH", f"{path}/a", {"data": {"k": "2"}})
        listed = [version(item) for item in second.get(path)["items"]]
        expect_equal(listed, [version(patched)], "a list after a patch")
        expect_equal(third.request("PUT", f"{path}/a", created)[0], 409, "a stale update")
        second.must("PUT", f"{path}/a", patched | {"data": {"k": "3"}})
        third.must("DELETE", f"{path}/a")
        expect_equal(first.code(f"{path}/a"), 404, "a get after a delete")


def concurrent_patches_through_all_servers_are_all_kept(servers: Servers) -> None:
    servers[0].must("POST", CONFIGMAPS, named("shared"))
    path = f"{CONFIGMAPS}/shared"
    at_once(18, lambda i: servers[i % 3].must("PATCH", path, {"data": {str(i): "x"}}))
    expect_equal(sorted(map(int, servers[1].get(path)["data"])), list(range(18)), "the keys")


def a_definition_takes_effect_on_every_server(servers: Servers) -> None:
    widgets = "/apis/example.com/v1/namespaces/default/widgets"
    crd = f"{CRDS}/widgets.example.com"
    widget = named("", apiVersion="example.com/v1", kind="Widget", size=3)
    widget["metadata"]["generateName"] = "w"
    servers[0].must("POST", CRDS, definition("Widget"))
    for server in servers:
        wait_for("the resource", lambda: server.request("POST", widgets, widget)[0] == 201)
        expect_equal(server.get("/apis/example.com/v1")["resources"][0]["kind"], "Widget", "kind")
    expect_equal(len(servers[0].get(widgets)["items"]), len(servers), "the number of widgets")

    versions = definition("Widget")["spec"]["versions"]
    versions[0]["schema"]["openAPIV3Schema"]["properties"] = {"size": {"type": "string"}}
    servers[1].must("PATCH", crd, {"spec": {"versions": versions}})
    dry_run = f"{widgets}?dryRun=All"
    for server in servers:
        wait_for("the schema", lambda: server.request("POST", dry_run, widget)[0] == 422)

    servers[2].must("DELETE", crd)
    for server in servers:
        wait_for("the resource to go", lambda: server.code(widgets) == 404)
    servers[0].must("POST", CRDS, definition("Widget"))
    wait_for("the resource to return", lambda: servers[1].code(widgets) == 200)
    expect_equal(servers[1].get(widgets)["items"], [], "the widgets of a new definition")


def a_grant_and_its_removal_take_effect_on_every_server(servers: Servers) -> None:
    def codes() -> set[int]:
        as_user = {"Impersonate-User": "reader"}
        return {server.request("GET", CONFIGMAPS, headers=as_user)[0] for server in servers}

    rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/default"
    expect_equal(codes(), {403}, "before the grant")
    rule = {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["list"]}
    servers[0].must("POST", f"{rbac}/roles", named("reader", rules=[rule]))
    binding = named(
        "reader",
        roleRef={"kind": "Role", "name": "reader"},
        subjects=[{"kind": "User", "name": "reader"}],
    )
    servers[1].must("POST", f"{rbac}/rolebindings", binding)
    wait_for("the grant", lambda: codes() == {200})
    servers[2].must("DELETE", f"{rbac}/rolebindings/reader")
    wait_for("the grant's removal", lambda: codes() == {403})


def allocate(servers: Servers, racer: int, address: str = "", port: int = 0) -> int:
    """Even racers allocate by a create, odd ones by an update. Returns the status code."""
    server, service = servers[racer % 3], node_port_service(f"s{racer}", address, port)
    if racer % 2 == 0:
        return server.request("POST", SERVICES, service)[0]
    server.must("POST", SERVICES, named(f"s{racer}", spec=EXTERNAL))
    patch = {"spec": service["spec"] | {"externalName": None}}
    return server.request("PATCH", f"{SERVICES}/s{racer}", patch)[0]


def one_of_many_gets_an_address_or_a_port_that_all_ask_for(servers: Servers) -> None:
    for address, port in [("10.0.0.9", 0), ("", 30009)] * 3:
        codes = at_once(6, lambda racer: allocate(servers, racer, address, port))
        expect_equal(sorted(codes)[1:], [422] * 5, f"the losers of {address or port}")
        expect_equal(min(codes) < 300, True, f"there is a winner among {codes}")
        clear_services(servers)


def racing_updates_of_one_service_claim_once(servers: Servers) -> None:
    patch = {"spec": {"type": "NodePort", "externalName": None}}
    for _ in range(3):
        servers[0].must("POST", SERVICES, named("s", spec=EXTERNAL | {"ports": [{"port": 80}]}))
        replies = at_once(6, lambda i: servers[i % 3].must("PATCH", f"{SERVICES}/s", patch))
        expect_equal([r["spec"] for r in replies], [replies[0]["spec"]] * 6, "the replies")
        clear_services(servers)


def concurrent_allocations_fill_a_range_exactly(servers: Servers) -> None:
    """Runs after the other races, so a port that they leaked shows here."""
    codes = at_once(len(NODE_PORTS) + 4, lambda racer: allocate(servers, racer))
    expect_equal(sum(code < 300 for code in codes), len(NODE_PORTS), f"successes among {codes}")
    specs = [item["spec"] for item in servers[0].get(SERVICES)["items"]]
    ports = [spec["ports"][0]["nodePort"] for spec in specs if spec["type"] == "NodePort"]
    expect_equal(sorted(ports), list(NODE_PORTS), "the node ports")
    clear_services(servers)


def every_server_stops_cleanly(servers: Servers) -> None:
    at_once(len(servers), lambda i: servers[i].stop())


if __name__ == "__main__":
    CASES = [
        servers_that_start_together_make_one_kubernetes_service,
        a_read_sees_a_write_that_another_server_acknowledged,
        concurrent_patches_through_all_servers_are_all_kept,
        a_definition_takes_effect_on_every_server,
        a_grant_and_its_removal_take_effect_on_every_server,
        one_of_many_gets_an_address_or_a_port_that_all_ask_for,
        racing_updates_of_one_service_claim_once,
        concurrent_allocations_fill_a_range_exactly,
        every_server_stops_cleanly,
    ]
    sys.exit(run(["etcd"], start_together, CASES))
