// SPDX-License-Identifier: Apache-2.0
//
// The comments of a .proto file that keelson_add_types compiled, which OpenAPI and a generated CRD
// publish. Each is empty for a built-in type, and lives as long as the process. Thread-safe.
#pragma once

#include <string_view>

#include "keelson/runtime/schema.h"

namespace keelson {

// Of the message that `schema` is the SchemaOf.
std::string_view DescriptionOf(const Schema& schema);
// Of that message's field with this JSON name.
std::string_view DescriptionOf(const Schema& schema, std::string_view property);

}  // namespace keelson
