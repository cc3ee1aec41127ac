// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/listener.h"

#include <sys/resource.h>

#include <future>

#include "http/handlers.h"
#include "http/sockets.h"

namespace keelson::test {
namespace {

using Catch::Matchers::EndsWith;
using Catch::Matchers::StartsWith;
using http::Listener;

std::string Converse(const Listener& listener, std::string_view request) {
  RawSocket client(listener.address().port);
  CHECK(client.Write(request));
  return client.ReadToEnd();
}

TEST_CASE("a listener says why it cannot start") {
  const auto first = Ok(Listener::Create(HandlerOf(Echo)));
  const std::pair<http::ListenerOptions, std::string> cases[] = {
      {{.address = first.address().ToString()}, "Address already in use"},
      {{.address = "127.0.0.1"}, "it has no port"},
      {{.credentials = http::Credentials{}}, "cannot read the server's certificate"},
      {{.client_authorities = TestAuthority().certificate}, "client certificates need TLS"},
      {{.limits = {.max_connections = 0}}, "max_connections must be above zero"}};
  for (const auto& [options, why] : cases) {
    const std::string message = MessageOf(Listener::Create(HandlerOf(Echo), options));
    CAPTURE(message);
    CHECK(message.find(why) != std::string::npos);
  }
}

TEST_CASE("one connection carries many requests, however they are cut up") {
  const auto listener = Ok(Listener::Create(HandlerOf(Echo)));
  const std::string requests =
      "HEAD /a HTTP/1.1\r\nHost: h\r\n\r\n"
      "PUT /b HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: "
      "chunked\r\n\r\n2\r\nhe\r\n3;x=y\r\nllo\r\n0\r\nT: "
      "v\r\n\r\n"
      "POST /c HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\nConnection: close\r\n\r\nhi";
  for (const std::size_t step : {requests.size(), std::size_t{1}, std::size_t{7}}) {
    RawSocket client(listener.address().port);
    for (std::size_t i = 0; i < requests.size(); i += step) {
      client.Write(requests.substr(i, step));
      std::this_thread::yield();
    }
    CHECK_THAT(client.ReadHead(), EndsWith(" GMT\r\nContent-Length: 8\r\n\r\n"));
    CHECK_THAT(client.ReadHead(), StartsWith("HTTP/1.1 200 OK\r\nDate: "));
    CHECK(client.Read(12) == "PUT /b hello");
    CHECK_THAT(client.ReadToEnd(), EndsWith("Connection: close\r\n\r\nPOST /c hi"));
  }
}

TEST_CASE("a client that expects 100 Continue gets it, or the refusal in its place") {
  const auto listener = Ok(Listener::Create(HandlerOf(Echo), {.limits = {.max_body_bytes = 2}}));
  RawSocket client(listener.address().port);
  client.Write("PUT / HTTP/1.1\r\nHost: h\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
  CHECK(client.ReadHead() == "HTTP/1.1 100 Continue\r\n\r\n");
  client.Write("hi");
  CHECK_THAT(client.ReadThrough("PUT / hi"), StartsWith("HTTP/1.1 200 "));
  client.Write("PUT / HTTP/1.1\r\nHost: h\r\nExpect: 100-continue\r\nContent-Length: 3\r\n\r\n");
  CHECK_THAT(client.ReadToEnd(), StartsWith("HTTP/1.1 413 "));
}

TEST_CASE("a target that is a whole URL gives the path and the host") {
  const auto listener = Ok(Listener::Create(HandlerOf([](const Context&, const http::Request& got) {
    return http::Response{.body = std::string(got.headers.Get("Host")) + " " + got.target};
  })));
  for (const auto& [url, seen] :
       {std::pair("http://a:80/b?c=d", "a:80 /b?c=d"), std::pair("HTTPS://[::1]?c", "[::1] /?c")}) {
    const std::string rest = " HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n";
    CHECK_THAT(Converse(listener, "GET " + (url + rest)), EndsWith(seen));
  }
}

TEST_CASE("an HTTP/1.0 client gets a stream with no chunks") {
  Feed feed;
  feed.Push("b", {http::Stream::Next::kEnd});
  const auto listener = Ok(Listener::Create(feed.Handler("a")));
  CHECK_THAT(Converse(listener, "GET / HTTP/1.0\r\n\r\n"), EndsWith("Connection: close\r\n\r\nab"));
}

TEST_CASE("a request that is malformed or over a limit is refused, and the connection closed") {
  const auto listener = Ok(Listener::Create(
      HandlerOf(Echo),
      {.limits = {.max_body_bytes = 10, .max_header_bytes = 20'000, .max_target_bytes = 100}}));
  const std::string put = "PUT / HTTP/1.1\r\nHost: h\r\n";
  const std::string chunked = put + "Transfer-Encoding: chunked\r\n";
  const auto repeat = [](const std::string& text, int count) {
    std::string all;
    while (count-- > 0) all += text;
    return all;
  };
  const std::pair<std::string, std::string> cases[] = {
      {"\x16\x03\x01 not HTTP", "400"},
      {"GET / HTTP/1.1\r\n\r\n", "400"},
      {put + "Host: h\r\n\r\n", "400"},
      {"GET / HTTP/1.1\r\nHost: a b\r\n\r\n", "400"},
      {"GET http:///a HTTP/1.1\r\nHost: h\r\n\r\n", "400"},
      {put + "Bad Name: x\r\n\r\n", "400"},
      {put + "Content-Length: -1\r\n\r\n", "400"},
      {put + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", "400"},
      {put + "Transfer-Encoding: gzip\r\n\r\n", "400"},
      {chunked + "Content-Length: 1\r\n\r\n0\r\n\r\n", "400"},
      {chunked + "\r\nzz\r\n", "400"},
      {put + "Content-Length: 11\r\n\r\n", "413"},
      {chunked + "\r\n6\r\n123456\r\n6\r\n123456\r\n", "413"},
      {"GET /" + std::string(100, 'a') + " HTTP/1.1\r\nHost: h\r\n\r\n", "414"},
      {"GET /" + std::string(100'000, 'a'), "414"},
      {put + "X: " + std::string(100'000, 'a'), "431"},
      {put + repeat("X: " + std::string(100, 'a') + "\r\n", 200) + "\r\n", "431"},
      {put + repeat("X:\r\n", 2001) + "\r\n", "431"},
      {chunked + "\r\n1;" + std::string(100'000, 'a'), "431"}};
  for (const auto& [request, status] : cases) {
    CAPTURE(request.substr(0, 100));
    CHECK_THAT(Converse(listener, request), StartsWith("HTTP/1.1 " + status) && EndsWith("\n"));
  }
  CHECK(Fetch(*TransportTo(listener), {.method = "PUT", .body = "0123456789"}) ==
        "200 PUT / 0123456789");
}

TEST_CASE("a client that is still sending a long body gets the handler's own 413") {
  struct Custom : http::Handler {
    http::Response Handle(const Context&, http::Request) override { return {}; }
    http::Response Refuse(const http::Request& request, int status, std::string_view why) override {
      return {.status = status, .body = request.target + ": " + std::string(why)};
    }
  };
  const std::string body(20 << 20, 'x');
  const std::string refusal = "/big: Request entity too large: limit is 3145728";
  const auto plain = Ok(Listener::Create(std::make_shared<Custom>()));
  CHECK_THAT(
      Converse(plain, "PUT /big HTTP/1.1\r\nHost: h\r\nContent-Length: 20971520\r\n\r\n" + body),
      EndsWith(refusal));
  const auto secure = Ok(Listener::Create(std::make_shared<Custom>(), TlsListenerOptions()));
  CHECK(Fetch(*TransportTo(secure), {.method = "PUT", .target = "/big", .body = body}) ==
        "413 " + refusal);
}

TEST_CASE("half-received requests hold no more than their budget, and give it back") {
  const auto listener =
      Ok(Listener::Create(HandlerOf(Echo), {.limits = {.max_buffered_bytes = 200'000}}));
  const auto transport = TransportTo(listener);
  const auto put = [&](std::size_t size) {
    return Fetch(*transport, {.method = "PUT", .body = std::string(size, 'x')}).substr(0, 3);
  };
  CHECK(put(400'000) == "429");
  CHECK(put(190'000) == "200");
  CHECK(put(190'000) == "200");
}

TEST_CASE("a request beyond those in flight gets 429 with Retry-After") {
  Counter entered;
  Counter released;
  const auto handler = HandlerOf([&](const Context&, const http::Request&) {
    entered.Raise();
    released.Await(1);
    return http::Response{};
  });
  const auto listener = Ok(Listener::Create(handler, {.limits = {.max_requests_in_flight = 1}}));
  const auto transport = TransportTo(listener);
  auto first = std::async(std::launch::async, [&] { return Fetch(*transport); });
  REQUIRE(entered.Await(1));

  const auto second = Ok(transport->Send(TestContext(), {}));
  CHECK(second->status() == 429);
  CHECK(second->headers().Get("Retry-After") == "1");

  released.Raise();
  CHECK(first.get() == "200 ");
  CHECK(Fetch(*transport) == "200 ");
}

TEST_CASE("a handler that blocks after many quick calls holds up nobody else") {
  Counter entered;
  Counter released;
  const auto listener =
      Ok(Listener::Create(HandlerOf([&](const Context&, const http::Request& request) {
        if (request.target != "/block") return http::Response{};
        entered.Raise();
        return http::Response{.body = released.Await(1) ? "released" : "stuck"};
      })));
  const auto transport = TransportTo(listener);
  for (int i = 0; i < 100; ++i) REQUIRE(Fetch(*transport) == "200 ");
  auto blocked =
      std::async(std::launch::async, [&] { return Fetch(*transport, {.target = "/block"}); });
  REQUIRE(entered.Await(1));
  CHECK(Fetch(*transport) == "200 ");
  released.Raise();
  CHECK(blocked.get() == "200 released");
}

TEST_CASE("open streams are not requests in flight, and need no thread each") {
  Feed feed;
  const auto listener =
      Ok(Listener::Create(feed.Handler(), {.limits = {.max_requests_in_flight = 1}}));
  const auto transport = TransportTo(listener);
  std::vector<std::unique_ptr<http::Reply>> replies(200);
  for (auto& reply : replies) {
    reply = Ok(transport->Send(TestContext(), {}));
    REQUIRE(reply->status() == 200);
  }
  replies.clear();
  CHECK(feed.destroyed.Await(200));
}

TEST_CASE("a connection beyond the limit gets 429, and the others are still served") {
  const auto listener = Ok(Listener::Create(HandlerOf(Echo), {.limits = {.max_connections = 1}}));
  const auto first = TransportTo(listener);
  CHECK(Fetch(*first) == "200 GET / ");
  CHECK(Fetch(*TransportTo(listener)) == "429 the server has reached its limit of 1 connections\n");
  CHECK(Fetch(*first) == "200 GET / ");
}

TEST_CASE("slow senders and idle connections are cut off") {
  const absl::Duration soon = absl::Milliseconds(200);
  const auto impatient = Ok(Listener::Create(HandlerOf(Echo), {.limits = {.read_timeout = soon}}));
  CHECK_THAT(Converse(impatient, "PUT / HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nx"),
             StartsWith("HTTP/1.1 408 "));
  CHECK(Converse(impatient, "").empty());

  http::ListenerOptions options = TlsListenerOptions();
  options.limits.read_timeout = soon;
  CHECK(Converse(Ok(Listener::Create(HandlerOf(Echo), options)), "\x16\x03").empty());

  const auto forgetful = Ok(Listener::Create(HandlerOf(Echo), {.limits = {.idle_timeout = soon}}));
  CHECK_THAT(Converse(forgetful, "GET / HTTP/1.1\r\nHost: h\r\n\r\n"), EndsWith("\r\nGET / "));
}

TEST_CASE("a client that never reads is cut off") {
  Counter destroyed;
  const auto listener = Ok(Listener::Create(Flood::Handler(destroyed),
                                            {.limits = {.write_timeout = absl::Milliseconds(50)}}));
  RawSocket client(listener.address().port);
  client.Write("GET / HTTP/1.1\r\nHost: h\r\n\r\n");
  CHECK(destroyed.Await(1));
}

TEST_CASE("a client that leaves in mid-stream ends the stream, with no signal") {
  Counter destroyed;
  const auto listener = Ok(Listener::Create(Flood::Handler(destroyed), TlsListenerOptions()));
  Ok(TransportTo(listener)->Send(TestContext(), {})).reset();
  CHECK(destroyed.Await(1));
}

TEST_CASE("a listener that runs out of descriptors says so, and recovers") {
  Counter warned;
  const auto listener = Ok(Listener::Create(
      HandlerOf(Echo), {.logger = Logger([&](const LogRecord&) { warned.Raise(); })}));
  // UBSan needs descriptors the first time that it checks each type.
  CHECK(Fetch(*TransportTo(listener)) == "200 GET / ");
  RawSocket client;
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{.rlim_cur = 0, .rlim_max = usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  const bool noticed = client.Connect(listener.address().port) && warned.Await(1);
  setrlimit(RLIMIT_NOFILE, &usual);
  CHECK(noticed);
  client.Write("GET / HTTP/1.1\r\nHost: h\r\n\r\n");
  CHECK_THAT(client.ReadHead(), StartsWith("HTTP/1.1 200 "));
}

TEST_CASE("Stop ends a handler's context, delivers its answer and closes the port") {
  Counter entered;
  auto listener = Ok(Listener::Create(HandlerOf([&](const Context& ctx, const http::Request&) {
    entered.Raise();
    return http::Response{.body = absl::IsCancelled(ctx.Sleep(absl::Minutes(1))) ? "stopped" : ""};
  })));
  const auto transport = TransportTo(listener);
  RawSocket idle(listener.address().port);
  auto answer = std::async(std::launch::async, [&] { return Fetch(*transport); });
  REQUIRE(entered.Await(1));

  listener.Stop();
  listener.Stop();

  CHECK(answer.get() == "200 stopped");
  CHECK(idle.ReadToEnd().empty());
  CHECK(absl::IsUnavailable(transport->Send(TestContext(), {}).status()));
  CHECK_OK(Listener::Create(HandlerOf(Echo), {.address = listener.address().ToString()}));
}

TEST_CASE("Drain closes an idle connection, and answers a request that has begun") {
  auto listener = Ok(Listener::Create(HandlerOf(Echo)));
  RawSocket idle(listener.address().port);
  RawSocket busy(listener.address().port);
  REQUIRE(busy.Write(
      "PUT /a HTTP/1.1\r\nHost: h\r\nContent-Length: 4\r\nExpect: 100-continue\r\n\r\n"));
  REQUIRE_THAT(busy.ReadHead(), StartsWith("HTTP/1.1 100"));

  auto drained = std::async(std::launch::async, [&] { listener.Drain(TestContext()); });

  CHECK(idle.ReadToEnd().empty());
  CHECK(busy.Write("body"));
  CHECK_THAT(busy.ReadToEnd(), EndsWith("PUT /a body"));
  drained.get();
}

TEST_CASE("Stop ends a waiting stream cleanly, and breaks one that has more to send") {
  Feed feed;
  auto quiet = Ok(Listener::Create(feed.Handler("first"), TlsListenerOptions()));
  const auto waiting = Ok(TransportTo(quiet)->Send(TestContext(), {}));
  quiet.Stop();
  CHECK(Ok(waiting->ReadAll(TestContext())) == "first");

  Counter destroyed;
  auto busy = Ok(Listener::Create(Flood::Handler(destroyed)));
  const auto unfinished = Ok(TransportTo(busy)->Send(TestContext(), {}));
  busy.Stop();
  CHECK(absl::IsUnavailable(unfinished->ReadAll(TestContext()).status()));
}

}  // namespace
}  // namespace keelson::test
