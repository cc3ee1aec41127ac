// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "keelson/controller/work_queue.h"
#include "node/pods/pod_starter.h"
#include "node/pods/pod_stopper.h"
#include "node/probes/pod_prober.h"
#include "node/simulated/annotations.h"

namespace keelson::node {

// Sees one pod through its life on a node. All that it remembers can be lost without harm: the
// runtime and the pod's status hold what matters. For one thread at a time.
class PodWorker {
 public:
  // Both must outlive it.
  PodWorker(Machine& machine, const PodWaker& wake) : machine_(machine), prober_(wake) {}

  // Acts on the pod as the informer last saw it, and reports its status.
  absl::StatusOr<Next> Sync(const Context& ctx, const Pod& cached);

  // For a pod that has left the node, or that the node never had.
  absl::Status Remove(const Context& ctx, const std::string& uid);

 private:
  absl::Status Observe(Pass& pass);
  absl::Status Settle(Pass& pass);
  bool IsEnding(const Pass& pass) const;
  absl::Status Act(Pass& pass);

  absl::Status Reject(Pass& pass, const Pod& stored);
  void ReportFailure(Pass& pass, const Pod& stored, const absl::Status& error);
  absl::Status Report(Pass& pass, const Pod& stored);
  absl::Status Write(Pass& pass, const Pod& stored);
  absl::Status Tidy(Pass& pass);

  Machine& machine_;
  PodStarter starter_;
  PodStopper stopper_;
  PodProber prober_;
  PodAnnotations annotations_;
  bool expired_ = false;
  // The server's reply to the last write, for while the cache shows a version that it replaced.
  std::shared_ptr<const Pod> written_;
  std::vector<std::string> replaced_versions_;
};

}  // namespace keelson::node
