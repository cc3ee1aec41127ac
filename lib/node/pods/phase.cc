// SPDX-License-Identifier: Apache-2.0
#include "node/pods/phase.h"

#include <algorithm>

#include "keelson/api/core/pod.h"

namespace keelson::node {
namespace {

enum class Standing { kUnknown, kWaiting, kRunning, kSucceeded, kFailed };

Standing StandingOf(const ContainerStatus& status) {
  const core::v1::ContainerState& state = status.state();
  if (state.has_running()) return Standing::kRunning;
  if (state.has_terminated()) {
    return state.terminated().exit_code() == 0 ? Standing::kSucceeded : Standing::kFailed;
  }
  if (!state.has_waiting()) return Standing::kUnknown;
  return status.last_state().has_terminated() ? Standing::kFailed : Standing::kWaiting;
}

bool HasRun(Standing standing) { return standing >= Standing::kRunning; }

// An init container that waits after a success is to run again, in a new sandbox.
Standing InitStandingOf(const ContainerStatus& status) {
  const bool again = status.state().has_waiting() && status.last_state().has_terminated() &&
                     status.last_state().terminated().exit_code() == 0;
  return again ? Standing::kWaiting : StandingOf(status);
}

struct Census {
  void Count(Standing standing) {
    unknown |= standing == Standing::kUnknown;
    waiting |= standing == Standing::kWaiting;
    running |= standing == Standing::kRunning;
    failed |= standing == Standing::kFailed;
  }

  bool unknown = false;
  bool waiting = false;
  bool running = false;
  bool failed = false;
};

}  // namespace

const ContainerStatus& StatusOf(const PodStatus& status, std::string_view container) {
  for (const auto* list : {&status.container_statuses(), &status.init_container_statuses()}) {
    const auto found = std::ranges::find(*list, container, &ContainerStatus::name);
    if (found != list->end()) return *found;
  }
  return ContainerStatus::default_instance();
}

const char* PodPhase(const PodSpec& spec, const PodStatus& status, bool ending) {
  Census all;
  bool some_has_run = false;
  for (const Container& container : spec.containers()) {
    const Standing standing = StandingOf(StatusOf(status, container.name()));
    all.Count(standing);
    some_has_run |= HasRun(standing);
  }
  Census init;
  for (const Container& container : spec.init_containers()) {
    const ContainerStatus& own = StatusOf(status, container.name());
    if (!api::IsSidecar(container)) {
      init.Count(InitStandingOf(own));
    } else if (const Standing standing = StandingOf(own); standing <= Standing::kRunning) {
      all.Count(standing);
      init.waiting |= !own.started() && !some_has_run;
    }
  }
  const bool never = spec.restart_policy() == "Never";
  if (init.failed && never) return "Failed";
  if (init.unknown || init.waiting || init.running || all.waiting || all.unknown) return "Pending";
  if (all.running) return "Running";
  if (ending || never) return all.failed ? "Failed" : "Succeeded";
  return all.failed || spec.restart_policy() != "OnFailure" ? "Running" : "Succeeded";
}

}  // namespace keelson::node
