// SPDX-License-Identifier: Apache-2.0
//
// The labels that Kubernetes' controllers of Services write and read.
#pragma once

#include "controllers/common/entries.h"

namespace keelson::controllers {

inline constexpr char kEndpointsManagerLabel[] = "endpoints.kubernetes.io/managed-by";
inline constexpr char kEndpointsManager[] = "endpoint-controller";
inline constexpr char kSliceManagerLabel[] = "endpointslice.kubernetes.io/managed-by";
inline constexpr char kSliceManager[] = "endpointslice-controller.k8s.io";
inline constexpr char kServiceNameLabel[] = "kubernetes.io/service-name";
inline constexpr char kHeadlessLabel[] = "service.kubernetes.io/headless";
inline constexpr char kZoneLabel[] = "topology.kubernetes.io/zone";

inline bool IsManagedEndpoints(const ObjectMeta& metadata) {
  return LabelOf(metadata, kEndpointsManagerLabel) == kEndpointsManager;
}

}  // namespace keelson::controllers
