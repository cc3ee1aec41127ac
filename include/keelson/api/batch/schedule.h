// SPDX-License-Identifier: Apache-2.0
//
// A CronJob's schedule, as the server and the controller both read it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace keelson::api {

// The moments at which a zone's clocks show a minute that matches. So a time that a change of the
// clocks skips does not come on that day, and one that it repeats comes twice. An immutable value.
class CronSchedule {
 public:
  // Five cron fields, a name such as "@daily", or "@every" and a duration; perhaps after "TZ=zone"
  // or "CRON_TZ=zone". InvalidArgument says what is wrong.
  static absl::StatusOr<CronSchedule> Parse(std::string_view text);

  // The one that the text named, if it did. It is for the caller to load, and to pass below.
  const std::string& zone_name() const { return zone_name_; }

  // The first time after `after`, from which "@every" counts. InfiniteFuture if there is none, as
  // for the 30th of February.
  absl::Time Next(absl::Time after, const absl::TimeZone& zone) const;
  // The last that follows `after` and is not after `until`, quickly however many there are.
  // InfinitePast if there is none.
  absl::Time Last(absl::Time after, absl::Time until, const absl::TimeZone& zone) const;

 private:
  CronSchedule() = default;

  bool HasDay(absl::CivilDay day) const;

  // A bit for each minute, hour, day of the month, month and day of the week.
  std::array<std::uint64_t, 5> fields_ = {};
  absl::Duration period_;  // Zero, but for "@every".
  std::string zone_name_;
};

// Whether the machine's time zone database, in $TZDIR or /usr/share/zoneinfo, has that zone. On a
// machine with none, every well-formed name passes.
bool IsTimeZone(std::string_view name);

}  // namespace keelson::api
