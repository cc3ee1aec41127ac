// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "base/strings.h"

namespace keelson {

// `error` under another code and message. It keeps its payloads, and so its Kubernetes reason.
inline absl::Status Restated(const absl::Status& error, absl::StatusCode code,
                             absl::string_view message) {
  absl::Status result(code, message);
  error.ForEachPayload(
      [&](absl::string_view type, const absl::Cord& payload) { result.SetPayload(type, payload); });
  return result;
}

inline absl::Status WithCode(const absl::Status& error, absl::StatusCode code) {
  return Restated(error, code, error.message());
}

// The same error, as "what: message". An empty `what` changes nothing, and OK stays OK.
inline absl::Status Explained(std::string_view what, const absl::Status& error) {
  if (error.ok() || what.empty()) return error;
  return Restated(error, error.code(), Cat(what, ": ", error.message()));
}

}  // namespace keelson
