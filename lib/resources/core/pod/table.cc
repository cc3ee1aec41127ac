// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cstdint>

#include "base/strings.h"
#include "keelson/api/core/pod.h"
#include "keelson/meta/time.h"
#include "keelson/rules/name_set.h"
#include "resources/cells.h"
#include "resources/core/pod/pod.h"
#include "resources/core/pod/topics.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::ContainerStatus;
using core::v1::Pod;

struct Restarts {
  std::int64_t count = 0;
  absl::Time last = absl::InfinitePast();

  void Add(const ContainerStatus& container) {
    count += container.restart_count();
    last = std::max(last, ToTime(container.last_state().terminated().finished_at()));
  }
};

// What the Ready, Status and Restarts columns show.
struct PodSummary {
  int ready = 0;
  int total = 0;
  std::string status;
  Restarts restarts;
};

std::string ExitReason(const core::v1::ContainerStateTerminated& exit) {
  if (!exit.reason().empty()) return exit.reason();
  return exit.signal() != 0 ? Cat("Signal:", exit.signal()) : Cat("ExitCode:", exit.exit_code());
}

// Returns whether an init container is still holding the pod up. The restarts are those of the init
// containers so far, and `of_sidecars` gets the part that counts once the pod is under way.
bool SummarizeInit(const Pod& pod, PodSummary& summary, Restarts& of_sidecars) {
  rules::NameSet sidecars;
  for (const auto& container : pod.spec().init_containers()) {
    if (!api::IsSidecar(container)) continue;
    sidecars.Insert(container.name());
    ++summary.total;
  }
  for (int i = 0; i < pod.status().init_container_statuses_size(); ++i) {
    const ContainerStatus& container = pod.status().init_container_statuses(i);
    const core::v1::ContainerState& state = container.state();
    const bool sidecar = sidecars.Contains(container.name());
    summary.restarts.Add(container);
    if (sidecar) of_sidecars.Add(container);
    if (state.has_terminated() && state.terminated().exit_code() == 0) continue;
    if (sidecar && container.started()) {
      if (container.ready()) ++summary.ready;
      continue;
    }
    if (state.has_terminated()) {
      summary.status = Cat("Init:", ExitReason(state.terminated()));
    } else if (!IsAnyOf(state.waiting().reason(), {"", "PodInitializing"})) {
      summary.status = Cat("Init:", state.waiting().reason());
    } else {
      summary.status = Cat("Init:", i, "/", pod.spec().init_containers_size());
    }
    return true;
  }
  return false;
}

void SummarizeContainers(const Pod& pod, PodSummary& summary) {
  bool running = false;
  const auto& containers = pod.status().container_statuses();
  // Backwards, so that the first container with something to say has the last word.
  for (auto container = containers.rbegin(); container != containers.rend(); ++container) {
    const core::v1::ContainerState& state = container->state();
    summary.restarts.Add(*container);
    if (!state.waiting().reason().empty()) {
      summary.status = state.waiting().reason();
    } else if (state.has_terminated()) {
      summary.status = ExitReason(state.terminated());
    } else if (container->ready() && state.has_running()) {
      running = true;
      ++summary.ready;
    }
  }
  if (summary.status == "Completed" && running) {
    summary.status = api::HasCondition(pod, "Ready") ? "Running" : "NotReady";
  }
}

PodSummary SummarizePod(const Pod& pod) {
  const core::v1::PodStatus& status = pod.status();
  PodSummary summary{.total = pod.spec().containers_size(),
                     .status = status.reason().empty() ? status.phase() : status.reason()};
  for (const auto& condition : status.conditions()) {
    if (condition.type() == "PodScheduled" && condition.reason() == "SchedulingGated") {
      summary.status = condition.reason();
    }
  }
  Restarts of_sidecars;
  if (!SummarizeInit(pod, summary, of_sidecars) || api::HasCondition(pod, "Initialized")) {
    summary.restarts = of_sidecars;
    SummarizeContainers(pod, summary);
  }
  if (pod.metadata().has_deletion_timestamp()) {
    if (status.reason() == "NodeLost") {
      summary.status = "Unknown";
    } else if (!api::HasFinished(pod.status())) {
      summary.status = "Terminating";
    }
  }
  return summary;
}

Value PodReadyCell(const Pod& pod) {
  const PodSummary summary = SummarizePod(pod);
  return Cat(summary.ready, "/", summary.total);
}

Value PodRestartsCell(const Pod& pod, absl::Time now) {
  const Restarts restarts = SummarizePod(pod).restarts;
  if (restarts.count == 0 || restarts.last == absl::InfinitePast()) return Cat(restarts.count);
  return Cat(restarts.count, " (", FormatAge(now - restarts.last), " ago)");
}

Value ReadinessGatesCell(const Pod& pod) {
  const auto& gates = pod.spec().readiness_gates();
  if (gates.empty()) return "<none>";
  rules::NameSet holding;
  for (const auto& condition : pod.status().conditions()) {
    if (condition.status() == "True") holding.Insert(condition.type());
  }
  const auto open = [&](const auto& gate) { return holding.Contains(gate.condition_type()); };
  return Cat(std::ranges::count_if(gates, open), "/", gates.size());
}

}  // namespace

Resource<Pod>::Columns PodTable() {
  return {
      NameColumn(),
      {{"Ready"}, PodReadyCell},
      {{"Status"}, [](const Pod& p) { return SummarizePod(p).status; }},
      {{"Restarts"}, PodRestartsCell},
      AgeColumn(),
      {Wide("IP"), [](const Pod& p) { return OrNone(p.status().pod_ip()); }},
      {Wide("Node"), [](const Pod& p) { return OrNone(p.spec().node_name()); }},
      {Wide("Nominated Node"),
       [](const Pod& p) { return OrNone(p.status().nominated_node_name()); }},
      {Wide("Readiness Gates"), ReadinessGatesCell},
  };
}

}  // namespace keelson::resources
