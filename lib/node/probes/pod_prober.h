// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "node/probes/probe_worker.h"

namespace keelson::node {

// Keeps the probes of one pod's running containers going, and never waits for a try.
class PodProber {
 public:
  // `wake` must outlive it.
  explicit PodProber(const PodWaker& wake) : wake_(wake) {}

  // Says in the view what they have found. Of a pod that is `ending`, only readiness is probed.
  void Judge(Pass& pass, bool ending);

  void Stop() { runs_.clear(); }

 private:
  struct Run {
    std::string id;
    bool started = false;
    bool was_ready = false;  // By the status, when this agent first saw it.
    std::array<std::unique_ptr<ProbeWorker>, 3> workers;  // By Probe::Purpose.
  };

  Run& RunOf(const Pass& pass, const ContainerView& container);
  std::optional<bool> Ask(Pass& pass, const ContainerView& container, Probe::Purpose purpose);
  void JudgeHealth(Pass& pass, ContainerView& container, bool ending);
  bool IsReady(Pass& pass, const ContainerView& container);

  const PodWaker& wake_;
  std::map<std::string, Run> runs_;  // By container name. Only of those that have a probe.
};

}  // namespace keelson::node
