// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "keelson/controller/work_queue.h"
#include "node/pods/pod_starter.h"
#include "node/pods/pod_stopper.h"

namespace keelson::node {

// Sees one pod through its life on a node. All that it remembers can be lost without harm: the
// runtime and the pod's status hold what matters. For one thread at a time.
class PodWorker {
 public:
  explicit PodWorker(Machine& machine) : machine_(machine) {}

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
  bool expired_ = false;
  // The server's reply to the last write, for while the cache shows a version that it replaced.
  std::shared_ptr<const Pod> written_;
  std::vector<std::string> replaced_versions_;
};

}  // namespace keelson::node
