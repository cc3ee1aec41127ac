// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>

#include "keelson/meta/field_error.h"
#include "keelson/rest/call.h"

namespace keelson::resources {

// The label that replaced a beta label of nodes; empty for any other.
std::string_view StableNodeLabel(std::string_view key);
// `deprecated since v1.14; use "kubernetes.io/os" instead`; empty for a label that is not.
std::string NodeLabelDeprecation(std::string_view key);
// Likewise, as a sentence that names the label.
std::string NodeLabelWarning(std::string_view key);

// Each warns if `key` is a deprecated label of nodes. The second is for a selector's expression.
void WarnOfNodeLabel(std::string_view key, const FieldPath& path, const rest::Call& call);
void WarnOfNodeExpression(std::string_view key, const FieldPath& path, const rest::Call& call);

}  // namespace keelson::resources
