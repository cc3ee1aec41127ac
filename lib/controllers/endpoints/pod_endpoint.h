// SPDX-License-Identifier: Apache-2.0
//
// What a pod contributes to a Service.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/core/v1/service.pb.h"

namespace keelson::controllers {

// Null when it has none.
const core::v1::PodCondition* ReadyCondition(const core::v1::Pod& pod);
bool IsPodReady(const core::v1::Pod& pod);

// Its address of the family "IPv4" or "IPv6". Nothing if it has none, or has finished.
std::optional<std::string> ServingAddress(const core::v1::Pod& pod, std::string_view family);

// Nothing if the target is a name that the pod has no port for, with that protocol.
std::optional<int> TargetPortOn(const core::v1::Pod& pod, const core::v1::ServicePort& port);

// Whether a change is one that endpoints could show. Null stands for no pod.
bool EndpointMayDiffer(const core::v1::Pod* before, const core::v1::Pod* after);

}  // namespace keelson::controllers
