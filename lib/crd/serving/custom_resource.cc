// SPDX-License-Identifier: Apache-2.0
#include "crd/serving/custom_resource.h"

#include <algorithm>

#include "base/strings.h"
#include "crd/serving/custom_versions.h"
#include "keelson/base/status_macros.h"
#include "keelson/crd/scale.h"
#include "keelson/meta/errors.h"
#include "keelson/server/stores.h"

namespace keelson::crd {
namespace {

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

ResourceDefinition DefineCustomVersion(const Crd& crd, const CrdVersion& version,
                                       const CustomVersions& versions) {
  const Value& source = versions.SourceOf(version);
  ResourceDefinition definition =
      ResourceDefinition::Custom(*versions.scheme.Find(CustomKind(crd, version.name()).gvk),
                                 version.subresources().has_status());
  definition.table = custom::TableOf(source);
  definition.strategy.fields = custom::SelectableFieldsOf(source);
  custom::ValidateFirst(source, versions.schemas->at(version.name()), definition);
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
  for (const Value& version : versions.sources) {
    for (rest::SelectableField& field : custom::SelectableFieldsOf(version)) {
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
  const Value& source = versions.SourceOf(version);
  for (rest::Route& route : made.routes) {
    // As in Kubernetes, a status write comes to own the metadata it sends, though that is dropped.
    if (route.subresource == "status") route.ignored_fields = {"spec"};
    route.scheme = versions.scheme;
    if (route.converter) route.convert_for_owners = versions.convert_for_owners;
    route.openapi_schema = custom::PublishedSchema(source);
    route.prune = [schema = versions.schemas->at(version.name())](Object& object,
                                                                  DecodeReport* report) {
      return schema->Prune(object, report);
    };
  }
  if (version.subresources().has_scale()) {
    made.routes.push_back(MakeScaleRoute(
        made.store, custom::ScalePathsOf(source, versions.sources, crd.spec().group()),
        versions.converter));
  }
  for (rest::Route& route : made.routes) {
    route.manners = CustomManners();
    route.deprecation_warning =
        custom::DeprecationWarning(source, versions.sources, route.resource.gvk);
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
