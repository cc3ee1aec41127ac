// SPDX-License-Identifier: Apache-2.0
#include "apiserver/routing/route_table.h"

#include <algorithm>

#include "apiserver/dialect.h"
#include "apiserver/routing/request_info.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"

namespace keelson::apiserver {
namespace {

using Endpoints = std::vector<std::shared_ptr<const Endpoint>>;
using EndpointKey = std::pair<std::string_view, std::string_view>;

EndpointKey KeyOf(const std::shared_ptr<const Endpoint>& endpoint) {
  return {endpoint->route.resource.plural, endpoint->route.subresource};
}

Endpoints::const_iterator PlaceOf(const Endpoints& endpoints, const EndpointKey& key) {
  return std::partition_point(endpoints.begin(), endpoints.end(),
                              [&](const auto& endpoint) { return KeyOf(endpoint) < key; });
}

absl::Status InsertEndpoint(std::shared_ptr<const Endpoint> endpoint, Endpoints& endpoints) {
  const auto place = PlaceOf(endpoints, KeyOf(endpoint));
  if (place != endpoints.end() && KeyOf(*place) == KeyOf(endpoint)) {
    return absl::AlreadyExistsError(Cat(endpoint->Name(), " is already served in ",
                                        endpoint->route.resource.gvk.api_version()));
  }
  if (!endpoints.empty()) KEELSON_RETURN_IF_ERROR(CheckSameDialect(*endpoint, *endpoints.front()));
  endpoints.insert(place, std::move(endpoint));
  return absl::OkStatus();
}

}  // namespace

std::string VersionPath(const GroupVersion& name) {
  return Cat(name.group.empty() ? "/api/" : "/apis/", name.ToString());
}

std::shared_ptr<const Endpoint> VersionRoutes::Find(std::string_view plural,
                                                    std::string_view subresource) const {
  const EndpointKey key(plural, subresource);
  const auto place = PlaceOf(endpoints, key);
  return place != endpoints.end() && KeyOf(*place) == key ? *place : nullptr;
}

absl::Status RouteTable::Change(const GroupResource* replaced, const Endpoints& added) {
  std::map<GroupVersion, Endpoints> drafts;
  std::vector<GroupVersion> order;
  const auto draft = [&](const GroupVersion& name) -> Endpoints& {
    const auto [entry, is_new] = drafts.try_emplace(name);
    if (is_new) {
      order.push_back(name);
      const VersionRoutes* served = FindVersion(name.group, name.version);
      if (served != nullptr) entry->second = served->endpoints;
    }
    return entry->second;
  };

  if (const GroupRoutes* group = replaced != nullptr ? FindGroup(replaced->group) : nullptr) {
    for (const auto& version : group->versions) {
      std::erase_if(draft(version->name), [&](const auto& endpoint) {
        return endpoint->route.resource.plural == replaced->resource;
      });
    }
  }
  for (const auto& endpoint : added) {
    KEELSON_RETURN_IF_ERROR(
        InsertEndpoint(endpoint, draft(endpoint->route.resource.gvk.group_version())));
  }
  for (const GroupVersion& name : order) Store(name, std::move(drafts[name]));
  if (replaced != nullptr) DropEmptyGroups();
  return absl::OkStatus();
}

void RouteTable::Store(const GroupVersion& name, Endpoints endpoints) {
  const auto [position, is_new] = positions_.try_emplace(name.group, groups_.size());
  if (is_new) groups_.push_back(std::make_shared<const GroupRoutes>(GroupRoutes{name.group}));
  auto group = std::make_shared<GroupRoutes>(*groups_[position->second]);
  auto& versions = group->versions;
  std::erase_if(versions, [&](const auto& version) { return version->name == name; });
  if (!endpoints.empty()) {
    auto stored = std::make_shared<VersionRoutes>();
    stored->name = name;
    stored->endpoints = std::move(endpoints);
    const auto place = std::find_if(versions.begin(), versions.end(), [&](const auto& version) {
      return IsPreferredVersion(name.version, version->name.version);
    });
    versions.insert(place, std::move(stored));
  }
  groups_[position->second] = std::move(group);
}

void RouteTable::DropEmptyGroups() {
  if (std::erase_if(groups_, [](const auto& group) { return group->versions.empty(); }) == 0)
    return;
  positions_.clear();
  for (std::size_t i = 0; i < groups_.size(); ++i) positions_[groups_[i]->name] = i;
}

absl::Status RouteTable::Mount(std::string path, std::shared_ptr<http::Handler> handler) {
  if (handler == nullptr) return absl::InvalidArgumentError("cannot mount a null handler");
  const std::string directory = path + "/";
  if (!path.starts_with('/') || path == "/" || directory.starts_with("/api/") ||
      directory.starts_with("/apis/")) {
    return absl::InvalidArgumentError(
        Cat("cannot mount at ", Quote(path), ": choose a path below / and outside /api and /apis"));
  }
  if (mounts_.contains(path)) return absl::AlreadyExistsError(Cat(Quote(path), " is mounted"));
  mounts_.emplace(std::move(path), std::move(handler));
  return absl::OkStatus();
}

absl::Status RouteTable::Register(std::vector<Registration> added) {
  Registrations all = *registrations_;
  for (Registration& registration : added) {
    const GroupVersion name = registration.name;
    if (!IsPathSegment(name.version) ||
        (name.group.empty() ? registration.handler != nullptr : !IsPathSegment(name.group))) {
      return absl::InvalidArgumentError(
          Cat("cannot register ", Quote(name.ToString()),
              ": its names must fit in a URL, and the core group can have no handler"));
    }
    auto registered = std::make_shared<Registered>();
    registered->registration = std::move(registration);
    all[name] = std::move(registered);
  }
  SetRegistrations(std::move(all));
  return absl::OkStatus();
}

void RouteTable::Unregister(const GroupVersion& name) {
  Registrations all = *registrations_;
  all.erase(name);
  SetRegistrations(std::move(all));
}

void RouteTable::SetRegistrations(Registrations registrations) {
  has_delegates_ = std::ranges::any_of(registrations, [](const auto& entry) {
    return entry.second->registration.handler != nullptr;
  });
  registrations_ = std::make_shared<const Registrations>(std::move(registrations));
}

const Registered* RouteTable::FindDelegate(const GroupVersion& name) const {
  const auto found = registrations_->find(name);
  if (found == registrations_->end()) return nullptr;
  return found->second->registration.handler != nullptr ? found->second.get() : nullptr;
}

const GroupRoutes* RouteTable::FindGroup(std::string_view group) const {
  const auto position = positions_.find(ToAbsl(group));
  return position == positions_.end() ? nullptr : groups_[position->second].get();
}

const VersionRoutes* RouteTable::FindVersion(std::string_view group,
                                             std::string_view version) const {
  const GroupRoutes* routes = FindGroup(group);
  if (routes == nullptr) return nullptr;
  for (const auto& candidate : routes->versions) {
    if (candidate->name.version == version) return candidate.get();
  }
  return nullptr;
}

http::Handler* RouteTable::FindMount(std::string_view path) const {
  // A handler that resolved ".." would serve another path than the one that was authorized.
  if (path.find("/../") != std::string_view::npos || path.ends_with("/..")) return nullptr;
  http::Handler* longest = nullptr;
  for (const auto& [mounted, handler] : mounts_) {  // A prefix sorts before what extends it.
    if (mounted.ends_with('/') ? path.starts_with(mounted) : path == mounted) {
      longest = handler.get();
    }
  }
  return longest;
}

const std::vector<const Endpoint*>& RouteTable::Equivalents(const GroupResource& resource,
                                                            const std::string& subresource) const {
  std::call_once(equivalents_found_, [this] {
    for (const auto& group : groups_) {
      for (const auto& version : group->versions) {
        if (!version->advertised()) continue;
        for (const auto& endpoint : version->endpoints) {
          auto& peers = equivalents_[{endpoint->admission_resource, endpoint->route.subresource}];
          peers.push_back(endpoint.get());
          for (const auto& other : endpoint->unserved) peers.push_back(other.get());
        }
      }
    }
  });
  static const std::vector<const Endpoint*> kNone;
  const auto found = equivalents_.find({resource, subresource});
  return found == equivalents_.end() ? kNone : found->second;
}

}  // namespace keelson::apiserver
