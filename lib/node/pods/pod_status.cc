// SPDX-License-Identifier: Apache-2.0
#include "node/pods/pod_status.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/api/core/pod.h"
#include "keelson/controller/conditions.h"
#include "keelson/meta/time.h"

namespace keelson::node {
namespace {

std::string QualifiedId(const ContainerState& run, const StatusFacts& facts) {
  return run.id.empty() ? "" : Cat(facts.runtime_name, "://", run.id);
}

void SetTerminated(const ContainerState& run, const StatusFacts& facts,
                   core::v1::ContainerState& state) {
  core::v1::ContainerStateTerminated& end = *state.mutable_terminated();
  const char* const usual = run.exit_code == 0 ? "Completed" : "Error";
  end.set_exit_code(run.exit_code);
  end.set_reason(run.reason.empty() ? usual : run.reason);
  end.set_message(Abbreviate(run.message, 1024));
  *end.mutable_started_at() = MakeTime(run.started);
  *end.mutable_finished_at() = MakeTime(run.finished);
  end.set_container_id(QualifiedId(run, facts));
}

ContainerStatus ContainerStatusOf(const ContainerView& view, const char* usual_wait,
                                  const StatusFacts& facts) {
  const bool exited = view.last && !view.alive();
  const bool terminated = exited && (!view.due || facts.ending);
  ContainerStatus status;
  status.set_name(view.spec->name());
  status.set_image(view.last ? view.last->image : view.spec->image());
  status.set_started(view.started);
  status.set_ready(view.role == Role::kInit ? terminated && view.last->exit_code == 0 : view.ready);
  if (view.last) {
    status.set_restart_count(static_cast<std::int32_t>(view.last->attempt));
    status.set_image_id(view.last->image_id);
    status.set_container_id(QualifiedId(*view.last, facts));
  }
  if (view.running()) {
    *status.mutable_state()->mutable_running()->mutable_started_at() = MakeTime(view.last->started);
  } else if (terminated) {
    SetTerminated(*view.last, facts, *status.mutable_state());
  } else {
    core::v1::ContainerStateWaiting& waiting = *status.mutable_state()->mutable_waiting();
    waiting.set_reason(view.waiting.reason.empty() ? usual_wait : view.waiting.reason);
    waiting.set_message(view.waiting.message);
  }
  const std::optional<ContainerState>& before = exited && !terminated ? view.last : view.previous;
  if (before) SetTerminated(*before, facts, *status.mutable_last_state());
  return status;
}

// The condition is true if `lacking` is empty.
Observation Requires(std::string type, const std::vector<std::string>& lacking, const char* reason,
                     const char* what) {
  if (lacking.empty()) return {.type = std::move(type), .status = true};
  return {std::move(type), false, reason, Cat(what, ": [", absl::StrJoin(lacking, " "), "]")};
}

Observation InitializedOf(const PodView& view, const PodStatus& status) {
  std::vector<std::string> incomplete;
  for (std::size_t i = view.initialized; i < view.containers.size(); ++i) {
    if (view.containers[i].role == Role::kRegular) break;
    incomplete.push_back(view.containers[i].spec->name());
  }
  // Once true it stays so, even through a new sandbox.
  const bool regular_ran = std::ranges::any_of(view.containers, [](const ContainerView& container) {
    return container.role == Role::kRegular && container.last && !container.last->id.empty();
  });
  if (regular_ran || IsConditionTrue(status.conditions(), "Initialized")) incomplete.clear();
  return Requires("Initialized", incomplete, "ContainersNotInitialized",
                  "containers with incomplete status");
}

Observation ContainersReadyOf(const PodView& view, const PodStatus& status) {
  if (api::HasFinished(status)) {
    return {"ContainersReady", false, status.phase() == "Failed" ? "PodFailed" : "PodCompleted"};
  }
  std::vector<std::string> unready;
  for (const ContainerView& container : view.containers) {
    if (container.role == Role::kInit || container.ready) continue;
    unready.push_back(container.spec->name());
  }
  return Requires("ContainersReady", unready, "ContainersNotReady",
                  "containers with unready status");
}

Observation ReadyOf(const Pod& pod, Observation containers) {
  containers.type = "Ready";
  if (containers.status != true) return containers;
  std::vector<std::string> closed;
  for (const core::v1::PodReadinessGate& gate : pod.spec().readiness_gates()) {
    if (IsConditionTrue(pod.status().conditions(), gate.condition_type())) continue;
    closed.push_back(gate.condition_type());
  }
  return Requires("Ready", closed, "ReadinessGatesNotReady", "readiness gates that are not true");
}

void SetConditions(const PodView& view, absl::Time now, Pod& pod) {
  const Observation containers = ContainersReadyOf(view, pod.status());
  for (Observation seen : {Observation{"PodReadyToStartContainers", view.has_ready_sandbox()},
                           InitializedOf(view, pod.status()), ReadyOf(pod, containers), containers,
                           Observation{"PodScheduled", true}}) {
    seen.generation = pod.metadata().generation();
    SetCondition(*pod.mutable_status()->mutable_conditions(), seen, now);
  }
}

void SetReason(const PodView& view, const StatusFacts& facts, PodStatus& status) {
  const Waiting& first = view.containers.front().waiting;
  if (facts.expired) {
    status.set_reason("DeadlineExceeded");
    status.set_message(kPastDeadline);
  } else if (first.reason == kUnsupported) {
    status.set_reason(first.reason);
    status.set_message(first.message);
  } else if (status.reason() == kUnsupported) {
    status.clear_reason();
    status.clear_message();
  }
}

void RefuseEphemeralContainers(Pod& pod) {
  pod.mutable_status()->clear_ephemeral_container_statuses();
  for (const core::v1::EphemeralContainer& container : pod.spec().ephemeral_containers()) {
    ContainerStatus& status = *pod.mutable_status()->add_ephemeral_container_statuses();
    status.set_name(container.ephemeral_container_common().name());
    status.set_image(container.ephemeral_container_common().image());
    status.mutable_state()->mutable_waiting()->set_reason(kUnsupported);
    status.mutable_state()->mutable_waiting()->set_message(kNoEphemeralContainers);
  }
}

}  // namespace

void SetAddresses(const PodView& view, const std::string& host_ip, Pod& pod) {
  PodStatus& status = *pod.mutable_status();
  status.set_host_ip(host_ip);
  status.clear_host_ips();
  status.add_host_ips()->set_ip(host_ip);
  if (!view.has_ready_sandbox()) return;
  const auto ips = pod.spec().host_network() ? std::vector{host_ip} : view.sandbox->ips;
  status.set_pod_ip(ips.empty() ? "" : ips.front());
  status.clear_pod_ips();
  for (const std::string& ip : ips) status.add_pod_ips()->set_ip(ip);
}

void SetStatus(const PodView& view, const StatusFacts& facts, Pod& pod) {
  SetAddresses(view, facts.host_ip, pod);
  PodStatus& status = *pod.mutable_status();
  status.set_observed_generation(pod.metadata().generation());
  if (IsUnset(status.start_time())) *status.mutable_start_time() = MakeTime(facts.now);
  status.clear_init_container_statuses();
  status.clear_container_statuses();
  const bool initializing = std::cmp_less(view.initialized, pod.spec().init_containers_size());
  for (const ContainerView& container : view.containers) {
    *(container.role == Role::kRegular ? status.add_container_statuses()
                                       : status.add_init_container_statuses()) =
        ContainerStatusOf(container, initializing ? "PodInitializing" : "ContainerCreating", facts);
  }
  const std::string before = status.phase();
  status.set_phase(PodPhase(pod.spec(), status, facts.ending));
  if (api::HasFinished(status) && facts.expired) status.set_phase("Failed");
  if (api::HasFinished(status) && !(facts.ending && view.stopped())) status.set_phase(before);
  SetReason(view, facts, status);
  RefuseEphemeralContainers(pod);
  SetConditions(view, facts.now, pod);
}

}  // namespace keelson::node
