// SPDX-License-Identifier: Apache-2.0
#include "http/transport_contract.h"

#include <stop_token>
#include <thread>
#include <vector>

#include "http/handlers.h"

namespace keelson::test {
namespace {

using http::Request;
using http::Response;
using Next = http::Stream::Next;

std::string ReadExactly(http::Reply& reply, std::size_t size) {
  std::string text;
  while (text.size() < size) REQUIRE(Ok(reply.Read(TestContext(), text)));
  return text;
}

void CheckMessages(const ConnectToHandler& connect) {
  SECTION("the method, the target and the body arrive as they were sent") {
    const auto transport = connect(HandlerOf(Echo));
    std::string large(2 << 20, '\0');
    for (std::size_t i = 0; i < large.size(); i += 7) large[i] = static_cast<char>(i);
    CHECK(Fetch(*transport, {.target = "/a%2Fb?c=d%20e"}) == "200 GET /a%2Fb?c=d%20e ");
    CHECK(Fetch(*transport, {.method = "DELETE"}) == "200 DELETE / ");
    CHECK((Fetch(*transport, {.method = "PUT", .body = large}) == "200 PUT / " + large));
  }
  SECTION("headers go both ways, and any status is a success") {
    const auto transport = connect(HandlerOf([](const Context&, const Request& request) {
      return Response{.status = 302,
                      .headers = {{"Location", std::string(request.headers.Get("x-where"))}}};
    }));
    const auto reply = Ok(transport->Send(TestContext(), {.headers = {{"X-Where", "/there"}}}));
    CHECK(reply->status() == 302);
    CHECK(reply->headers().Get("location") == "/there");
  }
  SECTION("HEAD, 204 and 304 have no body") {
    const auto transport = connect(HandlerOf([](const Context&, const Request& request) {
      return Response{.status = std::stoi(request.target.substr(1)), .body = "body"};
    }));
    CHECK(Fetch(*transport, {.method = "HEAD", .target = "/200"}) == "200 ");
    CHECK(Fetch(*transport, {.target = "/204"}) == "204 ");
    CHECK(Fetch(*transport, {.target = "/304"}) == "304 ");
    CHECK(Fetch(*transport, {.target = "/200"}) == "200 body");
  }
  SECTION("a request with a forbidden character is not sent") {
    const auto transport = connect(HandlerOf(Echo));
    const Request requests[] = {{.method = "GET /"},
                                {.target = "/a b"},
                                {.target = "/a\r\nX: y"},
                                {.target = "a"},
                                {.headers = {{"X", "secret\r\nY: z"}}},
                                {.headers = {{"X:", "y"}}}};
    for (const Request& request : requests) {
      const auto reply = transport->Send(TestContext(), request);
      CHECK(absl::IsInvalidArgument(reply.status()));
      CHECK(MessageOf(reply).find("secret") == std::string::npos);
    }
  }
  SECTION("a line break in a response's header makes no other header") {
    const auto transport = connect(HandlerOf([](const Context&, const Request&) {
      return Response{.headers = {{"X", "a\r\nY: b"}, {"Z\r\nY", "c"}}};
    }));
    const auto reply = Ok(transport->Send(TestContext(), {}));
    CHECK(reply->headers().Get("X") == "a  Y: b");
    CHECK_FALSE(reply->headers().Has("Y"));
  }
  SECTION("ReadAll refuses a body over its limit") {
    const auto transport = connect(HandlerOf(Echo));
    CHECK(Ok(Ok(transport->Send(TestContext(), {}))->ReadAll(TestContext(), 6)) == "GET / ");
    CHECK(absl::IsResourceExhausted(
        Ok(transport->Send(TestContext(), {}))->ReadAll(TestContext(), 5).status()));
  }
}

void CheckHandlers(const ConnectToHandler& connect) {
  SECTION("a handler that throws fails its own request only") {
    const auto transport = connect(HandlerOf([](const Context& ctx, const Request& request) {
      if (request.target == "/throw") throw std::runtime_error("a fault in the handler");
      return Echo(ctx, request);
    }));
    CHECK(Fetch(*transport, {.target = "/throw"}).starts_with("500 "));
    CHECK(Fetch(*transport) == "200 GET / ");
  }
  SECTION("handlers that block run side by side") {
    constexpr int kCallers = 12;
    Counter arrived;
    const auto transport = connect(HandlerOf([&](const Context&, const Request&) {
      arrived.Raise();
      return Response{.body = arrived.Await(kCallers) ? "together" : "alone"};
    }));
    std::vector<std::string> answers(kCallers);
    std::vector<std::jthread> callers;
    for (std::string& answer : answers) callers.emplace_back([&] { answer = Fetch(*transport); });
    callers.clear();
    CHECK(answers == std::vector<std::string>(kCallers, "200 together"));
  }
  SECTION("a stop or a deadline ends the wait for a response") {
    std::stop_source stop;
    const auto transport = connect(HandlerOf([&](const Context& ctx, const Request& request) {
      if (request.target == "/stop") stop.request_stop();
      ctx.Sleep(absl::Minutes(1)).IgnoreError();
      return Response{};
    }));
    CHECK(absl::IsCancelled(
        transport->Send(TestContext().WithStop(stop.get_token()), {.target = "/stop"}).status()));
    CHECK(absl::IsDeadlineExceeded(
        transport->Send(Context().WithTimeout(absl::Milliseconds(20)), {}).status()));
  }
}

void CheckStreams(const ConnectToHandler& connect) {
  Feed feed;
  std::string rest;
  SECTION("each piece of a stream arrives before the next is made") {
    const auto transport = connect(feed.Handler("first"));
    const auto reply = Ok(transport->Send(TestContext(), {}));
    CHECK(ReadExactly(*reply, 5) == "first");
    for (const std::string piece : {"second", "third"}) {
      const std::jthread pusher([&] { feed.Push(piece, {Next::kWait}); });
      CHECK(ReadExactly(*reply, piece.size()) == piece);
    }
    feed.Push("");
    feed.Push("last", {Next::kEnd});
    CHECK(Ok(reply->ReadAll(TestContext())) == "last");
    CHECK_FALSE(Ok(reply->Read(TestContext(), rest)));
    CHECK(feed.destroyed.Await(1));
  }
  SECTION("a stream that is not woken is read again after its time-out") {
    feed.Push("a", {Next::kWait, absl::Milliseconds(5)});
    feed.Push("b", {Next::kEnd});
    CHECK(Fetch(*connect(feed.Handler())) == "200 ab");
  }
  SECTION("a long stream arrives whole and in order") {
    std::string expected = "200 ";
    for (char c = 'a'; c <= 'z'; ++c) {
      feed.Push(std::string(400'000, c), {c == 'z' ? Next::kEnd : Next::kMore});
      expected.append(400'000, c);
    }
    CHECK((Fetch(*connect(feed.Handler())) == expected));
  }
  SECTION("a stream that aborts or throws is not taken for a whole body") {
    const auto transport = connect(feed.Handler());
    for (const char* const last : {"", Feed::kThrow}) {
      const auto reply = Ok(transport->Send(TestContext(), {}));
      feed.Push("half");
      feed.Push(last, {Next::kAbort});
      CHECK(ReadExactly(*reply, 4) == "half");
      CHECK(absl::IsUnavailable(reply->Read(TestContext(), rest).status()));
    }
  }
  SECTION("a waiting stream is destroyed when its client leaves, and may be woken afterwards") {
    auto transport = connect(feed.Handler());
    Ok(transport->Send(TestContext(), {})).reset();
    CHECK(feed.destroyed.Await(1));
    feed.Push("late");
    transport.reset();
    feed.Push("later");
  }
  SECTION("a stop ends the wait for a silent stream") {
    const auto transport = connect(feed.Handler());
    const auto reply = Ok(transport->Send(TestContext(), {}));
    std::stop_source stop;
    const std::jthread stopper([&] { stop.request_stop(); });
    CHECK(absl::IsCancelled(reply->Read(TestContext().WithStop(stop.get_token()), rest).status()));
  }
}

}  // namespace

void CheckTransportContract(const ConnectToHandler& connect) {
  CheckMessages(connect);
  CheckHandlers(connect);
  CheckStreams(connect);
}

}  // namespace keelson::test
