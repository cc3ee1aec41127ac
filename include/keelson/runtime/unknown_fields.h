// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include "keelson/runtime/object.h"

namespace keelson {

// Gives `updated` the protobuf fields of `old`, which was decoded from `stored`, that its type does
// not declare. A newer server wrote them, and no JSON request or patch can carry them.
//
// They go with the part that holds them: one that the update removed takes them along, as does a
// list item that has no key and was changed.
void KeepUnknownFields(std::string_view stored, const Object& old, Object& updated);

}  // namespace keelson
