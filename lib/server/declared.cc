// SPDX-License-Identifier: Apache-2.0
#include "server/declared.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/cel/rule_set.h"
#include "keelson/patch/kind_converter.h"
#include "keelson/runtime/declared.h"
#include "keelson/runtime/definition.h"
#include "keelson/runtime/json_content.h"
#include "keelson/server/custom.h"
#include "keelson/server/version.h"
#include "server/write_hooks.h"

namespace keelson {
namespace {

const DeclaredDefinition& DeclarationOf(const Kind& kind) {
  static const auto* const kNone = new DeclaredDefinition;
  return kind.prototype != nullptr ? DefinitionOf(*kind.prototype->GetDescriptor()) : *kNone;
}

rest::Table JoinTables(rest::Table first, const rest::Table& second) {
  if (second.columns.empty()) return first;
  first.columns.insert(first.columns.end(), second.columns.begin(), second.columns.end());
  first.cells = [left = std::move(first.cells), right = second.cells](const Object& object,
                                                                      absl::Time now) {
    Value::Array row = left(object, now);
    for (Value& cell : right(object, now)) row.push_back(std::move(cell));
    return row;
  };
  return first;
}

rest::Table TableOfOneColumn(const MetadataColumn& column) {
  return {{column.heading}, [cell = column.cell](const Object& object, absl::Time now) {
            return Value::Array{cell(object.metadata(), now)};
          }};
}

bool HasColumn(const rest::Table& table, const std::string& name) {
  return std::ranges::count(table.columns, name, &rest::Column::name) > 0;
}

void ValidateMessageFirst(rest::WriteRules& rules, ObjectPart part) {
  rules.validate = [part, then = std::move(rules.validate)](const rest::Call& call,
                                                            const Object& object, const Object* old,
                                                            FieldErrors& errors) {
    if (object.message() != nullptr) {
      ValidateDeclared(*object.message(), old != nullptr ? old->message() : nullptr, part, errors);
    }
    if (then) then(call, object, old, errors);
  };
}

// A store hands over, as an Unstructured, what is in a version that its Scheme lacks.
void PruneWhenRead(const Kind& kind, rest::StorageRules& storage) {
  storage.from_storage = [kind, first = std::move(storage.from_storage)](Object& object) {
    if (first) KEELSON_RETURN_IF_ERROR(first(object));
    if (object.message() == nullptr) {
      KEELSON_ASSIGN_OR_RETURN(object, FromValue(ToValue(object), kind));
    }
    RespellKeptJson(object);
    return PruneKeptJson(object, nullptr);
  };
}

Scheme::Builder::Converter ConversionTo(const Kind& target, const KindConverter& converter) {
  return [target, converter](const Object& from, Object& to) {
    KEELSON_ASSIGN_OR_RETURN(const Value json,
                             converter.Convert(ToValue(from), target.gvk.api_version()));
    KEELSON_ASSIGN_OR_RETURN(to, FromValue(json, target));
    return PruneKeptJson(to, nullptr);
  };
}

void NameSelectableFields(const ResourceDefinition& stored, VersionDefinition& version) {
  for (const rest::SelectableField& field : stored.strategy.fields) {
    const std::string own =
        PathInVersion(*version.kind.prototype->GetDescriptor(),
                      *stored.kind.prototype->GetDescriptor(), "." + field.path);
    if (!own.empty()) version.fields.try_emplace(own.substr(1), field.path);
  }
  version.fields.try_emplace("metadata.name", "metadata.name");
}

// As AddVersion. One that keeps its JSON is converted just as a conversion webhook does it.
absl::Status AddServedVersion(const VersionDefinition& version, const Kind& stored,
                              Scheme::Builder& builder) {
  if (!version.kind.keeps_json) return AddVersion(version, stored, builder);
  VersionDefinition typed = version;
  Kind typed_stored = stored;
  typed.kind.keeps_json = typed_stored.keeps_json = false;
  KEELSON_ASSIGN_OR_RETURN(const KindConverter converter,
                           KindConverter::Create(typed_stored, {typed}));
  builder.Add(version.kind)
      .AddConversion(version.kind.gvk, stored.gvk, ConversionTo(stored, converter))
      .AddConversion(stored.gvk, version.kind.gvk, ConversionTo(version.kind, converter));
  return absl::OkStatus();
}

absl::Status CheckScalePath(const Value& version, const std::string& path, const char* under,
                            const char* type) {
  const Value* schema = &version["schema"]["openAPIV3Schema"];
  for (const absl::string_view name : absl::StrSplit(path, '.', absl::SkipEmpty())) {
    schema = &(*schema)["properties"][ToStd(name)];
  }
  if (path.starts_with(under) && (*schema)["type"] == Value(type)) return absl::OkStatus();
  return absl::InvalidArgumentError(Cat("the scale's path ", Quote(path), " must start with ",
                                        Quote(under), " and lead to a field of type ", type));
}

}  // namespace

const Value& DeclaredVersion(const Kind& stored, const Kind& version) {
  static const auto* const kUndeclared = new Value;
  const DeclaredDefinition& declared = DeclarationOf(stored);
  for (std::size_t i = 0; i < declared.messages.size() && version.prototype != nullptr; ++i) {
    if (declared.messages[i] == version.prototype->GetDescriptor()) return declared.versions[i];
  }
  return *kUndeclared;
}

Value DeclaredVersion(const Kind& stored, const Kind& version,
                      const std::optional<ScaleFields>& scale) {
  Value entry = DeclaredVersion(stored, version);
  if (!scale || entry.is_null()) return entry;
  const auto own = [&](const std::string& path) {
    return PathInVersion(*version.prototype->GetDescriptor(), *stored.prototype->GetDescriptor(),
                         path);
  };
  if (own(scale->spec_replicas).empty() || own(scale->status_replicas).empty()) return entry;
  Value& paths = entry.Ensure("subresources").Ensure("scale");
  paths = Value::Map{{"specReplicasPath", own(scale->spec_replicas)},
                     {"statusReplicasPath", own(scale->status_replicas)}};
  if (!scale->label_selector.empty())
    paths.Ensure("labelSelectorPath") = own(scale->label_selector);
  return entry;
}

absl::Status CheckScale(const Kind& kind, const ScaleFields& scale) {
  const Value& version = DeclaredVersion(kind, kind);
  KEELSON_RETURN_IF_ERROR(CheckScalePath(version, scale.spec_replicas, ".spec.", "integer"));
  KEELSON_RETURN_IF_ERROR(CheckScalePath(version, scale.status_replicas, ".status.", "integer"));
  if (scale.label_selector.empty()) return absl::OkStatus();
  return CheckScalePath(version, scale.label_selector, ".", "string");
}

rest::Table DeclaredTable(const Value& version, rest::Table extra) {
  Value kept;
  for (const Value& column : version["additionalPrinterColumns"].as_array()) {
    if (HasColumn(extra, column["name"].as_string())) continue;
    kept.Ensure("additionalPrinterColumns").mutable_array().push_back(column);
  }
  const rest::Table own = kept.is_null() ? TableOfOneColumn(NameColumn()) : custom::TableOf(kept);
  if (HasColumn(own, "Age")) return JoinTables(own, extra);
  MetadataColumn age = AgeColumn();
  age.heading.type = "date";
  return JoinTables(JoinTables(own, extra), TableOfOneColumn(age));
}

std::vector<VersionDefinition> ServedVersionsOf(const Kind& stored,
                                                std::vector<VersionDefinition> given) {
  std::vector<VersionDefinition> versions = VersionsOf(stored, std::move(given));
  for (VersionDefinition& version : versions) {
    if (stored.keeps_json && !DeclaredVersion(stored, version.kind).is_null()) {
      version.kind = KeepingJson(std::move(version.kind));
    }
  }
  return versions;
}

absl::StatusOr<Scheme> SchemeWith(const Scheme& base,
                                  const std::vector<ResourceDefinition>& resources) {
  if (resources.empty()) return base;
  Scheme::Builder builder(base);
  for (const ResourceDefinition& resource : resources) {
    // A fault in the declaration says more than what it leads to here.
    if (!resource.versions.empty()) KEELSON_RETURN_IF_ERROR(CheckDeclaration(resource.kind));
    builder.Add(resource.kind);
    if (resource.defaults) builder.AddDefaults(resource.kind.gvk, resource.defaults);
    for (const VersionDefinition& version : resource.versions) {
      KEELSON_RETURN_IF_ERROR(AddServedVersion(version, resource.kind, builder));
    }
  }
  return builder.Build();
}

absl::Status CheckDeclaration(const Kind& kind) {
  std::vector<std::string> faults = DeclarationOf(kind).faults;
  if (faults.empty() && kind.prototype != nullptr) {
    faults = cel::RuleFaultsOf(*kind.prototype->GetDescriptor());
  }
  return faults.empty() ? absl::OkStatus() : absl::InvalidArgumentError(faults.front());
}

void AddDeclaredReading(ResourceDefinition& definition) {
  const Kind& kind = definition.kind;
  std::vector<rest::SelectableField>& fields = definition.strategy.fields;
  for (rest::SelectableField& field : custom::SelectableFieldsOf(DeclaredVersion(kind, kind))) {
    if (std::ranges::count(fields, field.path, &rest::SelectableField::path) > 0) continue;
    fields.push_back(std::move(field));
  }
  RenameSelectableFields(definition);
  for (VersionDefinition& version : definition.versions) {
    if (!DeclaredVersion(kind, version.kind).is_null()) NameSelectableFields(definition, version);
  }
  if (kind.keeps_json) PruneWhenRead(kind, definition.strategy.storage);
}

absl::Status AddDeclaredValidation(const Value& version, ResourceDefinition& definition) {
  if (definition.kind.keeps_json) {
    structural::Patterns patterns;
    KEELSON_ASSIGN_OR_RETURN(const auto schema,
                             custom::VersionSchema::Compile(version, /*prunes=*/true, patterns));
    custom::ValidateFirst(version, schema, definition);
    return absl::OkStatus();
  }
  if (!version.is_null()) {
    ValidateRulesLast(cel::RuleSet::FromSchema(version["schema"]["openAPIV3Schema"]), definition);
  }
  if (definition.status) ValidateMessageFirst(definition.status->write, ObjectPart::kStatus);
  ValidateMessageFirst(definition.strategy.write,
                       definition.status ? ObjectPart::kAllButStatus : ObjectPart::kAll);
  return absl::OkStatus();
}

void AddDeclaredRoutes(const Kind& stored, const std::optional<ScaleFields>& scale,
                       const Scheme& scheme, StoredResource& made) {
  const Kind& kind = made.store->kind();
  const Value version = DeclaredVersion(stored, kind, scale);
  for (rest::Route& route : made.routes) {
    if (!kind.keeps_json) break;
    // As in Kubernetes, a status write comes to own the metadata it sends, though that is dropped.
    if (route.subresource == "status") route.ignored_fields = {"spec"};
    route.openapi_schema = custom::PublishedSchema(version);
    route.prune = PruneKeptJson;
    // Admission may be shown the object in one version, and give it back for another.
    if (DeclarationOf(stored).versions.size() > 1) route.converter = rest::Converter(scheme);
  }
  if (version["subresources"].Find("scale") == nullptr) return;
  Value::Array versions;
  for (const auto* message : DeclarationOf(stored).messages) {
    versions.push_back(DeclaredVersion(stored, KindOf(*message), scale));
  }
  made.routes.push_back(MakeScaleRoute(ScaleKindIn(scheme), made.store,
                                       custom::ScalePathsOf(version, versions, kind.gvk.group),
                                       rest::Converter(scheme)));
}

void ServeAsDeclared(const Kind& stored, std::vector<rest::Route> routes,
                     std::vector<rest::Route>& all) {
  for (rest::Route& route : routes) {
    const Value& version = DeclaredVersion(stored, route.resource);
    if (version["served"] == Value(false)) continue;
    route.deprecation_warning =
        custom::DeprecationWarning(version, DeclarationOf(stored).versions, route.resource.gvk);
    all.push_back(std::move(route));
  }
}

}  // namespace keelson
