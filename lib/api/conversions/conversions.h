// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include "keelson/api/autoscaling/v2/types.pb.h"
#include "keelson/runtime/scheme.h"

namespace keelson::api {

// An event is stored as core/v1, and seen also as events.k8s.io/v1.
void AddEventConversions(Scheme::Builder& builder);

// An autoscaler is stored as v2. What v1 has no field for travels in annotations, which v2 never
// shows. One that is malformed is dropped.
void AddAutoscalerConversions(Scheme::Builder& builder);
void DropV1Annotations(ObjectMeta& metadata);
// What is converted to v2 gets these too.
void DefaultAutoscaler(autoscaling::v2::HorizontalPodAutoscaler& autoscaler);

// A target for the average use of CPU, in percent of what the pods request.
autoscaling::v2::MetricSpec CpuMetric(std::int32_t percent);

}  // namespace keelson::api
