// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <string>

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/node/volume.h"

namespace keelson::node {

// The tokens of one pod's service account, which are bound to the pod.
class PodTokens {
 public:
  // Asks for a new one after 80% of the last one's life, or after a day. While that fails, the last
  // one serves until it expires.
  absl::StatusOr<std::string> Get(const Context& ctx, const VolumeRequest& request,
                                  const core::v1::ServiceAccountTokenProjection& wanted);

 private:
  struct Token {
    std::string text;
    absl::Time renew = absl::InfinitePast();
    absl::Time expires = absl::InfinitePast();
  };

  std::map<std::string, Token> tokens_;  // By lifetime and audience.
};

}  // namespace keelson::node
