// SPDX-License-Identifier: Apache-2.0
//
// Every new server, and so every test's Env, makes well over a hundred objects. They go to the
// storage as bytes, and not through their stores.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "keelson/registry/registry.h"

namespace keelson::resources {

// What is stored of a kind that has default objects.
struct StoredDefaults {
  std::string prefix;
  std::set<std::string> keys;  // Without the prefix: "NAME" or "NAMESPACE/NAME".
  // Then kube-apiserver keeps them, and a value in plain text must not join them.
  bool encrypted = false;

  bool Lacks(const std::string& key) const { return !encrypted && !keys.contains(key); }
};

// Of a namespaced kind, it reads only the namespaces whose names begin with "kube-". `under_group`
// is for a kind whose keys have the group before the plural.
absl::StatusOr<StoredDefaults> ReadStoredDefaults(const Context& ctx,
                                                  const RegistryOptions& options, const Kind& kind,
                                                  bool under_group = false);

struct MissingObject {
  std::string key;
  std::string value;
};

// Leaves alone those that another server has made meanwhile.
absl::Status StoreMissing(const Context& ctx, Storage& storage, std::vector<MissingObject> missing);

}  // namespace keelson::resources
