// SPDX-License-Identifier: Apache-2.0
#include "keelson/server/resource.h"

#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/cel/rule_set.h"
#include "keelson/runtime/declared.h"
#include "keelson/runtime/encoding.h"
#include "keelson/server/assembly.h"
#include "keelson/server/version.h"

namespace keelson {
namespace {

const google::protobuf::FieldDescriptor* StatusField(const google::protobuf::Message& message) {
  const auto* field = message.GetDescriptor()->FindFieldByName("status");
  return field != nullptr && field->message_type() != nullptr && !field->is_repeated() ? field
                                                                                       : nullptr;
}

// Gives `to` the status of `from`, or none when that is null.
void CopyStatus(const Object* from, Object& to) {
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

// Makes the checks that the message declares run before the rules' own `validate` hook.
void ValidateDeclaredFirst(rest::WriteRules& rules, ObjectPart part) {
  rules.validate = [part, then = std::move(rules.validate)](const rest::Call& call,
                                                            const Object& object, const Object* old,
                                                            FieldErrors& errors) {
    if (object.message() != nullptr) {
      ValidateDeclared(*object.message(), old != nullptr ? old->message() : nullptr, part, errors);
    }
    if (then) then(call, object, old, errors);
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

void ValidateRulesLast(rest::WriteRules& write, const cel::RuleSet& rules) {
  write.validate = [rules, first = std::move(write.validate)](
                       const rest::Call& call, const Object& object, const Object* old,
                       FieldErrors& errors) {
    if (first) first(call, object, old, errors);
    for (const std::string& warning : rules.Validate(call.ctx, object, old, errors))
      call.Warn(warning);
  };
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
  ValidateRulesLast(definition.strategy.write, rules);
  if (definition.status) ValidateRulesLast(definition.status->write, rules);
  return absl::OkStatus();
}

// Adds to the hooks what `status`, the message's declared checks and the CEL rules ask for.
absl::Status AddImpliedRules(ResourceDefinition& definition) {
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
    ValidateDeclaredFirst(status->write, ObjectPart::kStatus);
    status->write.self_contained = true;
    definition.strategy.validate_other_parts = status->write.validate;
  }
  ValidateDeclaredFirst(definition.strategy.write,
                        status ? ObjectPart::kAllButStatus : ObjectPart::kAll);
  return AddRules(definition);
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

}  // namespace

ResourceDefinition ResourceDefinition::Custom(Kind kind, bool status_subresource) {
  ResourceDefinition result{.kind = std::move(kind), .table = NameAndAgeTable()};
  result.strategy.storage.json = true;
  result.strategy.write.unconditional_update = false;
  // With the subresource, the old status is back in place before this runs.
  result.strategy.write.raises_generation = ContentDiffers;
  if (status_subresource) {
    result.status = StatusRules{.metadata = StatusRules::Metadata::kIgnored,
                                .write = {.unconditional_update = false}};
  }
  return result;
}

absl::StatusOr<StoredResource> MakeStoredResource(Registry& registry,
                                                  ResourceDefinition definition) {
  RenameSelectableFields(definition);
  KEELSON_RETURN_IF_ERROR(AddImpliedRules(definition));
  KEELSON_ASSIGN_OR_RETURN(std::shared_ptr<Store> store,
                           registry.MakeStore(definition.kind, definition.strategy));
  StoredResource result = WithOwnRoutes(std::move(store), definition);
  const std::vector<rest::Route> own = result.routes;
  const Scheme& scheme = registry.options().scheme;
  for (const VersionDefinition& version : definition.versions) {
    if (scheme.Find(version.kind.gvk) == nullptr) {
      return absl::InvalidArgumentError(
          Cat(version.kind.gvk.ToString(), " is not in the server's Scheme"));
    }
    for (const rest::Route& each : own)
      result.routes.push_back(RouteInVersion(each, version, scheme));
  }
  return result;
}

absl::StatusOr<StoredResource> MakeStoredVersion(const Store& store, ResourceDefinition version,
                                                 const rest::Converter& converter) {
  KEELSON_RETURN_IF_ERROR(AddImpliedRules(version));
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

}  // namespace keelson
