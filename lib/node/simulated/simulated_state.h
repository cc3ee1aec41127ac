// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "keelson/node/simulated.h"

namespace keelson::node {

struct SimulatedContainer {
  ContainerState::Phase PhaseAt(absl::Time now) const {
    if (now >= ends) return ContainerState::Phase::kExited;
    return now >= starts ? ContainerState::Phase::kRunning : ContainerState::Phase::kCreated;
  }
  // Unless it ends by then anyway.
  void EndAt(absl::Time time, std::int32_t code) {
    if (time >= ends) return;
    ends = time;
    exit_code = code;
    if (starts > ends) starts = absl::InfiniteFuture();
  }

  std::string sandbox_id;
  ContainerConfig config;
  ImageScript script;
  bool launched = false;
  absl::Time starts = absl::InfiniteFuture();
  absl::Time ends = absl::InfiniteFuture();
  std::int32_t exit_code = 0;
};

struct SimulatedSandbox {
  SandboxConfig config;
  bool ready = true;
  std::uint64_t address = 0;  // Its place in the pod network; 0 is none.
};

// Both by ID, which is the pod's UID, an underscore and more. It has a sandbox at all times.
struct SimulatedPod {
  const PodIdentity& identity() const { return sandboxes.begin()->second.config.pod; }

  std::map<std::string, SimulatedSandbox> sandboxes;
  std::map<std::string, SimulatedContainer> containers;
};

struct SimulatedRuntime::State {
  // Unavailable: it is down.
  absl::StatusOr<std::unique_lock<std::mutex>> Enter();

  // These need `mutex` held. Null means that there is none.
  SimulatedPod* OwnerOf(const std::string& id);
  SimulatedPod* Named(const ObjectKey& key);
  SimulatedContainer* FindContainer(const std::string& id);
  ImageScript ScriptOf(const std::string& image) const;
  PodState Describe(const SimulatedPod& pod) const;
  absl::StatusOr<std::uint64_t> TakeAddress();
  void Kill(SimulatedPod& pod, const std::string& sandbox_id) const;

  // Releases `lock` first.
  void Notify(std::unique_lock<std::mutex>& lock, const SimulatedPod& pod);

  const SimulatedRuntimeOptions options;
  std::mutex mutex;
  Listener listener;
  bool down = false;
  std::map<std::string, ImageScript> scripts;
  std::map<std::string, Image> images;       // By ID.
  std::map<std::string, SimulatedPod> pods;  // By UID.
  std::set<std::uint64_t> addresses;
  std::uint64_t next_address = 0;
};

}  // namespace keelson::node
