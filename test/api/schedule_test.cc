// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/batch/schedule.h"

#include <random>
#include <string>

#include "keelson/meta/time.h"
#include "support/check.h"

namespace keelson::test {
namespace {

// The next few times, in UTC and without their year.
std::string CronTimes(std::string_view text, std::string_view after, int count,
                      const absl::TimeZone& zone = absl::UTCTimeZone()) {
  const api::CronSchedule schedule = Ok(api::CronSchedule::Parse(text));
  absl::Time time = Ok(ParseRfc3339(after));
  std::string times;
  for (int i = 0; i < count; ++i) {
    time = schedule.Next(time, zone);
    times += (i > 0 ? " " : "") + FormatRfc3339(time).substr(5, 11);
  }
  return times;
}

TEST_CASE("a schedule has ranges, steps, lists and names") {
  constexpr std::string_view kMonday = "2024-01-01T00:00:00Z";
  CHECK(CronTimes("* * * * *", kMonday, 2) == "01-01T00:01 01-01T00:02");
  CHECK(CronTimes("50/5 1,3 * * ?", kMonday, 3) == "01-01T01:50 01-01T01:55 01-01T03:50");
  CHECK(CronTimes("0 9-17/8 * FEB sat-sat", kMonday, 3) == "02-03T09:00 02-03T17:00 02-10T09:00");
  CHECK(CronTimes("@weekly", kMonday, 2) == "01-07T00:00 01-14T00:00");
  CHECK(CronTimes("@every 1h30m", kMonday, 2) == "01-01T01:30 01-01T03:00");
  CHECK(CronTimes("0 0 31 * *", kMonday, 2) == "01-31T00:00 03-31T00:00");
  // With both kinds of day, either will do; and a star with a step is no star.
  CHECK(CronTimes("0 0 3 * fri", kMonday, 3) == "01-03T00:00 01-05T00:00 01-12T00:00");
  CHECK(CronTimes("0 0 */10 * fri", kMonday, 3) == "01-05T00:00 01-11T00:00 01-12T00:00");
  CHECK(CronTimes("0 0 29 2 *", "2096-03-01T00:00:00Z", 1) == "02-29T00:00");
}

TEST_CASE("a schedule may never come") {
  for (const char* text : {"0 0 30 2 *", ", * * * *"}) {
    const api::CronSchedule never = Ok(api::CronSchedule::Parse(text));
    CHECK(never.Next(absl::UnixEpoch(), absl::UTCTimeZone()) == absl::InfiniteFuture());
    CHECK(never.Last(absl::UnixEpoch(), absl::FromUnixSeconds(1'700'000'000),
                     absl::UTCTimeZone()) == absl::InfinitePast());
  }
}

TEST_CASE("a time that the clocks skip does not come, and one that they repeat comes twice") {
  absl::TimeZone zone;
  if (!absl::LoadTimeZone("America/New_York", &zone)) SKIP_TEST("no time zone database");
  CHECK(CronTimes("30 2 * * *", "2024-03-09T00:00:00Z", 2, zone) == "03-09T07:30 03-11T06:30");
  CHECK(CronTimes("30 1 * * *", "2024-11-03T00:00:00Z", 3, zone) ==
        "11-03T05:30 11-03T06:30 11-04T06:30");
  REQUIRE(absl::LoadTimeZone("Pacific/Chatham", &zone));  // From 2:45 to 3:45.
  CHECK(CronTimes("50 3 * * *", "2024-09-28T00:00:00Z", 1, zone) == "09-28T14:05");
}

TEST_CASE("the last of a schedule's times is the one that stepping through them ends at") {
  std::mt19937 random(1);
  const absl::TimeZone zone = absl::FixedTimeZone(19'800);
  for (const char* text : {"*/7 3-5 * * *", "0,1 0 1,2 * 3", "@daily", "@every 5h7s"}) {
    const api::CronSchedule schedule = Ok(api::CronSchedule::Parse(text));
    for (int i = 0; i < 20; ++i) {
      const absl::Time after = absl::FromUnixSeconds(1'700'000'000 + random() % 9'000'000);
      const absl::Time until = after + absl::Seconds(random() % 2'000'000);
      absl::Time last = absl::InfinitePast();
      for (absl::Time at = schedule.Next(after, zone); at <= until; at = schedule.Next(at, zone)) {
        last = at;
      }
      CHECK(schedule.Last(after, until, zone) == last);
    }
  }
}

}  // namespace
}  // namespace keelson::test
