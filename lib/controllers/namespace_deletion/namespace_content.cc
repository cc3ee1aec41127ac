// SPDX-License-Identifier: Apache-2.0
#include "controllers/namespace_deletion/namespace_content.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "controllers/kinds.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/base/json.h"
#include "keelson/client/api.h"

namespace keelson::controllers {
namespace {

struct Occupant {
  std::string name;
  std::string uid;
  bool marked = false;
  Leftovers::Finalizers finalizers;
};

absl::StatusOr<std::vector<Occupant>> ListOccupants(const Context& ctx, const ObjectApi& api) {
  constexpr int kPageSize = 250;
  const Kind& kind = api.kind();
  std::vector<Occupant> occupants;
  std::string token;
  do {
    RequestBuilder request =
        MetadataRequest(api.client(), {kind.gvk.group, kind.gvk.version, kind.plural}, kPageSize);
    request.Namespace(api.namespace_name());
    if (!token.empty()) request.Param("continue", token);
    KEELSON_ASSIGN_OR_RETURN(const ApiReply reply, request.Do(ctx));
    KEELSON_ASSIGN_OR_RETURN(const Value page, ParseJson(reply.body));
    for (const Value& item : page["items"].as_array()) {
      const Value& metadata = item["metadata"];
      occupants.push_back({metadata["name"].as_string(), metadata["uid"].as_string(),
                           !metadata["deletionTimestamp"].is_null()});
      for (const Value& finalizer : metadata["finalizers"].as_array()) {
        occupants.back().finalizers.push_back(finalizer.as_string());
      }
    }
    token = page["metadata"]["continue"].as_string();
  } while (!token.empty());
  return occupants;
}

// Returns the objects that are still there.
absl::StatusOr<std::vector<Occupant>> Evacuate(const Context& ctx, const ObjectApi& api,
                                               const ObjectMeta& doomed) {
  KEELSON_ASSIGN_OR_RETURN(std::vector<Occupant> occupants, ListOccupants(ctx, api));
  if (std::ranges::all_of(occupants, &Occupant::marked)) return occupants;
  // Someone else may have finished the work, and the name may be in use again.
  KEELSON_ASSIGN_OR_RETURN(const auto now,
                           Api<core::v1::Namespace>(api.client()).Get(ctx, doomed.name()));
  if (now.metadata().uid() != doomed.uid()) return absl::AbortedError("the namespace is a new one");
  absl::Status failure;
  for (const Occupant& occupant : occupants) {
    if (occupant.marked) continue;
    const absl::Status status =
        api.Delete(ctx, occupant.name,
                   {.propagation = DeleteOptions::Propagation::kBackground, .uid = occupant.uid});
    KEELSON_RETURN_IF_ERROR(ctx.status());
    if (!IsNotFound(status)) failure.Update(status);
  }
  KEELSON_RETURN_IF_ERROR(failure);
  return ListOccupants(ctx, api);
}

absl::Status DescribeFailedVersions(const std::vector<GroupVersion>& failed) {
  std::string names;
  for (const GroupVersion& version : failed)
    Append(names, names.empty() ? "" : ", ", version.ToString());
  return failed.empty() ? absl::OkStatus()
                        : absl::UnavailableError(
                              Cat("unable to retrieve the complete list of server APIs: ", names));
}

}  // namespace

void Leftovers::Add(const std::string& uid, std::string resource, Finalizers finalizers) {
  // One object may be served as two resources, as an Event is.
  const auto [entry, added] =
      objects_.try_emplace(uid, Held{std::move(resource), std::move(finalizers)});
  if (added) Count(entry->second, 1);
}

void Leftovers::SetFinalizers(const std::string& uid, Finalizers finalizers) {
  const auto found = objects_.find(uid);
  if (found == objects_.end()) return;
  Count(found->second, -1);
  found->second.finalizers = std::move(finalizers);
  Count(found->second, 1);
}

void Leftovers::Remove(const std::string& uid) {
  if (const auto entry = objects_.extract(uid)) Count(entry.mapped(), -1);
}

void Leftovers::Count(const Held& object, int step) {
  const auto add = [step](std::map<std::string, int>& counts, const std::string& name) {
    if ((counts[name] += step) == 0) counts.erase(name);
  };
  add(by_resource_, object.resource);
  for (const std::string& finalizer : object.finalizers) add(by_finalizer_, finalizer);
}

Leftovers SweepNamespace(const Context& ctx, const Client& client, const Discovery& discovery,
                         const ObjectMeta& doomed) {
  // A server that has shown its definitions serves them all, also one that another has just stored.
  MetadataRequest(client, {"apiextensions.k8s.io", "v1", "customresourcedefinitions"}, 1)
      .Do(ctx)
      .IgnoreError();
  std::vector<GroupVersion> failed;
  const auto resources = DeletableResources(ctx, discovery, &failed);
  Leftovers left;
  left.discovery = resources.ok() ? DescribeFailedVersions(failed) : resources.status();
  if (!resources.ok()) return left;
  for (const bool pods : {true, false}) {
    for (const DiscoveredResource& resource : *resources) {
      const Kind& kind = resource.kind;
      if (!kind.namespaced || pods != (kind.group_resource() == GroupResource{"", "pods"}))
        continue;
      // NotFound counts too: the resource may only have moved to another version since discovery.
      auto occupants = Evacuate(ctx, ObjectApi(client, kind, doomed.name()), doomed);
      left.deletion.Update(occupants.status());
      if (!occupants.ok()) continue;
      for (Occupant& occupant : *occupants) {
        left.Add(occupant.uid, Cat(kind.plural, ".", kind.gvk.group),
                 std::move(occupant.finalizers));
      }
    }
    if (!left.deletion.ok() || !left.empty()) break;
  }
  return left;
}

}  // namespace keelson::controllers
