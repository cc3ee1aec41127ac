// SPDX-License-Identifier: Apache-2.0
#include "cel/data/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include "base/strings.h"
#include "base/utf8.h"
#include "cel/data/inside.h"
#include "keelson/meta/time.h"

namespace keelson::cel {
namespace {

std::string Shortest(double value, std::chars_format format) {
  char digits[400];
  return {digits, std::to_chars(digits, std::end(digits), value, format).ptr};
}

std::string DoubleText(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "+Inf" : "-Inf";
  const bool plain = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e6);
  return Shortest(value, plain ? std::chars_format::fixed : std::chars_format::scientific);
}

std::string TimestampText(const Datum& timestamp) {
  const int offset = Inside::OffsetMinutes(timestamp);
  const int size = std::abs(offset);
  return Cat(absl::FormatTime("%E4Y-%m-%dT%H:%M:%E*S", timestamp.as_time() + absl::Minutes(offset),
                              absl::UTCTimeZone()),
             offset == 0 ? "Z"
                         : Cat(offset < 0 ? "-" : "+", absl::Dec(size / 60, absl::kZeroPad2), ":",
                               absl::Dec(size % 60, absl::kZeroPad2)));
}

std::string DurationText(std::int64_t nanoseconds) {
  constexpr std::int64_t kPerSecond = 1'000'000'000;
  const std::int64_t whole = nanoseconds / kPerSecond;
  const double fraction = static_cast<double>(nanoseconds % kPerSecond) / kPerSecond;
  return Shortest(static_cast<double>(whole) + fraction, std::chars_format::fixed) + "s";
}

}  // namespace

Datum ToText(const Datum& datum) {
  switch (datum.kind()) {
    case Datum::Kind::kString:
      return datum;
    case Datum::Kind::kBool:
      return Datum::String(datum.as_bool() ? "true" : "false");
    case Datum::Kind::kInt:
      return Datum::String(Cat(datum.as_int()));
    case Datum::Kind::kUint:
      return Datum::String(Cat(datum.as_uint()));
    case Datum::Kind::kDouble:
      return Datum::String(DoubleText(datum.as_double()));
    case Datum::Kind::kTimestamp:
      return Datum::String(TimestampText(datum));
    case Datum::Kind::kDuration:
      return Datum::String(DurationText(datum.as_int()));
    case Datum::Kind::kBytes:
      if (!IsValidUtf8(datum.as_string())) {
        return Failure("invalid UTF-8 in bytes, cannot convert to string");
      }
      [[fallthrough]];
    case Datum::Kind::kType:
      return Datum::String(std::string(datum.as_string()));
    default:
      return NoSuchOverload();
  }
}

Datum ParseTimestamp(std::string_view text) {
  // The first is the stricter, and the second does not pull a time into the years that JSON has.
  absl::Time time;
  if (!ParseRfc3339(text).ok() ||
      !absl::ParseTime(absl::RFC3339_full, ToAbsl(text), &time, nullptr)) {
    return Failure("type conversion error from 'string' to 'google.protobuf.Timestamp'");
  }
  if (text.ends_with('Z')) return Inside::Timestamp(time);
  const std::string_view zone = text.substr(text.size() - 6);
  const auto two_digits = [&](std::size_t at) {
    return (zone[at] - '0') * 10 + zone[at + 1] - '0';
  };
  return Inside::Timestamp(time, (zone[0] == '-' ? -1 : 1) * (two_digits(1) * 60 + two_digits(4)));
}

std::size_t OffsetOfCharacter(std::string_view text, std::size_t index) {
  for (std::size_t at = 0; at < text.size(); at += DecodeUtf8(text.substr(at)).size) {
    if (index-- == 0) return at;
  }
  return index == 0 ? text.size() : std::string_view::npos;
}

}  // namespace keelson::cel
