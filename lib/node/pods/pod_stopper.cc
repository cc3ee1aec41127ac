// SPDX-License-Identifier: Apache-2.0
#include "node/pods/pod_stopper.h"

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "node/probes/probe_spec.h"
#include "node/volumes/volume.h"

namespace keelson::node {
namespace {

constexpr absl::Duration kKillAgainAfter = absl::Seconds(1);

absl::Duration GracePeriodOf(const Pod& pod) {
  return absl::Seconds(pod.metadata().has_deletion_grace_period_seconds()
                           ? pod.metadata().deletion_grace_period_seconds()
                           : pod.spec().termination_grace_period_seconds());
}

absl::Duration GraceAfterProbe(const Pod& pod, const ContainerView& container) {
  const core::v1::Probe& probe = *ProbeSpecOf(*container.spec, *container.failed_probe);
  return probe.has_termination_grace_period_seconds()
             ? absl::Seconds(probe.termination_grace_period_seconds())
             : GracePeriodOf(pod);
}

bool HasProcess(const ContainerView& container) {
  return container.alive() && container.last->phase != ContainerState::Phase::kCreated;
}

}  // namespace

absl::Status PodStopper::End(Pass& pass) {
  ending_since_ = std::min(ending_since_, pass.now);
  const absl::Duration grace = GracePeriodOf(pass.pod);
  const bool overdue = pass.now >= ending_since_ + grace;
  bool waiting = false;
  for (std::size_t i = pass.view.containers.size(); i-- > 0;) {
    const ContainerView& container = pass.view.containers[i];
    if (!HasProcess(container)) continue;
    // What follows a sidecar in the spec may need it.
    if (container.role == Role::kSidecar && waiting && !overdue) continue;
    waiting = true;
    KEELSON_RETURN_IF_ERROR(Stop(pass, container, ending_since_, grace));
  }
  return waiting ? absl::OkStatus() : StopSandbox(pass);
}

absl::Status PodStopper::Prune(Pass& pass) {
  if (!pass.view.has_ready_sandbox()) return StopSandbox(pass);
  for (const ContainerView& container : pass.view.containers) {
    if (!HasProcess(container)) continue;
    if (!container.running()) {
      KEELSON_RETURN_IF_ERROR(Stop(pass, container, pass.now, absl::ZeroDuration()));
    } else if (container.failed_probe) {
      KEELSON_RETURN_IF_ERROR(
          Stop(pass, container, pass.now, GraceAfterProbe(pass.pod, container)));
    } else if (container.last->image != container.spec->image() || HasStopped(container)) {
      KEELSON_RETURN_IF_ERROR(Stop(pass, container, pass.now, GracePeriodOf(pass.pod)));
    }
  }
  return absl::OkStatus();
}

// Whatever the restart policy, a container comes back from a change of its image.
bool PodStopper::WantsBack(const PodSpec& spec, const ContainerView& container) const {
  if (!HasStopped(container)) return false;
  return container.last->image != container.spec->image() ||
         (signals_.at(container.spec->name()).unhealthy && spec.restart_policy() != "Never");
}

bool PodStopper::HasStopped(const ContainerView& container) const {
  const auto signal = signals_.find(container.spec->name());
  return container.last && signal != signals_.end() && signal->second.id == container.last->id;
}

absl::Status PodStopper::Stop(Pass& pass, const ContainerView& container, absl::Time since,
                              absl::Duration grace) {
  const ContainerState& run = *container.last;
  Signal& signal = signals_[run.name];
  const bool first = signal.id != run.id;
  const absl::Time deadline = (first ? since : std::min(since, signal.sent)) + grace;
  const bool overdue = pass.now >= deadline;
  pass.WakeAt(overdue ? pass.now + kKillAgainAfter : deadline);
  if (!first && !overdue) return absl::OkStatus();
  KEELSON_RETURN_IF_ERROR(pass.Change().StopContainer(
      pass.ctx, run.id, std::max(deadline - pass.now, absl::ZeroDuration())));
  if (!first) return absl::OkStatus();
  signal = {run.id, pass.now, container.failed_probe.has_value()};
  if (container.failed_probe) {
    pass.TellAlways("Killing", Cat("Container ", run.name, " failed ",
                                   absl::AsciiStrToLower(NameOf(*container.failed_probe)),
                                   " probe, will be restarted"));
  } else {
    pass.Tell("Killing", Cat("Stopping container ", run.name));
  }
  return absl::OkStatus();
}

// One that has died must still be stopped once, to free its addresses.
absl::Status PodStopper::StopSandbox(Pass& pass) {
  if (!pass.view.sandbox || pass.view.sandbox->id == stopped_sandbox_) return absl::OkStatus();
  KEELSON_RETURN_IF_ERROR(pass.Change().StopSandbox(pass.ctx, pass.view.sandbox->id));
  stopped_sandbox_ = pass.view.sandbox->id;
  return absl::OkStatus();
}

absl::Status RemoveSandbox(const Context& ctx, ContainerRuntime& runtime, const std::string& id) {
  KEELSON_RETURN_IF_ERROR(runtime.StopSandbox(ctx, id));
  return runtime.RemoveSandbox(ctx, id);
}

absl::Status RemovePod(const Context& ctx, Machine& machine, const std::string& uid) {
  KEELSON_ASSIGN_OR_RETURN(const PodState state, machine.runtime().GetPod(ctx, uid));
  for (const SandboxState& sandbox : state.sandboxes) {
    KEELSON_RETURN_IF_ERROR(RemoveSandbox(ctx, machine.runtime(), sandbox.id));
  }
  return TearDownVolumes(ctx, machine.options().volumes, uid);
}

}  // namespace keelson::node
