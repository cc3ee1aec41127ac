// SPDX-License-Identifier: Apache-2.0
#include "keelson/webhook/caller.h"

#include <atomic>
#include <latch>
#include <set>
#include <thread>

#include "keelson/http/tls.h"
#include "support/backend.h"

namespace keelson::test {
namespace {

using test::Contains;
using webhook::Caller;

const ObjectKey kService = {"ns", "hook"};

class FunctionHandler final : public http::Handler {
 public:
  using Function = std::function<http::Response(const Context&)>;
  explicit FunctionHandler(Function answer) : answer_(std::move(answer)) {}
  http::Response Handle(const Context& ctx, http::Request /*request*/) override {
    return answer_(ctx);
  }

 private:
  const Function answer_;
};

Caller CallerOf(FunctionHandler::Function answer) {
  auto services = std::make_shared<webhook::LocalServices>();
  services->Map(kService, std::make_shared<FunctionHandler>(std::move(answer)));
  return Caller({.service = webhook::ServiceReference{kService}}, services);
}

// A TLS server on loopback that answers with an empty object.
struct SecureBackend {
  explicit SecureBackend(const std::string& host)
      : backend([](const http::Request&) { return http::Response{.body = "{}"}; },
                {.credentials = Ok(http::IssueServerCertificate(authority, {host}))}) {}

  std::string Url(const std::string& host, const std::string& path = "") const {
    return "https://" + host + ":" + std::to_string(backend.port()) + path;
  }

  const http::Credentials authority = Ok(http::MakeCertificateAuthority("hooks"));
  Backend backend;
};

TEST_CASE("calls to a url keep its path, say how long they wait, and share one connection") {
  const SecureBackend server("127.0.0.1");
  const Caller caller(
      {.url = server.Url("127.0.0.1", "/a b"), .authorities = server.authority.certificate},
      nullptr);
  for (int i = 0; i < 3; ++i) REQUIRE_OK(caller.Post(TestContext(), "[1]"));

  std::set<std::string> peers;
  for (const http::Request& request : server.backend.requests()) {
    CHECK(request.method == "POST");
    CHECK_THAT(request.target, Catch::Matchers::StartsWith("/a%20b?timeout="));
    CHECK(request.body == "[1]");
    peers.insert(request.peer_address);
  }
  CHECK(peers.size() == 1);
}

TEST_CASE("a path is called without its empty and dot segments") {
  const SecureBackend server("127.0.0.1");
  for (const auto& [written, called] :
       {std::pair{"//check", "/check?"}, {"/../a/../b/.//c/", "/b/c?"}, {"", "/?"}, {"//", "/?"}}) {
    const Caller caller(
        {.url = server.Url("127.0.0.1", written), .authorities = server.authority.certificate},
        nullptr);
    REQUIRE_OK(caller.Post(TestContext(), "{}"));
    CHECK_THAT(server.backend.requests().back().target, Catch::Matchers::StartsWith(called));
  }
}

TEST_CASE("a service's certificate must have its name, and come from the given authority") {
  const SecureBackend server("hook.ns.svc");
  const auto services = std::make_shared<webhook::LocalServices>();
  const auto call = [&](const ObjectKey& service, const std::string& authorities) {
    services->Map(service, server.backend.port());
    return Caller({.service = webhook::ServiceReference{service, 8443},
                   .path = "/check",
                   .authorities = authorities},
                  services)
        .Post(TestContext(), "{}");
  };
  CHECK_OK(call(kService, server.authority.certificate));
  CHECK_FALSE(call({"ns", "other"}, server.authority.certificate).ok());
  CHECK_THAT(
      MessageOf(call(kService, Ok(http::MakeCertificateAuthority("other")).certificate)),
      Contains(R"(Post "https://hook.ns.svc:8443/check?timeout=)") &&
          Contains(
              "tls: failed to verify certificate: x509: certificate signed by unknown authority"));
  CHECK_FALSE(call(kService, "not PEM").ok());
  REQUIRE(server.backend.requests().size() == 1);
  CHECK(server.backend.requests()[0].headers.Get("Host") == "hook.ns.svc:8443");
}

TEST_CASE("LocalServices finds only what is mapped or on loopback, and says how to map the rest") {
  webhook::LocalServices services;
  CHECK_THAT(MessageOf(services.Resolve(TestContext(), {kService})),
             Contains("ns/hook") && Contains("MapService"));
  for (const char* host : {"example.invalid", "192.0.2.1", "localhost.invalid"}) {
    CHECK_THAT(MessageOf(services.ResolveUrl(TestContext(), {host, 443})), Contains("MapService"));
  }
  CHECK(Ok(services.ResolveUrl(TestContext(), {"LocalHost", 1})).address.host == "127.0.0.1");
  services.Map(kService, 7);
  CHECK(Ok(services.Resolve(TestContext(), {kService})).address.port == 7);
  services.Unmap(kService);
  CHECK_FALSE(services.Resolve(TestContext(), {kService}).ok());
}

TEST_CASE("an address that the resolver's rule forbids is not dialled") {
  struct Strict final : webhook::ServiceResolver {
    absl::StatusOr<webhook::Destination> Resolve(
        const Context& /*ctx*/, const webhook::ServiceReference& reference) override {
      return webhook::Destination{
          .address = {"127.0.0.1", static_cast<std::uint16_t>(reference.port)},
          .allow_loopback = false};
    }
  };
  const SecureBackend server("hook.ns.svc");
  const Caller caller({.service = webhook::ServiceReference{kService, server.backend.port()},
                       .authorities = server.authority.certificate},
                      std::make_shared<Strict>());
  CHECK_THAT(MessageOf(caller.Post(TestContext(), "{}")), Contains("address not allowed"));
  CHECK(server.backend.requests().empty());
}

TEST_CASE("a redirect, an HTTP error and a reply that is no JSON each fail the call") {
  const auto outcome = [](int status, const std::string& body) {
    return MessageOf(CallerOf([&](const Context&) {
                       return http::Response{
                           .status = status, .headers = {{"Location", "/else"}}, .body = body};
                     }).Post(TestContext(), "{}"));
  };
  CHECK_THAT(outcome(307, "{}"), Contains("HTTP status 307"));
  CHECK_THAT(outcome(404, ""), Contains("the server could not find the requested resource"));
  CHECK_THAT(outcome(500, "bro\nken\n"), Contains(R"(an error on the server ("bro\nken") has)"));
  CHECK_THAT(outcome(200, "<html>"), Contains("not JSON"));
}

TEST_CASE("a reply that never ends is cut off at the limit") {
  struct Endless final : http::Stream {
    void Start(std::function<void()> /*wake*/) override {}
    Next Read(const Context& /*ctx*/, std::string& out) override {
      out.append(4096, ' ');
      return {Next::kMore};
    }
  };
  const auto reply = CallerOf([](const Context&) {
                       return http::Response{.stream = std::make_unique<Endless>()};
                     }).Post(TestContext(), "{}", {.max_reply_bytes = 100'000});
  CHECK(absl::IsResourceExhausted(reply.status()));
  CHECK_THAT(MessageOf(reply), Contains("100000 bytes"));
}

TEST_CASE("a call ends at its time-out") {
  const auto reply = CallerOf([](const Context& ctx) {
                       ctx.Sleep(absl::Hours(1)).IgnoreError();
                       return http::Response{.body = "{}"};
                     }).Post(TestContext(), "{}", {.timeout = absl::Milliseconds(5)});
  CHECK(absl::IsDeadlineExceeded(reply.status()));
  CHECK_THAT(MessageOf(reply),
             Contains(R"(?timeout=1s": context deadline exceeded)") && Contains("5ms"));
}

TEST_CASE("a call beyond those that may wait for one webhook fails at once") {
  std::latch waiting(Caller::kMaxWaitingCalls);
  std::latch released(1);
  std::atomic<int> calls = 0;
  const Caller caller = CallerOf([&](const Context&) {
    if (++calls <= Caller::kMaxWaitingCalls) waiting.count_down();
    released.wait();
    return http::Response{.body = "{}"};
  });
  std::vector<std::jthread> threads;
  threads.reserve(Caller::kMaxWaitingCalls);
  for (int i = 0; i < Caller::kMaxWaitingCalls; ++i) {
    threads.emplace_back([&] { caller.Post(TestContext(), "{}").IgnoreError(); });
  }
  waiting.wait();
  CHECK(absl::IsResourceExhausted(caller.Post(TestContext(), "{}").status()));
  released.count_down();
  threads.clear();
  CHECK_OK(caller.Post(TestContext(), "{}"));
}

TEST_CASE("webhooks that hang together leave room for other requests, and for one that works") {
  std::latch waiting(Caller::kMaxWaitingCallsTogether);
  std::latch released(1);
  const ObjectKey quick_service = {"ns", "quick"};
  const auto services = std::make_shared<webhook::LocalServices>();
  services->Map(quick_service, std::make_shared<FunctionHandler>(
                                   [](const Context&) { return http::Response{.body = "{}"}; }));
  services->Map(kService, std::make_shared<FunctionHandler>([&](const Context&) {
                  if (!waiting.try_wait()) waiting.count_down();
                  released.wait();
                  return http::Response{.body = "{}"};
                }));
  const auto caller_of = [&](const ObjectKey& service) {
    return Caller({.service = webhook::ServiceReference{service}}, services);
  };
  const Caller hanging[] = {caller_of(kService), caller_of(kService), caller_of(kService)};
  std::vector<std::jthread> threads;
  threads.reserve(Caller::kMaxWaitingCallsTogether);
  for (int i = 0; i < Caller::kMaxWaitingCallsTogether; ++i) {
    threads.emplace_back([&, i] { hanging[i % 3].Post(TestContext(), "{}").IgnoreError(); });
  }
  waiting.wait();

  CHECK_THAT(MessageOf(hanging[0].Post(TestContext(), "{}")), Contains("this webhook and others"));
  CHECK_OK(caller_of(quick_service).Post(TestContext(), "{}"));
  released.count_down();
}

}  // namespace
}  // namespace keelson::test
