// SPDX-License-Identifier: Apache-2.0
//
// Protobuf cannot tell an empty list or map from an absent one, and a few of Kubernetes' rules do.
// So reading `[]` or `{}` from JSON leaves a mark in a built-in message. The mark is an unknown
// field that lasts only in memory: it is never encoded or stored, and Equal passes over it.
#pragma once

#include "google/protobuf/message.h"

namespace keelson::runtime {

// Whether the list or map with this number was read from `[]` or `{}`, or has been marked so.
bool WasGivenEmpty(const google::protobuf::Message& message, int field_number);
void MarkGivenEmpty(google::protobuf::Message& message, int field_number);

}  // namespace keelson::runtime
