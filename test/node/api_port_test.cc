// SPDX-License-Identifier: Apache-2.0
//
// A node's API on a TLS port of loopback, and a server that dials it.
#include <mutex>
#include <thread>

#include "keelson/api/core/v1/node.pb.h"
#include "keelson/client/remote_pod.h"
#include "keelson/http/listener.h"
#include "keelson/http/socket_transport.h"
#include "node/toy_runtime.h"

namespace keelson::test {
namespace {

struct NodeKeys {
  http::Credentials ClientFor(const std::string& name, std::vector<std::string> groups = {}) const {
    return Ok(http::IssueClientCertificate(authority, {name, std::move(groups)}));
  }
  NodeClientOptions ServersOwn() const {
    return {ClientFor("server", {"system:masters"}), authority.certificate};
  }

  http::Credentials authority = Ok(http::MakeCertificateAuthority("nodes"));
  http::Credentials serving = Ok(http::IssueServerCertificate(authority, {"127.0.0.1"}));
};

// The pod "far" runs on the node "remote", whose agent knows the server only as a client.
struct RemoteNode : ToyCluster {
  RemoteNode(const NodeKeys& keys, const NodeClientOptions& server, bool allow_loopback = true)
      : ToyCluster([&](ControlPlaneOptions& plane) {
          plane.builtin.node_client = server;
          plane.builtin.allow_loopback_backends = allow_loopback;
        }),
        options{.name = "remote",
                .runtime =
                    std::make_shared<ToyRuntime>(node::SimulatedRuntimeOptions{.clock = clock()}),
                .api = node::NodeApiOptions{0, keys.serving, keys.authority.certificate}} {
    RunPod("far", "remote");
    port = Ok(Await<core::v1::Node>(
                  {"", "remote"},
                  [](const core::v1::Node& seen) { return !seen.status().addresses().empty(); }))
               .status()
               .daemon_endpoints()
               .kubelet_endpoint()
               .port();
  }

  RemotePod far() const { return {client(), {"default", "far"}}; }

  const node::NodeOptions options;
  std::jthread agent{[this](std::stop_token stop) {
    node::RunAgent(Context(std::move(stop)), client(), {.nodes = {options}}).IgnoreError();
  }};
  int port = 0;
};

TEST_CASE("a server and a node that trust each other carry logs, commands and ports") {
  const NodeKeys keys;
  RemoteNode cluster(keys, keys.ServersOwn());
  const Context ctx = cluster.context();
  CHECK(Ok(cluster.far().Logs(ctx, {.tail_lines = 3})) == "tail=3 since=-1\n");
  CHECK_THAT(MessageOf(cluster.far().Logs(ctx, {.previous = true})),
             Contains("previous terminated"));
  const std::string input(1 << 20, 'x');
  CHECK((Ok(cluster.far().Exec(ctx, {"cat"}, {.input = input})).out == input));
  PortStream port = Ok(cluster.far().ConnectToPort(ctx, 80));
  std::string echoed;
  REQUIRE_OK(port.Write(ctx, "x"));
  CHECK(Ok(port.Read(ctx, echoed)));
  CHECK(echoed == "x");

  const absl::Status taken = node::RunAgent(
      ctx, cluster.client(),
      {.nodes = {
           {.name = "second",
            .runtime = cluster.options.runtime,
            .api = node::NodeApiOptions{static_cast<std::uint16_t>(cluster.port), keys.serving}}}});
  CHECK_THAT(MessageOf(taken), Contains(R"(the API of node "second": )"));

  ExecSession session = Ok(cluster.far().StartExec(ctx, {"wait"}));
  cluster.agent = {};
  CHECK_FALSE(session.Wait(ctx).ok());
  CHECK_THAT(MessageOf(cluster.far().Logs(ctx)), Contains("error trying to reach service"));
}

TEST_CASE("a node serves no caller that it cannot name, or that may not have its proxy") {
  const NodeKeys keys;
  const RemoteNode cluster(keys, {});
  cluster.Apply(R"(
{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: nobody}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: remote},
 rules: [{apiGroups: [""], resources: [nodes/proxy], resourceNames: [remote], verbs: [get]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: remote},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: remote},
 subjects: [{kind: Group, name: readers}, {kind: ServiceAccount, name: reader, namespace: default}]})");
  const auto code = [&](std::optional<http::Credentials> certificate, const std::string& token,
                        http::Request request = {.target = "/containerLogs/default/far/db"}) {
    if (!token.empty()) request.headers.Add("Authorization", "Bearer " + token);
    const auto transport =
        Ok(http::MakeSocketTransport({.url = Cat("https://127.0.0.1:", cluster.port),
                                      .tls = {.authorities = keys.authority.certificate,
                                              .credentials = std::move(certificate)}}));
    return Ok(transport->Send(cluster.context(), std::move(request)))->status();
  };
  const http::Credentials reader = keys.ClientFor("ann", {"readers"});
  CHECK(code({}, "") == 401);
  CHECK(code({}, "", {.target = "/healthz"}) == 401);
  CHECK(code({}, "guess") == 401);
  CHECK(code(NodeKeys().ClientFor("root", {"system:masters"}), "") == 401);
  CHECK(code(keys.serving, "") == 401);
  CHECK(code(keys.ClientFor("bob"), "") == 403);
  CHECK(code({}, cluster.Token({"default", "nobody"})) == 403);
  CHECK(code(reader, "", {.method = "POST", .target = "/exec/default/far/db"}) == 403);
  CHECK(code({}, cluster.Token({"default", "reader"})) == 200);
  CHECK(code(reader, "") == 200);
  CHECK(code(reader, "", {.target = "/healthz"}) == 200);
  CHECK(code(reader, "", {.target = "/containerLogs/default/db-0/db"}) == 404);  // Another node's.
  CHECK(code(reader, "", {.target = "/exec/default/far/wrong-uid/db"}) == 404);
  CHECK(code(reader, "", {.target = "/containerLogs/default/../db"}) == 404);
  CHECK(code(reader, "", {.target = "/containerLogs/default/far/db?tailLines=-1"}) == 400);

  CHECK_THAT(MessageOf(cluster.far().Logs(cluster.context())),
             Contains(R"(node "remote" does not know this server's client certificate)"));
}

TEST_CASE("a server does not talk to a node that it cannot verify, or may not dial") {
  const NodeKeys keys;
  NodeClientOptions server = keys.ServersOwn();
  const bool wrong_authority = GENERATE(true, false);
  if (wrong_authority) server.authorities = NodeKeys().authority.certificate;
  const RemoteNode cluster(keys, server, /*allow_loopback=*/wrong_authority);
  CHECK_THAT(MessageOf(cluster.far().Exec(cluster.context(), {"exit", "0"})),
             Contains(wrong_authority ? "certificate" : "address not allowed"));
}

TEST_CASE("a node gets none of the user's headers, and its redirect is not followed") {
  struct Redirector final : http::Handler {
    http::Response Handle(const Context& /*ctx*/, http::Request request) override {
      const std::lock_guard lock(mutex);
      for (const auto& [name, value] : request.headers) Append(seen, name, ": ", value, "\n");
      Append(seen, request.target, "\n");
      return {.status = 302, .headers = {{"Location", "/elsewhere"}}};
    }
    std::mutex mutex;
    std::string seen;
  };
  const auto node = std::make_shared<Redirector>();
  const auto listener = Ok(http::Listener::Create(node, {.credentials = NodeKeys().serving}));
  ToyCluster cluster(
      [](ControlPlaneOptions& plane) { plane.builtin.allow_loopback_backends = true; });
  cluster.Create<core::v1::Node>(
      Cat("{metadata: {name: odd}, status: {addresses: [{type: InternalIP, address: 127.0.0.1}], "
          "daemonEndpoints: {kubeletEndpoint: {Port: ",
          listener.address().port, "}}}}"));
  cluster.Create<core::v1::Pod>(
      "{metadata: {name: p}, spec: {nodeName: odd, containers: [{name: c, image: i}]}}");
  const ServerEndpoint endpoint = cluster.Listen();
  const auto transport = Ok(http::MakeSocketTransport(
      {.url = endpoint.url, .tls = {.authorities = endpoint.certificate_authority}}));

  for (const char* subresource : {"log", "exec?command=a%20b&stdin=1"}) {
    const auto reply = Ok(transport->Send(
        cluster.context(), {.target = Cat("/api/v1/namespaces/default/pods/p/", subresource),
                            .headers = {{"Authorization", "Bearer " + endpoint.admin_token},
                                        {"Cookie", "secret"},
                                        {"Connection", "Upgrade"},
                                        {"Upgrade", "SPDY/3.1"},
                                        {"Sec-WebSocket-Protocol",
                                         "base64url.bearer.authorization.k8s.io.secret, v4"}}}));
    CHECK(reply->status() == 500);
    CHECK_THAT(Ok(reply->ReadAll(cluster.context())), Contains("a redirect is not followed"));
  }
  const std::lock_guard lock(node->mutex);
  CHECK_THAT(node->seen, Contains("/containerLogs/default/p/c\n"));
  CHECK_THAT(node->seen, Contains("/exec/default/p/c?command=a%20b&input=1\n"));
  CHECK_THAT(node->seen, Contains("Sec-WebSocket-Protocol: v4\n"));
  CHECK_THAT(node->seen,
             !Contains("secret") && !Contains(endpoint.admin_token) && !Contains("elsewhere"));
}

TEST_CASE("keys and address types that cannot work are refused at the start") {
  CHECK_THAT(
      MessageOf(node::ValidateAgentOptions({.nodes = {{.name = "n",
                                                       .runtime = std::make_shared<ToyRuntime>(),
                                                       .api = node::NodeApiOptions()}}})),
      Contains("its API needs a certificate and a key"));
  const auto refusal = [](NodeClientOptions options) {
    return MessageOf(CreateControlPlane({.builtin = {.node_client = std::move(options)}}));
  };
  CHECK_THAT(refusal({.credentials = http::Credentials{NodeKeys().serving.certificate}}),
             Contains("the client certificate for nodes"));
  CHECK_THAT(refusal({.authorities = "text"}), Contains("the authority for nodes"));
  CHECK_THAT(refusal({.address_types = {"Internal"}}), Contains(R"("Internal" is not one)"));
}

}  // namespace
}  // namespace keelson::test
