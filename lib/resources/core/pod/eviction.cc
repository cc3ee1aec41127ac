// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <optional>
#include <utility>

#include "base/strings.h"
#include "keelson/api/core/pod.h"
#include "keelson/api/policy/v1/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/time.h"
#include "resources/action.h"
#include "resources/core/core.h"
#include "resources/core/pod/pod.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::Pod;
using policy::v1::Eviction;
using policy::v1::PodDisruptionBudget;

// Evictions that the disruption controller has yet to confirm.
constexpr std::size_t kMaxDisruptedPods = 2000;
constexpr int kEvictionAttempts = 20;

absl::Status OverBudgetError(std::string why, int retry_after_seconds) {
  meta::v1::Status status = ToApiStatus(TooManyRequestsError(
      "Cannot evict pod as it would violate the pod's disruption budget.", retry_after_seconds));
  meta::v1::StatusCause& cause = *status.mutable_details()->add_causes();
  cause.set_reason("DisruptionBudget");
  cause.set_message(std::move(why));
  return FromApiStatus(status);
}

absl::Status CheckBudget(const PodDisruptionBudget& budget) {
  const auto& status = budget.status();
  const std::string& name = budget.metadata().name();
  if (status.observed_generation() < budget.metadata().generation()) {
    return OverBudgetError(
        Cat("The disruption budget ", name, " is still being processed by the server."), 10);
  }
  if (status.disruptions_allowed() < 0) {
    return ForbiddenError({"policy", "poddisruptionbudget"}, name,
                          "pdb disruptions allowed is negative");
  }
  if (status.disrupted_pods().size() > kMaxDisruptedPods) {
    return ForbiddenError(
        {"policy", "poddisruptionbudget"}, name,
        "DisruptedPods map too big: too many evictions await the disruption controller");
  }
  if (status.disruptions_allowed() > 0) return absl::OkStatus();
  return OverBudgetError(Cat("The disruption budget ", name, " needs ", status.desired_healthy(),
                             " healthy pods and has ", status.current_healthy(), " currently"),
                         0);
}

void SpendBudget(const std::string& pod, absl::Time now, PodDisruptionBudget& budget) {
  auto& status = *budget.mutable_status();
  (*status.mutable_disrupted_pods())[pod] = MakeTime(now);
  status.set_disruptions_allowed(status.disruptions_allowed() - 1);
  if (status.disruptions_allowed() > 0) return;
  auto& conditions = *status.mutable_conditions();
  const auto found = std::ranges::find(conditions, "DisruptionAllowed", &meta::v1::Condition::type);
  meta::v1::Condition& condition = found != conditions.end() ? *found : *conditions.Add();
  if (condition.status() != "False") *condition.mutable_last_transition_time() = MakeTime(now);
  condition.set_type("DisruptionAllowed");
  condition.set_status("False");
  condition.set_reason("InsufficientPods");
  condition.clear_message();
  condition.set_observed_generation(status.observed_generation());
}

// Whether the budget lets a pod that is not ready go for nothing.
bool LetsUnreadyPodsGo(const PodDisruptionBudget& budget) {
  const auto& status = budget.status();
  return budget.spec().unhealthy_pod_eviction_policy() == "AlwaysAllow" ||
         (status.desired_healthy() > 0 && status.current_healthy() >= status.desired_healthy());
}

absl::StatusOr<rest::DeleteOptions> DeletionFor(const Eviction& eviction, bool dry_run) {
  const meta::v1::DeleteOptions& request = eviction.delete_options();
  FieldErrors errors;
  const Field root(errors);
  for (const std::string& stage : request.dry_run()) (root / "dryRun").OneOf(stage, {"All"});
  if (request.has_propagation_policy()) {
    (root / "propagationPolicy")
        .OneOf(request.propagation_policy(), {"Foreground", "Background", "Orphan"});
  }
  if (!errors.empty()) return InvalidError({"meta.k8s.io", "DeleteOptions"}, "", errors);
  return rest::DeleteOptions{.dry_run = dry_run || !request.dry_run().empty(), .request = request};
}

class Evictor final : public rest::Creator {
 public:
  explicit Evictor(const Catalog& catalog)
      : pods_(catalog.Find<Pod>()),
        pod_writer_(pods_->MakeSubresource({.self_contained = true})),
        budgets_(catalog.Find<PodDisruptionBudget>()),
        budget_writer_(budgets_->MakeSubresource({.self_contained = true})),
        clock_(catalog.assembly().api.clock) {}

  const Kind& kind() const override { return KindOf<Eviction>(); }
  bool checks_bodies() const override { return true; }

  absl::StatusOr<SharedObject> Create(const rest::Call& call, Object object,
                                      const rest::CreateOptions& options) override {
    if (object.metadata().name() != call.name) {
      return BadRequestError("name in URL does not match name in Eviction object");
    }
    KEELSON_ASSIGN_OR_RETURN(const rest::DeleteOptions deletion,
                             DeletionFor(object.As<Eviction>(), options.dry_run));
    if (options.check) KEELSON_RETURN_IF_ERROR(options.check(&object, nullptr));
    for (int attempt = 1; attempt <= kEvictionAttempts; ++attempt) {
      KEELSON_ASSIGN_OR_RETURN(const bool evicted, TryToEvict(call, deletion));
      if (evicted) return ActionDone();
    }
    return OverBudgetError("The pod keeps changing, so its budget cannot be judged", 1);
  }

 private:
  // False if the pod changed after it was judged to cost no budget.
  absl::StatusOr<bool> TryToEvict(const rest::Call& call, rest::DeleteOptions deletion) const {
    KEELSON_ASSIGN_OR_RETURN(const SharedObject stored, pods_->Get(call, {}));
    KEELSON_ASSIGN_OR_RETURN(const auto object, stored.object());
    const Pod& pod = object->As<Pod>();
    meta::v1::Preconditions& wanted = *deletion.request.mutable_preconditions();
    if ((wanted.has_uid() && wanted.uid() != pod.metadata().uid()) ||
        (wanted.has_resource_version() &&
         wanted.resource_version() != pod.metadata().resource_version())) {
      return ConflictError({"", "Pod"}, call.name,
                           "Precondition failed: the pod has another uid or resourceVersion");
    }
    KEELSON_ASSIGN_OR_RETURN(const bool by_state, Charge(call, pod, deletion.dry_run));
    const bool may_retry = by_state && !wanted.has_resource_version();
    if (by_state) wanted.set_resource_version(pod.metadata().resource_version());
    wanted.set_uid(pod.metadata().uid());
    const absl::Status status = MarkAndDelete(call, std::move(deletion));
    if (may_retry && IsConflict(status)) return false;
    KEELSON_RETURN_IF_ERROR(status);
    return true;
  }

  // Takes one disruption from the pod's budget, if it must. Returns whether the pod is let off for
  // a state that it could yet leave.
  absl::StatusOr<bool> Charge(const rest::Call& call, const Pod& pod, bool dry_run) const {
    if (api::HasFinished(pod.status()) || pod.metadata().has_deletion_timestamp()) return false;
    if (pod.status().phase() == "Pending") return true;
    KEELSON_ASSIGN_OR_RETURN(const std::optional<PodDisruptionBudget> budget, BudgetOf(call, pod));
    if (!budget) return false;
    if (!api::HasCondition(pod, "Ready") && LetsUnreadyPodsGo(*budget)) return true;
    const auto spend = [&](const Object* current) -> absl::StatusOr<Object> {
      PodDisruptionBudget spent = current->As<PodDisruptionBudget>();
      KEELSON_RETURN_IF_ERROR(CheckBudget(spent));
      SpendBudget(call.name, clock_->Now(), spent);
      return Object(std::move(spent));
    };
    const rest::Call own = SystemCall(call.ctx, call.namespace_, budget->metadata().name());
    KEELSON_RETURN_IF_ERROR(budget_writer_->Update(own, spend, {.dry_run = dry_run}).status());
    return false;
  }

  absl::StatusOr<std::optional<PodDisruptionBudget>> BudgetOf(const rest::Call& call,
                                                              const Pod& pod) const {
    KEELSON_ASSIGN_OR_RETURN(const rest::ListResult list,
                             budgets_->List(SystemCall(call.ctx, call.namespace_), {}));
    std::optional<PodDisruptionBudget> found;
    for (const SharedObject& item : list.items) {
      KEELSON_ASSIGN_OR_RETURN(const auto object, item.object());
      const auto& budget = object->As<PodDisruptionBudget>();
      if (!budget.spec().has_selector()) continue;
      const absl::StatusOr<LabelSelector> selector = LabelSelector::From(budget.spec().selector());
      if (!selector.ok() || !selector->Matches(pod.metadata().labels())) continue;
      if (found)
        return UnclassifiedError(
            "This pod has more than one PodDisruptionBudget, which the eviction subresource does "
            "not support.");
      found = budget;
    }
    return found;
  }

  absl::Status MarkAndDelete(const rest::Call& call, rest::DeleteOptions deletion) const {
    if (!deletion.dry_run) {
      meta::v1::Preconditions& wanted = *deletion.request.mutable_preconditions();
      const auto mark = [&](const Object* current) -> absl::StatusOr<Object> {
        Pod pod = current->As<Pod>();
        pod.mutable_metadata()->set_uid(wanted.uid());
        pod.mutable_metadata()->set_resource_version(wanted.resource_version());
        SetPodCondition(
            {"DisruptionTarget", "True", "EvictionByEvictionAPI", "Eviction API: evicting"},
            clock_->Now(), pod);
        return Object(std::move(pod));
      };
      KEELSON_ASSIGN_OR_RETURN(const rest::UpdateResult marked,
                               pod_writer_->Update(call, mark, {}));
      if (wanted.has_resource_version()) {
        KEELSON_ASSIGN_OR_RETURN(const auto object, marked.object.object());
        wanted.set_resource_version(object->metadata().resource_version());
      }
    }
    return pods_->Delete(call, deletion).status();
  }

  const std::shared_ptr<Store> pods_;
  const std::shared_ptr<Store::Subresource> pod_writer_;
  const std::shared_ptr<Store> budgets_;
  const std::shared_ptr<Store::Subresource> budget_writer_;
  const std::shared_ptr<Clock> clock_;
};

}  // namespace

absl::Status AddEviction(Catalog& catalog) {
  catalog.AddSubresource(KindOf<Pod>(), "eviction", std::make_shared<Evictor>(catalog),
                         KindOf<Eviction>());
  rest::Route& route = catalog.assembly().routes.back();
  route.service_checks_name = true;
  route.body_aliases = {{"policy", "v1beta1"}};
  return absl::OkStatus();
}

}  // namespace keelson::resources
