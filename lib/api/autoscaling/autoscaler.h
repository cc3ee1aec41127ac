// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/status.h"
#include "keelson/api/autoscaling/v1/types.pb.h"
#include "keelson/api/autoscaling/v2/types.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

void DefaultAutoscaler(autoscaling::v2::HorizontalPodAutoscaler& autoscaler);
// `old` is null for a creation.
void ValidateAutoscaler(const autoscaling::v2::HorizontalPodAutoscaler& autoscaler,
                        const autoscaling::v2::HorizontalPodAutoscaler* old, const Field& root);

// What v1 has no field for travels in annotations, which v2 never shows. One that is malformed is
// dropped.
absl::Status AutoscalerToV1(const autoscaling::v2::HorizontalPodAutoscaler& from,
                            autoscaling::v1::HorizontalPodAutoscaler& to);
absl::Status AutoscalerToV2(const autoscaling::v1::HorizontalPodAutoscaler& from,
                            autoscaling::v2::HorizontalPodAutoscaler& to);
void DropV1Annotations(ObjectMeta& metadata);

// A target for the average use of CPU, in percent of what the pods request.
autoscaling::v2::MetricSpec CpuMetric(std::int32_t percent);

}  // namespace keelson::rules
