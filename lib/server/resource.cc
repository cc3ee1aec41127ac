// SPDX-License-Identifier: Apache-2.0
#include "keelson/server/resource.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/cel/rule_set.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/json_content.h"
#include "keelson/server/assembly.h"
#include "keelson/server/version.h"
#include "server/declared.h"
#include "server/subresources.h"
#include "server/write_hooks.h"

namespace keelson {
namespace {

const google::protobuf::FieldDescriptor* StatusField(const google::protobuf::Message& message) {
  const auto* field = message.GetDescriptor()->FindFieldByName("status");
  return field != nullptr && field->message_type() != nullptr && !field->is_repeated() ? field
                                                                                       : nullptr;
}

// Gives `to` the status of `from`, or none when that is null.
void CopyStatus(const Object* from, Object& to) {
  if (to.keeps_json()) {
    Value content = JsonContent(to);
    const Value source = from != nullptr ? JsonContent(*from) : Value();
    content.mutable_map().Erase("status");
    if (const Value* status = source.Find("status")) content.Ensure("status") = *status;
    return SetJsonContent(to, std::move(content));
  }
  if (google::protobuf::Message* message = to.mutable_message()) {
    const auto* field = StatusField(*message);
    const auto* reflection = message->GetReflection();
    if (from != nullptr && reflection->HasField(*from->message(), field)) {
      reflection->MutableMessage(message, field)
          ->CopyFrom(reflection->GetMessage(*from->message(), field));
    } else {
      reflection->ClearField(message, field);
    }
    return;
  }
  Value::Map& content = to.As<Unstructured>().mutable_content().mutable_map();
  if (const Value* status = from ? from->As<Unstructured>().content().Find("status") : nullptr) {
    content["status"] = *status;
  } else {
    content.Erase("status");
  }
}

// Puts back all that a write to the status may not change.
void KeepAllButStatus(const Object& old, StatusRules::Metadata rule, Object& object) {
  Object result = old;
  CopyStatus(&object, result);
  ObjectMeta& kept = *result.mutable_metadata();
  ObjectMeta& sent = *object.mutable_metadata();
  if (rule == StatusRules::Metadata::kIgnored) {
    kept.mutable_managed_fields()->Swap(sent.mutable_managed_fields());
  } else {
    kept.Swap(&sent);
    if (rule == StatusRules::Metadata::kLabelsIgnored) {
      kept.mutable_labels()->swap(*sent.mutable_labels());
    }
  }
  object = std::move(result);
}

std::vector<std::string> IgnoredByStatus(StatusRules::Metadata rule) {
  if (rule == StatusRules::Metadata::kWritable) return {"spec"};
  return {"spec", rule == StatusRules::Metadata::kIgnored ? "metadata" : "metadata.labels"};
}

// Makes `first` run before the rules' own `prepare` hook.
void PrepareFirst(rest::WriteRules& rules, std::function<void(Object&, const Object*)> first) {
  rules.prepare = [before = std::move(first), then = std::move(rules.prepare)](
                      const rest::Call& call, Object& object, const Object* old) {
    before(object, old);
    if (then) then(call, object, old);
  };
}

bool ContentDiffers(const Object& object, const Object& old) {
  if (const auto* unstructured = object.TryAs<Unstructured>()) {
    return unstructured->content() != old.As<Unstructured>().content();
  }
  Value now = ToValue(object);
  Value before = ToValue(old);
  now.mutable_map().Erase("metadata");
  before.mutable_map().Erase("metadata");
  return now != before;
}

absl::Status AddRules(ResourceDefinition& definition) {
  if (definition.rules.empty()) return absl::OkStatus();
  if (definition.kind.prototype == nullptr) {
    return absl::InvalidArgumentError(
        Cat(definition.kind.gvk.kind, " needs a message to have rules"));
  }
  KEELSON_ASSIGN_OR_RETURN(
      const cel::RuleSet rules,
      cel::RuleSet::FromRules(SchemaOf(*definition.kind.prototype->GetDescriptor()),
                              definition.rules));
  ValidateRulesLast(rules, definition);
  return absl::OkStatus();
}

// Adds to the hooks what `status` asks for, and what is declared of this version.
absl::Status AddImpliedRules(const Value& declared, ResourceDefinition& definition) {
  KEELSON_RETURN_IF_ERROR(AddDeclaredValidation(declared, definition));
  const Kind& kind = definition.kind;
  std::optional<StatusRules>& status = definition.status;
  if (status) {
    if (kind.prototype != nullptr && StatusField(*kind.prototype) == nullptr) {
      return absl::InvalidArgumentError(
          Cat(kind.gvk.kind, " needs a message field named \"status\" for that subresource"));
    }
    PrepareFirst(definition.strategy.write,
                 [on_create = status->set_on_create](Object& object, const Object* old) {
                   if (old != nullptr || !on_create) CopyStatus(old, object);
                 });
    PrepareFirst(status->write, [rule = status->metadata](Object& object, const Object* old) {
      KeepAllButStatus(*old, rule, object);
    });
    status->write.self_contained = true;
    definition.strategy.validate_other_parts = status->write.validate;
  }
  return absl::OkStatus();
}

// Takes the definition's table and the rules of its status.
StoredResource WithOwnRoutes(std::shared_ptr<Store> store, ResourceDefinition& definition) {
  std::optional<StatusRules>& status = definition.status;
  StoredResource result{.store = std::move(store)};
  rest::Route route{.resource = definition.kind,
                    .service = result.store,
                    .table = std::move(definition.table),
                    .protobuf = !definition.strategy.storage.json};
  if (status) route.ignored_fields = {"status"};
  result.routes.push_back(route);
  if (status) {
    route.subresource = "status";
    route.ignored_fields = IgnoredByStatus(status->metadata);
    route.service = result.store->MakeSubresource(std::move(status->write));
    result.routes.push_back(std::move(route));
  }
  return result;
}

absl::StatusOr<StoredResource> MakeVersion(const Store& store, const Value& declared,
                                           ResourceDefinition version,
                                           const rest::Converter& converter) {
  KEELSON_RETURN_IF_ERROR(AddImpliedRules(declared, version));
  const rest::Strategy& strategy = version.strategy;
  StoredResource result = WithOwnRoutes(
      store.InVersion({version.kind, strategy.write, strategy.validate_other_parts, converter}),
      version);
  for (rest::Route& route : result.routes) {
    route.converter = converter;
    route.selector_fields = {{"metadata.name", "metadata.name"}};
    for (const rest::SelectableField& field : strategy.fields) {
      route.selector_fields.emplace(field.path, field.path);
    }
  }
  return result;
}

// As a CRD serves it, and with the hooks of `stored`, to which nothing implied has been added.
absl::StatusOr<std::vector<rest::Route>> RoutesOfDeclaredVersion(const ResourceDefinition& stored,
                                                                 const VersionDefinition& version,
                                                                 const Store& store,
                                                                 const Scheme& scheme) {
  const Value declared = DeclaredVersion(stored.kind, version.kind, stored.scale);
  // A status that only C++ asks for is every version's.
  const bool undeclared =
      stored.status && !DeclaresStatus(DeclaredVersion(stored.kind, stored.kind));
  ResourceDefinition own = ResourceDefinition::Custom(
      version.kind,
      DeclaresStatus(declared) || (undeclared && StatusField(*version.kind.prototype) != nullptr));
  own.table = DeclaredTable(declared);
  own.strategy.write = HooksInVersion(stored.strategy.write, scheme, stored.kind.gvk);
  if (own.status && stored.status) {
    own.status = stored.status;
    own.status->write = HooksInVersion(stored.status->write, scheme, stored.kind.gvk);
  }
  KEELSON_ASSIGN_OR_RETURN(StoredResource made,
                           MakeVersion(store, declared, std::move(own), rest::Converter(scheme)));
  for (rest::Route& route : made.routes) route.selector_fields = version.fields;
  AddDeclaredRoutes(stored.kind, stored.scale, scheme, made);
  return std::move(made.routes);
}

absl::StatusOr<std::vector<rest::Route>> RoutesOfVersion(const ResourceDefinition& stored,
                                                         const VersionDefinition& version,
                                                         const StoredResource& made,
                                                         const Scheme& scheme) {
  if (scheme.Find(version.kind.gvk) == nullptr) {
    return absl::InvalidArgumentError(
        Cat(version.kind.gvk.ToString(), " is not in the server's Scheme"));
  }
  if (version.kind.keeps_json) return RoutesOfDeclaredVersion(stored, version, *made.store, scheme);
  std::vector<rest::Route> views;
  views.reserve(made.routes.size());
  for (const rest::Route& each : made.routes)
    views.push_back(RouteInVersion(each, version, scheme));
  return views;
}

}  // namespace

ResourceDefinition ResourceDefinition::Custom(const Kind& kind, bool status_subresource) {
  const Value& declared = DeclaredVersion(kind, kind);
  ResourceDefinition result{.kind = KeepingJson(kind), .table = DeclaredTable(declared)};
  result.versions = ServedVersionsOf(result.kind, {});
  result.strategy.storage.json = true;
  result.strategy.write.unconditional_update = false;
  // With the subresource, the old status is back in place before this runs.
  result.strategy.write.raises_generation = ContentDiffers;
  if (status_subresource || DeclaresStatus(declared)) {
    result.status = StatusRules{.metadata = StatusRules::Metadata::kIgnored,
                                .write = {.unconditional_update = false}};
  }
  return result;
}

absl::StatusOr<StoredResource> MakeStoredResource(Registry& registry,
                                                  ResourceDefinition definition) {
  const Kind& kind = definition.kind;
  const Scheme& scheme = registry.options().scheme;
  KEELSON_RETURN_IF_ERROR(CheckDeclaration(kind));
  if (definition.scale) KEELSON_RETURN_IF_ERROR(CheckScale(kind, *definition.scale));
  AddDeclaredReading(definition);
  KEELSON_RETURN_IF_ERROR(AddRules(definition));
  const ResourceDefinition plain = definition.versions.empty() ? ResourceDefinition() : definition;
  KEELSON_RETURN_IF_ERROR(
      AddImpliedRules(DeclaredVersion(kind, kind, definition.scale), definition));
  KEELSON_ASSIGN_OR_RETURN(std::shared_ptr<Store> store,
                           registry.MakeStore(kind, definition.strategy));
  StoredResource own = WithOwnRoutes(std::move(store), definition);
  AddDeclaredRoutes(kind, definition.scale, scheme, own);
  StoredResource result{.store = own.store};
  std::vector<rest::Route> others;
  for (const VersionDefinition& version : definition.versions) {
    KEELSON_ASSIGN_OR_RETURN(auto routes, RoutesOfVersion(plain, version, own, scheme));
    std::ranges::move(routes, std::back_inserter(others));
  }
  const SubresourceParent parent = ParentServedBy(own.routes, scheme);
  ServeAsDeclared(kind, std::move(own.routes), result.routes);
  ServeAsDeclared(kind, std::move(others), result.routes);
  KEELSON_RETURN_IF_ERROR(AddSubresourceRoutes(definition.subresources, parent, result.routes));
  return result;
}

absl::StatusOr<StoredResource> MakeStoredVersion(const Store& store, ResourceDefinition version,
                                                 const rest::Converter& converter) {
  const Kind kind = version.kind;
  KEELSON_RETURN_IF_ERROR(CheckDeclaration(kind));
  KEELSON_RETURN_IF_ERROR(AddRules(version));
  KEELSON_ASSIGN_OR_RETURN(StoredResource made, MakeVersion(store, DeclaredVersion(kind, kind),
                                                            std::move(version), converter));
  for (rest::Route& route : made.routes) {
    if (kind.keeps_json) route.prune = PruneKeptJson;
  }
  return made;
}

}  // namespace keelson
