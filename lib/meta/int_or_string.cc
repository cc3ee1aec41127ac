// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/int_or_string.h"

#include <utility>

#include "base/json_stream.h"
#include "base/strings.h"
#include "keelson/meta/errors.h"

namespace keelson {

meta::v1::IntOrString MakeIntOrString(std::int32_t number) {
  meta::v1::IntOrString value;
  value.set_type(0);
  value.set_int_val(number);
  value.set_str_val("");
  return value;
}

meta::v1::IntOrString MakeIntOrString(std::string_view text) {
  meta::v1::IntOrString value = MakeIntOrString(0);
  value.set_type(1);
  value.set_str_val(std::string(text));
  return value;
}

std::string ToString(const meta::v1::IntOrString& value) {
  return IsInt(value) ? Cat(value.int_val()) : value.str_val();
}

std::optional<std::int32_t> PercentOf(const meta::v1::IntOrString& value) {
  const std::string_view text = value.str_val();
  if (IsInt(value) || !text.ends_with('%')) return std::nullopt;
  const std::optional<std::int64_t> percent = ParseJsonInt(text.substr(0, text.size() - 1));
  if (!percent || !std::in_range<std::int32_t>(*percent)) return std::nullopt;
  return static_cast<std::int32_t>(*percent);
}

absl::StatusOr<std::int64_t> ScaledValue(const meta::v1::IntOrString& value, std::int32_t total,
                                         Rounding rounding) {
  if (IsInt(value)) return value.int_val();
  const std::optional<std::int32_t> percent = PercentOf(value);
  if (!percent) {
    return BadRequestError(
        Cat(Quote(Abbreviate(value.str_val())), " is neither an integer nor a percentage"));
  }
  const std::int64_t hundredths = std::int64_t{*percent} * total;
  const std::int64_t remainder = hundredths % 100;
  if (rounding == Rounding::kUp) return hundredths / 100 + (remainder > 0 ? 1 : 0);
  return hundredths / 100 - (remainder < 0 ? 1 : 0);
}

}  // namespace keelson
