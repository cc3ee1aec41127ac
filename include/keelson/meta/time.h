// SPDX-License-Identifier: Apache-2.0
//
// Times and durations, as messages and as text.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/meta/v1/scalars.pb.h"

namespace keelson {

// Whether the time is null in JSON: an empty message, or the first instant of the year 1, which
// Kubernetes uses for "no time". The Unix epoch is a time like any other.
bool IsUnset(const meta::v1::Time& time);
bool IsUnset(const meta::v1::MicroTime& time);

// absl::InfinitePast() when unset.
absl::Time ToTime(const meta::v1::Time& time);
absl::Time ToTime(const meta::v1::MicroTime& time);
absl::Duration ToDuration(const meta::v1::Duration& duration);

// Rounded down to what the wire keeps: seconds, or microseconds. An infinite time is unset.
meta::v1::Time MakeTime(absl::Time time);
meta::v1::MicroTime MakeMicroTime(absl::Time time);
// Saturates at about 292 years.
meta::v1::Duration MakeDuration(absl::Duration duration);

// Reads "2024-05-06T07:08:09Z", perhaps with a fraction, and with "Z" or an offset such as
// "+02:00". The second needs exactly six fraction digits, as a MicroTime does. BadRequest
// otherwise.
absl::StatusOr<absl::Time> ParseRfc3339(std::string_view text);
absl::StatusOr<absl::Time> ParseRfc3339Micro(std::string_view text);

// In UTC: "2024-05-06T07:08:09Z", and "2024-05-06T07:08:09.000123Z".
std::string FormatRfc3339(absl::Time time);
std::string FormatRfc3339Micro(absl::Time time);
void AppendRfc3339(std::string& out, absl::Time time);
void AppendRfc3339Micro(std::string& out, absl::Time time);

// Reads "1h30m", "-1.5s" or "0", with the units ns, us, µs, ms, s, m and h.
//
// BadRequest: malformed, or beyond 64 bits of nanoseconds.
absl::StatusOr<absl::Duration> ParseGoDuration(std::string_view text);
// "1h30m0s", "1.5s", "2µs", "0s".
std::string FormatGoDuration(absl::Duration duration);

// The short form that tables show: "90s", "5m10s", "3h2m", "3d", "2y10d". An age of two seconds or
// more below zero is "<invalid>".
std::string FormatAge(absl::Duration age);
// The age of `time`, or "<unknown>" when it is unset.
std::string FormatAge(const meta::v1::Time& time, absl::Time now);

}  // namespace keelson
