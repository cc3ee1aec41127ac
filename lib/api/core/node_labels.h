// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>

namespace keelson::rules {

// What to tell someone who selects nodes by a deprecated label; empty for any other.
std::string NodeLabelWarning(std::string_view key);

}  // namespace keelson::rules
