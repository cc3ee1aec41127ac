// SPDX-License-Identifier: Apache-2.0
#include "api/batch/schedule.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "api/rules/field.h"
#include "keelson/meta/time.h"

namespace keelson::rules {
namespace {

struct CronField {
  std::string_view title;
  std::int64_t min;
  std::int64_t max;
  // Three letters for each value, from `min` on.
  absl::string_view names;
};

constexpr std::array<CronField, 5> kCronFields = {{
    {"minute", 0, 59, ""},
    {"hour", 0, 23, ""},
    {"day of the month", 1, 31, ""},
    {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {"day of the week", 0, 6, "sunmontuewedthufrisat"},
}};

std::optional<std::int64_t> CronValue(absl::string_view text, const CronField& field) {
  std::int64_t value = field.min;
  for (std::size_t at = 0; at < field.names.size(); at += 3, ++value) {
    if (absl::EqualsIgnoreCase(text, field.names.substr(at, 3))) return value;
  }
  if (absl::SimpleAtoi(text, &value) && value >= field.min && value <= field.max) return value;
  return std::nullopt;
}

// "*", "5" or "1-5", perhaps with a step such as "/2".
bool IsCronRange(absl::string_view text, const CronField& field) {
  if (const std::size_t slash = text.find('/'); slash != absl::string_view::npos) {
    std::int64_t step = 0;
    if (!absl::SimpleAtoi(text.substr(slash + 1), &step) || step <= 0) return false;
    text = text.substr(0, slash);
  }
  const std::size_t dash = text.find('-');
  const absl::string_view low = text.substr(0, dash);
  if (low == "*" || low == "?") return true;
  const std::optional<std::int64_t> first = CronValue(low, field);
  if (!first || dash == absl::string_view::npos) return first.has_value();
  const std::optional<std::int64_t> last = CronValue(text.substr(dash + 1), field);
  return last && *first <= *last;
}

absl::Status CheckCronFields(std::string_view schedule) {
  const std::vector<absl::string_view> parts =
      absl::StrSplit(ToAbsl(schedule), absl::ByAnyChar(" \t\n\v\f\r"), absl::SkipEmpty());
  if (parts.size() != kCronFields.size()) {
    return absl::InvalidArgumentError(Cat("needs 5 fields, and has ", parts.size()));
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const CronField& field = kCronFields[i];
    for (const absl::string_view range : absl::StrSplit(parts[i], ',', absl::SkipEmpty())) {
      if (IsCronRange(range, field)) continue;
      return absl::InvalidArgumentError(Cat(Quote(Abbreviate(ToStd(range), 64)), " is no ",
                                            field.title, " from ", field.min, " to ", field.max,
                                            ", or range of those"));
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
    if (end == std::string_view::npos || !IsTimeZone(schedule.substr(start, end - start))) {
      return absl::InvalidArgumentError("does not start with a known time zone and a space");
    }
    schedule = ToStd(absl::StripAsciiWhitespace(ToAbsl(schedule.substr(end))));
  }
  if (!schedule.starts_with('@')) return CheckCronFields(schedule);
  constexpr std::string_view kEvery = "@every ";
  if (schedule.starts_with(kEvery)) return ParseGoDuration(schedule.substr(kEvery.size())).status();
  if (IsAnyOf(schedule,
              {"@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"})) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError("is no named schedule, such as @daily");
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

}  // namespace keelson::rules
