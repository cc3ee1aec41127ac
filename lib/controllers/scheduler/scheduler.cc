// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/scheduler.h"

#include "base/strings.h"
#include "controllers/scheduler/claim_desk.h"
#include "controllers/scheduler/placements.h"
#include "controllers/volumes/on_demand.h"
#include "keelson/controller/conditions.h"
#include "keelson/controller/events.h"

namespace keelson {
namespace controllers {
namespace {

// In a larger cluster a pod gets no Scheduled event, which costs as much as its binding.
constexpr std::size_t kMostPodsWithScheduledEvent = 1000;

class SchedulersNamespaces {
 public:
  SchedulersNamespaces(ManagerCaches manager, Placements& placements)
      : cache_(manager.GetCache<core::v1::Namespace>()),
        subscription_(cache_.Subscribe(std::bind_front(&Placements::NoteNamespace, &placements))) {}

  absl::Status WaitForSync(const Context& ctx) const { return cache_.WaitForSync(ctx); }
  const NamespaceCache& cache() const { return cache_; }

 private:
  const NamespaceCache cache_;
  const Subscription subscription_;
};

class Scheduler {
 public:
  // It subscribes before its controller does, and so knows of each pod that it is given.
  Scheduler(Manager& manager, std::string name)
      : client_(manager.client()),
        name_(std::move(name)),
        pods_(manager.GetCache<core::v1::Pod>()),
        events_(client_, name_),
        placements_(trigger_),
        desk_(manager),
        namespaces_(manager),
        to_nodes_(manager.GetCache<core::v1::Node>().Subscribe(
            std::bind_front(&Placements::NoteNode, &placements_))),
        to_pods_(pods_.Subscribe(std::bind_front(&Placements::NotePod, &placements_))) {}

  const ExternalTrigger& trigger() const { return trigger_; }

  bool IsWorthATry(const core::v1::Pod& before, const core::v1::Pod& after) const {
    return IsWaiting(after) &&
           (!IsWaiting(before) || GenerationChanged(before, after) || LabelsChanged(before, after));
  }

  absl::StatusOr<Next> Reconcile(const Context& ctx, const core::v1::Pod& pod) {
    return IsWaiting(pod) ? UnlessOvertaken(Schedule(ctx, pod)) : Next::OnChange();
  }

 private:
  bool IsWaiting(const core::v1::Pod& pod) const {
    return pod.spec().node_name().empty() && pod.spec().scheduler_name() == name_ &&
           pod.spec().scheduling_gates().empty() && !pod.metadata().has_deletion_timestamp();
  }

  absl::Status Schedule(const Context& ctx, const core::v1::Pod& pod) {
    if (!pod.spec().resource_claims().empty()) {
      return Report(ctx, pod, "Unschedulable", "this scheduler does not support resource claims");
    }
    const ClaimDesk* desk = nullptr;
    if (!ClaimsOfPod(pod).empty()) {
      KEELSON_ASSIGN_OR_RETURN(desk, desk_.Get(ctx, trigger_));
    }
    const PodVolumes volumes = desk != nullptr ? desk->Survey(pod) : PodVolumes();
    KEELSON_ASSIGN_OR_RETURN(const Placement placement, Reserve(ctx, pod, volumes));
    switch (placement.verdict) {
      case Placement::Verdict::kUnfit:
        return Report(ctx, pod, "Unschedulable", placement.why);
      case Placement::Verdict::kDeclined:
        return Fail(ctx, pod, kBindingVolumes,
                    absl::FailedPreconditionError("provisioning failed on each node that fits"));
      case Placement::Verdict::kReserved:
        if (volumes.AreAllBound()) return Bind(ctx, pod, placement.node->metadata().name());
        return Order(ctx, pod, *desk, volumes.OrdersFor(placement.node->metadata()));
      default:
        return absl::OkStatus();
    }
  }

  absl::StatusOr<Placement> Reserve(const Context& ctx, const core::v1::Pod& pod,
                                    const PodVolumes& volumes) {
    Placement placement = placements_.Reserve(pod, volumes, nullptr);
    if (placement.verdict != Placement::Verdict::kNeedsNamespaces) return placement;
    KEELSON_ASSIGN_OR_RETURN(const auto* namespaces, namespaces_.Get(ctx, placements_));
    return placements_.Reserve(pod, volumes, &namespaces->cache());
  }

  // The pod keeps its room, and is fired as its claims are bound.
  absl::Status Order(const Context& ctx, const core::v1::Pod& pod, const ClaimDesk& desk,
                     const VolumeOrders& orders) {
    const absl::Status placed = desk.Place(ctx, orders);
    if (placed.ok()) placements_.NoteOrders(pod, orders);
    return IsRefusal(placed) ? Fail(ctx, pod, kBindingVolumes, placed) : placed;
  }

  absl::Status Bind(const Context& ctx, const core::v1::Pod& pod, const std::string& node) {
    const ObjectMeta& metadata = pod.metadata();
    absl::Status bound = Api<core::v1::Pod>(client_, metadata.namespace_())
                             .Bind(ctx, metadata.name(), node, metadata.uid());
    if (IsRefusal(bound)) return Fail(ctx, pod, "running Bind plugin \"DefaultBinder\": ", bound);
    // A binding that may have happened keeps its room.
    if (!bound.ok()) return bound;
    placements_.NoteSent(pod);
    if (placements_.CountPods() <= kMostPodsWithScheduledEvent) {
      events_.Normal(ctx, pod, "Scheduled",
                     Cat("Successfully assigned ", KeyOf(metadata).ToString(), " to ", node));
    }
    return absl::OkStatus();
  }

  static bool IsRefusal(const absl::Status& error) {
    return (IsForbidden(error) || IsInvalid(error) || IsBadRequest(error)) && !IsOvertaken(error);
  }

  // Frees the pod's room until its retry.
  absl::Status Fail(const Context& ctx, const core::v1::Pod& pod, const char* doing,
                    const absl::Status& error) {
    placements_.Cancel(pod);
    Report(ctx, pod, "SchedulerError", Cat(doing, error.message())).IgnoreError();
    return error;
  }

  absl::Status Report(const Context& ctx, const core::v1::Pod& pod, const char* reason,
                      const std::string& why) const {
    const auto* known = FindCondition(pod.status().conditions(), "PodScheduled");
    if (known != nullptr && known->message() == why &&
        known->observed_generation() == pod.metadata().generation()) {
      return absl::OkStatus();
    }
    events_.Warning(ctx, pod, "FailedScheduling", why);
    const auto report = [&](core::v1::Pod& fresh) {
      if (fresh.metadata().uid() == pod.metadata().uid() && IsWaiting(fresh)) {
        SetCondition(*fresh.mutable_status()->mutable_conditions(),
                     {"PodScheduled", false, reason, why, pod.metadata().generation()},
                     client_.options().clock->Now());
      }
      return absl::OkStatus();
    };
    const Api<core::v1::Pod> api(client_, pod.metadata().namespace_());
    const absl::StatusOr<core::v1::Pod> written =
        api.ModifyStatus(ctx, pod.metadata().name(), report);
    if (!written.ok()) return IsNotFound(written.status()) ? absl::OkStatus() : written.status();
    // The next try compares its message with the cached one.
    return pods_.WaitFor(ctx, *written);
  }

  static constexpr char kBindingVolumes[] =
      "running PreBind plugin \"VolumeBinding\": binding volumes: ";

  const Client client_;
  const std::string name_;
  const Cache<core::v1::Pod> pods_;
  const EventRecorder events_;
  const ExternalTrigger trigger_;
  Placements placements_;
  // Last: their handlers use the rest.
  OnDemand<ClaimDesk> desk_;
  OnDemand<SchedulersNamespaces> namespaces_;
  const Subscription to_nodes_;
  const Subscription to_pods_;
};

}  // namespace
}  // namespace controllers

absl::Status AddScheduler(Manager& manager, const SchedulerOptions& options) {
  using controllers::Scheduler;
  if (options.workers < 1) return absl::InvalidArgumentError("workers must be positive");
  const auto self = std::make_shared<Scheduler>(manager, options.name);
  manager.Add(Controller<core::v1::Pod>("scheduler", {.workers = options.workers},
                                        std::bind_front(&Scheduler::Reconcile, self))
                  .When(std::bind_front(&Scheduler::IsWorthATry, self))
                  .TriggeredBy(self->trigger()));
  return absl::OkStatus();
}

}  // namespace keelson
