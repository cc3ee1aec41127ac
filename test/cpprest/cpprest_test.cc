// SPDX-License-Identifier: Apache-2.0
#define _TURN_OFF_PLATFORM_STRING  // NOLINT(bugprone-reserved-identifier)
#include <utility>
//
#include <cpprest/http_listener.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "absl/strings/match.h"
#include "http/bad_servers.h"
#include "http/handlers.h"
#include "http/sockets.h"
#include "http/transport_contract.h"
#include "keelson/controlplane/control_plane.h"
#include "keelson/cpprest/mount.h"
#include "keelson/cpprest/transport.h"
#include "keelson/http/tunnel.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace keelson::test {
namespace {

using http::Request;
using http::Response;
using Next = http::Stream::Next;

constexpr std::string_view kEmptyOk = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";

std::shared_ptr<http::Transport> CpprestTo(const std::string& url,
                                           http::ClientTlsOptions tls = {}) {
  return Ok(cpprest::MakeClientTransport({.url = url, .tls = std::move(tls)}));
}

ConnectToHandler ThroughCpprest(const http::ListenerOptions& options) {
  return [options](std::shared_ptr<http::Handler> handler) {
    struct Ends {
      http::Listener listener;
      std::shared_ptr<http::Transport> transport =
          CpprestTo(listener.url(), {.authorities = TestAuthority().certificate});
    };
    const auto ends =
        std::make_shared<Ends>(Ends{Ok(http::Listener::Create(std::move(handler), options))});
    return std::shared_ptr<http::Transport>(ends, ends->transport.get());
  };
}

std::string ReadUntil(http::Reply& reply, const std::string& part) {
  std::string text;
  while (!absl::StrContains(text, part)) REQUIRE(Ok(reply.Read(TestContext(), text)));
  return text;
}

// An http_listener cannot pick a port of its own.
std::string UnusedUrl() { return Ok(http::Listener::Create(HandlerOf(Echo))).url(); }

// A program that has a handler mounted under /k8s.
struct Host {
  explicit Host(std::shared_ptr<http::Handler> handler, const cpprest::MountOptions& options = {})
      : mount(Ok(cpprest::Mount::Create(listener, std::move(handler), options))) {
    listener.open().wait();
  }

  const std::string url = UnusedUrl() + "/k8s";
  web::http::experimental::listener::http_listener listener{url};
  cpprest::Mount mount;
  const std::shared_ptr<http::Transport> client = Ok(http::MakeSocketTransport({.url = url}));
};

TEST_CASE("the cpprestsdk transport keeps the contract") {
  CheckTransportContract(ThroughCpprest({}));
}

TEST_CASE("the cpprestsdk transport keeps the contract over TLS") {
  CheckTransportContract(ThroughCpprest(TlsListenerOptions()));
}

TEST_CASE("the cpprestsdk transport is not held by a bad server") {
  CheckGuardsAgainstBadServers(cpprest::MakeClientTransport);
}

TEST_CASE("a write whose connection drops is not sent again") {
  for (const std::string method : {"POST", "DELETE"}) {
    std::atomic<int> dropped = 0;
    const auto drop = [&](RawSocket& socket) { dropped += socket.ReadHead().empty() ? 0 : 1; };
    const RawServer server({[&](RawSocket& socket) {
                              socket.ReadHead();
                              socket.Write(kEmptyOk);
                              drop(socket);
                            },
                            drop});
    const auto transport = CpprestTo(server.url());
    CHECK(Fetch(*transport, {.method = method}) == "200 ");
    CHECK(absl::IsUnknown(transport->Send(TestContext(), {.method = method}).status()));
    CHECK(dropped == 1);
  }
  CHECK(absl::IsUnavailable(
      CpprestTo(UnusedUrl())->Send(TestContext(), {.method = "POST"}).status()));
}

TEST_CASE("a token does not follow a redirect") {
  const auto elsewhere = Ok(http::Listener::Create(HandlerOf(Echo)));
  const auto transport = ThroughCpprest({})(HandlerOf([&](const Context&, const Request&) {
    return Response{.status = 307, .headers = {{"Location", elsewhere.url()}}};
  }));
  CHECK(Fetch(*transport, {.headers = {{"Authorization", "Bearer t"}}}) == "307 ");
}

TEST_CASE("the system's roots are not trusted beside the given ones") {
  const auto server = Ok(http::Listener::Create(HandlerOf(Echo), TlsListenerOptions()));
  const TempDir dir;
  std::ofstream(dir / "roots") << TestAuthority().certificate;
  ::setenv("SSL_CERT_FILE", (dir / "roots").c_str(), 1);
  CHECK(Fetch(*CpprestTo(server.url())) == "200 GET / ");
  const std::string other = Ok(http::MakeCertificateAuthority("other")).certificate;
  CHECK(absl::IsFailedPrecondition(
      CpprestTo(server.url(), {.authorities = other})->Send(TestContext(), {}).status()));
  ::unsetenv("SSL_CERT_FILE");
}

TEST_CASE("cpprestsdk checks the server's name and presents the client's certificate") {
  http::ListenerOptions options = TlsListenerOptions({"127.0.0.1", "a.example"});
  options.client_authorities = TestAuthority().certificate;
  const auto server = Ok(http::Listener::Create(
      HandlerOf([](const Context&, const Request& request) {
        return Response{.body =
                            request.peer_certificate ? request.peer_certificate->common_name : ""};
      }),
      options));
  http::ClientTlsOptions tls{
      .authorities = TestAuthority().certificate,
      .server_name = "a.example",
      .credentials = Ok(http::IssueClientCertificate(TestAuthority(), {.common_name = "ann"}))};
  CHECK(Fetch(*CpprestTo(server.url(), tls)) == "200 ann");
  tls.server_name = "wrong.example";
  CHECK(absl::IsFailedPrecondition(CpprestTo(server.url(), tls)->Send(TestContext(), {}).status()));
  CHECK(Fetch(*CpprestTo(server.url(), {.insecure_skip_verify = true})) == "200 ");
}

TEST_CASE("cpprestsdk sends a name as SNI, and not an address") {
  for (const std::string name : {"a.example", "127.0.0.1"}) {
    std::string hello;
    {
      const RawServer server({[&](RawSocket& client) { hello = client.Read(200); }});
      Fetch(*CpprestTo(server.url("https"), {.insecure_skip_verify = true, .server_name = name}));
    }
    CHECK(hello.size() == 200);
    CHECK(absl::StrContains(hello, name) == (name == "a.example"));
  }
}

TEST_CASE("cpprestsdk goes through a proxy, with the URL's path and each repeated header") {
  const auto server = Ok(http::Listener::Create(
      HandlerOf([](const Context&, const Request& request) {
        return Response{.body = request.target + " " +
                                std::to_string(request.headers.GetAll("Group").size())};
      }),
      TlsListenerOptions()));
  const RawServer proxy({[&](RawSocket& client) {
    if (!absl::StrContains(client.ReadHead(), "Basic YTpi")) return;
    RawSocket upstream;
    upstream.Connect(server.address().port);
    client.Write("HTTP/1.1 200 OK\r\n\r\n");
    client.Relay(upstream);
  }});
  const auto transport =
      Ok(cpprest::MakeClientTransport({.url = server.url() + "/k8s/",
                                       .tls = {.authorities = TestAuthority().certificate},
                                       .proxy_url = proxy.url().insert(7, "a:b@")}));
  CHECK(Fetch(*transport, {.target = "/api?x=1", .headers = {{"Group", "a"}, {"Group", "b"}}}) ==
        "200 /k8s/api?x=1 2");
}

TEST_CASE("cpprestsdk reaches an IPv6 address") {
  http::ListenerOptions options = TlsListenerOptions({"::1"});
  options.address = "[::1]:0";
  if (!http::Listener::Create(HandlerOf(Echo), options).ok()) SKIP_TEST("no IPv6 loopback");
  CHECK(Fetch(*ThroughCpprest(options)(HandlerOf(Echo))) == "200 GET / ");
}

// Run on request only: cpprestsdk's time-out is 30 seconds of real time.
TEST_CASE("a silent watch outlasts cpprestsdk's time-out", "[.slow]") {
  Feed feed;
  feed.Push("a", {Next::kWait, absl::Seconds(33)});
  feed.Push("b", {Next::kEnd});
  CHECK(Fetch(*ThroughCpprest({})(feed.Handler())) == "200 ab");
}

TEST_CASE("a mounted handler gets requests as they were sent, within the limits") {
  Host host(HandlerOf([](const Context& ctx, const Request& request) {
              if (request.target == "/throw") throw std::runtime_error("a fault in the handler");
              return Echo(ctx, request);
            }),
            {.max_body_bytes = 4});
  CHECK(Fetch(*host.client, {.method = "PATCH", .target = "/a%2Fb?c=d%26e", .body = "body"}) ==
        "200 PATCH /a%2Fb?c=d%26e body");
  CHECK(Fetch(*host.client, {.method = "HEAD"}) == "200 ");
  CHECK(Fetch(*host.client, {.method = "PUT", .body = "large"}).starts_with("413 "));
  CHECK(Fetch(*host.client, {.target = "/throw"}).starts_with("500 "));
  CHECK(Fetch(*host.client) == "200 GET / ");
}

TEST_CASE("a mount says that it cannot carry a tunnel") {
  struct Closed final : http::Tunnel {
    void Start(std::function<void()> /*wake*/) override {}
    Next Read(const Context& /*ctx*/, std::string& /*out*/) override { return {Next::kEnd}; }
    Intake Write(std::string& /*in*/, bool /*last*/) override { return Intake::kClosed; }
  };
  Host host(HandlerOf([](const Context&, const Request&) {
    return Response{.status = 101, .stream = std::make_unique<Closed>()};
  }));
  CHECK(Fetch(*host.client) == "400 this port cannot switch protocols\n");
}

TEST_CASE("a busy mount refuses more requests, and a stop ends those that block") {
  Counter arrived;
  Host host(HandlerOf([&](const Context& ctx, const Request&) {
              arrived.Raise();
              return Response{.body = MessageOf(ctx.Sleep(absl::Minutes(1))).substr(0, 5)};
            }),
            {.max_requests_in_flight = 1});
  std::string blocked;
  std::jthread caller([&] { blocked = Fetch(*host.client); });
  REQUIRE(arrived.Await(1));
  CHECK(Fetch(*host.client).starts_with("429 "));
  host.mount.Stop();
  caller.join();
  CHECK(blocked == "200 error");
  CHECK(Fetch(*host.client) == "503 ");
}

TEST_CASE("a mounted stream ends as its last step says") {
  Feed feed;
  Host host(feed.Handler("first "));
  feed.Push(std::string(100'000, 'a'), {Next::kWait, absl::Milliseconds(5)});
  feed.Push("b", {Next::kEnd});
  CHECK((Fetch(*host.client) == "200 first " + std::string(100'000, 'a') + "b"));
  feed.Push(Feed::kThrow);
  CHECK(Fetch(*host.client).starts_with("error: "));
  CHECK(feed.destroyed.Await(2));

  Ok(host.client->Send(TestContext(), {})).reset();
  const Context ctx = TestContext();
  while (!ctx.done() && !feed.destroyed.Await(3, Context().WithTimeout(absl::Milliseconds(5)))) {
    feed.Push("for a client that has left");
  }
  CHECK(feed.destroyed.Await(3, ctx));
}

TEST_CASE("a mounted control plane serves more watches than there are threads, and stops") {
  Server server = Ok(CreateControlPlane({}));
  const http::Headers headers = {
      {"Authorization", "Bearer " + Ok(server.Listen(TestContext())).admin_token},
      {"Content-Type", "application/json"}};
  REQUIRE_OK(server.WaitUntilReady(TestContext()));
  Host host(server.api(), {.max_requests_in_flight = 2});
  const auto client = CpprestTo(host.url);
  const std::string maps = "/api/v1/namespaces/default/configmaps";

  std::vector<std::unique_ptr<http::Reply>> watches(60);  // cpprestsdk has 40 threads.
  for (auto& watch : watches) {
    watch = Ok(client->Send(TestContext(), {.target = maps + "?watch=true", .headers = headers}));
    REQUIRE(watch->status() == 200);
  }
  CHECK(Fetch(*client, {.method = "POST",
                        .target = maps,
                        .headers = headers,
                        .body = R"({"metadata":{"name":"seen"}})"})
            .starts_with("201 "));
  for (const auto& watch : watches) CHECK(absl::StrContains(ReadUntil(*watch, "seen"), "ADDED"));

  host.mount.Stop();
  for (const auto& watch : watches) {
    CHECK_FALSE(absl::IsDeadlineExceeded(watch->ReadAll(TestContext()).status()));
  }
  host.listener.close().wait();
}

}  // namespace
}  // namespace keelson::test
