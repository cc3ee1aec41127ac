// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace keelson::controllers {

enum class Fnv { k1, k1a };

// The 32-bit hash, with its decimal digits in characters that spell no word.
inline std::string TemplateHash(std::string_view bytes, Fnv sort) {
  constexpr std::uint32_t kPrime = 16777619;
  std::uint32_t hash = 2166136261;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    hash = sort == Fnv::k1 ? (hash * kPrime) ^ byte : (hash ^ byte) * kPrime;
  }
  std::string text = std::to_string(hash);
  for (char& digit : text) digit = "456789bcdf"[digit - '0'];
  return text;
}

}  // namespace keelson::controllers
