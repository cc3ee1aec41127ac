// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "apiserver/routing/query.h"
#include "keelson/http/message.h"
#include "keelson/runtime/encoding.h"

namespace keelson::apiserver {

// What the `as` parameter of an Accept header asks for in place of the object or list itself.
enum class Shape { kPlain, kTable, kMetadata, kAggregatedDiscovery };

// The forms that an answer can take. JSON is always among them.
struct Offer {
  bool yaml = true;
  bool protobuf = true;
  bool table = false;
  // "PartialObjectMetadata" or "PartialObjectMetadataList"; empty for neither.
  std::string_view metadata_kind;
  bool aggregated_discovery = false;
  bool stream = false;
};

struct Representation {
  Format format = Format::kJson;
  Shape shape = Shape::kPlain;
  std::string_view table_version = "v1";  // Or "v1beta1".
  bool pretty = false;
};

// The form on offer that the request likes best.
//
// NotAcceptable: it takes none of them.
absl::StatusOr<Representation> Negotiate(const http::Headers& headers, const Query& query,
                                         const Offer& offer);

// The format that Content-Type names; JSON when there is none.
//
// UnsupportedMediaType: any other, and protobuf unless `protobuf`.
absl::StatusOr<Format> BodyFormat(const http::Headers& headers, bool protobuf);

}  // namespace keelson::apiserver
