// SPDX-License-Identifier: Apache-2.0
#include "runtime/types/annotations.h"

#include <charconv>
#include <cmath>
#include <initializer_list>

#include "absl/strings/escaping.h"
#include "base/json_stream.h"
#include "base/strings.h"
#include "keelson/base/json.h"

namespace keelson::runtime {
namespace {

// Whether the message has just these fields, numbered from 1.
bool HasLayout(const Descriptor& message, std::initializer_list<FieldDescriptor::Type> types) {
  if (message.field_count() != std::ssize(types)) return false;
  int index = 0;
  for (const FieldDescriptor::Type type : types) {
    const FieldDescriptor& field = *message.field(index++);
    if (field.number() != index || field.type() != type || field.is_repeated()) return false;
  }
  return true;
}

Form WellKnownForm(const Descriptor& message) {
  switch (message.well_known_type()) {
    case Descriptor::WELLKNOWNTYPE_UNSPECIFIED:
    case Descriptor::WELLKNOWNTYPE_ANY:
    case Descriptor::WELLKNOWNTYPE_FIELDMASK:
      return Form::kObject;
    case Descriptor::WELLKNOWNTYPE_TIMESTAMP:
      return Form::kTimestamp;
    case Descriptor::WELLKNOWNTYPE_DURATION:
      return Form::kSeconds;
    case Descriptor::WELLKNOWNTYPE_STRUCT:
    case Descriptor::WELLKNOWNTYPE_LISTVALUE:
      return Form::kList;
    case Descriptor::WELLKNOWNTYPE_VALUE:
      return Form::kValue;
    default:
      return Form::kWrapper;
  }
}

template <typename Number>
absl::StatusOr<Value> NumberDefault(Number number) {
  if (!std::isfinite(static_cast<double>(number))) {
    return absl::InvalidArgumentError("JSON has no such number");
  }
  char text[32];
  return ParseJsonNumber({text, std::to_chars(text, text + sizeof text, number).ptr});
}

}  // namespace

bool IsBuiltIn(const google::protobuf::FileDescriptor& file) {
  return file.name().starts_with("keelson/");
}

std::optional<Form> FormOf(const Descriptor& message) {
  using Field = FieldDescriptor;
  using Declared = api::TypeOptions;
  const auto given = [](bool fits, Form form) { return fits ? std::optional(form) : std::nullopt; };
  const Field* only = message.field_count() == 1 ? message.field(0) : nullptr;
  switch (message.options().GetExtension(api::type).form()) {
    case Declared::TIME:
      return given(HasLayout(message, {Field::TYPE_INT64, Field::TYPE_INT32}), Form::kTime);
    case Declared::MICRO_TIME:
      return given(HasLayout(message, {Field::TYPE_INT64, Field::TYPE_INT32}), Form::kMicroTime);
    case Declared::DURATION:
      return given(HasLayout(message, {Field::TYPE_INT64}), Form::kDuration);
    case Declared::QUANTITY:
      return given(HasLayout(message, {Field::TYPE_STRING}), Form::kQuantity);
    case Declared::INT_OR_STRING:
      return given(HasLayout(message, {Field::TYPE_INT64, Field::TYPE_INT32, Field::TYPE_STRING}),
                   Form::kIntOrString);
    case Declared::RAW_JSON:
      return given(
          only != nullptr && !only->is_repeated() && only->cpp_type() == Field::CPPTYPE_STRING,
          Form::kRawJson);
    case Declared::LIST:
      return given(only != nullptr && only->is_repeated() && HasJsonForm(*only), Form::kList);
    case Declared::UNION:
      return given(message.field_count() > 0 && HasJsonForm(*message.field(0)), Form::kUnion);
    default:
      return WellKnownForm(message);
  }
}

absl::StatusOr<Value> DefaultOf(const FieldDescriptor& field) {
  if (RulesOf(field).has_default_json()) return ParseJson(RulesOf(field).default_json());
  if (field.options().HasExtension(api::fallback)) {
    return ParseJson(field.options().GetExtension(api::fallback));
  }
  return ProtobufDefaultOf(field);
}

absl::StatusOr<Value> ProtobufDefaultOf(const FieldDescriptor& field) {
  if (!field.has_default_value() || field.real_containing_oneof() != nullptr) return Value();
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return NumberDefault(field.default_value_int32());
    case FieldDescriptor::CPPTYPE_INT64:
      return NumberDefault(field.default_value_int64());
    case FieldDescriptor::CPPTYPE_UINT32:
      return NumberDefault(field.default_value_uint32());
    case FieldDescriptor::CPPTYPE_UINT64:
      return NumberDefault(field.default_value_uint64());
    case FieldDescriptor::CPPTYPE_FLOAT:
      return NumberDefault(field.default_value_float());
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return NumberDefault(field.default_value_double());
    case FieldDescriptor::CPPTYPE_BOOL:
      return Value(field.default_value_bool());
    case FieldDescriptor::CPPTYPE_ENUM:
      return Value(field.default_value_enum()->name());
    default:
      return Value(field.type() == FieldDescriptor::TYPE_BYTES
                       ? absl::Base64Escape(field.default_value_string())
                       : std::string(field.default_value_string()));
  }
}

std::string JsonNameOfKey(const FieldPlan& list, const std::string& key) {
  if (list.message == nullptr || list.message->members.contains(key)) return key;
  for (const auto& [name, member] : list.message->members) {
    if (member.field != nullptr && member.field->descriptor->name() == key) {
      return std::string(name);
    }
  }
  return key;
}

}  // namespace keelson::runtime
