// SPDX-License-Identifier: Apache-2.0
//
// The fields of the features that are off. A claim's tolerations and `distinctAttribute` are among
// them, but Kubernetes 1.34 keeps those.
#include "resources/devices/rules.h"

namespace keelson::resources::devices {
namespace {

template <typename T>
bool HasBindingConditions(const T& holder) {
  return !holder.binding_conditions().empty() || !holder.binding_failure_conditions().empty();
}

template <typename T>
void DropBindingConditions(T& holder) {
  holder.clear_binding_conditions();
  holder.clear_binding_failure_conditions();
}

bool AsksForCapacity(const dra::DeviceRequest& request) {
  return request.exactly().has_capacity() ||
         std::ranges::any_of(request.first_available(), &dra::DeviceSubRequest::has_capacity);
}

bool AsksForSharing(const dra::DeviceClaim& claim) {
  return std::ranges::any_of(claim.requests(), AsksForCapacity) ||
         std::ranges::any_of(claim.constraints(), &dra::DeviceConstraint::has_distinct_attribute);
}

void DropCapacityRequests(dra::DeviceClaim& claim) {
  for (dra::DeviceRequest& request : *claim.mutable_requests()) {
    if (request.has_exactly()) request.mutable_exactly()->clear_capacity();
    for (auto& choice : *request.mutable_first_available()) choice.clear_capacity();
  }
}

bool UsesSharing(const dra::ResourceClaim& claim) {
  const auto is_share = [](const dra::DeviceRequestAllocationResult& result) {
    return result.has_share_id() || !result.consumed_capacity().empty();
  };
  return AsksForSharing(claim.spec().devices()) ||
         std::ranges::any_of(claim.status().allocation().devices().results(), is_share) ||
         std::ranges::any_of(claim.status().devices(), &dra::AllocatedDeviceStatus::has_share_id);
}

void DropSharing(dra::ResourceClaim& claim) {
  DropCapacityRequests(*claim.mutable_spec()->mutable_devices());
  dra::ResourceClaimStatus& status = *claim.mutable_status();
  for (auto& device : *status.mutable_devices()) device.clear_share_id();
  if (!status.has_allocation()) return;
  for (auto& result : *status.mutable_allocation()->mutable_devices()->mutable_results()) {
    result.clear_share_id();
    result.clear_consumed_capacity();
  }
}

bool UsesBinding(const dra::AllocationResult& allocation) {
  return allocation.has_allocation_timestamp() ||
         std::ranges::any_of(allocation.devices().results(),
                             HasBindingConditions<dra::DeviceRequestAllocationResult>);
}

void DropBinding(dra::AllocationResult& allocation) {
  allocation.clear_allocation_timestamp();
  for (auto& result : *allocation.mutable_devices()->mutable_results())
    DropBindingConditions(result);
}

// The features that a slice uses.
struct SliceFeatures {
  bool taints = false;
  bool partitions = false;
  bool binding = false;
  bool sharing = false;
};

SliceFeatures FeaturesOf(const dra::ResourceSliceSpec& spec) {
  SliceFeatures used{.partitions =
                         spec.has_per_device_node_selection() || !spec.shared_counters().empty()};
  for (const dra::Device& device : spec.devices()) {
    used.taints |= !device.taints().empty();
    used.partitions |= !device.consumes_counters().empty() || device.has_node_name() ||
                       device.has_node_selector() || device.has_all_nodes();
    used.binding |= device.has_binds_to_node() || HasBindingConditions(device);
    used.sharing |= device.has_allow_multiple_allocations();
    for (const auto& entry : device.capacity()) used.sharing |= entry.second.has_request_policy();
  }
  return used;
}

void KeepOnly(const SliceFeatures& kept, dra::Device& device) {
  if (!kept.taints) device.clear_taints();
  if (!kept.partitions) {
    device.clear_consumes_counters();
    device.clear_node_name();
    device.clear_node_selector();
    device.clear_all_nodes();
  }
  if (!kept.binding) {
    device.clear_binds_to_node();
    DropBindingConditions(device);
  }
  if (!kept.sharing) {
    device.clear_allow_multiple_allocations();
    for (auto& entry : *device.mutable_capacity()) entry.second.clear_request_policy();
  }
}

}  // namespace

void DropDisabledFields(dra::DeviceClassSpec& spec, const dra::DeviceClassSpec& old) {
  if (!old.has_extended_resource_name()) spec.clear_extended_resource_name();
}

void DropDisabledFields(dra::ResourceClaim& claim, const dra::ResourceClaim& old) {
  if (!UsesSharing(old)) DropSharing(claim);
  if (claim.status().has_allocation() && !UsesBinding(old.status().allocation())) {
    DropBinding(*claim.mutable_status()->mutable_allocation());
  }
}

void DropDisabledFields(dra::ResourceClaimTemplateSpec& spec,
                        const dra::ResourceClaimTemplateSpec& old) {
  if (AsksForSharing(old.spec().devices())) return;
  DropCapacityRequests(*spec.mutable_spec()->mutable_devices());
}

void DropDisabledFields(dra::ResourceSliceSpec& spec, const dra::ResourceSliceSpec& old) {
  const SliceFeatures kept = FeaturesOf(old);
  if (!kept.partitions) {
    spec.clear_per_device_node_selection();
    spec.clear_shared_counters();
  }
  for (dra::Device& device : *spec.mutable_devices()) KeepOnly(kept, device);
}

}  // namespace keelson::resources::devices
