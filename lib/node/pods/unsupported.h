// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

#include "keelson/node/runtime.h"
#include "keelson/node/volume.h"
#include "node/pods/phase.h"

namespace keelson::node {

// The paths of the fields, such as "spec.containers[0].lifecycle", that ask for something that
// this node would not do. A field is let through only if it is known to be honoured or harmless.
std::vector<std::string> UnsupportedFields(const PodSpec& spec, const RuntimeInfo& runtime,
                                           const VolumePlugins& volumes);

}  // namespace keelson::node
