// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/testing/env.h"
#include "keelson/tokens/tokens.h"
#include "tokens/fixture.h"

namespace keelson::test {
namespace {

using test::Contains;

const std::string kExtra = "authentication.kubernetes.io/";

Value CreatePod(const Cluster& cluster, const std::string& metadata, const std::string& spec) {
  return cluster.Create(
      kDefault + "/pods",
      "{metadata: " + metadata + ", spec: {containers: [{name: c, image: i}], " + spec + "}}");
}

TEST_CASE("a request's metadata comes back as it was sent") {
  const Value reply = TokenCluster().Create(
      kRobot + "/token", "metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}");
  CHECK(reply["metadata"]["deletionTimestamp"] == "2020-01-01T00:00:00Z");
}

TEST_CASE("a token has Kubernetes' claims, and names its account") {
  const auto clock = std::make_shared<ManualClock>(absl::FromUnixSeconds(1'700'000'000));
  const TokenCluster cluster({.server = {.api = {.clock = clock}}});
  const std::string uid = cluster.Get(kRobot)["metadata"]["uid"].as_string();

  const Value reply = cluster.Create(kRobot + "/token", "{}");
  CHECK(reply["spec"]["audiences"] == Value(Value::Array{kIssuer}));
  CHECK(reply["status"]["expirationTimestamp"] == "2023-11-14T23:13:20Z");
  const std::string token = reply["status"]["token"].as_string();
  Value claims = PartOf(token, 1);
  const std::string id = claims["jti"].as_string();
  claims.mutable_map().Erase("jti");
  CHECK(claims == Yaml("{iss: '" + kIssuer + "', aud: ['" + kIssuer + "'], " +
                       "sub: 'system:serviceaccount:default:robot', " +
                       "iat: 1700000000, nbf: 1700000000, exp: 1700003600, " +
                       "kubernetes.io: {namespace: default, " +
                       "serviceaccount: {name: robot, uid: '" + uid + "'}}}"));
  CHECK(PartOf(cluster.Token(), 1)["jti"] != id);

  const Value user =
      Yaml("{username: 'system:serviceaccount:default:robot', uid: '" + uid + "', groups: " +
           "['system:serviceaccounts', 'system:serviceaccounts:default', 'system:authenticated']," +
           " extra: {" + kExtra + "credential-id: [JTI=" + id + "]}}");
  CHECK(cluster.Bearer(token)["status"]["userInfo"] == user);
  CHECK(cluster.Review(token)["user"] == user);
}

TEST_CASE("a request needs its account, a sensible life and audiences that fit") {
  const TokenCluster cluster;
  CHECK(cluster.Post(kDefault + "/serviceaccounts/absent/token", "{}").code == 404);
  CHECK(cluster.Post(kRobot + "/token", "metadata: {name: other}").Causes() ==
        Texts{"Invalid metadata.name"});
  CHECK(cluster.Post(kRobot + "/token", "metadata: {uid: other}").code == 409);
  CHECK(cluster.As({.name = "ann"}).Post(kRobot + "/token", "{}").code == 403);
  for (const std::string seconds : {"0", "599", "4294967297"}) {
    CHECK(cluster.Request("{expirationSeconds: " + seconds + "}").Causes() ==
          Texts{"Invalid spec.expirationSeconds"});
  }
  CHECK(cluster.Accepts(cluster.Token("{expirationSeconds: 600}")));
  CHECK(cluster.Accepts(cluster.Token("{expirationSeconds: 4294967296}")));
  CHECK(cluster.Request("{audiences: [" + std::string(kMaxTokenBytes, 'a') + "]}").Causes() ==
        Texts{"Forbidden spec.audiences"});
  CHECK(cluster.Accepts(
      cluster.Create(kRobot + "/token?dryRun=All", "{}")["status"]["token"].as_string()));
}

TEST_CASE("admission sees a completed request, and never its token") {
  struct Judge final : Admission {
    absl::Status Validate(const AdmissionRequest& request, const Object* object) override {
      if (request.subresource != "token") return absl::OkStatus();
      seen = Ok(ParseJson(Ok(Encode(*object, Format::kJson))));
      return ForbiddenError(request.resource, request.call.name, "no tokens today");
    }
    Value seen;
  };
  const auto judge = std::make_shared<Judge>();
  const TokenCluster cluster({.server = {.api = {.admission = {judge}}}});
  CHECK(cluster.Post(kRobot + "/token", "status: {token: mine}").code == 403);
  CHECK(judge->seen["metadata"]["name"] == "robot");
  CHECK(judge->seen["spec"]["audiences"] == Value(Value::Array{kIssuer}));
  CHECK(judge->seen["status"]["token"].as_string().empty());
}

TEST_CASE("a token lapses a minute after its expiry on the server's clock") {
  const auto clock = std::make_shared<ManualClock>();
  const TokenCluster cluster({.server = {.api = {.clock = clock}}});
  const std::string token = cluster.Token("{expirationSeconds: 600}");
  clock->Advance(absl::Seconds(660));
  CHECK(cluster.Accepts(token));
  clock->Advance(absl::Seconds(1));
  CHECK(!cluster.Accepts(token));
  CHECK_THAT(cluster.Refusal(token), Contains("has expired"));
}

TEST_CASE("a token is good only for its audiences, and any other sort only for the server") {
  const TokenCluster cluster(
      {.server = {.api = {.authenticators = {MakeBearerTokenAuthenticator({{"t", {"ann"}}})}}},
       .builtin = {.tokens = {.api_audiences = {"api", "also"}}}});
  const std::string foreign = cluster.Token("{audiences: [vault, db]}");
  CHECK(!cluster.Accepts(foreign));
  CHECK(cluster.Review(foreign)["authenticated"].is_null());
  CHECK(cluster.Review(foreign, "[db, x, vault]")["audiences"] == Yaml("[db, vault]"));
  CHECK(cluster.Accepts(cluster.Token("{audiences: [vault, also]}")));
  CHECK(!cluster.Accepts(cluster.Token("{audiences: ['" + kIssuer + "']}")));
  CHECK(PartOf(cluster.Token(), 1)["aud"] == Yaml("[api, also]"));

  CHECK(cluster.Review("t")["audiences"] == Yaml("[api, also]"));
  CHECK(cluster.Review("t", "[vault, also]")["audiences"] == Yaml("[also]"));
  CHECK(cluster.Review("t", "[vault]")["error"] == "invalid bearer token");
}

TEST_CASE("a token goes with its account or its bound object, and a namesake does not revive it") {
  const TokenCluster cluster;
  const auto [kind, collection, rest] = GENERATE(table<std::string, std::string, std::string>({
      {"ServiceAccount", kDefault + "/serviceaccounts", ""},
      {"Secret", kDefault + "/secrets", ""},
      {"Node", "/api/v1/nodes", ""},
      {"Pod", kDefault + "/pods",
       "spec: {serviceAccountName: robot, containers: [{name: c, image: i}]}"},
  }));
  const std::string object = "{metadata: {name: robot}, " + rest + "}";
  cluster.Post(collection, object);
  const std::string token =
      kind == "ServiceAccount" ? cluster.Token() : cluster.BoundToken(kind, "robot");
  CHECK(cluster.Accepts(token));

  REQUIRE(cluster.Delete(collection + "/robot").code == 200);
  CHECK(!cluster.Accepts(token));
  CHECK_THAT(cluster.Refusal(token), Contains(kind + " \"robot\" is gone"));
  cluster.Create(collection, object);
  CHECK_THAT(cluster.Refusal(token), Contains("another uid"));
}

TEST_CASE("a token outlasts a deletionTimestamp by a minute") {
  const auto clock = std::make_shared<ManualClock>();
  const TokenCluster cluster({.server = {.api = {.clock = clock}}});
  CreatePod(cluster, "{name: p}", "serviceAccountName: robot, nodeName: n1");
  const std::string bound = cluster.BoundToken("Pod", "p");
  const std::string unbound = cluster.Token();
  REQUIRE(cluster.MergePatch(kRobot, "metadata: {finalizers: [example.com/hold]}").code == 200);

  REQUIRE(cluster.Delete(kDefault + "/pods/p", "gracePeriodSeconds: 30").code == 200);
  clock->Advance(absl::Seconds(90));
  CHECK(cluster.Accepts(bound));
  clock->Advance(absl::Seconds(1));
  CHECK(!cluster.Accepts(bound));

  REQUIRE(cluster.Delete(kRobot).code == 200);
  clock->Advance(absl::Seconds(60));
  CHECK(cluster.Accepts(unbound));
  clock->Advance(absl::Seconds(1));
  CHECK(!cluster.Accepts(unbound));
}

TEST_CASE("a pod's token tells of its node, and does not depend on it") {
  const TokenCluster cluster;
  const Value node = cluster.Create("/api/v1/nodes", "metadata: {name: n1}");
  const Value pod = CreatePod(cluster, "{name: p}", "serviceAccountName: robot, nodeName: n1");
  const std::string token = cluster.BoundToken("Pod", "p");
  REQUIRE(cluster.Delete("/api/v1/nodes/n1").code == 200);

  const Value extra = cluster.Review(token)["user"]["extra"];
  CHECK(extra[kExtra + "pod-name"] == Yaml("[p]"));
  CHECK(extra[kExtra + "pod-uid"].as_array().at(0) == pod["metadata"]["uid"]);
  CHECK(extra[kExtra + "node-name"] == Yaml("[n1]"));
  CHECK(extra[kExtra + "node-uid"].as_array().at(0) == node["metadata"]["uid"]);
  CHECK(PartOf(cluster.BoundToken("Pod", "p"), 1)["kubernetes.io"]["node"] == Yaml("name: n1"));
}

TEST_CASE("the token of a pod's default volume lasts a year, and says when to replace it") {
  const TokenCluster cluster;
  CreatePod(cluster, "{name: p}", "serviceAccountName: robot");
  const auto life = [&](const std::string& spec, const char* until = "exp") {
    const Value claims = PartOf(cluster.Token("{expirationSeconds: 3607, " + spec + "}"), 1);
    const Value& end = claims[until].is_null() ? claims["kubernetes.io"][until] : claims[until];
    return end.as_int() - claims["iat"].as_int();
  };
  const std::string bound = "boundObjectRef: {kind: Pod, name: p}";
  CHECK(life(bound) == 365 * 24 * 3600);
  CHECK(life(bound, "warnafter") == 3607);
  CHECK(life(bound + ", audiences: [vault]") == 3607);
  CHECK(life("") == 3607);
}

TEST_CASE("a token is bound only to an object that fits") {
  const TokenCluster cluster;
  CreatePod(cluster, "{name: ours}", "serviceAccountName: robot");
  CreatePod(cluster, "{name: theirs}", "serviceAccountName: other");
  const auto code = [&](const std::string& reference) {
    return cluster.Request("{boundObjectRef: " + reference + "}").code;
  };
  CHECK(code("{kind: Pod, name: theirs}") == 400);
  CHECK(code("{kind: Pod, name: ours, apiVersion: apps/v1}") == 400);
  CHECK(code("{kind: ConfigMap, name: ours}") == 400);
  CHECK(code("{kind: Secret, name: ../other/s}") == 400);
  CHECK(code("{kind: Node}") == 400);
  CHECK(code("{kind: Secret, name: ours}") == 404);
  CHECK(code("{kind: Pod, name: ours, uid: other}") == 409);
}

TEST_CASE("a server of one's own takes tokens alone") {
  CHECK(absl::IsFailedPrecondition(
      Server::Create({.extensions = {ServiceAccountTokens()}}).status()));

  const Server server = Ok(Server::Create({.resources = {Resource<core::v1::ServiceAccount>()},
                                           .extensions = {ServiceAccountTokens()}}));
  REQUIRE_OK(server.WaitUntilReady(TestContext()));
  const RestClient admin(server.Connect());
  admin.Create(kDefault + "/serviceaccounts", "metadata: {name: robot}");
  const std::string token = admin.Create(kRobot + "/token", "{}")["status"]["token"].as_string();

  const Answer refused =
      RestClient(server.Connect({}))
          .Send({.target = kRobot, .headers = {{"Authorization", "Bearer " + token}}});
  CHECK_THAT(refused["message"].as_string(), Contains("system:serviceaccount:default:robot"));
  CHECK(admin.Create("/apis/authentication.k8s.io/v1/tokenreviews",
                     "spec: {token: " + token + "}")["status"]["authenticated"] == true);
  CHECK(admin.Post(kRobot + "/token", "spec: {boundObjectRef: {kind: Pod, name: p}}").code == 400);
}

TEST_CASE("a test acts as a service account, by its name or with its token") {
  const testing::Env env({.manual_clock = true});
  env.Apply(R"(
{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: robots}
roleRef: {kind: ClusterRole, name: view}
subjects: [{kind: Group, name: "system:serviceaccounts:default"}]
)");
  const auto list = [&](const Client& client) {
    return Api<core::v1::ConfigMap>(client, "default").List(env.context()).status();
  };
  const Client bearer = env.ClientWithToken(env.Token({"default", "robot"}));
  CHECK_OK(list(bearer));
  CHECK_OK(list(env.ClientAs(ServiceAccountUser({"default", "robot"}))));
  CHECK(IsForbidden(list(env.ClientAs(ServiceAccountUser({"other", "robot"})))));

  env.Advance(absl::Hours(2));
  CHECK(IsUnauthorized(list(bearer)));
  CHECK_THROWS_WITH(env.Token({"default", "absent"}), Contains("not found"));
}

}  // namespace
}  // namespace keelson::test
