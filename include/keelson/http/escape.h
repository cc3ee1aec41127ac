// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>

namespace keelson::http {

// Appends `text` with its percent escapes decoded and each plus sign turned into `plus`. A bad
// escape is appended as it is, and makes the result false.
bool AppendUnescaped(std::string& out, std::string_view text, char plus = '+');

// Appends `text`, percent-encoding all but letters, digits, "-._~" and the characters in `keep`.
void AppendEscaped(std::string& out, std::string_view text, std::string_view keep = "");

}  // namespace keelson::http
