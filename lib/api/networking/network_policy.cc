// SPDX-License-Identifier: Apache-2.0
#include "api/networking/networking.h"
#include "keelson/meta/int_or_string.h"
#include "keelson/rules/address.h"
#include "keelson/rules/selector.h"

namespace keelson::rules {
namespace {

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
  const std::optional<IpNetwork> whole = ValidateBlock(block.cidr(), field / "cidr");
  if (!whole) return;
  (field / "except").Each(block.except(), [&](const std::string& text, const Field& item) {
    const std::optional<IpNetwork> part = ValidateBlock(text, item);
    if (part && (!whole->Contains(part->first()) || part->host_bits() >= whole->host_bits())) {
      item.Invalid(text, "must be a strict subset of `cidr`");
    }
  });
}

void ValidatePolicyPeer(const networking::v1::NetworkPolicyPeer& peer, bool any_values,
                        const Field& field) {
  ValidateSelector(peer.pod_selector(), any_values, field / "podSelector");
  ValidateSelector(peer.namespace_selector(), any_values, field / "namespaceSelector");
  const bool selects = peer.has_pod_selector() || peer.has_namespace_selector();
  if (peer.has_ip_block()) {
    ValidateIpBlock(peer.ip_block(), field / "ipBlock");
    if (selects) field.Forbidden("may not specify both ipBlock and another peer");
  } else if (!selects) {
    field.Required("must specify a peer");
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
                           const networking::v1::NetworkPolicy* old, const Field& root) {
  const networking::v1::NetworkPolicySpec& spec = policy.spec();
  const bool any_values = old != nullptr && !IsValidSelector(old->spec().pod_selector());
  ValidateSelector(spec.pod_selector(), any_values, root / "spec" / "podSelector");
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

}  // namespace keelson::rules
