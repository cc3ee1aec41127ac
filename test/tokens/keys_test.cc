// SPDX-License-Identifier: Apache-2.0
#include <openssl/pem.h>
#include <openssl/rsa.h>

#include <future>
#include <mutex>

#include "keelson/http/tls.h"
#include "keelson/storage/memory.h"
#include "keelson/storage_sqlite/sqlite.h"
#include "keelson/tokens/tokens.h"
#include "support/temp_dir.h"
#include "tokens/fixture.h"
#include "tokens/format/jwt.h"

namespace keelson::test {
namespace {

using test::Contains;

const std::string kStoredKey = "/registry/keelson/token-signing-key";
const std::string kKeySet = "/openid/v1/jwks";
const std::string kConfiguration = "/.well-known/openid-configuration";

// Takes `key`.
std::string PemOf(EVP_PKEY* key, const EVP_CIPHER* cipher = nullptr) {
  BIO* const out = BIO_new(BIO_s_mem());
  char password[] = "password";
  REQUIRE(PEM_write_bio_PrivateKey(out, key, cipher, nullptr, 0, nullptr, password) == 1);
  char* data = nullptr;
  const long size = BIO_get_mem_data(out, &data);
  std::string pem(data, data + size);
  BIO_free(out);
  EVP_PKEY_free(key);
  return pem;
}

std::string CurveKey(const char* curve = "P-256") { return PemOf(EVP_EC_gen(curve)); }

tokens::KeyPtr KeyOf(const std::string& pem) { return Ok(tokens::ReadSigningKey(pem, "a key")); }

ControlPlaneOptions On(std::shared_ptr<Storage> storage, ServiceAccountTokenOptions options = {}) {
  return {.server = {.storage = std::move(storage)}, .builtin = {.tokens = std::move(options)}};
}

TEST_CASE("the signing key is made when first needed, and survives a restart") {
  const TempDir directory;
  const auto open = [&] { return Ok(OpenSqliteStorage({.path = directory / "store"})); };
  std::string token;
  {
    const std::shared_ptr<Storage> storage = open();
    const TokenCluster first(On(storage));
    CHECK(!first.Accepts(TokenCluster().Token()));
    CHECK(IsNotFound(storage->Get(TestContext(), kStoredKey).status()));
    token = first.Token();
    CHECK_OK(storage->Get(TestContext(), kStoredKey));
  }
  const TokenCluster second(On(open()));
  CHECK(second.Accepts(token));
  CHECK(PartOf(second.Token(), 0) == PartOf(token, 0));
}

TEST_CASE("servers on one store agree on a key, though they all need it at once") {
  const std::shared_ptr<Storage> storage = MakeMemoryStorage();
  TokenCluster clusters[] = {TokenCluster(On(storage)), TokenCluster(On(storage))};
  std::vector<std::future<std::string>> replies;
  for (int i = 0; i < 8; ++i) {
    replies.push_back(std::async(std::launch::async, [api = clusters[i % 2].server().Connect()] {
      auto reply = api->Send(TestContext(), {.method = "POST",
                                             .target = kRobot + "/token",
                                             .headers = {{"Content-Type", "application/json"}},
                                             .body = "{}"});
      return reply.ok() ? (*reply)->ReadAll(TestContext()).value_or("") : "";
    }));
  }
  for (std::future<std::string>& reply : replies) {
    const std::string token = Ok(ParseJson(reply.get()))["status"]["token"].as_string();
    CHECK(clusters[0].Accepts(token));
    CHECK(clusters[1].Accepts(token));
  }
  CHECK(clusters[0].Get(kKeySet).body == clusters[1].Get(kKeySet).body);
}

TEST_CASE("a stored key that is deleted or spoilt vouches for no token") {
  const std::shared_ptr<Storage> storage = MakeMemoryStorage();
  const TokenCluster cluster(On(storage));
  const auto revision = [&] { return Ok(storage->Get(TestContext(), kStoredKey))->modified; };
  const std::string old = cluster.Token();
  REQUIRE(cluster.Accepts(old));

  REQUIRE_OK(storage->Delete(TestContext(), kStoredKey, revision()));
  CHECK(!cluster.Accepts(old));
  const std::string fresh = cluster.Token();
  CHECK(cluster.Accepts(fresh));
  CHECK(!cluster.Accepts(old));

  REQUIRE_OK(storage->Put(TestContext(), kStoredKey, "junk", {.expected = revision()}));
  CHECK(!cluster.Accepts(fresh));
  const Answer refused = cluster.Request("{}");
  CHECK(refused.code == 500);
  CHECK_THAT(refused["message"].as_string(), Contains(kStoredKey) && !Contains("junk"));
}

TEST_CASE("no key is stored beside encrypted Secrets, where a given one works") {
  const std::shared_ptr<Storage> storage = MakeMemoryStorage();
  const TokenCluster keyless(On(storage));
  REQUIRE_OK(storage->Put(TestContext(), "/registry/secrets/a/b", "k8s:enc:aescbc:v1:k:x", {}));

  for (const Answer& refused : {keyless.Request("{}"), keyless.Get(kKeySet)}) {
    CHECK(refused.code == 403);
    CHECK_THAT(refused["message"].as_string(), Contains("signing key"));
  }
  const TokenCluster given(On(storage, {.signing_key = CurveKey()}));
  CHECK(given.Accepts(given.Token()));
  CHECK(IsNotFound(storage->Get(TestContext(), kStoredKey).status()));
}

TEST_CASE("a given key signs, and is trusted where its public half is") {
  const auto [algorithm, curve] = GENERATE(table<std::string, const char*>(
      {{"RS256", nullptr}, {"ES256", "P-256"}, {"ES384", "P-384"}, {"ES512", "P-521"}}));
  const std::string pem = curve != nullptr ? CurveKey(curve) : PemOf(EVP_RSA_gen(2048));
  const std::shared_ptr<Storage> storage = MakeMemoryStorage();
  const TokenCluster signer(On(storage, {.signing_key = pem}));
  const TokenCluster trusting(On(storage, {.verifying_keys = CurveKey() + KeyOf(pem)->public_pem}));
  const std::string token = signer.Token();

  CHECK(PartOf(token, 0)["alg"] == algorithm);
  CHECK(signer.Accepts(token));
  CHECK(trusting.Accepts(token));
  CHECK(!signer.Accepts(trusting.Token()));
  CHECK(!TokenCluster(On(storage, {.issuer = "https://other.example",
                                   .api_audiences = {kIssuer},
                                   .signing_key = pem}))
             .Accepts(token));
  CHECK(trusting.Get(kKeySet)["keys"].as_array().size() == 3);
}

TEST_CASE("a certificate stands for its key") {
  const http::Credentials holder = Ok(http::MakeCertificateAuthority("holder"));
  const std::shared_ptr<Storage> storage = MakeMemoryStorage();
  CHECK(TokenCluster(On(storage, {.verifying_keys = holder.certificate}))
            .Accepts(TokenCluster(On(storage, {.signing_key = holder.key})).Token()));
}

TEST_CASE("malformed options are refused by name, and no key is shown") {
  const std::string good = CurveKey();
  const auto refusal = [&](ServiceAccountTokenOptions options) {
    const absl::Status status = CreateControlPlane(On(nullptr, std::move(options))).status();
    CHECK(absl::IsInvalidArgument(status));
    CHECK_THAT(MessageOf(status), !Contains(good.substr(30, 20)));
    return MessageOf(status);
  };
  CHECK_THAT(refusal({.issuer = ""}), Contains("issuer"));
  CHECK_THAT(refusal({.api_audiences = {""}}), Contains("audience"));
  CHECK_THAT(refusal({.jwks_uri = "http://a"}), Contains("https"));
  CHECK_THAT(refusal({.signing_key = "junk"}), Contains("signing key: entry 1 is not PEM"));
  CHECK_THAT(refusal({.verifying_keys = good + good.substr(0, 100)}), Contains("entry 2"));
  CHECK_THAT(refusal({.signing_key = KeyOf(good)->public_pem}), Contains("no private key"));
  CHECK_THAT(refusal({.signing_key = PemOf(EVP_RSA_gen(1024))}), Contains("2048 bits"));
  CHECK_THAT(refusal({.signing_key = CurveKey("secp256k1")}), Contains("P-256"));
  CHECK_THAT(refusal({.signing_key = PemOf(EVP_EC_gen("P-256"), EVP_aes_128_cbc())}),
             Contains("unencrypted"));
}

TEST_CASE("an earlier issuer's tokens are accepted only if it is named") {
  const auto storage = MakeMemoryStorage();
  const std::string token = TokenCluster(On(storage, {.issuer = "old"})).Token();

  CHECK(!TokenCluster(On(storage, {.api_audiences = {"old"}})).Accepts(token));
  const TokenCluster both(On(storage, {.other_issuers = {"old"}}));
  CHECK(both.Accepts(token));
  CHECK(PartOf(both.Token(), 1)["iss"] == kIssuer);
}

TEST_CASE("discovery publishes the issuer and the public keys, before any token is signed") {
  const TokenCluster cluster;
  const Value keys = cluster.Get(kKeySet)["keys"];
  REQUIRE(keys.as_array().size() == 1);
  Texts members;
  for (const auto& member : keys.as_array()[0].as_map()) members.push_back(member.first);
  CHECK(members == Texts{"alg", "crv", "kid", "kty", "use", "x", "y"});
  CHECK(keys.as_array()[0]["kid"] == PartOf(cluster.Token(), 0)["kid"]);

  const Answer found = cluster.Send({.target = kConfiguration, .headers = {{"Host", "here:1"}}});
  CHECK(found["issuer"] == kIssuer);
  CHECK(found["jwks_uri"] == "https://here:1" + kKeySet);
  CHECK(found["id_token_signing_alg_values_supported"] == Yaml("[ES256]"));
  CHECK(cluster.Post(kKeySet, "{}").code == 405);
  CHECK(cluster.As({}).Get(kKeySet).code == 403);
  CHECK(TokenCluster(On(nullptr, {.jwks_uri = "https://k"})).Get(kConfiguration)["jwks_uri"] ==
        "https://k");
  CHECK(TokenCluster(On(nullptr, {.issuer = "no-url"})).Get(kConfiguration).code == 404);
}

TEST_CASE("a service account may read OIDC discovery by default, and another user may not") {
  const TokenCluster cluster;
  for (const std::string& path : {kConfiguration, kKeySet}) {
    CHECK(cluster.As({})
              .Send({.target = path, .headers = {{"Authorization", "Bearer " + cluster.Token()}}})
              .code == 200);
    CHECK(cluster.As({.name = "ann", .groups = {"system:authenticated"}}).Get(path).code == 403);
  }
}

TEST_CASE("a forged or malformed token is refused, and reaches no log") {
  std::mutex mutex;
  std::string log;
  const Logger logger(
      [&](const LogRecord& record) {
        const std::lock_guard lock(mutex);
        for (const LogField& field : record.fields) log += field.value;
      },
      LogLevel::kDebug);
  const tokens::KeyPtr key = KeyOf(CurveKey());
  const TokenCluster cluster({.server = {.api = {.logger = logger}},
                              .builtin = {.tokens = {.signing_key = key->private_pem}}});
  const std::string good = cluster.Token();
  const Texts parts = PartsOf(good);
  const auto encode = [](const std::string& text) { return absl::WebSafeBase64Escape(text); };
  const auto with_header = [&](const std::string& json) { return encode(json) + "." + parts[1]; };
  const auto signed_with = [&](const char* name, const Value& value) {
    Value claims = PartOf(good, 1);
    claims.Ensure(name) = value;
    return Ok(tokens::SignJwt(*key, ToJson(claims)));
  };
  const std::string confused = with_header(R"({"alg":"HS256"})");
  unsigned char mac[32];
  REQUIRE(EVP_Q_mac(nullptr, "HMAC", nullptr, "SHA256", nullptr, key->public_pem.data(),
                    key->public_pem.size(), reinterpret_cast<const unsigned char*>(confused.data()),
                    confused.size(), mac, sizeof mac, nullptr) != nullptr);
  REQUIRE(cluster.Accepts(good));
  REQUIRE(cluster.Accepts(signed_with("aud", kIssuer)));

  const std::pair<std::string, std::string> cases[] = {
      {with_header(R"({"alg":"none"})") + ".", "signature is missing"},
      {with_header(R"({"alg":"none"})") + "." + parts[2], "no key"},
      {confused + "." + encode(std::string(mac, mac + sizeof mac)), "no key"},
      {with_header(R"({"alg":"ES256","crit":["x"]})") + "." + parts[2], "header"},
      {parts[0] + "." + PartsOf(cluster.Token())[1] + "." + parts[2], "no key"},
      {parts[0] + "." + parts[1] + "." + encode(std::string(64, '\0')), "no key"},
      {parts[0] + "." + parts[1] + "." + encode("short"), "no key"},
      {good + "==", "signature"},
      {good + "\xc3\xa9", "signature"},
      {parts[0] + "." + encode(std::string(10'000, '[')) + "." + parts[2], "claims are malformed"},
      {Ok(tokens::SignJwt(*key, R"({"iss":"a","iss":"b"})")), "claims are malformed"},
      {good + std::string(kMaxTokenBytes, 'A'), "longer than 16384 bytes"},
      {signed_with("exp", "never"), "\"exp\""},
      {signed_with("exp", 1e300), "\"exp\""},
      {signed_with("nbf", std::int64_t{250'000'000'000}), "not valid yet"},
      {signed_with("kubernetes.io", nullptr), "\"namespace\""},
  };
  for (const auto& [token, why] : cases) {
    CHECK(!cluster.Accepts(token));
    CHECK_THAT(cluster.Refusal(token), Contains(why) && !Contains(parts[1].substr(0, 20)));
  }
  const std::lock_guard lock(mutex);
  CHECK_THAT(log, Contains("no key") && !Contains(parts[1].substr(0, 20)) && !Contains(parts[2]) &&
                      !Contains(key->private_pem.substr(30, 20)));
}

TEST_CASE("a token of kube-controller-manager's is good while its Secret holds it") {
  const tokens::KeyPtr key = KeyOf(CurveKey());
  const TokenCluster cluster(On(nullptr, {.verifying_keys = key->public_pem}));
  const std::string own = "kubernetes.io/serviceaccount/";
  const Value claims =
      Value::Map{{"iss", "kubernetes/serviceaccount"},
                 {"sub", "system:serviceaccount:default:robot"},
                 {own + "namespace", "default"},
                 {own + "secret.name", "s"},
                 {own + "service-account.name", "robot"},
                 {own + "service-account.uid", cluster.Get(kRobot)["metadata"]["uid"]}};
  const std::string token = Ok(tokens::SignJwt(*key, ToJson(claims)));
  const std::string secret = kDefault + "/secrets/s";

  CHECK(!cluster.Accepts(token));
  cluster.Create(kDefault + "/secrets", "{metadata: {name: s}, stringData: {token: other}}");
  CHECK(!cluster.Accepts(token));
  REQUIRE(cluster.MergePatch(secret, "stringData: {token: " + token + "}").code == 200);
  CHECK(cluster.Bearer(token)["status"]["userInfo"]["username"] == claims["sub"]);
  CHECK(cluster.Review(token, "[vault]")["authenticated"].is_null());
  cluster.MergePatch(secret, "metadata: {labels: {kubernetes.io/legacy-token-invalid-since: a}}");
  CHECK(!cluster.Accepts(token));
}

}  // namespace
}  // namespace keelson::test
