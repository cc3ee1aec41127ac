// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "base/strings.h"

namespace keelson::runtime {

// As `.name`, or as `["a.b"]` when the key could be misread.
inline void AppendKeyToPath(std::string& path, std::string_view key) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(static_cast<unsigned char>(c)) || c == '-' || c == '_' || c == '$';
  };
  if (!key.empty() && std::ranges::all_of(key, is_plain)) {
    Append(path, path.empty() ? "" : ".", key);
  } else {
    Append(path, "[", Quote(key), "]");
  }
}

}  // namespace keelson::runtime
