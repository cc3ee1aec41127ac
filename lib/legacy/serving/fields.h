// SPDX-License-Identifier: Apache-2.0
//
// Field selectors between v1's names and a historical version's. `resource` is a v1 plural.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/meta/selector.h"

namespace keelson::legacy {

// BadRequest: the version has no such field, or no such value for it.
absl::StatusOr<FieldSelector> SelectorToV1(std::string_view version, std::string_view resource,
                                           const FieldSelector& selector);

// What the version has no other name for stays as it is.
FieldSelector SelectorFromV1(std::string_view version, std::string_view resource,
                             const FieldSelector& selector);

}  // namespace keelson::legacy
