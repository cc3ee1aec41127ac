// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <utility>

#include "keelson/controlplane/control_plane.h"
#include "support/rest_client.h"

namespace keelson::test {

// A ready control plane in this process, and its administrator's requests.
class Cluster : public RestClient {
 public:
  explicit Cluster(ControlPlaneOptions options = {})
      : Cluster(Ok(CreateControlPlane(std::move(options)))) {}

  RestClient As(const User& user) const { return RestClient(server_.Connect(user)); }
  Server& server() { return server_; }

 private:
  explicit Cluster(Server server) : RestClient(server.Connect()), server_(std::move(server)) {
    REQUIRE_OK(server_.WaitUntilReady(TestContext()));
  }

  Server server_;
};

}  // namespace keelson::test
