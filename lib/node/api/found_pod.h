// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/client/client.h"
#include "keelson/node/runtime.h"

namespace keelson::node {

// The pod that a request names, as the server and the runtime have it now. The IDs that it gives
// are always of the runtime's own record of that pod, whatever the pod's status claims. Errors have
// a kubelet's codes and words.
class FoundPod {
 public:
  // `uid` may be empty.
  static absl::StatusOr<FoundPod> Find(const Context& ctx, const Client& client,
                                       const std::string& node_name, ContainerRuntime& runtime,
                                       const ObjectKey& key, const std::string& uid);

  // The run that the status shows, or the one before.
  absl::StatusOr<std::string> LogId(const std::string& container, bool previous) const;
  absl::StatusOr<std::string> RunningId(const std::string& container) const;
  absl::StatusOr<std::string> SandboxId() const;

  bool HasTerminal(const std::string& container) const;

 private:
  const core::v1::Container* SpecOf(const std::string& container) const;
  absl::StatusOr<std::string> IdInStatus(const std::string& container, bool previous) const;

  core::v1::Pod pod_;
  PodState held_;
};

}  // namespace keelson::node
