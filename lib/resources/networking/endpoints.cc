// SPDX-License-Identifier: Apache-2.0
#include "api/networking/endpoints.h"

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/rules/field.h"
#include "keelson/server/resource.h"
#include "resources/networking/networking.h"

namespace keelson::resources {
namespace {

using core::v1::Endpoints;
using discovery::v1::EndpointSlice;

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
  if (old != nullptr && rules::Same(slice.endpoints(), old->endpoints())) return;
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
  return !rules::Same(slice.endpoints(), old.endpoints()) ||
         !rules::Same(slice.ports(), old.ports()) ||
         !rules::Same(slice.metadata().labels(), old.metadata().labels());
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

absl::Status AddEndpoints(Catalog& catalog) {
  const bool loopback = catalog.options().allow_loopback_backends;
  const auto validate = [loopback](const Endpoints& now, const Endpoints* old,
                                   const rules::Field& root) {
    rules::ValidateEndpoints(now, old, loopback, root);
  };
  const auto validate_slice = [loopback](const EndpointSlice& now, const EndpointSlice* old,
                                         const rules::Field& root) {
    rules::ValidateEndpointSlice(now, old, loopback, root);
  };
  KEELSON_RETURN_IF_ERROR(catalog.Add(Resource<Endpoints>{
      .style = ResourceStyle::kBuiltin,
      .stored_under = "services/endpoints",
      .create_on_update = true,
      .write = {.validate = validate, .warn = WarnOfEndpoints},
      .table = {NameColumn(), {{"Endpoints"}, EndpointsCell}, AgeColumn()},
  }));
  catalog.assembly().routes.back().deprecation_warning =
      "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice";
  return catalog.Add(Resource<EndpointSlice>{
      .style = ResourceStyle::kBuiltin,
      .write = {.prepare = PrepareEndpointSlice, .validate = validate_slice, .warn = WarnOfSlice},
      .table = {NameColumn(),
                {{"AddressType"}, [](const EndpointSlice& s) { return s.address_type(); }},
                {{"Ports"}, SlicePortsCell},
                {{"Endpoints"}, SliceAddressesCell},
                AgeColumn()},
  });
}

}  // namespace keelson::resources
