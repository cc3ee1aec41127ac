// SPDX-License-Identifier: Apache-2.0
//
// The calls of utfcpp that keelson needs, with Kubernetes' view of invalid bytes.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace keelson {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

struct Utf8Character {
  char32_t code;
  std::size_t size;  // In bytes.

  bool valid() const { return code != kReplacementCharacter || size != 1; }
};

// The first character of `text`, which must not be empty. A byte that starts no well-formed
// character reads as U+FFFD with size 1.
Utf8Character DecodeUtf8(std::string_view text);
void AppendUtf8(std::string& out, char32_t code);

// The place of the first invalid byte, or npos.
std::size_t FindInvalidUtf8(std::string_view text);
inline bool IsValidUtf8(std::string_view text) { return FindInvalidUtf8(text) == text.npos; }
// `text` with U+FFFD in place of each invalid byte.
std::string RepairUtf8(std::string_view text);
// An invalid byte counts as one.
std::size_t CountCharacters(std::string_view text);

// False for controls, and for characters that are invisible, break a line or reorder text.
bool IsPrintable(char32_t code);

inline bool IsHighSurrogate(char32_t code) { return code >= 0xD800 && code < 0xDC00; }
inline bool IsLowSurrogate(char32_t code) { return code >= 0xDC00 && code < 0xE000; }

}  // namespace keelson
