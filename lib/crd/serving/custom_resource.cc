// SPDX-License-Identifier: Apache-2.0
#include "crd/serving/custom_resource.h"

#include <algorithm>

#include "base/strings.h"
#include "crd/schema/published_schema.h"
#include "crd/serving/columns.h"
#include "crd/serving/custom_versions.h"
#include "keelson/base/status_macros.h"
#include "keelson/crd/scale.h"
#include "keelson/meta/errors.h"
#include "keelson/server/stores.h"

namespace keelson::crd {
namespace {

using ScaleSubresource = apiextensions::v1::CustomResourceSubresourceScale;

void ValidateReplicasAt(const Object& object, const std::string& path, FieldErrors& errors) {
  const Value& replicas = ContentAt(object, path);
  if (path.empty() || replicas.is_null()) return;
  if (!replicas.is_int() || replicas.as_int() < 0) {
    errors.Invalid(FieldPath(path), replicas, "should be a non-negative integer");
  } else if (replicas.as_int() > INT32_MAX) {
    errors.Invalid(FieldPath(path), replicas, Cat("should be less than or equal to ", INT32_MAX));
  }
}

void ValidateScaleStatus(const ScaleSubresource& scale, const Object& object, FieldErrors& errors) {
  ValidateReplicasAt(object, scale.status_replicas_path(), errors);
  const std::string& path = scale.label_selector_path();
  const Value& selector = ContentAt(object, path);
  if (!path.empty() && !selector.is_null() && !selector.is_string()) {
    errors.Invalid(FieldPath(path), selector, "must be a string");
  }
}

void WarnOfBareFinalizers(const rest::Call& call, const Object& object, const Object* old) {
  absl::flat_hash_set<std::string> known = {"kubernetes", "orphan", "foregroundDeletion"};
  if (old != nullptr) {
    known.insert(old->metadata().finalizers().begin(), old->metadata().finalizers().end());
  }
  for (const std::string& finalizer : object.metadata().finalizers()) {
    if (finalizer.find('/') != std::string::npos || known.contains(finalizer)) continue;
    call.Warn(Cat("metadata.finalizers: ", Quote(finalizer),
                  ": prefer a domain-qualified finalizer name to avoid accidental conflicts with "
                  "other finalizer writers"));
  }
}

void SetCustomValidation(const std::shared_ptr<const VersionSchema>& schema,
                         const ScaleSubresource& scale, ResourceDefinition& definition) {
  definition.strategy.write.validate = [schema, scale](const rest::Call& call, const Object& object,
                                                       const Object* old, FieldErrors& errors) {
    schema->Validate(call, object, old, errors);
    ValidateReplicasAt(object, scale.spec_replicas_path(), errors);
    ValidateScaleStatus(scale, object, errors);
    if (errors.empty()) WarnOfBareFinalizers(call, object, old);
  };
  if (!definition.status) return;
  definition.status->write.validate = [schema, scale](const rest::Call& call, const Object& object,
                                                      const Object* old, FieldErrors& errors) {
    schema->ValidateStatus(call, object, *old, errors);
    ValidateScaleStatus(scale, object, errors);
  };
}

// No object outlives its definition's clean-up, or lands under the next definition of that name.
rest::Anchor DefinitionAnchor(std::shared_ptr<Store> definitions, const Crd& crd) {
  // A namesake is created after the version that is served.
  const Revision served = Versioner::Parse(crd.metadata().resource_version()).value_or(0);
  return [store = std::move(definitions), name = crd.metadata().name(), served](
             const rest::Call& call, const GroupResource& resource, const Object& object,
             bool fresh) {
    return GuardOf(call.ctx, *store, name, fresh, [&](const Store::Standing& standing) {
      if (standing.created != 0 && standing.created <= served && !standing.deleting)
        return absl::OkStatus();
      return ForbiddenError(resource, object.metadata().name(),
                            "create not allowed while custom resource definition is terminating");
    });
  };
}

ScalePaths CustomScalePaths(const Crd& crd, const ScaleSubresource& scale) {
  ScalePaths paths{scale.spec_replicas_path(), scale.status_replicas_path()};
  paths.selector = [path = scale.label_selector_path()](const Object& object) {
    return ContentAt(object, path).as_string();
  };
  for (const CrdVersion& version : crd.spec().versions()) {
    if (!version.subresources().has_scale()) continue;
    paths.spec_replicas_elsewhere[Cat(crd.spec().group(), "/", version.name())] =
        version.subresources().scale().spec_replicas_path();
  }
  return paths;
}

// The best version that is served and not deprecated, if it ranks above `deprecated`.
std::string_view SuccessorOf(const Crd& crd, const std::string& deprecated) {
  std::string_view best = deprecated;
  for (const CrdVersion& other : crd.spec().versions()) {
    if (other.served() && !other.deprecated() && IsPreferredVersion(other.name(), best)) {
      best = other.name();
    }
  }
  return best == deprecated ? "" : best;
}

std::string DeprecationWarning(const Crd& crd, const CrdVersion& version,
                               const GroupVersionKind& gvk) {
  if (!version.deprecated()) return "";
  if (version.has_deprecation_warning()) return version.deprecation_warning();
  std::string warning = Cat(gvk.api_version(), " ", gvk.kind, " is deprecated");
  if (const std::string_view successor = SuccessorOf(crd, version.name()); !successor.empty()) {
    Append(warning, "; use ", gvk.group, "/", successor, " ", gvk.kind);
  }
  return warning;
}

ResourceDefinition DefineCustomVersion(const Crd& crd, const CrdVersion& version,
                                       const CustomVersions& versions) {
  const auto& subresources = version.subresources();
  ResourceDefinition definition = ResourceDefinition::Custom(
      *versions.scheme.Find(CustomKind(crd, version.name()).gvk), subresources.has_status());
  definition.table = CustomTable(version);
  definition.strategy.fields = CustomSelectableFields(version);
  SetCustomValidation(versions.schemas->at(version.name()), subresources.scale(), definition);
  return definition;
}

// The storage version's, with all that the versions share.
ResourceDefinition DefineCustomStore(const Crd& crd, const CustomVersions& versions,
                                     const std::shared_ptr<Store>& definitions) {
  const CrdVersion& stored = *StorageVersion(crd);
  ResourceDefinition definition = DefineCustomVersion(crd, stored, versions);
  rest::Strategy& strategy = definition.strategy;
  strategy.anchor = DefinitionAnchor(definitions, crd);
  strategy.storage.other_versions = OtherVersionNames(crd);
  versions.SetReading(stored.name(), strategy.storage);
  for (const CrdVersion& version : crd.spec().versions()) {
    for (rest::SelectableField& field : CustomSelectableFields(version)) {
      if (std::ranges::count(strategy.fields, field.path, &rest::SelectableField::path) > 0)
        continue;
      strategy.fields.push_back(std::move(field));
    }
  }
  return definition;
}

// Outside of a namespace, a namespaced resource is only listed and watched.
bool HasCustomUrl(const rest::Manners::Request& request) {
  if (!request.resource.namespaced) return !request.in_namespace;
  return request.in_namespace || request.verb == "list" || request.verb == "watch";
}

absl::Status WrongCustomVerbError(const rest::Manners::Request& request) {
  if (!request.named && (request.verb == "update" || request.verb == "patch")) {
    return BadRequestError("name must be provided");
  }
  return MethodNotAllowedError(request.resource.group_resource(), request.verb);
}

absl::Status NoCustomSubresourceError(const rest::Manners::Request& request) {
  return NotFoundError(request.resource.group_resource(), request.name);
}

// Kubernetes serves custom resources by other code than its own, and it shows.
rest::Manners CustomManners() {
  return {.has_url = HasCustomUrl,
          .wrong_verb = WrongCustomVerbError,
          .no_subresource = NoCustomSubresourceError,
          .verb_order = {"delete", "deletecollection", "get", "list", "patch", "create"},
          .first_subresource = "status",
          .qualifies_kinds = true};
}

void AddCustomRoutes(const Crd& crd, const CrdVersion& version, const CustomVersions& versions,
                     StoredResource made, std::vector<rest::Route>& routes) {
  for (rest::Route& route : made.routes) {
    // As in Kubernetes, a status write comes to own the metadata it sends, though that is dropped.
    if (route.subresource == "status") route.ignored_fields = {"spec"};
    route.scheme = versions.scheme;
    if (route.converter) route.convert_for_owners = versions.convert_for_owners;
    route.openapi_schema = PublishedSchema(version);
    route.prune = [schema = versions.schemas->at(version.name())](Object& object,
                                                                  DecodeReport* report) {
      return schema->Prune(object, report);
    };
  }
  if (version.subresources().has_scale()) {
    made.routes.push_back(MakeScaleRoute(
        made.store, CustomScalePaths(crd, version.subresources().scale()), versions.converter));
  }
  for (rest::Route& route : made.routes) {
    route.manners = CustomManners();
    route.deprecation_warning = DeprecationWarning(crd, version, route.resource.gvk);
    routes.push_back(std::move(route));
  }
}

}  // namespace

absl::StatusOr<StoredResource> MakeCustomResource(Registry& registry, const Crd& crd,
                                                  const CrdSurroundings& surroundings) {
  if (StorageVersion(crd) == nullptr) {
    return absl::InvalidArgumentError("it has no storage version");
  }
  KEELSON_ASSIGN_OR_RETURN(const CustomVersions versions,
                           CustomVersions::Compile(crd, surroundings.resolver));
  KEELSON_ASSIGN_OR_RETURN(
      StoredResource stored,
      MakeStoredResource(registry, DefineCustomStore(crd, versions, surroundings.definitions)));
  StoredResource result{.store = stored.store};
  std::vector<rest::Route> unserved;
  for (const CrdVersion& version : crd.spec().versions()) {
    // Among several, even the storage version has objects to convert: those stored in another.
    KEELSON_ASSIGN_OR_RETURN(
        StoredResource made,
        crd.spec().versions_size() == 1
            ? stored
            : MakeStoredVersion(*stored.store, DefineCustomVersion(crd, version, versions),
                                versions.converter));
    AddCustomRoutes(crd, version, versions, std::move(made),
                    version.served() ? result.routes : unserved);
  }
  for (rest::Route& route : unserved) {
    const auto host =
        std::ranges::find(result.routes, route.subresource, &rest::Route::subresource);
    if (host != result.routes.end()) host->unserved_versions.push_back(std::move(route));
  }
  return result;
}

}  // namespace keelson::crd
