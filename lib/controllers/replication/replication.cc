// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/replication.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "base/strings.h"
#include "controllers/replication/replica_plan.h"
#include "keelson/api/core/pod.h"
#include "keelson/controller/conditions.h"
#include "keelson/controller/events.h"
#include "keelson/controller/owner.h"

namespace keelson {
namespace controllers {
namespace {

using core::v1::Pod;
using core::v1::ReplicationController;

// Its controller's uid or, for an orphan, a slash and its namespace.
std::vector<std::string> ClaimOf(const Pod& pod) {
  const meta::v1::OwnerReference* owner = ControllerOf(pod.metadata());
  return {owner != nullptr ? owner->uid() : "/" + pod.metadata().namespace_()};
}

class Replicator {
 public:
  explicit Replicator(Manager& manager)
      : client_(manager.client()),
        owners_(manager.GetCache<ReplicationController>()),
        pods_(manager.GetCache<Pod>()),
        by_claim_(pods_.AddIndex(ClaimOf)),
        events_(client_, "replication-controller") {}

  std::vector<ObjectKey> WouldAdopt(const Pod& pod) const {
    std::vector<ObjectKey> keys;
    if (ControllerOf(pod.metadata()) != nullptr) return keys;
    for (const auto& owner :
         owners_.List(pod.metadata().namespace_()).value_or(SharedList<ReplicationController>())) {
      if (LabelSelector::Equal(owner->spec().selector()).Matches(pod.metadata().labels())) {
        keys.push_back(KeyOf(owner->metadata()));
      }
    }
    return keys;
  }

  absl::StatusOr<Next> Reconcile(const Context& ctx, const ReplicationController& owner) {
    const absl::Time now = client_.options().clock->Now();
    const bool ending = owner.metadata().has_deletion_timestamp();
    if (!ending) KEELSON_RETURN_IF_ERROR(Claim(ctx, owner));
    KEELSON_ASSIGN_OR_RETURN(const Members members, MembersOf(owner));
    ReplicaCounts counts = CountReplicas(owner, members.live, now);

    const int missing = ending ? 0 : owner.spec().replicas() - counts.status.replicas();
    const absl::Time replace_at = ReplacementTime(members.finished, owner.spec().replicas());
    absl::Status scaled;
    if (missing < 0) {
      scaled = Shrink(ctx, owner, SurplusPods(members.live, std::min(-missing, kBurst)));
    } else if (missing > 0 && replace_at <= now) {
      scaled = Grow(ctx, owner, std::min(missing, kBurst));
    } else if (missing > 0) {
      counts.changes_at = std::min(counts.changes_at, replace_at);
    }

    if (scaled.ok()) {
      RemoveCondition(*counts.status.mutable_conditions(), "ReplicaFailure");
    } else if (!ctx.done()) {
      const std::string reason = missing < 0 ? "FailedDelete" : "FailedCreate";
      const std::string message(scaled.message());
      events_.Warning(ctx, owner, reason, message);
      // The first message stays: each names another generated pod, and a write causes a retry.
      if (!IsConditionTrue(counts.status.conditions(), "ReplicaFailure")) {
        SetCondition(*counts.status.mutable_conditions(), {"ReplicaFailure", true, reason, message},
                     now);
      }
    }
    scaled.Update(Report(ctx, owner, std::move(counts.status)));
    if (!scaled.ok()) return scaled;
    return Next::After(counts.changes_at - now);
  }

  void Forget(const ObjectKey& key) {
    const std::lock_guard lock(mutex_);
    deleted_.erase(key);
  }

 private:
  // Pods made or deleted in one turn, after which other controllers get theirs.
  static constexpr int kBurst = 500;

  struct Members {
    SharedList<Pod> live;
    SharedList<Pod> finished;
  };

  absl::StatusOr<Members> MembersOf(const ReplicationController& owner) {
    KEELSON_ASSIGN_OR_RETURN(const SharedList<Pod> owned, by_claim_.Find(owner.metadata().uid()));
    Members members;
    const std::lock_guard lock(mutex_);
    std::set<std::string>& deleted = deleted_[KeyOf(owner.metadata())];
    std::set<std::string> unseen;
    for (const auto& pod : owned) {
      const ObjectMeta& metadata = pod->metadata();
      if (metadata.has_deletion_timestamp()) continue;
      if (metadata.namespace_() != owner.metadata().namespace_()) continue;
      if (deleted.contains(metadata.uid())) {
        unseen.insert(metadata.uid());
      } else {
        (api::HasFinished(pod->status()) ? members.finished : members.live).push_back(pod);
      }
    }
    deleted = std::move(unseen);
    return members;
  }

  // Adopts and releases, and waits until the cache shows it.
  absl::Status Claim(const Context& ctx, const ReplicationController& owner) const {
    const LabelSelector selector = LabelSelector::Equal(owner.spec().selector());
    const auto is_wanted = [&](const Pod& pod) {
      return selector.Matches(pod.metadata().labels());
    };
    const ObjectMeta& metadata = owner.metadata();
    KEELSON_ASSIGN_OR_RETURN(SharedList<Pod> changing, by_claim_.Find("/" + metadata.namespace_()));
    std::erase_if(changing, [&](const auto& pod) {
      return !is_wanted(*pod) || api::HasFinished(pod->status());
    });
    if (!changing.empty()) KEELSON_RETURN_IF_ERROR(CheckAlive(ctx, owner));
    KEELSON_ASSIGN_OR_RETURN(const SharedList<Pod> owned, by_claim_.Find(metadata.uid()));
    std::ranges::copy_if(owned, std::back_inserter(changing),
                         [&](const auto& pod) { return !is_wanted(*pod); });

    const Api<Pod> api(client_, metadata.namespace_());
    for (const auto& cached : changing) {
      if (cached->metadata().has_deletion_timestamp()) continue;
      const absl::StatusOr<Pod> written = api.Modify(ctx, cached->metadata().name(), [&](Pod& pod) {
        if (!is_wanted(pod)) {
          RemoveOwner(metadata, *pod.mutable_metadata());
        } else if (ControllerOf(pod.metadata()) == nullptr) {
          return SetControllerOwner(owner, pod);
        }
        return absl::OkStatus();
      });
      if (IsNotFound(written.status())) continue;
      KEELSON_RETURN_IF_ERROR(written.status());
      KEELSON_RETURN_IF_ERROR(pods_.WaitFor(ctx, written->metadata().resource_version()));
    }
    return absl::OkStatus();
  }

  // A pod adopted by an owner that has just gone, orphaning it, would be collected.
  absl::Status CheckAlive(const Context& ctx, const ReplicationController& owner) const {
    const ObjectMeta& cached = owner.metadata();
    const Api<ReplicationController> api(client_, cached.namespace_());
    KEELSON_ASSIGN_OR_RETURN(const ReplicationController fresh, api.Get(ctx, cached.name()));
    if (fresh.metadata().uid() == cached.uid() && !fresh.metadata().has_deletion_timestamp()) {
      return absl::OkStatus();
    }
    return absl::AbortedError(Cat(cached.name(), " is being deleted, and adopts no pods"));
  }

  // A pod that could never be decoded is not counted, and would be replaced without end.
  absl::Status CheckAllCounted(const ObjectMeta& pattern) const {
    constexpr std::size_t kMaxNamePrefix = 58;  // The server cuts a longer one.
    for (const UnreadableObject& pod : pods_.Unreadable()) {
      if (pod.key.namespace_ == pattern.namespace_() && !pods_.Get(pod.key).ok() &&
          pod.key.name.starts_with(pattern.generate_name().substr(0, kMaxNamePrefix))) {
        return pod.error;
      }
    }
    return absl::OkStatus();
  }

  absl::Status Grow(const Context& ctx, const ReplicationController& owner, int count) const {
    Pod pattern = PodFromTemplate(owner);
    KEELSON_RETURN_IF_ERROR(SetControllerOwner(owner, pattern));
    KEELSON_RETURN_IF_ERROR(CheckAllCounted(pattern.metadata()));
    const Api<Pod> api(client_);
    std::vector<std::string> names;
    std::string version;
    absl::Status result;
    while (result.ok() && std::ssize(names) < count) {
      const absl::StatusOr<Pod> made = api.Create(ctx, pattern);
      result = made.status();
      if (!made.ok()) break;
      names.push_back(made->metadata().name());
      version = made->metadata().resource_version();
    }
    Announce(ctx, owner, "SuccessfulCreate", "Created pod: ", names);
    if (!names.empty()) result.Update(pods_.WaitFor(ctx, version));
    return result;
  }

  absl::Status Shrink(const Context& ctx, const ReplicationController& owner,
                      const SharedList<Pod>& surplus) {
    const Api<Pod> api(client_, owner.metadata().namespace_());
    std::vector<std::string> names;
    absl::Status result;
    for (const auto& pod : surplus) {
      const ObjectMeta& metadata = pod->metadata();
      const absl::Status deleted = api.Delete(ctx, metadata.name(), {.uid = metadata.uid()});
      if (!deleted.ok() && !IsNotFound(deleted) && !IsConflict(deleted)) {
        result = deleted;
        break;
      }
      if (deleted.ok()) names.push_back(metadata.name());
      const std::lock_guard lock(mutex_);
      deleted_[KeyOf(owner.metadata())].insert(metadata.uid());
    }
    Announce(ctx, owner, "SuccessfulDelete", "Deleted pod: ", names);
    return result;
  }

  // An event for each of a few pods, and one for many.
  void Announce(const Context& ctx, const ReplicationController& owner, std::string_view reason,
                std::string_view what, const std::vector<std::string>& names) const {
    if (names.size() > 10) {
      return events_.Normal(ctx, owner, reason,
                            Cat(what, names.front(), " and ", names.size() - 1, " more"));
    }
    for (const std::string& name : names) events_.Normal(ctx, owner, reason, Cat(what, name));
  }

  absl::Status Report(const Context& ctx, ReplicationController owner,
                      core::v1::ReplicationControllerStatus status) const {
    if (status.SerializeAsString() == owner.status().SerializeAsString()) return absl::OkStatus();
    *owner.mutable_status() = std::move(status);
    const absl::Status written =
        Api<ReplicationController>(client_).UpdateStatus(ctx, std::move(owner)).status();
    // The change that came first brings another turn.
    return IsConflict(written) || IsNotFound(written) ? absl::OkStatus() : written;
  }

  const Client client_;
  const Cache<ReplicationController> owners_;
  const Cache<Pod> pods_;
  const Index<Pod> by_claim_;
  const EventRecorder events_;

  std::mutex mutex_;
  // Uids of deleted pods that the cache may still show. A delete gives no version to wait for.
  std::map<ObjectKey, std::set<std::string>> deleted_;
};

}  // namespace
}  // namespace controllers

absl::Status AddReplicationController(Manager& manager,
                                      const ReplicationControllerOptions& options) {
  if (options.workers < 1) return absl::InvalidArgumentError("workers must be positive");
  const auto replicator = std::make_shared<controllers::Replicator>(manager);
  manager.Add(
      Controller<core::v1::ReplicationController>(
          "replication", {.workers = options.workers, .backoff = options.backoff},
          std::bind_front(&controllers::Replicator::Reconcile, replicator))
          .Owns<core::v1::Pod>()
          .Watches<core::v1::Pod>(std::bind_front(&controllers::Replicator::WouldAdopt, replicator))
          .OnGone([replicator](const Context& /*ctx*/, const ObjectKey& key) {
            replicator->Forget(key);
            return absl::OkStatus();
          }));
  return absl::OkStatus();
}

}  // namespace keelson
