// SPDX-License-Identifier: Apache-2.0
#include "runtime/types/forms.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"
#include "base/strings.h"
#include "base/time_range.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/quantity.h"
#include "keelson/meta/time.h"

namespace keelson::runtime {
namespace {

// Most quantities are like "250m" or "64Mi", and need no arithmetic.
bool IsEverydayQuantity(std::string_view text) {
  constexpr std::array<std::string_view, 6> kSuffixes = {"", "m", "Mi", "Gi", "Ki", "Ti"};
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  return digits >= 1 && digits <= 3 && text.front() != '0' &&
         std::ranges::find(kSuffixes, text.substr(digits)) != kSuffixes.end();
}

void AppendSecondsAndNanos(std::string& out, std::int64_t seconds, absl::Duration rest) {
  AppendNumberField(out, 1, WireType::kVarint, static_cast<std::uint64_t>(seconds));
  AppendNumberField(out, 2, WireType::kVarint,
                    static_cast<std::uint64_t>(absl::ToInt64Nanoseconds(rest)));
}

}  // namespace

std::optional<absl::Time> ReadTime(Form form, std::string_view fields) {
  meta::v1::MicroTime time;
  WireReader reader(fields);
  for (WireField field; reader.Next(field);) {
    if (field.number == 1) time.set_seconds(static_cast<std::int64_t>(field.bits));
    if (field.number == 2 && form == Form::kMicroTime) {
      time.set_nanos(static_cast<std::int32_t>(field.bits));
    }
  }
  if (IsUnset(time)) return std::nullopt;
  // One object whose time no JSON client can read would fail every list that it is in.
  return ClampToRfc3339(ToTime(time));
}

void AppendTimeFields(std::string& out, Form form, absl::Time time) {
  meta::v1::MicroTime message = MakeMicroTime(time);
  if (form == Form::kTime) message.set_nanos(0);
  if (IsUnset(message)) return;
  AppendNumberField(out, 1, WireType::kVarint, static_cast<std::uint64_t>(message.seconds()));
  AppendNumberField(out, 2, WireType::kVarint, static_cast<std::uint64_t>(message.nanos()));
}

absl::StatusOr<std::string> CanonicalQuantity(std::string_view text) {
  if (IsEverydayQuantity(text)) return std::string(text);
  KEELSON_ASSIGN_OR_RETURN(const Quantity quantity, Quantity::Parse(text));
  return quantity.ToString();
}

std::string SpellQuantity(std::string_view text) {
  if (text.empty()) return "0";
  absl::StatusOr<std::string> canonical = CanonicalQuantity(text);
  return canonical.ok() ? *std::move(canonical) : std::string(text);
}

std::string QuantityAmount(std::string_view text) {
  const absl::StatusOr<Quantity> quantity = Quantity::Parse(text);
  if (!quantity.ok()) return SpellQuantity(text);
  // A sum takes the format of its left side.
  const Quantity one(1);
  const Quantity start = quantity->sign() < 0 ? -one : one;
  return (start + *quantity - start).ToString();
}

std::string SpellSecondsAndNanos(Form form, std::string_view fields) {
  const absl::Duration whole =
      absl::Seconds(static_cast<std::int64_t>(FindWireField(fields, 1).bits)) +
      absl::Nanoseconds(static_cast<std::int32_t>(FindWireField(fields, 2).bits));
  if (form == Form::kTimestamp) {
    return absl::FormatTime("%E4Y-%m-%dT%H:%M:%E*SZ", ClampToRfc3339(absl::UnixEpoch() + whole),
                            absl::UTCTimeZone());
  }
  const absl::Duration size = std::min(absl::AbsDuration(whole), absl::Seconds(INT64_MAX));
  std::string text = absl::StrFormat("%s%d.%09d", whole < absl::ZeroDuration() ? "-" : "",
                                     absl::ToInt64Seconds(size),
                                     absl::ToInt64Nanoseconds(size % absl::Seconds(1)));
  text.resize(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text + "s";
}

absl::Status AppendFieldsOfText(std::string& out, Form form, std::string_view text) {
  if (form == Form::kQuantity) {
    KEELSON_ASSIGN_OR_RETURN(const std::string canonical, CanonicalQuantity(text));
    AppendBytesField(out, 1, canonical);
  } else if (form == Form::kDuration) {
    KEELSON_ASSIGN_OR_RETURN(const absl::Duration duration, ParseGoDuration(text));
    AppendNumberField(out, 1, WireType::kVarint,
                      static_cast<std::uint64_t>(absl::ToInt64Nanoseconds(duration)));
  } else if (form == Form::kSeconds) {
    // ParseGoDuration ends at 292 years, and these go on.
    absl::Duration duration;
    if (!absl::ParseDuration(ToAbsl(text), &duration) ||
        absl::AbsDuration(duration) == absl::InfiniteDuration()) {
      return BadRequestError(Cat(Quote(Abbreviate(text)), " is no duration such as 1.5s or 2h"));
    }
    AppendSecondsAndNanos(out, absl::ToInt64Seconds(duration), duration % absl::Seconds(1));
  } else if (form == Form::kTimestamp) {
    KEELSON_ASSIGN_OR_RETURN(const absl::Time time, ParseRfc3339(text));
    const std::int64_t seconds = absl::ToUnixSeconds(time);
    AppendSecondsAndNanos(out, seconds, time - absl::FromUnixSeconds(seconds));
  } else {
    KEELSON_ASSIGN_OR_RETURN(const absl::Time time,
                             form == Form::kTime ? ParseRfc3339(text) : ParseRfc3339Micro(text));
    AppendTimeFields(out, form, time);
  }
  return absl::OkStatus();
}

}  // namespace keelson::runtime
