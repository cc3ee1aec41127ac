// SPDX-License-Identifier: Apache-2.0
#include <utility>

#include "api/defaults/defaults.h"
#include "keelson/api/core/namespace.h"
#include "keelson/api/core/service.h"
#include "keelson/api/core/v1/claim.pb.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/core/v1/persistent_volume.pb.h"
#include "keelson/api/core/v1/quota.pb.h"
#include "keelson/meta/int_or_string.h"
#include "keelson/runtime/given_empty.h"

namespace keelson::api {
namespace {

constexpr int kDefaultAffinitySeconds = 3 * 60 * 60;

void DefaultService(core::v1::Service& service) {
  core::v1::ServiceSpec& spec = *service.mutable_spec();
  if (spec.session_affinity() == "None") spec.clear_session_affinity_config();
  if (spec.session_affinity() == "ClientIP" &&
      !spec.session_affinity_config().client_ip().has_timeout_seconds()) {
    spec.mutable_session_affinity_config()->mutable_client_ip()->set_timeout_seconds(
        kDefaultAffinitySeconds);
  }
  for (core::v1::ServicePort& port : *spec.mutable_ports()) {
    const meta::v1::IntOrString& target = port.target_port();
    if (IsInt(target) ? target.int_val() == 0 : target.str_val().empty()) {
      *port.mutable_target_port() = MakeIntOrString(port.port());
    }
  }
  if (IsExternallyReachable(spec) && spec.external_traffic_policy().empty()) {
    spec.set_external_traffic_policy("Cluster");
  }
  if (!IsExternalName(spec) && !spec.has_internal_traffic_policy()) {
    spec.set_internal_traffic_policy("Cluster");
  }
  if (!IsLoadBalancer(spec)) return;
  if (!spec.has_allocate_load_balancer_node_ports())
    spec.set_allocate_load_balancer_node_ports(true);
  for (auto& ingress : *service.mutable_status()->mutable_load_balancer()->mutable_ingress()) {
    if (!ingress.ip().empty() && !ingress.has_ip_mode()) ingress.set_ip_mode("VIP");
  }
}

// Also moves `stringData` into `data`.
void DefaultSecret(core::v1::Secret& secret) {
  if (secret.type().empty()) secret.set_type("Opaque");
  if (secret.string_data().empty()) return;
  for (auto& [key, text] : *secret.mutable_string_data()) {
    (*secret.mutable_data())[key] = std::move(text);
  }
  secret.clear_string_data();
}

void DefaultNode(core::v1::Node& node) {
  // Where the two disagree, the older field wins.
  core::v1::NodeSpec& spec = *node.mutable_spec();
  if (spec.pod_cidr().empty()) {
    if (!spec.pod_cidrs().empty()) spec.set_pod_cidr(spec.pod_cidrs(0));
  } else if (spec.pod_cidrs().empty() || spec.pod_cidrs(0) != spec.pod_cidr()) {
    spec.clear_pod_cidrs();
    spec.add_pod_cidrs(spec.pod_cidr());
  }
  core::v1::NodeStatus& status = *node.mutable_status();
  DefaultResourceList(*status.mutable_capacity());
  DefaultResourceList(*status.mutable_allocatable());
  if (status.allocatable().empty() &&
      !runtime::WasGivenEmpty(status, core::v1::NodeStatus::kAllocatableFieldNumber)) {
    *status.mutable_allocatable() = status.capacity();
  }
}

void DefaultLimitRange(core::v1::LimitRange& range) {
  for (core::v1::LimitRangeItem& item : *range.mutable_spec()->mutable_limits()) {
    if (item.type() == "Container") {
      item.mutable_default_()->insert(item.max().begin(), item.max().end());
      item.mutable_default_request()->insert(item.default_().begin(), item.default_().end());
      item.mutable_default_request()->insert(item.min().begin(), item.min().end());
    }
    for (QuantityMap* amounts :
         {item.mutable_max(), item.mutable_min(), item.mutable_default_(),
          item.mutable_default_request(), item.mutable_max_limit_request_ratio()}) {
      DefaultResourceList(*amounts);
    }
  }
}

void DefaultQuota(core::v1::ResourceQuota& quota) {
  DefaultResourceList(*quota.mutable_spec()->mutable_hard());
  DefaultResourceList(*quota.mutable_status()->mutable_hard());
  DefaultResourceList(*quota.mutable_status()->mutable_used());
}

void DefaultClaim(core::v1::PersistentVolumeClaim& claim) {
  DefaultClaimSpec(*claim.mutable_spec());
  core::v1::PersistentVolumeClaimStatus& status = *claim.mutable_status();
  if (status.phase().empty()) status.set_phase("Pending");
  DefaultResourceList(*status.mutable_capacity());
  DefaultResourceList(*status.mutable_allocated_resources());
}

void DefaultPersistentVolume(core::v1::PersistentVolume& volume) {
  // Not declared on the fields, because an inline spec gets neither.
  core::v1::PersistentVolumeSpec& spec = *volume.mutable_spec();
  if (spec.persistent_volume_reclaim_policy().empty()) {
    spec.set_persistent_volume_reclaim_policy("Retain");
  }
  if (!spec.has_volume_mode()) spec.set_volume_mode("Filesystem");
  DefaultResourceList(*spec.mutable_capacity());
  if (volume.status().phase().empty()) volume.mutable_status()->set_phase("Pending");
}

}  // namespace

void DefaultNamespace(core::v1::Namespace& object) {
  ObjectMeta& metadata = *object.mutable_metadata();
  if (!metadata.name().empty()) {
    (*metadata.mutable_labels())["kubernetes.io/metadata.name"] = metadata.name();
  }
  if (object.status().phase().empty()) object.mutable_status()->set_phase("Active");
}

void DefaultClaimSpec(core::v1::PersistentVolumeClaimSpec& spec) {
  if (!spec.has_volume_mode()) spec.set_volume_mode("Filesystem");
  if (!spec.has_resources()) return;
  DefaultResourceList(*spec.mutable_resources()->mutable_limits());
  DefaultResourceList(*spec.mutable_resources()->mutable_requests());
}

void AddCoreDefaults(Scheme::Builder& builder) {
  AddDefaults<DefaultService>(builder);
  AddDefaults<DefaultSecret>(builder);
  AddDefaults<DefaultNode>(builder);
  AddDefaults<DefaultLimitRange>(builder);
  AddDefaults<DefaultQuota>(builder);
  AddDefaults<DefaultClaim>(builder);
  AddDefaults<DefaultPersistentVolume>(builder);
  AddDefaults<DefaultNamespace>(builder);
}

}  // namespace keelson::api
