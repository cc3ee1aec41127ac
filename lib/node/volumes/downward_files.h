// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/node/volume.h"

namespace keelson::node {

// A line KEY="VALUE" for each, in order, with no "\n" after the last.
std::string FormatPairs(const google::protobuf::Map<std::string, std::string>& pairs);

// What that file of a downwardAPI volume holds.
absl::StatusOr<std::string> DownwardFile(const VolumeRequest& request,
                                         const core::v1::DownwardAPIVolumeFile& file);

}  // namespace keelson::node
