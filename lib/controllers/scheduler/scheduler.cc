// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/scheduler.h"

#include "base/strings.h"
#include "controllers/scheduler/placements.h"
#include "keelson/controller/conditions.h"
#include "keelson/controller/events.h"

namespace keelson {
namespace controllers {
namespace {

// One term of scheduling. It starts from the caches, so nothing is kept from an earlier one.
class Scheduler {
 public:
  Scheduler(const Client& client, const SchedulerOptions& options, Cache<core::v1::Pod> pods)
      : client_(client),
        name_(options.name),
        pods_(std::move(pods)),
        events_(client, options.name),
        queue_({.name = "scheduler",
                .workers = options.workers,
                .logger = client.options().logger,
                .metrics = client.options().metrics}) {}

  void Run(const Context& ctx, const Cache<core::v1::Node>& nodes) {
    const Subscription to_nodes = nodes.Subscribe([this](const auto& change) {
      placements_.NoteNode(change);
      QueueRetries();
    });
    const Subscription to_pods = pods_.Subscribe([this](const auto& change) {
      placements_.NotePod(change);
      if (change.after != nullptr && IsWaiting(*change.after))
        Queue(KeyOf(change.after->metadata()));
      QueueRetries();
    });
    queue_.Run(ctx, [this](const Context& turn, const std::string& key) -> absl::StatusOr<Next> {
      const std::size_t slash = key.find('/');
      const auto pod = pods_.Get({key.substr(0, slash), key.substr(slash + 1)});
      if (pod.ok() && IsWaiting(**pod)) KEELSON_RETURN_IF_ERROR(Schedule(turn, **pod));
      return Next::OnChange();
    });
  }

 private:
  bool IsWaiting(const core::v1::Pod& pod) const {
    return pod.spec().node_name().empty() && pod.spec().scheduler_name() == name_ &&
           pod.spec().scheduling_gates().empty() && !pod.metadata().has_deletion_timestamp();
  }

  void Queue(const ObjectKey& key) const { queue_.Add(Cat(key.namespace_, "/", key.name)); }
  void QueueRetries() {
    for (const ObjectKey& key : placements_.TakeRetries()) Queue(key);
  }

  absl::Status Schedule(const Context& ctx, const core::v1::Pod& pod) {
    if (const std::string_view unchecked = UncheckedConstraint(pod.spec()); !unchecked.empty()) {
      return Refuse(ctx, pod, Cat("this scheduler does not support ", unchecked));
    }
    const absl::StatusOr<std::string> node = placements_.Reserve(pod);
    if (!node.ok()) return Refuse(ctx, pod, std::string(node.status().message()));
    if (node->empty()) return absl::OkStatus();
    const ObjectMeta& metadata = pod.metadata();
    absl::Status bound = Api<core::v1::Pod>(client_, metadata.namespace_())
                             .Bind(ctx, metadata.name(), *node, metadata.uid());
    // The cache will show what became of it.
    if (bound.ok() || IsConflict(bound) || IsNotFound(bound)) return absl::OkStatus();
    // A binding that may have happened keeps its room.
    if (IsForbidden(bound) || IsInvalid(bound) || IsBadRequest(bound)) {
      placements_.Cancel(pod);
      QueueRetries();
    }
    return bound;
  }

  absl::Status Refuse(const Context& ctx, const core::v1::Pod& pod, const std::string& why) const {
    const auto* known = FindCondition(pod.status().conditions(), "PodScheduled");
    if (known != nullptr && known->message() == why) return absl::OkStatus();
    events_.Warning(ctx, pod, "FailedScheduling", why);
    const auto report = [&](core::v1::Pod& fresh) {
      if (fresh.metadata().uid() == pod.metadata().uid() && IsWaiting(fresh)) {
        SetCondition(*fresh.mutable_status()->mutable_conditions(),
                     {"PodScheduled", false, "Unschedulable", why, fresh.metadata().generation()},
                     client_.options().clock->Now());
      }
      return absl::OkStatus();
    };
    const Api<core::v1::Pod> api(client_, pod.metadata().namespace_());
    const absl::Status written = api.ModifyStatus(ctx, pod.metadata().name(), report).status();
    return IsNotFound(written) ? absl::OkStatus() : written;
  }

  const Client client_;
  const std::string name_;
  const Cache<core::v1::Pod> pods_;
  const EventRecorder events_;
  const WorkQueue queue_;
  Placements placements_;
};

}  // namespace
}  // namespace controllers

absl::Status AddScheduler(Manager& manager, const SchedulerOptions& options) {
  if (options.workers < 1) return absl::InvalidArgumentError("workers must be positive");
  manager.Add("scheduler",
              [options, client = manager.client(), pods = manager.GetCache<core::v1::Pod>(),
               nodes = manager.GetCache<core::v1::Node>()](const Context& ctx) {
                controllers::Scheduler(client, options, pods).Run(ctx, nodes);
                return absl::OkStatus();
              });
  return absl::OkStatus();
}

}  // namespace keelson
