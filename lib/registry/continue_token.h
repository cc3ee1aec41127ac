// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/storage/storage.h"

namespace keelson::registry {

// Where the next page of a list begins. Its text is kube-apiserver's, so that either server can
// continue a list that the other began.
struct ContinueToken {
  Revision revision = 0;  // 0 goes on at the current one, giving up the snapshot.
  // Only ever appended to the prefix that the request itself names, so it cannot lead outside.
  std::string start;

  // BadRequest: not a token.
  static absl::StatusOr<ContinueToken> Parse(std::string_view text);
  std::string ToString() const;
};

}  // namespace keelson::registry
