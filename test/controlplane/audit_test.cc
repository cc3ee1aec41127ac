// SPDX-License-Identifier: Apache-2.0
#include <filesystem>
#include <fstream>
#include <mutex>

#include "keelson/apiserver/audit_log.h"
#include "support/cluster.h"
#include "support/temp_dir.h"

namespace keelson::test {
namespace {

const std::string kAuditedMaps = "/api/v1/namespaces/default/configmaps";
const std::string kAuditedSecrets = "/api/v1/namespaces/default/secrets";
const std::string kPolicyHead = "apiVersion: audit.k8s.io/v1\nkind: Policy\n";

// The events of requests that came from outside.
class Audited {
 public:
  explicit Audited(AuditOptions options = {}) : api(With(std::move(options))) {}

  std::vector<AuditEvent> Take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(events_, {});
  }

 private:
  ControlPlaneOptions With(AuditOptions options) {
    options.record = [this](const AuditEvent& event) {
      const std::lock_guard lock(mutex_);
      if (!event.user.name.starts_with("system:")) events_.push_back(event);
    };
    return {.server = {.api = {.audit = std::move(options)}}};
  }

  std::mutex mutex_;
  std::vector<AuditEvent> events_;

 public:
  Cluster api;
};

AuditOptions Everything(bool reveal_secrets = false) {
  return {.choose = Ok(ParseAuditPolicy(kPolicyHead + "rules: [{level: RequestResponse}]")),
          .reveal_secrets = reveal_secrets};
}

TEST_CASE("an audit event has the user, the impersonator, the verb, the object and the result") {
  Audited audited;
  const std::string name =
      audited.api.Create(kAuditedMaps, "metadata: {generateName: m-}")["metadata"]["name"]
          .as_string();
  audited.api.Send({.method = "DELETE",
                    .target = kAuditedMaps + "/x",
                    .headers = {{"Impersonate-User", "ann"}, {"Audit-Id", "mine"}}});

  const std::vector<AuditEvent> events = audited.Take();
  REQUIRE(events.size() == 2);
  CHECK((events[0].user.name == "admin" && !events[0].impersonator && events[0].code == 201));
  CHECK((events[0].access.verb == "create" && events[0].access.name == name));
  CHECK((events[0].request_object.is_null() && events[0].response_object.is_null()));
  const Value refused = ToKubernetesEvent(events[1]);
  CHECK(refused["auditID"] == "mine");
  CHECK(refused["user"]["username"] == "admin");
  CHECK(refused["impersonatedUser"]["username"] == "ann");
  CHECK(refused["objectRef"] ==
        Yaml("{resource: configmaps, namespace: default, name: x, apiVersion: v1}"));
  CHECK((refused["responseStatus"]["code"] == 403 &&
         refused["responseStatus"]["reason"] == "Forbidden"));
  CHECK(refused["annotations"]["authorization.k8s.io/decision"] == "forbid");
}

TEST_CASE("a watch is audited when it starts and when it ends") {
  Audited audited;
  auto watch = Ok(
      audited.api.server().Connect()->Send(TestContext(), {.target = kAuditedMaps + "?watch=1"}));
  const std::vector<AuditEvent> started = audited.Take();
  REQUIRE(started.size() == 1);
  CHECK(started[0].stage == AuditStage::kResponseStarted);
  CHECK(started[0].id == watch->headers().Get("Audit-Id"));

  watch.reset();

  const std::vector<AuditEvent> ended = audited.Take();
  REQUIRE(ended.size() == 1);
  CHECK((ended[0].stage == AuditStage::kResponseComplete && ended[0].id == started[0].id));
}

TEST_CASE(
    "no Secret's content and no token is audited, whatever the policy, unless that is asked for") {
  const bool reveal = GENERATE(false, true);
  Audited audited(Everything(reveal));
  const Cluster& api = audited.api;
  api.Create(kAuditedMaps, "{metadata: {name: m}, data: {a: harmless}}");
  api.Create(kAuditedSecrets, "{metadata: {name: s}, stringData: {a: hunter2}}");
  api.MergePatch(kAuditedSecrets + "/s", "stringData: {b: hunter2}");
  api.Post(kAuditedSecrets, "{metadata: {name: t, labels: {a: hunter2!}}}");
  api.Post(kAuditedMaps, "{kind: Secret, metadata: {name: s}, stringData: {a: hunter2}}");
  api.Get(kAuditedSecrets);
  api.Delete(kAuditedSecrets);
  api.Create("/api/v1/namespaces/default/serviceaccounts", "metadata: {name: a}");
  const std::string token = api.Create("/api/v1/namespaces/default/serviceaccounts/a/token",
                                       "spec: {}")["status"]["token"]
                                .as_string();
  api.Create("/apis/authentication.k8s.io/v1/tokenreviews", "spec: {token: " + token + "}");
  api.Send(
      {.target = "/version?access_token=pa55&a=b", .headers = {{"Authorization", "Bearer pa55"}}});

  std::string log;
  for (const AuditEvent& event : audited.Take()) log += ToJson(ToKubernetesEvent(event));
  CHECK_THAT(log, Contains("harmless") && Contains("access_token=withheld") && !Contains("pa55"));
  for (const std::string& secret : {std::string("hunter2"), std::string("aHVudGVyMg"), token}) {
    CHECK((log.find(secret) != std::string::npos) == reveal);
  }
}

TEST_CASE("admission's annotations go to the audit event") {
  Audited audited;
  audited.api.MergePatch("/api/v1/namespaces/default",
                         "metadata: {labels: {pod-security.kubernetes.io/audit: baseline}}");
  audited.api.Create(
      "/api/v1/namespaces/default/pods",
      "{metadata: {name: p}, spec: {hostPID: true, containers: [{name: c, image: i}]}}");
  CHECK_THAT(audited.Take().back().annotations["pod-security.kubernetes.io/audit-violations"],
             Contains("hostPID"));
}

TEST_CASE("the first rule of an audit policy that matches decides") {
  const auto choose = Ok(ParseAuditPolicy(kPolicyHead + R"(
omitStages: [RequestReceived]
rules:
- {level: None, users: [quiet], verbs: [get]}
- {level: None, userGroups: [robots], nonResourceURLs: ["/healthz*", /version]}
- {level: RequestResponse, resources: [{resources: [pods, "*/scale"]}], omitManagedFields: true}
- {level: Request, resources: [{group: apps, resources: ["deployments/*"], resourceNames: [d]}]}
- {level: Metadata, namespaces: ["", prod], omitStages: [ResponseStarted]}
)"));
  const auto level = [&](const User& user, const Access& access) {
    return choose(user, access).level;
  };
  const auto on = [](const char* group, const char* resource, const char* sub = "",
                     const char* name = "") {
    return Access{"get", "", {group, "v1", resource}, sub, "dev", name};
  };
  using enum AuditLevel;

  CHECK(level({"quiet"}, on("", "pods")) == kNone);
  CHECK(level({"ann"}, on("", "pods")) == kRequestResponse);
  CHECK(level({"ann"}, on("", "pods", "log")) == kNone);
  CHECK(level({"ann"}, on("", "replicationcontrollers", "scale")) == kRequestResponse);
  CHECK(level({"ann"}, on("apps", "deployments", "scale", "d")) == kRequest);
  CHECK(level({"ann"}, on("apps", "deployments", "", "e")) == kNone);
  CHECK(level({"ann"}, {"get", "/version"}) == kNone);
  const AuditChoice nodes = choose({"ann"}, {"list", "", {"", "v1", "nodes"}});
  CHECK(
      (nodes.level == kMetadata && nodes.omitted_stages.size() == 2 && !nodes.omit_managed_fields));
  CHECK(choose({"ann"}, on("", "pods")).omit_managed_fields);
}

TEST_CASE("a faulty audit policy is refused, with the place of the fault") {
  const auto fault = [](const std::string& rest) {
    return MessageOf(ParseAuditPolicy(kPolicyHead + rest));
  };
  CHECK_THAT(MessageOf(ParseAuditPolicy("")), Contains("kind: must be Policy"));
  CHECK_THAT(fault(""), Contains("rules: there must be at least one"));
  CHECK_THAT(fault("rules: [{level: Loud}]"), Contains("rules[0].level: must be one of None"));
  CHECK_THAT(fault("rules: [{level: None, user: [a]}]"),
             Contains("rules[0]: unknown field \"user\""));
  CHECK_THAT(fault("rules: [{level: None, users: a}]"),
             Contains("rules[0].users: must be of type array"));
  CHECK_THAT(fault("rules: [{level: None, nonResourceURLs: [/a*b]}]"), Contains("only at its end"));
  CHECK_THAT(fault("rules: [{level: None, resources: [{group: apps/v1}]}]"),
             Contains("resources[0].group"));
  CHECK_THAT(fault("rules: []\nrules: [{level: None}]"), Contains("twice"));
}

TEST_CASE("the audit log is private, has a line for each event, and follows a rotation") {
  const TempDir folder;
  const std::string path = folder / "audit.log";
  const AuditOptions log = Ok(OpenAuditLog({.path = path}));
  const auto users_in = [](const std::string& file) {
    std::string users;
    std::ifstream in(file);
    for (std::string line; std::getline(in, line);)
      users += Ok(ParseJson(line))["user"]["username"].as_string();
    return users;
  };

  log.record({.user = {"a\n"}});
  log.record({.user = {"b\xff"}});
  std::filesystem::rename(path, path + ".1");
  log.record({.user = {"c"}});

  CHECK(users_in(path + ".1") == "a\nb\xef\xbf\xbd");
  CHECK(users_in(path) == "c");
  using std::filesystem::perms;
  CHECK(std::filesystem::status(path).permissions() == (perms::owner_read | perms::owner_write));
  CHECK_THAT(MessageOf(OpenAuditLog({.path = folder / "absent/log"})), Contains("absent/log"));
  CHECK_THAT(MessageOf(OpenAuditLog({.policy_file = path})), Contains("needs the path"));
}

TEST_CASE("an audit log that cannot be written says so once") {
  int complaints = 0;
  const AuditOptions log = Ok(OpenAuditLog(
      {.path = "/dev/full", .logger = Logger([&](const LogRecord&) { ++complaints; })}));
  log.record({});
  log.record({});
  CHECK(complaints == 1);
}

}  // namespace
}  // namespace keelson::test
