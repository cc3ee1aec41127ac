// SPDX-License-Identifier: Apache-2.0
#include "controllers/endpoints/wanted_endpoints.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "controllers/endpoints/pod_endpoint.h"
#include "controllers/service_labels.h"
#include "controllers/service_sync.h"
#include "keelson/controller/owner.h"

namespace keelson::controllers {
namespace {

using core::v1::Pod;
using core::v1::Service;
using discovery::v1::EndpointSlice;

constexpr std::int64_t kMaxEndpointsAddresses = 1000;

// For each of a Service's ports, a pod's number for it, if it has one.
using TargetPorts = std::vector<std::optional<int>>;

TargetPorts TargetPortsOf(const Service& source, const Pod& pod) {
  TargetPorts targets;
  for (const auto& port : source.spec().ports()) targets.push_back(TargetPortOn(pod, port));
  return targets;
}

// `holder` is a subset or a slice.
template <typename Holder>
void AddPorts(const Service& source, const TargetPorts& targets, Holder& holder) {
  for (int i = 0; i < source.spec().ports_size(); ++i) {
    if (!targets[i]) continue;
    const core::v1::ServicePort& declared = source.spec().ports(i);
    auto& port = *holder.add_ports();
    port.set_name(declared.name());
    port.set_port(*targets[i]);
    port.set_protocol(declared.protocol());
    if (declared.has_app_protocol()) port.set_app_protocol(declared.app_protocol());
  }
}

// `target` is a subset's address or a slice's endpoint.
template <typename Target>
void PointAt(const Service& source, const Pod& pod, Target& target) {
  if (!pod.spec().hostname().empty() && pod.spec().subdomain() == source.metadata().name()) {
    target.set_hostname(pod.spec().hostname());
  }
  if (!pod.spec().node_name().empty()) target.set_node_name(pod.spec().node_name());
  core::v1::ObjectReference& reference = *target.mutable_target_ref();
  reference.set_kind("Pod");
  reference.set_namespace_(pod.metadata().namespace_());
  reference.set_name(pod.metadata().name());
  reference.set_uid(pod.metadata().uid());
}

// Given a long literal as the key, the map's operator[] draws a false warning from g++ 12.
void SetEntry(StringMap& map, const std::string& key, const std::string& value) {
  map[key] = value;
}

ObjectMeta InheritedMetadata(const Service& source) {
  ObjectMeta metadata;
  metadata.set_namespace_(source.metadata().namespace_());
  StringMap& labels = *metadata.mutable_labels() = source.metadata().labels();
  labels.erase(kHeadlessLabel);
  if (source.spec().cluster_ip() == "None") SetEntry(labels, kHeadlessLabel, "");
  return metadata;
}

// The primary one first.
std::vector<std::string> FamiliesOf(const Service& source) {
  const auto& families = source.spec().ip_families();
  if (!families.empty()) return {families.begin(), families.end()};
  return {source.spec().cluster_ip().find(':') == std::string::npos ? "IPv4" : "IPv6"};
}

// Leaves at most `room` of the ready addresses, or of the others, giving each subset its share.
// Returns how many there were.
std::int64_t Ration(EndpointSubsets& subsets, bool ready, std::int64_t room) {
  const auto list = [ready](core::v1::EndpointSubset& subset) {
    return ready ? subset.mutable_addresses() : subset.mutable_not_ready_addresses();
  };
  std::int64_t total = 0;
  for (auto& subset : subsets) total += list(subset)->size();
  if (total <= room) return total;
  std::int64_t left = room;
  for (auto& subset : subsets) {
    auto& addresses = *list(subset);
    const std::int64_t share = std::min(left, (addresses.size() * room + total - 1) / total);
    addresses.erase(addresses.begin() + share, addresses.end());
    left -= share;
  }
  return total;
}

// Ready addresses come first. Returns whether any had to go.
bool CutToCapacity(EndpointSubsets& subsets) {
  const std::int64_t ready = Ration(subsets, true, kMaxEndpointsAddresses);
  const std::int64_t others =
      Ration(subsets, false, std::max<std::int64_t>(0, kMaxEndpointsAddresses - ready));
  const auto is_empty = [](const core::v1::EndpointSubset& subset) {
    return subset.addresses().empty() && subset.not_ready_addresses().empty();
  };
  subsets.erase(std::remove_if(subsets.begin(), subsets.end(), is_empty), subsets.end());
  return ready + others > kMaxEndpointsAddresses;
}

void AddHints(const std::string& distribution, discovery::v1::Endpoint& endpoint) {
  const bool same_node = distribution == "PreferSameNode";
  if (!same_node && distribution != "PreferClose" && distribution != "PreferSameZone") return;
  if (endpoint.has_zone()) endpoint.mutable_hints()->add_for_zones()->set_name(endpoint.zone());
  if (same_node && endpoint.has_node_name()) {
    endpoint.mutable_hints()->add_for_nodes()->set_name(endpoint.node_name());
  }
}

void Describe(const Service& source, const Pod& pod, const Cache<core::v1::Node>& nodes,
              discovery::v1::Endpoint& endpoint) {
  PointAt(source, pod, endpoint);
  auto& conditions = *endpoint.mutable_conditions();
  conditions.set_serving(IsPodReady(pod));
  conditions.set_terminating(pod.metadata().has_deletion_timestamp());
  conditions.set_ready(source.spec().publish_not_ready_addresses() ||
                       (conditions.serving() && !conditions.terminating()));
  // A miss makes an error, which is slow, and a test's cluster often has no nodes at all.
  const auto node = nodes.size() > 0 ? FindCached(nodes, {"", pod.spec().node_name()}) : nullptr;
  const std::string zone(node != nullptr ? LabelOf(node->metadata(), kZoneLabel) : "");
  if (!zone.empty()) endpoint.set_zone(zone);
  if (conditions.ready()) AddHints(source.spec().traffic_distribution(), endpoint);
}

EndpointSlice EmptySlice(const Service& source, const std::string& family) {
  EndpointSlice slice;
  ObjectMeta& metadata = *slice.mutable_metadata() = InheritedMetadata(source);
  metadata.set_generate_name(source.metadata().name() + "-");
  SetEntry(*metadata.mutable_labels(), kServiceNameLabel, source.metadata().name());
  SetEntry(*metadata.mutable_labels(), kSliceManagerLabel, kSliceManager);
  SetControllerOwner(source, slice).IgnoreError();  // A stored object can own a new neighbour.
  slice.set_address_type(family);
  return slice;
}

}  // namespace

core::v1::Endpoints WantedEndpoints(const ServiceMembers::Selection& selection) {
  const Service& source = *selection.service;
  const bool publish_all = source.spec().publish_not_ready_addresses();
  const std::string family = FamiliesOf(source).front();
  std::map<TargetPorts, core::v1::EndpointSubset> by_ports;
  for (const auto& pod : selection.pods) {
    const std::optional<std::string> ip = ServingAddress(*pod, family);
    if (!ip || (pod->metadata().has_deletion_timestamp() && !publish_all)) continue;
    core::v1::EndpointSubset& subset = by_ports[TargetPortsOf(source, *pod)];
    const bool ready = publish_all || IsPodReady(*pod);
    auto& address = *(ready ? subset.add_addresses() : subset.add_not_ready_addresses());
    address.set_ip(*ip);
    PointAt(source, *pod, address);
  }
  EndpointSubsets subsets;
  for (auto& [targets, subset] : by_ports) {
    AddPorts(source, targets, subset);
    if (targets.empty() || !subset.ports().empty()) *subsets.Add() = std::move(subset);
  }

  core::v1::Endpoints endpoints;
  ObjectMeta& metadata = *endpoints.mutable_metadata() = InheritedMetadata(source);
  metadata.set_name(source.metadata().name());
  SetEntry(*metadata.mutable_labels(), kEndpointsManagerLabel, kEndpointsManager);
  *endpoints.mutable_subsets() = RepackSubsets(subsets);
  if (CutToCapacity(*endpoints.mutable_subsets())) {
    SetEntry(*metadata.mutable_annotations(), kOverCapacityAnnotation, "truncated");
  }
  return endpoints;
}

std::vector<EndpointSlice> WantedSlices(const ServiceMembers::Selection& selection,
                                        const Cache<core::v1::Node>& nodes) {
  const Service& source = *selection.service;
  std::vector<EndpointSlice> slices;
  for (const std::string& family : FamiliesOf(source)) {
    std::map<TargetPorts, std::size_t> positions;
    for (const auto& pod : selection.pods) {
      const std::optional<std::string> ip = ServingAddress(*pod, family);
      if (!ip) continue;
      const auto [at, added] = positions.try_emplace(TargetPortsOf(source, *pod), slices.size());
      if (added) AddPorts(source, at->first, slices.emplace_back(EmptySlice(source, family)));
      discovery::v1::Endpoint& endpoint = *slices[at->second].add_endpoints();
      endpoint.add_addresses(*ip);
      Describe(source, *pod, nodes, endpoint);
    }
    if (positions.empty()) slices.push_back(EmptySlice(source, family));
  }
  return slices;
}

}  // namespace keelson::controllers
