// SPDX-License-Identifier: Apache-2.0
#include "crd/serving/custom_versions.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "crd/serving/conversion_webhook.h"
#include "keelson/base/status_macros.h"
#include "keelson/runtime/encoding.h"

namespace keelson::crd {
namespace {

// What a schema cannot make sense of must still be there to read and to repair.
void PruneLeniently(const VersionSchema& schema, Object& object) {
  schema.Prune(object, nullptr).IgnoreError();
}

// With no webhook, the versions differ in their schemas alone.
void AddRelabelling(const Crd& crd, const CustomVersions::Schemas& schemas,
                    Scheme::Builder& builder) {
  for (const auto& [name, schema] : schemas) {
    const GroupVersionKind target = CustomKind(crd, name).gvk;
    const auto relabel = [pruner = schema](const Object& from, Object& to) {
      *to.mutable_metadata() = from.metadata();
      to.As<Unstructured>().mutable_content() = from.As<Unstructured>().content();
      PruneLeniently(*pruner, to);
      return absl::OkStatus();
    };
    for (const auto& other : schemas) {
      if (other.first == name) continue;
      builder.AddConversion({target.group, other.first, target.kind}, target, relabel);
    }
  }
}

rest::Converter::Remote ThenPruned(rest::Converter::Remote remote,
                                   std::shared_ptr<const CustomVersions::Schemas> schemas) {
  return [convert = std::move(remote), all = std::move(schemas)](
             const Context& ctx, std::vector<Object> objects, const GroupVersionKind& to) {
    absl::StatusOr<std::vector<Object>> converted = convert(ctx, std::move(objects), to);
    if (!converted.ok()) return converted;
    for (Object& object : *converted) PruneLeniently(*all->at(to.version), object);
    return converted;
  };
}

// Unless `unpruned` is remote, it changes the version alone.
absl::StatusOr<Object> ConvertUnpruned(const Context& ctx, const rest::Converter& unpruned,
                                       Object object, const GroupVersionKind& to) {
  if (unpruned.is_remote()) return unpruned.Convert(ctx, std::move(object), to);
  object.As<Unstructured>().set_gvk(to);
  return object;
}

absl::Status CheckDeclared(const VersionSchema& schema, Object& object) {
  DecodeReport report;
  schema.Prune(object, &report).IgnoreError();
  if (report.unknown_fields.empty()) return absl::OkStatus();
  return ConversionFailure(Cat(".", report.unknown_fields.front(),
                               ": field not declared in schema of ", object.gvk().api_version(),
                               ", in which a field manager owns part of the object"));
}

}  // namespace

absl::StatusOr<CustomVersions> CustomVersions::Compile(
    const Crd& crd, std::shared_ptr<webhook::ServiceResolver> resolver) {
  structural::Patterns patterns;
  Value::Array sources;
  auto compiled = std::make_shared<Schemas>();
  Scheme::Builder builder;
  for (const CrdVersion& version : crd.spec().versions()) {
    KEELSON_ASSIGN_OR_RETURN(
        const auto schema, VersionSchema::Compile(sources.emplace_back(ToValue(version)),
                                                  !crd.spec().preserve_unknown_fields(), patterns));
    (*compiled)[version.name()] = schema;
    Kind kind = CustomKind(crd, version.name());
    kind.schema = MergeSchema(schema->root());
    builder.Add(kind).AddDefaults(kind.gvk, [schema](Object& object) { schema->Default(object); });
  }
  rest::Converter::Remote remote;
  if (crd.spec().conversion().strategy() == "Webhook") {
    remote = ConversionWebhook(crd, std::move(resolver));
  } else {
    AddRelabelling(crd, *compiled, builder);
  }
  CustomVersions result{.sources = std::move(sources), .schemas = compiled};
  KEELSON_ASSIGN_OR_RETURN(result.scheme, builder.Build());
  result.converter =
      rest::Converter(result.scheme, remote ? ThenPruned(remote, compiled) : nullptr);
  result.convert_for_owners = [compiled, unpruned = rest::Converter(Scheme(), remote)](
                                  const Context& ctx, const Object& object,
                                  const GroupVersionKind& to) -> absl::StatusOr<Object> {
    KEELSON_ASSIGN_OR_RETURN(Object converted, ConvertUnpruned(ctx, unpruned, object, to));
    KEELSON_RETURN_IF_ERROR(CheckDeclared(*compiled->at(to.version), converted));
    return converted;
  };
  return result;
}

const Value& CustomVersions::SourceOf(const CrdVersion& version) const {
  return *std::find_if(sources.begin(), sources.end(), [&](const Value& source) {
    return source["name"].as_string() == version.name();
  });
}

void CustomVersions::SetReading(const std::string& storage_version,
                                rest::StorageRules& storage) const {
  storage.from_storage = [all = schemas, fallback = schemas->at(storage_version)](Object& object) {
    const auto found = all->find(object.gvk().version);
    const VersionSchema& schema = found != all->end() ? *found->second : *fallback;
    PruneLeniently(schema, object);
    schema.Default(object);
    return absl::OkStatus();
  };
}

Kind CustomKind(const Crd& crd, const std::string& version) {
  const CrdNames& names = crd.status().accepted_names();
  return {.gvk = {crd.spec().group(), version, names.kind()},
          .plural = crd.spec().names().plural(),
          .singular = names.singular(),
          .list_kind = names.list_kind(),
          .namespaced = crd.spec().scope() == "Namespaced",
          .short_names = {names.short_names().begin(), names.short_names().end()},
          .categories = {names.categories().begin(), names.categories().end()}};
}

std::vector<std::string> OtherVersionNames(const Crd& crd) {
  std::vector<std::string> names;
  for (const CrdVersion& version : crd.spec().versions()) {
    if (&version != StorageVersion(crd)) names.push_back(version.name());
  }
  return names;
}

}  // namespace keelson::crd
