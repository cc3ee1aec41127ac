// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>

#include "keelson/base/value.h"

namespace keelson::test {

inline std::string Repeat(std::string_view text, int times) {
  std::string out;
  for (int i = 0; i < times; ++i) out += text;
  return out;
}

// Made of pieces that mean something in JSON or YAML.
inline std::string AwkwardString(std::mt19937_64& random) {
  static constexpr std::string_view kPieces[] = {
      " ", " ",  "\n",   "\n",     "\r",     "\t",     "\"",      "'",      "\\",  "#",
      ":", "-",  "?",    ",",      "[",      "}",      "&",       "*",      "!",   "|",
      ">", "%",  "---",  "...",    "<<",     "~",      "y",       "null",   "off", "0",
      "1", "0x", "0b",   "_",      ".",      "e",      "+",       "a",      "b",   ".inf",
      "é", "😀", "\x7f", "\u0085", "\u2028", "\ufeff", "\\ud800", {"\0", 1}};
  std::string text;
  for (auto count = random() % 5; count > 0; --count)
    text += kPieces[random() % std::size(kPieces)];
  return text;
}

inline Value RandomValue(std::mt19937_64& random, int depth = 4) {
  Value value;
  switch (random() % (depth > 0 ? 9 : 6)) {
    case 0:
      return random() % 3 == 0 ? Value() : Value(random() % 2 == 0);
    case 1: {
      const auto bits = static_cast<std::int64_t>(random());
      return bits >> random() % 64;
    }
    case 2: {
      const double number = static_cast<double>(random() >> 11) - 0x1p52;
      const double scaled = std::ldexp(number, static_cast<int>(random() % 200) - 130);
      // Between these, the shortest text of a double is that of a slightly different integer.
      return std::abs(scaled) > 0x1p53 && std::abs(scaled) <= 0x1p63 ? number : scaled;
    }
    case 6:
      value = Value::Array();
      for (auto count = random() % 4; count > 0; --count) {
        value.mutable_array().push_back(RandomValue(random, depth - 1));
      }
      return value;
    case 7:
    case 8:
      value = Value::Map();
      for (auto count = random() % 5; count > 0; --count) {
        value.Ensure(AwkwardString(random)) = RandomValue(random, depth - 1);
      }
      return value;
    default:
      return AwkwardString(random);
  }
}

}  // namespace keelson::test
