// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/status.h"

namespace keelson {

// `error` under another code. It keeps its payloads, and so its Kubernetes reason.
inline absl::Status WithCode(const absl::Status& error, absl::StatusCode code) {
  absl::Status result(code, error.message());
  error.ForEachPayload(
      [&](absl::string_view type, const absl::Cord& payload) { result.SetPayload(type, payload); });
  return result;
}

}  // namespace keelson
