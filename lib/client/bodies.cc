// SPDX-License-Identifier: Apache-2.0
#include "client/bodies.h"

#include <utility>

#include "base/status_code.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "runtime/codec/body_limits.h"
#include "runtime/json/unstructured_json.h"
#include "runtime/protobuf/envelope.h"
#include "runtime/protobuf/protobuf_format.h"
#include "runtime/types/annotations.h"
#include "runtime/types/field_values.h"
#include "runtime/types/plan.h"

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

void MatchSetFields(const Message& message, Value& json);

void MatchSetFieldsOfItems(const Message& message, const FieldPlan& field, Value& json) {
  if (field.element().message == nullptr) return;
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  for (int i = 0; i < reflection.FieldSize(message, field.descriptor); ++i) {
    const Message& item = reflection.GetRepeatedMessage(message, field.descriptor, i);
    if (field.shape == FieldPlan::Shape::kList) {
      MatchSetFields(item, json.mutable_array()[static_cast<std::size_t>(i)]);
    } else if (Value* member = json.Find(runtime::KeyOfEntry(item))) {
      MatchSetFields(item.GetReflection()->GetMessage(item, field.map_value().descriptor), *member);
    }
  }
}

// What to send for a single field that is set, and that JSON leaves out for being zero. Null where
// that zero says nothing.
Value SpelledZero(const Message& message, const FieldPlan& field) {
  if (message.GetDescriptor() == ObjectMeta::descriptor()) return nullptr;
  if (field.message != nullptr) {
    return ToValue(message.GetReflection()->GetMessage(message, field.descriptor));
  }
  // A server puts the default in its place, and the field may be the key of a list's item.
  if (runtime::RulesOf(*field.descriptor).has_default_json()) {
    return runtime::DefaultOf(*field.descriptor).value_or(Value());
  }
  if (const google::protobuf::EnumDescriptor* choices = field.descriptor->enum_type()) {
    return choices->FindValueByNumber(0)->name();
  }
  if (field.wire == runtime::WireType::kBytes) return "";
  return field.type == runtime::FieldDescriptor::TYPE_BOOL ? Value(false) : Value(0);
}

// Makes `json` what the caller set of the field, and returns whether that is anything.
bool MatchSetField(const Message& message, const FieldPlan& field, Value& json) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  if (field.shape != FieldPlan::Shape::kSingle) {
    if (!json.is_null()) MatchSetFieldsOfItems(message, field, json);
    return !json.is_null();
  }
  // In proto3, a field that is not `optional` cannot be told from its zero.
  if (!field.descriptor->has_presence()) return !json.is_null();
  if (!reflection.HasField(message, field.descriptor)) return false;
  const bool omits_zero =
      field.json == runtime::FieldRules::OMIT_EMPTY || field.json == runtime::FieldRules::OMIT_ZERO;
  if (json.is_null() && omits_zero) json = SpelledZero(message, field);
  if (json.is_null()) return field.HoldsNull();
  if (field.message == nullptr) return true;
  MatchSetFields(reflection.GetMessage(message, field.descriptor), json);
  return !omits_zero || json != Value::Map();
}

// Of the fields that have no unset state, the JSON form spells out some zeros that nobody set, and
// leaves out others that the caller did. An apply claims exactly what it names.
void MatchSetFields(const Message& message, Value& json) {
  const runtime::MessagePlan& plan = runtime::PlanOf(*message.GetDescriptor());
  if (plan.form != runtime::Form::kObject || !json.is_map()) return;
  for (const FieldPlan& field : plan.fields) {
    if (field.json == runtime::FieldRules::INLINE) {
      MatchSetFields(message.GetReflection()->GetMessage(message, field.descriptor), json);
    } else if (!MatchSetField(message, field, json.Ensure(field.name))) {
      json.mutable_map().Erase(field.name);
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
    MatchSetFields(*object.message(), json);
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

std::string ApplyBody(const Value& fields) {
  const std::string json = ToJson(fields);
  std::string body;
  for (std::string_view rest = json; !rest.empty();) {
    const Utf8Character next = DecodeUtf8(rest);
    if (IsPrintable(next.code)) {
      body += rest.substr(0, next.size);
    } else {
      Append(body, "\\u", absl::Hex(static_cast<std::uint32_t>(next.code), absl::kZeroPad4));
    }
    rest.remove_prefix(next.size);
  }
  return body;
}

}  // namespace keelson::client_internal
