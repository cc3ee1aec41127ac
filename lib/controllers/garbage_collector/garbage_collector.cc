// SPDX-License-Identifier: Apache-2.0
#include "controllers/garbage_collector/garbage_collector.h"

#include <algorithm>
#include <utility>

#include "base/simulated.h"
#include "base/strings.h"
#include "controllers/kinds.h"
#include "keelson/controller/finalizer.h"
#include "keelson/controller/owner.h"
#include "keelson/runtime/encoding.h"

namespace keelson::controllers {
namespace {

constexpr Backoff kCollectorsBackoff{.first = absl::Milliseconds(50)};
constexpr absl::Duration kUnknownKindMemory = absl::Milliseconds(200);
constexpr absl::Duration kUnreportedOwnerPause = absl::Seconds(10);
constexpr absl::Duration kOwnerTimeout = absl::Seconds(5);
constexpr absl::Duration kSlowGroupMemory = absl::Seconds(30);

absl::Status NotServedError(const GroupVersionKind& gvk) {
  return absl::FailedPreconditionError(Cat("the server has no kind ", Quote(gvk.ToString())));
}

absl::Status IgnoreNotFound(const absl::Status& status) {
  return IsNotFound(status) ? absl::OkStatus() : status;
}

// An object's own finalizers say how it wants its dependents treated.
DeleteOptions::Propagation PropagationFor(const ObjectMeta& metadata) {
  if (HasFinalizer(metadata, kOrphanFinalizer)) return DeleteOptions::Propagation::kOrphan;
  return HasFinalizer(metadata, kForegroundFinalizer) ? DeleteOptions::Propagation::kForeground
                                                      : DeleteOptions::Propagation::kBackground;
}

}  // namespace

GarbageCollector::GarbageCollector(const Client& client, int workers)
    : client_(client),
      discovery_(client),
      events_(client, "garbage-collector"),
      queue_({.name = "garbage collector",
              .workers = workers,
              .backoff = kCollectorsBackoff,
              .logger = client.options().logger,
              .metrics = client.options().metrics},
             std::bind_front(&GarbageCollector::Work, this)) {}

// A kind that is not served may never be. So that is no failed try, which a test would wait out.
absl::StatusOr<Next> GarbageCollector::Work(const Context& ctx, const std::string& uid) {
  absl::StatusOr<Next> next = Process(ctx, uid);
  const bool unserved = absl::IsFailedPrecondition(next.status());
  std::unique_lock lock(mutex_);
  if (!unserved && !absl::IsUnavailable(next.status())) {
    unresolved_.erase(uid);
    return next;
  }
  const absl::Duration pause = unresolved_[uid] = kCollectorsBackoff.After(unresolved_[uid]);
  lock.unlock();
  if (IsNotYet(next.status())) return Next::After(std::max(pause, kUnreportedOwnerPause));
  if (!unserved) return next;
  client_.options().logger.Log(LogLevel::kWarning, "the garbage collector has to wait",
                               {{"uid", uid}, {"error", ToStd(next.status().message())}});
  return Next::After(pause);
}

void GarbageCollector::Changed(const GroupKind& kind, const ObjectMeta& metadata) {
  Enqueue(graph_.Put(kind, metadata));
  if (!ChangesDiscovery(kind)) return;
  std::unique_lock lock(mutex_);
  const std::map<std::string, absl::Duration> retry = std::exchange(unresolved_, {});
  lock.unlock();
  // Discovery follows the definition a little later.
  for (const auto& [uid, pause] : retry) queue_.AddSoon(uid, 2 * kUnknownKindMemory);
}

void GarbageCollector::Removed(const GroupKind& kind, const ObjectMeta& metadata) {
  Enqueue(graph_.Remove(kind, metadata));
}

void GarbageCollector::Enqueue(const OwnerGraph::Uids& uids) {
  for (const std::string& uid : uids) queue_.Add(uid);
}

absl::StatusOr<Next> GarbageCollector::Process(const Context& ctx, const std::string& uid) {
  const std::optional<OwnerGraph::Node> node = graph_.Find(uid);
  if (!node) return Next::OnChange();
  KEELSON_ASSIGN_OR_RETURN(const std::optional<Live> live, Fetch(ctx, *node));
  if (!live) return Next::OnChange();

  const ObjectMeta& metadata = live->object.metadata();
  // Until the feed has shown a deletion, it may not have shown all the dependents made before it.
  const Pending pending = PendingOf(metadata) == node->pending ? node->pending : Pending::kNothing;
  if (pending == Pending::kOrphaning) {
    KEELSON_RETURN_IF_ERROR(Orphan(ctx, *live));
  } else if (pending == Pending::kForeground && !graph_.IsBlocked(uid)) {
    KEELSON_RETURN_IF_ERROR(RemoveFinalizer(ctx, live->api, live->object, kForegroundFinalizer));
  } else if (!metadata.has_deletion_timestamp()) {
    KEELSON_RETURN_IF_ERROR(Collect(ctx, *live));
  }
  return Next::OnChange();
}

absl::Status GarbageCollector::Orphan(const Context& ctx, const Live& owner) {
  const ObjectMeta& metadata = owner.object.metadata();
  const auto disown = [&](ObjectMeta& dependent) { RemoveOwner(metadata, dependent); };
  for (const OwnerGraph::Node& node : graph_.DependentsOf(metadata.uid())) {
    KEELSON_ASSIGN_OR_RETURN(std::optional<Live> live, Fetch(ctx, node));
    if (!live) continue;
    KEELSON_RETURN_IF_ERROR(
        IgnoreNotFound(PatchMetadata(ctx, live->api, std::move(live->object), disown).status()));
  }
  return RemoveFinalizer(ctx, owner.api, owner.object, kOrphanFinalizer);
}

absl::Status GarbageCollector::Collect(const Context& ctx, const Live& dependent) {
  const ObjectMeta& metadata = dependent.object.metadata();
  std::set<std::string> lost;
  bool kept = false;
  bool awaited = false;
  absl::Status doubt;
  for (const meta::v1::OwnerReference& owner : metadata.owner_references()) {
    const absl::StatusOr<OwnerState> answer = AskAbout(ctx, owner, dependent.object);
    doubt.Update(answer.status());
    const OwnerState state = answer.value_or(OwnerState::kPresent);
    kept = kept || state == OwnerState::kPresent;
    awaited = awaited || state == OwnerState::kWaiting;
    if (state != OwnerState::kPresent) lost.insert(owner.uid());
  }
  if (lost.empty()) return doubt;

  if (kept) {
    Value::Array remaining;
    for (const meta::v1::OwnerReference& owner : metadata.owner_references()) {
      if (!lost.contains(owner.uid())) remaining.push_back(ToValue(owner));
    }
    // Not repeated after a conflict: the owners that are left then have not been asked about.
    const Value changes = Value::Map{{"ownerReferences", std::move(remaining)},
                                     {"resourceVersion", metadata.resource_version()}};
    doubt.Update(IgnoreNotFound(
        dependent.api
            .Patch(ctx, metadata.name(), PatchType::kMerge, Value::Map{{"metadata", changes}})
            .status()));
    return doubt;
  }
  // The version keeps an object that was adopted or orphaned since it was read.
  return IgnoreNotFound(
      dependent.api.Delete(ctx, metadata.name(),
                           {.propagation = awaited && graph_.HasDependents(metadata.uid())
                                               ? DeleteOptions::Propagation::kForeground
                                               : PropagationFor(metadata),
                            .uid = metadata.uid(),
                            .resource_version = metadata.resource_version()}));
}

absl::StatusOr<GarbageCollector::OwnerState> GarbageCollector::AskAbout(
    const Context& ctx, const meta::v1::OwnerReference& owner, const Object& dependent) {
  const ObjectMeta& metadata = dependent.metadata();
  const auto gvk = GroupVersionKind::From(owner.api_version(), owner.kind());
  const absl::StatusOr<Kind> kind = Resolve(ctx, gvk);
  if (kind.ok() && kind->namespaced && metadata.namespace_().empty()) {
    events_.Warning(ctx, dependent.As<Unstructured>(), "OwnerRefInvalidNamespace",
                    Cat("a cluster-scoped object cannot be owned by the namespaced ", gvk.kind, " ",
                        Quote(owner.name())));
    Enqueue(graph_.Unblock(owner.uid(), metadata.uid()));
    return OwnerState::kPresent;
  }
  const absl::StatusOr<std::optional<Live>> live =
      kind.ok() ? FetchOwner(ctx, *kind, {metadata.namespace_(), owner.name()}, owner.uid())
                : kind.status();
  // A CRD may go so soon after its last object that nobody can be asked.
  if (absl::IsFailedPrecondition(live.status()) &&
      graph_.WasRemoved(gvk.group_kind(), owner.uid())) {
    return OwnerState::kGone;
  }
  if (!live.ok()) return live.status();
  const std::optional<Live>& found = *live;
  if (!found) return OwnerState::kGone;
  const bool waiting = PendingOf(found->object.metadata()) == Pending::kForeground &&
                       graph_.PendingFor(owner.uid()) == Pending::kForeground;
  if (waiting) return OwnerState::kWaiting;
  if (graph_.HasReached(gvk.group_kind(), found->object.metadata())) return OwnerState::kPresent;
  return NotYet("the feed has not told of the owner, and so may never tell of its deletion");
}

absl::StatusOr<Kind> GarbageCollector::Resolve(const Context& ctx, const GroupVersionKind& gvk) {
  std::unique_lock lock(mutex_);
  if (WallTime() > unknown_until_) unknown_kinds_.clear();
  if (unknown_kinds_.contains(gvk)) return NotServedError(gvk);
  lock.unlock();
  absl::StatusOr<Kind> kind = discovery_.Find(ctx, gvk);
  if (!IsNotFound(kind.status())) return kind;
  lock.lock();
  if (unknown_kinds_.empty()) unknown_until_ = WallTime() + kUnknownKindMemory;
  unknown_kinds_.insert(gvk);
  return NotServedError(gvk);
}

absl::StatusOr<std::optional<GarbageCollector::Live>> GarbageCollector::Fetch(
    const Context& ctx, const OwnerGraph::Node& node) {
  KEELSON_ASSIGN_OR_RETURN(const Kind kind, Resolve(ctx, {node.kind.group, "", node.kind.kind}));
  return Fetch(ctx, kind, node.key, node.uid);
}

absl::StatusOr<std::optional<GarbageCollector::Live>> GarbageCollector::FetchOwner(
    const Context& ctx, const Kind& kind, const ObjectKey& key, const std::string& uid) {
  const std::string& group = kind.gvk.group;
  std::unique_lock lock(mutex_);
  std::erase_if(slow_groups_, [](const auto& entry) { return entry.second < WallTime(); });
  if (slow_groups_.contains(group)) {
    return absl::UnavailableError(Cat("the group ", Quote(group), " is slow to answer"));
  }
  lock.unlock();
  // Only a group with a dot is likely to be another server's.
  const bool limited = group.find('.') != std::string::npos;
  auto live = Fetch(limited ? ctx.WithTimeout(kOwnerTimeout) : ctx, kind, key, uid);
  if (limited && absl::IsDeadlineExceeded(live.status())) {
    lock.lock();
    slow_groups_[group] = WallTime() + kSlowGroupMemory;
  }
  return live;
}

absl::StatusOr<std::optional<GarbageCollector::Live>> GarbageCollector::Fetch(
    const Context& ctx, const Kind& kind, const ObjectKey& key, const std::string& uid) {
  ObjectApi api(client_, kind, kind.namespaced ? key.namespace_ : "");
  absl::StatusOr<Object> object = api.Get(ctx, key.name);
  if (object.ok()) {
    if (object->metadata().uid() != uid) return std::nullopt;
    return Live{std::move(api), *std::move(object)};
  }
  if (!IsNotFound(object.status())) return object.status();
  if (ToApiStatus(object.status()).details().name() == key.name) return std::nullopt;
  // It is the path that was not found, which says nothing of the object.
  KEELSON_RETURN_IF_ERROR(discovery_.Refresh(ctx).status());
  return NotServedError(kind.gvk);
}

}  // namespace keelson::controllers
