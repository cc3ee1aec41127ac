// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>

#include "keelson/rules/field.h"

namespace keelson::admission {

// The first of a webhook's `admissionReviewVersions` that this server speaks, or null.
const std::string* ReviewVersionAmong(const rules::List<std::string>& versions);

inline bool AllowsDryRun(std::string_view side_effects) {
  return rules::IsAnyOf(side_effects, {"None", "NoneOnDryRun"});
}

}  // namespace keelson::admission
