// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "google/protobuf/message.h"

namespace keelson::rules {

// Whether the request had `[]` or `{}` for a list or a map, at any depth. Storage keeps neither, so
// where Kubernetes compares strictly, such a write always counts as a change.
bool HoldsGivenEmpty(const google::protobuf::Message& message);

}  // namespace keelson::rules
