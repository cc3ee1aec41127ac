// SPDX-License-Identifier: Apache-2.0
//
// Ownership through a subresource that shows one field of its parent, as `scale` does. Call
// ProjectOwners on the view that a write starts from, and AdoptOwners on the one that it results
// in: a manager that applies the view then conflicts with one that owns the field in the parent.
// Thread-safe.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "keelson/runtime/object.h"

namespace keelson {

// One field in one version of a kind. It refers to the path and the map that it is given.
struct VersionedField {
  std::string api_version;
  std::string_view path;  // ".spec.replicas".
  // By apiVersion, the paths in other versions. One that is not here has `path`.
  const std::map<std::string, std::string>* elsewhere = nullptr;
};

// Sets the `managedFields` of `view` to the owners of the parent's `field`, each as an owner of
// `shown` alone.
void ProjectOwners(const ObjectMeta& parent, const VersionedField& field,
                   const VersionedField& shown, ObjectMeta& view);

// After a write to the view: makes the owners of `shown` the only owners of the parent's field.
void AdoptOwners(const ObjectMeta& view, const VersionedField& shown, const VersionedField& field,
                 ObjectMeta& parent);

}  // namespace keelson
