// SPDX-License-Identifier: Apache-2.0
#include "apiserver/discovery/listing.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

namespace keelson::apiserver {

ListedGroup ListGroup(const RouteTable& table, const std::string& name) {
  std::vector<ListedVersion> versions;
  if (const GroupRoutes* routes = table.FindGroup(name)) {
    for (const auto& version : routes->versions) versions.push_back({version->name, version.get()});
  }
  std::optional<int> priority;
  const RouteTable::Registrations& registered = table.registrations();
  for (auto entry = registered.lower_bound({name, ""});
       entry != registered.end() && entry->first.group == name; ++entry) {
    const Registration& registration = entry->second->registration;
    auto version = std::ranges::find(versions, entry->first, &ListedVersion::name);
    if (version == versions.end()) version = versions.insert(version, {entry->first});
    if (registration.handler != nullptr) *version = {entry->first, nullptr, entry->second.get()};
    version->priority = registration.version_priority;
    priority = std::max(priority.value_or(0), registration.group_priority);
  }
  // The core group's order is that of its routes, not all of which may be advertised.
  if (!name.empty()) {
    std::ranges::sort(versions, [](const ListedVersion& a, const ListedVersion& b) {
      if (a.priority != b.priority) return a.priority > b.priority;
      return IsPreferredVersion(a.name.version, b.name.version);
    });
  }
  return {name, priority.value_or(Registration::kUsualGroupPriority), std::move(versions)};
}

std::vector<ListedGroup> ListGroups(const RouteTable& table) {
  std::vector<ListedGroup> groups;
  for (const auto& group : table.groups()) groups.push_back(ListGroup(table, group->name));
  if (table.registrations().empty()) return groups;

  std::set<std::string> without_routes;
  for (const auto& [name, registered] : table.registrations()) {
    if (table.FindGroup(name.group) == nullptr) without_routes.insert(name.group);
  }
  for (const std::string& name : without_routes) groups.push_back(ListGroup(table, name));
  std::ranges::sort(groups, [](const ListedGroup& a, const ListedGroup& b) {
    return a.priority != b.priority ? a.priority > b.priority : a.name < b.name;
  });
  return groups;
}

}  // namespace keelson::apiserver
