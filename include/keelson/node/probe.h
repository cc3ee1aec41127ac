// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <optional>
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

// What a simulated container's probes would answer. The agent works out from this what each try
// would have found, and so makes none.
struct ProbeForecasts {
  struct Answer {
    bool passes = true;
    absl::Time until = absl::InfiniteFuture();  // Or until the runtime's listener is called.
  };

  const Answer& of(Probe::Purpose purpose) const {
    if (purpose == Probe::Purpose::kStartup) return startup;
    return purpose == Probe::Purpose::kReadiness ? readiness : liveness;
  }

  Answer startup;
  Answer readiness;
  Answer liveness;
  std::optional<Answer> ready;  // Whether it is ready, whatever its readiness probe finds.
};

}  // namespace keelson::node
