// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "base/strings.h"
#include "keelson/runtime/schema.h"
#include "runtime/types/annotations.h"
#include "runtime/types/limits.h"
#include "runtime/types/name_formats.h"
#include "runtime/types/plan.h"

namespace keelson {
namespace runtime {
namespace {

constexpr std::string_view kDecimalPattern = R"(([0-9]+(\.[0-9]*)?|\.[0-9]+))";

void AddUnique(Value& node, std::string_view keyword, Value item) {
  Value::Array& items = node.Ensure(keyword).mutable_array();
  if (std::ranges::find(items, item) == items.end()) items.push_back(std::move(item));
}

// That of a field replaces that of its message.
void AddDescription(std::string_view text, Value& node) {
  if (!text.empty()) node.Ensure("description") = text;
}

// The bounds keep out an object that the message could not hold.
Value DescribeScalar(const Schema& schema, const FieldPlan& field) {
  using Field = google::protobuf::FieldDescriptor;
  static constexpr std::string_view kTypes[] = {"",        "object", "array",  "string",
                                                "integer", "number", "boolean"};
  Value node = Value::Map{{"type", kTypes[static_cast<int>(schema.type)]}};
  if (!schema.format.empty()) node.Ensure("format") = schema.format;
  const Field::CppType type = field.descriptor->cpp_type();
  if (type == Field::CPPTYPE_UINT32 || type == Field::CPPTYPE_UINT64) node.Ensure("minimum") = 0;
  if (type == Field::CPPTYPE_UINT32) node.Ensure("maximum") = UINT32_MAX;
  if (type == Field::CPPTYPE_INT32) {
    node.Ensure("minimum") = INT32_MIN;
    node.Ensure("maximum") = INT32_MAX;
  }
  return node;
}

Value IntOrStringNode() {
  return Value::Map{
      {"x-kubernetes-int-or-string", true},
      {"anyOf", Value::Array{Value::Map{{"type", "integer"}}, Value::Map{{"type", "string"}}}}};
}

Value DurationNode(std::string_view units) {
  return Value::Map{{"type", "string"},
                    {"pattern", Cat("^[-+]?(0|(", kDecimalPattern, "(", units, "))+)$")}};
}

Value Unpruned(Value node) {
  node.Ensure("x-kubernetes-preserve-unknown-fields") = true;
  return node;
}

// A property's name as CEL spells it.
std::string CelName(const std::string& name) {
  static constexpr std::string_view kReserved[] = {
      "true",     "false",   "null",      "in",       "as",  "break",  "const",
      "continue", "else",    "for",       "function", "if",  "import", "let",
      "loop",     "package", "namespace", "return",   "var", "void",   "while"};
  if (std::ranges::count(kReserved, name) > 0) return Cat("__", name, "__");
  return absl::StrReplaceAll(
      name, {{"__", "__underscores__"}, {".", "__dot__"}, {"-", "__dash__"}, {"/", "__slash__"}});
}

// A field's own rule runs only when it is there both before and after.
void AddImmutability(const std::string& name, Value& node, Value& parent) {
  constexpr std::string_view kRules = "x-kubernetes-validations";
  if (node.Find("type") == nullptr && node.Find("anyOf") == nullptr) return;  // CEL cannot see it.
  AddUnique(node, kRules,
            Value::Map{{"rule", "self == oldSelf"}, {"message", "field is immutable"}});
  const std::string cel = CelName(name);
  AddUnique(parent, kRules,
            Value::Map{{"rule", Cat("has(self.", cel, ") == has(oldSelf.", cel, ")")},
                       {"message", Cat(name, " is immutable")}});
}

// At most one member of each oneof may be there.
void AddOneofs(const MessagePlan& plan, Value& object) {
  std::map<std::string, Value::Array> oneofs;
  for (const auto& [name, property] : SchemaOf(*plan.descriptor).properties) {
    const FieldPlan* field = plan.members.at(name).field;
    if (field == nullptr || field->oneof == nullptr) continue;
    oneofs[std::string(field->oneof->full_name())].emplace_back(
        Value::Map{{"required", Value::Array{name}}});
  }
  for (auto& [name, cases] : oneofs) {
    Value none = Value::Map{{"not", Value::Map{{"anyOf", cases}}}};
    cases.push_back(std::move(none));
    AddUnique(object, "allOf", Value::Map{{"oneOf", std::move(cases)}});
  }
}

// Those of an inline message are about the object that has its fields.
void AddMessageRules(const MessagePlan& plan, Value& node) {
  AddCelRules(plan.descriptor->options().GetExtension(api::type).rules(), node);
  for (const FieldPlan& field : plan.fields) {
    if (field.json != FieldRules::INLINE) continue;
    AddMessageRules(*field.message, node);
    AddCelRules(field.descriptor->options().GetExtension(api::check).rules(), node);
  }
}

// Walks a message's plan and its Schema side by side.
class StructuralSchemaWriter {
 public:
  Value DescribeObject(const MessagePlan& plan) {
    const Schema& schema = SchemaOf(*plan.descriptor);
    Value object = Value::Map{{"type", "object"}};
    AddDescription(CommentOf(*plan.descriptor), object);
    if (schema.atomic) object.Ensure("x-kubernetes-map-type") = "atomic";
    if (std::ranges::count(open_, &plan) > 0) return Unpruned(std::move(object));
    open_.push_back(&plan);
    for (const auto& [name, property] : schema.properties) {
      const FieldPlan* field = plan.members.at(name).field;
      if (field == nullptr) {
        object.Ensure("properties").Ensure(name) = Value::Map{{"type", "string"}};
      } else if (open_.size() == 1 && field->descriptor == plan.metadata) {
        object.Ensure("properties").Ensure(name) = Value::Map{{"type", "object"}};
      } else {
        AddProperty(*field, property, object);
        AddDescription(CommentOf(*field->descriptor), object.Ensure("properties").Ensure(name));
      }
    }
    open_.pop_back();
    AddOneofs(plan, object);
    AddMessageRules(plan, object);
    return object;
  }

 private:
  void AddProperty(const FieldPlan& field, const Schema::Property& property, Value& parent) {
    const api::Check& check = field.descriptor->options().GetExtension(api::check);
    Value node = DescribeField(field, *property.schema);
    if (check.has_format()) AddNameFormat(check.format(), field, collections_ > 0, node);
    AddLimits(check, field, node);
    AddCelRules(check.rules(), node);
    Value& element = ElementNode(field, node);
    AddBounds(check, element);
    AddCelRules(check.item_rules(), element);
    // A built-in field gets its default when the object that it is a template of is made.
    const Value fallback = DefaultOf(*field.descriptor).value_or(Value());
    const bool deferred = !fallback.is_null() && IsBuiltIn(*field.descriptor->file());
    const bool required = (property.required || check.present()) && !deferred;
    if (!property.one_of.empty() && element["type"] == Value("string")) {
      for (const std::string& choice : property.one_of) AddUnique(element, "enum", choice);
      // Such a field is sent empty when it is not set.
      if (field.json == FieldRules::ALWAYS && !required &&
          field.type == FieldDescriptor::TYPE_STRING) {
        AddUnique(element, "enum", "");
      }
    }

    if (required) AddUnique(parent, "required", field.name);
    if (check.present() && !deferred) {
      if (field.shape == FieldPlan::Shape::kList) RaiseLimit(node, "minItems", 1);
      if (field.shape == FieldPlan::Shape::kMap) RaiseLimit(node, "minProperties", 1);
      if (node["type"] == Value("string")) RaiseLimit(node, "minLength", 1);
    }
    if (!fallback.is_null() && !deferred) node.Ensure("default") = fallback;
    if (field.json == FieldRules::NULLABLE) node.Ensure("nullable") = true;
    if (property.atomic && node["type"] == Value("object")) {
      node.Ensure("x-kubernetes-map-type") = *property.atomic ? "atomic" : "granular";
    }
    if (check.immutable() && collections_ == 0) AddImmutability(field.name, node, parent);
    parent.Ensure("properties").Ensure(field.name) = std::move(node);
  }

  Value DescribeField(const FieldPlan& field, const Schema& schema) {
    if (field.shape == FieldPlan::Shape::kSingle) return DescribeElement(field, schema);
    ++collections_;
    Value node = field.shape == FieldPlan::Shape::kList
                     ? DescribeList(field, schema, DescribeElement(field, *schema.items))
                     : Value::Map{{"type", "object"},
                                  {"additionalProperties",
                                   DescribeElement(field.map_value(), *schema.additional)}};
    --collections_;
    return node;
  }

  static Value DescribeList(const FieldPlan& field, const Schema& schema, Value item) {
    Value list = Value::Map{{"type", "array"}, {"x-kubernetes-list-type", "atomic"}};
    const auto is_described = [&](const std::string& key) {
      return item["properties"].Find(key) != nullptr;
    };
    if (schema.list_type == Schema::ListType::kSet) {
      list.Ensure("x-kubernetes-list-type") = "set";
      item.mutable_map().Erase("nullable");
      if (item["type"] == Value("object")) item.Ensure("x-kubernetes-map-type") = "atomic";
    } else if (schema.list_type == Schema::ListType::kMap &&
               std::ranges::all_of(schema.list_map_keys, is_described)) {
      list.Ensure("x-kubernetes-list-type") = "map";
      for (const std::string& key : schema.list_map_keys) {
        AddUnique(list, "x-kubernetes-list-map-keys", key);
        // A server insists that every item has its keys.
        Value& described = item.Ensure("properties").Ensure(key);
        described.mutable_map().Erase("nullable");
        const FieldPlan& key_field = *field.message->members.at(key).field;
        const Value fallback = DefaultOf(*key_field.descriptor).value_or(Value());
        if (fallback.is_null()) {
          AddUnique(item, "required", key);
        } else {
          described.Ensure("default") = fallback;
        }
      }
    }
    list.Ensure("items") = std::move(item);
    return list;
  }

  Value DescribeElement(const FieldPlan& field, const Schema& schema) {
    if (field.message == nullptr) return DescribeScalar(schema, field);
    if (field.message->form == Form::kObject) return DescribeObject(*field.message);
    Value node = DescribeForm(field, schema);
    AddMessageRules(*field.message, node);
    return node;
  }

  Value DescribeForm(const FieldPlan& field, const Schema& schema) {
    Value node;
    switch (field.message->form) {
      case Form::kList:
        switch (field.message->descriptor->well_known_type()) {
          case Descriptor::WELLKNOWNTYPE_STRUCT:
            return Unpruned(Value::Map{{"type", "object"}});
          case Descriptor::WELLKNOWNTYPE_LISTVALUE:
            return Unpruned(DescribeField(field.message->fields.front(), schema));
          default:
            return DescribeField(field.message->fields.front(), schema);
        }
      case Form::kTime:
      case Form::kMicroTime:
        return DescribeScalar(schema, field);
      // A cluster may hold these three as objects, which it would empty as it read them.
      case Form::kTimestamp:
        return Unpruned(DescribeScalar(schema, field));
      case Form::kWrapper:
        return Unpruned(DescribeScalar(schema, field.message->fields.front()));
      case Form::kSeconds:
        return Unpruned(DurationNode("ns|us|ms|s|m|h"));
      case Form::kValue:
        return Unpruned(Value::Map{{"nullable", true}});
      case Form::kDuration:
        return DurationNode("ns|us|µs|ms|s|m|h");
      case Form::kQuantity:
        node = IntOrStringNode();
        node.Ensure("pattern") =
            Cat("^[-+]?", kDecimalPattern, "([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$");
        return node;
      case Form::kIntOrString:
        node = IntOrStringNode();
        node.Ensure("minimum") = INT32_MIN;
        node.Ensure("maximum") = INT32_MAX;
        return node;
      default:
        return Unpruned(Value::Map());
    }
  }

  std::vector<const MessagePlan*> open_;  // The messages being described, outermost first.
  int collections_ = 0;                   // The lists and maps among them.
};

}  // namespace
}  // namespace runtime

Value StructuralSchemaOf(const google::protobuf::Descriptor& kind) {
  Value root = runtime::StructuralSchemaWriter().DescribeObject(runtime::PlanOf(kind));
  runtime::AddCelRules(kind.options().GetExtension(api::kind).rules(), root);
  return root;
}

}  // namespace keelson
