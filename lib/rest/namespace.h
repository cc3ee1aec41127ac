// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "absl/status/status.h"
#include "keelson/meta/v1/types.pb.h"

namespace keelson::rest {

// Puts a sent object in the request's namespace, or in none if that is empty.
//
// BadRequest: it names another.
absl::Status MatchNamespace(const std::string& requested, meta::v1::ObjectMeta& metadata);

}  // namespace keelson::rest
