// SPDX-License-Identifier: Apache-2.0
#include "controllers/namespace_deletion/namespace_deleter.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/simulated.h"
#include "base/strings.h"
#include "controllers/kinds.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/base/status_macros.h"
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
       left.discovery.ok() ? ""
                           : Cat("Discovery failed for some groups: ", left.discovery.message())},
      {"NamespaceDeletionGroupVersionParsingFailure", "ParsedGroupVersions", "", ""},
      {"NamespaceDeletionContentFailure", "ContentDeleted", "ContentDeletionFailed",
       left.deletion.ok() ? "" : Cat("Deletion failed: ", left.deletion.message())},
      {"NamespaceContentRemaining", "ContentRemoved", "SomeResourcesRemain",
       DescribeCounts("Some resources are remaining: ", left.by_resource(), " has ")},
      {"NamespaceFinalizersRemaining", "ContentHasNoFinalizers", "SomeFinalizersRemain",
       DescribeCounts("Some content in the namespace has finalizers remaining: ",
                      left.by_finalizer(), " in ")},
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
  if (IsApiServiceKind(kind)) return RetryAll();
  if (!IsNamespaceKind(kind)) return NoteContent(metadata, /*gone=*/false);
  if (!metadata.has_deletion_timestamp()) return;
  std::unique_lock lock(mutex_);
  std::shared_ptr<Drain>& drain = terminating_[metadata.name()];
  // Later changes are mostly the conditions that a pass wrote.
  if (drain != nullptr && drain->uid == metadata.uid()) return;
  drain = std::make_shared<Drain>(Drain{.uid = metadata.uid()});
  lock.unlock();
  queue_.Add(metadata.name());
}

void NamespaceDeleter::Removed(const GroupKind& kind, const ObjectMeta& metadata) {
  if (IsApiServiceKind(kind)) return RetryAll();
  if (!IsNamespaceKind(kind)) return NoteContent(metadata, /*gone=*/true);
  const std::lock_guard lock(mutex_);
  const auto found = terminating_.find(metadata.name());
  if (found != terminating_.end() && found->second->uid == metadata.uid())
    terminating_.erase(found);
}

void NamespaceDeleter::RetryAll() {
  std::unique_lock lock(mutex_);
  const auto all = terminating_;
  lock.unlock();
  for (const auto& [name, drain] : all) queue_.AddSoon(name, kSettleTime);
}

void NamespaceDeleter::NoteContent(const ObjectMeta& metadata, bool gone) {
  std::unique_lock lock(mutex_);
  const auto found = terminating_.find(metadata.namespace_());
  if (found == terminating_.end()) return;
  auto& finalizers = found->second->news[metadata.uid()];
  finalizers.reset();
  if (!gone) finalizers.emplace(metadata.finalizers().begin(), metadata.finalizers().end());
  lock.unlock();
  queue_.AddSoon(metadata.namespace_(), kSettleTime);
}

absl::StatusOr<Next> NamespaceDeleter::Process(const Context& ctx, const std::string& name) {
  std::unique_lock lock(mutex_);
  const auto known = terminating_.find(name);
  if (known == terminating_.end()) return Next::OnChange();
  const std::shared_ptr<Drain> drain = known->second;
  News news = std::exchange(drain->news, {});
  lock.unlock();
  Leftovers& left = drain->left;
  for (auto& [uid, finalizers] : news) {
    if (finalizers) {
      left.SetFinalizers(uid, *std::move(finalizers));
    } else {
      left.Remove(uid);
    }
  }

  const Api<Namespace> namespaces(client_);
  absl::StatusOr<Namespace> found = namespaces.Get(ctx, name);
  if (IsNotFound(found.status())) return Next::OnChange();
  KEELSON_ASSIGN_OR_RETURN(Namespace object, std::move(found));
  if (object.metadata().uid() != drain->uid || !object.metadata().has_deletion_timestamp() ||
      object.spec().finalizers().empty()) {
    return Next::OnChange();
  }

  if (left.empty() || !left.deletion.ok() || WallTime() >= drain->next_sweep) {
    left = SweepNamespace(ctx, client_, discovery_, object.metadata());
    drain->next_sweep = WallTime() + kRecheckTime;
  }
  if (SetDeletionConditions(left, client_.options().clock->Now(), *object.mutable_status())) {
    KEELSON_ASSIGN_OR_RETURN(object, namespaces.UpdateStatus(ctx, object));
  }
  KEELSON_RETURN_IF_ERROR(left.discovery);
  KEELSON_RETURN_IF_ERROR(left.deletion);
  if (!left.empty()) return Next::After(drain->next_sweep - WallTime());

  auto& finalizers = *object.mutable_spec()->mutable_finalizers();
  const auto ours = std::remove(finalizers.begin(), finalizers.end(), kContentFinalizer);
  if (ours == finalizers.end()) return Next::OnChange();
  finalizers.erase(ours, finalizers.end());
  KEELSON_RETURN_IF_ERROR(namespaces.untyped().Update(ctx, object, {}, "finalize").status());
  return Next::OnChange();
}

}  // namespace keelson::controllers
