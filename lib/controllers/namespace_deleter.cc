// SPDX-License-Identifier: Apache-2.0
#include "controllers/namespace_deleter.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "controllers/kinds.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/client/api.h"
#include "keelson/controller/conditions.h"

namespace keelson::controllers {
namespace {

using core::v1::Namespace;

constexpr std::string_view kContentFinalizer = "kubernetes";
// Lets a burst of changes make one pass.
constexpr absl::Duration kSettleTime = absl::Milliseconds(20);
// For content that the feed cannot see.
constexpr absl::Duration kRecheckTime = absl::Seconds(30);

bool IsNamespaceKind(const GroupKind& kind) {
  return kind.kind == "Namespace" && kind.group.empty();
}

// What one pass over a namespace left behind.
struct Leftovers {
  absl::Status discovery;
  absl::Status deletion;
  std::map<std::string, int> by_resource;
  std::map<std::string, int> by_finalizer;
};

absl::StatusOr<std::vector<Object>> ListContent(const Context& ctx, const ObjectApi& api) {
  absl::StatusOr<ObjectList<Object>> list = api.List(ctx);
  if (IsNotFound(list.status())) return std::vector<Object>();  // Its CRD has just gone.
  if (!list.ok()) return list.status();
  return std::move(list->items);
}

// Returns the objects that are still there.
absl::StatusOr<std::vector<Object>> DeleteAll(const Context& ctx, const ObjectApi& api,
                                              bool at_once) {
  KEELSON_ASSIGN_OR_RETURN(std::vector<Object> objects, ListContent(ctx, api));
  const auto is_marked = [](const Object& o) { return o.metadata().has_deletion_timestamp(); };
  if (std::ranges::all_of(objects, is_marked)) return objects;
  const DeleteOptions options{.propagation = DeleteOptions::Propagation::kBackground};
  // One at a time, an object that refuses does not shield those after it.
  if (!at_once || !api.DeleteCollection(ctx, {}, options).ok()) {
    absl::Status failure;
    for (const Object& object : objects) {
      const absl::Status status = api.Delete(ctx, object.metadata().name(), options);
      if (!IsNotFound(status)) failure.Update(status);
    }
    KEELSON_RETURN_IF_ERROR(failure);
  }
  return ListContent(ctx, api);
}

void Sweep(const Context& ctx, const ObjectApi& api, bool at_once, Leftovers& left) {
  const absl::StatusOr<std::vector<Object>> objects = DeleteAll(ctx, api, at_once);
  left.deletion.Update(objects.status());
  if (!objects.ok()) return;
  for (const Object& object : *objects) {
    ++left.by_resource[Cat(api.kind().plural, ".", api.kind().gvk.group)];
    for (const std::string& name : object.metadata().finalizers()) ++left.by_finalizer[name];
  }
}

// Pods go first, so that none outlives the network policies and secrets that it runs under.
Leftovers DeleteContent(const Context& ctx, const Client& client, const Discovery& discovery,
                        const std::string& name) {
  const auto resources = DeletableResources(ctx, discovery);
  Leftovers left{.discovery = resources.status()};
  if (!resources.ok()) return left;
  for (const bool pods : {true, false}) {
    for (const DiscoveredResource& resource : *resources) {
      const Kind& kind = resource.kind;
      if (!kind.namespaced || pods != (kind.group_resource() == GroupResource{"", "pods"}))
        continue;
      Sweep(ctx, ObjectApi(client, kind, name), HasVerb(resource, "deletecollection"), left);
    }
    if (!left.deletion.ok() || !left.by_resource.empty()) break;
  }
  return left;
}

// Empty when there is nothing to count.
std::string DescribeCounts(std::string_view heading, const std::map<std::string, int>& counts,
                           std::string_view verb) {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts)
    parts.push_back(Cat(name, verb, count, " resource instances"));
  return parts.empty() ? "" : Cat(heading, absl::StrJoin(parts, ", "));
}

// Returns whether the status has changed.
bool SetDeletionConditions(const Leftovers& left, absl::Time now,
                           core::v1::NamespaceStatus& status) {
  struct Row {
    const char* type;
    const char* reason_if_fine;
    const char* reason_if_not;
    std::string trouble;
  };
  const Row rows[] = {
      {"NamespaceDeletionDiscoveryFailure", "ResourcesDiscovered", "DiscoveryFailed",
       left.discovery.ok() ? "" : Cat("Discovery failed: ", left.discovery.message())},
      {"NamespaceDeletionGroupVersionParsingFailure", "ParsedGroupVersions", "", ""},
      {"NamespaceDeletionContentFailure", "ContentDeleted", "ContentDeletionFailed",
       left.deletion.ok() ? "" : Cat("Deletion failed: ", left.deletion.message())},
      {"NamespaceContentRemaining", "ContentRemoved", "SomeResourcesRemain",
       DescribeCounts("Some resources are remaining: ", left.by_resource, " has ")},
      {"NamespaceFinalizersRemaining", "ContentHasNoFinalizers", "SomeFinalizersRemain",
       DescribeCounts("Some content in the namespace has finalizers remaining: ", left.by_finalizer,
                      " in ")},
  };
  bool changed = false;
  for (const Row& row : rows) {
    const bool fine = row.trouble.empty();
    changed |= SetCondition(
        *status.mutable_conditions(),
        {row.type, !fine, fine ? row.reason_if_fine : row.reason_if_not, row.trouble}, now);
  }
  return changed;
}

}  // namespace

NamespaceDeleter::NamespaceDeleter(const Client& client, int workers)
    : client_(client),
      discovery_(client),
      queue_({.name = "namespace deletion",
              .workers = workers,
              .backoff = {.first = absl::Milliseconds(50), .max = kRecheckTime},
              .logger = client.options().logger,
              .metrics = client.options().metrics},
             [this](const Context& ctx, const std::string& name) { return Process(ctx, name); }) {}

void NamespaceDeleter::Changed(const GroupKind& kind, const ObjectMeta& metadata) {
  if (!IsNamespaceKind(kind)) return NoteContent(metadata);
  if (!metadata.has_deletion_timestamp()) return;
  std::unique_lock lock(mutex_);
  const bool is_new = terminating_.insert(metadata.name()).second;
  lock.unlock();
  // Later changes are mostly the conditions that a pass wrote.
  if (is_new) queue_.Add(metadata.name());
}

void NamespaceDeleter::Removed(const GroupKind& kind, const ObjectMeta& metadata) {
  if (!IsNamespaceKind(kind)) return NoteContent(metadata);
  const std::lock_guard lock(mutex_);
  terminating_.erase(metadata.name());
}

void NamespaceDeleter::NoteContent(const ObjectMeta& metadata) {
  std::unique_lock lock(mutex_);
  if (!terminating_.contains(metadata.namespace_())) return;
  lock.unlock();
  queue_.AddAfter(metadata.namespace_(), kSettleTime);
}

absl::StatusOr<Next> NamespaceDeleter::Process(const Context& ctx, const std::string& name) const {
  const Api<Namespace> namespaces(client_);
  absl::StatusOr<Namespace> found = namespaces.Get(ctx, name);
  if (IsNotFound(found.status())) return Next::OnChange();
  KEELSON_ASSIGN_OR_RETURN(Namespace object, std::move(found));
  if (!object.metadata().has_deletion_timestamp() || object.spec().finalizers().empty()) {
    return Next::OnChange();
  }

  const Leftovers left = DeleteContent(ctx, client_, discovery_, name);
  if (SetDeletionConditions(left, client_.options().clock->Now(), *object.mutable_status())) {
    KEELSON_ASSIGN_OR_RETURN(object, namespaces.UpdateStatus(ctx, object));
  }
  KEELSON_RETURN_IF_ERROR(left.discovery);
  KEELSON_RETURN_IF_ERROR(left.deletion);
  if (!left.by_resource.empty()) return Next::After(kRecheckTime);

  auto& finalizers = *object.mutable_spec()->mutable_finalizers();
  const auto ours = std::remove(finalizers.begin(), finalizers.end(), kContentFinalizer);
  if (ours == finalizers.end()) return Next::OnChange();
  finalizers.erase(ours, finalizers.end());
  KEELSON_RETURN_IF_ERROR(namespaces.untyped().Update(ctx, object, {}, "finalize").status());
  return Next::OnChange();
}

}  // namespace keelson::controllers
