# SPDX-License-Identifier: Apache-2.0
"""The fields of the built-in kinds, as a server's OpenAPI gives them."""

from dataclasses import dataclass
from typing import Literal

from harness import Json

# The rest of an object's metadata is its identity, or the server's to set.
OPEN_METADATA = {"labels", "annotations", "finalizers", "ownerReferences"}


@dataclass(frozen=True)
class Field:
    name: str
    type: str  # The name of a schema, or a scalar's format or type.
    shape: Literal["one", "list", "map"]
    required: bool
    always_present: bool  # A struct that the server writes out even when it is empty.
    enum: tuple[str, ...]


def type_name(schema: Json) -> str:
    reference = schema.get("allOf", [schema])[0].get("$ref", "")
    return str(reference.rpartition("/")[2] or schema.get("format") or schema["type"])


def read_field(name: str, schema: Json, required: bool) -> Field:
    item = schema.get("items") or schema.get("additionalProperties") or schema
    return Field(
        name=name,
        type=type_name(item),
        shape="one" if item is schema else "list" if "items" in schema else "map",
        required=required,
        always_present=schema.get("default") == {},
        enum=tuple(item.get("enum", ())),
    )


def is_open(struct: str, schema: Json, name: str) -> bool:
    if struct.endswith(".ObjectMeta"):
        return name in OPEN_METADATA
    return name not in ("apiVersion", "kind") or "x-kubernetes-group-version-kind" not in schema


class Structs:
    """The schemas that have properties, of one OpenAPI v3 document."""

    def __init__(self, document: Json) -> None:
        self._schemas: Json = document["components"]["schemas"]

    def of_kind(self, api_version: str, kind: str) -> str:
        group, _, version = api_version.rpartition("/")
        wanted = {"group": group, "version": version, "kind": kind}
        for name, schema in self._schemas.items():
            if wanted in schema.get("x-kubernetes-group-version-kind", []):
                return name
        raise LookupError(f"OpenAPI has no {api_version} {kind}")

    def fields(self, struct: str) -> list[Field]:
        """Those that a probe may change; none for a type that is no struct."""
        schema = self._schemas.get(struct, {})
        return [
            read_field(name, member, name in schema.get("required", []))
            for name, member in sorted(schema.get("properties", {}).items())
            if is_open(struct, schema, name)
        ]
