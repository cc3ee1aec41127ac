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

// What absl::StrCat takes, or a std::string_view.
class CatPiece : public absl::AlphaNum {
 public:
  using absl::AlphaNum::AlphaNum;
  CatPiece(std::string_view text) : absl::AlphaNum(ToAbsl(text)) {}
};

// absl::StrCat and absl::StrAppend. A template is compiled anew for each length of a literal, so
// the usual calls have none.
std::string Cat(const CatPiece& a, const CatPiece& b = "");
std::string Cat(const CatPiece& a, const CatPiece& b, const CatPiece& c, const CatPiece& d = "");
std::string Cat(const CatPiece& a, const CatPiece& b, const CatPiece& c, const CatPiece& d,
                const CatPiece& e, const CatPiece& f = "", const CatPiece& g = "");
template <typename... More>
std::string Cat(const CatPiece& a, const CatPiece& b, const CatPiece& c, const CatPiece& d,
                const CatPiece& e, const CatPiece& f, const CatPiece& g, const CatPiece& h,
                const More&... more) {
  return Cat(Cat(a, b, c, d, e, f, g), h, more...);
}

void Append(std::string& out, const CatPiece& a, const CatPiece& b = "");
void Append(std::string& out, const CatPiece& a, const CatPiece& b, const CatPiece& c,
            const CatPiece& d = "");
template <typename... More>
void Append(std::string& out, const CatPiece& a, const CatPiece& b, const CatPiece& c,
            const CatPiece& d, const CatPiece& e, const More&... more) {
  Append(out, a, b, c, d);
  Append(out, e, more...);
}

// `text` in double quotes, with quotes, control characters and invalid UTF-8 escaped: the way to
// put a user's text in a message.
std::string Quote(std::string_view text);

// `text`, or if it is longer than `max_size` bytes, as many whole characters as fit and "...".
std::string Abbreviate(std::string_view text, std::size_t max_size = 512);

}  // namespace keelson
