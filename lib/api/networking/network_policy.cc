// SPDX-License-Identifier: Apache-2.0
#include "api/networking/networking.h"
#include "api/rules/address.h"
#include "keelson/meta/int_or_string.h"

namespace keelson::rules {
namespace {

void ValidatePolicyPort(const networking::v1::NetworkPolicyPort& port, const Field& field) {
  (field / "protocol").OneOf(port.protocol(), {"SCTP", "TCP", "UDP"});
  if (port.has_port()) (field / "port").Port(port.port());
  if (!port.has_end_port()) return;
  if (port.has_port() && IsInt(port.port())) {
    (field / "endPort").Between(port.end_port(), std::max(port.port().int_val(), 1), 65535);
  } else {
    (field / "endPort").Invalid(port.end_port(), "needs a port that is a number");
  }
}

void ValidateIpBlock(const networking::v1::IPBlock& block, const Field& field) {
  if (!(field / "cidr").Present(block.cidr())) return;
  const std::optional<IpNetwork> whole = ValidateBlock(block.cidr(), field / "cidr");
  if (!whole) return;
  (field / "except").Each(block.except(), [&](const std::string& text, const Field& item) {
    const std::optional<IpNetwork> part = ValidateBlock(text, item);
    if (part && (!whole->Contains(part->first()) || part->host_bits() >= whole->host_bits())) {
      item.Invalid(text, "must be a smaller block inside cidr");
    }
  });
}

void ValidatePolicyPeer(const networking::v1::NetworkPolicyPeer& peer, const Field& field) {
  const bool selects = peer.has_pod_selector() || peer.has_namespace_selector();
  if (peer.has_ip_block()) {
    ValidateIpBlock(peer.ip_block(), field / "ipBlock");
    if (selects) field.Forbidden("may have an ipBlock or selectors, but not both");
  } else if (!selects) {
    field.Required("needs a podSelector, a namespaceSelector or an ipBlock");
  }
}

}  // namespace

void DefaultNetworkPolicy(networking::v1::NetworkPolicy& policy) {
  networking::v1::NetworkPolicySpec& spec = *policy.mutable_spec();
  if (!spec.policy_types().empty()) return;
  spec.add_policy_types("Ingress");
  if (!spec.egress().empty()) spec.add_policy_types("Egress");
}

void ValidateNetworkPolicy(const networking::v1::NetworkPolicy& policy,
                           const networking::v1::NetworkPolicy* /*old*/, const Field& root) {
  const networking::v1::NetworkPolicySpec& spec = policy.spec();
  (root / "spec" / "ingress").Each(spec.ingress(), [](const auto& rule, const Field& field) {
    (field / "ports").Each(rule.ports(), ValidatePolicyPort);
    (field / "from").Each(rule.from(), ValidatePolicyPeer);
  });
  (root / "spec" / "egress").Each(spec.egress(), [](const auto& rule, const Field& field) {
    (field / "ports").Each(rule.ports(), ValidatePolicyPort);
    (field / "to").Each(rule.to(), ValidatePolicyPeer);
  });
  const Field types = root / "spec" / "policyTypes";
  if (spec.policy_types_size() > 2) return types.Invalid(Value(), "may hold two types at most");
  types.Each(spec.policy_types(), [](const std::string& type, const Field& field) {
    field.OneOf(type, {"Ingress", "Egress"});
  });
}

}  // namespace keelson::rules
