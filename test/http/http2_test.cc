// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <future>
#include <set>
#include <stop_token>
#include <thread>

#include "http/handlers.h"
#include "http/sockets.h"
#include "keelson/http/sized_stream.h"

namespace keelson::test {
namespace {

std::shared_ptr<http::Transport> Dialling(const http::Listener& listener,
                                          http::SocketTransportOptions options) {
  if (options.url.empty()) options.url = listener.url();
  options.tls.authorities = TestAuthority().certificate;
  return Ok(http::MakeSocketTransport(options));
}

// Answers with the client's address, which tells its connections apart, and then waits for ever.
std::shared_ptr<http::Handler> PeerStreams(Feed& feed) {
  return HandlerOf([streams = feed.Handler()](const Context& ctx, http::Request request) {
    const std::string peer = request.peer_address;
    http::Response response = streams->Handle(ctx, std::move(request));
    response.headers.Add("Peer", peer);
    return response;
  });
}

std::size_t ConnectionsOfStreams(const http::Listener& listener,
                                 http::SocketTransportOptions options,
                                 const http::Request& request = {}) {
  const auto transport = Dialling(listener, std::move(options));
  std::vector<std::future<absl::StatusOr<std::unique_ptr<http::Reply>>>> sent(12);
  for (auto& one : sent) {
    one = std::async(std::launch::async, [&] { return transport->Send(TestContext(), request); });
  }
  std::vector<std::unique_ptr<http::Reply>> open;
  std::set<std::string> peers;
  for (auto& one : sent) peers.emplace(open.emplace_back(Ok(one.get()))->headers().Get("Peer"));
  return peers.size();
}

TEST_CASE("streams share an HTTP/2 connection, as far as the server's limit lets them") {
  Feed feed;
  http::ListenerOptions options = TlsListenerOptions();
  const auto roomy = Ok(http::Listener::Create(PeerStreams(feed), options));
  CHECK(ConnectionsOfStreams(roomy, {}) == 1);
  CHECK(ConnectionsOfStreams(roomy, {.http2 = false}) == 12);
  CHECK(ConnectionsOfStreams(roomy, {},
                             {.headers = {{"Connection", "Upgrade"}, {"Upgrade", "x"}}}) == 12);
  CHECK(ConnectionsOfStreams(roomy, {}, {.target = "/" + std::string(100'000, 'x')}) == 12);

  options.limits.max_streams = 5;
  CHECK(ConnectionsOfStreams(Ok(http::Listener::Create(PeerStreams(feed), options)), {}) == 3);
  options.http2 = false;
  CHECK(ConnectionsOfStreams(Ok(http::Listener::Create(PeerStreams(feed), options)), {}) == 12);
}

TEST_CASE("a stream that is not read holds up no other on its connection, and is cut off alone") {
  Counter destroyed;
  const auto floods = Flood::Handler(destroyed);
  const auto handler = HandlerOf([&](const Context& ctx, http::Request request) {
    if (request.target == "/flood") return floods->Handle(ctx, std::move(request));
    return http::Response{.body = request.peer_address};
  });
  http::ListenerOptions options = TlsListenerOptions();
  options.limits.write_timeout = absl::Milliseconds(500);
  const auto listener = Ok(http::Listener::Create(handler, options));
  const auto transport = TransportTo(listener);
  const std::string peer = Fetch(*transport);

  const auto unread = Ok(transport->Send(TestContext(), {.target = "/flood"}));

  CHECK(Fetch(*transport) == peer);
  REQUIRE(destroyed.Await(1));
  CHECK(Fetch(*transport) == peer);
  CHECK(absl::IsUnavailable(unread->ReadAll(TestContext(), 5 << 20).status()));
}

TEST_CASE("a client that leaves ends its handler's context") {
  const bool http2 = GENERATE(true, false);
  Counter cancelled;
  std::stop_source stop;
  const auto listener =
      Ok(http::Listener::Create(HandlerOf([&](const Context& ctx, const http::Request& request) {
                                  if (request.target != "/wait") return Echo(ctx, request);
                                  stop.request_stop();
                                  if (absl::IsCancelled(ctx.Sleep(absl::Minutes(1))))
                                    cancelled.Raise();
                                  return http::Response{};
                                }),
                                TlsListenerOptions()));
  const auto transport = Dialling(listener, {.http2 = http2});

  const auto left = transport->Send(TestContext().WithStop(stop.get_token()), {.target = "/wait"});

  CHECK(absl::IsCancelled(left.status()));
  CHECK(cancelled.Await(1));
  CHECK(Fetch(*transport) == "200 GET / ");
}

TEST_CASE(
    "an HTTP/2 request over a limit gets the handler's refusal, and costs no other its "
    "connection") {
  http::ListenerOptions options = TlsListenerOptions();
  options.limits = {.max_body_bytes = 1000, .max_header_bytes = 2000, .max_target_bytes = 100};
  const auto listener =
      Ok(http::Listener::Create(HandlerOf([](const Context&, const http::Request& request) {
                                  return http::Response{.body = request.peer_address};
                                }),
                                options));
  const auto transport = TransportTo(listener);
  const std::string peer = Fetch(*transport);

  CHECK(
      Fetch(*transport, {.method = "PUT", .body = std::string(8 << 20, 'x')}).starts_with("413 "));
  CHECK(Fetch(*transport, {.target = "/" + std::string(100, 'x')}).starts_with("414 "));
  CHECK(Fetch(*transport, {.headers = {{"X", std::string(2000, 'x')}}}).starts_with("431 "));
  CHECK(Fetch(*transport, {.method = "PUT", .body = std::string(1000, 'x')}) == peer);
}

TEST_CASE("a drain answers every write that it has let in, and the rest can be sent again") {
  const bool http2 = GENERATE(true, false);
  std::atomic<int> handled = 0;
  Counter answered;
  auto listener = Ok(http::Listener::Create(HandlerOf([&](const Context&, const http::Request&) {
                                              ++handled;
                                              return http::Response{};
                                            }),
                                            TlsListenerOptions()));
  const auto transport = Dialling(listener, {.http2 = http2});
  std::atomic<int> acknowledged = 0;
  std::vector<std::future<absl::Status>> writers(4);
  for (auto& writer : writers) {
    writer = std::async(std::launch::async, [&] {
      for (;; ++acknowledged, answered.Raise()) {
        const auto reply = transport->Send(TestContext(), {.method = "POST", .body = "x"});
        if (!reply.ok()) return reply.status();
      }
    });
  }
  REQUIRE(answered.Await(200));

  listener.Drain(TestContext());

  for (auto& writer : writers) CHECK(writer.get().code() == absl::StatusCode::kUnavailable);
  CHECK(handled == acknowledged);
}

struct SilentBody final : http::SizedStream {
  std::optional<std::uint64_t> body_size() const override { return std::nullopt; }
  void Start(std::function<void()> /*wake*/) override {}
  Next Read(const Context& /*ctx*/, std::string& /*out*/) override { return {Next::kWait}; }
};

TEST_CASE(
    "a drain ends a watch cleanly, breaks a body that is not whole, and waits for a request") {
  const bool http2 = GENERATE(true, false);
  Feed feed;
  Counter entered;
  Counter released;
  auto listener = Ok(http::Listener::Create(
      HandlerOf([&, watches = feed.Handler("event")](const Context& ctx, http::Request request) {
        if (request.target == "/watch") return watches->Handle(ctx, std::move(request));
        if (request.target == "/log")
          return http::Response{.stream = std::make_unique<SilentBody>()};
        entered.Raise();
        return http::Response{.body = released.Await(1, ctx) ? "finished" : "cut off"};
      }),
      TlsListenerOptions()));
  const auto transport = Dialling(listener, {.http2 = http2});
  const auto watch = Ok(transport->Send(TestContext(), {.target = "/watch"}));
  const auto log = Ok(transport->Send(TestContext(), {.target = "/log"}));
  auto slow = std::async(std::launch::async, [&] { return Fetch(*transport); });
  REQUIRE(entered.Await(1));

  const std::jthread drainer([&] { listener.Drain(TestContext()); });

  CHECK(watch->ReadAll(TestContext()).value_or("broken") == "event");
  CHECK(absl::IsUnavailable(log->ReadAll(TestContext()).status()));
  released.Raise();
  CHECK(slow.get() == "200 finished");
}

TEST_CASE("pings keep a quiet stream open though nobody reads it") {
  Feed feed;
  http::ListenerOptions options = TlsListenerOptions();
  options.limits.ping_interval = absl::Milliseconds(250);
  const auto listener = Ok(http::Listener::Create(feed.Handler(), options));
  const auto reply = Ok(TransportTo(listener)->Send(TestContext(), {}));

  CHECK_FALSE(feed.destroyed.Await(1, Context().WithTimeout(absl::Milliseconds(700))));

  feed.Push("late", {http::Stream::Next::kEnd});
  CHECK(Ok(reply->ReadAll(TestContext())) == "late");
}

TEST_CASE("pings show each side that the other has died") {
  Feed feed;
  http::ListenerOptions options = TlsListenerOptions();
  options.limits.ping_interval = absl::Milliseconds(300);
  const auto listener = Ok(http::Listener::Create(feed.Handler(), options));
  std::atomic<bool> severed = false;
  Counter finished;
  const RawServer wire({[&](RawSocket& client) {
    RawSocket server(listener.address().port);
    client.Relay(server, &severed);
    finished.Await(1);
  }});
  const auto transport =
      Dialling(listener, {.url = wire.url("https"), .keep_alive = absl::Milliseconds(300)});
  const auto reply = Ok(transport->Send(TestContext(), {}));

  severed = true;

  CHECK_THAT(MessageOf(reply->ReadAll(TestContext())), Contains("does not answer pings"));
  CHECK(feed.destroyed.Await(1));
  finished.Raise();
}

TEST_CASE("a change of authorities holds for a connection that is open") {
  const bool http2 = GENERATE(true, false);
  const http::Credentials late = Ok(http::MakeCertificateAuthority("late"));
  std::atomic<int> stage = 0;
  const std::string texts[] = {"", late.certificate, "no certificate", ""};
  http::ListenerOptions options = TlsListenerOptions();
  options.changing_authorities = [&] { return texts[stage]; };
  const auto listener = Ok(http::Listener::Create(
      HandlerOf([](const Context&, const http::Request& request) {
        return http::Response{
            .body = request.peer_certificate.value_or(http::PeerCertificate{"nobody"}).common_name};
      }),
      options));
  const auto transport = Dialling(
      listener,
      {.tls = {.credentials = Ok(http::IssueClientCertificate(late, {"ann"}))}, .http2 = http2});

  for (const char* const expected : {"200 nobody", "200 ann", "200 ann", "200 nobody"}) {
    CHECK(Fetch(*transport) == expected);
    if (stage < 3) ++stage;
  }
}

}  // namespace
}  // namespace keelson::test
