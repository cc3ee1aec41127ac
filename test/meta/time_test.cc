// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/time.h"

#include <random>

#include "keelson/meta/errors.h"
#include "support/check.h"

namespace keelson::test {
namespace {

TEST_CASE("times read as kube-apiserver reads them, and are written in UTC") {
  const std::pair<const char*, const char*> cases[] = {
      {"2024-02-29T07:08:09Z", "2024-02-29T07:08:09Z"},
      {"2020-01-01T00:00:00+02:30", "2019-12-31T21:30:00Z"},
      {"2020-01-01T1:00:00,5Z", "2020-01-01T01:00:00Z"},
      {"1969-12-31T23:59:59.9999999999999Z", "1969-12-31T23:59:59Z"},
      // Here kube-apiserver writes a year that no client can read.
      {"9999-12-31T23:59:59-01:00", "9999-12-31T23:59:59Z"},
      {"0000-01-01T00:00:00+01:00", "0000-01-01T00:00:00Z"},
      {"0000-01-01T00:00:00+02:00", "0000-01-01T00:00:00Z"},
  };
  for (const auto& [text, written] : cases) CHECK(FormatRfc3339(Ok(ParseRfc3339(text))) == written);
  for (const char* text :
       {"", "2020-01-01", "2020-01-01t00:00:00Z", "2020-01-01T00:00:00z", "2020-01-01T00:00:00",
        "2020-01-01T00:00:60Z", "2020-02-30T00:00:00Z", "2020-00-01T00:00:00Z",
        "2020-01-01T00:00:00.Z", "2020-01-01T00:00:00+25:00", "2020-01-01T00:00:00Z "}) {
    CAPTURE(text);
    CHECK(IsBadRequest(ParseRfc3339(text).status()));
  }
  CHECK(FormatRfc3339Micro(Ok(ParseRfc3339Micro("9999-12-31T23:59:59.000000-07:00"))) ==
        "9999-12-31T23:59:59.999999Z");
  CHECK_FALSE(ParseRfc3339Micro("2020-01-01T00:00:00Z").ok());
  CHECK_FALSE(ParseRfc3339Micro("2020-01-01T00:00:00.1234567Z").ok());
}

TEST_CASE("the epoch is a time, and the year 1 is none") {
  CHECK(ToTime(MakeTime(absl::UnixEpoch() + absl::Milliseconds(900))) == absl::UnixEpoch());
  CHECK(ToTime(meta::v1::Time()) == absl::InfinitePast());
  CHECK(MakeTime(Ok(ParseRfc3339("0001-01-01T00:00:00Z"))).ByteSizeLong() == 0);
  CHECK(IsUnset(MakeMicroTime(absl::InfiniteFuture())));
}

TEST_CASE("random times and durations survive their text and their message") {
  std::mt19937_64 random(5);
  for (int i = 0; i < 1000; ++i) {
    const auto number = static_cast<std::int64_t>(random());
    const absl::Time time = absl::FromUnixMicros(number >> 10);
    const std::string text = FormatRfc3339Micro(time);
    REQUIRE(text == absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", time, absl::UTCTimeZone()));
    REQUIRE(ToTime(MakeMicroTime(Ok(ParseRfc3339Micro(text)))) == time);
    const absl::Duration duration = absl::Nanoseconds(number >> i % 64);
    REQUIRE(ToDuration(MakeDuration(Ok(ParseGoDuration(FormatGoDuration(duration))))) == duration);
  }
}

TEST_CASE("durations read and write as in Go") {
  const std::pair<const char*, const char*> cases[] = {
      {"0", "0s"},         {"1h", "1h0m0s"},
      {"90s", "1m30s"},    {"-1.5h", "-1h30m0s"},
      {"+.5s", "500ms"},   {"1500ns", "1.5µs"},
      {"2\u03bcs", "2µs"}, {"1.9ns", "1ns"},
      {"1s10ms", "1.01s"}, {"9223372036854775807ns", "2562047h47m16.854775807s"},
  };
  for (const auto& [text, written] : cases) {
    CHECK(FormatGoDuration(Ok(ParseGoDuration(text))) == written);
  }
  for (const char* text : {"", "1", "s", "1d", "1 s", "1h-1m", "inf", "-inf", "2562048h"}) {
    CAPTURE(text);
    CHECK(IsBadRequest(ParseGoDuration(text).status()));
  }
}

TEST_CASE("an age gets coarser as it grows") {
  constexpr int kHour = 3600;
  constexpr int kDay = 24 * kHour;
  const std::pair<int, const char*> cases[] = {
      {-2, "<invalid>"},
      {-1, "0s"},
      {119, "119s"},
      {120, "2m"},
      {310, "5m10s"},
      {610, "10m"},
      {3 * kHour - 1, "179m"},
      {3 * kHour + 120, "3h2m"},
      {47 * kHour + 120, "47h"},
      {49 * kHour, "2d1h"},
      {3 * kDay, "3d"},
      {729 * kDay + kHour, "729d"},
      {740 * kDay, "2y10d"},
      {3000 * kDay, "8y"},
  };
  for (const auto& [seconds, text] : cases) CHECK(FormatAge(absl::Seconds(seconds)) == text);
  CHECK(FormatAge(meta::v1::Time(), absl::UnixEpoch()) == "<unknown>");
  CHECK(FormatAge(MakeTime(absl::UnixEpoch()), absl::FromUnixSeconds(5)) == "5s");
}

}  // namespace
}  // namespace keelson::test
