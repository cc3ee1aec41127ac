// SPDX-License-Identifier: Apache-2.0
//
// Of the groups that have only a few.
#include "absl/strings/ascii.h"
#include "api/defaults/defaults.h"
#include "keelson/api/apiextensions/v1/types.pb.h"
#include "keelson/api/flowcontrol/v1/types.pb.h"
#include "keelson/api/networking/v1/types.pb.h"
#include "keelson/api/rbac/v1/types.pb.h"
#include "keelson/api/resource/v1/types.pb.h"
#include "keelson/api/scheduling/v1/types.pb.h"
#include "keelson/api/storage/v1/types.pb.h"

namespace keelson::api {
namespace {

void DefaultCrd(apiextensions::v1::CustomResourceDefinition& crd) {
  auto& spec = *crd.mutable_spec();
  auto& names = *spec.mutable_names();
  if (names.singular().empty()) names.set_singular(absl::AsciiStrToLower(names.kind()));
  if (names.list_kind().empty() && !names.kind().empty())
    names.set_list_kind(names.kind() + "List");
  if (!spec.has_conversion()) spec.mutable_conversion()->set_strategy("None");
  if (const auto& client = spec.conversion().webhook().client_config();
      client.has_service() && !client.service().has_port()) {
    spec.mutable_conversion()
        ->mutable_webhook()
        ->mutable_client_config()
        ->mutable_service()
        ->set_port(443);
  }
  for (const auto& version : spec.versions()) {
    if (version.storage() && crd.status().stored_versions().empty()) {
      crd.mutable_status()->add_stored_versions(version.name());
    }
  }
}

template <typename Binding>
void DefaultBinding(Binding& binding) {
  const std::string& group = KindOf<Binding>().gvk.group;
  if (binding.role_ref().api_group().empty()) binding.mutable_role_ref()->set_api_group(group);
  for (rbac::v1::Subject& subject : *binding.mutable_subjects()) {
    if (subject.api_group().empty() && (subject.kind() == "User" || subject.kind() == "Group")) {
      subject.set_api_group(group);
    }
  }
}

void DefaultFlowSchema(flowcontrol::v1::FlowSchema& flow) {
  if (flow.spec().matching_precedence() == 0) flow.mutable_spec()->set_matching_precedence(1000);
}

template <typename Level>
void DefaultShares(Level& level, int shares) {
  if (!level.has_nominal_concurrency_shares()) level.set_nominal_concurrency_shares(shares);
  if (!level.has_lendable_percent()) level.set_lendable_percent(0);
}

void DefaultPriorityLevel(flowcontrol::v1::PriorityLevelConfiguration& level) {
  auto& spec = *level.mutable_spec();
  if (spec.has_exempt()) DefaultShares(*spec.mutable_exempt(), 0);
  if (spec.has_limited()) DefaultShares(*spec.mutable_limited(), 30);
  if (!spec.limited().limit_response().has_queuing()) return;
  auto& queuing = *spec.mutable_limited()->mutable_limit_response()->mutable_queuing();
  if (queuing.queues() == 0) queuing.set_queues(64);
  if (queuing.hand_size() == 0) queuing.set_hand_size(8);
  if (queuing.queue_length_limit() == 0) queuing.set_queue_length_limit(50);
}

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

void DefaultNetworkPolicy(networking::v1::NetworkPolicy& policy) {
  networking::v1::NetworkPolicySpec& spec = *policy.mutable_spec();
  if (!spec.policy_types().empty()) return;
  spec.add_policy_types("Ingress");
  if (!spec.egress().empty()) spec.add_policy_types("Egress");
}

void DefaultPriorityClass(scheduling::v1::PriorityClass& object) {
  if (!object.has_preemption_policy()) object.set_preemption_policy("PreemptLowerPriority");
}

void DefaultCsiDriver(storage::v1::CSIDriver& driver) {
  if (driver.spec().volume_lifecycle_modes().empty()) {
    driver.mutable_spec()->add_volume_lifecycle_modes("Persistent");
  }
}

}  // namespace

void AddOtherDefaults(Scheme::Builder& builder) {
  AddDefaults<DefaultCrd>(builder);
  AddDefaults<DefaultBinding<rbac::v1::RoleBinding>>(builder);
  AddDefaults<DefaultBinding<rbac::v1::ClusterRoleBinding>>(builder);
  AddDefaults<DefaultFlowSchema>(builder);
  AddDefaults<DefaultPriorityLevel>(builder);
  AddDefaults<DefaultResourceClaim>(builder);
  AddDefaults<DefaultResourceClaimTemplate>(builder);
  AddDefaults<DefaultNetworkPolicy>(builder);
  AddDefaults<DefaultPriorityClass>(builder);
  AddDefaults<DefaultCsiDriver>(builder);
}

}  // namespace keelson::api
