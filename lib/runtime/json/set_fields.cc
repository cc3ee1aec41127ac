// SPDX-License-Identifier: Apache-2.0
#include <cstddef>

#include "keelson/runtime/encoding.h"
#include "runtime/json/kept_json.h"
#include "runtime/types/annotations.h"
#include "runtime/types/field_values.h"
#include "runtime/types/plan.h"

namespace keelson {
namespace runtime {
namespace {

void MatchSetFields(const Message& message, Value& json);

void MatchSetFieldsOfItems(const Message& message, const FieldPlan& field, Value& json) {
  if (field.element().message == nullptr) return;
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  for (int i = 0; i < reflection.FieldSize(message, field.descriptor); ++i) {
    const Message& item = reflection.GetRepeatedMessage(message, field.descriptor, i);
    if (field.shape == FieldPlan::Shape::kList) {
      MatchSetFields(item, json.mutable_array()[static_cast<std::size_t>(i)]);
    } else if (Value* member = json.Find(KeyOfEntry(item))) {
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
  if (RulesOf(*field.descriptor).has_default_json()) {
    return DefaultOf(*field.descriptor).value_or(Value());
  }
  if (const google::protobuf::EnumDescriptor* choices = field.descriptor->enum_type()) {
    return choices->FindValueByNumber(0)->name();
  }
  if (field.wire == WireType::kBytes) return "";
  return field.type == FieldDescriptor::TYPE_BOOL ? Value(false) : Value(0);
}

// Makes `json` what the caller set of the field, and returns whether that is anything.
bool MatchSetField(const Message& message, const FieldPlan& field, Value& json) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  if (field.shape != FieldPlan::Shape::kSingle) {
    if (reflection.FieldSize(message, field.descriptor) == 0 &&
        RulesOf(*field.descriptor).required()) {
      return false;
    }
    if (!json.is_null()) MatchSetFieldsOfItems(message, field, json);
    return !json.is_null();
  }
  // In proto3, a field that is not `optional` cannot be told from its zero.
  if (!field.descriptor->has_presence()) return !json.is_null();
  if (!reflection.HasField(message, field.descriptor)) return false;
  const bool omits_zero =
      field.json == FieldRules::OMIT_EMPTY || field.json == FieldRules::OMIT_ZERO;
  if (json.is_null() && omits_zero) json = SpelledZero(message, field);
  if (json.is_null()) return field.HoldsNull();
  if (field.message == nullptr) return true;
  MatchSetFields(reflection.GetMessage(message, field.descriptor), json);
  return !omits_zero || json != Value::Map();
}

// Of the fields that have no unset state, the JSON form spells out some zeros that nobody set, and
// leaves out others that the caller did.
void MatchSetFields(const Message& message, Value& json) {
  const MessagePlan& plan = PlanOf(*message.GetDescriptor());
  if (plan.form != Form::kObject || !json.is_map()) return;
  for (const FieldPlan& field : plan.fields) {
    if (field.json == FieldRules::INLINE) {
      MatchSetFields(message.GetReflection()->GetMessage(message, field.descriptor), json);
      continue;
    }
    const bool as_read = HasKeptMember(message, field.name) && json.Find(field.name) != nullptr;
    if (!MatchSetField(message, field, json.Ensure(field.name)) && !as_read) {
      json.mutable_map().Erase(field.name);
    }
  }
}

}  // namespace
}  // namespace runtime

Value ValueAsSet(const Object& object) {
  Value json = ToValue(object);
  if (object.message() != nullptr) runtime::MatchSetFields(*object.message(), json);
  return json;
}

Value ValueAsSet(const google::protobuf::Message& message) {
  Value json = ToValue(message);
  runtime::MatchSetFields(message, json);
  return json;
}

}  // namespace keelson
