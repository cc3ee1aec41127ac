// SPDX-License-Identifier: Apache-2.0
#include <utility>

#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/api/core/v1/endpoints.pb.h"
#include "keelson/api/discovery/v1/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/rules/address.h"
#include "keelson/server/resource.h"
#include "resources/networking/networking.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::Endpoints;
using discovery::v1::EndpointSlice;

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
    rules::ValidateReachableAddress(address.ip(), allow_loopback, item / "ip");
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
    const std::optional<IpAddress> address = type == "IPv6"
                                                 ? rules::ValidateCanonicalAddress(text, item)
                                                 : rules::ValidateAddress(text, item);
    if (!address) return;
    if (rules::FamilyOf(*address) != type) list.Invalid(text, Cat("must be an ", type, " address"));
    rules::ValidateReachableAddress(text, allow_loopback, item);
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

// Addresses that an update leaves alone are not judged again.
void ValidateEndpoints(const core::v1::Endpoints& endpoints, const core::v1::Endpoints* old,
                       bool allow_loopback, const Field& root) {
  if (old != nullptr && Same(endpoints.subsets(), old->subsets())) {
    return ExcuseSubsets(root.errors());
  }
  (root / "subsets").Each(endpoints.subsets(), [&](const auto& subset, const Field& field) {
    ValidateSubset(subset, allow_loopback, field);
  });
}

// Addresses that an update leaves alone are not judged again.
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

bool HasLabel(const ObjectMeta& metadata, const char* key, std::string_view value) {
  const auto label = metadata.labels().find(key);
  return label != metadata.labels().end() && label->second == value;
}

void WarnOfEndpoints(const Endpoints& endpoints, const Endpoints* /*old*/, const rest::Call& call) {
  // The endpoints controller writes only canonical addresses, and writes often.
  if (HasLabel(endpoints.metadata(), "endpoints.kubernetes.io/managed-by", "endpoint-controller")) {
    return;
  }
  const auto warn = [&call](const auto& addresses, const FieldPath& path) {
    for (int i = 0; i < addresses.size(); ++i)
      WarnOfOddAddress(call, path / i / "ip", addresses[i].ip());
  };
  for (int i = 0; i < endpoints.subsets_size(); ++i) {
    const FieldPath path = FieldPath("subsets") / i;
    warn(endpoints.subsets(i).addresses(), path / "addresses");
    warn(endpoints.subsets(i).not_ready_addresses(), path / "notReadyAddresses");
  }
}

Value EndpointsCell(const Endpoints& endpoints) {
  if (endpoints.subsets().empty()) return "<none>";
  ShortList list(3);
  for (const core::v1::EndpointSubset& subset : endpoints.subsets()) {
    if (subset.ports().empty()) {
      for (const auto& address : subset.addresses()) list.Add(address.ip());
    }
    for (const auto& port : subset.ports()) {
      int left = subset.addresses_size();
      for (; left > 0 && !list.full(); --left) {
        const std::string& ip = subset.addresses(subset.addresses_size() - left).ip();
        list.Add(Cat(ip.find(':') == std::string::npos ? ip : Cat("[", ip, "]"), ":", port.port()));
      }
      list.Skip(left);
    }
  }
  return list.Or("");
}

// This version cannot write the deprecated topology. It survives while the endpoints are left
// alone, and after that only as the node name.
void DropTopology(EndpointSlice& slice, const EndpointSlice* old) {
  if (old != nullptr && Same(slice.endpoints(), old->endpoints())) return;
  const auto node_of = [](const discovery::v1::Endpoint& endpoint) {
    const auto host = endpoint.deprecated_topology().find("kubernetes.io/hostname");
    return host != endpoint.deprecated_topology().end() ? host->second : std::string();
  };
  absl::flat_hash_set<std::string> nodes;
  for (const auto& endpoint :
       (old != nullptr ? *old : EndpointSlice::default_instance()).endpoints()) {
    nodes.insert(node_of(endpoint));
  }
  for (discovery::v1::Endpoint& endpoint : *slice.mutable_endpoints()) {
    const std::string node = node_of(endpoint);
    if (!endpoint.has_node_name() && nodes.contains(node) && CheckDnsSubdomain(node).empty()) {
      endpoint.set_node_name(node);
    }
    endpoint.clear_deprecated_topology();
  }
}

bool SliceChanged(const EndpointSlice& slice, const EndpointSlice& old) {
  return !Same(slice.endpoints(), old.endpoints()) || !Same(slice.ports(), old.ports()) ||
         !Same(slice.metadata().labels(), old.metadata().labels());
}

// A topology that is sent counts as a change, though it is then dropped.
void PrepareEndpointSlice(EndpointSlice& slice, const EndpointSlice* old) {
  const std::int64_t before = old != nullptr ? old->metadata().generation() : 0;
  const bool changed = old == nullptr || SliceChanged(slice, *old);
  slice.mutable_metadata()->set_generation(changed ? before + 1 : before);
  DropTopology(slice, old);
}

void WarnOfSlice(const EndpointSlice& slice, const EndpointSlice* old, const rest::Call& call) {
  if (old == nullptr && slice.address_type() == "FQDN") {
    call.Warn("spec.addressType: FQDN endpoints are deprecated");
  }
  // Kubernetes' own controllers write only canonical addresses, and write often.
  constexpr char kManager[] = "endpointslice.kubernetes.io/managed-by";
  if (HasLabel(slice.metadata(), kManager, "endpointslice-controller.k8s.io") ||
      HasLabel(slice.metadata(), kManager, "endpointslicemirroring-controller.k8s.io")) {
    return;
  }
  for (int i = 0; i < slice.endpoints_size(); ++i) {
    const auto& addresses = slice.endpoints(i).addresses();
    for (int j = 0; j < addresses.size(); ++j) {
      WarnOfOddAddress(call, FieldPath("endpoints") / i / "addresses" / j, addresses[j]);
    }
  }
}

Value SlicePortsCell(const EndpointSlice& slice) {
  ShortList list(3);
  for (const discovery::v1::EndpointPort& port : slice.ports()) {
    list.Add(port.has_port() ? Cat(port.port()) : port.name());
  }
  return list.Or("<unset>");
}

Value SliceAddressesCell(const EndpointSlice& slice) {
  ShortList list(3);
  for (const discovery::v1::Endpoint& endpoint : slice.endpoints()) {
    for (const std::string& address : endpoint.addresses()) list.Add(address);
  }
  return list.Or("<unset>");
}

}  // namespace

ResourceDefinition DefineEndpoints(bool loopback) {
  const auto validate = [loopback](const Endpoints& now, const Endpoints* old, const Field& root) {
    ValidateEndpoints(now, old, loopback, root);
  };
  return Resource<Endpoints>{
      .style = ResourceStyle::kBuiltin,
      .stored_under = "services/endpoints",
      .create_on_update = true,
      .write = {.validate = validate, .warn = WarnOfEndpoints},
      .table = {NameColumn(), {{"Endpoints"}, EndpointsCell}, AgeColumn()},
  };
}

ResourceDefinition DefineEndpointSlices(bool loopback) {
  const auto validate_slice = [loopback](const EndpointSlice& now, const EndpointSlice* old,
                                         const Field& root) {
    ValidateEndpointSlice(now, old, loopback, root);
  };
  return Resource<EndpointSlice>{
      .style = ResourceStyle::kBuiltin,
      .write = {.prepare = PrepareEndpointSlice, .validate = validate_slice, .warn = WarnOfSlice},
      .table = {NameColumn(),
                {{"AddressType"}, [](const EndpointSlice& s) { return s.address_type(); }},
                {{"Ports"}, SlicePortsCell},
                {{"Endpoints"}, SliceAddressesCell},
                AgeColumn()},
  };
}

absl::Status AddEndpoints(Catalog& catalog) {
  const bool loopback = catalog.options().allow_loopback_backends;
  KEELSON_RETURN_IF_ERROR(catalog.Add(DefineEndpoints(loopback)));
  catalog.assembly().routes.back().deprecation_warning =
      "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice";
  return catalog.Add(DefineEndpointSlices(loopback));
}

}  // namespace keelson::resources
