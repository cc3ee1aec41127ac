// SPDX-License-Identifier: Apache-2.0
#include "crd_types/messages.h"

#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "crd_types/names.h"
#include "crd_types/shapes.h"
#include "crd_types/structural.h"

namespace keelson::crd_types {
namespace {

using Path = std::vector<std::string>;

constexpr std::string_view kObjectMeta = "keelson.meta.v1.ObjectMeta";

Path Below(Path path, std::string word) {
  path.push_back(std::move(word));
  return path;
}

std::string Literal(const std::string& text) { return Cat("\"", absl::CEscape(text), "\""); }

std::string CommentOn(const Value& schema, std::string_view indent) {
  std::string text(absl::StripAsciiWhitespace(schema["description"].as_string()));
  if (text.empty()) return text;
  for (char& c : text) {
    if (c != '\n' && absl::ascii_iscntrl(static_cast<unsigned char>(c))) c = ' ';
  }
  std::string comment;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    Append(comment, indent, line.empty() ? "//" : "// ", line, "\n");
  }
  return comment;
}

std::string KindOption(const ServedKind& served) {
  std::string option = Cat("  option (keelson.api.kind) = {group: ", Literal(served.group),
                           ", version: ", Literal(served.version));
  for (const char* name : {"kind", "plural", "singular"}) {
    const std::string& given = served.names[name].as_string();
    if (!given.empty()) Append(option, ", ", name, ": ", Literal(given));
  }
  if (!served.namespaced) option += ", scope: CLUSTER";
  for (const Value& name : served.names["shortNames"].as_array()) {
    Append(option, ", short_names: ", Literal(name.as_string()));
  }
  for (const Value& name : served.names["categories"].as_array()) {
    Append(option, ", categories: ", Literal(name.as_string()));
  }
  return Cat(option, "};\n");
}

void AddListRules(const Value& list, std::vector<std::string>& rules) {
  const std::string& type = list["x-kubernetes-list-type"].as_string();
  if (type == "set") rules.emplace_back("list_type: SET");
  if (type != "map" || ShapeOf(list["items"]) != Shape::kObject) return;
  std::vector<std::string> keys;
  for (const Value& key : list["x-kubernetes-list-map-keys"].as_array()) {
    const Shape shape = ShapeOf(list["items"]["properties"][key.as_string()]);
    if (shape != Shape::kScalar && shape != Shape::kIntOrString) return;
    if (!CanBeJsonName(key.as_string())) return;
    keys.push_back(Literal(key.as_string()));
  }
  if (!keys.empty()) rules.push_back(Cat("list_map_keys: [", absl::StrJoin(keys, ", "), "]"));
}

// Defaults and checks are the server's to apply, so they are left out.
std::string FieldOptions(const Value& object, const std::string& property,
                         const std::string& field) {
  const Value& schema = object["properties"][property];
  const Shape shape = ShapeOf(schema);
  std::vector<std::string> rules;
  if (Requires(object, property) && schema["default"].is_null()) {
    rules.emplace_back("required: true");
    if (schema["nullable"].as_bool() && shape != Shape::kList && shape != Shape::kMap) {
      rules.emplace_back("json: NULLABLE");
    }
  }
  if (shape == Shape::kList) AddListRules(schema, rules);
  std::vector<std::string> options;
  if (DefaultJsonName(field) != property) options.push_back(Cat("json_name = ", Literal(property)));
  if (!rules.empty()) {
    options.push_back(Cat("(keelson.api.field) = {", absl::StrJoin(rules, ", "), "}"));
  }
  return options.empty() ? "" : Cat(" [", absl::StrJoin(options, ", "), "]");
}

Accessors AccessorsOf(const Value& schema) {
  const Shape shape = ShapeOf(schema);
  if (shape == Shape::kList) return Accessors::kList;
  if (shape == Shape::kMap) return Accessors::kMap;
  return shape == Shape::kScalar && schema["type"] != Value("string") ? Accessors::kNumber
                                                                      : Accessors::kPointer;
}

// A server keeps the metadata of a resource, and its kind, whatever the schema declares of them.
Value AsResource(Value schema) {
  Value::Map& properties = schema.Ensure("properties").mutable_map();
  properties["metadata"] = Value::Map{{"type", "object"}};
  for (const char* name : {"apiVersion", "kind"}) {
    if (properties.Find(name) == nullptr) properties[name] = Value::Map{{"type", "string"}};
  }
  return schema;
}

// The codecs write a root's kind. One that declares nothing else still gets a spec and a status.
Value AsRoot(const Value& schema) {
  Value root = AsResource(schema);
  Value::Map& properties = root.Ensure("properties").mutable_map();
  properties.Erase("apiVersion");
  properties.Erase("kind");
  if (!schema[kPreserveUnknown].as_bool()) return root;
  for (const char* name : {"spec", "status"}) {
    if (properties.Find(name) == nullptr) properties[name] = Value::Map();
  }
  return root;
}

class TypeBuilder {
 public:
  void AddKind(const ServedKind& served) {
    const std::string version = absl::AsciiStrToLower(CamelCase(served.version));
    namespace_ = Cat(Identifier(served.group), "::", Identifier(served.version));
    const Path path = {CamelCase(served.kind)};
    const std::string name = TakeName(Cat(path[0], "_", version), names_);
    std::string body = KindOption(served);
    body += FieldsOf(AsRoot(served.schema), path, {.is_resource = true});
    types_.messages.push_back({name, CommentOn(served.schema, ""), std::move(body)});
    types_.uses.push_back({namespace_, path, name});
  }

  Types Take() && { return std::move(types_); }

 private:
  struct Traits {
    bool is_resource = false;
    // A list's kPreserveUnknown holds for its items.
    bool in_open_list = false;
  };

  std::string FieldsOf(const Value& object, const Path& path, Traits traits) {
    bool open = traits.in_open_list || object[kPreserveUnknown].as_bool() ||
                object["additionalProperties"].as_bool();
    std::map<std::string, Accessors> accessors;
    for (const auto& [property, schema] : object["properties"].as_map()) {
      if (CanBeJsonName(property)) {
        accessors.emplace(property, AccessorsOf(schema));
      } else {
        open = true;
      }
    }
    std::string body = open ? "  option (keelson.api.open_ended) = true;\n" : "";
    int number = 0;
    for (const auto& [property, field] : FieldNames(accessors)) {
      const Value& schema = object["properties"][property];
      // The range that protobuf keeps for itself.
      number += number == 18999 ? 1001 : 1;
      std::string type;
      if (traits.is_resource && property == "metadata") {
        type = Cat("optional ", kObjectMeta);
      } else if (property == "lastTransitionTime" && IsLikeCondition(object)) {
        type = "optional keelson.meta.v1.Time";
      } else {
        type = FieldType(schema, Below(path, CamelCase(property)), false);
      }
      Append(body, CommentOn(schema, "  "), "  ", type, " ", field, " = ", number,
             FieldOptions(object, property, field), ";\n");
    }
    return body;
  }

  // With its label.
  std::string FieldType(const Value& schema, const Path& path, bool in_open_list) {
    switch (ShapeOf(schema)) {
      case Shape::kList:
        return Cat("repeated ", ElementType(schema["items"], path,
                                            in_open_list || schema[kPreserveUnknown].as_bool()));
      case Shape::kMap:
        return Cat("map<string, ", ElementType(schema["additionalProperties"], path, false), ">");
      default:
        return Cat("optional ", SingleType(schema, path, in_open_list));
    }
  }

  // Of a list's items or a map's values, which protobuf lets be neither collections nor unset.
  std::string ElementType(const Value& schema, const Path& path, bool in_open_list) {
    const Shape shape = ShapeOf(schema);
    if (shape == Shape::kList || shape == Shape::kMap) {
      const std::string type = FieldType(schema, Below(path, "Item"), in_open_list);
      return Share(Cat("  option (keelson.api.type) = {form: LIST};\n  ", type, " items = 1;\n"),
                   schema, path);
    }
    if (shape == Shape::kScalar && schema["nullable"].as_bool()) {
      return Share(Cat("  option (keelson.api.type) = {form: UNION};\n  // Null when unset.\n",
                       "  optional ", ReadyTypeOf(schema), " value = 1;\n"),
                   schema, path);
    }
    return SingleType(schema, path, in_open_list);
  }

  std::string SingleType(const Value& schema, const Path& path, bool in_open_list) {
    if (const std::string_view ready = ReadyTypeOf(schema); !ready.empty()) {
      if (!in_open_list || ShapeOf(schema) != Shape::kObject) return std::string(ready);
    }
    const Traits traits{.is_resource = schema[kEmbeddedResource].as_bool(),
                        .in_open_list = in_open_list};
    return Share(traits.is_resource ? FieldsOf(AsResource(schema), path, traits)
                                    : FieldsOf(schema, path, traits),
                 schema, path);
  }

  // The name of the one message with this body.
  std::string Share(const std::string& body, const Value& schema, const Path& path) {
    const std::string comment = CommentOn(schema, "");
    const auto [entry, fresh] = by_body_.try_emplace(body, types_.messages.size());
    if (fresh) types_.messages.push_back({NameFor(path), comment, body});
    MessageText& message = types_.messages[entry->second];
    if (message.comment != comment) message.comment.clear();
    types_.uses.push_back({namespace_, path, message.name});
    return message.name;
  }

  // The kind and the last two words: Certificate_SpecIssuerRef. With its "_", it cannot be the name
  // of a member of the class, or of a map's entry.
  std::string NameFor(const Path& path) {
    const std::size_t size = path.size();
    const std::string name = Cat(path[0], "_", size > 2 ? path[size - 2] : "", path[size - 1]);
    return TakeName(name, names_);
  }

  Types types_;
  std::map<std::string, std::size_t> by_body_;
  std::set<std::string> names_;
  // Of the kind that is being added.
  std::string namespace_;
};

}  // namespace

Types TypesOf(const std::vector<ServedKind>& kinds) {
  TypeBuilder builder;
  for (const ServedKind& served : kinds) builder.AddKind(served);
  return std::move(builder).Take();
}

}  // namespace keelson::crd_types
