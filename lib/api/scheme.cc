// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/scheme.h"

#include "api/admissionregistration/defaults.h"
#include "api/apiextensions/defaults.h"
#include "api/builtin_kinds.h"
#include "api/core/claim.h"
#include "api/core/config.h"
#include "api/core/event.h"
#include "api/core/limit_range.h"
#include "api/core/namespace.h"
#include "api/core/node.h"
#include "api/core/persistent_volume.h"
#include "api/core/pod_spec.h"
#include "api/core/quota.h"
#include "api/core/service.h"
#include "api/flowcontrol/defaults.h"
#include "api/networking/networking.h"
#include "api/rbac/defaults.h"
#include "api/resource/defaults.h"
#include "api/scheduling/priority_class.h"
#include "api/storage/storage.h"
#include "api/workloads.h"

namespace keelson {
namespace {

Scheme BuildBuiltinScheme() {
  Scheme::Builder builder;
  AddBuiltinKinds(builder);
  builder.AddDefaults<core::v1::Service>(rules::DefaultService);
  builder.AddDefaults<networking::v1::NetworkPolicy>(rules::DefaultNetworkPolicy);
  rules::AddCrdDefaults(builder);
  rules::AddRbacDefaults(builder);
  rules::AddPodDefaults(builder);
  rules::AddWorkloadHooks(builder);
  builder.AddDefaults<core::v1::LimitRange>(rules::DefaultLimitRange);
  builder.AddDefaults<core::v1::Namespace>(rules::DefaultNamespace);
  builder.AddDefaults<core::v1::Node>(rules::DefaultNode);
  builder.AddDefaults<scheduling::v1::PriorityClass>(rules::DefaultPriorityClass);
  builder.AddDefaults<core::v1::Secret>(rules::DefaultSecret);
  builder.AddDefaults<core::v1::ResourceQuota>(rules::DefaultQuota);
  builder.AddDefaults<core::v1::PersistentVolumeClaim>(rules::DefaultClaim);
  builder.AddDefaults<core::v1::PersistentVolume>(rules::DefaultPersistentVolume);
  builder.AddDefaults<storage::v1::CSIDriver>(rules::DefaultCsiDriver);
  rules::AddAdmissionRegistrationDefaults(builder);
  rules::AddFlowControlDefaults(builder);
  rules::AddDeviceDefaults(builder);
  rules::AddEventConversions(builder);
  return builder.Build().value();
}

}  // namespace

const Scheme& BuiltinScheme() {
  static const auto* const kScheme = new Scheme(BuildBuiltinScheme());
  return *kScheme;
}

}  // namespace keelson
