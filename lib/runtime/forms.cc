// SPDX-License-Identifier: Apache-2.0
#include "runtime/forms.h"

#include <algorithm>
#include <array>

#include "base/time_range.h"
#include "keelson/base/status_macros.h"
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

}  // namespace

std::optional<absl::Time> ReadTime(Forms::Form form, std::string_view fields) {
  meta::v1::MicroTime time;
  WireReader reader(fields);
  for (WireField field; reader.Next(field);) {
    if (field.number == 1) time.set_seconds(static_cast<std::int64_t>(field.bits));
    if (field.number == 2 && form == Forms::MICRO_TIME) {
      time.set_nanos(static_cast<std::int32_t>(field.bits));
    }
  }
  if (IsUnset(time)) return std::nullopt;
  // One object whose time no JSON client can read would fail every list that it is in.
  return ClampToRfc3339(ToTime(time));
}

void AppendTimeFields(std::string& out, Forms::Form form, absl::Time time) {
  meta::v1::MicroTime message = MakeMicroTime(time);
  if (form == Forms::TIME) message.set_nanos(0);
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

absl::Status AppendFieldsOfText(std::string& out, Forms::Form form, std::string_view text) {
  if (form == Forms::QUANTITY) {
    KEELSON_ASSIGN_OR_RETURN(const std::string canonical, CanonicalQuantity(text));
    AppendBytesField(out, 1, canonical);
  } else if (form == Forms::DURATION) {
    KEELSON_ASSIGN_OR_RETURN(const absl::Duration duration, ParseGoDuration(text));
    AppendNumberField(out, 1, WireType::kVarint,
                      static_cast<std::uint64_t>(absl::ToInt64Nanoseconds(duration)));
  } else {
    KEELSON_ASSIGN_OR_RETURN(const absl::Time time,
                             form == Forms::TIME ? ParseRfc3339(text) : ParseRfc3339Micro(text));
    AppendTimeFields(out, form, time);
  }
  return absl::OkStatus();
}

}  // namespace keelson::runtime
