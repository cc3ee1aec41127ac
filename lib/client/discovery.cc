// SPDX-License-Identifier: Apache-2.0
#include "keelson/client/discovery.h"

#include <mutex>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "client/bodies.h"
#include "client/client_state.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/request.h"

namespace keelson {
namespace {

constexpr std::string_view kAcceptAggregated =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";

using DiscoveredResources = std::vector<DiscoveredResource>;

absl::StatusOr<Value> FetchDocument(const Context& ctx, const Client& client,
                                    const RequestBuilder& request) {
  KEELSON_ASSIGN_OR_RETURN(const ApiReply reply, request.Do(ctx));
  return client_internal::ReadValue(client.options(), reply.body);
}

std::vector<std::string> StringsIn(const Value& array) {
  std::vector<std::string> strings;
  for (const Value& item : array.as_array()) strings.push_back(item.as_string());
  return strings;
}

// `entry` gives what both forms of discovery spell alike.
DiscoveredResource Discovered(Kind kind, const Value& entry) {
  if (kind.singular.empty()) kind.singular = absl::AsciiStrToLower(kind.gvk.kind);
  kind.list_kind = kind.gvk.kind + "List";
  kind.short_names = StringsIn(entry["shortNames"]);
  kind.categories = StringsIn(entry["categories"]);
  return {.kind = std::move(kind), .verbs = StringsIn(entry["verbs"])};
}

void AddAggregatedVersion(const std::string& group, const Value& version,
                          DiscoveredResources& found) {
  for (const Value& entry : version["resources"].as_array()) {
    const std::string& kind = entry["responseKind"]["kind"].as_string();
    if (kind.empty()) continue;  // It has only subresources.
    found.push_back(Discovered({.gvk = {group, version["version"].as_string(), kind},
                                .plural = entry["resource"].as_string(),
                                .singular = entry["singularResource"].as_string(),
                                .namespaced = entry["scope"].as_string() == "Namespaced"},
                               entry));
    for (const Value& subresource : entry["subresources"].as_array()) {
      found.back().subresources.push_back(subresource["subresource"].as_string());
    }
  }
}

void AddPlainVersion(const GroupVersion& version, const Value::Array& entries,
                     DiscoveredResources& found) {
  absl::flat_hash_map<std::string, std::vector<std::string>> subresources;
  for (const Value& entry : entries) {
    const std::string& name = entry["name"].as_string();
    if (const std::size_t slash = name.find('/'); slash != std::string::npos) {
      subresources[name.substr(0, slash)].push_back(name.substr(slash + 1));
    }
  }
  for (const Value& entry : entries) {
    const std::string& name = entry["name"].as_string();
    if (name.find('/') != std::string::npos) continue;
    found.push_back(Discovered({.gvk = {version.group, version.version, entry["kind"].as_string()},
                                .plural = name,
                                .singular = entry["singularName"].as_string(),
                                .namespaced = entry["namespaced"].as_bool()},
                               entry));
    found.back().subresources = std::move(subresources[name]);
  }
}

// Of an APIVersions or an APIGroupList.
std::vector<GroupVersion> PlainVersions(const Value& root) {
  std::vector<GroupVersion> versions;
  for (const Value& version : root["versions"].as_array()) {
    versions.push_back({"", version.as_string()});
  }
  for (const Value& group : root["groups"].as_array()) {
    const std::string& name = group["name"].as_string();
    const std::string& preferred = group["preferredVersion"]["version"].as_string();
    if (!preferred.empty()) versions.push_back({name, preferred});
    for (const Value& entry : group["versions"].as_array()) {
      const std::string& version = entry["version"].as_string();
      if (version != preferred) versions.push_back({name, version});
    }
  }
  return versions;
}

absl::Status DiscoverUnder(const Context& ctx, const Client& client, std::string_view path,
                           DiscoveredResources& found, std::vector<GroupVersion>& failed) {
  const absl::StatusOr<Value> root = FetchDocument(
      ctx, client, RequestBuilder(client, "GET").AbsPath(path).Header("Accept", kAcceptAggregated));
  // A server of one's own may have no core group, or nothing else.
  if (!root.ok()) return absl::IsNotFound(root.status()) ? absl::OkStatus() : root.status();
  for (const Value& group : (*root)["items"].as_array()) {
    for (const Value& version : group["versions"].as_array()) {
      const std::string& name = group["metadata"]["name"].as_string();
      if (version["freshness"].as_string() == "Stale") {
        failed.push_back({name, version["version"].as_string()});
      } else {
        AddAggregatedVersion(name, version, found);
      }
    }
  }
  for (const GroupVersion& version : PlainVersions(*root)) {
    const absl::StatusOr<Value> list =
        FetchDocument(ctx, client, RequestBuilder(client, "GET", version).MaxRetries(1));
    KEELSON_RETURN_IF_ERROR(ctx.status());
    if (list.ok()) {
      AddPlainVersion(version, (*list)["resources"].as_array(), found);
    } else {
      failed.push_back(version);
      client.options().logger.Log(LogLevel::kWarning, "an API version is left out of discovery",
                                  {{"version", version.ToString()}});
    }
  }
  return absl::OkStatus();
}

RestMapper MapperOf(const DiscoveredResources& resources) {
  std::vector<Kind> kinds;
  kinds.reserve(resources.size());
  for (const DiscoveredResource& resource : resources) kinds.push_back(resource.kind);
  return RestMapper(std::move(kinds));
}

}  // namespace

Discovery::Discovery(Client client) : client_(std::move(client)) {}

absl::StatusOr<std::vector<DiscoveredResource>> Discovery::Refresh(
    const Context& ctx, std::vector<GroupVersion>* failed) const {
  std::vector<GroupVersion> unwanted;
  if (failed == nullptr) failed = &unwanted;
  DiscoveredResources found;
  KEELSON_RETURN_IF_ERROR(DiscoverUnder(ctx, client_, "api", found, *failed));
  KEELSON_RETURN_IF_ERROR(DiscoverUnder(ctx, client_, "apis", found, *failed));
  RestMapper mapper = MapperOf(found);
  const std::lock_guard lock(client_.state_->server->discovery_mutex);
  client_.state_->server->discovered = std::move(mapper);
  return found;
}

absl::StatusOr<RestMapper> Discovery::Mapper(const Context& ctx) const {
  if (std::optional<RestMapper> known = Known()) return *std::move(known);
  KEELSON_ASSIGN_OR_RETURN(const DiscoveredResources found, Refresh(ctx));
  return MapperOf(found);
}

absl::StatusOr<Kind> Discovery::Find(const Context& ctx, const GroupVersionKind& gvk) const {
  return Look(ctx, [&gvk](const RestMapper& mapper) {
    if (gvk.version.empty()) return mapper.ForKind(gvk.group_kind());
    return mapper.ForKind(gvk.group_kind(), {gvk.version});
  });
}

absl::StatusOr<Kind> Discovery::Resolve(const Context& ctx, std::string_view name) const {
  return Look(ctx, [name](const RestMapper& mapper) { return mapper.Resolve(name); });
}

std::optional<RestMapper> Discovery::Known() const {
  const std::lock_guard lock(client_.state_->server->discovery_mutex);
  return client_.state_->server->discovered;
}

absl::StatusOr<Kind> Discovery::Look(
    const Context& ctx,
    const std::function<absl::StatusOr<Kind>(const RestMapper&)>& lookup) const {
  if (const std::optional<RestMapper> known = Known()) {
    absl::StatusOr<Kind> kind = lookup(*known);
    if (!absl::IsNotFound(kind.status())) return kind;
  }
  // Not Known(): a slower reader may have put an older answer there since.
  KEELSON_ASSIGN_OR_RETURN(const DiscoveredResources found, Refresh(ctx));
  return lookup(MapperOf(found));
}

}  // namespace keelson
