// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include "keelson/meta/field_error.h"
#include "keelson/rest/call.h"

namespace keelson::resources {

// Each warns if `key` is a deprecated label of nodes. The second is for a selector's expression.
void WarnOfNodeLabel(std::string_view key, const FieldPath& path, const rest::Call& call);
void WarnOfNodeExpression(std::string_view key, const FieldPath& path, const rest::Call& call);

}  // namespace keelson::resources
