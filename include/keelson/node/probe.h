// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"

namespace keelson::node {

// One try of a container's probe, with its named port and its host filled in.
struct Probe {
  enum class Purpose { kStartup, kReadiness, kLiveness };
  enum class Method { kExec, kHttp, kHttps, kTcp, kGrpc };

  Purpose purpose = Purpose::kReadiness;
  Method method = Method::kExec;
  absl::Duration timeout = absl::Seconds(1);
  std::vector<std::string> command;  // For kExec; the others have a host and a port.
  std::string host;
  std::uint16_t port = 0;
  std::string path;  // For kGrpc, the service.
  std::vector<std::pair<std::string, std::string>> headers;
};

struct ProbeResult {
  bool passed = false;
  std::string output;  // Why not, for the pod's events.
};

}  // namespace keelson::node
