// SPDX-License-Identifier: Apache-2.0
//
// What AdmissionReviews and ConversionReviews have in common.
#pragma once

#include <cstddef>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/base/value.h"
#include "keelson/http/message.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/object.h"

namespace keelson::webhooks {

struct ReviewType {
  std::string_view api_version;
  std::string_view kind;
  std::size_t max_bytes;
};

// The one holds two objects of up to 3 MiB, and the other may hold a whole list.
inline constexpr ReviewType kAdmissionReview{"admission.k8s.io/v1", "AdmissionReview", 7 << 20};
inline constexpr ReviewType kConversionReview{"apiextensions.k8s.io/v1", "ConversionReview",
                                              64 << 20};

// The review's `request`, which has a uid.
absl::StatusOr<Value> ReadReviewRequest(const http::Request& request, const ReviewType& type);

// One of a review's objects. `where` names it in the BadRequest.
absl::StatusOr<Object> ReadReviewObject(const Value& json, const Kind& kind,
                                        std::string_view where);

// The kind that an object says it is.
GroupVersionKind KindNamedBy(const Value& json);

http::Response ReviewReply(const ReviewType& type, const Value& request, Value response);
http::Response ErrorReply(const absl::Status& error);

}  // namespace keelson::webhooks
