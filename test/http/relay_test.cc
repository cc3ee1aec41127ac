// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/relay.h"

#include <future>
#include <random>

#include "http/sockets.h"
#include "keelson/http/base_url.h"
#include "keelson/http/duplex.h"
#include "support/check.h"

namespace keelson::test {
namespace {

constexpr char kAskToSwitch[] =
    "GET /chat HTTP/1.1\r\nHost: h\r\nConnection: Upgrade\r\nUpgrade: chat/1\r\n\r\n";
constexpr char kSwitched[] =
    "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: chat/1\r\n\r\n";

// Passes every request to the server at a loopback URL.
class Relaying final : public http::Handler {
 public:
  explicit Relaying(const std::string& url, std::size_t max_waiting = 8) : relay_(max_waiting) {
    const http::BaseUrl server = Ok(http::BaseUrl::Parse(url, "the URL"));
    backend_ = {.addresses = Ok(http::LookUpAddresses(server.address)), .name = server.address};
    if (server.tls)
      backend_.tls = http::ClientTlsOptions{.authorities = TestAuthority().certificate};
  }

  http::Response Handle(const Context& ctx, http::Request request) override {
    auto response = relay_.Send(ctx, backend_, std::move(request));
    if (response.ok()) return *std::move(response);
    return {.status = absl::IsResourceExhausted(response.status()) ? 429 : 503,
            .body = std::string(response.status().message())};
  }

 private:
  http::Relay relay_;
  http::Relay::Backend backend_;
};

http::Listener RelayTo(const std::string& url, const http::ListenerOptions& options = {}) {
  return Ok(http::Listener::Create(std::make_shared<Relaying>(url), options));
}

// A scripted server behind two relays, which speak TLS to each other.
struct RelayChain {
  explicit RelayChain(RawServer::Script script) : backend({std::move(script)}) {}

  RawServer backend;
  http::Listener inner = RelayTo(backend.url(), TlsListenerOptions());
  http::Listener outer = RelayTo(inner.url());
  std::uint16_t port = outer.address().port;
};

void AgreeToSwitch(RawSocket& peer, const std::string& greeting = "") {
  peer.ReadHead();
  peer.Write(kSwitched + greeting);
}

void SwitchProtocols(RawSocket& client, const std::string& early = "") {
  client.Write(kAskToSwitch + early);
  const std::string head = client.ReadHead();
  REQUIRE(head.starts_with("HTTP/1.1 101 "));
  CHECK_THAT(head,
             test::Contains("Upgrade: chat/1\r\n") && test::Contains("Connection: Upgrade\r\n"));
}

// More than the sockets on the way can hold.
std::string TunnelLoad() {
  std::string block(65'521, '\0');
  std::mt19937 random(1);
  for (char& c : block) c = static_cast<char>(random());
  std::string bytes;
  while (bytes.size() < (48 << 20)) bytes += block;
  return bytes;
}

TEST_CASE("a tunnel echoes, and loses none of the bytes that came with either head") {
  const RelayChain chain([](RawSocket& peer) {
    AgreeToSwitch(peer, "hello\n");
    for (int i = 0; i < 2; ++i) peer.Write(peer.ReadThrough("\n"));
  });
  RawSocket client(chain.port);
  SwitchProtocols(client, "early\n");
  CHECK(client.Read(12) == "hello\nearly\n");
  client.Write("late\n");
  CHECK(client.ReadToEnd() == "late\n");
}

TEST_CASE("a client that closes its half of a tunnel still gets the answer") {
  const RelayChain chain([](RawSocket& peer) {
    AgreeToSwitch(peer);
    peer.Write("got " + peer.ReadToEnd());
  });
  RawSocket client(chain.port);
  SwitchProtocols(client);
  client.Write("all");
  client.HalfClose();
  CHECK(client.ReadToEnd() == "got all");
}

TEST_CASE("a backend that closes its half of a tunnel still hears the client") {
  std::promise<std::string> heard;
  const RelayChain chain([&](RawSocket& peer) {
    AgreeToSwitch(peer, "bye");
    peer.HalfClose();
    heard.set_value(peer.ReadToEnd());
  });
  RawSocket client(chain.port);
  SwitchProtocols(client);
  CHECK(client.ReadToEnd() == "bye");
  client.Write("one more thing");
  client.HalfClose();
  CHECK(heard.get_future().get() == "one more thing");
}

TEST_CASE("one direction of a tunnel flows while the other is held up") {
  const std::string load = TunnelLoad();
  std::promise<bool> intact;
  const RelayChain chain([&](RawSocket& peer) {
    AgreeToSwitch(peer);
    const std::jthread sender([&] { peer.Write(load); });
    intact.set_value(peer.Read(load.size()) == load);
  });
  RawSocket client(chain.port);
  SwitchProtocols(client);
  REQUIRE(client.Write(load));
  CHECK(intact.get_future().get());
  CHECK((client.ReadToEnd() == load));
}

TEST_CASE("a tunnel whose client takes nothing stops reading, and then hangs up") {
  std::promise<bool> sent_all;
  const RawServer backend({[&](RawSocket& peer) {
    AgreeToSwitch(peer);
    sent_all.set_value(peer.Write(TunnelLoad()));
  }});
  const http::Listener front =
      RelayTo(backend.url(), {.limits = {.write_timeout = absl::Milliseconds(200)}});
  RawSocket client(front.address().port);
  client.Write(kAskToSwitch);
  CHECK_FALSE(sent_all.get_future().get());
}

TEST_CASE("a client that leaves, or a listener that stops, frees the backend's connection") {
  const bool upgrades = GENERATE(false, true);
  const bool stops = GENERATE(false, true);
  std::promise<std::string> rest;
  RelayChain chain([&](RawSocket& peer) {
    peer.ReadHead();
    peer.Write(upgrades ? kSwitched : "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n");
    rest.set_value(peer.ReadToEnd());
  });
  std::optional<RawSocket> client(std::in_place, chain.port);
  client->Write(kAskToSwitch);
  REQUIRE(client->ReadHead().starts_with(upgrades ? "HTTP/1.1 101" : "HTTP/1.1 200"));
  if (stops) {
    chain.outer.Stop();
    CHECK(client->ReadToEnd().empty());  // No last chunk says that the body was complete.
  }
  client.reset();
  CHECK(rest.get_future().get().empty());
}

TEST_CASE("a relayed body arrives piece by piece, with its length if that is known") {
  const bool sized = GENERATE(false, true);
  std::promise<void> first_seen;
  const RelayChain chain([&](RawSocket& peer) {
    peer.ReadHead();
    peer.Write(std::string("HTTP/1.1 200 OK\r\n") + (sized ? "Content-Length: 2\r\n" : "") +
               "\r\na");
    first_seen.get_future().wait_for(std::chrono::minutes(1));
    peer.Write("b");
  });
  const auto reply = Ok(TransportTo(chain.outer)->Send(TestContext(), {}));
  CHECK(reply->headers().Get("Content-Length") == (sized ? "2" : ""));
  std::string first;
  CHECK(Ok(reply->Read(TestContext(), first)));
  CHECK(first == "a");
  first_seen.set_value();
  CHECK(Ok(reply->ReadAll(TestContext())) == "b");
}

TEST_CASE("a body that the backend breaks off is broken off for the client") {
  const std::string rest =
      GENERATE("Content-Length: 9\r\n\r\nabc", "Transfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n");
  const RelayChain chain([&](RawSocket& peer) {
    peer.ReadHead();
    peer.Write("HTTP/1.1 200 OK\r\n" + rest);
  });
  const auto reply = Ok(TransportTo(chain.outer)->Send(TestContext(), {}));
  CHECK(absl::IsUnavailable(reply->ReadAll(TestContext()).status()));
}

TEST_CASE("a switch is refused where it was not asked for, and is carried in process") {
  const RawServer backend({2, [](RawSocket& peer) {
                             AgreeToSwitch(peer);
                             peer.Write(peer.Read(1));
                           }});
  const auto transport = http::MakeInProcessTransport(std::make_shared<Relaying>(backend.url()));
  CHECK(Ok(transport->Send(TestContext(), {}))->status() == 503);
  const auto reply = Ok(transport->Send(
      TestContext(), {.headers = {{"Connection", "Upgrade"}, {"Upgrade", "chat/1"}}}));
  const std::unique_ptr<http::Duplex> duplex = reply->TakeDuplex();
  REQUIRE(duplex != nullptr);
  CHECK(reply->TakeDuplex() == nullptr);
  duplex->Queue("x");
  REQUIRE_OK(duplex->Flush(TestContext()));
  std::string echoed;
  CHECK(Ok(duplex->Read(TestContext(), echoed)));
  CHECK(echoed == "x");
  CHECK_FALSE(Ok(duplex->Read(TestContext(), echoed)));
}

TEST_CASE("a relay lets only so many requests wait for their answers") {
  std::promise<void> asked;
  const RawServer backend({[&](RawSocket& peer) {
    peer.ReadHead();
    asked.set_value();
    peer.ReadToEnd();
  }});
  Relaying relaying(backend.url(), 1);
  const std::jthread waiter(
      [&](const std::stop_token& stop) { relaying.Handle(Context(stop), {}); });
  asked.get_future().wait();
  CHECK(relaying.Handle(TestContext(), {}).status == 429);
}

}  // namespace
}  // namespace keelson::test
