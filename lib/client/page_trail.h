// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"

namespace keelson::client_internal {

// The continue tokens of one list, which tell a server that would never let it end.
class PageTrail {
 public:
  static constexpr std::size_t kMaxPages = 100'000;

  // Call it before asking for the page that `token` names.
  //
  // Internal: the token has come before.
  // ResourceExhausted: the list would have over kMaxPages.
  absl::Status Follow(std::string_view token);

 private:
  absl::flat_hash_set<std::size_t> hashes_;  // A token may be long.
};

}  // namespace keelson::client_internal
