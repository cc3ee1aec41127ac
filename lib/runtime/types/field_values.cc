// SPDX-License-Identifier: Apache-2.0
#include "runtime/types/field_values.h"

#include <algorithm>
#include <string>

namespace keelson::runtime {
namespace {

using google::protobuf::Reflection;

// Calls `use` with the members of Reflection that get, set, get an item of and add to such a field.
template <typename Use>
auto WithAccessors(const FieldDescriptor& field, const Use& use) {
  using R = Reflection;
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return use(&R::GetInt32, &R::SetInt32, &R::GetRepeatedInt32, &R::AddInt32);
    case FieldDescriptor::CPPTYPE_INT64:
      return use(&R::GetInt64, &R::SetInt64, &R::GetRepeatedInt64, &R::AddInt64);
    case FieldDescriptor::CPPTYPE_UINT32:
      return use(&R::GetUInt32, &R::SetUInt32, &R::GetRepeatedUInt32, &R::AddUInt32);
    case FieldDescriptor::CPPTYPE_UINT64:
      return use(&R::GetUInt64, &R::SetUInt64, &R::GetRepeatedUInt64, &R::AddUInt64);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return use(&R::GetDouble, &R::SetDouble, &R::GetRepeatedDouble, &R::AddDouble);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return use(&R::GetFloat, &R::SetFloat, &R::GetRepeatedFloat, &R::AddFloat);
    case FieldDescriptor::CPPTYPE_BOOL:
      return use(&R::GetBool, &R::SetBool, &R::GetRepeatedBool, &R::AddBool);
    case FieldDescriptor::CPPTYPE_ENUM:
      return use(&R::GetEnumValue, &R::SetEnumValue, &R::GetRepeatedEnumValue, &R::AddEnumValue);
    default:
      // A new protobuf has several of these.
      using Put = void (R::*)(Message*, const FieldDescriptor*, std::string) const;
      return use(&R::GetString, static_cast<Put>(&R::SetString), &R::GetRepeatedString,
                 static_cast<Put>(&R::AddString));
  }
}

}  // namespace

bool HasContent(const Message& message, const FieldPlan& field) {
  const Reflection& reflection = *message.GetReflection();
  const FieldDescriptor* descriptor = field.descriptor;
  if (descriptor->is_repeated()) return reflection.FieldSize(message, descriptor) > 0;
  if (!reflection.HasField(message, descriptor)) return false;
  if (!field.plain) return true;
  if (field.message == nullptr) {
    return WithAccessors(*descriptor, [&](auto get, auto...) {
      const auto value = (reflection.*get)(message, descriptor);
      return value != decltype(value){};
    });
  }
  const Message& held = reflection.GetMessage(message, descriptor);
  // The epoch is a time, though all its fields are zero.
  if (field.message->form != Form::kObject) return held.ByteSizeLong() > 0;
  return std::ranges::any_of(field.message->fields,
                             [&](const FieldPlan& inner) { return HasContent(held, inner); });
}

void CopyScalars(const Message& from, const FieldDescriptor* source, Message& to,
                 const FieldDescriptor* target) {
  const Reflection& in = *from.GetReflection();
  const Reflection& out = *to.GetReflection();
  WithAccessors(*source, [&](auto get, auto set, auto get_item, auto add) {
    if (!source->is_repeated()) return (out.*set)(&to, target, (in.*get)(from, source));
    for (int i = 0; i < in.FieldSize(from, source); ++i) {
      (out.*add)(&to, target, (in.*get_item)(from, source, i));
    }
  });
}

FieldPath PathOfField(const FieldPath& parent, const FieldPlan& field) {
  return field.json == FieldRules::INLINE ? parent : parent / field.name;
}

std::string KeyOfEntry(const Message& entry) {
  return entry.GetReflection()->GetString(entry, entry.GetDescriptor()->map_key());
}

void VisitMessages(const Message& message, const FieldPlan& field, const FieldPath& path,
                   const std::function<void(const Message&, const FieldPath&)>& visit) {
  const Reflection& reflection = *message.GetReflection();
  if (field.shape == FieldPlan::Shape::kSingle) {
    return visit(reflection.GetMessage(message, field.descriptor), path);
  }
  for (int i = 0; i < reflection.FieldSize(message, field.descriptor); ++i) {
    const Message& item = reflection.GetRepeatedMessage(message, field.descriptor, i);
    if (field.shape == FieldPlan::Shape::kList) {
      visit(item, path / i);
    } else {
      visit(item.GetReflection()->GetMessage(item, field.map_value().descriptor),
            path.Key(KeyOfEntry(item)));
    }
  }
}

}  // namespace keelson::runtime
