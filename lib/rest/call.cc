// SPDX-License-Identifier: Apache-2.0
#include "keelson/rest/call.h"

#include <algorithm>
#include <utility>

#include "keelson/meta/errors.h"

namespace keelson::rest {
namespace {

// Bounds the search for repeats, and the headers of the reply.
constexpr std::size_t kMaxWarnings = 256;

}  // namespace

void Call::Warn(std::string warning) const {
  if (warnings == nullptr || warnings->size() >= kMaxWarnings) return;
  if (std::ranges::find(*warnings, warning) == warnings->end()) {
    warnings->push_back(std::move(warning));
  }
}

absl::Status MatchNamespace(const std::string& requested, meta::v1::ObjectMeta& metadata) {
  if (requested.empty()) {
    metadata.clear_namespace_();
  } else if (metadata.namespace_().empty()) {
    metadata.set_namespace_(requested);
  } else if (metadata.namespace_() != requested) {
    return BadRequestError(
        "the namespace of the provided object does not match the namespace sent on the request");
  }
  return absl::OkStatus();
}

}  // namespace keelson::rest
