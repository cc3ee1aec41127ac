// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "keelson/base/value.h"
#include "keelson/rest/converter.h"
#include "keelson/rest/manners.h"
#include "keelson/rest/verbs.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/scheme.h"

namespace keelson::rest {

struct Dialect;

struct Column {
  std::string name;
  std::string type = "string";  // Or "integer", "number", "boolean" or "date".
  std::string format;
  std::string description;
  int priority = 0;  // Above 0, kubectl shows it only with `-o wide`.
};

// How `kubectl get` shows a resource.
struct Table {
  std::vector<Column> columns;
  // One cell per column, of an object of the service's own kind. Called on many threads at once.
  std::function<Value::Array(const Object& object, absl::Time now)> cells;
  // Why the object has run to its end, such as "Succeeded"; empty if it has not. May be left empty.
  std::function<std::string(const Object& object)> completed;
};

// Puts a service at a URL: one resource or subresource, in one version.
struct Route {
  // Gives the group, version, plural and scope of the URL, and the names in discovery. For a
  // subresource, it is the parent's.
  Kind resource;
  std::string subresource;
  // The kind on the wire, if not `resource`: a Scale for "scale". Where it is not the service's
  // own kind, the server converts each way with its Scheme, so the route is a view.
  std::optional<Kind> body;
  std::shared_ptr<Service> service;
  // With no columns: the name and the creation time.
  Table table;
  // False offers JSON and YAML alone, as Kubernetes does for a custom resource. A kind whose
  // objects are Unstructured has no protobuf form either way.
  bool protobuf = true;
  // False keeps PATCH from a service that can update.
  bool patch = true;
  // What a write by this route cannot change, such as "status" or "metadata.labels". Its field
  // manager neither takes these fields nor conflicts over them.
  std::vector<std::string> ignored_fields;
  // Sent as a Warning with every answer, unless empty.
  std::string deprecation_warning;
  // The wire kind's OpenAPI v3 schema, such as a CRD's. Null derives it from the kind.
  Value openapi_schema;
  // Defaults and converts in place of the server's Scheme, for a kind that comes at run time.
  std::optional<Scheme> scheme;
  // Converts in place of the Scheme, for a service that may answer with any version of its kind, as
  // one from Store::InVersion does.
  std::optional<Converter> converter;
  // If set, it is FieldManager::convert: how a write is shown to the owners in other versions.
  std::function<absl::StatusOr<Object>(const Context& ctx, const Object& object,
                                       const GroupVersionKind& to)>
      convert_for_owners;
  // The same resource or subresource in versions that have no URL, which admission still counts
  // among the equivalent ones. Give them to one of the routes that are served.
  std::vector<Route> unserved_versions;
  // Removes from an object that was sent or patched what its schema does not know, and names that
  // in the report, which may be null. An error refuses the object as undecodable.
  std::function<absl::Status(Object& object, DecodeReport* report)> prune;
  Manners manners;
  // For a view whose fields are named otherwise: all that its field selectors may name, beside
  // `metadata.name` and `metadata.namespace`, each with the service's name for it. Empty passes
  // selectors on as they are.
  std::map<std::string, std::string> selector_fields;
  // For a view that cannot show everything: makes the service's object of an update from the
  // `current` one and what was `sent`, which is of the wire kind and has its defaults. Without it,
  // `sent` is converted and replaces the object whole. Called on many threads at once.
  std::function<absl::StatusOr<Object>(const Object& current, const Object& sent)> merge;
  // For a version with URLs or envelopes of its own; see keelson/rest/dialect.h.
  std::shared_ptr<const Dialect> dialect;
  // For an action whose service itself refuses a body that has another name than the URL.
  bool service_checks_name = false;
  // For an action: a request with no body is taken to have an empty object.
  bool body_optional = false;

  // Other versions that a body may name, and in which its kind has the same fields.
  std::vector<GroupVersion> body_aliases;

  const Kind& wire_kind() const { return body ? *body : resource; }
  // `prune` has the schema of one version, so an Unstructured must name its kind and version. Any
  // other object takes them from the URL.
  bool needs_named_kind() const { return prune && wire_kind().prototype == nullptr; }
};

}  // namespace keelson::rest
