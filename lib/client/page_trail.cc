// SPDX-License-Identifier: Apache-2.0
#include "client/page_trail.h"

#include "absl/hash/hash.h"
#include "base/strings.h"
#include "client/bodies.h"

namespace keelson::client_internal {

absl::Status PageTrail::Follow(std::string_view token) {
  if (!hashes_.insert(absl::HashOf(token)).second) {
    return absl::InternalError("the server gave the same page of a list twice");
  }
  if (hashes_.size() < kMaxPages) return absl::OkStatus();
  return OversizedReply(Cat("the list has over ", kMaxPages, " pages"));
}

}  // namespace keelson::client_internal
