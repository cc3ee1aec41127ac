// SPDX-License-Identifier: Apache-2.0
#include "api/workloads.h"

#include "api/apps/apps.h"
#include "api/autoscaling/autoscaler.h"
#include "api/batch/batch.h"
#include "api/core/replication_controller.h"

namespace keelson::rules {

void AddWorkloadHooks(Scheme::Builder& builder) {
  using AutoscalerV1 = autoscaling::v1::HorizontalPodAutoscaler;
  using AutoscalerV2 = autoscaling::v2::HorizontalPodAutoscaler;
  builder.AddDefaults<core::v1::ReplicationController>(DefaultReplicationController)
      .AddDefaults<apps::v1::Deployment>(DefaultDeployment)
      .AddDefaults<apps::v1::ReplicaSet>(DefaultReplicaSet)
      .AddDefaults<apps::v1::StatefulSet>(DefaultStatefulSet)
      .AddDefaults<apps::v1::DaemonSet>(DefaultDaemonSet)
      .AddDefaults<batch::v1::Job>(DefaultJob)
      .AddDefaults<batch::v1::CronJob>(DefaultCronJob)
      .AddDefaults<AutoscalerV2>(DefaultAutoscaler)
      .AddConversion<AutoscalerV1, AutoscalerV2>(AutoscalerToV2)
      .AddConversion<AutoscalerV2, AutoscalerV1>(AutoscalerToV1);
}

}  // namespace keelson::rules
