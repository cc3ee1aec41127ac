// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/socket_transport.h"
#include "keelson/http/tls.h"
#include "keelson/server/server.h"
#include "support/rest_client.h"

namespace keelson::test {
namespace {

// Believes the header X-Remote-User of a certificate from one authority.
struct FrontProxy final : Authenticator {
  explicit FrontProxy(const http::Credentials& authority)
      : fingerprint(Ok(http::Fingerprints(authority.certificate)).front()),
        pem(authority.certificate) {}

  absl::StatusOr<std::optional<User>> Authenticate(const Context& /*ctx*/,
                                                   const http::Request& request) override {
    const auto name = request.headers.Get("X-Remote-User");
    const auto& peer = request.peer_certificate;
    if (name.empty() || !peer || peer->authority != fingerprint) return std::nullopt;
    return User{.name = std::string(name)};
  }

  std::string Authorities() const override { return pem; }

  const std::string fingerprint;
  const std::string pem;
};

// Whom the server takes the holder of that authority's certificate for.
std::string CallerOf(const ServerEndpoint& endpoint, const http::Credentials& authority,
                     const http::Headers& headers = {}) {
  const RestClient api(Ok(http::MakeSocketTransport(
      {.url = endpoint.url,
       .tls = {.authorities = endpoint.certificate_authority,
               .credentials = Ok(http::IssueClientCertificate(authority, {"holder"}))}})));
  const std::string refusal =
      api.Send({.target = "/metrics", .headers = headers})["message"].as_string();
  const std::size_t start = refusal.find('"') + 1;
  return refusal.substr(start, refusal.find('"', start) - start);
}

TEST_CASE("an embedder's authenticator is asked first, and can tell the authorities apart") {
  const http::Credentials users = Ok(http::MakeCertificateAuthority("same name"));
  const http::Credentials proxies = Ok(http::MakeCertificateAuthority("same name"));
  const bool names_users = GENERATE(true, false);
  Server server =
      Ok(Server::Create({.api = {.authenticators = {std::make_shared<FrontProxy>(proxies)}}}));
  ServeOptions options{.client_authorities = users.certificate};
  if (names_users) options.client_authorities += proxies.certificate;
  const ServerEndpoint endpoint = Ok(server.Listen(TestContext(), options));

  CHECK(CallerOf(endpoint, proxies, {{"X-Remote-User", "ann"}}) == "ann");
  CHECK(CallerOf(endpoint, users, {{"X-Remote-User", "ann"}}) == "holder");
  CHECK(CallerOf(endpoint, proxies) == (names_users ? "holder" : "system:anonymous"));
}

TEST_CASE("no authenticator takes a caller in this process for someone else") {
  struct Everyone final : Authenticator {
    absl::StatusOr<std::optional<User>> Authenticate(const Context&,
                                                     const http::Request&) override {
      return User{.name = "guest"};
    }
  };
  const Server server =
      Ok(Server::Create({.api = {.authenticators = {std::make_shared<Everyone>()}}}));
  CHECK(RestClient(server.Connect()).Get("/metrics").code == 200);
}

// Keeps whom it was last asked about.
struct LastCaller final : Authorizer {
  Decision Authorize(const Context&, const User& user, const Access&) override {
    seen = user;
    return {Decision::kAllow};
  }
  User seen;
};

TEST_CASE("a caller in this process arrives whole, and with no certificate") {
  struct Witness final : http::Handler {
    http::Response Handle(const Context&, http::Request request) override {
      const bool as_promised = request.caller != nullptr && !request.peer_certificate;
      return {.status = as_promised ? 200 : 500, .body = "{}"};
    }
  };
  const auto last = std::make_shared<LastCaller>();
  const Server server = Ok(Server::Create({.api = {.authorizer = last}}));
  REQUIRE(server.api()->Mount("/witness", std::make_shared<Witness>()).ok());
  const User ann{"ann", "7", {"ops", "system:authenticated"}, {{"scopes", {"read", "write"}}}};

  CHECK(RestClient(server.Connect(ann)).Get("/witness").code == 200);
  CHECK(last->seen == ann);
}

TEST_CASE("a caller in this process that has no name is judged by its credentials") {
  const auto last = std::make_shared<LastCaller>();
  const Server server = Ok(Server::Create(
      {.api = {.authenticators = {MakeBearerTokenAuthenticator({{"secret", {.name = "bob"}}})},
               .authorizer = last}}));
  const RestClient api(server.Connect({.groups = {"system:masters"}}));

  api.Send({.target = "/version", .headers = {{"Authorization", "Bearer secret"}}});
  CHECK(last->seen.name == "bob");
  api.Get("/version");
  CHECK(last->seen == User{.name = "system:anonymous", .groups = {"system:unauthenticated"}});
}

TEST_CASE("a request's caller does not cross a socket") {
  Server server = Ok(Server::Create({}));
  const ServerEndpoint endpoint = Ok(server.Listen(TestContext()));
  const RestClient api(Ok(http::MakeSocketTransport(
      {.url = endpoint.url, .tls = {.authorities = endpoint.certificate_authority}})));
  const auto admin = std::make_shared<User>(User{.name = "admin", .groups = {"system:masters"}});
  CHECK(api.Send({.target = "/metrics", .caller = admin}).code == 403);
}

}  // namespace
}  // namespace keelson::test
