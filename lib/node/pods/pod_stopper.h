// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <string>

#include "node/pods/pass.h"

namespace keelson::node {

// Stops one pod's containers, and never waits for them.
class PodStopper {
 public:
  // A step towards the pod's end: its containers, then its sidecars from last to first, all within
  // one grace period; then its sandbox.
  absl::Status End(Pass& pass);

  // Of a pod that goes on: stops a sandbox that has died, containers in an unknown state, those
  // that have failed a startup or liveness probe, and those whose image has been changed.
  absl::Status Prune(Pass& pass);

  // Whether its last run was stopped by this, so as to be started again whatever its exit code.
  bool WantsBack(const PodSpec& spec, const ContainerView& container) const;

 private:
  struct Signal {
    std::string id;
    absl::Time sent;
    bool unhealthy = false;
  };

  bool HasStopped(const ContainerView& container) const;
  // The container is killed `grace` after `since`, or after it was signalled if that is earlier.
  absl::Status Stop(Pass& pass, const ContainerView& container, absl::Time since,
                    absl::Duration grace);
  absl::Status StopSandbox(Pass& pass);

  std::map<std::string, Signal> signals_;  // By container name.
  absl::Time ending_since_ = absl::InfiniteFuture();
  std::string stopped_sandbox_;
};

// Kills and removes all that the node holds of a pod.
absl::Status RemovePod(const Context& ctx, Machine& machine, const std::string& uid);

absl::Status RemoveSandbox(const Context& ctx, ContainerRuntime& runtime, const std::string& id);

}  // namespace keelson::node
