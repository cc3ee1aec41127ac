// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/networking/v1/types.pb.h"
#include "keelson/meta/int_or_string.h"
#include "keelson/rules/address.h"
#include "keelson/rules/empty_lists.h"
#include "keelson/rules/selector.h"
#include "keelson/server/resource.h"
#include "resources/cells.h"
#include "resources/networking/networking.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using networking::v1::NetworkPolicy;

void ValidatePolicyPort(const networking::v1::NetworkPolicyPort& port, const Field& field) {
  (field / "protocol").OneOf(port.protocol(), {"TCP", "UDP", "SCTP"});
  if (port.has_port()) (field / "port").Port(port.port());
  if (!port.has_end_port()) return;
  const Field end = field / "endPort";
  if (!port.has_port()) {
    end.Invalid(port.end_port(), "may not be specified when `port` is not specified");
  } else if (!IsInt(port.port())) {
    end.Invalid(port.end_port(), "may not be specified when `port` is non-numeric");
  } else {
    if (port.end_port() < port.port().int_val()) {
      end.Invalid(port.end_port(), "must be greater than or equal to `port`");
    }
    end.PortNumber(port.end_port());
  }
}

void ValidateIpBlock(const networking::v1::IPBlock& block, const Field& field) {
  if (!(field / "cidr").Present(block.cidr())) return;
  const std::optional<IpNetwork> whole = rules::ValidateBlock(block.cidr(), field / "cidr");
  if (!whole) return;
  (field / "except").Each(block.except(), [&](const std::string& text, const Field& item) {
    const std::optional<IpNetwork> part = rules::ValidateBlock(text, item);
    if (part && (!whole->Contains(part->first()) || part->host_bits() >= whole->host_bits())) {
      item.Invalid(text, "must be a strict subset of `cidr`");
    }
  });
}

void ValidatePolicyPeer(const networking::v1::NetworkPolicyPeer& peer, bool any_values,
                        const Field& field) {
  rules::ValidateSelector(peer.pod_selector(), any_values, field / "podSelector");
  rules::ValidateSelector(peer.namespace_selector(), any_values, field / "namespaceSelector");
  const bool selects = peer.has_pod_selector() || peer.has_namespace_selector();
  if (peer.has_ip_block()) {
    ValidateIpBlock(peer.ip_block(), field / "ipBlock");
    if (selects) field.Forbidden("may not specify both ipBlock and another peer");
  } else if (!selects) {
    field.Required("must specify a peer");
  }
}

void ValidateNetworkPolicy(const networking::v1::NetworkPolicy& policy,
                           const networking::v1::NetworkPolicy* old, const Field& root) {
  const networking::v1::NetworkPolicySpec& spec = policy.spec();
  const bool any_values = old != nullptr && !rules::IsValidSelector(old->spec().pod_selector());
  rules::ValidateSelector(spec.pod_selector(), any_values, root / "spec" / "podSelector");
  const auto validate_peer = [any_values](const auto& peer, const Field& field) {
    ValidatePolicyPeer(peer, any_values, field);
  };
  (root / "spec" / "ingress").Each(spec.ingress(), [&](const auto& rule, const Field& field) {
    (field / "ports").Each(rule.ports(), ValidatePolicyPort);
    (field / "from").Each(rule.from(), validate_peer);
  });
  (root / "spec" / "egress").Each(spec.egress(), [&](const auto& rule, const Field& field) {
    (field / "ports").Each(rule.ports(), ValidatePolicyPort);
    (field / "to").Each(rule.to(), validate_peer);
  });
  const Field types = root / "spec" / "policyTypes";
  if (spec.policy_types_size() > 2) {
    return types.Invalid(ShownValue(spec.policy_types()),
                         "may not specify more than two policyTypes");
  }
  types.Each(spec.policy_types(), [](const std::string& type, const Field& field) {
    field.OneOf(type, {"Ingress", "Egress"});
  });
}

void WarnOfPeers(const List<networking::v1::NetworkPolicyPeer>& peers, const FieldPath& path,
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

ResourceDefinition DefineNetworkPolicies() {
  return Resource<NetworkPolicy>{
      .style = ResourceStyle::kBuiltin,
      .raises_generation = PolicyChanged,
      .write = {.validate = ValidateNetworkPolicy, .warn = WarnOfPolicy},
      .table = {NameColumn(), {{"Pod-Selector"}, PodSelectorCell}, AgeColumn()},
  };
}

}  // namespace keelson::resources
