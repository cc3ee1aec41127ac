// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/custom_schema.h"

#include <deque>

#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "runtime/structural/pattern.h"

namespace keelson::structural {
namespace {

constexpr std::size_t kMaxShownChoices = 64;

Schema::Type TypeNamed(std::string_view name) {
  if (name == "object") return Schema::Type::kObject;
  if (name == "array") return Schema::Type::kArray;
  if (name == "string") return Schema::Type::kString;
  if (name == "integer") return Schema::Type::kInteger;
  if (name == "number") return Schema::Type::kNumber;
  return name == "boolean" ? Schema::Type::kBoolean : Schema::Type::kAny;
}

Schema::ListType ListTypeNamed(std::string_view name) {
  if (name == "set") return Schema::ListType::kSet;
  return name == "map" ? Schema::ListType::kMap : Schema::ListType::kAtomic;
}

std::vector<std::string> StringsIn(const Value& list) {
  std::vector<std::string> strings;
  for (const Value& item : list.as_array()) strings.push_back(item.as_string());
  return strings;
}

CustomSchema::Count CountBetween(const Value& min, const Value& max) {
  CustomSchema::Count count{.min = min.as_int()};
  if (max.is_int()) count.max = max.as_int();
  return count;
}

std::optional<CustomSchema::Bound> BoundAt(const Value& limit, const Value& exclusive) {
  if (!limit.is_number()) return std::nullopt;
  return CustomSchema::Bound{limit.as_double(), exclusive.as_bool()};
}

void ReadShape(const Value& source, CustomSchema& node) {
  node.type = TypeNamed(source["type"].as_string());
  node.int_or_string = source["x-kubernetes-int-or-string"].as_bool();
  node.nullable = source["nullable"].as_bool();
  node.preserve_unknown = source["x-kubernetes-preserve-unknown-fields"].as_bool();
  node.embedded_resource = source["x-kubernetes-embedded-resource"].as_bool();
  node.atomic = source["x-kubernetes-map-type"].as_string() == "atomic";
  node.list_type = ListTypeNamed(source["x-kubernetes-list-type"].as_string());
  node.list_map_keys = StringsIn(source["x-kubernetes-list-map-keys"]);
  if (const Value& other = source["additionalProperties"]; other.is_bool()) {
    node.allows_additional = other.as_bool();
  }
  if (const Value& fallback = source["default"]; !fallback.is_null()) {
    node.default_value = fallback;
    node.default_size = ToJson(fallback).size();
  }
}

void ReadConstraints(const Value& source, CustomSchema& node) {
  node.required = StringsIn(source["required"]);
  node.property_count = CountBetween(source["minProperties"], source["maxProperties"]);
  node.item_count = CountBetween(source["minItems"], source["maxItems"]);
  node.length = CountBetween(source["minLength"], source["maxLength"]);
  node.format = source["format"].as_string();
  node.format_check = FindFormat(node.format);
  node.minimum = BoundAt(source["minimum"], source["exclusiveMinimum"]);
  node.maximum = BoundAt(source["maximum"], source["exclusiveMaximum"]);
  if (source["multipleOf"].is_number()) node.multiple_of = source["multipleOf"].as_double();
  for (const Value& choice : source["enum"].as_array()) {
    std::string json = ToJson(choice);
    if (node.shown_choices.size() < kMaxShownChoices) {
      node.shown_choices.push_back(Abbreviate(choice.is_string() ? choice.as_string() : json));
    }
    node.choices.insert(std::move(json));
  }
}

absl::Status CompileChildren(const Value& source, Patterns& patterns, CustomSchema& node) {
  for (const auto& [name, property] : source["properties"].as_map()) {
    KEELSON_ASSIGN_OR_RETURN(auto child, CustomSchema::Compile(property, patterns));
    if (child->default_value) node.defaulted_properties.emplace_back(name, child.get());
    node.properties.emplace(name, std::move(child));
  }
  for (const auto& [key, child] :
       {std::pair("additionalProperties", &node.additional), std::pair("items", &node.items),
        std::pair("not", &node.none_of)}) {
    if (!source[key].is_map()) continue;
    KEELSON_ASSIGN_OR_RETURN(*child, CustomSchema::Compile(source[key], patterns));
  }
  for (const auto& [key, branches] :
       {std::pair("allOf", &node.all_of), std::pair("anyOf", &node.any_of),
        std::pair("oneOf", &node.one_of)}) {
    for (const Value& branch : source[key].as_array()) {
      KEELSON_ASSIGN_OR_RETURN(branches->emplace_back(), CustomSchema::Compile(branch, patterns));
    }
  }
  return absl::OkStatus();
}

// Owns the nodes of a merge schema.
class MergeGraph {
 public:
  const Schema* Add(const CustomSchema& node, bool is_resource) {
    Schema& schema = nodes_.emplace_back(Schema{.type = node.type,
                                                .atomic = node.atomic,
                                                .list_type = node.list_type,
                                                .list_map_keys = node.list_map_keys});
    if (node.int_or_string) schema.format = "int-or-string";
    // As in Kubernetes, an apply leaves the type of such a string to validation.
    if (node.type == Schema::Type::kString && !node.format.empty() && node.format != "byte") {
      schema = {.format = node.format};
    }
    for (const auto& [name, child] : node.properties) {
      schema.properties[name] = {.schema = Add(*child), .default_value = child->default_value};
    }
    if (node.type == Schema::Type::kArray) schema.items = node.items ? Add(*node.items) : &any_;
    if (node.additional != nullptr) {
      schema.additional = Add(*node.additional);
    } else if (node.preserve_unknown || node.allows_additional.value_or(node.properties.empty())) {
      schema.additional = &any_;
    }
    if (is_resource) {
      schema.type = Schema::Type::kObject;
      schema.properties["apiVersion"] = schema.properties["kind"] = {.schema = &text_};
      schema.properties["metadata"] = {.schema = &SchemaOf(*ObjectMeta::descriptor())};
    }
    return &schema;
  }

 private:
  const Schema* Add(const CustomSchema& node) { return Add(node, node.embedded_resource); }

  const Schema any_{};
  const Schema text_{.type = Schema::Type::kString};
  std::deque<Schema> nodes_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Pattern>> Patterns::Compile(const std::string& pattern) {
  const auto [entry, is_new] = known_.try_emplace(pattern);
  if (is_new) entry->second = CompileNew(pattern);
  return entry->second;
}

absl::StatusOr<std::shared_ptr<const Pattern>> Patterns::CompileNew(const std::string& pattern) {
  if (pattern.size() > kMaxBytes) {
    return absl::InvalidArgumentError(Cat("a pattern may have at most ", kMaxBytes, " bytes"));
  }
  if (instructions_ > kMaxTotalInstructions) {
    return absl::InvalidArgumentError(Cat("the patterns of a definition may compile to at most ",
                                          kMaxTotalInstructions, " instructions in all"));
  }
  RE2::Options options(RE2::Quiet);
  options.set_never_capture(true);
  options.set_max_mem(2 << 20);
  auto compiled = std::make_shared<const Pattern>(pattern, options);
  if (compiled->error_code() == RE2::ErrorPatternTooLarge ||
      compiled->ProgramSize() > kMaxInstructions) {
    instructions_ += 4 * kMaxInstructions;  // What it took to find out.
    return absl::InvalidArgumentError(
        Cat("a pattern may compile to at most ", kMaxInstructions, " instructions"));
  }
  if (!compiled->ok()) {
    return absl::InvalidArgumentError(Cat("must be a valid regular expression, but isn't: ",
                                          Quote(Abbreviate(compiled->error()))));
  }
  instructions_ += compiled->ProgramSize();
  return compiled;
}

absl::StatusOr<std::unique_ptr<CustomSchema>> CustomSchema::Compile(const Value& source,
                                                                    Patterns& patterns) {
  auto node = std::make_unique<CustomSchema>();
  ReadShape(source, *node);
  ReadConstraints(source, *node);
  if (const std::string& text = source["pattern"].as_string(); !text.empty()) {
    KEELSON_ASSIGN_OR_RETURN(node->pattern, patterns.Compile(text));
  }
  KEELSON_RETURN_IF_ERROR(CompileChildren(source, patterns, *node));
  return node;
}

const CustomSchema* CustomSchema::Member(std::string_view key) const {
  const auto found = properties.find(key);
  return found != properties.end() ? found->second.get() : additional.get();
}

std::shared_ptr<const Schema> MergeSchema(const CustomSchema& root) {
  const auto graph = std::make_shared<MergeGraph>();
  return {graph, graph->Add(root, /*is_resource=*/true)};
}

}  // namespace keelson::structural
