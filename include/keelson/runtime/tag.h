// SPDX-License-Identifier: Apache-2.0
//
// A number that stays with a message wherever it is moved or copied, until that is cleared: the way
// to know a list's item again after someone else's code has had the list. keelson never encodes,
// stores or compares it.
#pragma once

#include <cstdint>
#include <optional>

#include "google/protobuf/message.h"

namespace keelson {

void AddTag(google::protobuf::Message& message, std::uint32_t tag);

// The first, if a merge has brought several together.
std::optional<std::uint32_t> TagOf(const google::protobuf::Message& message);

}  // namespace keelson
