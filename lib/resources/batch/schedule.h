// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include "absl/status/status.h"

namespace keelson::resources {

// Five cron fields, a name such as "@daily", or "@every" and a duration; perhaps after "TZ=zone"
// or "CRON_TZ=zone". InvalidArgument says what is wrong.
absl::Status CheckSchedule(std::string_view schedule);

// Whether the machine's time zone database, in $TZDIR or /usr/share/zoneinfo, has that zone. On a
// machine with none, every well-formed name passes.
bool IsTimeZone(std::string_view name);

}  // namespace keelson::resources
