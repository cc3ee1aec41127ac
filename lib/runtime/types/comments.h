// SPDX-License-Identifier: Apache-2.0
//
// Generated code keeps a file's options and drops its comments, so these travel as options.
#pragma once

#include "google/protobuf/descriptor.pb.h"

namespace keelson::runtime {

// The number of the option, on a message or a field. No file declares it, so none has to be
// imported.
inline constexpr int kDescriptionOption = 71610;

// Copies the comment of each message and field into its options. `file` needs its source info.
void KeepComments(google::protobuf::FileDescriptorProto& file);

}  // namespace keelson::runtime
