// SPDX-License-Identifier: Apache-2.0
//
// Debian's Abseil has a string_view of its own. This is the one place that converts.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace keelson {

inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view ToStd(absl::string_view text) { return {text.data(), text.size()}; }

template <typename T>
decltype(auto) AsCatArgument(const T& value) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return ToAbsl(value);
  } else {
    return (value);
  }
}

// absl::StrCat and absl::StrAppend, for std::string_view too.
template <typename... Pieces>
std::string Cat(const Pieces&... pieces) {
  return absl::StrCat(AsCatArgument(pieces)...);
}
template <typename... Pieces>
void Append(std::string& out, const Pieces&... pieces) {
  absl::StrAppend(&out, AsCatArgument(pieces)...);
}

// `text` in double quotes, with quotes, control characters and invalid UTF-8 escaped: the way to
// put a user's text in a message.
std::string Quote(std::string_view text);

// `text`, or if it is longer than `max_size` bytes, as many whole characters as fit and "...".
std::string Abbreviate(std::string_view text, std::size_t max_size = 512);

}  // namespace keelson
