// SPDX-License-Identifier: Apache-2.0
#include "api/networking/endpoints.h"

#include <utility>

#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/rules/address.h"

namespace keelson::rules {
namespace {

constexpr int kMaxSliceEndpoints = 1000;
constexpr int kMaxSlicePorts = 20000;
constexpr int kMaxEndpointAddresses = 100;
constexpr int kMaxEndpointHints = 8;

void ValidateSubset(const core::v1::EndpointSubset& subset, bool allow_loopback,
                    const Field& field) {
  if (subset.addresses().empty() && subset.not_ready_addresses().empty()) {
    field.Required("must specify `addresses` or `notReadyAddresses`");
  }
  const auto validate = [&](const core::v1::EndpointAddress& address, const Field& item) {
    ValidateReachableAddress(address.ip(), allow_loopback, item / "ip");
    if (address.has_node_name()) (item / "nodeName").Name(address.node_name(), CheckDnsSubdomain);
  };
  (field / "addresses").Each(subset.addresses(), validate);
  (field / "notReadyAddresses").Each(subset.not_ready_addresses(), validate);
  (field / "ports")
      .Each(subset.ports(), [&](const core::v1::EndpointPort& port, const Field& item) {
        if (subset.ports_size() > 1) (item / "name").Present(port.name());
        if (port.has_app_protocol())
          (item / "appProtocol").Name(port.app_protocol(), CheckQualifiedName);
      });
}

// Takes back what the declared checks have found.
void ExcuseSubsets(FieldErrors& errors) {
  FieldErrors others;
  for (const FieldError& error : errors) {
    if (!error.field.starts_with("subsets")) others.Add(error);
  }
  errors = std::move(others);
}

void ValidateFullDomainName(std::string_view name, const Field& field) {
  if (!field.Present(name)) return;
  if (name.ends_with('.')) name.remove_suffix(1);
  if (!field.Name(name, CheckDnsSubdomain)) return;
  if (name.find('.') == std::string_view::npos)
    field.Invalid(name, "should be a domain with at least two segments separated by dots");
  for (const absl::string_view label : absl::StrSplit(ToAbsl(name), '.')) {
    field.Name(ToStd(label), CheckDnsLabel);
  }
}

void ValidateSliceAddresses(const List<std::string>& all, std::string_view type,
                            bool allow_loopback, const Field& list) {
  if (all.empty()) list.Required("must contain at least 1 address");
  list.MaxItems(all.size(), kMaxEndpointAddresses);
  if (type == "FQDN") list.Each(all, ValidateFullDomainName);
  if (!IsAnyOf(type, {"IPv4", "IPv6"})) return;
  list.Each(all, [&](const std::string& text, const Field& item) {
    const std::optional<IpAddress> address =
        type == "IPv6" ? ValidateCanonicalAddress(text, item) : ValidateAddress(text, item);
    if (!address) return;
    if (FamilyOf(*address) != type) list.Invalid(text, Cat("must be an ", type, " address"));
    ValidateReachableAddress(text, allow_loopback, item);
  });
}

// Returns false if there are too many to look at.
template <typename Hint>
bool ValidateEndpointHints(const List<Hint>& hints, NameRule rule, const Field& field) {
  if (!field.MaxItems(hints.size(), kMaxEndpointHints)) return false;
  absl::flat_hash_set<std::string> seen;
  field.Each(hints, [&](const Hint& hint, const Field& item) {
    (item / "name").Unique(hint.name(), seen);
    (item / "name").Name(hint.name(), rule);
  });
  return true;
}

void ValidateSliceEndpoint(const discovery::v1::Endpoint& endpoint, std::string_view type,
                           bool allow_loopback, const Field& field) {
  ValidateSliceAddresses(endpoint.addresses(), type, allow_loopback, field / "addresses");
  if (endpoint.has_node_name()) (field / "nodeName").Name(endpoint.node_name(), CheckDnsSubdomain);
  if (endpoint.has_hostname()) (field / "hostname").Name(endpoint.hostname(), CheckDnsLabel);
  const Field hints = field / "hints";
  if (ValidateEndpointHints(endpoint.hints().for_zones(), CheckLabelValue, hints / "forZones")) {
    ValidateEndpointHints(endpoint.hints().for_nodes(), CheckDnsSubdomain, hints / "forNodes");
  }
}

}  // namespace

void ValidateEndpoints(const core::v1::Endpoints& endpoints, const core::v1::Endpoints* old,
                       bool allow_loopback, const Field& root) {
  if (old != nullptr && Same(endpoints.subsets(), old->subsets())) {
    return ExcuseSubsets(root.errors());
  }
  (root / "subsets").Each(endpoints.subsets(), [&](const auto& subset, const Field& field) {
    ValidateSubset(subset, allow_loopback, field);
  });
}

void ValidateEndpointSlice(const discovery::v1::EndpointSlice& slice,
                           const discovery::v1::EndpointSlice* old, bool allow_loopback,
                           const Field& root) {
  const bool changed = old == nullptr || !Same(slice.endpoints(), old->endpoints());
  if (changed && (root / "endpoints").MaxItems(slice.endpoints_size(), kMaxSliceEndpoints)) {
    (root / "endpoints").Each(slice.endpoints(), [&](const auto& endpoint, const Field& field) {
      ValidateSliceEndpoint(endpoint, slice.address_type(), allow_loopback, field);
    });
  }
  if (!(root / "ports").MaxItems(slice.ports_size(), kMaxSlicePorts)) return;
  absl::flat_hash_set<std::string> names;
  (root / "ports").Each(slice.ports(), [&](const auto& port, const Field& field) {
    (field / "name").Unique(port.name(), names);
    (field / "protocol").OneOf(port.protocol(), {"SCTP", "TCP", "UDP"});
    if (port.has_app_protocol())
      (field / "appProtocol").Name(port.app_protocol(), CheckQualifiedName);
  });
}

}  // namespace keelson::rules
