// SPDX-License-Identifier: Apache-2.0
#include "keelson/node/runtime.h"

namespace keelson::node {

absl::StatusOr<ProbeResult> ContainerRuntime::RunProbe(const Context& /*ctx*/,
                                                       const std::string& /*id*/,
                                                       const Probe& /*probe*/) {
  return absl::UnimplementedError("this node's runtime runs no probes");
}

absl::Status ContainerRuntime::ReadLog(const Context& /*ctx*/, const std::string& /*id*/,
                                       const LogQuery& /*query*/, const LogSink& /*sink*/) {
  return absl::UnimplementedError("this node's runtime keeps no logs");
}

absl::StatusOr<int> ContainerRuntime::Exec(const Context& /*ctx*/, const std::string& /*id*/,
                                           const std::vector<std::string>& /*command*/,
                                           ProcessStreams& /*streams*/) {
  return absl::UnimplementedError("this node's runtime runs no commands in a container");
}

absl::Status ContainerRuntime::Attach(const Context& /*ctx*/, const std::string& /*id*/,
                                      ProcessStreams& /*streams*/) {
  return absl::UnimplementedError("this node's runtime attaches to no container");
}

absl::Status ContainerRuntime::ForwardPort(const Context& /*ctx*/,
                                           const std::string& /*sandbox_id*/,
                                           std::uint16_t /*port*/, http::Duplex& /*caller*/) {
  return absl::UnimplementedError("this node's runtime forwards no ports");
}

}  // namespace keelson::node
