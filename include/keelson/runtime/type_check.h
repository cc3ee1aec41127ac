// SPDX-License-Identifier: Apache-2.0
//
// The check that keelson_add_types makes of a user's messages; docs/types.md lists what it refuses.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "google/protobuf/descriptor.h"

namespace keelson {

// Each field of the message, at any depth, whose value would be lost or whose options would not
// hold: "example.Spec.ports: WHY". Thread-safe, and worked out once for each message.
const std::vector<std::string>& FaultsOf(const google::protobuf::Descriptor& message);

// InvalidArgument: the first of those.
absl::Status CheckType(const google::protobuf::Descriptor& message);

}  // namespace keelson
