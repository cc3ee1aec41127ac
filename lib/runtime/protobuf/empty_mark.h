// SPDX-License-Identifier: Apache-2.0
//
// The mark of keelson/runtime/given_empty.h, among the fields of one serialized message.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace keelson::runtime {

// No .proto file may declare this number. The mark's value is the number of the empty field.
inline constexpr std::uint32_t kGivenEmptyMark = 19999;

bool WasGivenEmpty(std::string_view message, std::uint32_t field_number);
void AppendGivenEmpty(std::string& message, std::uint32_t field_number);

}  // namespace keelson::runtime
