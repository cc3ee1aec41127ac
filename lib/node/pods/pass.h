// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "node/machine.h"
#include "node/pods/pod_view.h"

namespace keelson::node {

// One go at bringing a pod's containers in line with its spec.
struct Pass {
  // For a call that changes something, after which the pod has to be looked at anew.
  ContainerRuntime& Change() {
    touched = true;
    return machine.runtime();
  }
  void WakeAt(absl::Time time) { wake = std::min(wake, time); }

  void Warn(std::string_view reason, std::string_view message) const {
    machine.cluster().events.Warning(ctx, pod, reason, message);
  }
  // Simulated nodes tell of no progress: it would be most of their writes.
  void Tell(std::string_view reason, std::string_view message) const {
    if (!info.simulated) TellAlways(reason, message);
  }
  // Of what a test may wait for, and that is rare.
  void TellAlways(std::string_view reason, std::string_view message) const {
    machine.cluster().events.Normal(ctx, pod, reason, message);
  }

  const Context ctx;
  Machine& machine;
  const absl::Time now;
  Pod pod;  // Its status becomes the one to write.
  RuntimeInfo info;
  PodView view;
  std::string fingerprint;
  bool touched = false;
  absl::Time wake = absl::InfiniteFuture();
};

}  // namespace keelson::node
