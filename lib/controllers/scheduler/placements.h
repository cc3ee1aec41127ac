// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "controllers/scheduler/fit.h"
#include "keelson/controller/cache.h"

namespace keelson::controllers {

// Which pods are on which nodes, those about to be bound included, and which pods wait for room.
// Thread-safe.
class Placements {
 public:
  void NoteNode(const CacheChange<core::v1::Node>& change);
  void NotePod(const CacheChange<core::v1::Pod>& change);

  // Picks a node, and counts the pod as on it. Asked again, it gives the same node. Empty for a pod
  // that is not waiting for one.
  //
  // ResourceExhausted: none fits, and the message says why.
  absl::StatusOr<std::string> Reserve(const core::v1::Pod& pod);
  // Undoes Reserve, unless the pod has been seen bound since.
  void Cancel(const core::v1::Pod& pod);

  // The pods that did not fit, if anything has changed since that may let them.
  std::vector<ObjectKey> TakeRetries();

 private:
  struct Host {
    std::shared_ptr<const core::v1::Node> node;  // Null while only pods name it.
    NodeUsage used;
    int pods = 0;
  };
  struct Placed {
    std::string node;  // Empty while it has none.
    NodeUsage usage;
    bool bound = false;
  };

  // Takes it off its node, if any, and puts it on `node`, unless that is empty.
  void Move(Placed& pod, const std::string& node, NodeUsage usage);
  template <typename Edit>
  void EditHost(const std::string& name, const Edit& edit);
  void RetryAll();

  std::mutex mutex_;
  std::map<std::string, Host> hosts_;
  std::set<std::pair<int, std::string>> by_load_;  // The hosts that have a Node.
  absl::flat_hash_map<std::string, Placed> pods_;  // By uid; none that has finished.
  std::set<ObjectKey> unfit_;
  std::vector<ObjectKey> retries_;
};

}  // namespace keelson::controllers
