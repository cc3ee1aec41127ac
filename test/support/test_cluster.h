// SPDX-License-Identifier: Apache-2.0
//
// One test case, run against three clusters:
//
//   TEST_CASE("a created object can be read") {
//     FOR_EACH_CLUSTER(cluster);
//     const Api<ConfigMap> maps(cluster.client(), cluster.namespace_name());
//
// The real one is shared and outlives the test: stay in the namespace, and put `namespace_name()`
// in the name of anything that is cluster-scoped.
#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/client/api.h"
#include "keelson/client/config.h"
#include "keelson/controlplane/control_plane.h"
#include "keelson/http/url.h"
#include "support/check.h"

namespace keelson::test {

class TestCluster {
 public:
  enum class Via { kInProcess, kSocket, kReal };

  // Null unless the environment names a real cluster.
  static const char* RealKubeconfig() { return std::getenv("KEELSON_TEST_KUBECONFIG"); }

  explicit TestCluster(Via via) : transport_(Reach(via)), client_(transport_) {
    core::v1::Namespace own;
    own.mutable_metadata()->set_generate_name("keelson-test-");
    namespace_ = Ok(Api<core::v1::Namespace>(client_).Create(TestContext(), own)).metadata().name();
  }
  TestCluster(const TestCluster&) = delete;
  TestCluster& operator=(const TestCluster&) = delete;
  ~TestCluster() {
    if (server_) return;
    Api<core::v1::Namespace>(client_).Delete(TestContext(), namespace_).IgnoreError();
  }

  // An administrator's. Make a Client with other options from the transport.
  const Client& client() const { return client_; }
  const std::shared_ptr<http::Transport>& transport() const { return transport_; }
  // New, and this test's alone.
  const std::string& namespace_name() const { return namespace_; }

 private:
  static bool IsOnLoopback(const http::SocketTransportOptions& server) {
    std::string_view authority = server.url;
    if (!authority.starts_with("https://") || !server.proxy_url.empty()) return false;
    authority.remove_prefix(std::string_view("https://").size());
    const auto address = http::HostPort::Parse(authority.substr(0, authority.find('/')));
    return address.ok() &&
           (address->host == "127.0.0.1" || address->host == "::1" || address->host == "localhost");
  }

  std::shared_ptr<http::Transport> Reach(Via via) {
    if (via == Via::kReal) {
      const ClientConfig config = Ok(LoadKubeconfig(RealKubeconfig()));
      REQUIRE(IsOnLoopback(config.server));
      return Ok(Connect(config));
    }
    Server& server = server_.emplace(Ok(CreateControlPlane()));
    REQUIRE_OK(server.WaitUntilReady(TestContext()));
    if (via == Via::kInProcess) return server.Connect();
    const ServerEndpoint endpoint = Ok(server.Listen(TestContext()));
    return Ok(Connect(ClientConfig{
        .server = {.url = endpoint.url, .tls = {.authorities = endpoint.certificate_authority}},
        .token = endpoint.admin_token}));
  }

  std::optional<Server> server_;
  std::shared_ptr<http::Transport> transport_;
  Client client_;
  std::string namespace_;
};

}  // namespace keelson::test

// Declares a TestCluster, and has the test case run once for each way to one.
#define FOR_EACH_CLUSTER(name)                                                               \
  using ClusterVia = ::keelson::test::TestCluster::Via;                                      \
  const ClusterVia cluster_via =                                                             \
      GENERATE(ClusterVia::kInProcess, ClusterVia::kSocket, ClusterVia::kReal);              \
  CAPTURE(cluster_via);                                                                      \
  if (cluster_via == ClusterVia::kReal && !::keelson::test::TestCluster::RealKubeconfig()) { \
    SKIP_TEST("KEELSON_TEST_KUBECONFIG names no real cluster");                              \
  }                                                                                          \
  const ::keelson::test::TestCluster name(cluster_via)
