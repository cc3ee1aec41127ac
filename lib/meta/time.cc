// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/time.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/time/civil_time.h"
#include "base/strings.h"
#include "base/time_range.h"
#include "keelson/meta/errors.h"

namespace keelson {
namespace {

constexpr std::int64_t kSecondsAtYearOne = -62'135'596'800;
constexpr absl::CivilSecond kCivilEpoch(1970, 1, 1, 0, 0, 0);

template <typename Message>
bool IsUnsetTime(const Message& time) {
  return time.nanos() == 0 && (!time.has_seconds() || time.seconds() == kSecondsAtYearOne);
}

template <typename Message>
Message MakeTimeMessage(absl::Time time, std::int32_t nanos) {
  Message message;
  if (time == absl::InfinitePast() || time == absl::InfiniteFuture()) return message;
  message.set_seconds(absl::ToUnixSeconds(time));
  message.set_nanos(nanos);
  if (IsUnsetTime(message)) message.Clear();
  return message;
}

std::int32_t MicrosIntoSecond(absl::Time time) {
  const absl::Duration fraction = time - absl::FromUnixSeconds(absl::ToUnixSeconds(time));
  return static_cast<std::int32_t>(
      std::clamp<std::int64_t>(absl::ToInt64Microseconds(fraction), 0, 999'999));
}

// Not absl::ParseTime, which also takes "infinite-past", spaces, leap seconds and lower case.
class Rfc3339Reader {
 public:
  explicit Rfc3339Reader(std::string_view text) : rest_(text) {}

  std::optional<absl::Time> Read() {
    const int year = Number(4, 9999, "-");
    const int month = Number(2, 12, "-");
    const int day = Number(2, 31, "T");
    // Kubernetes takes an hour of one digit.
    const int hour = Number(rest_.find(':') == 1 ? 1 : 2, 23, ":");
    const int minute = Number(2, 59, ":");
    const int second = Number(2, 59, "");
    const absl::Duration fraction = Fraction();
    const absl::Duration offset = Offset();
    const absl::CivilSecond civil(year, month, day, hour, minute, second);
    if (!ok_ || !rest_.empty() || civil.month() != month || civil.day() != day) return std::nullopt;
    return ClampToRfc3339(absl::FromUnixSeconds(civil - kCivilEpoch) + fraction - offset);
  }

  std::size_t fraction_digits() const { return fraction_digits_; }

 private:
  bool Skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::optional<int> Digit() {
    if (rest_.empty() || !absl::ascii_isdigit(rest_.front())) return std::nullopt;
    const int digit = rest_.front() - '0';
    rest_.remove_prefix(1);
    return digit;
  }

  int Number(int digits, int max, std::string_view separator) {
    int number = 0;
    for (int i = 0; i < digits; ++i) {
      const std::optional<int> digit = Digit();
      ok_ &= digit.has_value();
      number = number * 10 + digit.value_or(0);
    }
    ok_ &= number <= max && Skip(separator);
    return number;
  }

  absl::Duration Fraction() {
    if (!Skip(".") && !Skip(",")) return absl::ZeroDuration();
    int nanos = 0;
    for (int weight = 100'000'000; const std::optional<int> digit = Digit(); weight /= 10) {
      nanos += *digit * weight;
      ++fraction_digits_;
    }
    ok_ &= fraction_digits_ > 0;
    return absl::Nanoseconds(nanos);
  }

  absl::Duration Offset() {
    if (Skip("Z")) return absl::ZeroDuration();
    const bool west = Skip("-");
    ok_ &= west || Skip("+");
    const int hours = Number(2, 24, ":");
    const int minutes = hours * 60 + Number(2, 60, "");
    return absl::Minutes(west ? -minutes : minutes);
  }

  std::string_view rest_;
  bool ok_ = true;
  std::size_t fraction_digits_ = 0;
};

absl::Status BadTime(std::string_view text, std::string_view example) {
  return BadRequestError(
      Cat(Quote(Abbreviate(text)), " is not an RFC 3339 time of the form ", example));
}

void AppendZeroPadded(std::string& out, std::int64_t number, std::ptrdiff_t width) {
  char digits[20];
  char* end = std::to_chars(digits, digits + sizeof digits, number).ptr;
  for (std::ptrdiff_t size = end - digits; size < width; ++size) out += '0';
  out.append(digits, static_cast<std::size_t>(end - digits));
}

void AppendDateAndTime(std::string& out, absl::Time time) {
  const absl::CivilSecond civil = kCivilEpoch + absl::ToUnixSeconds(time);
  if (civil.year() < 0) out += '-';
  AppendZeroPadded(out, std::abs(civil.year()), 4);
  char rest[] = "-00-00T00:00:00";
  char* digits = rest + 1;
  for (const int part :
       {civil.month(), civil.day(), civil.hour(), civil.minute(), civil.second()}) {
    *digits++ = static_cast<char>('0' + part / 10);
    *digits++ = static_cast<char>('0' + part % 10);
    ++digits;
  }
  out.append(rest, sizeof rest - 1);
}

}  // namespace

bool IsUnset(const meta::v1::Time& time) { return IsUnsetTime(time); }
bool IsUnset(const meta::v1::MicroTime& time) { return IsUnsetTime(time); }

absl::Time ToTime(const meta::v1::Time& time) {
  return IsUnset(time) ? absl::InfinitePast() : absl::FromUnixSeconds(time.seconds());
}

absl::Time ToTime(const meta::v1::MicroTime& time) {
  if (IsUnset(time)) return absl::InfinitePast();
  return absl::FromUnixSeconds(time.seconds()) + absl::Microseconds(time.nanos() / 1000);
}

meta::v1::Time MakeTime(absl::Time time) { return MakeTimeMessage<meta::v1::Time>(time, 0); }

meta::v1::MicroTime MakeMicroTime(absl::Time time) {
  return MakeTimeMessage<meta::v1::MicroTime>(time, MicrosIntoSecond(time) * 1000);
}

absl::StatusOr<absl::Time> ParseRfc3339(std::string_view text) {
  if (const std::optional<absl::Time> time = Rfc3339Reader(text).Read()) return *time;
  return BadTime(text, "2024-05-06T07:08:09Z");
}

absl::StatusOr<absl::Time> ParseRfc3339Micro(std::string_view text) {
  Rfc3339Reader reader(text);
  const std::optional<absl::Time> time = reader.Read();
  if (time && reader.fraction_digits() == 6) return *time;
  return BadTime(text, "2024-05-06T07:08:09.000000Z");
}

void AppendRfc3339(std::string& out, absl::Time time) {
  AppendDateAndTime(out, time);
  out += 'Z';
}

void AppendRfc3339Micro(std::string& out, absl::Time time) {
  AppendDateAndTime(out, time);
  out += '.';
  AppendZeroPadded(out, MicrosIntoSecond(time), 6);
  out += 'Z';
}

std::string FormatRfc3339(absl::Time time) {
  std::string text;
  AppendRfc3339(text, time);
  return text;
}

std::string FormatRfc3339Micro(absl::Time time) {
  std::string text;
  AppendRfc3339Micro(text, time);
  return text;
}

}  // namespace keelson
