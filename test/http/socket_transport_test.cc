// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/socket_transport.h"

#include "http/bad_servers.h"
#include "http/handlers.h"
#include "http/sockets.h"

namespace keelson::test {
namespace {

using http::MakeSocketTransport;

constexpr std::string_view kEmptyOk = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";

// Answers one request with `bytes`, and closes.
RawServer::Script AnswerWith(std::string_view bytes) {
  return [copy = std::string(bytes)](RawSocket& client) {
    client.ReadHead();
    client.Write(copy);
  };
}

TEST_CASE("options that cannot work are refused, and no password is repeated") {
  const std::string url = "https://127.0.0.1:1";
  const http::SocketTransportOptions cases[] = {
      {.url = "127.0.0.1:1"},
      {.url = "ftp://127.0.0.1"},
      {.url = "http://"},
      {.url = "http://::1"},
      {.url = "http://127.0.0.1:99999"},
      {.url = "http://127.0.0.1\r\nX:1"},
      {.url = "http://127.0.0.1/?a=b"},
      {.url = "http://user:secret@127.0.0.1"},
      {.url = url, .tls = {.authorities = "junk"}},
      {.url = url,
       .tls = {.authorities = TestAuthority().certificate, .insecure_skip_verify = true}},
      {.url = url,
       .tls = {.credentials = http::Credentials{TestAuthority().certificate, "secret"}}},
      {.url = url, .proxy_url = "socks5://user:secret@127.0.0.1"},
      {.url = url, .proxy_url = "http://user:secret@127.0.0.1:x"}};
  for (const auto& options : cases) {
    CAPTURE(&options - cases);
    const auto transport = MakeSocketTransport(options);
    CHECK(absl::IsInvalidArgument(transport.status()));
    CHECK(MessageOf(transport).find("secret") == std::string::npos);
  }
}

TEST_CASE("the URL's path goes before each target, with no doubled slash") {
  const auto listener = Ok(http::Listener::Create(HandlerOf(Echo)));
  const std::string url = "http://localhost:" + std::to_string(listener.address().port);
  CHECK(Fetch(*Ok(MakeSocketTransport({.url = url + "/"})), {.target = "/api"}) == "200 GET /api ");
  CHECK(Fetch(*Ok(MakeSocketTransport({.url = url + "/k8s/c%201/"})), {.target = "/api?watch=1"}) ==
        "200 GET /k8s/c%201/api?watch=1 ");
}

TEST_CASE("requests one after another share a connection") {
  const auto listener =
      Ok(http::Listener::Create(HandlerOf([](const Context&, const http::Request& request) {
                                  return http::Response{.body = request.peer_address};
                                }),
                                TlsListenerOptions()));
  const auto transport = TransportTo(listener);
  const std::string first = Fetch(*transport);
  CHECK(first.starts_with("200 127.0.0.1:"));
  CHECK(Fetch(*transport, {.method = "POST"}) == first);
  CHECK(Fetch(*TransportTo(listener)) != first);
}

TEST_CASE("a write is not sent on a connection that the server has closed") {
  http::ListenerOptions options = TlsListenerOptions();
  auto listener = Ok(http::Listener::Create(HandlerOf(Echo), options));
  const auto transport = TransportTo(listener);
  CHECK(Fetch(*transport) == "200 GET / ");
  listener.Stop();
  options.address = listener.address().ToString();
  listener = Ok(http::Listener::Create(HandlerOf(Echo), options));
  CHECK(Fetch(*transport, {.method = "POST"}) == "200 POST / ");
}

TEST_CASE("when a connection drops with a request on it, only a read is sent again") {
  const auto answer_once_then_drop = [](RawSocket& client) {
    AnswerWith(kEmptyOk)(client);
    client.ReadHead();
  };
  for (const std::string method : {"GET", "POST", "DELETE"}) {
    const RawServer server({answer_once_then_drop, AnswerWith(kEmptyOk)});
    const auto transport = Ok(MakeSocketTransport({.url = server.url()}));
    CHECK(Fetch(*transport) == "200 ");
    CHECK(transport->Send(TestContext(), {.method = method}).status().code() ==
          (method == "GET" ? absl::StatusCode::kOk : absl::StatusCode::kUnknown));
  }
}

TEST_CASE("a response is read however it is framed, and a bad one is an error") {
  const std::string ok = "HTTP/1.1 200 OK\r\n";
  const std::string interim = "HTTP/1.1 103 Early Hints\r\n\r\n";
  std::string endless;
  for (int i = 0; i < 20; ++i) endless += interim;
  const std::pair<std::string, std::string> cases[] = {
      {"HTTP/1.0 200 OK\r\n\r\nuntil the close", "200 until the close"},
      {interim + ok + "Content-Length: 2\r\n\r\nhi", "200 hi"},
      {ok + "Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n1\r\nb\r\n0\r\nT: v\r\n\r\n", "200 ab"},
      {ok + "Content-Length: 3\r\n\r\nhi", "cut short: the peer closed the connection"},
      {ok + "Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n",
       "cut short: the peer closed the connection"},
      {"SSH-2.0-OpenSSH\r\n", "malformed HTTP: bad version"},
      {ok + "X: " + std::string(2000, 'x'), "the headers are longer than the limit of 1000 bytes"},
      {endless, "there are over 8 interim responses"}};
  for (const auto& [bytes, outcome] : cases) {
    const RawServer server({AnswerWith(bytes)});
    CHECK_THAT(Fetch(*Ok(MakeSocketTransport({.url = server.url(), .max_header_bytes = 1000}))),
               Catch::Matchers::EndsWith(outcome));
  }
}

TEST_CASE("the socket transport is not held by a bad server") {
  CheckGuardsAgainstBadServers(MakeSocketTransport);
}

TEST_CASE("a server that goes silent holds a caller no longer than it allows") {
  std::stop_source stop;
  Counter finished;
  const RawServer server({[&](RawSocket& client) {
    client.Read(1);
    stop.request_stop();
    finished.Await(1);
  }});
  const Context stoppable = TestContext().WithStop(stop.get_token());
  http::SocketTransportOptions options{.url = server.url("https"),
                                       .tls = {.insecure_skip_verify = true}};
  const auto send = [&](const Context& ctx, std::size_t size = 0) {
    return Ok(MakeSocketTransport(options))
        ->Send(ctx, {.method = "PUT", .body = std::string(size, 'x')})
        .status();
  };
  SECTION("in the handshake") { CHECK(absl::IsCancelled(send(stoppable))); }
  SECTION("at the proxy") {
    options.proxy_url = server.url();
    CHECK(absl::IsCancelled(send(stoppable)));
  }
  SECTION("while the body is sent") {
    options.url = server.url();
    CHECK(absl::IsCancelled(send(stoppable, 32 << 20)));
  }
  SECTION("by the time-out for connecting") {
    options.connect_timeout = absl::Milliseconds(20);
    CHECK(absl::IsUnavailable(send(TestContext())));
  }
  finished.Raise();
}

TEST_CASE("TLS is tunnelled through a proxy, which alone looks up the server") {
  const auto listener =
      Ok(http::Listener::Create(HandlerOf(Echo), TlsListenerOptions({"cluster.invalid"})));
  std::string asked;
  {
    const RawServer proxy(
        {AnswerWith("HTTP/1.1 407 No\r\nContent-Length: 2\r\n\r\nno"), [&](RawSocket& client) {
           asked = client.ReadHead();
           RawSocket upstream;
           upstream.Connect(listener.address().port);
           client.Write("HTTP/1.1 200 Connection established\r\n\r\n");
           client.Relay(upstream);
         }});
    const auto transport =
        Ok(MakeSocketTransport({.url = "https://cluster.invalid",
                                .tls = {.authorities = TestAuthority().certificate},
                                .proxy_url = proxy.url().insert(7, "me:p%40ss@")}));
    CHECK(Fetch(*transport).ends_with("the proxy answered 407 Proxy Authentication Required"));
    CHECK(Fetch(*transport) == "200 GET / ");
  }
  CHECK(asked ==
        "CONNECT cluster.invalid:443 HTTP/1.1\r\nHost: cluster.invalid:443\r\n"
        "Proxy-Authorization: Basic bWU6cEBzcw==\r\n\r\n");
}

}  // namespace
}  // namespace keelson::test
