// SPDX-License-Identifier: Apache-2.0
#include "node/pods/pod_view.h"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/api/core/pod.h"
#include "keelson/meta/time.h"

namespace keelson::node {
namespace {

constexpr std::size_t kRunsKept = 2;

// "containerd://abc" is "abc".
std::string BareId(const std::string& id) {
  const std::size_t scheme = id.find("://");
  return scheme == std::string::npos ? id : id.substr(scheme + 3);
}

// The runs that a status tells of, as they stand if the runtime no longer has them.
std::vector<ContainerState> ReportedRuns(const ContainerStatus& status, absl::Time now) {
  const ContainerState latest{.id = BareId(status.container_id()),
                              .attempt = static_cast<std::uint32_t>(status.restart_count()),
                              .image = status.image(),
                              .image_id = status.image_id()};
  std::vector<ContainerState> runs;
  if (status.state().has_running()) {
    runs.push_back(latest);
    runs.back().started = ToTime(status.state().running().started_at());
    MarkLost(runs.back(), now);
  }
  for (const core::v1::ContainerState* state : {&status.state(), &status.last_state()}) {
    if (!state->has_terminated()) continue;
    const core::v1::ContainerStateTerminated& end = state->terminated();
    ContainerState& run = runs.emplace_back(latest);
    run.id = BareId(end.container_id());
    if (run.id != latest.id && run.attempt > 0) --run.attempt;
    run.phase = ContainerState::Phase::kExited;
    run.started = ToTime(end.started_at());
    run.finished = ToTime(end.finished_at());
    run.exit_code = end.exit_code();
    run.reason = end.reason();
    run.message = end.message();
  }
  return runs;
}

bool IsInReadySandbox(const ContainerState& run, const PodView& view) {
  return view.has_ready_sandbox() && run.sandbox_id == view.sandbox->id;
}

void AddContainer(const Pod& pod, const Container& spec, Role role, const PodState& state,
                  absl::Time now, PodView& view) {
  std::vector<ContainerState> runs;
  for (const ContainerState& held : state.containers) {
    if (held.name != spec.name()) continue;
    ContainerState& run = runs.emplace_back(held);
    const bool stranded =
        run.phase == ContainerState::Phase::kCreated && !IsInReadySandbox(run, view);
    if (stranded) MarkLost(run, now);
  }
  for (ContainerState& run : ReportedRuns(StatusOf(pod.status(), spec.name()), now)) {
    if (std::ranges::count(runs, run.id, &ContainerState::id) == 0) runs.push_back(std::move(run));
  }
  std::ranges::sort(runs, std::greater(), [](const ContainerState& run) {
    return std::tie(run.attempt, run.sandbox_id);
  });
  for (std::size_t i = kRunsKept; i < runs.size(); ++i) {
    if (!runs[i].sandbox_id.empty()) view.old_containers.push_back(runs[i].id);
  }
  ContainerView& container = view.containers.emplace_back(ContainerView{&spec, role});
  if (!runs.empty()) container.last = std::move(runs[0]);
  if (runs.size() > 1) container.previous = std::move(runs[1]);
  container.started = container.ready = container.running();
}

std::size_t CountInitialized(const PodSpec& spec, const PodView& view) {
  const auto is_here = [&view](const ContainerView& container) {
    return container.last && IsInReadySandbox(*container.last, view);
  };
  const auto regular = view.containers.begin() + spec.init_containers_size();
  if (std::any_of(regular, view.containers.end(), is_here)) return spec.init_containers_size();
  const auto blocks = [&](const ContainerView& container) {
    if (!is_here(container)) return true;
    if (container.role == Role::kSidecar) return !container.started;
    return container.alive() || container.last->exit_code != 0;
  };
  return std::find_if(view.containers.begin(), regular, blocks) - view.containers.begin();
}

bool ShouldRestart(const PodSpec& spec, Role role, std::int32_t exit_code) {
  if (role == Role::kSidecar) return true;
  if (spec.restart_policy() == "Never") return false;
  return exit_code != 0 || (role == Role::kRegular && spec.restart_policy() != "OnFailure");
}

bool IsDue(const PodSpec& spec, const PodView& view, std::size_t index) {
  const ContainerView& container = view.containers[index];
  if (container.alive()) return false;
  if (container.role == Role::kInit && index < view.initialized) return false;
  if (!container.last) return true;
  // A new sandbox is initialized anew.
  if (container.role == Role::kInit && container.last->exit_code == 0) {
    return !IsInReadySandbox(*container.last, view);
  }
  return ShouldRestart(spec, container.role, container.last->exit_code);
}

}  // namespace

std::string Fingerprint(const PodState& state) {
  std::vector<std::string> parts;
  for (const SandboxState& sandbox : state.sandboxes) {
    parts.push_back(Cat(sandbox.id, sandbox.ready ? "+" : "-"));
  }
  for (const ContainerState& container : state.containers) {
    parts.push_back(Cat(container.id, "=", static_cast<int>(container.phase)));
  }
  std::ranges::sort(parts);
  return absl::StrJoin(parts, " ");
}

void MarkLost(ContainerState& run, absl::Time now) {
  run.phase = ContainerState::Phase::kExited;
  run.finished = now;
  run.exit_code = 137;
  run.reason = "ContainerStatusUnknown";
  run.message = "The container was not found, or never ran";
}

PodView ViewOf(const Pod& pod, const PodState& state, absl::Time now) {
  const PodSpec& spec = pod.spec();
  PodView view;
  if (!state.sandboxes.empty()) {
    view.sandbox = *std::ranges::max_element(state.sandboxes, {}, &SandboxState::attempt);
  }
  for (const SandboxState& sandbox : state.sandboxes) {
    if (sandbox.id != view.sandbox->id) view.old_sandboxes.push_back(sandbox.id);
  }
  for (const Container& container : spec.init_containers()) {
    const Role role = api::IsSidecar(container) ? Role::kSidecar : Role::kInit;
    AddContainer(pod, container, role, state, now, view);
  }
  for (const Container& container : spec.containers()) {
    AddContainer(pod, container, Role::kRegular, state, now, view);
  }
  Conclude(spec, view);
  return view;
}

void Conclude(const PodSpec& spec, PodView& view) {
  view.initialized = CountInitialized(spec, view);
  for (std::size_t i = 0; i < view.containers.size(); ++i) {
    view.containers[i].due = IsDue(spec, view, i);
  }
}

bool WorkIsOver(const PodSpec& spec, const PodView& view) {
  bool over = true;
  for (const ContainerView& container : view.containers) {
    const bool ended = !container.alive() && !container.due;
    if (container.role == Role::kRegular) over &= ended;
    if (container.role == Role::kInit && ended && container.last &&
        container.last->exit_code != 0 && spec.restart_policy() == "Never") {
      return true;
    }
  }
  return over;
}

}  // namespace keelson::node
