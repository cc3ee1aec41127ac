// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <string>
#include <utility>

#include "controllers/scheduler/pod_volumes.h"
#include "controllers/scheduler/topology.h"

namespace keelson::controllers {

// One pod's search for a node. It puts every check to each node that it is shown, in the order of
// Kubernetes' scheduler, and keeps count of the reasons. Its arguments must outlive it.
class NodeSearch {
 public:
  NodeSearch(const core::v1::Pod& pod, const PodRules& rules, const PodVolumes& volumes,
             Residents& residents, const SchedulingHosts& hosts, const NamespaceCache* namespaces);

  NodeUsage TakeUsage() { return std::move(usage_); }

  // The host must have a Node.
  bool Try(const SchedulingHost& host);
  // For the node that the pod has reserved. Once its volumes are under way there, its spread and
  // affinity are not asked again, as they are not of a pod that is bound.
  bool CanStay(const SchedulingHost& host, bool has_volumes_there) const {
    return MisfitsOn(host, has_volumes_there).empty();
  }

  // Of all that were tried. The rest of `nodes` are those that the pod's affinity does not name.
  std::string Reasons(int nodes) const;

 private:
  Misfits MisfitsOn(const SchedulingHost& host, bool is_committed) const;

  const core::v1::PodSpec& spec_;
  const PodVolumes& volumes_;
  const PodTopology topology_;
  NodeUsage usage_;
  bool is_claim_taken_ = false;
  int tried_ = 0;
  std::map<std::string, int> reasons_;
};

}  // namespace keelson::controllers
