// SPDX-License-Identifier: Apache-2.0
#include "controllers/nodes/node_plan.h"

#include <algorithm>
#include <string>

#include "controllers/common/node_rules.h"
#include "keelson/controller/conditions.h"
#include "keelson/meta/time.h"

namespace keelson::controllers {
namespace {

void SetNodeTaint(core::v1::Node& node, const std::string& name, const std::string& effect,
                  bool wanted, absl::Time now) {
  const std::string key = "node.kubernetes.io/" + name;
  const auto& taints = node.spec().taints();
  const auto found = std::find_if(taints.begin(), taints.end(), [&](const core::v1::Taint& taint) {
    return taint.key() == key && taint.effect() == effect;
  });
  if (found != taints.end() && !wanted) {
    node.mutable_spec()->mutable_taints()->erase(found);
  } else if (found == taints.end() && wanted) {
    core::v1::Taint& taint = *node.mutable_spec()->add_taints() = MakeTaint(key, effect);
    *taint.mutable_time_added() = MakeTime(now);
  }
}

}  // namespace

bool IsReadyNode(const core::v1::Node& node) {
  return IsConditionTrue(node.status().conditions(), "Ready");
}

bool HasNoExecuteTaint(const core::v1::Node& node) {
  return std::ranges::count(node.spec().taints(), "NoExecute", &core::v1::Taint::effect) > 0;
}

core::v1::Node AsLost(core::v1::Node node, absl::Time now) {
  auto& conditions = *node.mutable_status()->mutable_conditions();
  for (const char* type : {"Ready", "MemoryPressure", "DiskPressure", "PIDPressure"}) {
    const core::v1::NodeCondition* known = FindCondition(conditions, type);
    if (known == nullptr) {
      SetCondition(conditions,
                   {type, {}, "NodeStatusNeverUpdated", "Kubelet never posted node status."}, now);
      *conditions.rbegin()->mutable_last_heartbeat_time() = node.metadata().creation_timestamp();
    } else if (known->status() != "Unknown") {
      SetCondition(conditions,
                   {type, {}, "NodeStatusUnknown", "Kubelet stopped posting node status."}, now);
    }
  }
  return node;
}

core::v1::Node WithDueTaints(core::v1::Node node, bool may_evict, absl::Time now) {
  const auto& conditions = node.status().conditions();
  SetNodeTaint(node, "unschedulable", "NoSchedule", node.spec().unschedulable(), now);
  for (const auto& [type, name] :
       {std::pair("MemoryPressure", "memory-pressure"), std::pair("DiskPressure", "disk-pressure"),
        std::pair("PIDPressure", "pid-pressure"),
        std::pair("NetworkUnavailable", "network-unavailable")}) {
    SetNodeTaint(node, name, "NoSchedule", IsConditionTrue(conditions, type), now);
  }
  // Until its first report, a node keeps the taint that the server gave it.
  const core::v1::NodeCondition* ready = FindCondition(conditions, "Ready");
  if (ready == nullptr) return node;
  for (const auto& [status, name] :
       {std::pair("False", "not-ready"), std::pair("Unknown", "unreachable")}) {
    SetNodeTaint(node, name, "NoSchedule", ready->status() == status, now);
    SetNodeTaint(node, name, "NoExecute", ready->status() == status && may_evict, now);
  }
  return node;
}

absl::Duration ToleratedFor(const core::v1::PodSpec& spec, const core::v1::Node& node) {
  absl::Duration shortest = absl::InfiniteDuration();
  for (const core::v1::Taint& taint : node.spec().taints()) {
    if (taint.effect() != "NoExecute") continue;
    const auto first =
        std::find_if(spec.tolerations().begin(), spec.tolerations().end(),
                     [&](const core::v1::Toleration& one) { return Tolerates(one, taint); });
    if (first == spec.tolerations().end()) return absl::ZeroDuration();
    if (first->has_toleration_seconds()) {
      shortest = std::min(shortest, absl::Seconds(first->toleration_seconds()));
    }
  }
  return shortest;
}

}  // namespace keelson::controllers
