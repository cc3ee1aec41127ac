// SPDX-License-Identifier: Apache-2.0
#include "base/utf8.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

namespace keelson {

Utf8Character DecodeUtf8(std::string_view text) {
  constexpr Utf8Character kInvalid{kReplacementCharacter, 1};
  constexpr std::array<char32_t, 5> kSmallestOfSize = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const std::size_t size = lead >= 0xF0 ? 4 : (lead >= 0xE0 ? 3 : 2);
  if (lead < 0xC0 || lead > 0xF4 || text.size() < size) return kInvalid;
  char32_t code = lead & (0x7FU >> size);
  for (std::size_t i = 1; i < size; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xC0) != 0x80) return kInvalid;
    code = code << 6 | (next & 0x3FU);
  }
  if (code < kSmallestOfSize[size] || code > 0x10FFFF) return kInvalid;
  if (IsHighSurrogate(code) || IsLowSurrogate(code)) return kInvalid;
  return {code, size};
}

void AppendUtf8(std::string& out, char32_t code) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  int trailing = code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3);
  out += static_cast<char>(0xFF80U >> trailing | code >> (6 * trailing));
  while (--trailing >= 0) out += static_cast<char>(0x80 | (code >> (6 * trailing) & 0x3F));
}

std::size_t FindInvalidUtf8(std::string_view text) {
  const std::size_t size = text.size();
  while (!text.empty()) {
    if (std::uint64_t word = 0; text.size() >= sizeof word) {
      std::memcpy(&word, text.data(), sizeof word);
      if ((word & 0x8080808080808080) == 0) {
        text.remove_prefix(sizeof word);
        continue;
      }
    }
    const Utf8Character next = DecodeUtf8(text);
    if (!next.valid()) return size - text.size();
    text.remove_prefix(next.size);
  }
  return std::string_view::npos;
}

std::string RepairUtf8(std::string_view text) {
  if (IsValidUtf8(text)) return std::string(text);
  std::string out;
  while (!text.empty()) {
    const Utf8Character next = DecodeUtf8(text);
    AppendUtf8(out, next.code);
    text.remove_prefix(next.size);
  }
  return out;
}

bool IsPrintable(char32_t code) {
  if (code < 0x7F) return code >= 0x20;
  static constexpr std::pair<char32_t, char32_t> kHidden[] = {
      {0x7F, 0xA0},     {0xAD, 0xAD},     {0x61C, 0x61C},   {0x2000, 0x200F}, {0x2028, 0x202F},
      {0x205F, 0x206F}, {0xFEFF, 0xFEFF}, {0xFFF0, 0xFFFB}, {0xFFFE, 0xFFFF}};
  return std::ranges::none_of(
      kHidden, [code](const auto& range) { return code >= range.first && code <= range.second; });
}

}  // namespace keelson
