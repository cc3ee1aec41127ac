// SPDX-License-Identifier: Apache-2.0
//
// The JSON form of an Unstructured, with its keys sorted at every level.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/object.h"

namespace keelson::runtime {

std::string UnstructuredToJson(const Unstructured& object);
Value UnstructuredToValue(const Unstructured& object);

// BadRequest: it is no object, or its metadata is mistyped.
absl::StatusOr<Object> ValueToUnstructured(Value value, const GroupVersionKind& gvk,
                                           DecodeReport* report);

}  // namespace keelson::runtime
