// SPDX-License-Identifier: Apache-2.0
//
// An IntOrString keeps the type it was given: 8080 and "8080" are different values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/meta/v1/scalars.pb.h"

namespace keelson {

meta::v1::IntOrString MakeIntOrString(std::int32_t number);
meta::v1::IntOrString MakeIntOrString(std::string_view text);

// Whether int_val() holds the value, rather than str_val().
inline bool IsInt(const meta::v1::IntOrString& value) { return value.type() == 0; }

// The number in decimal, or the string.
std::string ToString(const meta::v1::IntOrString& value);

// 25 for "25%". Nothing for an integer, or for a string of another form.
std::optional<std::int32_t> PercentOf(const meta::v1::IntOrString& value);

enum class Rounding { kDown, kUp };

// An integer as it is, or a percentage of `total`.
//
// BadRequest: a string that is no percentage.
absl::StatusOr<std::int64_t> ScaledValue(const meta::v1::IntOrString& value, std::int32_t total,
                                         Rounding rounding);

}  // namespace keelson
