// SPDX-License-Identifier: Apache-2.0
#include "base/yaml_scalar.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/charconv.h"
#include "absl/strings/escaping.h"
#include "base/json_stream.h"
#include "base/strings.h"
#include "base/utf8.h"

namespace keelson {
namespace {

bool IsAnyOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

bool HasOnly(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == std::string_view::npos;
}

std::optional<Value> ResolveWord(std::string_view text) {
  constexpr std::size_t kLongestWord = 5;
  if (text.size() > kLongestWord) return std::nullopt;
  if (IsAnyOf(text, {"", "~", "null", "Null", "NULL"})) return Value();
  if (IsAnyOf(text, {"y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"})) {
    return Value(true);
  }
  if (IsAnyOf(text, {"n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"})) {
    return Value(false);
  }
  if (IsAnyOf(text, {".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"})) return Value(HUGE_VAL);
  if (IsAnyOf(text, {"-.inf", "-.Inf", "-.INF"})) return Value(-HUGE_VAL);
  if (IsAnyOf(text, {".nan", ".NaN", ".NAN"})) return Value(std::nan(""));
  return std::nullopt;
}

int TakeBase(std::string_view& digits) {
  if (digits.size() < 2 || digits[0] != '0') return 10;
  const char letter = absl::ascii_tolower(digits[1]);
  if (letter != 'x' && letter != 'b' && letter != 'o') return 8;
  digits.remove_prefix(2);
  if (letter == 'x') return 16;
  return letter == 'b' ? 2 : 8;
}

std::optional<Value> ResolveInteger(std::string_view digits, bool negative) {
  constexpr std::uint64_t kLargest = std::numeric_limits<std::int64_t>::max();
  const int base = TakeBase(digits);
  std::uint64_t size = 0;
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, size, base);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  if (size <= kLargest + (negative ? 1 : 0)) return Value(negative ? 0 - size : size);
  if (negative) return std::nullopt;
  return Value(static_cast<double>(size));
}

std::optional<Value> ResolveFloat(std::string_view digits, bool negative) {
  if (!HasOnly(digits, "0123456789.eE+-") || digits.starts_with('-')) return std::nullopt;
  double size = 0;
  const char* end = digits.data() + digits.size();
  const auto result = absl::from_chars(digits.data(), end, size);
  if (result.ec == std::errc::invalid_argument || result.ptr != end) return std::nullopt;
  if (result.ec == std::errc::result_out_of_range && size > 1) return std::nullopt;
  return Value(negative ? -size : size);
}

std::optional<Value> ResolveNumber(std::string_view text) {
  if (!HasOnly(text.substr(0, 1), "0123456789+-.") || text.starts_with("._")) return std::nullopt;
  std::string compact(text);
  std::erase(compact, '_');
  std::string_view digits = compact;
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.remove_prefix(1);
  std::optional<Value> integer = ResolveInteger(digits, negative);
  return integer ? integer : ResolveFloat(digits, negative);
}

absl::StatusOr<Value> ResolveBinary(std::string_view text) {
  std::string bytes;
  if (!absl::Base64Unescape(ToAbsl(text), &bytes)) {
    return absl::InvalidArgumentError("a !!binary value is not base64");
  }
  if (!IsValidUtf8(bytes)) {
    return absl::InvalidArgumentError(
        "a !!binary value is not UTF-8; without the tag it is base64");
  }
  return Value(std::move(bytes));
}

// Kubernetes writes such a key with the precision of a 32-bit float.
std::string FloatAsKey(double number) {
  if (std::isnan(number)) return ".nan";
  if (std::abs(number) > std::numeric_limits<float>::max()) return number < 0 ? "-.inf" : ".inf";
  char buffer[32];
  return {buffer, std::to_chars(buffer, buffer + sizeof buffer, static_cast<float>(number),
                                std::chars_format::general)
                      .ptr};
}

// Dates, base 60, and numbers too large for this reader.
bool LooksNumeric(std::string_view text) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text.empty() || !(absl::ascii_isdigit(text[0]) || text[0] == '.')) return false;
  if (text.find_first_not_of("0123456789") == 4 && text[4] == '-') {
    return HasOnly(text, "0123456789-+:.TtZ ");
  }
  if (text.starts_with("0x")) return HasOnly(text.substr(2), "0123456789abcdefABCDEF_");
  if (text.starts_with("0b")) return HasOnly(text.substr(2), "01_+-");
  return HasOnly(text, "0123456789_:.eE+-") && std::ranges::count(text, '.') <= 1;
}

}  // namespace

Value ResolvePlainScalar(std::string_view text) {
  std::optional<Value> value = ResolveWord(text);
  if (!value) value = ResolveNumber(text);
  return value ? *std::move(value) : Value(text);
}

absl::StatusOr<Value> ResolveTaggedScalar(std::string_view text, std::string_view tag) {
  constexpr std::string_view kStandard = "tag:yaml.org,2002:";
  const std::string_view type = tag.starts_with(kStandard) ? tag.substr(kStandard.size()) : "";
  if (type == "binary") return ResolveBinary(text);
  if (!IsAnyOf(type, {"null", "bool", "int", "float"})) return Value(text);
  Value value = ResolvePlainScalar(text);
  if ((type == "null" && value.is_null()) || (type == "bool" && value.is_bool()) ||
      (type == "int" && value.is_int()) || (type == "float" && value.is_number())) {
    return value;
  }
  return absl::InvalidArgumentError(Cat(Quote(Abbreviate(text)), " is not a valid !!", type));
}

std::string ScalarAsKey(const Value& scalar) {
  if (scalar.is_string()) return scalar.as_string();
  return scalar.type() == Value::Type::kDouble ? FloatAsKey(scalar.as_double()) : ToJson(scalar);
}

bool IsAmbiguousScalar(std::string_view text) {
  return text == "=" || text == "<<" || ResolveWord(text) || LooksNumeric(text) ||
         ResolveNumber(text);
}

}  // namespace keelson
