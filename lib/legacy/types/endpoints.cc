// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <map>

#include "base/strings.h"
#include "keelson/api/core/v1/endpoints.pb.h"
#include "keelson/legacy/flat.pb.h"
#include "keelson/legacy/v1beta3.pb.h"
#include "keelson/service/subsets.h"
#include "legacy/types/differences.h"

namespace keelson::legacy {
namespace {

using core::v1::Endpoints;

std::string JoinEndpoint(const std::string& host, std::int32_t port) {
  return host.find(':') == std::string::npos ? Cat(host, ":", port) : Cat("[", host, "]:", port);
}

void ReadOlderForm(const flat::Endpoints& from, Endpoints& to, const Site& site) {
  std::map<std::string_view, const core::v1::ObjectReference*> targets;
  for (const flat::EndpointReference& reference : from.target_refs()) {
    targets[reference.endpoint()] = &reference.target_ref();
  }
  const std::string protocol = from.protocol().empty() ? "TCP" : from.protocol();
  for (int i = 0; i < from.endpoints_size(); ++i) {
    const std::string& text = from.endpoints(i);
    const absl::StatusOr<EndpointSubsets> parsed = SubsetsFromHostPorts({&text, 1}, "", protocol);
    if (!parsed.ok()) {
      site.errors().Invalid(site.path() / "endpoints" / i, text,
                            "must be IP:port, with an IPv6 address in brackets");
      continue;
    }
    core::v1::EndpointSubset& subset = *to.add_subsets() = parsed->Get(0);
    if (const auto target = targets.find(text); target != targets.end()) {
      *subset.mutable_addresses(0)->mutable_target_ref() = *target->second;
    }
  }
}

// The older form has room for the ports of one name: that of the very first.
void WriteOlderForm(flat::Endpoints& endpoints) {
  if (endpoints.subsets().empty()) return endpoints.set_protocol("TCP");
  const common::EndpointSubset& first = endpoints.subsets(0);
  const common::EndpointPort& lead =
      first.ports().empty() ? common::EndpointPort::default_instance() : first.ports(0);
  endpoints.set_protocol(lead.protocol());
  for (const common::EndpointSubset& subset : endpoints.subsets()) {
    for (const common::EndpointPort& port : subset.ports()) {
      if (port.name() != lead.name()) continue;
      for (const common::EndpointAddress& address : subset.addresses()) {
        const std::string text = JoinEndpoint(address.ip(), port.port());
        endpoints.add_endpoints(text);
        if (!address.has_target_ref()) continue;
        flat::EndpointReference& reference = *endpoints.add_target_refs();
        reference.set_endpoint(text);
        *reference.mutable_target_ref() = address.target_ref();
      }
    }
  }
}

void HideUnreadySubsets(google::protobuf::RepeatedPtrField<common::EndpointSubset>& subsets) {
  subsets.erase(std::remove_if(subsets.begin(), subsets.end(),
                               [](const auto& subset) { return subset.addresses().empty(); }),
                subsets.end());
}

void Repack(Endpoints& endpoints) {
  *endpoints.mutable_subsets() = RepackSubsets(endpoints.subsets());
}

}  // namespace

void AddEndpointsDifferences(Differences& differences) {
  differences.AddHook<v1beta3::Endpoints, Endpoints>(
      {}, [](const auto&, auto& to, const Site&) { Repack(to); });
  differences.AddHook<Endpoints, v1beta3::Endpoints>(
      {}, [](const auto&, auto& to, const Site&) { HideUnreadySubsets(*to.mutable_subsets()); });

  differences.AddHook<flat::Endpoints, Endpoints>({"protocol", "endpoints", "target_refs"},
                                                  [](const auto& from, auto& to, const Site& site) {
                                                    if (from.subsets().empty())
                                                      ReadOlderForm(from, to, site);
                                                    Repack(to);
                                                  });
  differences.AddHook<Endpoints, flat::Endpoints>({}, [](const auto&, auto& to, const Site&) {
    HideUnreadySubsets(*to.mutable_subsets());
    WriteOlderForm(to);
  });
}

}  // namespace keelson::legacy
