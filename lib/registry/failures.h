// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/guarded.h"
#include "keelson/base/logger.h"
#include "keelson/meta/errors.h"
#include "keelson/rest/call.h"
#include "keelson/storage/storage.h"

namespace keelson::registry {

// For Guarded: logs what was thrown, which is not for clients, and makes an InternalError.
struct LogThrown {
  const Logger& logger;

  absl::Status operator()(const std::string& description) const;
};

// The resource as the caller named it: through a view, that may be in another group.
inline GroupResource ResourceOf(const Kind& kind, const rest::Call& call) {
  return {call.version.version.empty() ? kind.gvk.group : call.version.group, kind.plural};
}

// A 500 with no reason, which is how Kubernetes refuses a misplaced or malformed resourceVersion
// everywhere but in a list.
absl::Status VersionError(std::string_view message);

// Versioner::Parse, failing with a VersionError.
absl::StatusOr<Revision> ParseVersion(std::string_view resource_version);

// The 504 whose cause tells a client to list again without a version.
absl::Status TooLargeVersionError(Revision wanted, Revision current);

// `error` with `before` and `after` around its message.
absl::Status Reworded(const absl::Status& error, std::string_view before, std::string_view after);

}  // namespace keelson::registry
