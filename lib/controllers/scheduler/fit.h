// SPDX-License-Identifier: Apache-2.0
//
// Whether a pod may go on a node, as pure functions.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/meta/quantity.h"

namespace keelson::controllers {

// What one pod takes of its node, or all of them together.
struct NodeUsage {
  // With "pods" among them.
  std::map<std::string, Quantity> resources;
  std::vector<core::v1::ContainerPort> ports;

  void Add(const NodeUsage& other);
  // `other` must have been added.
  void Remove(const NodeUsage& other);
};

NodeUsage UsageOf(const core::v1::PodSpec& spec);

// Why a pod cannot go on a node, in the words of Kubernetes' scheduler; empty if it can.
using Misfits = std::vector<std::string>;

// The only nodes that the pod's affinity allows, if that names them, as a DaemonSet's does.
std::optional<std::set<std::string>> NodesNamedBy(const core::v1::PodSpec& spec);

// The first that keeps the pod off; or null.
const core::v1::Taint* UntoleratedTaint(const core::v1::PodSpec& spec, const core::v1::Node& node);

// By the node alone, and the room on it.
Misfits NodeMisfits(const core::v1::PodSpec& spec, const NodeUsage& wanted,
                    const core::v1::Node& node, const NodeUsage& used);

}  // namespace keelson::controllers
