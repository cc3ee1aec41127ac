// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/string_formats.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "keelson/meta/ip.h"
#include "keelson/meta/time.h"
#include "re2/re2.h"

namespace keelson {
namespace {

// A format that is no more than a pattern, which is compiled on first use.
template <const std::string_view& kPattern>
bool HasForm(const std::string& text) {
  static const auto* const kCompiled = new RE2(std::string(kPattern));
  return RE2::FullMatch(text, *kCompiled);
}

constexpr std::string_view kObjectIdForm = "(?i)[0-9a-f]{24}";
constexpr std::string_view kUriForm = R"((?:[A-Za-z][A-Za-z0-9+.-]*:|/)[^\x00-\x1f\x7f]*|\*)";
constexpr std::string_view kEmailForm =
    R"([^\s@<>(),;:]+@[^\s@<>(),;:]+|[^<>@]*<[^\s@<>]+@[^\s@<>]+>)";
constexpr std::string_view kHostForm =
    R"([\pL\pS0-9]-?[\pL\pS0-9]*|(?:[\pL\pS0-9](?:[\pL\pS0-9-]*[\pL\pS0-9])?\.)+\pL\pL+)";
constexpr std::string_view kMacForm =
    R"((?i)[0-9a-f]{2}(?:(?::[0-9a-f]{2}){5}|(?::[0-9a-f]{2}){7}|(?::[0-9a-f]{2}){19})|)"
    R"([0-9a-f]{2}(?:(?:-[0-9a-f]{2}){5}|(?:-[0-9a-f]{2}){7}|(?:-[0-9a-f]{2}){19})|)"
    R"([0-9a-f]{4}(?:(?:\.[0-9a-f]{4}){2,3}|(?:\.[0-9a-f]{4}){9}))";
constexpr std::string_view kUuidForm = "(?i)[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}";
constexpr std::string_view kSsnForm = R"(\d{3}[- ]\d\d[- ]\d{4})";
constexpr std::string_view kHexColorForm = "(?i)#?(?:[0-9a-f]{3}){1,2}";
constexpr std::string_view kRgbColorForm =
    R"(rgb\((?:\s*(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\s*,){2}\s*(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\s*\))";
constexpr std::string_view kBase64Form =
    "(?:[A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}(?:==|[A-Za-z0-9+/]=|[A-Za-z0-9+/]{2})";
constexpr std::string_view kTimeOfDayForm =
    R"((?i)t(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:.\d+)?(?:z|[+-]\d\d:\d\d))";

bool IsHostname(const std::string& text) {
  std::size_t label = 0;
  for (const char c : text) {
    label = c == '.' ? 0 : label + 1;
    if (label > 63) return false;
  }
  return text.size() <= 255 && HasForm<kHostForm>(text);
}

template <char kSeparator>
bool IsIpWith(const std::string& text) {
  return text.find(kSeparator) != std::string::npos && IpAddress::Parse(text).has_value();
}

std::string WithoutSeparators(std::string text) {
  std::erase_if(text, [](char c) { return c == '-' || c == ' '; });
  return text;
}

template <char kVersion>
bool IsUuidOfVersion(const std::string& text) {
  if (!HasForm<kUuidForm>(text)) return false;
  const std::string digits = WithoutSeparators(text);
  return digits[12] == kVersion &&
         (kVersion == '3' || std::string_view("89abAB").find(digits[16]) != std::string_view::npos);
}

bool IsIsbn10(const std::string& text) {
  const std::string digits = WithoutSeparators(text);
  if (digits.size() != 10) return false;
  int sum = 0;
  for (int i = 0; i < 10; ++i) {
    const bool ten = i == 9 && digits[i] == 'X';
    if (!ten && !absl::ascii_isdigit(digits[i])) return false;
    sum += (i + 1) * (ten ? 10 : digits[i] - '0');
  }
  return sum % 11 == 0;
}

bool IsIsbn13(const std::string& text) {
  const std::string digits = WithoutSeparators(text);
  if (digits.size() != 13 || !std::ranges::all_of(digits, absl::ascii_isdigit)) return false;
  int sum = 0;
  for (int i = 0; i < 13; ++i) sum += (i % 2 == 0 ? 1 : 3) * (digits[i] - '0');
  return sum % 10 == 0;
}

// By its length and Luhn's checksum.
bool IsCardNumber(const std::string& text) {
  const std::string digits = WithoutSeparators(text);
  if (digits.size() < 13 || digits.size() > 16 ||
      !std::ranges::all_of(digits, absl::ascii_isdigit)) {
    return false;
  }
  int sum = 0;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const int weighted = (digits[digits.size() - 1 - i] - '0') * (i % 2 == 0 ? 1 : 2);
    sum += weighted / 10 + weighted % 10;
  }
  return sum % 10 == 0;
}

bool IsDate(const std::string& text) { return ParseRfc3339(text + "T00:00:00Z").ok(); }

bool IsDateTime(const std::string& text) {
  constexpr std::size_t kDateSize = 10;
  return text.size() > kDateSize && IsDate(text.substr(0, kDateSize)) &&
         HasForm<kTimeOfDayForm>(text.substr(kDateSize));
}

bool IsDuration(const std::string& text) { return ParseDurationFormat(text).has_value(); }

std::optional<absl::Duration> DurationUnit(std::string_view word) {
  struct Unit {
    std::string_view symbol, other_symbol, start_of_name;
    absl::Duration length;
  };
  constexpr Unit kUnits[] = {
      {"ns", "ns", "nano", absl::Nanoseconds(1)},   {"us", "µs", "micro", absl::Microseconds(1)},
      {"ms", "ms", "milli", absl::Milliseconds(1)}, {"s", "s", "sec", absl::Seconds(1)},
      {"m", "m", "min", absl::Minutes(1)},          {"h", "hr", "hour", absl::Hours(1)},
      {"d", "d", "day", absl::Hours(24)},           {"w", "wk", "week", absl::Hours(7 * 24)}};
  for (const Unit& unit : kUnits) {
    if (word == unit.symbol || word == unit.other_symbol || word.starts_with(unit.start_of_name)) {
      return unit.length;
    }
  }
  return std::nullopt;
}

constexpr std::pair<std::string_view, FormatCheck> kFormats[] = {
    {"bsonobjectid", HasForm<kObjectIdForm>},
    {"byte", HasForm<kBase64Form>},
    {"cidr", [](const std::string& text) { return IpNetwork::Parse(text).has_value(); }},
    {"creditcard", IsCardNumber},
    {"date", IsDate},
    {"datetime", IsDateTime},
    {"duration", IsDuration},
    {"email", HasForm<kEmailForm>},
    {"hexcolor", HasForm<kHexColorForm>},
    {"hostname", IsHostname},
    {"ipv4", IsIpWith<'.'>},
    {"ipv6", IsIpWith<':'>},
    {"isbn", [](const std::string& text) { return IsIsbn10(text) || IsIsbn13(text); }},
    {"isbn10", IsIsbn10},
    {"isbn13", IsIsbn13},
    {"mac", HasForm<kMacForm>},
    {"rgbcolor", HasForm<kRgbColorForm>},
    {"ssn", HasForm<kSsnForm>},
    {"uri", HasForm<kUriForm>},
    {"uuid", HasForm<kUuidForm>},
    {"uuid3", IsUuidOfVersion<'3'>},
    {"uuid4", IsUuidOfVersion<'4'>},
    {"uuid5", IsUuidOfVersion<'5'>},
};

}  // namespace

FormatCheck FindFormat(std::string name) {
  std::erase(name, '-');
  for (const auto& [known, check] : kFormats) {
    if (name == known) return check;
  }
  return nullptr;
}

std::optional<absl::Duration> ParseDurationFormat(const std::string& text) {
  if (const absl::StatusOr<absl::Duration> plain = ParseGoDuration(text); plain.ok()) return *plain;
  static const auto* const kTerm = new RE2(R"((\d+)\s*([A-Za-zµ]+))");
  std::optional<absl::Duration> sum;
  re2::StringPiece rest(text);
  for (std::string digits, word; RE2::FindAndConsume(&rest, *kTerm, &digits, &word);) {
    std::int64_t count = 0;
    if (!absl::SimpleAtoi(digits, &count)) return std::nullopt;
    if (const auto unit = DurationUnit(absl::AsciiStrToLower(word))) {
      sum = sum.value_or(absl::ZeroDuration()) + count * *unit;
    }
  }
  return sum;
}

}  // namespace keelson
