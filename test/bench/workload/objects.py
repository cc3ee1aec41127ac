# SPDX-License-Identifier: Apache-2.0
"""What the workload writes."""

import json
from pathlib import Path

from harness import Json, definition, named

POD = (Path(__file__).parents[1] / "pod.json").read_text()
SITES = "/apis/example.com/v1/namespaces/default/sites"
LEASES = "/apis/coordination.k8s.io/v1/namespaces/default/leases"
TEXT: Json = {"type": "string", "maxLength": 63}
ROUTE: Json = {
    "type": "object",
    "required": ["name"],
    "x-kubernetes-validations": [{"rule": "!has(self.path) || self.path.startsWith('/')"}],
    "properties": {
        "name": {**TEXT, "pattern": "^[a-z0-9-]+$"},
        "path": TEXT,
        "port": {"type": "integer", "maximum": 65535},
        "weight": {"type": "integer", "default": 1},
    },
}
SITE_SPEC: Json = {
    "type": "object",
    "x-kubernetes-validations": [
        {"rule": "self.routes.all(a, self.routes.exists_one(b, a.path == b.path))"}
    ],
    "properties": {
        "host": {**TEXT, "x-kubernetes-validations": [{"rule": "self == oldSelf"}]},
        "turn": {"type": "integer"},
        "routes": {
            "type": "array",
            "maxItems": 16,
            "items": ROUTE,
            "x-kubernetes-list-type": "map",
            "x-kubernetes-list-map-keys": ["name"],
        },
    },
}


def site_definition() -> Json:
    crd = definition("Site")
    schema = {"type": "object", "properties": {"spec": SITE_SPEC}}
    crd["spec"]["versions"][0]["schema"] = {"openAPIV3Schema": schema}
    return crd


def pod(index: int) -> Json:
    """One in a hundred has each value of the label `shard`."""
    value: Json = json.loads(POD)
    del value["metadata"]["generateName"]
    value["metadata"]["name"] = f"web-{index}"
    value["metadata"]["labels"]["shard"] = str(index % 100)
    return value


def site(index: int) -> Json:
    routes = [{"name": f"r{n}", "path": f"/shop/{n}", "port": 8000 + n} for n in range(8)]
    spec = {"host": "shop.example.com", "routes": routes}
    return {"apiVersion": "example.com/v1", "kind": "Site"} | named(f"web-{index}", spec=spec)


def lease(index: int) -> Json:
    return named(f"l-{index}", spec={"holderIdentity": "a"})
