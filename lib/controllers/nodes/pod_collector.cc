// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <map>
#include <mutex>

#include "controllers/nodes/node_plan.h"
#include "controllers/nodes/node_pods.h"
#include "keelson/controllers/nodes.h"

namespace keelson {
namespace controllers {
namespace {

// A node that is registered anew is missing for a moment.
constexpr absl::Duration kMissingNodeQuarantine = absl::Seconds(40);

bool IsOutOfService(const core::v1::Node& node) {
  return !IsReadyNode(node) &&
         std::ranges::count(node.spec().taints(), "node.kubernetes.io/out-of-service",
                            &core::v1::Taint::key) > 0;
}

class PodCollector {
 public:
  explicit PodCollector(Manager& manager)
      : client_(manager.client()), nodes_(manager.GetCache<core::v1::Node>()), pods_(manager) {}

  absl::StatusOr<Next> Reconcile(const Context& ctx, const core::v1::Pod& pod) {
    const std::string& name = pod.spec().node_name();
    const bool terminating = pod.metadata().has_deletion_timestamp();
    if (name.empty()) return terminating ? Collect(ctx, pod, false) : Next::OnChange();
    const auto node = nodes_.Get({"", name});
    if (!IsNotFound(node.status())) {
      Forget(KeyOf(pod.metadata()));
      const bool stuck = terminating && node.ok() && IsOutOfService(**node);
      return stuck ? Collect(ctx, pod, false) : Next::OnChange();
    }
    const absl::Time now = client_.options().clock->Now();
    const absl::Time due = StrandedSince(pod.metadata(), now) + kMissingNodeQuarantine;
    if (now < due) return Next::After(due - now);
    const absl::Status found = Api<core::v1::Node>(client_).Get(ctx, name).status();
    return IsNotFound(found) ? Collect(ctx, pod, true) : UnlessOvertaken(found);
  }

  void Forget(const ObjectKey& pod) {
    const std::lock_guard lock(mutex_);
    stranded_.erase(pod);
  }

  std::vector<ObjectKey> PodsOf(const core::v1::Node& node) const {
    std::vector<ObjectKey> keys;
    for (const auto& pod : pods_.On(node.metadata().name())) keys.push_back(KeyOf(pod->metadata()));
    return keys;
  }

 private:
  absl::Time StrandedSince(const ObjectMeta& pod, absl::Time now) {
    const std::lock_guard lock(mutex_);
    auto& [uid, since] = stranded_[KeyOf(pod)];
    if (std::exchange(uid, pod.uid()) != pod.uid()) since = now;
    return since;
  }

  // It is failed first, for whoever holds it by a finalizer and waits for its end.
  absl::StatusOr<Next> Collect(const Context& ctx, const core::v1::Pod& pod, bool orphaned) const {
    KEELSON_RETURN_IF_ERROR(pods_.EditStatus(ctx, pod, [&](core::v1::PodStatus& status) {
      if (api::HasFinished(status)) return;
      status.set_phase("Failed");
      if (!orphaned) return;
      SetCondition(*status.mutable_conditions(),
                   {"DisruptionTarget", true, "DeletionByPodGC", "PodGC: node no longer exists",
                    pod.metadata().generation()},
                   client_.options().clock->Now());
    }));
    return UnlessOvertaken(pods_.Delete(ctx, pod, {.grace_period = absl::ZeroDuration()}));
  }

  const Client client_;
  const Cache<core::v1::Node> nodes_;
  const NodePods pods_;
  std::mutex mutex_;
  // The uid of each pod whose node is missing, and since when.
  std::map<ObjectKey, std::pair<std::string, absl::Time>> stranded_;
};

bool NodeServiceChanged(const core::v1::Node& before, const core::v1::Node& after) {
  return IsOutOfService(before) != IsOutOfService(after);
}

}  // namespace
}  // namespace controllers

void AddPodGarbageCollector(Manager& manager, const ControllerOptions& options) {
  using controllers::PodCollector;
  const auto self = std::make_shared<PodCollector>(manager);
  manager.Add(Controller<core::v1::Pod>("pod-garbage-collector", options,
                                        std::bind_front(&PodCollector::Reconcile, self))
                  .When(controllers::PlacementChanged)
                  .Watches<core::v1::Node>(std::bind_front(&PodCollector::PodsOf, self),
                                           controllers::NodeServiceChanged)
                  .OnGone([self](const Context& /*ctx*/, const ObjectKey& key) {
                    self->Forget(key);
                    return absl::OkStatus();
                  }));
}

}  // namespace keelson
