// SPDX-License-Identifier: Apache-2.0
#include "keelson/tokens/oidc.h"

#include <openssl/pem.h>
#include <openssl/rsa.h>

#include <mutex>

#include "absl/strings/escaping.h"
#include "keelson/server/server.h"
#include "support/rest_client.h"
#include "tokens/format/jwt.h"

namespace keelson::test {
namespace {

tokens::KeyPtr NewRsaKey(const std::string& algorithm) {
  tokens::Key key{
      .algorithm = algorithm, .id = "rsa", .handle = {EVP_RSA_gen(2048), EVP_PKEY_free}};
  BIO* const out = BIO_new(BIO_s_mem());
  REQUIRE(PEM_write_bio_PUBKEY(out, key.handle.get()) == 1);
  char* data = nullptr;
  const long size = BIO_get_mem_data(out, &data);
  key.jwk = Ok(tokens::ReadKeys(std::string(data, data + size), "")).front()->jwk;
  BIO_free(out);
  key.jwk.Ensure("kid") = key.id;
  key.jwk.Ensure("alg") = algorithm;
  return std::make_shared<tokens::Key>(key);
}

struct KeyPublisher final : http::Handler {
  http::Response Handle(const Context& /*ctx*/, http::Request request) override {
    const std::lock_guard lock(mutex);
    if (request.target == "/realm/.well-known/openid-configuration") {
      return {.body =
                  ToJson(Value(Value::Map{{"issuer", issuer}, {"jwks_uri", issuer + "/keys"}}))};
    }
    ++fetches;
    return {.status = keys.empty() ? 503 : 200, .body = ToJson(Value(Value::Map{{"keys", keys}}))};
  }
  void Publish(Value::Array given) {
    const std::lock_guard lock(mutex);
    keys = std::move(given);
  }

  std::mutex mutex;
  std::string issuer;
  Value::Array keys;
  std::atomic<int> fetches = 0;
};

struct SignIn {
  explicit SignIn(OidcOptions options = {}) {
    provider->issuer = options.issuer = listener.url() + "/realm";
    provider->Publish({Yaml("{kty: oct, k: c2VjcmV0}"), key->jwk});
    options.audiences = {"fleet"};
    options.authorities = authority.certificate;
    server = Ok(Server::Create(
        {.api = {.clock = clock,
                 .audit = {.record = [this](const AuditEvent& event) { last = event.user; }}},
         .extensions = {Oidc(options)}}));
  }

  Value Claims(const std::string& changes = "{}") const {
    Value claims = Value::Map{
        {"iss", provider->issuer}, {"aud", "fleet"}, {"sub", "ann"}, {"exp", 1'800'000'000}};
    const Value changed = Yaml(changes);
    for (const auto& [name, value] : changed.as_map()) claims.Ensure(name) = value;
    return claims;
  }
  // With no name, if the token is refused.
  User Holder(const std::string& token) {
    RestClient(server->Connect({}))
        .Send({.target = "/version", .headers = {{"Authorization", "Bearer " + token}}});
    return last;
  }
  User With(const std::string& changes, const tokens::KeyPtr& signer = nullptr) {
    return Holder(Ok(tokens::SignJwt(signer ? *signer : *key, ToJson(Claims(changes)))));
  }

  const tokens::KeyPtr key = Ok(tokens::MakeSigningKey());
  const http::Credentials authority = Ok(http::MakeCertificateAuthority("provider"));
  const std::shared_ptr<KeyPublisher> provider = std::make_shared<KeyPublisher>();
  const http::Listener listener = Ok(http::Listener::Create(
      provider, {.credentials = Ok(http::IssueServerCertificate(authority, {"127.0.0.1"}))}));
  const std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  User last;
  std::optional<Server> server;
};

TEST_CASE("an ID token names its user and groups as the options say") {
  SignIn plain;
  CHECK(plain.With("{aud: [other, fleet], groups: [dev]}") ==
        User{plain.provider->issuer + "#ann", "", {"system:authenticated"}});

  SignIn by_email({.username_claim = "email", .groups_claim = "roles", .groups_prefix = "sso:"});
  CHECK(by_email.With("{email: a@example.com, roles: [dev, 'system:masters']}") ==
        User{"a@example.com", "", {"sso:dev", "sso:system:masters", "system:authenticated"}});
  CHECK(by_email.With("{email: a@example.com, email_verified: true, roles: dev}").groups.at(0) ==
        "sso:dev");
  CHECK(by_email.With("{email: a@example.com, email_verified: false}").name.empty());
  CHECK(by_email.With("{}").name.empty());
}

TEST_CASE("an ID token that is forged, stale, for another or too mighty is refused") {
  SignIn sign_in(
      {.username_prefix = "", .groups_claim = "groups", .required_claims = {{"sub", "ann"}}});
  REQUIRE(sign_in.With("{}").name == "ann");
  for (const char* const changes :
       {"{aud: other}", "{aud: null}", "{iss: 'https://other'}", "{exp: 1700000000}", "{exp: null}",
        "{nbf: 1700000100}", "{sub: bob}", "{groups: ['system:masters']}", "{groups: [1]}"}) {
    INFO(changes);
    CHECK(sign_in.With(changes).name.empty());
  }
  tokens::Key forger = *Ok(tokens::MakeSigningKey());
  forger.id = sign_in.key->id;
  CHECK(sign_in.With("{}", std::make_shared<tokens::Key>(forger)).name.empty());
  const std::string claims = absl::WebSafeBase64Escape(ToJson(sign_in.Claims()));
  for (const char* const header : {R"({"alg":"none"})", R"({"alg":"HS256"})"}) {
    CHECK(sign_in.Holder(absl::WebSafeBase64Escape(header) + "." + claims + ".AAAA").name.empty());
  }
}

TEST_CASE("the provider's keys are followed, without a request for each stranger's token") {
  SignIn sign_in({.username_prefix = ""});
  const tokens::KeyPtr next = NewRsaKey(GENERATE("RS256", "RS512"));
  CHECK(sign_in.provider->fetches == 0);
  REQUIRE(sign_in.With("{}").name == "ann");

  sign_in.provider->Publish({sign_in.key->jwk, next->jwk});
  CHECK(sign_in.With("{}", next).name.empty());
  CHECK(sign_in.provider->fetches == 1);
  sign_in.clock->Advance(absl::Seconds(10));
  CHECK(sign_in.With("{}", next).name == "ann");

  sign_in.provider->Publish({});
  sign_in.clock->Advance(absl::Hours(1));
  CHECK(sign_in.With("{}").name == "ann");
  sign_in.provider->Publish({next->jwk});
  sign_in.clock->Advance(absl::Hours(1));
  CHECK(sign_in.With("{}").name.empty());
  CHECK(sign_in.provider->fetches == 4);
}

TEST_CASE("OIDC options that cannot work stop the server from being made") {
  const auto fault = [](const OidcOptions& options) {
    return MessageOf(Server::Create({.extensions = {Oidc(options)}}));
  };
  CHECK_THAT(fault({.issuer = "http://127.0.0.1", .audiences = {"a"}}), Contains("https"));
  CHECK_THAT(fault({.issuer = "https://127.0.0.1"}), Contains("audience"));
  CHECK_THAT(fault({.issuer = "https://127.0.0.1", .audiences = {"a"}, .authorities = "x"}),
             Contains("authorities"));
}

}  // namespace
}  // namespace keelson::test
