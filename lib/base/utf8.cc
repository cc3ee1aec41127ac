// SPDX-License-Identifier: Apache-2.0
#include "base/utf8.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <utility>

#include "utf8/unchecked.h"

namespace keelson {
namespace {

// Nearly all text is ASCII, and the library takes a byte at a time.
std::size_t SkipAsciiWords(std::string_view text) {
  std::size_t at = 0;
  for (std::uint64_t word = 0; at + sizeof word <= text.size(); at += sizeof word) {
    std::memcpy(&word, text.data() + at, sizeof word);
    if ((word & 0x8080808080808080) != 0) break;
  }
  return at;
}

}  // namespace

Utf8Character DecodeUtf8(std::string_view text) {
  constexpr std::size_t kLongest = 4;
  if (FindInvalidUtf8(text.substr(0, kLongest)) == 0) return {kReplacementCharacter, 1};
  auto next = text.begin();
  const char32_t code = utf8::unchecked::next(next);
  return {code, static_cast<std::size_t>(next - text.begin())};
}

void AppendUtf8(std::string& out, char32_t code) {
  utf8::unchecked::append(code, std::back_inserter(out));
}

std::size_t FindInvalidUtf8(std::string_view text) {
  const auto invalid = utf8::find_invalid(text.begin() + SkipAsciiWords(text), text.end());
  return invalid == text.end() ? std::string_view::npos : invalid - text.begin();
}

// Not the library's own repair, which puts one U+FFFD for several bytes, unlike Kubernetes.
std::string RepairUtf8(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; (at = FindInvalidUtf8(text)) != std::string_view::npos;) {
    AppendUtf8(out.append(text.substr(0, at)), kReplacementCharacter);
    text.remove_prefix(at + 1);
  }
  out += text;
  return out;
}

std::size_t CountCharacters(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = FindInvalidUtf8(text)) != std::string_view::npos;) {
    count += utf8::unchecked::distance(text.begin(), text.begin() + at) + 1;
    text.remove_prefix(at + 1);
  }
  return count + utf8::unchecked::distance(text.begin(), text.end());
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
