// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "apiserver/discovery/document.h"
#include "apiserver/routing/endpoint.h"
#include "keelson/apiserver/aggregation.h"
#include "keelson/http/message.h"

namespace keelson::apiserver {

// "/api/v1" or "/apis/apps/v1".
std::string VersionPath(const GroupVersion& name);

// The routes of one group version. Tables share it, and so its documents, until a route changes.
struct VersionRoutes {
  std::string Path() const { return VersionPath(name); }
  // Null when there is none.
  std::shared_ptr<const Endpoint> Find(std::string_view plural, std::string_view subresource) const;
  bool advertised() const { return endpoints.front()->advertised; }

  GroupVersion name;
  // By plural, then subresource. Never empty.
  std::vector<std::shared_ptr<const Endpoint>> endpoints;
  LazyDocument discovery;
  LazyDocument openapi;
};

struct GroupRoutes {
  std::string name;
  // The preferred one first. Never empty.
  std::vector<std::shared_ptr<const VersionRoutes>> versions;
};

// Tables share it until it is replaced.
struct Registered {
  Registration registration;
  LazyDocument openapi;
};

// Everything that is served at one moment. A change is made to a copy, which then takes the
// original's place; a table that requests can see never changes.
class RouteTable {
 public:
  // What depends on all routes.
  struct Documents {
    LazyDocument groups;
    LazyDocument aggregated_core;
    LazyDocument aggregated_groups;
    LazyDocument openapi_index;
    LazyDocument openapi_v2_json;
    LazyDocument openapi_v2_protobuf;
  };
  using Mounts = std::map<std::string, std::shared_ptr<http::Handler>, std::less<>>;
  using Registrations = std::map<GroupVersion, std::shared_ptr<const Registered>>;

  RouteTable() = default;
  // The copy makes its own documents.
  RouteTable(const RouteTable& other)
      : groups_(other.groups_),
        positions_(other.positions_),
        mounts_(other.mounts_),
        registrations_(other.registrations_),
        has_delegates_(other.has_delegates_) {}
  RouteTable& operator=(const RouteTable&) = delete;

  // Removes `replaced`, if given, and adds `added`. Errors are those of ApiServer::AddRoutes.
  absl::Status Change(const GroupResource* replaced,
                      const std::vector<std::shared_ptr<const Endpoint>>& added);
  // Errors are those of ApiServer::Mount.
  absl::Status Mount(std::string path, std::shared_ptr<http::Handler> handler);
  // Errors are those of ApiServer::Register.
  absl::Status Register(std::vector<Registration> added);
  void Unregister(const GroupVersion& name);

  // Each gives null when there is none.
  const GroupRoutes* FindGroup(std::string_view group) const;
  const VersionRoutes* FindVersion(std::string_view group, std::string_view version) const;
  http::Handler* FindMount(std::string_view path) const;
  // A registration with a handler.
  const Registered* FindDelegate(const GroupVersion& name) const;

  // The endpoints, in every advertised version, that admission knows by these names.
  const std::vector<const Endpoint*>& Equivalents(const GroupResource& resource,
                                                  const std::string& subresource) const;

  // In the order in which they came. The core group is one of them.
  const std::vector<std::shared_ptr<const GroupRoutes>>& groups() const { return groups_; }
  const Mounts& mounts() const { return mounts_; }
  const Registrations& registrations() const { return *registrations_; }
  bool has_delegates() const { return has_delegates_; }
  const Documents& documents() const { return documents_; }

 private:
  void Store(const GroupVersion& name, std::vector<std::shared_ptr<const Endpoint>> endpoints);
  void DropEmptyGroups();
  void SetRegistrations(Registrations registrations);

  std::vector<std::shared_ptr<const GroupRoutes>> groups_;
  absl::flat_hash_map<std::string, std::size_t> positions_;  // In `groups_`.
  Mounts mounts_;
  std::shared_ptr<const Registrations> registrations_ = std::make_shared<Registrations>();
  bool has_delegates_ = false;
  Documents documents_;
  mutable std::once_flag equivalents_found_;
  mutable std::map<std::pair<GroupResource, std::string>, std::vector<const Endpoint*>>
      equivalents_;
};

}  // namespace keelson::apiserver
