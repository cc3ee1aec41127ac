// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include "keelson/api/core/v1/node.pb.h"
#include "keelson/legacy/flat.pb.h"
#include "legacy/types/amounts.h"
#include "legacy/types/differences.h"

namespace keelson::legacy {
namespace {

using core::v1::Node;
using core::v1::NodeAddress;
using core::v1::NodeList;

void MinionToV1(const flat::Minion& from, Node& to, const Site& site) {
  core::v1::NodeStatus& status = *to.mutable_status();
  AmountsToV1(from.resources().capacity(), *status.mutable_capacity(),
              site.path() / "resources" / "capacity", site);
  if (from.host_ip().empty() ||
      std::ranges::count(status.addresses(), from.host_ip(), &NodeAddress::address) > 0) {
    return;
  }
  NodeAddress& address = *status.add_addresses();
  address.set_type("InternalIP");
  address.set_address(from.host_ip());
}

void NodeToFlat(const Node& from, flat::Minion& to, const Site& site) {
  AmountsFromV1(from.status().capacity(), *to.mutable_resources()->mutable_capacity(),
                site.path() / "status" / "capacity", site);
  for (const NodeAddress& address : from.status().addresses()) {
    if (address.type() == "LegacyHostIP" || (address.type() == "InternalIP" && !to.has_host_ip())) {
      to.set_host_ip(address.address());
    }
  }
}

void AddMinionsCopy(Differences& differences) {
  differences.AddHook<flat::MinionList, NodeList>(
      {"minions"}, [](const auto& from, auto& to, const Site& site) {
        for (int i = 0; i < from.minions_size() && from.items().empty(); ++i) {
          site.Convert(from.minions(i), *to.add_items(), site.path() / "minions" / i);
        }
      });
  differences.AddHook<NodeList, flat::MinionList>(
      {}, [](const auto&, auto& to, const Site&) { *to.mutable_minions() = to.items(); });
}

}  // namespace

void AddNodeDifferences(Differences& differences, FlatVersion version) {
  differences.Add<flat::Minion, Node>({{"labels", "metadata.labels"},
                                       {"pod_cidr", "spec.pod_cidr"},
                                       {"external_id", "spec.external_id"},
                                       {"unschedulable", "spec.unschedulable"}});
  differences.AddHook<flat::Minion, Node>({"host_ip", "resources.capacity"}, MinionToV1);
  differences.AddHook<Node, flat::Minion>({"status.capacity"}, NodeToFlat);
  differences.Add<flat::NodeCondition, core::v1::NodeCondition>(
      {{"last_probe_time", "last_heartbeat_time"}});
  AddConditionDifferences<flat::NodeCondition, core::v1::NodeCondition>(differences);
  if (version == FlatVersion::kV1beta1) AddMinionsCopy(differences);
}

}  // namespace keelson::legacy
