// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/batch/schedule.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/time.h"

namespace keelson::api {
namespace {

struct CronField {
  std::int64_t min;
  std::int64_t max;
  // Three letters for each value, from `min` on.
  absl::string_view names;
};

// The minute, the hour, the day of the month, the month and the day of the week.
constexpr std::array<CronField, 5> kCronFields = {{
    {0, 59, ""},
    {0, 23, ""},
    {1, 31, ""},
    {1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {0, 6, "sunmontuewedthufrisat"},
}};

enum CronFieldIndex { kCronMinute, kCronHour, kCronDay, kCronMonth, kCronWeekday };
using CronBits = std::array<std::uint64_t, kCronFields.size()>;
// Set in a field that has a "*" with no step.
constexpr int kCronStar = 63;

constexpr std::pair<std::string_view, std::string_view> kCronNames[] = {
    {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}, {"@monthly", "0 0 1 * *"},
    {"@weekly", "0 0 * * 0"}, {"@daily", "0 0 * * *"},    {"@midnight", "0 0 * * *"},
    {"@hourly", "0 * * * *"},
};

bool HasCronBit(std::uint64_t bits, int value) { return (bits >> value & 1) != 0; }

std::uint64_t CronSteps(std::int64_t first, std::int64_t last, std::int64_t step) {
  std::uint64_t bits = 0;
  for (std::int64_t value = first; value <= last; ++value) {
    if ((value - first) % step == 0) bits |= std::uint64_t{1} << value;
  }
  return bits;
}

absl::Status BadCronPart(std::string_view problem, absl::string_view part) {
  return absl::InvalidArgumentError(Cat(problem, ": ", Abbreviate(ToStd(part), 64)));
}

absl::StatusOr<std::int64_t> CronNumber(absl::string_view text) {
  std::int64_t value = 0;
  if (!absl::SimpleAtoi(text, &value)) {
    return absl::InvalidArgumentError(
        Cat("failed to parse int from ", Abbreviate(ToStd(text), 64)));
  }
  if (value < 0) return BadCronPart(Cat("negative number (", value, ") not allowed"), text);
  return value;
}

absl::StatusOr<std::int64_t> CronValue(absl::string_view text, const CronField& field) {
  std::int64_t value = field.min;
  for (std::size_t at = 0; at < field.names.size(); at += 3, ++value) {
    if (absl::EqualsIgnoreCase(text, field.names.substr(at, 3))) return value;
  }
  return CronNumber(text);
}

// "*", "5" or "1-5", perhaps with a step such as "/2".
absl::StatusOr<std::uint64_t> ParseCronRange(absl::string_view text, const CronField& field) {
  const std::size_t slash = text.find('/');
  std::int64_t step = 1;
  if (slash != absl::string_view::npos) {
    if (slash != text.rfind('/')) return BadCronPart("too many slashes", text);
    KEELSON_ASSIGN_OR_RETURN(step, CronNumber(text.substr(slash + 1)));
    if (step == 0) return BadCronPart("step of range should be a positive number", text);
  }
  const absl::string_view range = text.substr(0, slash);
  const std::size_t dash = range.find('-');
  const absl::string_view low = range.substr(0, dash);
  if (low == "*" || low == "?") {
    return CronSteps(field.min, field.max, step) | (step == 1 ? std::uint64_t{1} << kCronStar : 0);
  }
  KEELSON_ASSIGN_OR_RETURN(const std::int64_t first, CronValue(low, field));
  if (dash != range.rfind('-')) return BadCronPart("too many hyphens", text);
  KEELSON_ASSIGN_OR_RETURN(
      const std::int64_t last,
      CronValue(dash == absl::string_view::npos ? low : range.substr(dash + 1), field));
  const auto refuse = [text](const char* end, std::int64_t value, const char* fault,
                             std::int64_t bound) {
    return BadCronPart(Cat(end, " of range (", value, ") ", fault, " (", bound, ")"), text);
  };
  if (first < field.min) return refuse("beginning", first, "below minimum", field.min);
  if (last > field.max) return refuse("end", last, "above maximum", field.max);
  if (first > last) return refuse("beginning", first, "beyond end of range", last);
  // "5/2" goes on to the field's end.
  const bool open = dash == absl::string_view::npos && slash != absl::string_view::npos;
  return CronSteps(first, open ? field.max : last, step);
}

absl::StatusOr<CronBits> ParseCronFields(std::string_view schedule) {
  for (const auto& [name, meaning] : kCronNames) {
    if (schedule == name) schedule = meaning;
  }
  if (schedule.starts_with('@')) return BadCronPart("unrecognized descriptor", ToAbsl(schedule));
  const std::vector<absl::string_view> parts =
      absl::StrSplit(ToAbsl(schedule), absl::ByAnyChar(" \t\n\v\f\r"), absl::SkipEmpty());
  if (parts.size() != kCronFields.size()) {
    return absl::InvalidArgumentError(Cat("expected exactly 5 fields, found ", parts.size(), ": [",
                                          Abbreviate(absl::StrJoin(parts, " ")), "]"));
  }
  CronBits fields = {};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (const absl::string_view range : absl::StrSplit(parts[i], ',', absl::SkipEmpty())) {
      KEELSON_ASSIGN_OR_RETURN(const std::uint64_t bits, ParseCronRange(range, kCronFields[i]));
      fields[i] |= bits;
    }
  }
  return fields;
}

// This also keeps the name inside the database's directory.
bool IsZoneName(std::string_view name) {
  const auto fits = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_' || c == '+';
  };
  for (const absl::string_view part : absl::StrSplit(ToAbsl(name), '/')) {
    if (part.empty() || part.size() > 14 || part == "." || part == ".." || part.front() == '-' ||
        !std::all_of(part.begin(), part.end(), fits)) {
      return false;
    }
  }
  return !absl::EqualsIgnoreCase(ToAbsl(name), "Local");
}

}  // namespace

absl::StatusOr<CronSchedule> CronSchedule::Parse(std::string_view text) {
  CronSchedule schedule;
  if (text.starts_with("TZ=") || text.starts_with("CRON_TZ=")) {
    const std::size_t start = text.find('=') + 1;
    const std::size_t end = text.find(' ');
    if (end == std::string_view::npos) return absl::InvalidArgumentError("has only a time zone");
    schedule.zone_name_ = text.substr(start, end - start);
    if (!IsTimeZone(schedule.zone_name_)) {
      const std::string zone = Abbreviate(schedule.zone_name_);
      return absl::InvalidArgumentError(
          Cat("provided bad location ", zone, ": unknown time zone ", zone));
    }
    text = ToStd(absl::StripAsciiWhitespace(ToAbsl(text.substr(end))));
  }
  constexpr std::string_view kEvery = "@every ";
  if (!text.starts_with(kEvery)) {
    KEELSON_ASSIGN_OR_RETURN(schedule.fields_, ParseCronFields(text));
    return schedule;
  }
  const absl::StatusOr<absl::Duration> period = ParseGoDuration(text.substr(kEvery.size()));
  if (!period.ok()) {
    return absl::InvalidArgumentError(
        Cat("failed to parse duration ", Abbreviate(text), ": ", period.status().message()));
  }
  schedule.period_ = std::max(absl::Floor(*period, absl::Seconds(1)), absl::Seconds(1));
  return schedule;
}

// If both the day of the month and the day of the week are restricted, either will do.
bool CronSchedule::HasDay(absl::CivilDay day) const {
  const int weekday = (static_cast<int>(absl::GetWeekday(day)) + 1) % 7;  // Abseil's 0 is Monday.
  const bool by_date = HasCronBit(fields_[kCronDay], day.day());
  const bool by_weekday = HasCronBit(fields_[kCronWeekday], weekday);
  const bool needs_both = HasCronBit(fields_[kCronDay] | fields_[kCronWeekday], kCronStar);
  return HasCronBit(fields_[kCronMonth], day.month()) &&
         (needs_both ? by_date && by_weekday : by_date || by_weekday);
}

// It steps through real time, and never past a match, whatever the clocks do meanwhile: they are
// changed on a quarter of an hour, and by less than four hours.
absl::Time CronSchedule::Next(absl::Time after, const absl::TimeZone& zone) const {
  if (after == absl::InfiniteFuture() || after == absl::InfinitePast()) {
    return absl::InfiniteFuture();
  }
  absl::Time time = absl::FromUnixSeconds(absl::ToUnixSeconds(after));
  if (period_ > absl::ZeroDuration()) return time + period_;
  if (fields_[kCronMinute] == 0 || fields_[kCronHour] == 0) return absl::InfiniteFuture();
  const absl::Time horizon = time + absl::Hours(24 * 366 * 8);  // The most between two leap days.
  for (time += absl::Seconds(1); time <= horizon;) {
    const absl::CivilSecond shown = zone.At(time).cs;
    const bool on_day = HasDay(absl::CivilDay(shown));
    if (shown.second() != 0) {
      time += absl::Seconds(60 - shown.second());
    } else if (!on_day && shown.hour() < 20) {
      time += absl::Hours(20 - shown.hour());
    } else if (!on_day || !HasCronBit(fields_[kCronHour], shown.hour())) {
      time += absl::Minutes(15 - shown.minute() % 15);
    } else if (!HasCronBit(fields_[kCronMinute], shown.minute())) {
      time += absl::Minutes(1);
    } else {
      return time;
    }
  }
  return absl::InfiniteFuture();
}

absl::Time CronSchedule::Last(absl::Time after, absl::Time until,
                              const absl::TimeZone& zone) const {
  absl::Time found = Next(after, zone);
  if (found > until || found == absl::InfiniteFuture()) return absl::InfinitePast();
  if (period_ > absl::ZeroDuration()) return found + absl::Floor(until - found, period_);
  // By halving: the answer is `found`, or lies between that and `until`.
  for (absl::Time next = Next(found, zone); next <= until && next != absl::InfiniteFuture();
       next = Next(found, zone)) {
    const absl::Time middle = next + (until - next) / 2;
    const absl::Time later = Next(middle, zone);
    found = later <= until ? later : next;
    if (later > until) until = middle;
  }
  return found;
}

// absl::LoadTimeZone would remember every name it is asked for, as long as the process lives.
bool IsTimeZone(std::string_view name) {
  if (!IsZoneName(name)) return false;
  const char* configured = std::getenv("TZDIR");
  const std::filesystem::path database(configured != nullptr ? configured : "/usr/share/zoneinfo");
  std::error_code unused;
  if (name == "UTC" || !std::filesystem::is_directory(database, unused)) return true;
  std::string magic(4, '\0');
  std::ifstream(database / name, std::ios::binary).read(magic.data(), std::ssize(magic));
  return magic == "TZif";
}

}  // namespace keelson::api
