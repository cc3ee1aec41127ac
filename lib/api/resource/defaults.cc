// SPDX-License-Identifier: Apache-2.0
#include "api/resource/defaults.h"

#include "keelson/api/resource/v1/types.pb.h"

namespace keelson::rules {
namespace {

template <typename Request>
void DefaultDeviceCount(Request& request) {
  if (request.allocation_mode().empty()) request.set_allocation_mode("ExactCount");
  if (request.allocation_mode() == "ExactCount" && request.count() == 0) request.set_count(1);
}

void DefaultDeviceRequests(resource::v1::ResourceClaimSpec& spec) {
  for (auto& request : *spec.mutable_devices()->mutable_requests()) {
    if (request.has_exactly()) DefaultDeviceCount(*request.mutable_exactly());
    for (auto& choice : *request.mutable_first_available()) DefaultDeviceCount(choice);
  }
}

void DefaultResourceClaim(resource::v1::ResourceClaim& claim) {
  DefaultDeviceRequests(*claim.mutable_spec());
}

void DefaultResourceClaimTemplate(resource::v1::ResourceClaimTemplate& object) {
  DefaultDeviceRequests(*object.mutable_spec()->mutable_spec());
}

}  // namespace

void AddDeviceDefaults(Scheme::Builder& builder) {
  builder.AddDefaults<resource::v1::ResourceClaim>(DefaultResourceClaim);
  builder.AddDefaults<resource::v1::ResourceClaimTemplate>(DefaultResourceClaimTemplate);
}

}  // namespace keelson::rules
