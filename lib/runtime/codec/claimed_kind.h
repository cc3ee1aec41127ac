// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/statusor.h"
#include "keelson/base/value.h"
#include "keelson/meta/identifiers.h"

namespace keelson::runtime {

// As PeekKind, of a tree.
//
// BadRequest: it is no object, or `kind` or `apiVersion` is no string.
absl::StatusOr<GroupVersionKind> ClaimedKind(const Value& value);

}  // namespace keelson::runtime
