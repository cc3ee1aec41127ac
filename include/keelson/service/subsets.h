// SPDX-License-Identifier: Apache-2.0
//
// The subsets of an Endpoints object stand for a set: the union, over the subsets, of addresses ×
// ports. These pure functions work on that set.
//
// An address is identified by its `ip` and `targetRef.uid`, and its first occurrence supplies its
// other fields. A port is identified by all of its fields. A pair that is listed as both ready and
// not ready is not ready. A subset without ports counts as having one placeholder port, which is
// lost when a real port has just the same addresses.
//
// Every EndpointSubsets that is returned is in the form that RepackSubsets gives. Time grows as
// n log n in the size of the input and the output; ports that are listed together share their work.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/api/core/v1/endpoints.pb.h"
#include "keelson/api/discovery/v1/types.pb.h"

namespace keelson {

using EndpointSubsets = google::protobuf::RepeatedPtrField<core::v1::EndpointSubset>;

// The canonical form, as Kubernetes' endpoints controller writes it. Ports that have the same
// addresses share a subset. Addresses are sorted by their text, and ports and subsets by
// Kubernetes' MD5 hashes of them. A port numbered 0 or less counts as a placeholder.
EndpointSubsets RepackSubsets(const EndpointSubsets& subsets);

// Whether the canonical forms are equal, readiness and every field of an address included.
bool EqualSubsets(const EndpointSubsets& a, const EndpointSubsets& b);

// In these two, a pair is ready unless either side says otherwise.
EndpointSubsets UniteSubsets(const EndpointSubsets& a, const EndpointSubsets& b);
EndpointSubsets IntersectSubsets(const EndpointSubsets& a, const EndpointSubsets& b);
// The pairs of `a` that are not in `b`, whatever their readiness there.
EndpointSubsets SubtractSubsets(const EndpointSubsets& a, const EndpointSubsets& b);

// One member of the set.
struct SubsetEntry {
  core::v1::EndpointAddress address;
  std::optional<core::v1::EndpointPort> port;  // Nothing for the placeholder.
  bool ready = true;
};

// Each member once, in the canonical form's order.
std::vector<SubsetEntry> ExpandSubsets(const EndpointSubsets& subsets);
EndpointSubsets PackSubsets(std::span<const SubsetEntry> entries);

// The ready backends of the port of that name, as "192.0.2.1:80" or "[fd00::1]:80", sorted and
// without repeats. An empty IP or a port of 0 is left out.
std::vector<std::string> SubsetsToHostPorts(const EndpointSubsets& subsets,
                                            std::string_view port_name = {});
// The reverse: ready addresses, on ports of that name and protocol.
//
// InvalidArgument: an item is not an IP address and a port from 1 to 65535.
absl::StatusOr<EndpointSubsets> SubsetsFromHostPorts(std::span<const std::string> host_ports,
                                                     std::string_view port_name = {},
                                                     std::string_view protocol = "TCP");

// Slices without metadata: for each canonical subset and IP family, as few as hold its addresses.
//
// InvalidArgument: an `ip` is malformed, or `max_endpoints` is not positive.
absl::StatusOr<std::vector<discovery::v1::EndpointSlice>> SubsetsToSlices(
    const EndpointSubsets& subsets, int max_endpoints = 100);
// The reverse. An endpoint counts by its first address, and is ready unless it says otherwise. Left
// out are FQDN slices, and endpoints that are terminating and not ready.
EndpointSubsets SubsetsFromSlices(std::span<const discovery::v1::EndpointSlice> slices);

}  // namespace keelson
