// SPDX-License-Identifier: Apache-2.0
//
// Protobuf cannot tell an empty list or map from an absent one, and a few of Kubernetes' rules do.
// So reading `[]` or `{}` from JSON leaves a mark in a built-in message. The mark is an unknown
// field that lasts only in memory: it is never encoded or stored, and Equal passes over it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "google/protobuf/message.h"

namespace keelson::runtime {

// No .proto file may declare this number. The mark's value is the number of the empty field.
inline constexpr std::uint32_t kGivenEmptyMark = 19999;

bool WasGivenEmpty(const google::protobuf::Message& message, int field_number);
void MarkGivenEmpty(google::protobuf::Message& message, int field_number);

// Likewise for the fields of one serialized message.
bool WasGivenEmpty(std::string_view message, std::uint32_t field_number);
void AppendGivenEmpty(std::string& message, std::uint32_t field_number);

}  // namespace keelson::runtime
