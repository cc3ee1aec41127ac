// SPDX-License-Identifier: Apache-2.0
//
// Whether a pod may go on a node, as pure functions.
#pragma once

#include <map>
#include <string>
#include <string_view>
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

// The name of a hard constraint of the pod's that Misfit does not look at, or empty.
std::string_view UncheckedConstraint(const core::v1::PodSpec& spec);

// Why not, in the words of Kubernetes' scheduler; empty if the pod fits.
std::string Misfit(const core::v1::PodSpec& spec, const NodeUsage& wanted,
                   const core::v1::Node& node, const NodeUsage& used);

}  // namespace keelson::controllers
