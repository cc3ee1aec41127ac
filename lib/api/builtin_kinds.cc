// SPDX-License-Identifier: Apache-2.0
#include "api/builtin_kinds.h"

#include "keelson/api/admission/v1/types.pb.h"
#include "keelson/api/admissionregistration/v1/types.pb.h"
#include "keelson/api/apidiscovery/v2/types.pb.h"
#include "keelson/api/apiextensions/v1/types.pb.h"
#include "keelson/api/apiregistration/v1/types.pb.h"
#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/api/authentication/v1/types.pb.h"
#include "keelson/api/authorization/v1/types.pb.h"
#include "keelson/api/autoscaling/v1/types.pb.h"
#include "keelson/api/autoscaling/v2/types.pb.h"
#include "keelson/api/batch/v1/types.pb.h"
#include "keelson/api/certificates/v1/types.pb.h"
#include "keelson/api/coordination/v1/types.pb.h"
#include "keelson/api/core/v1/claim.pb.h"
#include "keelson/api/core/v1/cluster.pb.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/connect.pb.h"
#include "keelson/api/core/v1/endpoints.pb.h"
#include "keelson/api/core/v1/event.pb.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/core/v1/persistent_volume.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/core/v1/quota.pb.h"
#include "keelson/api/core/v1/references.pb.h"
#include "keelson/api/core/v1/replication_controller.pb.h"
#include "keelson/api/core/v1/scheduling.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/api/discovery/v1/types.pb.h"
#include "keelson/api/events/v1/types.pb.h"
#include "keelson/api/flowcontrol/v1/types.pb.h"
#include "keelson/api/networking/v1/types.pb.h"
#include "keelson/api/node/v1/types.pb.h"
#include "keelson/api/policy/v1/types.pb.h"
#include "keelson/api/rbac/v1/types.pb.h"
#include "keelson/api/resource/v1/types.pb.h"
#include "keelson/api/scheduling/v1/types.pb.h"
#include "keelson/api/storage/v1/types.pb.h"

namespace keelson {

void AddBuiltinKinds(Scheme::Builder& builder) {
  // One type from each file. A file looked up by its name would be left out by the linker.
  const auto samples = {
      core::v1::PersistentVolumeClaim::descriptor(),
      core::v1::ComponentStatus::descriptor(),
      core::v1::ConfigMap::descriptor(),
      core::v1::PodLogOptions::descriptor(),
      core::v1::Endpoints::descriptor(),
      core::v1::Event::descriptor(),
      core::v1::Namespace::descriptor(),
      core::v1::Node::descriptor(),
      core::v1::PersistentVolume::descriptor(),
      core::v1::Pod::descriptor(),
      core::v1::LimitRange::descriptor(),
      core::v1::SerializedReference::descriptor(),
      core::v1::ReplicationController::descriptor(),
      core::v1::Binding::descriptor(),
      core::v1::Service::descriptor(),
      apps::v1::ControllerRevision::descriptor(),
      events::v1::Event::descriptor(),
      authentication::v1::SelfSubjectReview::descriptor(),
      authorization::v1::LocalSubjectAccessReview::descriptor(),
      autoscaling::v2::HorizontalPodAutoscaler::descriptor(),
      autoscaling::v1::HorizontalPodAutoscaler::descriptor(),
      batch::v1::CronJob::descriptor(),
      certificates::v1::CertificateSigningRequest::descriptor(),
      networking::v1::IPAddress::descriptor(),
      policy::v1::Eviction::descriptor(),
      rbac::v1::ClusterRole::descriptor(),
      storage::v1::CSIDriver::descriptor(),
      admissionregistration::v1::MutatingWebhookConfiguration::descriptor(),
      apiextensions::v1::ConversionReview::descriptor(),
      apiregistration::v1::APIService::descriptor(),
      scheduling::v1::PriorityClass::descriptor(),
      coordination::v1::Lease::descriptor(),
      node::v1::RuntimeClass::descriptor(),
      discovery::v1::EndpointSlice::descriptor(),
      resource::v1::DeviceClass::descriptor(),
      flowcontrol::v1::FlowSchema::descriptor(),
      admission::v1::AdmissionReview::descriptor(),
      apidiscovery::v2::APIGroupDiscovery::descriptor(),
  };
  for (const google::protobuf::Descriptor* sample : samples) builder.AddFile(*sample->file());
}

}  // namespace keelson
