// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/discovery.h"
#include "keelson/client/request.h"

namespace keelson::controllers {

inline bool HasVerb(const DiscoveredResource& resource, std::string_view verb) {
  return std::ranges::count(resource.verbs, verb) > 0;
}

inline bool IsDefinitionKind(const GroupKind& kind) {
  return kind.kind == "CustomResourceDefinition" && kind.group == "apiextensions.k8s.io";
}

inline bool IsApiServiceKind(const GroupKind& kind) {
  return kind.kind == "APIService" && kind.group == "apiregistration.k8s.io";
}

// Whether discovery may change with an object of this kind.
inline bool ChangesDiscovery(const GroupKind& kind) {
  return IsDefinitionKind(kind) || IsApiServiceKind(kind);
}

// For a page of the objects' metadata, in JSON.
inline RequestBuilder MetadataRequest(const Client& client, const GroupVersionResource& resource,
                                      int limit) {
  RequestBuilder request(client, "GET", resource.group_version());
  request.Resource(resource.resource)
      .Header("Accept",
              "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
      .Param("limit", Cat(limit));
  return request;
}

// Each resource whose objects can be listed and deleted, in its preferred version, read afresh.
// `failed` is as for Discovery::Refresh.
inline absl::StatusOr<std::vector<DiscoveredResource>> DeletableResources(
    const Context& ctx, const Discovery& discovery, std::vector<GroupVersion>* failed = nullptr) {
  KEELSON_ASSIGN_OR_RETURN(std::vector<DiscoveredResource> all, discovery.Refresh(ctx, failed));
  std::vector<DiscoveredResource> chosen;
  std::set<GroupResource> seen;
  for (DiscoveredResource& resource : all) {
    if (HasVerb(resource, "list") && HasVerb(resource, "delete") &&
        seen.insert(resource.kind.group_resource()).second) {
      chosen.push_back(std::move(resource));
    }
  }
  return chosen;
}

}  // namespace keelson::controllers
