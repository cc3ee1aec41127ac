// SPDX-License-Identifier: Apache-2.0
#include <utility>

#include "keelson/base/status_macros.h"
#include "keelson/client/client.h"
#include "keelson/client/config.h"

namespace keelson {

absl::StatusOr<Client> Client::FromEnvironment(ClientOptions options) {
  KEELSON_ASSIGN_OR_RETURN(ClientConfig config, FindClientConfig());
  config.clock = options.clock;
  options.default_namespace = config.default_namespace;
  KEELSON_ASSIGN_OR_RETURN(std::shared_ptr<http::Transport> transport, Connect(config));
  return Client(std::move(transport), std::move(options));
}

}  // namespace keelson
