// SPDX-License-Identifier: Apache-2.0
//
// Some of a pod's rules are younger than objects that may be in storage. Where the stored pod or
// template breaks one of those anywhere, an update of it is excused from that rule everywhere.
#pragma once

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/meta/selector.h"

namespace keelson::resources {

struct PodExcuses {
  bool affinity_values = false;     // Any label values in the expressions of pod affinity.
  bool node_values = false;         // Likewise, in required node affinity.
  bool spread_selectors = false;    // Any selector in a topology spread constraint.
  bool partial_pages = false;       // An amount of huge pages that is no whole number of them.
  bool deletion_cost = false;       // Any text in that annotation.
  bool token_paths = false;         // A projected token outside its volume.
  bool host_sysctls = false;        // A sysctl of a namespace that is shared with the host.
  bool relabel_by_mount = false;    // The seLinuxChangePolicy MountOption.
  bool namespaced_devices = false;  // Block devices in a pod with its own user namespace.
};

PodExcuses ExcusesOf(const core::v1::PodSpec& old, const StringMap& old_annotations);

}  // namespace keelson::resources
