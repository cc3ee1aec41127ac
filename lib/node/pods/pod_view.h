// SPDX-License-Identifier: Apache-2.0
//
// A pod's spec, its last status and its runtime's state, joined; and what follows from that.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "keelson/node/runtime.h"
#include "node/pods/phase.h"

namespace keelson::node {

enum class Role { kInit, kSidecar, kRegular };

inline constexpr char kUnsupported[] = "Unsupported";

struct Waiting {
  std::string reason;
  std::string message;
};

struct ContainerView {
  // Running, or created to be, or in a state that the runtime cannot tell.
  bool alive() const { return last && last->phase != ContainerState::Phase::kExited; }
  bool running() const { return last && last->phase == ContainerState::Phase::kRunning; }

  const Container* spec = nullptr;
  Role role = Role::kRegular;
  // Its latest two runs. One that only the status still knows of has no sandbox ID.
  std::optional<ContainerState> last;
  std::optional<ContainerState> previous;
  // While it runs, what its probes have found.
  bool started = false;
  bool ready = false;
  std::optional<Probe::Purpose> failed_probe;  // That it has to be restarted for.
  // It is not alive, and is to be started: for the first time, or again.
  bool due = false;
  // Why it has not been, for the status.
  Waiting waiting;
};

// Points into its Pod.
struct PodView {
  bool has_ready_sandbox() const { return sandbox && sandbox->ready; }
  bool stopped() const {
    return !has_ready_sandbox() && std::ranges::none_of(containers, &ContainerView::alive);
  }

  std::optional<SandboxState> sandbox;    // The newest.
  std::vector<ContainerView> containers;  // The init containers first.
  // How many at the front are out of the way: init containers that have succeeded in this sandbox,
  // and sidecars that have started. All the init containers, once a regular one has been created
  // here.
  std::size_t initialized = 0;
  // What is no longer needed once the status has been written.
  std::vector<std::string> old_containers;
  std::vector<std::string> old_sandboxes;
};

// Equal for two states with the same sandboxes and containers, each as far along.
std::string Fingerprint(const PodState& state);

// Makes `run` one whose end nobody saw.
void MarkLost(ContainerState& run, absl::Time now);

// As if every probe passed.
PodView ViewOf(const Pod& pod, const PodState& state, absl::Time now);

// Works out `initialized` and `due` anew.
void Conclude(const PodSpec& spec, PodView& view);

// Only sidecars, if anything, are left to run.
bool WorkIsOver(const PodSpec& spec, const PodView& view);

}  // namespace keelson::node
