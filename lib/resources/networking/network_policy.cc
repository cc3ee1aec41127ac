// SPDX-License-Identifier: Apache-2.0
#include "api/networking/networking.h"
#include "keelson/rules/empty_lists.h"
#include "keelson/rules/field.h"
#include "keelson/server/resource.h"
#include "resources/cells.h"
#include "resources/networking/networking.h"

namespace keelson::resources {
namespace {

using networking::v1::NetworkPolicy;

void WarnOfPeers(const rules::List<networking::v1::NetworkPolicyPeer>& peers, const FieldPath& path,
                 const rest::Call& call) {
  for (int i = 0; i < peers.size(); ++i) {
    if (!peers[i].has_ip_block()) continue;
    const networking::v1::IPBlock& block = peers[i].ip_block();
    WarnOfOddBlock(call, path / i / "ipBlock" / "cidr", block.cidr());
    for (int j = 0; j < block.except_size(); ++j) {
      WarnOfOddBlock(call, path / i / "ipBlock" / "except" / j, block.except(j));
    }
  }
}

void WarnOfPolicy(const NetworkPolicy& policy, const NetworkPolicy* /*old*/,
                  const rest::Call& call) {
  const networking::v1::NetworkPolicySpec& spec = policy.spec();
  for (int i = 0; i < spec.ingress_size(); ++i) {
    WarnOfPeers(spec.ingress(i).from(), FieldPath("spec.ingress") / i / "from", call);
  }
  for (int i = 0; i < spec.egress_size(); ++i) {
    WarnOfPeers(spec.egress(i).to(), FieldPath("spec.egress") / i / "to", call);
  }
}

bool PolicyChanged(const NetworkPolicy& policy, const NetworkPolicy& old) {
  return !Equal(policy.spec(), old.spec()) || rules::HoldsGivenEmpty(policy.spec());
}

Value PodSelectorCell(const NetworkPolicy& policy) {
  return FormatSelector(policy.spec().pod_selector());
}

}  // namespace

absl::Status AddNetworkPolicies(Catalog& catalog) {
  return catalog.Add(Resource<NetworkPolicy>{
      .style = ResourceStyle::kBuiltin,
      .raises_generation = PolicyChanged,
      .write = {.validate = rules::ValidateNetworkPolicy, .warn = WarnOfPolicy},
      .table = {NameColumn(), {{"Pod-Selector"}, PodSelectorCell}, AgeColumn()},
  });
}

}  // namespace keelson::resources
