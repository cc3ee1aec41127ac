// SPDX-License-Identifier: Apache-2.0
//
// The other forms of a set of endpoints: entries, "ip:port" lists and EndpointSlices.
#include <algorithm>
#include <charconv>
#include <cstdint>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/ip.h"
#include "keelson/service/subsets.h"

namespace keelson {
namespace {

using core::v1::EndpointAddress;
using core::v1::EndpointPort;
using core::v1::EndpointSubset;
using discovery::v1::EndpointSlice;

const auto& AddressesOf(const EndpointSubset& subset, bool ready) {
  return ready ? subset.addresses() : subset.not_ready_addresses();
}

EndpointAddress& AddAddress(EndpointSubset& subset, bool ready) {
  return *(ready ? subset.add_addresses() : subset.add_not_ready_addresses());
}

// Between the ports of Endpoints and those of slices.
template <typename From, typename To>
void CopyPorts(const From& from, To& to) {
  for (const auto& port : from.ports()) {
    auto& copy = *to.add_ports();
    copy.set_name(port.name());
    copy.set_port(port.port());
    copy.set_protocol(port.protocol().empty() ? "TCP" : port.protocol());
    if (port.has_app_protocol()) copy.set_app_protocol(port.app_protocol());
  }
}

// Likewise for what stands behind an address.
template <typename From, typename To>
void CopyTarget(const From& from, To& to) {
  if (!from.hostname().empty()) to.set_hostname(from.hostname());
  if (from.has_node_name()) to.set_node_name(from.node_name());
  if (from.has_target_ref()) *to.mutable_target_ref() = from.target_ref();
}

std::optional<std::pair<IpAddress, int>> ParseHostPort(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (bracketed != (host.find(':') != std::string_view::npos)) return std::nullopt;
  const std::optional<IpAddress> address = IpAddress::Parse(host);
  std::uint16_t port = 0;  // Stays so if the number is out of range.
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data() + colon + 1, end, port).ptr != end) return std::nullopt;
  if (!address || port == 0) return std::nullopt;
  return std::pair(*address, port);
}

absl::Status AppendSlices(const EndpointSubset& subset, int max_endpoints,
                          std::vector<EndpointSlice>& slices) {
  std::optional<std::size_t> filling[2];  // For each family.
  for (const bool ready : {true, false}) {
    for (const EndpointAddress& address : AddressesOf(subset, ready)) {
      const std::optional<IpAddress> ip = IpAddress::Parse(address.ip());
      if (!ip) return absl::InvalidArgumentError(Cat(Quote(address.ip()), " is not an IP address"));
      std::optional<std::size_t>& at = filling[ip->is_v6()];
      if (!at || slices[*at].endpoints_size() == max_endpoints) {
        at = slices.size();
        slices.emplace_back().set_address_type(ip->is_v6() ? "IPv6" : "IPv4");
        CopyPorts(subset, slices.back());
      }
      discovery::v1::Endpoint& endpoint = *slices[*at].add_endpoints();
      endpoint.add_addresses(ip->ToString());
      endpoint.mutable_conditions()->set_ready(ready);
      CopyTarget(address, endpoint);
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<SubsetEntry> ExpandSubsets(const EndpointSubsets& subsets) {
  std::vector<SubsetEntry> entries;
  for (const EndpointSubset& subset : RepackSubsets(subsets)) {
    for (const bool ready : {true, false}) {
      for (const EndpointAddress& address : AddressesOf(subset, ready)) {
        if (subset.ports().empty()) entries.push_back({address, std::nullopt, ready});
        for (const EndpointPort& port : subset.ports()) entries.push_back({address, port, ready});
      }
    }
  }
  return entries;
}

EndpointSubsets PackSubsets(std::span<const SubsetEntry> entries) {
  EndpointSubsets subsets;
  for (const SubsetEntry& entry : entries) {
    EndpointSubset& subset = *subsets.Add();
    AddAddress(subset, entry.ready) = entry.address;
    if (entry.port) *subset.add_ports() = *entry.port;
  }
  return RepackSubsets(subsets);
}

std::vector<std::string> SubsetsToHostPorts(const EndpointSubsets& subsets,
                                            std::string_view port_name) {
  std::vector<std::string> all;
  for (const EndpointSubset& subset : RepackSubsets(subsets)) {
    for (const EndpointPort& port : subset.ports()) {
      if (port.name() != port_name) continue;
      for (const EndpointAddress& address : subset.addresses()) {
        const std::string& ip = address.ip();
        if (ip.empty()) continue;
        all.push_back(Cat(ip.find(':') == ip.npos ? ip : Cat("[", ip, "]"), ":", port.port()));
      }
    }
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

absl::StatusOr<EndpointSubsets> SubsetsFromHostPorts(std::span<const std::string> host_ports,
                                                     std::string_view port_name,
                                                     std::string_view protocol) {
  EndpointSubsets subsets;
  for (const std::string& text : host_ports) {
    const auto parsed = ParseHostPort(text);
    if (!parsed) {
      return absl::InvalidArgumentError(
          Cat(Quote(text), " is not an IP address and a port from 1 to 65535, such as ",
              "192.0.2.1:80 or [fd00::1]:80"));
    }
    EndpointSubset& subset = *subsets.Add();
    subset.add_addresses()->set_ip(parsed->first.ToString());
    EndpointPort& port = *subset.add_ports();
    port.set_name(std::string(port_name));
    port.set_port(parsed->second);
    port.set_protocol(std::string(protocol));
  }
  return RepackSubsets(subsets);
}

absl::StatusOr<std::vector<EndpointSlice>> SubsetsToSlices(const EndpointSubsets& subsets,
                                                           int max_endpoints) {
  if (max_endpoints < 1) return absl::InvalidArgumentError("max_endpoints must be positive");
  std::vector<EndpointSlice> slices;
  for (const EndpointSubset& subset : RepackSubsets(subsets)) {
    KEELSON_RETURN_IF_ERROR(AppendSlices(subset, max_endpoints, slices));
  }
  return slices;
}

EndpointSubsets SubsetsFromSlices(std::span<const EndpointSlice> slices) {
  EndpointSubsets subsets;
  for (const EndpointSlice& slice : slices) {
    if (slice.address_type() == "FQDN") continue;
    EndpointSubset& subset = *subsets.Add();
    CopyPorts(slice, subset);
    for (const discovery::v1::Endpoint& endpoint : slice.endpoints()) {
      const bool ready = !endpoint.conditions().has_ready() || endpoint.conditions().ready();
      if (endpoint.addresses().empty() || (!ready && endpoint.conditions().terminating())) continue;
      EndpointAddress& address = AddAddress(subset, ready);
      address.set_ip(endpoint.addresses(0));
      CopyTarget(endpoint, address);
    }
  }
  return RepackSubsets(subsets);
}

}  // namespace keelson
