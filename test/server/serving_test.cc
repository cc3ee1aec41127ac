// SPDX-License-Identifier: Apache-2.0
#include <filesystem>
#include <fstream>
#include <future>
#include <thread>

#include "gizmo.pb.h"
#include "http/handlers.h"
#include "keelson/apiserver/request_header.h"
#include "keelson/http/socket_transport.h"
#include "keelson/server/server.h"
#include "support/rest_client.h"
#include "support/temp_dir.h"

namespace keelson::test {
namespace {

const std::string kServedGizmos = "/apis/example.com/v1/namespaces/a/gizmos";

std::shared_ptr<http::Transport> Trusting(const std::string& url, const std::string& authority,
                                          bool http2 = true) {
  return Ok(
      http::MakeSocketTransport({.url = url, .tls = {.authorities = authority}, .http2 = http2}));
}

http::Request WithToken(const std::string& token, std::string target, std::string method = "GET") {
  return {.method = std::move(method),
          .target = std::move(target),
          .headers = {{"Authorization", "Bearer " + token}}};
}

TEST_CASE("a certificate of one's own is served as its files change, with no admin unless wanted") {
  const TempDir folder;
  const auto renew = [&] {
    const http::Credentials authority = Ok(http::MakeCertificateAuthority("company"));
    const http::Credentials own = Ok(http::IssueServerCertificate(authority, {"127.0.0.1"}));
    std::ofstream(folder / "tls.crt") << own.certificate;
    std::ofstream(folder / "tls.key") << own.key;
    return authority.certificate;
  };
  const std::string first = renew();
  ServeOptions options{.credentials_directory = folder / "credentials",
                       .certificate_files = {folder / "tls.crt", folder / "tls.key"}};
  Server server = Ok(Server::Create({}));
  const ServerEndpoint endpoint = Ok(server.Listen(TestContext(), options));

  CHECK(endpoint.admin_token.empty());
  CHECK_FALSE(std::filesystem::exists(folder / "credentials"));
  CHECK(Fetch(*Trusting(endpoint.url, first), {.target = "/livez"}) == "200 ok");
  CHECK(Fetch(*Trusting(endpoint.url, first), WithToken("", "/apis")).starts_with("403 "));
  CHECK(Fetch(*Trusting(endpoint.url, renew()), {.target = "/livez"}) == "200 ok");
  CHECK_THAT(Fetch(*Trusting(endpoint.url, first)), Contains("TLS failed"));

  options.kubeconfig = folder / "kubeconfig";
  CHECK_FALSE(Ok(Ok(Server::Create({})).Listen(TestContext(), options)).admin_token.empty());
  options.admin = false;
  CHECK_THAT(MessageOf(Ok(Server::Create({})).Listen(TestContext(), options)),
             Contains("administrator"));
  CHECK_THAT(MessageOf(Ok(Server::Create({})).Listen(TestContext(), {.certificate_files = {"a"}})),
             Contains("together"));
}

TEST_CASE("without an admin, neither a kept token nor the kept authority lets anyone in") {
  const TempDir folder;
  const ServerEndpoint before =
      Ok(Ok(Server::Create({})).Listen(TestContext(), {.credentials_directory = folder.path()}));
  const auto read = [&](const char* name) {
    return (std::ostringstream() << std::ifstream(folder / name).rdbuf()).str();
  };
  const http::Credentials master = Ok(
      http::IssueClientCertificate({read("ca.crt"), read("ca.key")}, {"root", {"system:masters"}}));
  const bool admin = GENERATE(true, false);
  Server server = Ok(Server::Create({}));
  const ServerEndpoint now =
      Ok(server.Listen(TestContext(), {.credentials_directory = folder.path(), .admin = admin}));

  CHECK(RestClient(Trusting(now.url, now.certificate_authority))
            .Send(WithToken(before.admin_token, "/metrics"))
            .code == (admin ? 200 : 401));
  const RestClient holder(Ok(http::MakeSocketTransport(
      {.url = now.url, .tls = {.authorities = now.certificate_authority, .credentials = master}})));
  CHECK(holder.Get("/metrics").code == (admin ? 200 : 403));
}

// Holds each request for /hold until it is released, and lets anyone do anything.
struct Turnstile final : Authorizer {
  Decision Authorize(const Context& ctx, const User& /*user*/, const Access& access) override {
    if (access.path != "/hold") return {Decision::kAllow};
    entered.Raise();
    return {released.Await(1, ctx) ? Decision::kAllow : Decision::kDeny};
  }

  Counter entered;
  Counter released;
};

TEST_CASE("a stop turns unready, then ends the watches cleanly and finishes what is in flight") {
  const bool http2 = GENERATE(true, false);
  const auto turnstile = std::make_shared<Turnstile>();
  Server server = Ok(Server::Create(
      {.resources = {Resource<servertest::Gizmo>()}, .api = {.authorizer = turnstile}}));
  const ServerEndpoint endpoint =
      Ok(server.Listen(TestContext(), {.stop_delay = absl::Milliseconds(200)}));
  const auto transport = Trusting(endpoint.url, endpoint.certificate_authority, http2);
  const auto watch = Ok(transport->Send(TestContext(), {.target = kServedGizmos + "?watch=1"}));
  auto held =
      std::async(std::launch::async, [&] { return Fetch(*transport, {.target = "/hold"}); });
  REQUIRE(turnstile->entered.Await(1));
  const RestClient inside(server.Connect());
  REQUIRE(inside.Get("/readyz").code == 200);

  auto stopped = std::async(std::launch::async, [&] { return server.Stop(); });

  CHECK_OK(watch->ReadAll(TestContext()));
  CHECK_THAT(inside.Get("/readyz").body.as_string(), Contains("[-]shutdown failed"));
  CHECK(inside.Get("/livez").code == 200);
  turnstile->released.Raise();
  CHECK(held.get().starts_with("404 "));
  CHECK_OK(stopped.get());
}

TEST_CASE("one user's flood leaves slots for others, and for that user's own Lease") {
  const bool http2 = GENERATE(true, false);
  const auto turnstile = std::make_shared<Turnstile>();
  Server server = Ok(Server::Create({.api = {.authenticators = {MakeBearerTokenAuthenticator(
                                                 {{"f", {"flooder"}}, {"o", {"other"}}})},
                                             .authorizer = turnstile}}));
  const ServerEndpoint endpoint =
      Ok(server.Listen(TestContext(), {.limits = {.max_requests_in_flight = 8}}));
  const auto transport = Trusting(endpoint.url, endpoint.certificate_authority, http2);
  const RestClient api(transport);
  std::vector<std::future<std::string>> flood(6);
  for (int i = 0; i < 6; ++i) {
    flood[i] =
        std::async(std::launch::async, [&] { return Fetch(*transport, WithToken("f", "/hold")); });
    REQUIRE(turnstile->entered.Await(i + 1));
  }
  http::Request disguised = WithToken("f", "/version");
  disguised.headers.Add("Impersonate-User", "someone");

  CHECK(api.Send(WithToken("f", "/version"))["details"]["retryAfterSeconds"] == 1);
  CHECK(api.Send(disguised).code == 429);
  CHECK(api.Send(WithToken("o", "/version")).code == 200);
  CHECK(
      api.Send(WithToken("f", "/apis/coordination.k8s.io/v1/namespaces/a/leases/l", "PUT")).code ==
      404);
  CHECK(api.Send(WithToken("f", "/livez")).code == 200);

  turnstile->released.Raise();
  for (auto& one : flood) CHECK(one.get().starts_with("404 "));
  CHECK(api.Send(WithToken("f", "/version")).code == 200);
}

TEST_CASE(
    "under one authority, a proxy's certificate names no user, and a user's speaks for none") {
  const http::Credentials authority = Ok(http::MakeCertificateAuthority("both"));
  const std::string& pem = authority.certificate;
  CHECK_THAT(MessageOf(MakeRequestHeaderAuthenticator({.authorities = pem}, pem)),
             Contains("allowed names"));
  std::string last_user;
  Server server =
      Ok(Server::Create({.api = {.authenticators = {Ok(MakeRequestHeaderAuthenticator(
                                     {.authorities = pem, .allowed_names = {"proxy"}}, pem))},
                                 .audit = {.record = [&](const AuditEvent& event) {
                                   last_user = event.user.name;
                                 }}}}));
  const ServerEndpoint endpoint = Ok(server.Listen(TestContext(), {.client_authorities = pem}));
  const auto caller = [&](const std::string& name, const http::Headers& headers) {
    const auto transport = Ok(http::MakeSocketTransport(
        {.url = endpoint.url,
         .tls = {.authorities = endpoint.certificate_authority,
                 .credentials = Ok(http::IssueClientCertificate(authority, {name}))}}));
    Fetch(*transport, {.target = "/version", .headers = headers});
    return last_user;
  };

  CHECK(caller("proxy", {{"X-Remote-User", "ann"}}) == "ann");
  CHECK(caller("proxy", {}) == "system:anonymous");
  CHECK(caller("proxy", {{"Authorization", "Bearer wrong"}}).empty());
  CHECK(caller("bob", {{"X-Remote-User", "ann"}}) == "bob");
}

}  // namespace
}  // namespace keelson::test
