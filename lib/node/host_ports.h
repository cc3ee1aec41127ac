// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "keelson/node/runtime.h"
#include "node/pods/phase.h"

namespace keelson::node {

// Its host ports, as a runtime takes them.
std::vector<PortMapping> PortMappingsOf(const PodSpec& spec);

// The status map of one node: which pods hold their host ports, and which were rejected for good.
// Thread-safe.
class HostPortLedger {
 public:
  // The pod is on this node, and may be new. A finished one holds no ports.
  void Note(const Pod& pod);
  // The pod has left the node.
  void Forget(const std::string& uid);

  // Decides first on all the pods that are new: those that an earlier agent started, then the
  // oldest.
  bool IsRejected(const std::string& uid);

 private:
  enum class Verdict { kNone, kAdmitted, kRejected };
  struct Entry {
    bool started = false;
    absl::Time created;
    PodIdentity pod;
    std::vector<core::v1::ContainerPort> ports;
    Verdict verdict = Verdict::kNone;
  };

  void DecideAll();
  bool IsTaken(const core::v1::ContainerPort& port) const;

  std::mutex mutex_;
  std::map<std::string, Entry> entries_;  // By UID; only pods with host ports.
};

}  // namespace keelson::node
