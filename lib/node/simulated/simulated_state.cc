// SPDX-License-Identifier: Apache-2.0
#include "node/simulated/simulated_state.h"

#include <algorithm>

#include "base/strings.h"

namespace keelson::node {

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
    if (key == ObjectKey{pod.identity().namespace_, pod.identity().name}) return &pod;
  }
  return nullptr;
}

SimulatedContainer* SimulatedRuntime::State::FindContainer(const std::string& id) {
  SimulatedPod* pod = OwnerOf(id);
  return pod != nullptr && pod->containers.contains(id) ? &pod->containers.at(id) : nullptr;
}

ImageScript SimulatedRuntime::State::ScriptOf(const std::string& image) const {
  const auto found = scripts.find(image);
  return found == scripts.end() ? ImageScript() : found->second;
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

void SimulatedRuntime::State::Kill(SimulatedPod& pod, const std::string& sandbox_id) const {
  pod.sandboxes.at(sandbox_id).ready = false;
  for (auto& [id, container] : pod.containers) {
    if (container.sandbox_id == sandbox_id) container.EndAt(options.clock->Now(), 137);
  }
}

void SimulatedRuntime::State::Notify(std::unique_lock<std::mutex>& lock, const SimulatedPod& pod) {
  const Listener tell = listener;
  const std::string uid = pod.identity().uid;
  lock.unlock();
  if (tell) tell(uid);
}

}  // namespace keelson::node
