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

// Copies the comment of each message and field into its options, where those two find it in the
// code that protoc then generates from `file`. It needs its source info. keelson_add_types does
// this.
void KeepComments(google::protobuf::FileDescriptorProto& file);

}  // namespace keelson
