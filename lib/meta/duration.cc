// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cstdint>
#include <limits>

#include "absl/strings/str_replace.h"
#include "base/strings.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/time.h"

namespace keelson {
namespace {

// `nanos` in a unit, with as many fraction digits as it takes.
std::string InUnit(std::uint64_t nanos, std::uint64_t unit, std::string_view symbol) {
  // Adding the unit keeps the fraction's leading zeros behind a 1, which becomes the point.
  std::string fraction = Cat(nanos % unit + unit);
  fraction.front() = '.';
  fraction.erase(fraction.find_last_not_of(".0") + 1);
  return Cat(nanos / unit, fraction, symbol);
}

struct AgeUnit {
  std::int64_t seconds;
  std::string_view symbol;
};

}  // namespace

absl::Duration ToDuration(const meta::v1::Duration& duration) {
  return absl::Nanoseconds(duration.duration());
}

meta::v1::Duration MakeDuration(absl::Duration duration) {
  meta::v1::Duration message;
  message.set_duration(absl::ToInt64Nanoseconds(duration));
  return message;
}

absl::StatusOr<absl::Duration> ParseGoDuration(std::string_view text) {
  using Limits = std::numeric_limits<std::int64_t>;
  // Abseil has the same grammar, but for the two ways to write a mu. The range keeps out its "inf".
  const std::string ascii = absl::StrReplaceAll(ToAbsl(text), {{"\u00b5", "u"}, {"\u03bc", "u"}});
  absl::Duration duration;
  if (!absl::ParseDuration(ascii, &duration) || duration > absl::Nanoseconds(Limits::max()) ||
      duration < absl::Nanoseconds(Limits::min())) {
    return BadRequestError(
        Cat(Quote(Abbreviate(text)), " is not a duration such as 1h30m, of at most 292 years"));
  }
  return absl::Trunc(duration, absl::Nanoseconds(1));
}

std::string FormatGoDuration(absl::Duration duration) {
  constexpr std::uint64_t kMicro = 1000;
  constexpr std::uint64_t kMilli = 1000 * kMicro;
  constexpr std::uint64_t kSecond = 1000 * kMilli;
  constexpr std::uint64_t kMinute = 60 * kSecond;
  constexpr std::uint64_t kHour = 60 * kMinute;
  const std::int64_t count = absl::ToInt64Nanoseconds(duration);
  if (count == 0) return "0s";
  const auto bits = static_cast<std::uint64_t>(count);
  const std::uint64_t nanos = count < 0 ? 0 - bits : bits;
  std::string text = count < 0 ? "-" : "";
  if (nanos < kMicro) return Cat(text, nanos, "ns");
  if (nanos < kMilli) return text + InUnit(nanos, kMicro, "\u00b5s");
  if (nanos < kSecond) return text + InUnit(nanos, kMilli, "ms");
  if (nanos >= kHour) Append(text, nanos / kHour, "h");
  if (nanos >= kMinute) Append(text, nanos % kHour / kMinute, "m");
  return text + InUnit(nanos % kMinute, kSecond, "s");
}

std::string FormatAge(absl::Duration age) {
  constexpr AgeUnit kSeconds{1, "s"};
  constexpr AgeUnit kMinutes{60, "m"};
  constexpr AgeUnit kHours{3600, "h"};
  constexpr AgeUnit kDays{24 * kHours.seconds, "d"};
  constexpr AgeUnit kYears{365 * kDays.seconds, "y"};
  // An age below `limit` shows `unit`, and then what is left in `detail`.
  struct Band {
    std::int64_t limit;
    AgeUnit unit;
    AgeUnit detail;
  };
  constexpr Band kBands[] = {
      {2 * kMinutes.seconds, kSeconds, kSeconds}, {10 * kMinutes.seconds, kMinutes, kSeconds},
      {3 * kHours.seconds, kMinutes, kMinutes},   {8 * kHours.seconds, kHours, kMinutes},
      {2 * kDays.seconds, kHours, kHours},        {8 * kDays.seconds, kDays, kHours},
      {2 * kYears.seconds, kDays, kDays},         {8 * kYears.seconds, kYears, kDays},
  };
  // Clocks differ a little between machines.
  if (age <= absl::Seconds(-2)) return "<invalid>";
  const std::int64_t seconds = std::max<std::int64_t>(absl::ToInt64Seconds(age), 0);
  for (const auto& [limit, unit, detail] : kBands) {
    if (seconds >= limit) continue;
    std::string text = Cat(seconds / unit.seconds, unit.symbol);
    const std::int64_t rest = seconds % unit.seconds / detail.seconds;
    if (rest > 0) Append(text, rest, detail.symbol);
    return text;
  }
  return Cat(seconds / kYears.seconds, kYears.symbol);
}

std::string FormatAge(const meta::v1::Time& time, absl::Time now) {
  return IsUnset(time) ? "<unknown>" : FormatAge(now - ToTime(time));
}

}  // namespace keelson
