// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "keelson/controller/work_queue.h"
#include "node/heartbeat.h"
#include "node/pods/pod_worker.h"

namespace keelson::node {

// All the work on one node, as jobs for the queues that the nodes share. A job's key is the node's
// name, a slash, and its subject. Thread-safe, given that no key has two workers.
class NodeWorker {
 public:
  struct Queues {
    WorkQueue pods;    // By UID.
    WorkQueue images;  // Pulls by image, and collection.
    WorkQueue chores;
  };

  // Queues its first jobs.
  NodeWorker(const Cluster& cluster, NodeOptions options, Queues queues);

  // Takes the informer's news; `pod` is null when it has left the node. Does not block.
  void Update(const std::string& uid, std::shared_ptr<const Pod> pod);

  // Only once every pod has been reported to Update: an unknown pod is removed.
  absl::StatusOr<Next> SyncPod(const Context& ctx, const std::string& uid);
  absl::StatusOr<Next> DoImageJob(const Context& ctx, const std::string& subject);
  absl::StatusOr<Next> DoChore(const Context& ctx, const std::string& subject);

 private:
  struct Resident {
    Resident(Machine& machine, const PodWaker& wake) : worker(machine, wake) {}

    std::shared_ptr<const Pod> pod;  // Guarded by `mutex_`.
    PodWorker worker;
  };

  absl::StatusOr<Next> Relist(const Context& ctx);
  absl::StatusOr<Next> Collect(const Context& ctx);

  const Queues queues_;
  const std::string prefix_;
  const PodWaker wake_pod_;
  Machine machine_;
  Heartbeat heartbeat_;
  bool polls_ = false;
  bool swept_volumes_ = false;
  std::map<std::string, std::string> fingerprints_;  // By UID, as of the last Relist.
  std::mutex mutex_;
  std::map<std::string, Resident> residents_;  // By UID. Only a pod's own job erases it.
};

}  // namespace keelson::node
