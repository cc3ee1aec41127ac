// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "apiserver/discovery/document.h"
#include "apiserver/routing/route_table.h"

namespace keelson::apiserver {

inline constexpr std::string_view kOpenApiRoot = "/openapi/v3";

// The OpenAPI v3 document of one group version, or null.
const Document* OpenApiDocument(const RouteTable& table, const GroupVersion& name);

// Where that document is for as long as it stays the same.
std::string OpenApiUrl(const GroupVersion& name, const Document& document);

// The list of those URLs.
const Document& OpenApiIndex(const RouteTable& table);

// The OpenAPI v2 document, which covers every group.
const Document& OpenApiV2Document(const RouteTable& table, bool protobuf);

}  // namespace keelson::apiserver
