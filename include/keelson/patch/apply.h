// SPDX-License-Identifier: Apache-2.0
//
// Server-side apply, and the record in `metadata.managedFields` of who owns which field. No
// function here needs a server, defaults an object or validates one. All are thread-safe.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/base/value.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/object.h"
#include "keelson/runtime/scheme.h"

namespace keelson {

// Who makes a write, and by which way.
struct FieldManager {
  std::string name;
  std::string subresource;
  // Recorded if the write changes the object. The default records no time.
  absl::Time time = absl::InfinitePast();
  // What this way of writing cannot change, such as "status" or "metadata.labels". The write
  // neither takes these fields nor conflicts over them.
  std::vector<std::string> ignored_fields;
  // Converts between the versions of the kind. Without it, or for a version that it lacks, all
  // versions are taken to have one shape.
  const Scheme* scheme = nullptr;
  // If set, it converts between the Scheme's versions in its place, and may block. Its error fails
  // an apply, and makes any other write drop all owners, as in Kubernetes.
  std::function<absl::StatusOr<Object>(const Object& object, const GroupVersionKind& to)> convert;
};

// Merges `configuration`, the JSON form of the fields that `manager` cares about, into `live`, and
// removes those that the manager applied before, has now left out, and owns alone. `live` is null
// when there is no object yet, and may be of another version than `kind`; the result is a `kind`.
//
// The manager "kubectl" takes over, without conflict, what `kubectl apply` last applied from the
// client's side, and keeps that annotation up to date.
//
// Conflict: without `force`, it would change fields that others own; a cause names each.
// BadRequest: the configuration is of another kind, or has `managedFields`.
// Code 500, as in Kubernetes: it has an unknown or mistyped field, or a list item twice.
absl::StatusOr<Object> ServerSideApply(const Kind& kind, const Object* live,
                                       const Value& configuration, const FieldManager& manager,
                                       bool force = false);

// Sets the `managedFields` of `object`, which replaces `live` by any other write than an apply:
// `manager` takes each field that differs. `live` is null for a creation. Both may be of another
// version than `kind`, the one that the manager wrote.
//
// Except through a subresource, well-formed entries in `object` replace those of `live`, and a
// single empty entry clears them. An existing object with no entries gets none until it is applied.
// Beyond ten, the oldest Update entries are merged into one for "ancient-changes".
void RecordUpdate(const Kind& kind, const Object* live, Object& object,
                  const FieldManager& manager);

// Whether every entry of its `managedFields` can be read. RecordUpdate ignores them all otherwise.
bool HasWellFormedOwners(const ObjectMeta& metadata);

}  // namespace keelson
