// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <random>
#include <stop_token>
#include <thread>

#include "http/handlers.h"
#include "http/sockets.h"
#include "keelson/client/remote_pod.h"
#include "keelson/http/base_url.h"
#include "keelson/node/api.h"
#include "keelson/runtime/from_yaml.h"
#include "node/toy_runtime.h"
#include "support/test_cluster.h"

namespace keelson::test {
namespace {

// Takes v5 out of each offer, which is then as an older server would read it.
class OffersOnlyV4 final : public http::Transport {
 public:
  explicit OffersOnlyV4(std::shared_ptr<http::Transport> next) : next_(std::move(next)) {}

  absl::StatusOr<std::unique_ptr<http::Reply>> Send(const Context& ctx,
                                                    http::Request request) override {
    request.headers.Set("Sec-WebSocket-Protocol", "v4.channel.k8s.io");
    return next_->Send(ctx, std::move(request));
  }

 private:
  std::shared_ptr<http::Transport> next_;
};

// A pod on a ToyRuntime, which is reached through keelson's server, in process or over TLS, or
// through a real one.
class PodOnNode {
 public:
  explicit PodOnNode(TestCluster::Via via) {
    if (via == TestCluster::Via::kReal) {
      transport_ = RegisterWithRealServer();
      return;
    }
    const auto find_api = [this](ControlPlaneOptions& plane) {
      plane.server.middleware = [this](std::shared_ptr<http::Handler> api) {
        transport_ = ConnectAs(api, {.name = "admin", .groups = {"system:masters"}});
        return api;
      };
    };
    toys_.emplace(find_api);
    if (via == TestCluster::Via::kInProcess) return;
    const ServerEndpoint endpoint = toys_->Listen();
    transport_ = Ok(Connect(ClientConfig{
        .server = {.url = endpoint.url, .tls = {.authorities = endpoint.certificate_authority}},
        .token = endpoint.admin_token}));
  }
  PodOnNode(const PodOnNode&) = delete;

  ~PodOnNode() {
    if (!cluster_) return;
    RequestBuilder request(cluster_->client(), "DELETE");
    request.Resource("nodes").Name(key_.namespace_).Do(TestContext()).status().IgnoreError();
  }

  RemotePod pod(ClientOptions options = {}) const {
    return {Client(transport_, std::move(options)), key_};
  }
  RemotePod pod_over_v4() const {
    return {Client(std::make_shared<OffersOnlyV4>(transport_)), key_};
  }

 private:
  // The test does an agent's work, and vouches for the server, which may have no client
  // certificate.
  std::shared_ptr<http::Transport> RegisterWithRealServer() {
    const Context ctx = TestContext();
    const TestCluster& cluster = cluster_.emplace(TestCluster::Via::kReal);
    const std::string& own = key_.namespace_ = cluster.namespace_name();
    const auto runtime = std::make_shared<ToyRuntime>();
    const auto api = std::make_shared<node::NodeApi>(cluster.client(), own, runtime);
    const auto vouch = [api](const Context& serving, http::Request request) {
      request.caller = std::make_shared<User>(User{.name = "server", .groups = {"system:masters"}});
      return api->Handle(serving, std::move(request));
    };
    listener_.emplace(Ok(http::Listener::Create(HandlerOf(vouch), TlsListenerOptions())));
    RequestBuilder request(cluster.client(), "POST");
    request.Resource("nodes").Body(
        Cat("metadata: {name: ", own,
            "}\nstatus:\n  addresses: [{type: InternalIP, address: 127.0.0.1}]\n",
            "  daemonEndpoints: {kubeletEndpoint: {Port: ", listener_->address().port, "}}"),
        "application/yaml");
    REQUIRE_OK(request.Do(ctx));

    const Api<core::v1::Pod> pods(cluster.client(), own);
    core::v1::Pod db = Ok(pods.Create(
        ctx, Ok(FromYaml<core::v1::Pod>(Cat("{metadata: {name: db-0}, spec: {nodeName: ", own,
                                            ", containers: [{name: db, image: i}]}}")))));
    core::v1::ContainerStatus& status = *db.mutable_status()->add_container_statuses();
    status.set_name("db");
    status.mutable_state()->mutable_running();
    status.set_container_id("simulated://" + StartContainer(*runtime, db.metadata().uid()));
    REQUIRE_OK(pods.UpdateStatus(ctx, db));
    return cluster.transport();
  }

  std::string StartContainer(ToyRuntime& runtime, const std::string& uid) const {
    const Context ctx = TestContext();
    const node::SandboxConfig sandbox{.pod = {key_.namespace_, key_.name, uid}};
    REQUIRE_OK(runtime.PullImage(ctx, "i"));
    std::string id = Ok(runtime.CreateContainer(
        ctx, Ok(runtime.RunSandbox(ctx, sandbox)), sandbox,
        {.name = "db", .image = "i", .image_id = Ok(runtime.FindImage(ctx, "i")).id}));
    REQUIRE_OK(runtime.StartContainer(ctx, id));
    return id;
  }

  std::shared_ptr<http::Transport> transport_;
  std::optional<ToyCluster> toys_;
  std::optional<TestCluster> cluster_;
  std::optional<http::Listener> listener_;
  ObjectKey key_{"default", "db-0"};
};

#define FOR_EACH_WAY_TO_A_NODE(name)                                   \
  using Via = TestCluster::Via;                                        \
  const Via via = GENERATE(Via::kInProcess, Via::kSocket, Via::kReal); \
  CAPTURE(via);                                                        \
  if (via == Via::kReal && TestCluster::RealKubeconfig() == nullptr) { \
    SKIP_TEST("KEELSON_TEST_KUBECONFIG names no real cluster");        \
  }                                                                    \
  const PodOnNode name(via)

std::string RandomBytes(std::size_t size) {
  std::mt19937 random(16);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

std::string ReadExactly(PortStream& stream, std::size_t size) {
  std::string bytes;
  while (bytes.size() < size) REQUIRE(Ok(stream.Read(TestContext(), bytes)));
  return bytes;
}

std::string OutputThrough(ExecSession& session, std::string_view end) {
  std::string text;
  while (text.find(end) == std::string::npos) text += Ok(session.Read(TestContext())).value().bytes;
  return text;
}

TEST_CASE("a log is read with every option, whole or as it comes") {
  FOR_EACH_WAY_TO_A_NODE(node);
  const Context ctx = TestContext();
  const RemotePod pod = node.pod();
  CHECK(Ok(pod.Logs(ctx)) == "tail=-1 since=-1\n");
  CHECK(Ok(pod.Logs(ctx, {.container = "db", .tail_lines = 0, .timestamps = true})) ==
        "1970-01-01T00:00:01.500000000Z tail=0 since=-1\n");
  CHECK(Ok(pod.Logs(ctx, {.limit_bytes = 9})) == "tail=-1 s");
  CHECK_FALSE(Ok(pod.Logs(ctx, {.since = absl::Milliseconds(1500)})).ends_with("since=-1\n"));
  CHECK(MessageOf(pod.Logs(ctx, {.previous = true})) ==
        R"(error: previous terminated container "db" in pod "db-0" not found)");

  LogStream log = Ok(pod.FollowLogs(ctx, {.since_time = absl::FromUnixSeconds(86400)}));
  CHECK(Ok(log.NextLine(ctx)).value() == "tail=-1 since=86400");
  CHECK_FALSE(Ok(log.NextLine(ctx)).has_value());
  LogStream endless = Ok(pod.FollowLogs(ctx));
  CHECK(Ok(endless.NextLine(ctx)).value() == "tail=-1 since=-1");
  CHECK(
      absl::IsDeadlineExceeded(endless.NextLine(ctx.WithTimeout(absl::Milliseconds(1))).status()));

  CHECK(IsBadRequest(pod.Logs(ctx, {.container = "absent"}).status()));
  CHECK(IsBadRequest(pod.Exec(ctx, {"cat"}, {.container = "absent"}).status()));
}

TEST_CASE("a command gives its output, its errors and its exit code") {
  FOR_EACH_WAY_TO_A_NODE(node);
  const Context ctx = TestContext();
  for (const RemotePod& pod : {node.pod(), node.pod_over_v4()}) {
    const ExecResult result = Ok(pod.Exec(ctx, {"exit", "3", "a b", "", "&=%+\n"}));
    CHECK(result.exit_code == 3);
    CHECK(result.out == "<a b><><&=%+\n>");
    CHECK(result.err == "warned");
    CHECK(Ok(pod.Exec(ctx, {"exit", "0"})).exit_code == 0);
    CHECK_THAT(MessageOf(pod.Exec(ctx, {"absent"})), Contains("executable file not found"));
    CHECK(absl::IsInvalidArgument(pod.Exec(ctx, {}).status()));
  }
}

TEST_CASE("a command gets input that is larger than every buffer on its way") {
  FOR_EACH_WAY_TO_A_NODE(node);
  const Context ctx = TestContext();
  const std::string input = RandomBytes(12 << 20);
  CHECK((Ok(node.pod().Exec(ctx, {"cat"}, {.input = input})).out == input));
  const absl::Status refused =
      node.pod({.max_response_bytes = 1 << 20}).Exec(ctx, {"cat"}, {.input = input}).status();
  CHECK(absl::IsResourceExhausted(refused));
  CHECK_THAT(MessageOf(refused), Contains("output is longer than the limit"));
}

TEST_CASE("a command may exit before it has read its input") {
  FOR_EACH_WAY_TO_A_NODE(node);
  const std::string input = RandomBytes(1 << 20);
  const ExecResult result = Ok(node.pod().Exec(TestContext(), {"head"}, {.input = input}));
  CHECK_FALSE(result.out.empty());
  CHECK(input.starts_with(result.out));
}

TEST_CASE("a session has a terminal that is resized, and outlasts a Context that ends") {
  FOR_EACH_WAY_TO_A_NODE(node);
  const Context ctx = TestContext();
  const SessionOptions options{.input = true, .terminal = TerminalSize{100, 30}};
  const bool attaches = GENERATE(false, true);
  ExecSession session =
      Ok(attaches ? node.pod().Attach(ctx, options) : node.pod().StartExec(ctx, {"cat"}, options));
  CHECK_THAT(OutputThrough(session, ";"), Contains("100x30;"));
  REQUIRE_OK(session.Resize(ctx, {.columns = 7, .rows = 9}));
  CHECK_THAT(OutputThrough(session, ";"), Contains("7x9;"));

  std::stop_source stop;
  const std::jthread stopper([&stop] { stop.request_stop(); });
  CHECK(absl::IsCancelled(session.Wait(ctx.WithStop(stop.get_token())).status()));
  CHECK(absl::IsDeadlineExceeded(session.Wait(ctx.WithTimeout(absl::Milliseconds(1))).status()));

  REQUIRE_OK(session.Write(ctx, "typed"));
  REQUIRE_OK(session.CloseInput(ctx));
  CHECK(absl::IsFailedPrecondition(session.Write(ctx, "late")));
  CHECK(Ok(session.Wait(ctx)).out.ends_with("typed"));
  CHECK_FALSE(Ok(session.Read(ctx)).has_value());
}

TEST_CASE("over v4 a session has input, but cannot close it") {
  FOR_EACH_WAY_TO_A_NODE(node);
  const Context ctx = TestContext();
  ExecSession session = Ok(node.pod_over_v4().StartExec(ctx, {"head"}, {.input = true}));
  CHECK(absl::IsUnimplemented(session.CloseInput(ctx)));
  CHECK(absl::IsFailedPrecondition(session.Resize(ctx, {})));
  REQUIRE_OK(session.Write(ctx, "line"));
  CHECK(Ok(session.Wait(ctx)).out == "line");
  CHECK_THAT(MessageOf(node.pod_over_v4().Exec(ctx, {"cat"}, {.input = "x"})),
             Contains("v5.channel.k8s.io"));
}

TEST_CASE("a stream to a port carries bytes both ways, or says why it cannot") {
  FOR_EACH_WAY_TO_A_NODE(node);
  const Context ctx = TestContext();
  PortStream stream = Ok(node.pod().ConnectToPort(ctx, 80));
  const std::string sent = RandomBytes(1 << 20);
  absl::Status written;
  std::jthread writer([&] { written = stream.Write(ctx, sent); });
  CHECK((ReadExactly(stream, sent.size()) == sent));
  writer.join();
  CHECK_OK(written);
  REQUIRE_OK(stream.Write(ctx, "bye"));
  std::string rest;
  CHECK_FALSE(Ok(stream.Read(ctx, rest)));
  CHECK(absl::IsUnavailable(stream.Write(ctx, "late")));

  const std::string refusal = MessageOf(Ok(node.pod().ConnectToPort(ctx, 81)).Read(ctx, rest));
  CHECK(refusal.starts_with("error: the node cannot forward port 81: "));
  CHECK_THAT(refusal, Contains("connection refused"));
}

TEST_CASE("a local port leads each of its clients to the pod") {
  FOR_EACH_WAY_TO_A_NODE(node);
  const RemotePod pod = node.pod({.logger = Logger()});
  std::optional<PortForwarder> forwarder =
      Ok(pod.ForwardPort(80, {.max_connections = 2, .linger = absl::InfiniteDuration()}));
  const http::HostPort address = forwarder->address();
  CHECK(address.host == "127.0.0.1");
  CHECK(absl::IsUnavailable(pod.ForwardPort(80, {.local_port = address.port}).status()));
  RawSocket first(address.port);
  RawSocket second(address.port);
  first.Write("one");
  second.Write("two");
  second.HalfClose();
  CHECK(second.Read(3) == "two");
  CHECK(first.Read(3) == "one");
  CHECK_OK(forwarder->last_error());

  RawSocket surplus;
  if (surplus.Connect(address.port)) CHECK(surplus.ReadToEnd().empty());
  first.Write("bye");
  CHECK(first.ReadToEnd().empty());
  CHECK(absl::IsResourceExhausted(forwarder->last_error()));
  forwarder.reset();
  CHECK(second.ReadToEnd().empty());
}

TEST_CASE("a forwarded connection ends when the pod refuses it, or its client has left") {
  const PodOnNode node(TestCluster::Via::kInProcess);
  const RemotePod pod = node.pod({.logger = Logger()});
  const bool refused = GENERATE(false, true);
  const PortForwarder forwarder =
      Ok(pod.ForwardPort(refused ? 81 : 80, {.linger = absl::ZeroDuration()}));
  RawSocket client;
  if (client.Connect(forwarder.address().port)) {
    if (!refused) client.HalfClose();
    CHECK(client.ReadToEnd().empty());
  }
  CHECK_THAT(MessageOf(forwarder.last_error()), Contains(refused ? "connection refused" : "OK"));
}

TEST_CASE("an exec goes through the kubeconfig's proxy and TLS, with its token") {
  ToyCluster cluster;
  const ServerEndpoint endpoint = cluster.Listen();
  const std::uint16_t port = Ok(http::BaseUrl::Parse(endpoint.url, "the URL")).address.port;
  std::atomic<bool> proxied = false;
  const RawServer proxy({[&](RawSocket& peer) {
    proxied = peer.ReadHead().starts_with("CONNECT 127.0.0.1:");
    RawSocket server(port);
    peer.Write("HTTP/1.1 200 OK\r\n\r\n");
    peer.Relay(server);
  }});
  const Client client(Ok(Connect({.server = {.url = endpoint.url,
                                             .tls = {.authorities = endpoint.certificate_authority},
                                             .proxy_url = proxy.url()},
                                  .token = endpoint.admin_token})));
  CHECK(
      Ok(RemotePod(client, {"default", "db-0"}).Exec(TestContext(), {"cat"}, {.input = "x"})).out ==
      "x");
  CHECK(proxied);
}

absl::StatusOr<std::string> UsePod(const Context& ctx, const Client& client) {
  const RemotePod pod(client, {"default", "db-0"});

  KEELSON_ASSIGN_OR_RETURN(LogStream log, pod.FollowLogs(ctx, {.tail_lines = 10}));
  KEELSON_ASSIGN_OR_RETURN(const std::optional<std::string> line, log.NextLine(ctx));

  KEELSON_ASSIGN_OR_RETURN(const ExecResult copied, pod.Exec(ctx, {"cat"}, {.input = "SELECT 1"}));
  if (copied.exit_code != 0) return absl::InternalError(copied.err);

  KEELSON_ASSIGN_OR_RETURN(const PortForwarder forwarder, pod.ForwardPort(5432));
  const std::uint16_t local_port = forwarder.address().port;
  return line.value_or("") + (local_port == 0 ? "" : " ") + copied.out;
}

TEST_CASE("client.md: a pod's log, a command and a port") {
  const ToyCluster cluster;
  CHECK(Ok(UsePod(TestContext(), cluster.client())) == "tail=10 since=-1 SELECT 1");
}

}  // namespace
}  // namespace keelson::test
