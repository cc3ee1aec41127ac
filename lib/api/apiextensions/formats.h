// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

namespace keelson::rules {

using FormatCheck = bool (*)(const std::string& text);

// The check for a string's `format`, such as "date-time". Null for one that Kubernetes ignores.
FormatCheck FindFormat(std::string name);

}  // namespace keelson::rules
