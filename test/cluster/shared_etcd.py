#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""keelson joins the etcd of a running kube-apiserver, and both serve."""

import sys
from typing import NamedTuple

from harness import (
    CRDS,
    PODS,
    SERVICES,
    ApiServer,
    Cluster,
    Etcd,
    EtcdMember,
    Json,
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
from kube import KubeApiServer, signing_request
from samples import SAMPLES, relabelled, sample, stored_resources

DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments"
BETAS = {
    "CronJob": ("cronjobs/default", "v1beta1"),
    "CSIStorageCapacity": ("csistoragecapacities/default", "v1beta1"),
    "FlowSchema": ("flowschemas", "v1beta3"),
    "IPAddress": ("ipaddresses", "v1beta1"),
    "PriorityLevelConfiguration": ("prioritylevelconfigurations", "v1beta3"),
    "ServiceCIDR": ("servicecidrs", "v1beta1"),
    "ValidatingAdmissionPolicy": ("validatingadmissionpolicies", "v1beta1"),
    "ValidatingAdmissionPolicyBinding": ("validatingadmissionpolicybindings", "v1beta1"),
}


class Pair(NamedTuple):
    etcd: EtcdMember
    kube: ApiServer
    keelson: Keelson
    signing_request: bytes

    def both_ways(self) -> list[tuple[str, ApiServer, ApiServer]]:
        """A name for the writer, the writer, and the other server."""
        return [("kube", self.kube, self.keelson), ("keelson", self.keelson, self.kube)]


def start_both(cluster: Cluster) -> Pair:
    etcd = Etcd(cluster).start()
    kube = KubeApiServer(cluster, etcd)
    kube.wait_until_bootstrapped()
    keelson = Keelson(cluster, etcd)
    keelson.wait_until_ready()
    return Pair(etcd.leader(), kube, keelson, signing_request(cluster))


def is_established(crd: Json) -> bool:
    conditions = crd["status"].get("conditions") or []
    return any(c["type"] == "Established" and c["status"] == "True" for c in conditions)


def hand_over(path: str, item: Json, change: Json, writer: ApiServer, other: ApiServer) -> None:
    """`other` reads, watches and updates what `writer` creates, and `writer` sees that."""
    name = item["metadata"]["name"]

    def await_event(server: ApiServer, after: str, kind: str, want: Json) -> None:
        event = next(
            event
            for event in server.watch(path, after)
            if event["type"] == "ERROR" or version(event["object"]) == version(want)
        )
        expect_equal(event, {"type": kind, "object": want}, f"an event of {path}")

    start = [version(server.get(path)) for server in (writer, other)][-1]
    created = writer.must("POST", path, item)
    await_event(other, start, "ADDED", created)
    if path == CRDS:
        wait_for("the definition", lambda: is_established(other.get(f"{path}/{name}")))

    def update() -> Json | None:
        read = other.get(f"{path}/{name}")
        read["metadata"]["labels"] = {"updated": "yes"}
        code, reply = other.request("PUT", f"{path}/{name}", read)
        # Both servers write a definition's status.
        expect_equal(code in ({200, 409} if path == CRDS else {200}), True, f"PUT gave {reply}")
        return reply if code == 200 else None

    await_event(writer, version(created), "MODIFIED", wait_for("an update", update))
    patched = other.must("PATCH", f"{path}/{name}", {"spec": change})
    await_event(writer, version(created), "MODIFIED", patched)
    expect_equal(writer.get(f"{path}/{name}")["spec"], patched["spec"], f"the spec of {name}")


def pods_services_and_deployments_pass_between_the_servers(pair: Pair) -> None:
    for name, writer, other in pair.both_ways():
        for path, kind, change in [
            (PODS, "Pod", {"activeDeadlineSeconds": 5}),
            (SERVICES, "Service", {"selector": {"app": "b"}}),
            (DEPLOYMENTS, "Deployment", {"replicas": 3}),
        ]:
            hand_over(path, named(name, **SAMPLES[kind]), change, writer, other)
            other.must("DELETE", f"{path}/{name}")
            expect_equal(writer.code(f"{path}/{name}"), 404, f"a deleted {kind}")


def definitions_and_custom_objects_pass_between_the_servers(pair: Pair) -> None:
    for name, writer, other in pair.both_ways():
        kind, path = name.title(), f"/apis/example.com/v1/namespaces/default/{name}s"
        hand_over(CRDS, definition(kind), {"names": {"categories": ["all"]}}, writer, other)
        wait_for("the resource", lambda: writer.code(path) == other.code(path) == 200)
        for item_name, first, second in pair.both_ways():
            item = named(item_name, apiVersion="example.com/v1", kind=kind, spec={"n": 2**62})
            hand_over(path, item, {"more": [1.5, None, "é"]}, first, second)
        other.must("DELETE", f"{CRDS}/{name}s.example.com")
        wait_for("the resource to go", lambda: writer.code(path) == other.code(path) == 404)


def expect_read_alike(path: str, writer: ApiServer, other: ApiServer) -> None:
    # kube-apiserver writes the status of some kinds just after their creation.
    def read_one_version() -> tuple[Json, Json] | None:
        ours, theirs = writer.get(path), other.get(path)
        return (theirs, ours) if version(ours) == version(theirs) else None

    expect_equal(*wait_for(path, read_one_version), f"{path} through the other server")


def every_kind_is_stored_where_and_as_the_other_server_reads_it(pair: Pair) -> None:
    resources = dict(stored_resources(pair.keelson))
    expect_equal(set(resources) ^ set(SAMPLES), set(), "kinds that lack a sample or a resource")
    for kind, path in resources.items():
        for turn, (name, writer, other) in enumerate(pair.both_ways()):
            name = f"192.0.2.{turn}" if kind == "IPAddress" else f"by-{name}"
            made = writer.must("POST", path, sample(kind, name, pair.signing_request))
            item = f"{path}/{made['metadata']['name']}"
            expect_read_alike(item, writer, other)
            if kind in ("APIService", "IPAddress"):
                pair.keelson.must("DELETE", item)


def what_one_server_allocated_the_other_refuses_until_it_is_released(pair: Pair) -> None:
    # Both ends of the bitmap and of a byte.
    ports = [30000, 30001, 30007, 30008, 30021, 32767]
    for _, writer, other in pair.both_ways():
        for i, port in enumerate([*ports, 0]):
            spec = writer.must("POST", SERVICES, node_port_service(f"held{i}", port=port))["spec"]
            address, port = spec["clusterIP"], spec["ports"][0]["nodePort"]
            for rival in node_port_service("r", address), node_port_service("r", port=port):
                code, reply = other.request("POST", SERVICES, rival)
                refusal = (code, "already allocated" in reply.get("message", ""))
                expect_equal(refusal, (422, True), f"asking for {rival['spec']}: {reply}")
        other.must("POST", SERVICES, node_port_service("held-between", port=30006))
        # The other server frees them, and the next turn takes the same ports.
        for item in other.get(SERVICES)["items"]:
            if item["metadata"]["name"].startswith("held"):
                other.must("DELETE", f"{SERVICES}/{item['metadata']['name']}")
    expect_exact_claims(pair.keelson)


def concurrent_allocations_through_both_servers_never_collide(pair: Pair) -> None:
    def create(racer: int, name: str, address: str = "", port: int = 0) -> int:
        service = node_port_service(f"{name}-{racer}", address, port)
        return (pair.kube, pair.keelson)[racer % 2].request("POST", SERVICES, service)[0]

    expect_equal(at_once(16, lambda racer: create(racer, "any")), [201] * 16, "automatic choices")
    for name, address, port in [("address", "10.0.0.50", 0), ("port", "", 30050)]:
        codes = at_once(6, lambda racer: create(racer, name, address, port))
        expect_equal(sorted(codes), [201] + [422] * 5, f"a race for one {name}")
    expect_exact_claims(pair.kube)


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    """The number, and where it ends."""
    if data[at] < 128:
        return data[at], at + 1
    rest, end = read_varint(data, at + 1)
    return data[at] & 127 | rest << 7, end


def add_field(message: bytes, path: list[int], text: bytes) -> bytes:
    """Adds a protobuf field that no version declares to the message at `path`."""
    if not path:
        return message + varint(900 << 3 | 2) + varint(len(text)) + text
    at = 0
    while True:
        tag, size_at = read_varint(message, at)
        size, start = read_varint(message, size_at)
        at = start + (size if tag & 7 == 2 else 0)
        if tag >> 3 == path[0]:
            inner = add_field(message[start:at], path[1:], text)
            return message[:size_at] + varint(len(inner)) + inner + message[at:]


def fields_that_keelson_does_not_know_survive_its_updates(pair: Pair) -> None:
    # Field numbers from the envelope down: the object, its metadata, spec, status and container.
    for path, kind, container in [
        (PODS, "Pod", [2, 2, 2]),
        (DEPLOYMENTS, "Deployment", [2, 2, 3, 2, 2]),
    ]:
        places = {f"newer{at}".encode(): at for at in ([2], [2, 1], [2, 2], [2, 3], container)}
        key, url = f"/registry/{kind.lower()}s/default/newer", f"{path}/newer"
        pair.kube.must("POST", path, named("newer", **SAMPLES[kind]))
        message = pair.etcd.get(key).removeprefix(b"k8s\0")
        for text, place in places.items():
            message = add_field(message, place, text)
        pair.etcd.put(key, b"k8s\0" + message)

        def update(method: str, suffix: str, body: object, content_type: str = "json") -> Json:
            before = version(pair.keelson.get(url))
            headers = {"Content-Type": f"application/{content_type}"}
            reply = pair.keelson.must(method, url + suffix, body, headers)
            what = f"{method} {url}{suffix} as {content_type}"
            expect_equal(version(reply) != before, True, f"{what} wrote")
            counts = [pair.etcd.get(key).count(text) for text in places]
            expect_equal(counts, [1] * len(places), f"the unknown fields after {what}")
            return reply

        item = pair.keelson.get(url)
        item["metadata"]["labels"] = {"by": "put"}
        item = update("PUT", "", item)
        expect_equal(item["metadata"]["generation"], 1, "the generation after a change of labels")
        item["status"]["observedGeneration"] = 1
        update("PUT", "/status", item)
        condition = {"type": "Tested", "status": "True"}
        update("PATCH", "/status", {"status": {"conditions": [condition]}}, "merge-patch+json")
        pod = {"spec": {"containers": [{"name": "c", "image": "other"}]}}
        patch = pod if kind == "Pod" else {"spec": {"template": pod}}
        update("PATCH", "", patch, "strategic-merge-patch+json")
        operation = {"op": "add", "path": "/metadata/labels/json", "value": "x"}
        update("PATCH", "", [operation], "json-patch+json")
        applied = {"apiVersion": item["apiVersion"], "kind": kind}
        applied["metadata"] = {"name": "newer", "labels": {"applied": "x"}}
        item = update("PATCH", "?fieldManager=test", applied, "apply-patch+yaml")
        expect_equal(pair.kube.get(url), item, f"the {kind} that kube-apiserver reads")


def an_idle_update_of_what_kube_apiserver_wrote_writes_nothing(pair: Pair) -> None:
    idlers = "/apis/example.com/v1/namespaces/default/idlers"
    classes = "/apis/storage.k8s.io/v1/volumeattributesclasses"
    crd = f"{CRDS}/idlers.example.com"
    pair.kube.must("POST", CRDS, definition("Idler"))
    wait_for("the resource", lambda: pair.kube.code(idlers) == pair.keelson.code(idlers) == 200)
    pair.kube.must("POST", idlers, named("idle", apiVersion="example.com/v1", kind="Idler"))
    pair.kube.must("POST", classes, named("idle", **SAMPLES["VolumeAttributesClass"]))
    pair.kube.must("POST", DEPLOYMENTS, named("idle", **SAMPLES["Deployment"]))
    for path in f"{idlers}/idle", f"{classes}/idle", f"{DEPLOYMENTS}/idle", crd:
        written = pair.kube.must("PATCH", path, {"metadata": {"labels": {"by": "kube"}}})
        after = pair.keelson.must("PUT", path, written)
        expect_equal(version(after), version(written), f"the version of {path}")


def what_an_older_release_stored_in_a_beta_version_reads_alike(pair: Pair) -> None:
    resources = dict(stored_resources(pair.keelson))
    for kind, (prefix, beta) in BETAS.items():
        name = "192.0.2.9" if kind == "IPAddress" else "beta"
        pair.keelson.must("POST", resources[kind], sample(kind, name))
        key = f"/registry/{prefix}/{name}"
        pair.etcd.put(key, relabelled(pair.etcd.get(key), beta))
        expect_read_alike(f"{resources[kind]}/{name}", pair.kube, pair.keelson)
    pair.keelson.must("DELETE", f"{resources['IPAddress']}/192.0.2.9")


def keelson_leaves_and_kube_apiserver_goes_on(pair: Pair) -> None:
    created = pair.keelson.must("POST", SERVICES, node_port_service("left-behind"))
    pair.keelson.stop()
    expect_equal(pair.kube.get(f"{SERVICES}/left-behind"), created, "keelson's last write")
    expect_equal(pair.kube.code("/readyz"), 200, "kube-apiserver's /readyz")


if __name__ == "__main__":
    CASES = [
        pods_services_and_deployments_pass_between_the_servers,
        definitions_and_custom_objects_pass_between_the_servers,
        what_one_server_allocated_the_other_refuses_until_it_is_released,
        concurrent_allocations_through_both_servers_never_collide,
        fields_that_keelson_does_not_know_survive_its_updates,
        every_kind_is_stored_where_and_as_the_other_server_reads_it,
        an_idle_update_of_what_kube_apiserver_wrote_writes_nothing,
        what_an_older_release_stored_in_a_beta_version_reads_alike,
        keelson_leaves_and_kube_apiserver_goes_on,
    ]
    sys.exit(run(["etcd", "kube-apiserver", "openssl"], start_both, CASES))
