// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "node/volumes/payload.h"
#include "node/volumes/pod_tokens.h"

namespace keelson::node {

// The files of a configMap, secret, downwardAPI or projected volume, from the server as it is now.
// Of two with one path, the later counts. No error shows any contents.
//
// NotFound: a ConfigMap, Secret or key is missing, and not optional.
// InvalidArgument: a key or a path would lead out of the volume.
// Unimplemented: a projected source of another type.
absl::StatusOr<Payload> Project(const Context& ctx, const VolumeRequest& request,
                                PodTokens& tokens);

}  // namespace keelson::node
