// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "google/protobuf/descriptor.h"
#include "keelson/base/value.h"

namespace keelson::controller {

// The structural `openAPIV3Schema` of a kind's message.
Value StructuralSchemaOf(const google::protobuf::Descriptor& kind);

}  // namespace keelson::controller
