// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "keelson/runtime/object.h"

namespace keelson::rbac {

// Marks them all.
inline constexpr char kBootstrapLabel[] = "kubernetes.io/bootstrapping";

// A default role or binding, ready to be stored.
struct DefaultObject {
  // With no uid and no creation time.
  Object object;
  // Below the key of its resource: "NAME" or "NAMESPACE/NAME".
  std::string key;
  // The encoding of all that follows the metadata.
  std::string content;

  // What the storage holds for it, if it is made at `now`.
  std::string Pack(absl::Time now) const;
};

// All of one of the four kinds. The aggregating roles have their rules. Built once for a process.
const std::vector<DefaultObject>& DefaultObjects(const Kind& kind);

}  // namespace keelson::rbac
