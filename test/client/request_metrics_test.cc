// SPDX-License-Identifier: Apache-2.0
#include "client/scripted_server.h"
#include "http/handlers.h"
#include "keelson/base/metrics.h"
#include "keelson/client/config.h"
#include "keelson/client/request.h"
#include "keelson/http/listener.h"
#include "support/check.h"
#include "support/scrape.h"

namespace keelson::test {
namespace {

TEST_CASE("every attempt is counted, and every request but a stream is timed") {
  const Context ctx = TestContext();
  const ScriptedServer server{Turn{.send_error = absl::UnavailableError("refused")},
                              FailureTurn(429, "TooManyRequests"), Turn{}};
  REQUIRE_OK(RequestBuilder(server.client(), "PUT").Do(ctx));
  REQUIRE_OK(RequestBuilder(server.client(), "GET").Open(ctx));
  for (const char* method : {"A", "B"}) REQUIRE_OK(RequestBuilder(server.client(), method).Do(ctx));

  const std::string page = server.client().options().metrics->Scrape(ctx);
  const std::string total = "rest_client_requests_total";
  CHECK(SampleOf(page, total, {R"(method="PUT")"}) == "1 1 1");
  CHECK(SampleOf(page, total, {R"(code="<error>")"}) == "1");
  CHECK(SampleOf(page, total, {R"(method="GET")", R"(code="200")"}) == "1");
  CHECK(SampleOf(page, total, {R"(method="other")"}) == "2");
  CHECK(SampleOf(page, "rest_client_request_retries_total", {R"(verb="PUT")"}) == "1 1");
  CHECK(SampleOf(page, "rest_client_request_duration_seconds_count", {R"(verb="PUT")"}) == "1");
  CHECK(SampleOf(page, "rest_client_request_duration_seconds_count", {R"(verb="GET")"}).empty());
}

TEST_CASE("a client with other options has the same server, and the same series unless told") {
  const Context ctx = TestContext();
  const auto listener =
      Ok(http::Listener::Create(HandlerOf([](const Context& /*ctx*/, const http::Request& request) {
        return http::Response{.body = std::string(request.headers.Get("User-Agent"))};
      })));
  const Client client(Ok(Connect({.server = {.url = listener.url()}})));
  CHECK(Ok(RequestBuilder(client.WithOptions({.user_agent = "other"}), "GET").Do(ctx)).body ==
        "other");
  const auto own = std::make_shared<MetricRegistry>();
  const Client apart = client.WithOptions({.metrics = own});
  REQUIRE_OK(RequestBuilder(apart, "GET").Do(ctx));

  const std::string host = "host=\"" + listener.address().ToString() + "\"";
  for (const auto& registry : {own, client.options().metrics}) {
    CHECK(SampleOf(registry->Scrape(ctx), "rest_client_requests_total", {host}) == "1");
  }
}

}  // namespace
}  // namespace keelson::test
