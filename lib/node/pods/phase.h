// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include "keelson/api/core/v1/pod.pb.h"

namespace keelson::node {

using core::v1::Container;
using core::v1::ContainerStatus;
using core::v1::Pod;
using core::v1::PodSpec;
using core::v1::PodStatus;

// An empty status if it has none.
const ContainerStatus& StatusOf(const PodStatus& status, std::string_view container);

// From the containers' statuses. `ending`: no container will be started again.
const char* PodPhase(const PodSpec& spec, const PodStatus& status, bool ending);

}  // namespace keelson::node
