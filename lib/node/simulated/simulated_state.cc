// SPDX-License-Identifier: Apache-2.0
#include "node/simulated/simulated_state.h"

#include <algorithm>

#include "base/strings.h"

namespace keelson::node {
namespace {

ProbeForecasts::Answer AnswerAt(const ProbeScript& script, absl::Time start, absl::Time now) {
  const absl::Time passes = start + script.passes_after;
  const absl::Time fails = start + script.fails_after;
  if (now >= fails || passes >= fails) return {.passes = false};
  return {.passes = now >= passes, .until = now >= passes ? fails : passes};
}

}  // namespace

void SimulatedContainer::PlanEnd(const AnnotatedScript& annotated, absl::Time now) {
  absl::Duration run_time = annotated.run_time.value_or(script->run_time);
  if ((annotated.exit_code || annotated.must_end) && !annotated.run_time &&
      run_time == absl::InfiniteDuration()) {
    run_time = absl::ZeroDuration();
  }
  if (!signalled) ends = absl::InfiniteFuture();
  EndAt(std::max(starts + run_time, now), annotated.exit_code.value_or(script->exit_code));
}

AnnotatedScript SimulatedPod::AnnotatedFor(const std::string& container) const {
  const auto found = annotated.find(container);
  return found == annotated.end() ? AnnotatedScript() : found->second;
}

void SimulatedRuntime::State::Script(const std::string& image, SharedScript script) {
  std::unique_lock lock(mutex);
  scripts[image].swap(script);
  std::vector<std::string> uids;
  for (const auto& [uid, pod] : pods) {
    for (const auto& [id, container] : pod.containers) {
      if (container.config.image == image) uids.push_back(uid);
    }
  }
  const Listener tell = listener;
  lock.unlock();
  if (!tell) return;
  for (const std::string& uid : uids) tell(uid);
}

void SimulatedRuntime::State::ScriptPod(const ObjectKey& pod, const std::string& container,
                                        SharedScript script) {
  std::unique_lock lock(mutex);
  pod_scripts[{pod, container}].swap(script);
  if (const SimulatedPod* held = Named(pod)) Notify(lock, *held);
}

void SimulatedRuntime::State::Annotate(const std::string& uid, const AnnotatedScripts& annotated) {
  const std::lock_guard lock(mutex);
  SimulatedPod* pod = OwnerOf(uid);
  if (pod == nullptr || pod->annotated == annotated) return;
  const absl::Time now = options.clock->Now();
  for (auto& [id, container] : pod->containers) {
    if (!container.launched || container.ends <= now) continue;
    const auto found = annotated.find(container.config.name);
    const AnnotatedScript after = found == annotated.end() ? AnnotatedScript() : found->second;
    const std::string before = pod->AnnotatedFor(container.config.name).log;
    const std::string added = after.log.substr(after.log.starts_with(before) ? before.size() : 0);
    if (!added.empty()) container.log.Write(std::max(now, container.starts), added);
    container.PlanEnd(after, now);
  }
  pod->annotated = annotated;
  Stir();
}

absl::StatusOr<std::unique_lock<std::mutex>> SimulatedRuntime::State::Enter() {
  std::unique_lock lock(mutex);
  if (down) return absl::UnavailableError("the simulated runtime is down");
  return lock;
}

SimulatedPod* SimulatedRuntime::State::OwnerOf(const std::string& id) {
  const auto found = pods.find(id.substr(0, id.find('_')));
  return found == pods.end() ? nullptr : &found->second;
}

SimulatedPod* SimulatedRuntime::State::Named(const ObjectKey& key) {
  for (auto& [uid, pod] : pods) {
    if (key.name == pod.identity().name && key == pod.key()) return &pod;
  }
  return nullptr;
}

SimulatedContainer* SimulatedRuntime::State::FindContainer(const std::string& id) {
  SimulatedPod* pod = OwnerOf(id);
  return pod != nullptr && pod->containers.contains(id) ? &pod->containers.at(id) : nullptr;
}

absl::StatusOr<SimulatedContainer*> SimulatedRuntime::State::FindRunning(const std::string& id) {
  SimulatedContainer* container = FindContainer(id);
  if (container == nullptr) return absl::NotFoundError(Cat("there is no container ", Quote(id)));
  if (container->PhaseAt(options.clock->Now()) == ContainerState::Phase::kRunning) return container;
  return absl::FailedPreconditionError(
      Cat("the container ", Quote(container->config.name), " is not running"));
}

SharedScript SimulatedRuntime::State::ScriptOf(const std::string& image) const {
  const auto found = scripts.find(image);
  return found == scripts.end() ? unscripted : found->second;
}

SharedScript SimulatedRuntime::State::ScriptOf(const SimulatedPod& pod,
                                               const ContainerConfig& container) const {
  if (pod_scripts.empty()) return ScriptOf(container.image);
  auto found = pod_scripts.find({pod.key(), container.name});
  if (found == pod_scripts.end()) found = pod_scripts.find({pod.key(), ""});
  return found == pod_scripts.end() ? ScriptOf(container.image) : found->second;
}

ProbeForecasts SimulatedRuntime::State::Forecast(const SimulatedPod& pod,
                                                 const SimulatedContainer& container,
                                                 absl::Time now) const {
  const SharedScript script = ScriptOf(pod, container.config);
  const auto answer = [&](Probe::Purpose purpose, const ProbeScript& scripted) {
    const std::optional<bool>& set = container.set_probes.at(static_cast<std::size_t>(purpose));
    return set ? ProbeForecasts::Answer{.passes = *set} : AnswerAt(scripted, container.starts, now);
  };
  ProbeForecasts forecasts{.startup = answer(Probe::Purpose::kStartup, script->startup),
                           .readiness = answer(Probe::Purpose::kReadiness, script->readiness),
                           .liveness = answer(Probe::Purpose::kLiveness, script->liveness)};
  const auto annotated = pod.annotated.find(container.config.name);
  if (annotated != pod.annotated.end() && annotated->second.ready_after) {
    forecasts.ready =
        AnswerAt({.passes_after = *annotated->second.ready_after}, container.starts, now);
  }
  return forecasts;
}

PodState SimulatedRuntime::State::Describe(const SimulatedPod& pod) const {
  const absl::Time now = options.clock->Now();
  PodState state{.pod = pod.identity()};
  for (const auto& [id, sandbox] : pod.sandboxes) {
    state.sandboxes.push_back({id, sandbox.config.attempt, sandbox.ready});
    if (sandbox.address == 0) continue;
    state.sandboxes.back().ips.push_back(options.pod_network.At(sandbox.address).ToString());
  }
  for (const auto& [id, container] : pod.containers) {
    const ContainerConfig& config = container.config;
    ContainerState& run = state.containers.emplace_back(
        ContainerState{id, container.sandbox_id, config.name, config.attempt, config.image,
                       config.image_id, container.PhaseAt(now)});
    if (container.starts <= now) run.started = container.starts;
    if (run.phase == ContainerState::Phase::kRunning) run.forecasts = Forecast(pod, container, now);
    if (container.ends <= now) {
      run.finished = container.ends;
      run.exit_code = container.exit_code;
    }
    for (const absl::Time change : {container.starts, container.ends}) {
      if (change > now) state.changes_at = std::min(state.changes_at, change);
    }
  }
  return state;
}

// In turn, so that an address is not used again soon after it is freed.
absl::StatusOr<std::uint64_t> SimulatedRuntime::State::TakeAddress() {
  const std::uint64_t size = std::uint64_t{1} << std::min(options.pod_network.host_bits(), 32);
  if (addresses.size() + 3 >= size) {
    return absl::ResourceExhaustedError(
        Cat("no address is free in ", options.pod_network.ToString()));
  }
  while (true) {
    const std::uint64_t address = 2 + next_address++ % (size - 3);
    if (addresses.insert(address).second) return address;
  }
}

void SimulatedRuntime::State::Kill(SimulatedPod& pod, const std::string& sandbox_id) {
  pod.sandboxes.at(sandbox_id).ready = false;
  for (auto& [id, container] : pod.containers) {
    if (container.sandbox_id == sandbox_id) container.EndAt(options.clock->Now(), 137);
  }
  Stir();
}

void SimulatedRuntime::State::Stir() {
  std::exchange(news, std::stop_source(std::nostopstate)).request_stop();
}

absl::Status SimulatedRuntime::State::AwaitNews(const Context& ctx,
                                                std::unique_lock<std::mutex>& lock,
                                                absl::Time until) {
  if (!news.stop_possible()) news = std::stop_source();
  const std::stop_token stirred = news.get_token();
  lock.unlock();
  options.clock->SleepUntil(ctx.WithStop(stirred), until).IgnoreError();
  lock.lock();
  return ctx.status();
}

void SimulatedRuntime::State::Notify(std::unique_lock<std::mutex>& lock, const SimulatedPod& pod) {
  const Listener tell = listener;
  const std::string uid = pod.identity().uid;
  lock.unlock();
  if (tell) tell(uid);
}

}  // namespace keelson::node
