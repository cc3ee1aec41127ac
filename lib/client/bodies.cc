// SPDX-License-Identifier: Apache-2.0
#include "client/bodies.h"

#include <utility>

#include "base/status_code.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "runtime/body_limits.h"
#include "runtime/envelope.h"
#include "runtime/plan.h"
#include "runtime/protobuf_format.h"
#include "runtime/unstructured_json.h"

namespace keelson::client_internal {
namespace {

using google::protobuf::Message;
using runtime::FieldPlan;

Format FormatOfReply(std::string_view body) {
  return body.starts_with(runtime::kProtobufMagic) ? Format::kProtobuf : Format::kJson;
}

absl::Status AsOversized(const absl::Status& verdict) {
  return verdict.ok() ? verdict : OversizedReply(ToStd(verdict.message()));
}

absl::Status CheckReplyObject(std::string_view body, const Kind& kind, std::size_t max_bytes) {
  const runtime::BodyLimits limits(max_bytes);
  KEELSON_RETURN_IF_ERROR(AsOversized(limits.CheckValues(body, FormatOfReply(body))));
  return AsOversized(limits.CheckItems(body, FormatOfReply(body), kind));
}

// Every list message has these two fields, so no list type is needed.
absl::StatusOr<ObjectList<Object>> ReadProtobufList(std::string_view body, const Kind& kind) {
  constexpr std::uint32_t kMetadata = 1;
  constexpr std::uint32_t kItems = 2;
  if (kind.prototype == nullptr) return runtime::NoProtobufFormError(kind.gvk);
  KEELSON_ASSIGN_OR_RETURN(const runtime::Envelope envelope, runtime::OpenEnvelope(body));
  if (!envelope.kind.ends_with("List")) return BadRequestError("it is not a list");
  std::vector<Object> items;
  meta::v1::ListMeta metadata;
  runtime::WireReader reader(envelope.message);
  for (runtime::WireField field; reader.Next(field);) {
    if (field.number == kMetadata) {
      KEELSON_RETURN_IF_ERROR(runtime::FromProtobuf(field.bytes, metadata));
    } else if (field.number == kItems) {
      Object& item = items.emplace_back(kind.New());
      KEELSON_RETURN_IF_ERROR(runtime::FromProtobuf(field.bytes, *item.mutable_message()));
    }
  }
  if (!reader.done()) return BadRequestError("the list is cut short");
  return ObjectList<Object>{std::move(items), metadata.resource_version(), metadata.continue_()};
}

absl::StatusOr<ObjectList<Object>> ReadJsonList(std::string_view body, const Kind& kind,
                                                const ClientDialect& dialect) {
  KEELSON_ASSIGN_OR_RETURN(Value whole, ParseJson(body));
  Value* items = whole.Find("items");
  // Taking anything else for an empty list would tell a cache that every object is gone.
  if (items == nullptr ? !whole["kind"].as_string().ends_with("List")
                       : !items->is_array() && !items->is_null()) {
    return BadRequestError("it is not a list");
  }
  ObjectList<Object> list{.resource_version = whole["metadata"]["resourceVersion"].as_string(),
                          .continue_token = whole["metadata"]["continue"].as_string()};
  if (dialect.read_metadata)
    list.resource_version = dialect.read_metadata(whole).resource_version();
  if (items == nullptr) return list;
  list.items.reserve(items->as_array().size());
  for (Value& slot : items->mutable_array()) {
    Value item = std::move(slot);
    KEELSON_ASSIGN_OR_RETURN(Object object,
                             kind.prototype == nullptr
                                 ? runtime::ValueToUnstructured(std::move(item), kind.gvk, nullptr)
                                 : FromValue(item, kind));
    list.items.push_back(std::move(object));
  }
  return list;
}

absl::StatusOr<Object> DecodeStatus(std::string_view body, Format format,
                                    const ClientDialect& dialect) {
  const Kind& kind = KindOf<meta::v1::Status>();
  if (!dialect.respell_status || format != Format::kJson) return Decode(body, format, kind);
  KEELSON_ASSIGN_OR_RETURN(Value json, ParseJson(body));
  dialect.respell_status(json);
  return FromValue(json, kind);
}

void DropUnset(const Message& message, Value& json);

void DropUnsetInItems(const Message& message, const FieldPlan& field, Value& json) {
  const bool is_map = field.shape == FieldPlan::Shape::kMap;
  if ((is_map ? field.map_value().message : field.message) == nullptr) return;
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  for (int i = 0; i < reflection.FieldSize(message, field.descriptor); ++i) {
    const Message& item = reflection.GetRepeatedMessage(message, field.descriptor, i);
    if (!is_map) {
      DropUnset(item, json.mutable_array()[static_cast<std::size_t>(i)]);
      continue;
    }
    const google::protobuf::Reflection& entry = *item.GetReflection();
    if (Value* member = json.Find(entry.GetString(item, field.message->fields[0].descriptor))) {
      DropUnset(entry.GetMessage(item, field.map_value().descriptor), *member);
    }
  }
}

// Returns whether anything that the caller set is left in `json`.
bool DropUnsetInField(const Message& message, const FieldPlan& field, Value& json) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  if (json.is_null()) return false;
  if (field.shape != FieldPlan::Shape::kSingle) {
    DropUnsetInItems(message, field, json);
    return true;
  }
  if (!reflection.HasField(message, field.descriptor)) return false;
  if (field.message == nullptr) return true;
  DropUnset(reflection.GetMessage(message, field.descriptor), json);
  return field.json != runtime::FieldRules::OMIT_EMPTY || !json.is_map() || !json.as_map().empty();
}

// The JSON form spells out the zero of every field that has no unset state. Applying those would
// claim them.
void DropUnset(const Message& message, Value& json) {
  const runtime::MessagePlan& plan = runtime::PlanOf(*message.GetDescriptor());
  if (plan.form != runtime::Forms::OBJECT || !json.is_map()) return;
  for (const FieldPlan& field : plan.fields) {
    if (field.json == runtime::FieldRules::INLINE) {
      DropUnset(message.GetReflection()->GetMessage(message, field.descriptor), json);
    } else if (Value* member = json.Find(field.name)) {
      if (!DropUnsetInField(message, field, *member)) json.mutable_map().Erase(field.name);
    }
  }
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

std::optional<meta::v1::Status> ReadStatus(std::string_view body, const ClientDialect& dialect) {
  const Format format = FormatOfReply(body);
  const runtime::BodyLimits limits(0);  // The least, whatever the client's: no Status is large.
  if (!limits.CheckValues(body, format).ok()) return std::nullopt;
  const absl::StatusOr<GroupVersionKind> claimed = PeekKind(body, format);
  if (!claimed.ok() || claimed->kind != "Status" || !claimed->group.empty()) return std::nullopt;
  if (!limits.CheckItems(body, format, KindOf<meta::v1::Status>()).ok()) return std::nullopt;
  absl::StatusOr<Object> status = DecodeStatus(body, format, dialect);
  if (!status.ok()) return std::nullopt;
  return std::move(status->As<meta::v1::Status>());
}

absl::StatusOr<Value> ReadValue(std::string_view body, std::size_t max_bytes) {
  KEELSON_RETURN_IF_ERROR(
      AsOversized(runtime::BodyLimits(max_bytes).CheckValues(body, Format::kJson)));
  absl::StatusOr<Value> value = ParseJson(body);
  if (!value.ok()) return UnreadableReply(value.status());
  return value;
}

absl::StatusOr<Object> ReadObject(std::string_view body, const Kind& kind,
                                  const ClientDialect& dialect, std::size_t max_bytes) {
  KEELSON_RETURN_IF_ERROR(CheckReplyObject(body, kind, max_bytes));
  if (const std::optional<meta::v1::Status> status = ReadStatus(body, dialect)) {
    KEELSON_RETURN_IF_ERROR(FromApiStatus(*status));
    return UnreadableReply(BadRequestError(Cat("it is a Status, not a ", kind.gvk.kind)));
  }
  absl::StatusOr<Object> object = Decode(body, FormatOfReply(body), kind);
  if (!object.ok()) return UnreadableReply(object.status());
  return object;
}

absl::StatusOr<ObjectList<Object>> ReadList(std::string_view body, const Kind& kind,
                                            const ClientDialect& dialect, std::size_t max_bytes) {
  const runtime::BodyLimits limits(max_bytes);
  KEELSON_RETURN_IF_ERROR(AsOversized(limits.CheckValues(body, FormatOfReply(body))));
  KEELSON_RETURN_IF_ERROR(AsOversized(limits.CheckListItems(body, FormatOfReply(body), kind)));
  absl::StatusOr<ObjectList<Object>> list = FormatOfReply(body) == Format::kProtobuf
                                                ? ReadProtobufList(body, kind)
                                                : ReadJsonList(body, kind, dialect);
  if (!list.ok()) return UnreadableReply(list.status());
  return list;
}

Value AppliedFields(const Object& object, const GroupVersionKind& gvk) {
  Value json = ToValue(object);
  if (object.message() != nullptr) {
    DropUnset(*object.message(), json);
    if (json["status"] == Value::Map()) json.mutable_map().Erase("status");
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

}  // namespace keelson::client_internal
