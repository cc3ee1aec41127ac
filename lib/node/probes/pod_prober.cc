// SPDX-License-Identifier: Apache-2.0
#include "node/probes/pod_prober.h"

#include "base/strings.h"

namespace keelson::node {
namespace {

std::size_t SlotOf(Probe::Purpose purpose) { return static_cast<std::size_t>(purpose); }

bool TakeForecast(Pass& pass, const ProbeForecasts::Answer& answer) {
  pass.WakeAt(answer.until);
  return answer.passes;
}

}  // namespace

void PodProber::Judge(Pass& pass, bool ending) {
  for (ContainerView& container : pass.view.containers) {
    if (!container.running() || container.role == Role::kInit) {
      runs_.erase(container.spec->name());
      continue;
    }
    if (container.spec->has_startup_probe() || container.spec->has_liveness_probe()) {
      JudgeHealth(pass, container, ending);
    }
    container.ready = container.started && IsReady(pass, container);
  }
  Conclude(pass.pod.spec(), pass.view);
}

// What an earlier agent reported of this same run stands until a probe says otherwise.
PodProber::Run& PodProber::RunOf(const Pass& pass, const ContainerView& container) {
  Run& run = runs_[container.spec->name()];
  if (run.id == container.last->id) return run;
  const ContainerStatus& status = StatusOf(pass.pod.status(), container.spec->name());
  const bool known = status.container_id() == Cat(pass.info.name, "://", container.last->id);
  run = {.id = container.last->id,
         .started = !container.spec->has_startup_probe() || (known && status.started()),
         .was_ready = known && status.ready()};
  return run;
}

std::optional<bool> PodProber::Ask(Pass& pass, const ContainerView& container,
                                   Probe::Purpose purpose) {
  Run& run = RunOf(pass, container);
  std::unique_ptr<ProbeWorker>& worker = run.workers.at(SlotOf(purpose));
  if (worker == nullptr) worker = StartProbe(pass, container, purpose, run.was_ready, wake_);
  return worker->Verdict(pass, container);
}

void PodProber::JudgeHealth(Pass& pass, ContainerView& container, bool ending) {
  Run& run = RunOf(pass, container);
  if (!run.started && !ending) {
    const std::optional<bool> verdict = Ask(pass, container, Probe::Purpose::kStartup);
    run.started = verdict == true;
    if (verdict == false) container.failed_probe = Probe::Purpose::kStartup;
  }
  container.started = run.started;
  if (run.started || ending) run.workers.at(SlotOf(Probe::Purpose::kStartup)) = nullptr;
  if (ending) {
    run.workers.at(SlotOf(Probe::Purpose::kLiveness)) = nullptr;
  } else if (run.started && container.spec->has_liveness_probe() &&
             Ask(pass, container, Probe::Purpose::kLiveness) == false) {
    container.failed_probe = Probe::Purpose::kLiveness;
  }
}

bool PodProber::IsReady(Pass& pass, const ContainerView& container) {
  const ProbeForecasts& forecasts = container.last->forecasts;
  bool ready = true;
  if (container.spec->has_readiness_probe()) {
    ready = Ask(pass, container, Probe::Purpose::kReadiness) == true;
  } else if (pass.info.simulated) {
    ready = TakeForecast(pass, forecasts.readiness);
  }
  return pass.info.simulated && forecasts.ready ? TakeForecast(pass, *forecasts.ready) : ready;
}

}  // namespace keelson::node
