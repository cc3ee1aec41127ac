// SPDX-License-Identifier: Apache-2.0
#include "controller/webhooks/review.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/syntax.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/body_limits.h"
#include "keelson/runtime/encoding.h"

namespace keelson::webhooks {
namespace {

absl::Status CheckReviewHead(const http::Request& request, const ReviewType& type) {
  if (request.method != "POST") {
    return MakeError(Reason::kMethodNotAllowed, Cat("a review must be sent with POST, not ",
                                                    Quote(Abbreviate(request.method))));
  }
  const std::string_view content_type = request.headers.Get("Content-Type");
  const absl::string_view media_type = ToAbsl(content_type.substr(0, content_type.find(';')));
  if (!http::EqualsIgnoringCase(ToStd(absl::StripAsciiWhitespace(media_type)),
                                "application/json")) {
    return MakeError(Reason::kUnsupportedMediaType,
                     Cat("a review's Content-Type must be application/json, not ",
                         Quote(Abbreviate(content_type))));
  }
  if (request.body.size() > type.max_bytes) {
    return MakeError(Reason::kRequestEntityTooLarge,
                     Cat("the ", type.kind, " has ", request.body.size(),
                         " bytes, and the limit is ", type.max_bytes));
  }
  return BodyLimits(type.max_bytes).CheckValues(request.body, Format::kJson);
}

absl::Status ExpectMember(const Value& review, std::string_view key, std::string_view expected) {
  if (review[key].as_string() == expected) return absl::OkStatus();
  return BadRequestError(Cat("the review's ", key, " must be ", Quote(expected), ", not ",
                             Abbreviate(ToJson(review[key]))));
}

http::Response JsonReply(int status, const Value& body) {
  return {
      .status = status, .headers = {{"Content-Type", "application/json"}}, .body = ToJson(body)};
}

}  // namespace

absl::StatusOr<Value> ReadReviewRequest(const http::Request& request, const ReviewType& type) {
  KEELSON_RETURN_IF_ERROR(CheckReviewHead(request, type));
  absl::StatusOr<Value> review = ParseJson(request.body);
  if (!review.ok()) {
    return BadRequestError(Cat("the review is not JSON: ", review.status().message()));
  }
  if (!review->is_map()) return BadRequestError("the review is no JSON object");
  KEELSON_RETURN_IF_ERROR(ExpectMember(*review, "kind", type.kind));
  KEELSON_RETURN_IF_ERROR(ExpectMember(*review, "apiVersion", type.api_version));
  Value& asked = review->Ensure("request");
  if (!asked.is_map()) return BadRequestError("the review has no request");
  if (asked["uid"].as_string().empty()) return BadRequestError("the review has no request.uid");
  return std::move(asked);
}

absl::StatusOr<Object> ReadReviewObject(const Value& json, const Kind& kind,
                                        std::string_view where) {
  if (!json.is_map()) return BadRequestError(Cat(where, " is missing, or is no object"));
  if (const GroupVersionKind named = KindNamedBy(json); named != kind.gvk) {
    return BadRequestError(Cat(where, " must be of ", Quote(kind.gvk.ToString()), ", not ",
                               Quote(Abbreviate(named.ToString()))));
  }
  KEELSON_RETURN_IF_ERROR(BodyLimits(kAdmissionReview.max_bytes).Check(json, kind, nullptr));
  absl::StatusOr<Object> object = FromValue(json, kind);
  if (object.ok()) return object;
  return BadRequestError(
      Cat(where, " does not decode as ", kind.gvk.kind, ": ", object.status().message()));
}

GroupVersionKind KindNamedBy(const Value& json) {
  return GroupVersionKind::From(json["apiVersion"].as_string(), json["kind"].as_string());
}

http::Response ReviewReply(const ReviewType& type, const Value& request, Value response) {
  response.Ensure("uid") = request["uid"];
  Value review = Value::Map{{"apiVersion", type.api_version}, {"kind", type.kind}};
  review.Ensure("response") = std::move(response);
  return JsonReply(200, review);
}

http::Response ErrorReply(const absl::Status& error) {
  const meta::v1::Status status = ToApiStatus(error);
  http::Response reply = JsonReply(status.code(), ToValue(status));
  if (ReasonOf(error) == Reason::kMethodNotAllowed) reply.headers.Add("Allow", "POST");
  return reply;
}

}  // namespace keelson::webhooks
