// SPDX-License-Identifier: Apache-2.0
#include "api/core/node.h"

#include <optional>

#include "api/core/amounts.h"
#include "api/core/dual_stack.h"
#include "api/core/pod_spec.h"
#include "keelson/meta/ip.h"

namespace keelson::rules {
namespace {

void ValidateTaints(const List<core::v1::Taint>& taints, const Field& field) {
  absl::flat_hash_set<std::string> seen;
  field.Each(taints, [&](const core::v1::Taint& taint, const Field& at) {
    (at / "key").Name(taint.key(), CheckQualifiedName);
    (at / "value").Name(taint.value(), CheckLabelValue);
    if ((at / "effect").Present(taint.effect())) {
      (at / "effect").OneOf(taint.effect(), {"NoSchedule", "PreferNoSchedule", "NoExecute"});
    }
    at.Unique(Cat(taint.key(), ":", taint.effect()), seen);
  });
}

void ValidatePodCidrs(const List<std::string>& cidrs, const Field& field) {
  int v4 = 0;
  int v6 = 0;
  field.Each(cidrs, [&](const std::string& cidr, const Field& at) {
    if (const std::optional<IpNetwork> network = IpNetwork::Parse(cidr)) {
      ++(network->first().is_v6() ? v6 : v4);
    } else {
      at.Invalid(cidr, "must be a block of addresses, such as 10.1.2.0/24");
    }
  });
  ValidateOnePerFamily(cidrs.size(), v4, v6, field);
}

void ValidateNodeChange(const core::v1::Node& node, const core::v1::Node& old, const Field& root) {
  const Field spec = root / "spec";
  if (!old.spec().pod_cidrs().empty() && !Same(node.spec().pod_cidrs(), old.spec().pod_cidrs())) {
    (spec / "podCIDRs").Forbidden("cannot change once it is set");
  }
  if (!old.spec().provider_id().empty() && node.spec().provider_id() != old.spec().provider_id()) {
    (spec / "providerID").Forbidden("cannot change once it is set");
  }
  if (node.spec().external_id() != old.spec().external_id()) {
    (spec / "externalID").Forbidden("cannot change");
  }
  absl::flat_hash_set<std::string> seen;
  (root / "status" / "addresses")
      .Each(node.status().addresses(), [&](const auto& address, const Field& at) {
        at.Unique(Cat(address.type(), " ", Quote(address.address())), seen);
      });
}

}  // namespace

void DefaultNode(core::v1::Node& node) {
  // Where the two disagree, the older field wins.
  core::v1::NodeSpec& spec = *node.mutable_spec();
  if (spec.pod_cidr().empty()) {
    if (!spec.pod_cidrs().empty()) spec.set_pod_cidr(spec.pod_cidrs(0));
  } else if (spec.pod_cidrs().empty() || spec.pod_cidrs(0) != spec.pod_cidr()) {
    spec.clear_pod_cidrs();
    spec.add_pod_cidrs(spec.pod_cidr());
  }
  core::v1::NodeStatus& status = *node.mutable_status();
  DefaultResourceList(*status.mutable_capacity());
  DefaultResourceList(*status.mutable_allocatable());
  if (status.allocatable().empty()) *status.mutable_allocatable() = status.capacity();
}

void ValidateNode(const core::v1::Node& node, const core::v1::Node* old, const Field& root) {
  // Kubernetes reports the taints and the swap space under the metadata.
  ValidateTaints(node.spec().taints(), root / "metadata" / "taints");
  ValidatePodCidrs(node.spec().pod_cidrs(), root / "spec" / "podCIDRs");
  const Field status = root / "status";
  for (const auto& [name, amount] : node.status().capacity()) {
    ValidateResourceAmount(name, amount, status / "capacity" / name);
  }
  for (const auto& [name, amount] : node.status().allocatable()) {
    ValidateResourceAmount(name, amount, status / "allocatable" / name);
  }
  if (const auto& swap = node.status().node_info().swap(); swap.has_capacity()) {
    (root / "metadata" / "nodeSwapStatus" / "capacity").AtLeast(swap.capacity(), 1);
  }
  if (old != nullptr) ValidateNodeChange(node, *old, root);
}

}  // namespace keelson::rules
