// SPDX-License-Identifier: Apache-2.0
#include "client/bodies.h"

#include <utility>

#include "base/status_code.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "client/dialect.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/body_limits.h"
#include "keelson/runtime/envelope.h"

namespace keelson::client_internal {
namespace {

Format FormatOfReply(std::string_view body) {
  return body.starts_with(kProtobufMagic) ? Format::kProtobuf : Format::kJson;
}

absl::Status AsOversized(const absl::Status& verdict) {
  return verdict.ok() ? verdict : OversizedReply(ToStd(verdict.message()));
}

// Under its resource's kind, it could be written back as if it were whole.
void MarkIfMetadataOnly(const Kind& kind, Object& object) {
  if (kind.prototype != nullptr || !IsMetadataOnly(kind)) return;
  auto& partial = object.As<Unstructured>();
  partial.set_gvk(KindOf<PartialObjectMetadata>().gvk);
  partial.mutable_content() = Value::Map();
}

}  // namespace

absl::Status UnreadableReply(const absl::Status& cause) {
  if (absl::IsResourceExhausted(cause)) return OversizedReply(ToStd(cause.message()));
  return absl::InternalError(Cat("the server's reply cannot be read: ", cause.message()));
}

absl::Status OversizedReply(std::string_view why) {
  return WithCode(MakeError(Reason::kInternalError, Cat("the server's reply is too large: ", why)),
                  absl::StatusCode::kResourceExhausted);
}

std::optional<meta::v1::Status> ReadStatus(const ClientOptions& options,
                                           const GroupVersion& version, std::string_view body) {
  const Format format = FormatOfReply(body);
  const BodyLimits limits(0);  // The least, whatever the client's: no Status is large.
  if (!limits.CheckValues(body, format).ok()) return std::nullopt;
  const absl::StatusOr<GroupVersionKind> claimed = PeekKind(body, format);
  if (!claimed.ok() || claimed->kind != "Status" || !claimed->group.empty()) return std::nullopt;
  if (!limits.CheckItems(body, format, KindOf<meta::v1::Status>()).ok()) return std::nullopt;
  absl::StatusOr<Object> status = DecodeStatusReply(options, version, body, format);
  if (!status.ok()) return std::nullopt;
  return std::move(status->As<meta::v1::Status>());
}

std::optional<meta::v1::Status> ReadStatus(const ObjectApi& api, std::string_view body) {
  return ReadStatus(api.client().options(), api.kind().gvk.group_version(), body);
}

absl::StatusOr<Value> ReadValue(const ClientOptions& options, std::string_view body) {
  const BodyLimits limits(options.max_response_bytes);
  KEELSON_RETURN_IF_ERROR(AsOversized(limits.CheckValues(body, Format::kJson)));
  absl::StatusOr<Value> value = ParseJson(body);
  if (!value.ok()) return UnreadableReply(value.status());
  return value;
}

absl::StatusOr<Object> ReadObject(const ObjectApi& api, std::string_view body) {
  const Format format = FormatOfReply(body);
  const BodyLimits limits(api.client().options().max_response_bytes);
  KEELSON_RETURN_IF_ERROR(AsOversized(limits.CheckValues(body, format)));
  KEELSON_RETURN_IF_ERROR(AsOversized(limits.CheckItems(body, format, api.kind())));
  if (const std::optional<meta::v1::Status> status = ReadStatus(api, body)) {
    KEELSON_RETURN_IF_ERROR(FromApiStatus(*status));
    return UnreadableReply(BadRequestError(Cat("it is a Status, not a ", api.kind().gvk.kind)));
  }
  absl::StatusOr<Object> object = Decode(body, format, api.kind());
  if (!object.ok()) return UnreadableReply(object.status());
  MarkIfMetadataOnly(api.kind(), *object);
  return object;
}

absl::StatusOr<ObjectList<Object>> ReadList(const ObjectApi& api, std::string_view body) {
  const Format format = FormatOfReply(body);
  const BodyLimits limits(api.client().options().max_response_bytes);
  KEELSON_RETURN_IF_ERROR(AsOversized(limits.CheckValues(body, format)));
  KEELSON_RETURN_IF_ERROR(AsOversized(limits.CheckListItems(body, format, api.kind())));
  absl::StatusOr<ObjectList<Object>> list = DecodeListReply(api, body, format);
  if (!list.ok()) return UnreadableReply(list.status());
  for (Object& item : list->items) MarkIfMetadataOnly(api.kind(), item);
  return list;
}

Value AppliedFields(const Object& object, const GroupVersionKind& gvk) {
  Value json = ValueAsSet(object);
  if (object.message() != nullptr && json["status"] == Value::Map()) {
    json.mutable_map().Erase("status");
  }
  json.Ensure("apiVersion") = gvk.api_version();
  json.Ensure("kind") = gvk.kind;
  Value::Map& metadata = json.Ensure("metadata").mutable_map();
  for (const char* key : {"resourceVersion", "managedFields", "creationTimestamp", "generation",
                          "selfLink", "deletionTimestamp", "deletionGracePeriodSeconds"}) {
    metadata.Erase(key);
  }
  return json;
}

std::string ApplyBody(const Value& fields) {
  const std::string json = ToJson(fields);
  const std::string_view text = json;
  std::string body;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (static_cast<unsigned char>(text[at]) < 0x7F) continue;
    const Utf8Character next = DecodeUtf8(text.substr(at));
    if (!IsPrintable(next.code)) {
      Append(body, text.substr(copied, at - copied), "\\u",
             absl::Hex(static_cast<std::uint32_t>(next.code), absl::kZeroPad4));
      copied = at + next.size;
    }
    at += next.size - 1;
  }
  body += text.substr(copied);
  return body;
}

}  // namespace keelson::client_internal
