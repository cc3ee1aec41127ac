// SPDX-License-Identifier: Apache-2.0
//
// Finds the CRDs in manifests.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/value.h"

namespace keelson::crd_types {

// One served version of one CRD.
struct ServedKind {
  std::string group;
  std::string version;
  std::string kind;
  Value names;  // The CRD's `spec.names`.
  bool namespaced = true;
  Value schema;  // Structural.
};

// An empty list chooses all.
struct Choice {
  std::vector<std::string> kinds;  // "Cluster", or "Cluster.postgresql.cnpg.io".
  std::vector<std::string> versions;
};

// In the order of group, kind and version. What is not chosen is not checked. A file that has no
// CRD, among others that do, is named in `notes`.
//
// An error names the file, the CRD and the path in it; or what was chosen and is not there.
absl::StatusOr<std::vector<ServedKind>> ReadKinds(const std::vector<std::string>& files,
                                                  const Choice& choice, std::ostream& notes);

}  // namespace keelson::crd_types
