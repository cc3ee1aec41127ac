// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/escape.h"

#include <charconv>

#include "absl/strings/ascii.h"

namespace keelson::http {

bool AppendUnescaped(std::string& out, std::string_view text, char plus) {
  bool valid = true;
  out.reserve(out.size() + text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char* const at = text.data() + i;
    unsigned char byte = 0;
    if (*at != '%') {
      out += *at == '+' ? plus : *at;
    } else if (i + 2 < text.size() && std::from_chars(at + 1, at + 3, byte, 16).ptr == at + 3) {
      out += static_cast<char>(byte);
      i += 2;
    } else {
      out += '%';
      valid = false;
    }
  }
  return valid;
}

void AppendEscaped(std::string& out, std::string_view text, std::string_view keep) {
  constexpr std::string_view kUnreserved = "-._~";
  constexpr std::string_view kHex = "0123456789ABCDEF";
  for (const char c : text) {
    if (absl::ascii_isalnum(c) || kUnreserved.find(c) != std::string_view::npos ||
        keep.find(c) != std::string_view::npos) {
      out += c;
    } else {
      const auto byte = static_cast<unsigned char>(c);
      out += {'%', kHex[byte >> 4], kHex[byte & 15]};
    }
  }
}

}  // namespace keelson::http
