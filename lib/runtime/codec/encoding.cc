// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/encoding.h"

#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/yaml.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/envelope.h"
#include "keelson/runtime/type_check.h"
#include "runtime/codec/claimed_kind.h"
#include "runtime/json/json_to_message.h"
#include "runtime/json/message_to_json.h"
#include "runtime/json/unstructured_json.h"
#include "runtime/objects/json_content.h"
#include "runtime/protobuf/protobuf_format.h"

namespace keelson {
namespace {

absl::StatusOr<Object> FromEnvelope(std::string_view bytes, const Kind& kind) {
  if (kind.prototype == nullptr) {
    return BadRequestError(ToStd(runtime::NoProtobufFormError(kind.gvk).message()));
  }
  KEELSON_ASSIGN_OR_RETURN(const Envelope envelope, OpenEnvelope(bytes));
  Object object = kind.New();
  KEELSON_RETURN_IF_ERROR(runtime::FromProtobuf(envelope.message, *object.mutable_message()));
  return object;
}

// Null is an Unstructured's.
absl::Status CheckTypeOf(const google::protobuf::Message* message) {
  return message == nullptr ? absl::OkStatus() : CheckType(*message->GetDescriptor());
}

}  // namespace

std::string_view MediaType(Format format) {
  if (format == Format::kJson) return "application/json";
  return format == Format::kYaml ? "application/yaml" : "application/vnd.kubernetes.protobuf";
}

absl::StatusOr<std::string> Encode(const Object& object, Format format) {
  KEELSON_RETURN_IF_ERROR(CheckTypeOf(object.message()));
  if (format == Format::kYaml) return ToYaml(ToValue(object));
  if (format == Format::kJson && object.keeps_json()) {
    return runtime::UnstructuredToJson(ToUnstructured(object));
  }
  if (const google::protobuf::Message* message = object.message()) {
    return format == Format::kJson ? runtime::MessageToJson(*message, object.gvk())
                                   : SealEnvelope(object.gvk(), runtime::ToProtobuf(*message));
  }
  if (format == Format::kProtobuf) return runtime::NoProtobufFormError(object.gvk());
  return object.empty() ? "null" : runtime::UnstructuredToJson(object.As<Unstructured>());
}

absl::StatusOr<Object> Decode(std::string_view bytes, Format format, const Kind& kind,
                              DecodeReport* report) {
  KEELSON_RETURN_IF_ERROR(CheckTypeOf(kind.prototype));
  if (format == Format::kProtobuf) return FromEnvelope(bytes, kind);
  if (format == Format::kJson && !kind.is_json() && DetectFormat(bytes) == format) {
    Object object = kind.New();
    KEELSON_RETURN_IF_ERROR(runtime::JsonToMessage(bytes, *object.mutable_message(), report));
    return object;
  }
  const ParseOptions options{.duplicates = report == nullptr ? nullptr : &report->duplicate_fields};
  absl::StatusOr<Value> value =
      format == Format::kJson ? ParseJson(bytes, options) : ParseYaml(bytes, options);
  if (!value.ok()) return BadRequestError(ToStd(value.status().message()));
  if (kind.keeps_json) {
    KEELSON_ASSIGN_OR_RETURN(Object object,
                             runtime::ValueToKeptJson(*std::move(value), kind, report));
    if (format == Format::kJson) runtime::UndoRounding(bytes, object);
    return object;
  }
  if (kind.prototype != nullptr) return FromValue(*value, kind, report);
  return runtime::ValueToUnstructured(*std::move(value), kind.gvk, report);
}

Value ToValue(const Object& object) {
  if (object.keeps_json()) return runtime::UnstructuredToValue(ToUnstructured(object));
  if (object.message() != nullptr) return runtime::MessageToValue(*object.message(), object.gvk());
  return object.empty() ? Value() : runtime::UnstructuredToValue(object.As<Unstructured>());
}

Value ToValue(const google::protobuf::Message& message) {
  return runtime::MessageToValue(message, runtime::PlanOf(*message.GetDescriptor()).gvk);
}

Value ValueAsServed(const Object& object) {
  if (!runtime::IsMessageAlone(object)) return ToValue(object);
  absl::StatusOr<Value> served = ParseJson(
      runtime::MessageToJson(*object.message(), object.gvk(), runtime::Embedded::kWithKind));
  return served.ok() ? *std::move(served) : ToValue(object);
}

absl::StatusOr<Object> FromValue(const Value& value, const Kind& kind, DecodeReport* report) {
  if (kind.prototype == nullptr) return runtime::ValueToUnstructured(value, kind.gvk, report);
  if (kind.keeps_json) return runtime::ValueToKeptJson(value, kind, report);
  KEELSON_RETURN_IF_ERROR(runtime::ClaimedKind(value).status());
  Object object = kind.New();
  KEELSON_RETURN_IF_ERROR(FromValue(value, *object.mutable_message(), report));
  return object;
}

absl::Status FromValue(const Value& value, google::protobuf::Message& message,
                       DecodeReport* report) {
  KEELSON_RETURN_IF_ERROR(CheckTypeOf(&message));
  return runtime::ValueToMessage(value, message, report);
}

std::string ToJson(const google::protobuf::Message& message) {
  return runtime::MessageToJson(message, runtime::PlanOf(*message.GetDescriptor()).gvk);
}

}  // namespace keelson
