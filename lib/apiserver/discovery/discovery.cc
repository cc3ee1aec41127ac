// SPDX-License-Identifier: Apache-2.0
#include "apiserver/discovery/discovery.h"

#include <cstddef>
#include <set>
#include <utility>

#include "apiserver/discovery/foreign_documents.h"
#include "base/strings.h"
#include "keelson/base/version.h"

namespace keelson::apiserver {
namespace {

Value VersionReference(const ListedVersion& version) {
  return Value::Map{{"groupVersion", version.name.ToString()}, {"version", version.name.version}};
}

Value GroupSummary(const ListedGroup& group) {
  Value::Array versions;
  for (const auto& version : group.versions) versions.push_back(VersionReference(version));
  return Value::Map{{"name", group.name},
                    {"preferredVersion", VersionReference(group.versions.front())},
                    {"versions", std::move(versions)}};
}

// Discovery leaves out a kind's group and version where they are those of the URL.
GroupVersionKind RelativeKind(const rest::Route& route) {
  const GroupVersionKind& gvk = route.wire_kind().gvk;
  if (gvk.group_version() != route.resource.gvk.group_version()) return gvk;
  return {.kind = gvk.kind};
}

void AddAliases(const Kind& kind, Value& entry) {
  if (!kind.short_names.empty()) entry.Ensure("shortNames") = StringArray(kind.short_names);
  if (!kind.categories.empty()) entry.Ensure("categories") = StringArray(kind.categories);
}

Value ResourceEntry(const Endpoint& endpoint) {
  const rest::Route& route = endpoint.route;
  const GroupVersionKind kind = RelativeKind(route);
  Value entry = Value::Map{{"name", endpoint.Name()},
                           {"singularName", ""},
                           {"namespaced", route.resource.namespaced},
                           {"kind", kind.kind},
                           {"verbs", StringArray(endpoint.VerbNames())}};
  if (!kind.group.empty()) entry.Ensure("group") = kind.group;
  if (!kind.version.empty()) entry.Ensure("version") = kind.version;
  if (route.subresource.empty()) {
    entry.Ensure("singularName") = route.resource.singular;
    AddAliases(route.resource, entry);
  }
  return entry;
}

Value AggregatedVersion(const VersionRoutes& version) {
  Value::Array resources;
  for (const auto& endpoint : version.endpoints) {
    const rest::Route& route = endpoint->route;
    if (resources.empty() || resources.back()["resource"].as_string() != route.resource.plural) {
      resources.push_back(AggregatedResource(route.resource));
    }
    Value* entry = &resources.back();
    if (route.subresource.empty()) {
      AddAliases(route.resource, *entry);
    } else {
      entry = &entry->Ensure("subresources").mutable_array().emplace_back();
      entry->Ensure("subresource") = route.subresource;
    }
    entry->Ensure("responseKind") =
        KindValue(route.manners.qualifies_kinds ? route.wire_kind().gvk : RelativeKind(route));
    entry->Ensure("verbs") = StringArray(endpoint->VerbNames());
  }
  Value described = Value::Map{{"version", version.name.version}, {"freshness", "Current"}};
  described.Ensure("resources") = std::move(resources);
  return described;
}

}  // namespace

Value RootPaths(const RouteTable& table) {
  std::set<std::string> paths = {"/api",        "/apis",       "/healthz", "/livez",  "/metrics",
                                 "/openapi/v2", "/openapi/v3", "/readyz",  "/version"};
  for (const ListedGroup& group : ListGroups(table)) {
    if (!group.name.empty()) paths.insert(Cat("/apis/", group.name));
    for (const ListedVersion& version : group.versions) paths.insert(VersionPath(version.name));
  }
  for (const auto& mount : table.mounts()) paths.insert(mount.first);
  return Value::Map{{"paths", Value::Array(paths.begin(), paths.end())}};
}

Value VersionInfo() {
#if defined(__x86_64__)
  constexpr const char* kPlatform = "linux/amd64";
#elif defined(__aarch64__)
  constexpr const char* kPlatform = "linux/arm64";
#else
  constexpr const char* kPlatform = "linux";
#endif
  // Generated clients require the fields that say nothing here.
  return Value::Map{{"major", "1"},
                    {"minor", "34"},
                    {"emulationMajor", "1"},
                    {"emulationMinor", "34"},
                    {"minCompatibilityMajor", "1"},
                    {"minCompatibilityMinor", "33"},
                    {"gitVersion", kKubernetesVersion},
                    {"gitCommit", ""},
                    {"gitTreeState", ""},
                    {"buildDate", "1970-01-01T00:00:00Z"},
                    {"goVersion", ""},
                    {"compiler", __VERSION__},
                    {"platform", kPlatform}};
}

Value CoreVersions(const RouteTable& table, std::string_view address) {
  Value::Array versions;
  if (const GroupRoutes* core = table.FindGroup("")) {
    for (const auto& version : core->versions) versions.emplace_back(version->name.version);
  }
  Value::Array addresses;
  if (!address.empty()) {
    addresses.emplace_back(Value::Map{{"clientCIDR", "0.0.0.0/0"}, {"serverAddress", address}});
  }
  return Value::Map{{"kind", "APIVersions"},
                    {"versions", std::move(versions)},
                    {"serverAddressByClientCIDRs", std::move(addresses)}};
}

Value GroupList(const RouteTable& table) {
  Value list = Value::Map{{"kind", "APIGroupList"}, {"apiVersion", "v1"}};
  Value::Array& groups = list.Ensure("groups").mutable_array();
  for (const ListedGroup& group : ListGroups(table)) {
    if (!group.name.empty()) groups.push_back(GroupSummary(group));
  }
  return list;
}

Value GroupDescription(const ListedGroup& group) {
  Value description = GroupSummary(group);
  description.Ensure("kind") = "APIGroup";
  description.Ensure("apiVersion") = "v1";
  return description;
}

Value ResourceList(const VersionRoutes& version) {
  Value list = Value::Map{{"kind", "APIResourceList"}, {"groupVersion", version.name.ToString()}};
  if (!version.name.group.empty()) list.Ensure("apiVersion") = "v1";
  Value::Array& resources = list.Ensure("resources").mutable_array();
  std::string_view plural;
  std::ptrdiff_t subresources = 0;  // Of `plural`, so far.
  for (const auto& endpoint : version.endpoints) {
    const rest::Route& route = endpoint->route;
    if (std::exchange(plural, route.resource.plural) != route.resource.plural) subresources = 0;
    const bool first = route.subresource == route.manners.first_subresource;
    resources.insert(resources.end() - (first ? subresources : 0), ResourceEntry(*endpoint));
    if (!route.subresource.empty()) ++subresources;
  }
  return list;
}

Value AggregatedDiscovery(const RouteTable& table, bool core) {
  Value list = Value::Map{{"kind", "APIGroupDiscoveryList"},
                          {"apiVersion", "apidiscovery.k8s.io/v2"},
                          {"metadata", Value::Map()}};
  Value::Array& items = list.Ensure("items").mutable_array();
  for (const ListedGroup& group : ListGroups(table)) {
    if (group.name.empty() != core) continue;
    Value::Array versions;
    for (const ListedVersion& version : group.versions) {
      if (!version.advertised()) continue;
      versions.push_back(version.delegate != nullptr
                             ? ForeignAggregatedVersion(version.delegate->registration)
                             : AggregatedVersion(*version.routes));
    }
    if (versions.empty()) continue;
    Value& item = items.emplace_back(Value::Map{{"metadata", Value::Map()}});
    if (!core) item.Ensure("metadata").Ensure("name") = group.name;
    item.Ensure("versions") = std::move(versions);
  }
  return list;
}

Value AggregatedResource(const Kind& kind) {
  return Value::Map{{"resource", kind.plural},
                    {"singularResource", kind.singular},
                    {"scope", kind.namespaced ? "Namespaced" : "Cluster"},
                    {"responseKind", KindValue({})},
                    {"verbs", Value::Array()}};
}

Value KindValue(const GroupVersionKind& gvk) {
  return Value::Map{{"group", gvk.group}, {"version", gvk.version}, {"kind", gvk.kind}};
}

}  // namespace keelson::apiserver
