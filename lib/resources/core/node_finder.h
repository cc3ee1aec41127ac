// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "keelson/api/core/v1/node.pb.h"
#include "keelson/rest/local_backends.h"
#include "keelson/rest/locator.h"
#include "resources/catalog.h"

namespace keelson::resources {

// An address is judged here already, so that a refusal comes before any redirect.
absl::StatusOr<rest::Location> JudgedLocation(bool tls, const std::string& host, int port,
                                              bool allow_loopback);

// InvalidArgument: the message names the option.
absl::Status CheckNodeClientOptions(const NodeClientOptions& options);

// Says where a node and its API are. Thread-safe.
//
// NotFound: there is no such Node. ServiceUnavailable: it cannot be reached from this server.
// BadRequest: its address is not allowed.
class NodeFinder {
 public:
  // Needs the nodes.
  explicit NodeFinder(const Catalog& catalog);

  // The node must be this server's own, or report a port.
  absl::StatusOr<rest::Location> FindApi(const Context& ctx, const std::string& name) const;

  // For the proxy. Port 0 is the API's, which is the usual one if the node reports none.
  absl::StatusOr<rest::Location> FindPort(const Context& ctx, const std::string& name, bool tls,
                                          std::uint16_t port) const;

 private:
  absl::StatusOr<std::shared_ptr<const Object>> Read(const Context& ctx,
                                                     const std::string& name) const;
  // With no handler unless this server runs the node.
  rest::Location OwnApi(const std::string& name) const;
  absl::StatusOr<rest::Location> At(const core::v1::Node& node, bool tls, std::uint16_t port) const;
  absl::StatusOr<rest::Location> ApiAt(const core::v1::Node& node, std::uint16_t port) const;

  const std::shared_ptr<Store> nodes_;
  const std::shared_ptr<const rest::LocalBackends> local_;
  const NodeClientOptions options_;
  const bool allow_loopback_;
};

}  // namespace keelson::resources
