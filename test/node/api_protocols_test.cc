// SPDX-License-Identifier: Apache-2.0
//
// The protocols of a node's API that keelson's own client does not speak.
#include <thread>

#include "absl/strings/escaping.h"
#include "keelson/client/request.h"
#include "keelson/http/multiplexer.h"
#include "keelson/http/socket_transport.h"
#include "keelson/http/websocket_client.h"
#include "node/toy_runtime.h"

namespace keelson::test {
namespace {

absl::StatusOr<std::unique_ptr<http::Reply>> AskToUpgrade(const ToyCluster& cluster,
                                                          const char* method,
                                                          const std::string& below_pod,
                                                          const http::Headers& headers) {
  const http::Target target =
      Ok(http::Target::Parse("/api/v1/namespaces/default/pods/db-0/" + below_pod));
  RequestBuilder request(cluster.client(), method);
  request.AbsPath(target.path);
  for (const auto& [name, value] : target.query) request.Param(name, value);
  for (const auto& [name, value] : headers) request.Header(name, value);
  return request.Open(cluster.context());
}

http::Headers SpdyOffer(const std::string& protocols) {
  return {
      {"Connection", "Upgrade"}, {"Upgrade", "SPDY/3.1"}, {"X-Stream-Protocol-Version", protocols}};
}

struct SpdyCaller {
  SpdyCaller(const ToyCluster& cluster, const std::string& below_pod, const std::string& protocols)
      : reply(Ok(AskToUpgrade(cluster, "POST", below_pod, SpdyOffer(protocols)))) {}

  std::unique_ptr<http::Lane> Open(const char* type, http::Headers headers = {}) const {
    headers.Add("streamType", type);
    return Ok(lanes->Open(ctx, headers));
  }

  std::string ReadAll(http::Lane& lane) const {
    std::string all;
    while (Ok(lane.Read(ctx, all))) continue;
    return all;
  }

  const Context ctx = TestContext();
  std::unique_ptr<http::Reply> reply;
  std::unique_ptr<http::Duplex> connection = reply->TakeDuplex();
  std::unique_ptr<http::Multiplexer> lanes =
      http::Multiplexer::Create(*connection, http::Framing::kSpdyClient);
  std::jthread reader{
      [this](std::stop_token stop) { lanes->Run(ctx.WithStop(std::move(stop))).IgnoreError(); }};
};

std::unique_ptr<http::WebSocketClient> OpenWebSocket(const ToyCluster& cluster,
                                                     const std::string& below_pod,
                                                     std::string_view protocols) {
  const http::Headers offer = http::WebSocketClient::Offer(protocols);
  return Ok(http::WebSocketClient::Open(offer, *Ok(AskToUpgrade(cluster, "GET", below_pod, offer)),
                                        1 << 20));
}

std::vector<std::string> AllMessages(http::WebSocketClient& socket) {
  std::vector<std::string> all;
  while (std::optional<std::string> message = Ok(socket.Receive(TestContext())))
    all.push_back(*message);
  return all;
}

TEST_CASE("over SPDY a command gets its input to the end, and its outcome is a Status") {
  const ToyCluster cluster;
  const SpdyCaller caller(cluster, "exec?command=cat&stdin=1&stdout=1",
                          "v5.channel.k8s.io, v4.channel.k8s.io, channel.k8s.io");
  CHECK(caller.reply->headers().Get("X-Stream-Protocol-Version") == "v4.channel.k8s.io");
  const auto outcome = caller.Open("error");
  const auto unknown = caller.Open("unknown");
  const auto input = caller.Open("stdin");
  const auto output = caller.Open("stdout");
  REQUIRE_OK(input->Write(caller.ctx, "typed"));
  input->Finish();
  REQUIRE_OK(input->Flush(caller.ctx));
  CHECK(caller.ReadAll(*output) == "typed");
  CHECK(caller.ReadAll(*outcome) == R"({"metadata":{},"status":"Success"})");
  CHECK(caller.ReadAll(*unknown).empty());
}

TEST_CASE("before version 4 only a failure is reported, as text") {
  const ToyCluster cluster;
  const std::string code = GENERATE("0", "3");
  const SpdyCaller caller(cluster, "exec?command=exit&stderr=1&command=" + code,
                          "v2.channel.k8s.io");
  const auto outcome = caller.Open("error");
  const auto errors = caller.Open("stderr");
  CHECK(caller.ReadAll(*errors) == "warned");
  CHECK(caller.ReadAll(*outcome) ==
        (code == "0" ? "" : "command terminated with non-zero exit code: exit status 3"));
}

TEST_CASE("one SPDY connection carries many to a pod's ports, each of which ends by itself") {
  const ToyCluster cluster;
  const SpdyCaller caller(cluster, "portforward", "portforward.k8s.io");
  std::vector<std::unique_ptr<http::Lane>> errors;
  std::vector<std::unique_ptr<http::Lane>> data;
  const char* const ports[] = {"80", "81", "0", "80"};
  for (int i = 0; i < 4; ++i)
    errors.push_back(caller.Open("error", {{"port", ports[i]}, {"requestID", Cat(i)}}));
  for (int i = 0; i < 4; ++i)
    data.push_back(caller.Open("data", {{"port", ports[i]}, {"requestID", Cat(i)}}));

  CHECK_THAT(caller.ReadAll(*errors[1]), Contains("connection refused"));
  CHECK(caller.ReadAll(*errors[2]) == R"(the port "0" is not a number from 1 to 65535)");
  for (const int i : {3, 0}) {
    data[i]->Queue(Cat("to ", i));
    data[i]->Finish();
    REQUIRE_OK(data[i]->Flush(caller.ctx));
    CHECK(caller.ReadAll(*data[i]) == Cat("to ", i));
    CHECK(caller.ReadAll(*errors[i]).empty());
  }
}

TEST_CASE("a WebSocket may speak any of the channel protocols, or name none") {
  using Messages = std::vector<std::string>;
  const ToyCluster cluster;
  const std::string exit = "exec?command=exit&command=0&command=a&stdout=true&stderr=True";
  const std::string success = R"({"metadata":{},"status":"Success"})";
  CHECK(AllMessages(*OpenWebSocket(cluster, exit, "")) == Messages{"\1", "\1<a>", "\2warned"});
  CHECK(AllMessages(*OpenWebSocket(cluster, exit, "channel.k8s.io, v4.channel.k8s.io")) ==
        Messages{"\1", "\1<a>", "\2warned", "\3" + success});

  const auto socket =
      OpenWebSocket(cluster, "exec?command=head&stdin=1&stdout=1", "v4.base64.channel.k8s.io");
  REQUIRE_OK(socket->Send(cluster.context(), "0aGk="));
  CHECK(AllMessages(*socket) == Messages{"1", "1aGk=", "3" + absl::Base64Escape(success)});
}

TEST_CASE("a log is also to be had as the messages of a WebSocket") {
  ToyCluster cluster;
  const ServerEndpoint endpoint = cluster.Listen();
  const auto transport = Ok(http::MakeSocketTransport(
      {.url = endpoint.url, .tls = {.authorities = endpoint.certificate_authority}}));
  http::Headers offer = http::WebSocketClient::Offer("binary.k8s.io");
  offer.Add("Authorization", "Bearer " + endpoint.admin_token);
  const auto reply = Ok(transport->Send(
      cluster.context(),
      {.target = "/api/v1/namespaces/default/pods/db-0/log?limitBytes=4", .headers = offer}));
  CHECK(AllMessages(*Ok(http::WebSocketClient::Open(offer, *reply, 1 << 20))) ==
        std::vector<std::string>{"tail"});
}

TEST_CASE("a WebSocket has two channels for each port") {
  using namespace std::string_literals;
  const ToyCluster cluster;
  const Context ctx = cluster.context();
  const auto socket = OpenWebSocket(cluster, "portforward?ports=81,80", "v4.channel.k8s.io");
  for (const std::string& greeting : {"\0Q\0"s, "\1Q\0"s, "\2P\0"s, "\3P\0"s}) {
    CHECK(Ok(socket->Receive(ctx)).value() == greeting);
  }
  CHECK(Ok(socket->Receive(ctx)).value().starts_with("\1error forwarding port 81"));
  REQUIRE_OK(socket->Send(ctx, "\2hi"));
  CHECK(Ok(socket->Receive(ctx)).value() == "\2hi");
}

TEST_CASE("a handshake that cannot work is refused, and says what would") {
  const ToyCluster cluster;
  const http::Headers v4 = http::WebSocketClient::Offer("v4.channel.k8s.io");
  CHECK_THAT(MessageOf(AskToUpgrade(cluster, "POST", "attach?stdout=1", SpdyOffer("v9"))),
             Contains("X-Stream-Protocol-Version must have one of v4.channel.k8s.io, "));
  CHECK_THAT(
      MessageOf(AskToUpgrade(cluster, "GET", "portforward", http::WebSocketClient::Offer("v9"))),
      Contains("must have one of SPDY/3.1+portforward.k8s.io, "));
  CHECK_THAT(MessageOf(AskToUpgrade(cluster, "GET", "attach?stdout=1",
                                    {{"Connection", "Upgrade"}, {"Upgrade", "h2c"}})),
             Contains("neither SPDY/3.1 nor WebSocket"));
  CHECK_THAT(MessageOf(AskToUpgrade(cluster, "GET", "exec?command=cat", v4)),
             Contains("at least 1 of stdin, stdout, stderr"));
  CHECK_THAT(MessageOf(AskToUpgrade(cluster, "GET", "exec?stdout=1", v4)),
             Contains("specify a command"));
  CHECK_THAT(MessageOf(AskToUpgrade(cluster, "GET", "portforward", v4)),
             Contains("\"port\" is required"));
}

}  // namespace
}  // namespace keelson::test
