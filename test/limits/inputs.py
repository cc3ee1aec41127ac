#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""The limits on one request, at their defaults: just within each, and past it again and again."""

import gzip
import json
import sys
from collections.abc import Callable

from capped import KIB, MIB, Capped, Reply, say_what_is_left_out
from harness import CONFIGMAPS, CRDS, PODS, Cluster, definition, expect_equal, named, run, wait_for

THINGS = "/apis/example.com/v1/namespaces/default/things"
DRY = "?dryRun=All"
YAML = "application/yaml"
PROTOBUF = "application/vnd.kubernetes.protobuf"
JSON_PATCH = "application/json-patch+json"
MERGE_PATCH = "application/merge-patch+json"
STRATEGIC_PATCH = "application/strategic-merge-patch+json"
APPLY = "application/apply-patch+yaml"

MAX_BODY_BYTES = 3 * MIB
MAX_VALUES = 262_144
MAX_ITEMS = 65_536
TOO_MANY_VALUES = f"too many values: the limit is {MAX_VALUES}"
TOO_MANY_ITEMS = f"too many objects in lists and maps: the limit is {MAX_ITEMS}"


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def thing(spec: bytes) -> bytes:
    """Has five values beside those of `spec`."""
    return b'{"apiVersion":"example.com/v1","kind":"Thing","metadata":{"name":"t"},"spec":%s}' % spec


def pod(containers: int) -> bytes:
    spec = {"containers": [{}] * containers}
    return compact(named("p", apiVersion="v1", kind="Pod", spec=spec))


def as_yaml(text: bytes) -> bytes:
    """The comment keeps it from being read as JSON."""
    return b"# YAML\n" + text


def field(number: int, content: bytes) -> bytes:
    """A protobuf field that has a length."""
    head = bytearray()
    for value in (number << 3 | 2, len(content)):
        while value > 0x7F:
            head.append(value & 0x7F | 0x80)
            value >>= 7
        head.append(value)
    return bytes(head) + content


def envelope(message: bytes) -> bytes:
    return b"k8s\0" + field(2, message)


def refuses(
    server: Capped, send: Callable[[], Reply], code: int, why: str, rounds: int = 20, peak: int = 48
) -> None:
    """`peak` is in MiB."""
    server.expect_flat(lambda: send().expect(code, why), rounds, peak * MIB)


def body_size(server: Capped) -> None:
    def post(size: int) -> Reply:
        return server.send("POST", CONFIGMAPS + DRY, compact(named("a")).ljust(size))

    post(MAX_BODY_BYTES).expect(201)
    why = f"limit is {MAX_BODY_BYTES}"
    refuses(server, lambda: post(MAX_BODY_BYTES + 1), 413, why)
    head = server.head("POST", CONFIGMAPS, {"Transfer-Encoding": "chunked"})
    chunks = (b"100000\r\n" + b" " * MIB + b"\r\n") * 4
    refuses(server, lambda: server.exchange(head + chunks), 413, why)
    promise = server.head("POST", CONFIGMAPS, {"Content-Length": str(1 << 50)})
    refuses(server, lambda: server.exchange(promise), 413, why)


def a_compressed_body_is_not_inflated(server: Capped) -> None:
    body = gzip.compress(b" " * MIB) * 1000
    headers = {"Content-Encoding": "gzip", "Content-Type": "application/json"}
    head = server.head("POST", CONFIGMAPS, headers | {"Content-Length": str(len(body))})
    refuses(server, lambda: server.exchange(head + body), 400, "invalid JSON at line 1")


def header_size(server: Capped) -> None:
    room = MIB - len(server.head("GET", "/version"))

    def padded(size: int) -> Reply:
        lines, rest = divmod(size, 32 * KIB)
        sizes = [32 * KIB] * lines + [rest]
        return server.fetch("/version", {f"H{i:02}": "x" * (n - 7) for i, n in enumerate(sizes)})

    padded(room).expect(200)
    refuses(server, lambda: padded(room + 1), 431, f"limit of {MIB} bytes", rounds=50)


def header_count(server: Capped) -> None:
    def counted(count: int) -> Reply:
        return server.fetch("/version", {f"H{i}": "x" for i in range(count - 2)})

    counted(2000).expect(200)
    refuses(server, lambda: counted(2001), 431, "over 2000 headers")


def url_size(server: Capped) -> None:
    def get(size: int) -> Reply:
        return server.fetch("/version?a=".ljust(size, "x"))

    get(256 * KIB).expect(200)
    for size in (256 * KIB + 1, 2 * MIB):
        refuses(server, lambda: get(size), 414, f"limit of {256 * KIB} bytes")


def nesting_of_json_and_yaml(server: Capped) -> None:
    for spell, media in ((bytes, "application/json"), (as_yaml, YAML)):

        def post(depth: int) -> Reply:
            body = thing(b"[" * (depth - 1) + b"]" * (depth - 1))
            return server.send("POST", THINGS + DRY, spell(body), media)

        post(256).expect(201)
        post(257).expect(400, "nested deeper than 256 levels")
        refuses(server, lambda: post(MIB), 400, "nested deeper than 256 levels")


def nesting_of_protobuf(server: Capped) -> None:
    def post(depth: int) -> Reply:
        schema = b""
        for _ in range(depth - 4):
            schema = field(28, schema)  # not
        spec = field(7, field(4, field(1, schema)))  # versions, schema, openAPIV3Schema
        return server.send("POST", CRDS + DRY, envelope(field(2, spec)), PROTOBUF)

    post(768).expect(422, "is invalid")  # Decoded, though no definition.
    post(769).expect(400, "nested deeper than 768 levels")
    refuses(server, lambda: post(20_000), 400, "nested deeper than 768 levels")


def yaml_aliases(server: Capped) -> None:
    def post(more: str) -> Reply:
        body = "metadata: {name: a}\n" + more
        return server.send("POST", CONFIGMAPS + DRY, body.encode(), YAML)

    def copies(count: int) -> str:
        return f"a: &a {'x' * (MIB - 32)}\nb: [{','.join(['*a'] * count)}]"

    post(copies(16)).expect(201)
    post(copies(17)).expect(400, "aliases expand to more than 16 MiB")
    laughs = "".join(f"l{i + 1}: &l{i + 1} [{','.join([f'*l{i}'] * 9)}]\n" for i in range(30))
    refuses(server, lambda: post("l0: &l0 ha\n" + laughs), 400, "aliases expand", rounds=5)


def values_in_a_body(server: Capped) -> None:
    def zeros(values: int) -> bytes:
        return thing(compact([0] * (values - 6)))

    server.send("POST", THINGS + DRY, zeros(MAX_VALUES)).expect(201)
    server.send("POST", THINGS + DRY, zeros(MAX_VALUES + 1)).expect(413, TOO_MANY_VALUES)
    body = zeros(1_500_000)
    for method, path, sent, media in (
        ("POST", THINGS, body, "application/json"),
        ("PUT", THINGS + "/t", body, YAML),
        ("PATCH", THINGS + "/t", body, MERGE_PATCH),
        ("PATCH", THINGS + "/t?fieldManager=m", body, APPLY),
        ("DELETE", THINGS + "/t", body, "application/json"),
        ("POST", PODS, envelope(field(1, field(14, b"") * 1_500_000)), PROTOBUF),  # finalizers
    ):
        refuses(server, lambda: server.send(method, path, sent, media), 413, TOO_MANY_VALUES, 10)
    refuses(
        server, lambda: server.send("POST", THINGS, as_yaml(body), YAML), 413, TOO_MANY_VALUES, 3, 160
    )


def empty_items_in_a_body(server: Capped) -> None:
    with server.memory_within(256 * MIB):
        server.send("POST", PODS, pod(MAX_ITEMS)).expect(422, "spec.containers[0].name")
    server.must("POST", PODS, named("p", spec={"containers": [{"name": "c", "image": "i"}]}))
    body = pod(MAX_ITEMS + 1)
    volume = {"projected": {"sources": [{}] * 1000}}
    copies = [{"op": "add", "path": "/spec/volumes", "value": [volume]}]
    copies += [{"op": "copy", "from": "/spec/volumes/0", "path": "/spec/volumes/-"}] * 70
    for method, path, sent, media in (
        ("POST", PODS, body, "application/json"),
        ("POST", PODS, as_yaml(body), YAML),
        ("POST", PODS, envelope(field(2, field(2, b"") * (MAX_ITEMS + 1))), PROTOBUF),
        ("PATCH", PODS + "/p", body, MERGE_PATCH),
        ("PATCH", PODS + "/p", compact({"spec": {"tolerations": [{}] * MAX_ITEMS}}), STRATEGIC_PATCH),
        ("PATCH", PODS + "/p", compact(copies), JSON_PATCH),
        ("PATCH", PODS + "/p?fieldManager=m", body, APPLY),
    ):
        refuses(server, lambda: server.send(method, path, sent, media), 413, TOO_MANY_ITEMS, 5)


def the_largest_real_objects_are_far_within_the_limits(server: Capped) -> None:
    """Each can also be written back as it was read, with its managedFields."""
    leaves = {f"field{i}": {"type": "string"} for i in range(100)}
    schema = {f"part{i}": {"type": "object", "properties": leaves} for i in range(400)}
    crd = definition("Large")
    crd["spec"]["versions"][0]["schema"] = {
        "openAPIV3Schema": {"type": "object", "properties": schema}
    }
    target = {"kind": "Pod", "namespace": "default", "name": "web", "uid": "u" * 36}
    addresses = [{"ip": f"10.0.{i // 250}.{i % 250}", "targetRef": target} for i in range(5000)]
    for path, item in (
        (CRDS, crd),
        (CONFIGMAPS, named("large", data={f"key{i}": "v" * 10 for i in range(50_000)})),
        ("/api/v1/namespaces/default/endpoints", named("large", subsets=[{"addresses": addresses}])),
    ):
        server.send("POST", path, compact(item)).expect(201)
        own = f"{path}/{item['metadata']['name']}"
        # A conflict is with the server itself, which writes a definition's status.
        while (updated := server.send("PUT", own, server.fetch(own).body)).code == 409:
            pass
        updated.expect(200)
        server.exchange(server.head("DELETE", own)).expect(200)


def long_lists_and_texts_take_no_quadratic_time(server: Capped) -> None:
    """At these sizes, the square would be far past the cap on CPU time."""
    name = "$(" * 200_000 + "x"
    env = [{"name": name}, {"name": name, "value": "$(" * 500_000}]
    twice = named("e", spec={"containers": [{"name": "c", "image": "i", "env": env}]})
    server.send("POST", PODS + DRY, compact(twice)).expect(201)


def patch_operations(server: Capped) -> None:
    server.must("POST", CONFIGMAPS, named("patched", data={"a": "b"}))

    def patch(operations: list[dict[str, object]]) -> Reply:
        return server.send("PATCH", CONFIGMAPS + "/patched", compact(operations), JSON_PATCH)

    check: dict[str, object] = {"op": "test", "path": "/data/a", "value": "b"}
    patch([check] * 10_000).expect(200)
    refuses(server, lambda: patch([check] * 10_001), 413, "10000")
    seed: dict[str, object] = {"op": "add", "path": "/a", "value": ["x" * KIB]}
    double: dict[str, object] = {"op": "copy", "from": "/a", "path": "/a/-"}
    patch([seed] + [double] * 11).expect(200)
    refuses(server, lambda: patch([seed] + [double] * 60), 422, "the copies add over")
    seed = {"op": "add", "path": "/a", "value": [0] * 100_000}
    shift: dict[str, object] = {"op": "remove", "path": "/a/0"}
    patch([seed] + [shift] * 100).expect(200)
    refuses(server, lambda: patch([seed] + [shift] * 9000), 413, "too many times", rounds=2)


def selector_size(server: Capped) -> None:
    server.must("POST", CONFIGMAPS, {"metadata": {"name": "chosen", "labels": {"k": "v0"}}})

    def labels(count: int) -> str:
        return "labelSelector=k" + "".join(f",!k{i}" for i in range(count - 1))

    def values(count: int) -> str:
        return "labelSelector=k+in+(" + ",".join(f"v{i}" for i in range(count)) + ")"

    def fields(count: int) -> str:
        return "fieldSelector=metadata.name=chosen" + ",metadata.name!=a" * (count - 1)

    for query, most in ((labels, 256), (values, 10_000), (fields, 256)):
        items = server.fetch(f"{CONFIGMAPS}?{query(most)}").json()["items"]
        expect_equal([item["metadata"]["name"] for item in items], ["chosen"], "what is selected")
        for verb in ("", "&watch=1"):
            path = f"{CONFIGMAPS}?{query(most + 1)}{verb}"
            refuses(server, lambda: server.fetch(path), 400, f"selector has more than {most} ")


def it_stops_cleanly(server: Capped) -> None:
    server.stop()


def prepare(server: Capped) -> None:
    say_what_is_left_out(server)
    server.must("POST", CRDS, definition("Thing"))
    wait_for("things", lambda: server.code(THINGS) == 200)


def set_up(cluster: Cluster) -> Capped:
    server = Capped(cluster)
    prepare(server)
    return server


CASES = [
    body_size,
    a_compressed_body_is_not_inflated,
    header_size,
    header_count,
    url_size,
    nesting_of_json_and_yaml,
    nesting_of_protobuf,
    yaml_aliases,
    patch_operations,
    selector_size,
    values_in_a_body,
    empty_items_in_a_body,
    the_largest_real_objects_are_far_within_the_limits,
    long_lists_and_texts_take_no_quadratic_time,
    it_stops_cleanly,
]

if __name__ == "__main__":
    sys.exit(run([], set_up, CASES))
