// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/disruption.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "base/strings.h"
#include "controllers/common/synced.h"
#include "controllers/disruption/budget_members.h"
#include "controllers/disruption/budget_plan.h"
#include "controllers/disruption/pod_scales.h"
#include "keelson/controller/conditions.h"
#include "keelson/controller/events.h"
#include "keelson/controller/owner.h"
#include "keelson/runtime/diff.h"

namespace keelson {
namespace controllers {
namespace {

bool HasUnmanagedPod(const Pods& pods) {
  for (const auto& pod : pods) {
    if (ControllerOf(pod->metadata()) == nullptr) return true;
  }
  return false;
}

class BudgetKeeper {
  using Budget = policy::v1::PodDisruptionBudget;

 public:
  explicit BudgetKeeper(Manager& manager)
      : clock_(manager.client().options().clock),
        events_(manager.client(), "controllermanager"),
        budgets_(manager),
        pods_(manager),
        members_(manager),
        scales_(manager) {}

  std::vector<ObjectKey> BudgetsOf(const core::v1::Pod& pod) const {
    return members_.BudgetsOf(pod);
  }

  // Those that the replicas of a controller may matter to.
  std::vector<ObjectKey> BudgetsBeside(const Object& controller) const {
    std::vector<ObjectKey> keys;
    const auto budgets = budgets_.cache().List(controller.metadata().namespace_());
    if (!budgets.ok()) return keys;
    for (const auto& budget : *budgets) {
      if (BudgetNeedsScale(budget->spec())) keys.push_back(KeyOf(budget->metadata()));
    }
    return keys;
  }

  absl::StatusOr<Next> Reconcile(const Context& ctx, const Budget& budget) {
    const absl::Time now = clock_->Now();
    KEELSON_ASSIGN_OR_RETURN(const Pods pods, members_.PodsOf(budget));
    WarnOfPods(ctx, budget, pods);
    const absl::StatusOr<std::int32_t> scale =
        BudgetNeedsScale(budget.spec()) ? scales_.Sum(ctx, pods) : 0;
    if (!scale.ok()) return FailSafe(ctx, budget, scale.status());

    const PodRoll counted = Recall(KeyOf(budget.metadata()));
    const BudgetPlan plan = PlanBudget(budget, pods, counted, *scale, now);
    PodRoll roll;
    bool replaced = false;
    for (const auto& pod : pods) {
      const auto known = counted.find(pod->metadata().name());
      replaced = replaced || (known != counted.end() && known->second != pod->metadata().uid());
      roll[pod->metadata().name()] = pod->metadata().uid();
    }
    // A pod that was replaced is forgotten only once a write has shown that the budget is as it was
    // read, and so holds no eviction of it.
    if (replaced || !Equal(plan.status, budget.status())) {
      const absl::Status written = Write(ctx, budget, plan.status);
      if (!written.ok()) return UnlessOvertaken(written);
    }
    Remember(KeyOf(budget.metadata()), std::move(roll));
    for (const auto& pod : plan.not_deleted) {
      events_.Warning(ctx, *pod, "NotDeleted",
                      Cat("Pod was expected by PDB ", KeyOf(budget.metadata()).ToString(),
                          " to be deleted but it wasn't"));
    }
    return Next::After(plan.wake_at - now);
  }

  absl::Status Forget(const Context& /*ctx*/, const ObjectKey& budget) {
    const std::lock_guard lock(mutex_);
    counted_.erase(budget);
    return absl::OkStatus();
  }

  absl::StatusOr<Next> WithdrawStaleTarget(const Context& ctx, const core::v1::Pod& pod) const {
    const absl::Time now = clock_->Now();
    const absl::Time due = DisruptionStaleAt(pod);
    if (now < due) return Next::After(due - now);
    core::v1::Pod spared = pod;
    SetCondition(*spared.mutable_status()->mutable_conditions(),
                 {"DisruptionTarget", false, "", "", pod.metadata().generation()}, now);
    return UnlessOvertaken(pods_.UpdateStatus(ctx, std::move(spared)).status());
  }

 private:
  void WarnOfPods(const Context& ctx, const Budget& budget, const Pods& pods) const {
    if (pods.empty()) events_.Normal(ctx, budget, "NoPods", "No matching pods found");
    if (!BudgetNeedsScale(budget.spec()) || !HasUnmanagedPod(pods)) return;
    events_.Warning(
        ctx, budget, "UnmanagedPods",
        "Pods selected by this PodDisruptionBudget were found to be unmanaged, so its "
        "status may be wrong. To count them, set \".spec.minAvailable\" to an integer.");
  }

  // No watch tells when a controller of another kind is mended.
  absl::StatusOr<Next> FailSafe(const Context& ctx, const Budget& budget,
                                const absl::Status& error) const {
    if (ctx.done()) return error;
    const std::string why = Cat(error.message());
    const absl::Status written =
        budgets_.SetStatus(ctx, budget, FailSafeStatus(budget, why, clock_->Now()));
    events_.Warning(ctx, budget, "CalculateExpectedPodCountFailed",
                    "Failed to calculate the number of expected pods: " + why);
    return UnlessOvertaken(written, absl::Seconds(30));
  }

  // Conflict: an eviction has drawn on the budget meanwhile, which must not be undone.
  absl::Status Write(const Context& ctx, Budget budget,
                     const policy::v1::PodDisruptionBudgetStatus& status) const {
    *budget.mutable_status() = status;
    return budgets_.UpdateStatus(ctx, std::move(budget)).status();
  }

  PodRoll Recall(const ObjectKey& budget) {
    const std::lock_guard lock(mutex_);
    return counted_[budget];
  }

  void Remember(const ObjectKey& budget, PodRoll roll) {
    const std::lock_guard lock(mutex_);
    counted_[budget] = std::move(roll);
  }

  const std::shared_ptr<Clock> clock_;
  const EventRecorder events_;
  const Synced<Budget> budgets_;
  const Synced<core::v1::Pod> pods_;
  const BudgetMembers members_;
  const PodScales scales_;
  std::mutex mutex_;
  std::map<ObjectKey, PodRoll> counted_;
};

bool ControllerDiffers(const ObjectMeta& before, const ObjectMeta& after) {
  const meta::v1::OwnerReference* was = ControllerOf(before);
  const meta::v1::OwnerReference* is = ControllerOf(after);
  return was == nullptr || is == nullptr ? was != is : was->uid() != is->uid();
}

bool PodMattersToBudgets(const core::v1::Pod& before, const core::v1::Pod& after) {
  return IsReadyPod(before) != IsReadyPod(after) || LabelsChanged(before, after) ||
         ControllerDiffers(before.metadata(), after.metadata());
}

bool ScaleMattersToBudgets(const Object& before, const Object& after) {
  return GenerationChanged(before, after) || ControllerDiffers(before.metadata(), after.metadata());
}

bool IsOrWasDisruptionTarget(const core::v1::Pod& before, const core::v1::Pod& after) {
  return std::min(DisruptionStaleAt(before), DisruptionStaleAt(after)) != absl::InfiniteFuture();
}

}  // namespace
}  // namespace controllers

void AddDisruptionController(Manager& manager, const ControllerOptions& options) {
  using controllers::BudgetKeeper;
  const auto self = std::make_shared<BudgetKeeper>(manager);
  ObjectController budgets =
      Controller<policy::v1::PodDisruptionBudget>("disruption", options,
                                                  std::bind_front(&BudgetKeeper::Reconcile, self))
          .Watches<core::v1::Pod>(std::bind_front(&BudgetKeeper::BudgetsOf, self),
                                  controllers::PodMattersToBudgets)
          .OnGone(std::bind_front(&BudgetKeeper::Forget, self));
  for (const Kind* kind :
       {&KindOf<apps::v1::Deployment>(), &KindOf<apps::v1::ReplicaSet>(),
        &KindOf<apps::v1::StatefulSet>(), &KindOf<core::v1::ReplicationController>()}) {
    budgets.triggers.push_back({.kind = *kind,
                                .keys = std::bind_front(&BudgetKeeper::BudgetsBeside, self),
                                .when = controllers::ScaleMattersToBudgets});
  }
  manager.Add(std::move(budgets));
  manager.Add(Controller<core::v1::Pod>("stale-disruption", options,
                                        std::bind_front(&BudgetKeeper::WithdrawStaleTarget, self))
                  .When(controllers::IsOrWasDisruptionTarget));
}

}  // namespace keelson
