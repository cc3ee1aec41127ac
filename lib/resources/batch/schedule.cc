// SPDX-License-Identifier: Apache-2.0
#include "resources/batch/schedule.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/time.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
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
absl::Status CheckCronRange(absl::string_view text, const CronField& field) {
  const std::size_t slash = text.find('/');
  if (slash != absl::string_view::npos) {
    if (slash != text.rfind('/')) return BadCronPart("too many slashes", text);
    KEELSON_ASSIGN_OR_RETURN(const std::int64_t step, CronNumber(text.substr(slash + 1)));
    if (step == 0) return BadCronPart("step of range should be a positive number", text);
  }
  const absl::string_view range = text.substr(0, slash);
  const std::size_t dash = range.find('-');
  const absl::string_view low = range.substr(0, dash);
  if (low == "*" || low == "?") return absl::OkStatus();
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
  return first > last ? refuse("beginning", first, "beyond end of range", last) : absl::OkStatus();
}

absl::Status CheckCronFields(std::string_view schedule) {
  const std::vector<absl::string_view> parts =
      absl::StrSplit(ToAbsl(schedule), absl::ByAnyChar(" \t\n\v\f\r"), absl::SkipEmpty());
  if (parts.size() != kCronFields.size()) {
    return absl::InvalidArgumentError(Cat("expected exactly 5 fields, found ", parts.size(), ": [",
                                          Abbreviate(absl::StrJoin(parts, " ")), "]"));
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (const absl::string_view range : absl::StrSplit(parts[i], ',', absl::SkipEmpty())) {
      KEELSON_RETURN_IF_ERROR(CheckCronRange(range, kCronFields[i]));
    }
  }
  return absl::OkStatus();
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

absl::Status CheckSchedule(std::string_view schedule) {
  if (schedule.starts_with("TZ=") || schedule.starts_with("CRON_TZ=")) {
    const std::size_t start = schedule.find('=') + 1;
    const std::size_t end = schedule.find(' ');
    if (end == std::string_view::npos) return absl::InvalidArgumentError("has only a time zone");
    if (const std::string_view zone = schedule.substr(start, end - start); !IsTimeZone(zone)) {
      return absl::InvalidArgumentError(Cat("provided bad location ", Abbreviate(zone),
                                            ": unknown time zone ", Abbreviate(zone)));
    }
    schedule = ToStd(absl::StripAsciiWhitespace(ToAbsl(schedule.substr(end))));
  }
  if (!schedule.starts_with('@')) return CheckCronFields(schedule);
  constexpr std::string_view kEvery = "@every ";
  if (schedule.starts_with(kEvery)) {
    const absl::Status period = ParseGoDuration(schedule.substr(kEvery.size())).status();
    if (period.ok()) return absl::OkStatus();
    return absl::InvalidArgumentError(
        Cat("failed to parse duration ", Abbreviate(schedule), ": ", period.message()));
  }
  if (IsAnyOf(schedule,
              {"@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"})) {
    return absl::OkStatus();
  }
  return BadCronPart("unrecognized descriptor", ToAbsl(schedule));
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

}  // namespace keelson::resources
