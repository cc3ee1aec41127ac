// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/base/value.h"
#include "keelson/runtime/encoding.h"
#include "runtime/types/plan.h"

namespace keelson::runtime {

// Both replace what `message` held. `report` may be null.
//
// BadRequest: malformed or mistyped; the message names the field or the line.
absl::Status JsonToMessage(std::string_view text, Message& message, DecodeReport* report);
absl::Status ValueToMessage(const Value& value, Message& message, DecodeReport* report);

// The protobuf bytes that the second parses.
absl::StatusOr<std::string> ValueToBytes(const Value& value, const MessagePlan& plan,
                                         DecodeReport* report);

// How many messages the first two would make for the members of lists and maps, up to the first
// fault. These make none.
std::size_t CountItems(std::string_view text, const MessagePlan& plan);
std::size_t CountItems(const Value& value, const MessagePlan& plan);

}  // namespace keelson::runtime
