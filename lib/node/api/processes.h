// SPDX-License-Identifier: Apache-2.0
//
// Exec and attach.
#pragma once

#include <string>
#include <vector>

#include "keelson/http/url.h"
#include "keelson/node/runtime.h"
#include "node/api/protocols.h"

namespace keelson::node {

struct ProcessRequest {
  // BadRequest: it opens no stream, or has no command to run.
  static absl::StatusOr<ProcessRequest> Parse(const http::Target& target, bool attaches);

  ProcessStreams::Opened opened;
  std::vector<std::string> command;  // Empty to attach.
  // What the process has. For one that is attached to, the caller has no say in it.
  bool terminal = false;
};

// Tells the caller how the process ended. An error is of the connection.
absl::Status ServeProcess(const Context& ctx, ContainerRuntime& runtime, const std::string& id,
                          const ProcessRequest& request, const StreamProtocol& protocol,
                          http::Duplex& caller);

}  // namespace keelson::node
