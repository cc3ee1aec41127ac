// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>

#include "keelson/base/value.h"

namespace keelson::apiserver {

inline constexpr std::string_view kOpenApiV2Protobuf =
    "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
// The name that kubectl asks for. It is no valid media type, so no answer carries it.
inline constexpr std::string_view kOpenApiV2ProtobufAlias =
    "application/com.github.proto-openapi.spec.v2@v1.0+protobuf";

// One of this server's OpenAPI v3 documents, in v2. A schema that v2 cannot express is loosened, so
// that a client which validates with it refuses no valid object.
Value ToOpenApiV2(const Value& v3);

// The protobuf form of what ToOpenApiV2 gives.
std::string OpenApiV2Protobuf(const Value& v2);

}  // namespace keelson::apiserver
