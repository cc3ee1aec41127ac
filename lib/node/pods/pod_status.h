// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "node/pods/pod_view.h"

namespace keelson::node {

inline constexpr char kPastDeadline[] =
    "Pod was active on the node longer than the specified deadline";
inline constexpr char kNoEphemeralContainers[] = "This node runs no ephemeral containers";

struct StatusFacts {
  std::string runtime_name;
  std::string host_ip;
  absl::Time now;
  bool ending = false;   // No container will be started again.
  bool expired = false;  // It is ending because of its activeDeadlineSeconds.
};

// Sets the node's and the pod's addresses. Those of a pod whose sandbox has stopped stay.
void SetAddresses(const PodView& view, const std::string& host_ip, Pod& pod);

// Brings `pod`'s status in line with `view`. What others own in it stays. The phase is not
// Succeeded or Failed until the sandbox has stopped.
void SetStatus(const PodView& view, const StatusFacts& facts, Pod& pod);

}  // namespace keelson::node
