// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>

namespace keelson::rules {

// The label that replaced a beta label of nodes; empty for any other.
std::string_view StableNodeLabel(std::string_view key);
// `deprecated since v1.14; use "kubernetes.io/os" instead`; empty for a label that is not.
std::string NodeLabelDeprecation(std::string_view key);
// Likewise, as a sentence that names the label.
std::string NodeLabelWarning(std::string_view key);

}  // namespace keelson::rules
