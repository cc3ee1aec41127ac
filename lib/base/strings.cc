// SPDX-License-Identifier: Apache-2.0
#include "base/strings.h"

#include <cstdint>

#include "base/utf8.h"

namespace keelson {

std::string Cat(const CatPiece& a, const CatPiece& b) { return absl::StrCat(a.Piece(), b.Piece()); }

std::string Cat(const CatPiece& a, const CatPiece& b, const CatPiece& c, const CatPiece& d) {
  return absl::StrCat(a.Piece(), b.Piece(), c.Piece(), d.Piece());
}

std::string Cat(const CatPiece& a, const CatPiece& b, const CatPiece& c, const CatPiece& d,
                const CatPiece& e, const CatPiece& f, const CatPiece& g) {
  return absl::StrCat(a.Piece(), b.Piece(), c.Piece(), d.Piece(), e.Piece(), f.Piece(), g.Piece());
}

void Append(std::string& out, const CatPiece& a, const CatPiece& b) {
  absl::StrAppend(&out, a.Piece(), b.Piece());
}

void Append(std::string& out, const CatPiece& a, const CatPiece& b, const CatPiece& c,
            const CatPiece& d) {
  absl::StrAppend(&out, a.Piece(), b.Piece(), c.Piece(), d.Piece());
}

std::string Quote(std::string_view text) {
  constexpr std::string_view kEscaped = "\"\\\a\b\f\n\r\t\v";
  constexpr std::string_view kEscapes = "\"\\abfnrtv";
  std::string out = "\"";
  while (!text.empty()) {
    const Utf8Character next = DecodeUtf8(text);
    if (const std::size_t escape = kEscaped.find(text[0]); escape != std::string_view::npos) {
      out += '\\';
      out += kEscapes[escape];
    } else if (next.valid() && IsPrintable(next.code)) {
      out += text.substr(0, next.size);
    } else if (next.size == 1) {
      Append(out, "\\x", absl::Hex(static_cast<unsigned char>(text[0]), absl::kZeroPad2));
    } else {
      Append(out, "\\u", absl::Hex(static_cast<std::uint32_t>(next.code), absl::kZeroPad4));
    }
    text.remove_prefix(next.size);
  }
  out += '"';
  return out;
}

std::string Abbreviate(std::string_view text, std::size_t max_size) {
  if (text.size() <= max_size) return std::string(text);
  std::size_t end = 0;
  for (std::size_t next = 0; next <= max_size; next += DecodeUtf8(text.substr(next)).size) {
    end = next;
  }
  return Cat(text.substr(0, end), "...");
}

}  // namespace keelson
