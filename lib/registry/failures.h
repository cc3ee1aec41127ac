// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <exception>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/strings.h"
#include "keelson/meta/errors.h"
#include "keelson/storage/storage.h"

namespace keelson::registry {

// What `body` returns, or an InternalError if a hook in it throws.
template <typename Body>
auto Guarded(const Body& body) -> decltype(body()) {
  try {
    return body();
  } catch (const std::exception& error) {
    return InternalError(Cat("a hook threw an exception: ", error.what()));
  } catch (...) {
    return InternalError("a hook threw an exception");
  }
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
