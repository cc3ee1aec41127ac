// SPDX-License-Identifier: Apache-2.0
#include "apiserver/discovery/foreign_documents.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "apiserver/discovery/discovery.h"
#include "base/strings.h"

namespace keelson::apiserver {
namespace {

Value OnlyStrings(const Value& list) {
  Value::Array strings;
  std::ranges::copy_if(list.as_array(), std::back_inserter(strings), &Value::is_string);
  return strings;
}

// `entry` is one of an APIResourceList's.
void AddKindAndVerbs(const Value& entry, Value& described) {
  described.Ensure("responseKind") = KindValue(
      {entry["group"].as_string(), entry["version"].as_string(), entry["kind"].as_string()});
  described.Ensure("verbs") = OnlyStrings(entry["verbs"]);
}

Value::Array ForeignResources(const Value::Array& entries) {
  Value::Array resources;
  std::map<std::string, std::size_t> positions;
  for (const Value& entry : entries) {
    const std::string& name = entry["name"].as_string();
    const std::size_t slash = name.find('/');
    const auto [position, is_new] = positions.try_emplace(name.substr(0, slash), resources.size());
    if (is_new) {
      resources.push_back(AggregatedResource(
          {.plural = position->first, .namespaced = entry["namespaced"].as_bool()}));
    }
    Value& resource = resources[position->second];
    if (slash != std::string::npos) {
      AddKindAndVerbs(entry,
                      resource.Ensure("subresources")
                          .mutable_array()
                          .emplace_back(Value::Map{{"subresource", name.substr(slash + 1)}}));
      continue;
    }
    AddKindAndVerbs(entry, resource);
    resource.Ensure("singularResource") = entry["singularName"].as_string();
    for (const char* key : {"categories", "shortNames"}) {
      if (!entry[key].as_array().empty()) resource.Ensure(key) = OnlyStrings(entry[key]);
    }
  }
  return resources;
}

// Copies parts of an OpenAPI v2 document. kubectl gives up on a whole document for one reference
// that leads nowhere or one type that it does not know, so those are left out.
class OpenApiV2Import {
 public:
  OpenApiV2Import(const Value& source, std::string group)
      : source_(source), group_(std::move(group)) {}

  Value PathItem(const Value& item) {
    Value copy = Value::Map();
    for (const char* method : {"delete", "get", "head", "options", "patch", "post", "put"}) {
      if (item[method].is_map()) copy.Ensure(method) = Operation(item[method]);
    }
    if (item["parameters"].is_array()) copy.Ensure("parameters") = Parameters(item["parameters"]);
    return copy;
  }

  // Those that the items so far have needed.
  void AddDefinitions(Value::Map& definitions) {
    std::vector<Value::Map::Member> added;
    while (!pending_.empty()) {
      const std::string name = std::move(pending_.back());
      pending_.pop_back();
      if (definitions.Find(name) != nullptr) continue;
      Value definition = source_["definitions"][name];
      definition.mutable_map().Erase("$ref");
      Mend(definition);
      added.emplace_back(name, std::move(definition));
    }
    std::ranges::move(definitions.TakeMembers(), std::back_inserter(added));
    definitions = Value::Map(std::move(added));
  }

 private:
  static constexpr std::string_view kDefinitions = "#/definitions/";
  static constexpr std::string_view kKinds = "x-kubernetes-group-version-kind";

  Value Operation(Value operation) {
    if (Value* parameters = operation.Find("parameters")) *parameters = Parameters(*parameters);
    for (auto& [code, response] : operation.Ensure("responses").mutable_map()) {
      if (Value* schema = response.Find("schema")) Mend(*schema);
    }
    if (operation[kKinds]["group"].as_string() != group_) operation.mutable_map().Erase(kKinds);
    return operation;
  }

  // With the shared ones written out.
  Value Parameters(const Value& parameters) {
    Value::Array copies;
    for (const Value& parameter : parameters.as_array()) {
      const std::string& reference = parameter["$ref"].as_string();
      Value copy = reference.empty()
                       ? parameter
                       : source_["parameters"][reference.substr(reference.rfind('/') + 1)];
      if (Value* schema = copy.Find("schema")) Mend(*schema);
      if (copy.is_map()) copies.push_back(std::move(copy));
    }
    return copies;
  }

  void Mend(Value& schema) {
    Value::Map& members = schema.mutable_map();
    for (const char* key : {"allOf", "anyOf", "not", "oneOf"}) members.Erase(key);
    if (!Follow(schema["$ref"].as_string())) members.Erase("$ref");
    if (!HasKnownType(schema)) members.Erase("type");
    if (Value* items = members.Find("items")) Mend(*items);
    if (Value* others = members.Find("additionalProperties"); others && !others->is_bool()) {
      Mend(*others);
    }
    if (Value* properties = members.Find("properties")) {
      for (auto& [name, property] : properties->mutable_map()) Mend(property);
    }
    // It must not come to stand for another group's kind.
    if (Value* kinds = members.Find(kKinds)) {
      std::erase_if(kinds->mutable_array(),
                    [this](const Value& kind) { return kind["group"].as_string() != group_; });
    }
  }

  static bool HasKnownType(const Value& schema) {
    const std::string& type = schema["type"].as_string();
    if (type == "array") return schema["items"].is_map();
    if (type == "object") return true;
    return schema.Find("properties") == nullptr &&
           (type == "string" || type == "integer" || type == "number" || type == "boolean");
  }

  // Returns whether it leads to a definition.
  bool Follow(const std::string& reference) {
    if (!reference.starts_with(kDefinitions)) return false;
    const std::string name = reference.substr(kDefinitions.size());
    if (!source_["definitions"][name].is_map()) return false;
    if (seen_.insert(name).second) pending_.push_back(name);
    return true;
  }

  const Value& source_;
  const std::string group_;
  std::set<std::string> seen_;
  std::vector<std::string> pending_;
};

}  // namespace

Value ForeignAggregatedVersion(const Registration& registration) {
  const bool current = registration.available && registration.resources != nullptr;
  Value described = Value::Map{{"version", registration.name.version},
                               {"freshness", current ? "Current" : "Stale"}};
  if (current) {
    described.Ensure("resources") =
        ForeignResources((*registration.resources)["resources"].as_array());
  }
  return described;
}

void AddForeignOpenApiV2(const Registration& registration, Value& document) {
  if (registration.openapi_v2 == nullptr) return;
  const Value& source = *registration.openapi_v2;
  const std::string prefix = Cat("/apis/", registration.name.ToString(), "/");
  OpenApiV2Import copier(source, registration.name.group);
  Value::Map& paths = document.Ensure("paths").mutable_map();
  std::vector<Value::Map::Member> items = paths.TakeMembers();
  for (const auto& [path, item] : source["paths"].as_map()) {
    if (path.starts_with(prefix)) items.emplace_back(path, copier.PathItem(item));
  }
  paths = Value::Map(std::move(items));
  copier.AddDefinitions(document.Ensure("definitions").mutable_map());
}

}  // namespace keelson::apiserver
