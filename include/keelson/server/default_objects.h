// SPDX-License-Identifier: Apache-2.0
//
// For a startup task that gives every new server many objects, as RBAC's does. They go to the
// storage as bytes, past their stores' defaults and rules, which keeps a test's server quick to
// start. For a few objects, use CreateIfAbsent of keelson/server/stores.h.
//
// The calls block, and fail as the storage does.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "keelson/registry/registry.h"

namespace keelson {

// What is stored of a kind that has default objects.
struct StoredDefaults {
  std::string prefix;          // Of the storage keys of all its objects.
  std::set<std::string> keys;  // Without the prefix: "NAME" or "NAMESPACE/NAME".
  // Then kube-apiserver keeps them, and a value in plain text must not join them.
  bool encrypted = false;

  // Whether to make the object of that key.
  bool Lacks(const std::string& key) const { return !encrypted && !keys.contains(key); }
};

// Of a namespaced kind, it reads only the namespaces whose names begin with "kube-". `under_group`
// is for a kind whose keys have the group before the plural.
absl::StatusOr<StoredDefaults> ReadStoredDefaults(const Context& ctx,
                                                  const RegistryOptions& options, const Kind& kind,
                                                  bool under_group = false);

struct MissingObject {
  std::string key;    // With StoredDefaults::prefix.
  std::string value;  // The encoded object, with a uid and a creation time.
};

// Leaves alone those that another server has made meanwhile. On a storage that is slow to write, it
// uses threads, which end with the call.
absl::Status StoreMissing(const Context& ctx, Storage& storage, std::vector<MissingObject> missing);

}  // namespace keelson
