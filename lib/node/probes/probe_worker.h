// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "node/pods/pass.h"

namespace keelson::node {

// Has a pod looked at again, later and on another thread.
using PodWaker = std::function<void(const std::string& uid)>;

// One probe of one run of a container. It tells of failures in events.
class ProbeWorker {
 public:
  virtual ~ProbeWorker() = default;

  // As ProbeTally's. Does not wait for a try, and sees to it that the pod is woken for a change.
  virtual std::optional<bool> Verdict(Pass& pass, const ContainerView& container) = 0;
};

// For a running container that has that probe. `ready`: what a readiness probe begins with.
//
// On a real runtime it makes its tries on a thread of its own, which its destruction stops. On a
// simulated one it counts them from the forecast, and takes no thread and at most one timer.
std::unique_ptr<ProbeWorker> StartProbe(const Pass& pass, const ContainerView& container,
                                        Probe::Purpose purpose, bool ready, const PodWaker& wake);

}  // namespace keelson::node
