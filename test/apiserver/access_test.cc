// SPDX-License-Identifier: Apache-2.0
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "apiserver/fixture.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/meta/errors.h"
#include "support/check.h"

namespace keelson::test {
namespace {

const http::Headers kAsAlice = {{"Authorization", "Bearer alice"}};

// Allows all but one verb, and remembers what it was asked.
struct RecordingAuthorizer final : Authorizer {
  Decision Authorize(const Context& /*ctx*/, const User& user, const Access& access) override {
    last_user = user;
    asked.push_back(absl::StrJoin({access.verb, access.resource.group, access.resource.resource,
                                   access.subresource, access.namespace_, access.name},
                                  "|"));
    if (access.verb == denied_verb) return {Decision::kDeny, "not today"};
    return {Decision::kAllow};
  }

  std::string denied_verb = "none";
  User last_user;
  std::vector<std::string> asked;
};

// Labels what it admits, refuses the name "banned", throws at the name "boom", and records the
// rest.
struct RecordingAdmission final : Admission {
  absl::Status Mutate(const AdmissionRequest& request, Object& object) override {
    if (object.metadata().name() == "boom") throw std::runtime_error("private detail");
    (*object.mutable_metadata()->mutable_labels())["by"] = request.call.user.name;
    request.call.Warn("admitted\r\nX: y");
    return absl::OkStatus();
  }

  absl::Status Validate(const AdmissionRequest& request, const Object* object) override {
    const Object& subject = object != nullptr ? *object : *request.old;
    if (subject.metadata().name() == "banned") {
      return ForbiddenError(request.resource, "banned", "no");
    }
    const char* const operations[] = {"create ", "update ", "delete "};
    seen.push_back(operations[request.operation] + request.resource.resource + " " +
                   subject.gvk().kind + (request.dry_run ? " dry" : ""));
    if (auto interfere = std::exchange(once, nullptr)) interfere();
    return absl::OkStatus();
  }

  std::vector<std::string> seen;
  std::function<void()> once;
};

TEST_CASE("with no authorizer, only system:masters gets beyond discovery and health") {
  struct Row {
    std::string line;
    int anonymous, alice;
  };
  const Row rows[] = {
      {"GET /healthz", 200, 200},
      {"GET /readyz", 200, 200},
      {"GET /version", 200, 200},
      {"POST /version", 403, 403},
      {"GET /api", 403, 200},
      {"GET /apis/example.com/v1", 403, 200},
      {"GET /openapi/v3", 403, 200},
      {"GET /", 403, 403},
      {"GET " + kMaps, 403, 403},
      {"GET /api/v1/nothings", 403, 403},
      {"GET /%61pi/v1/%63onfigmaps", 403, 403},
      {"GET /api/v1//configmaps", 403, 404},
      {"GET /apis//v1/configmaps", 403, 404},
      {"GET /api//v1/configmaps", 403, 404},
      {"GET //api/v1/configmaps", 403, 403},
      {"GET /healthz/../api/v1/configmaps", 403, 403},
      {"GET /openapi/../api/v1/configmaps", 403, 404},
  };
  TestServer api;
  for (const Row& row : rows) {
    CAPTURE(row.line);
    CHECK(api.Send(row.line, "", {{"Authorization", ""}}).status == row.anonymous);
    CHECK(api.Send(row.line, "", kAsAlice).status == row.alice);
  }
  CHECK(api.Send("GET " + kMaps + "/a", "", kAsAlice).json["message"] ==
        R"(configmaps "a" is forbidden: User "alice" cannot get resource "configmaps" in API )"
        R"(group "" in the namespace "shop")");
}

TEST_CASE("a token that is not known in full is 401, even where anonymous callers may go") {
  TestServer api;
  for (const char* header : {"Bearer admi", "Bearer admin2", "Bearer ADMIN"}) {
    CHECK(api.Send("GET /healthz", "", {{"Authorization", header}}).json["code"] == 401);
  }
  CHECK(api.Send("GET " + kMaps, "", {{"Authorization", "bearer admin"}}).status == 200);
}

TEST_CASE("a verified client certificate names the user and the groups") {
  const auto authorizer = std::make_shared<RecordingAuthorizer>();
  TestServer api(
      {.authenticators = {MakeClientCertificateAuthenticator()}, .authorizer = authorizer});
  const http::Request request{.target = "/api", .peer_certificate = {{"carol", {"ops"}}}};
  CHECK(api.server().Handle(TestContext(), request).status == 200);
  CHECK(authorizer->last_user == User{.name = "carol", .groups = {"ops", "system:authenticated"}});
}

TEST_CASE("the authorizer is told what the path means") {
  const std::pair<std::string, std::string> rows[] = {
      {"GET " + kMaps + "/", "list||configmaps||shop|"},
      {"GET " + kMaps + "?fieldSelector=metadata.name%3Da", "list||configmaps||shop|a"},
      {"DELETE " + kMaps + "?fieldSelector=metadata.name%3Da",
       "deletecollection||configmaps||shop|"},
      {"GET /api/v1/namespaces/shop/configmaps%2Fa", "get||configmaps||shop|a"},
      {"GET /api/v1/pods?watch", "watch||pods|||"},
      {"GET /api/v1/pods?watch=False", "list||pods|||"},
      {"GET /apis/apps/v1/watch/namespaces/n/deployments/d", "watch|apps|deployments||n|d"},
      {"PATCH /apis/apps/v1/namespaces/n/deployments/d/scale", "patch|apps|deployments|scale|n|d"},
      {"GET /api/v1/nodes/n/proxy/a/b", "get||nodes|proxy||n"},
      {"DELETE /api/v1/namespaces/n", "delete||namespaces||n|n"},
      {"PUT /api/v1/namespaces/n/finalize", "update||namespaces|finalize|n|n"},
      {"POST /metrics", "post|||||"},
  };
  const auto authorizer = std::make_shared<RecordingAuthorizer>();
  TestServer api({.authorizer = authorizer});
  for (const auto& [line, expected] : rows) {
    api.Send(line);
    CHECK(authorizer->asked.back() == expected);
  }
}

TEST_CASE("in a chain, the first authorizer with an opinion decides") {
  const auto strict = std::make_shared<RecordingAuthorizer>();
  strict->denied_verb = "list";
  TestServer api({.authorizer = ChainAuthorizers({DefaultAuthorizer(), strict})});
  CHECK(api.Get(kMaps).status == 200);
  CHECK(
      api.Send("GET " + kMaps, "", kAsAlice).json["message"].as_string().ends_with(": not today"));
  CHECK(api.Send("POST " + kMaps, MapJson("a"), kAsAlice).status == 201);
}

TEST_CASE("each part of an impersonated identity is authorized") {
  const auto authorizer = std::make_shared<RecordingAuthorizer>();
  TestServer api({.authorizer = authorizer});
  api.Send("GET /api", "",
           {{"Impersonate-User", "bob"},
            {"impersonate-group", "ops"},
            {"Impersonate-Extra-A%2fB", "c"},
            {"Impersonate-Uid", "7"}});
  CHECK(authorizer->asked ==
        std::vector<std::string>{"impersonate||users|||bob", "impersonate||groups|||ops",
                                 "impersonate|authentication.k8s.io|userextras|a/b||c",
                                 "impersonate|authentication.k8s.io|uids|||7", "get|||||"});
  CHECK(authorizer->last_user ==
        User{"bob", "7", {"ops", "system:authenticated"}, {{"a/b", {"c"}}}});

  authorizer->asked.clear();
  api.Send("GET /api", "", {{"Impersonate-User", "system:serviceaccount:shop:till"}});
  CHECK(authorizer->asked.at(0) == "impersonate||serviceaccounts||shop|till");
  CHECK(IsInGroup(authorizer->last_user, "system:serviceaccounts:shop"));
  CHECK(api.Send("GET /api", "", {{"Impersonate-Group", "ops"}}).status == 400);
}

TEST_CASE("impersonation takes a right, and sheds the caller's own") {
  TestServer api;
  http::Headers climb = {{"Impersonate-User", "x"}, {"Impersonate-Group", "system:masters"}};
  CHECK(api.Send("GET " + kMaps, "", climb).status == 200);
  climb.Add("Authorization", "Bearer alice");
  CHECK(api.Send("GET " + kMaps, "", climb).status == 403);
  CHECK(api.Send("GET " + kMaps, "", {{"Impersonate-User", "x"}}).status == 403);
}

TEST_CASE("a PUT that creates is 201, and takes the right to create") {
  const auto authorizer = std::make_shared<RecordingAuthorizer>();
  TestServer api({.authorizer = authorizer});
  rest::Strategy strategy;
  strategy.write.create_on_update = true;
  const auto store = Ok(api.registry().MakeStore(ExampleKind("Lock", "locks"), strategy));
  REQUIRE_OK(api.server().AddRoutes({{.resource = store->kind(), .service = store}}));
  const std::string put = "PUT /apis/example.com/v1/namespaces/shop/locks/";
  CHECK(api.Send(put + "a", MapJson("a")).status == 201);
  authorizer->denied_verb = "create";
  CHECK(api.Send(put + "a", MapJson("a", "new")).status == 200);
  CHECK(api.Send(put + "b", MapJson("b")).status == 403);
  CHECK(api.Send("PUT " + kMaps + "/b", MapJson("b")).status == 404);
}

TEST_CASE("admission edits and judges every write, in the service's own kind") {
  const auto admission = std::make_shared<RecordingAdmission>();
  TestServer api({.admission = {admission}});
  const Answer created = api.Send("POST " + kNotes, R"({"metadata": {"name": "a"}})");
  CHECK(created.json["metadata"]["labels"]["by"] == "admin");
  CHECK(created.headers.Get("Warning") == R"(299 - "admitted  X: y")");
  api.Send("PUT " + kMaps + "/a?dryRun=All", MapJson("a", "new"));
  api.Send("DELETE " + kMaps + "/a?dryRun=All");
  api.Send("DELETE " + kNotes);
  CHECK(admission->seen ==
        std::vector<std::string>{"create configmaps ConfigMap", "update configmaps ConfigMap dry",
                                 "delete configmaps ConfigMap dry", "delete configmaps ConfigMap"});

  CHECK(api.Send("POST " + kMaps, MapJson("banned")).status == 403);
  const Answer thrown = api.Send("POST " + kMaps, MapJson("boom"));
  CHECK(thrown.json["reason"] == "InternalError");
  CHECK(thrown.text.find("private detail") == std::string::npos);
  CHECK(api.Get(kMaps).json["items"].as_array().empty());
}

TEST_CASE("an update that another writer overtakes is tried again with the whole body") {
  const auto admission = std::make_shared<RecordingAdmission>();
  TestServer api({.admission = {admission}});
  api.AddMap("a");
  admission->once = [&] { api.Send("PUT " + kMaps + "/a", MapJson("a", "theirs")); };
  CHECK(api.Send("PUT " + kMaps + "/a", MapJson("a", "mine")).json["data"]["text"] == "mine");
  CHECK(admission->seen.size() == 4);
}

TEST_CASE("the log has each request and why it failed, but no credential, query or body") {
  std::string log;
  const Logger::Sink sink = [&](const LogRecord& record) {
    log += record.level == LogLevel::kDebug ? "\ndebug" : "\nfailed";
    for (const LogField& field : record.fields) {
      log.append(" ").append(field.key).append("=").append(field.value);
    }
  };
  TestServer api({.logger = Logger(sink, LogLevel::kDebug),
                  .admission = {std::make_shared<RecordingAdmission>()}});
  api.Get(kMaps + "?token=hush");
  api.Send("GET /api", "", {{"Authorization", "Bearer hush"}});
  api.Send("POST " + kMaps, R"({"metadata": {"name": "a", "labels": {"k": "hush hush"}}})");
  api.Send("POST " + kMaps, R"({"metadata": {"creationTimestamp": "\"hush"}})");
  api.Send("POST " + kMaps, MapJson("boom"));
  CAPTURE(log);
  for (const std::string& part :
       {"debug method=GET path=" + kMaps + " status=200 latency=",
        std::string("failed method=GET path=/api status=401"),
        std::string("cause=unknown bearer token"),
        std::string("metadata.labels: FieldValueInvalid"), std::string("creationTimestamp"),
        std::string("cause=exception: private detail")}) {
    CHECK(log.find(part) != std::string::npos);
  }
  CHECK(log.find("hush") == std::string::npos);
}

}  // namespace
}  // namespace keelson::test
