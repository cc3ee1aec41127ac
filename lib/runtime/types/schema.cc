// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/schema.h"

#include <forward_list>
#include <utility>

#include "runtime/types/annotations.h"
#include "runtime/types/descriptor_memo.h"
#include "runtime/types/plan.h"

namespace keelson {
namespace runtime {
namespace {

struct MessageSchema {
  Schema schema;
  // The schemas of its scalars, lists and maps.
  std::forward_list<Schema> parts;
};

Schema ScalarSchema(const FieldDescriptor& field) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return {.type = Schema::Type::kBoolean};
    case FieldDescriptor::CPPTYPE_INT32:
      return {.type = Schema::Type::kInteger, .format = "int32"};
    case FieldDescriptor::CPPTYPE_INT64:
    case FieldDescriptor::CPPTYPE_UINT32:
    case FieldDescriptor::CPPTYPE_UINT64:
      return {.type = Schema::Type::kInteger, .format = "int64"};
    case FieldDescriptor::CPPTYPE_FLOAT:
      return {.type = Schema::Type::kNumber, .format = "float"};
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return {.type = Schema::Type::kNumber, .format = "double"};
    default:
      return {.type = Schema::Type::kString,
              .format = field.type() == FieldDescriptor::TYPE_BYTES ? "byte" : ""};
  }
}

Schema::ListType ListTypeOf(const FieldRules& rules) {
  if (rules.has_list_type()) {
    if (rules.list_type() == FieldRules::ATOMIC) return Schema::ListType::kAtomic;
    return rules.list_type() == FieldRules::SET ? Schema::ListType::kSet : Schema::ListType::kMap;
  }
  if (!rules.list_map_keys().empty()) return Schema::ListType::kMap;
  if (rules.patch_strategy().find("merge") == std::string::npos) return Schema::ListType::kAtomic;
  return rules.has_patch_merge_key() ? Schema::ListType::kMap : Schema::ListType::kSet;
}

class SchemaBuilder {
 public:
  explicit SchemaBuilder(DescriptorMemo<MessageSchema>& memo) : memo_(memo) {}

  const Schema* OfMessage(const MessagePlan& plan) {
    const auto [owner, fresh] = memo_.Start(*plan.descriptor);
    if (fresh) {
      Describe(plan, owner);
      // Protobuf's own types are plain JSON, to be described in place and merged as such.
      if (plan.descriptor->well_known_type() == Descriptor::WELLKNOWNTYPE_UNSPECIFIED) {
        owner.schema.name = plan.descriptor->full_name();
      }
      owner.schema.atomic = plan.descriptor->options().GetExtension(api::type).atomic();
    }
    return &owner.schema;
  }

 private:
  void Describe(const MessagePlan& plan, MessageSchema& owner) {
    switch (plan.form) {
      case Form::kObject:
        owner.schema.type = Schema::Type::kObject;
        for (const auto& [name, member] : plan.members) {
          owner.schema.properties.emplace(name, PropertyOf(member.field, owner));
        }
        break;
      case Form::kTime:
      case Form::kMicroTime:
      case Form::kTimestamp:
        owner.schema = {.type = Schema::Type::kString, .format = "date-time"};
        break;
      case Form::kDuration:
      case Form::kSeconds:
        owner.schema.type = Schema::Type::kString;
        break;
      case Form::kQuantity:
        owner.schema.format = "quantity";
        break;
      case Form::kIntOrString:
        owner.schema.format = "int-or-string";
        break;
      case Form::kWrapper:
      case Form::kList:
        owner.schema = *OfField(plan.fields.front(), owner);
        break;
      case Form::kRawJson:
      case Form::kUnion:
      case Form::kValue:
        break;
    }
  }

  Schema::Property PropertyOf(const FieldPlan* field, MessageSchema& owner) {
    if (field == nullptr) return {.schema = Keep({.type = Schema::Type::kString}, owner)};
    const FieldRules& rules = RulesOf(*field->descriptor);
    Schema::Property property{.schema = OfField(*field, owner),
                              .required = rules.required() || field->descriptor->is_required(),
                              .one_of = {rules.one_of().begin(), rules.one_of().end()},
                              .patch_strategy = rules.patch_strategy(),
                              .patch_merge_key = JsonNameOfKey(*field, rules.patch_merge_key())};
    if (rules.has_default_json() || field->descriptor->has_default_value()) {
      Value value = DefaultOf(*field->descriptor).value_or(Value());
      if (!value.is_null()) property.default_value = std::move(value);
    }
    if (rules.has_map_type()) property.atomic = rules.map_type() == FieldRules::WHOLE;
    const google::protobuf::EnumDescriptor* choices = field->element().descriptor->enum_type();
    if (choices != nullptr && property.one_of.empty()) {
      for (int i = 0; i < choices->value_count(); ++i) {
        property.one_of.emplace_back(choices->value(i)->name());
      }
    }
    return property;
  }

  const Schema* OfField(const FieldPlan& field, MessageSchema& owner) {
    if (field.shape == FieldPlan::Shape::kSingle) return OfElement(field, owner);
    const FieldRules& rules = RulesOf(*field.descriptor);
    if (field.shape == FieldPlan::Shape::kMap) {
      return Keep({.type = Schema::Type::kObject,
                   .additional = OfElement(field.map_value(), owner),
                   .atomic = rules.map_type() == FieldRules::WHOLE},
                  owner);
    }
    Schema list{.type = Schema::Type::kArray,
                .items = OfElement(field, owner),
                .list_type = ListTypeOf(rules),
                .list_map_keys = {rules.list_map_keys().begin(), rules.list_map_keys().end()}};
    if (list.list_type == Schema::ListType::kMap && list.list_map_keys.empty()) {
      list.list_map_keys.push_back(rules.patch_merge_key());
    }
    for (std::string& key : list.list_map_keys) key = JsonNameOfKey(field, key);
    return Keep(std::move(list), owner);
  }

  const Schema* OfElement(const FieldPlan& field, MessageSchema& owner) {
    if (field.message != nullptr) return OfMessage(*field.message);
    return Keep(ScalarSchema(*field.descriptor), owner);
  }

  static const Schema* Keep(Schema part, MessageSchema& owner) {
    return &owner.parts.emplace_front(std::move(part));
  }

  DescriptorMemo<MessageSchema>& memo_;
};

}  // namespace
}  // namespace runtime

const Schema& SchemaOf(const google::protobuf::Descriptor& descriptor) {
  static auto* const kSchemas = new runtime::DescriptorMemo<runtime::MessageSchema>;
  const auto build = [&](auto& memo) {
    runtime::SchemaBuilder(memo).OfMessage(runtime::PlanOf(descriptor));
  };
  return kSchemas->Get(descriptor, build).schema;
}

}  // namespace keelson
