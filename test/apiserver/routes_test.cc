// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <string>
#include <thread>

#include "apiserver/fixture.h"
#include "keelson/meta/errors.h"
#include "support/check.h"

namespace keelson::test {
namespace {

const std::string kClocks = "/apis/example.com/v1/namespaces/shop/clocks";

// Answers with its name and the credentials that reached it.
class Echo final : public http::Handler {
 public:
  explicit Echo(std::string name) : name_(std::move(name)) {}
  http::Response Handle(const Context& /*ctx*/, http::Request request) override {
    return {.body = name_ + request.body + std::string(request.headers.Get("Authorization"))};
  }

 private:
  std::string name_;
};

TEST_CASE("a resource that is not stored is served with just the verbs it has") {
  TestServer api;
  rest::Route route = Computed::Route(ExampleKind("Clock", "clocks"));
  route.deprecation_warning = "use watches";
  REQUIRE_OK(api.server().AddRoutes({route}));

  const Answer answer = api.Get(kClocks + "/noon");
  CHECK(answer.json["metadata"]["name"] == "noon");
  CHECK(answer.headers.Get("Warning") == R"(299 - "use watches")");
  for (const std::string& line : {"GET " + kClocks, "POST " + kClocks, "DELETE " + kClocks,
                                  "PUT " + kClocks + "/a", "DELETE " + kClocks + "/a"}) {
    CHECK(api.Send(line, "{}").status == 405);
  }
  CHECK(api.Get("/apis/example.com/v1").json["resources"].as_array().at(0)["verbs"] ==
        Yaml("[get]"));
}

TEST_CASE("a call has the URL's names and version, and no namespace at the cluster scope") {
  TestServer api;
  Kind spaces = ExampleKind("Space", "namespaces");
  spaces.namespaced = false;
  std::string seen;
  rest::Route status = Computed::Route(spaces, [&](const rest::Call& call) {
    seen = call.version.ToString() + "|" + call.namespace_ + "|" + call.name + "|" + call.user.name;
    return SharedObject(spaces.New());
  });
  status.subresource = "status";
  REQUIRE_OK(api.server().AddRoutes({status, Computed::Route(spaces)}));
  CHECK(api.Get("/apis/example.com/v1/namespaces/a/status").status == 200);
  CHECK(seen == "example.com/v1||a|admin");
  CHECK(api.Get("/apis/example.com/v1/namespaces/a/namespaces/b").status == 404);
}

TEST_CASE("an unknown path is a Status inside an API group, and plain text outside") {
  TestServer api;
  api.AddMap("a");
  for (const std::string& path :
       {std::string("/api/v2"), std::string("/api/v1/nothings"),
        std::string("/api/v1/configmaps/a"), std::string("/apis/example.com/v9"),
        kMaps + "/a/status", kMaps + "//a", kMaps + "/a//"}) {
    CAPTURE(path);
    const Answer answer = api.Get(path);
    CHECK(answer.status == 404);
    CHECK(answer.json["details"] == Value::Map());
  }
  for (const char* path : {"/nothing", "/apis/none", "/apis/none/v1/things", "/readyz/none"}) {
    CHECK(api.Get(path).text == "404 page not found\n");
  }
  CHECK(api.Send("POST /api/v1/configmaps", MapJson("b")).status == 405);
  CHECK(api.Send("DELETE /api/v1/configmaps").status == 405);
}

TEST_CASE("a service's error keeps its Retry-After, and its deadline follows the timeout") {
  TestServer api;
  REQUIRE_OK(api.server().AddRoutes({Computed::Route(
      ExampleKind("Clock", "clocks"), [](const rest::Call& call) -> absl::StatusOr<SharedObject> {
        if (call.name == "busy") return TooManyRequestsError("busy", 7);
        if (call.name == "empty") return SharedObject();
        return call.ctx.Sleep(absl::InfiniteDuration());
      })}));
  CHECK(api.Get(kClocks + "/busy").headers.Get("Retry-After") == "7");
  CHECK(api.Get(kClocks + "/empty").status == 500);
  CHECK(api.Get(kClocks + "/slow?timeout=1ms").json["reason"] == "Timeout");
}

TEST_CASE("what a transport refuses is a Status too") {
  TestServer api;
  const http::Response large = api.server().Refuse({}, 413, "too long");
  CHECK(large.status == 413);
  CHECK(Yaml(large.body)["reason"] == "RequestEntityTooLarge");
  CHECK(api.server().Refuse({}, 429, "busy").headers.Get("Retry-After") == "1");
}

TEST_CASE("routes are added all or none, replaced and removed") {
  TestServer api;
  ApiServer& server = api.server();
  const rest::Route v1 = Computed::Route(ExampleKind("Clock", "clocks"));
  const rest::Route v2 = Computed::Route(ExampleKind("Clock", "clocks", "v2"));
  const auto served = [&](const std::string& version) {
    return api.Get("/apis/example.com/" + version + "/namespaces/shop/clocks/a").status == 200;
  };
  CHECK(absl::IsAlreadyExists(server.AddRoutes({v1, v2, v1})));
  CHECK(absl::IsInvalidArgument(server.AddRoutes({v1, {.resource = v2.resource}})));
  CHECK(absl::IsInvalidArgument(server.AddRoutes({Computed::Route(ExampleKind("A", "a/s"))})));
  CHECK_FALSE(served("v1"));

  REQUIRE_OK(server.AddRoutes({v1}));
  REQUIRE_OK(server.ReplaceRoutes({"example.com", "clocks"}, {v2}));
  CHECK((served("v2") && !served("v1")));
  CHECK(api.Get("/apis/example.com").json["preferredVersion"]["version"] == "v2");

  server.RemoveRoutes({"", "configmaps"});
  CHECK(api.Get(kMaps).status == 404);
  CHECK(api.Get(kNotes).status == 200);
  server.RemoveRoutes({"example.com", "clocks"});
  server.RemoveRoutes({"example.com", "notes"});
  CHECK(api.Get("/apis").json["groups"].as_array().empty());
}

TEST_CASE("a route that is being replaced is never missing") {
  TestServer api;
  const rest::Route route = Computed::Route(ExampleKind("Clock", "clocks"));
  REQUIRE_OK(api.server().AddRoutes({route}));
  std::atomic<bool> replaced = true;
  std::jthread editor([&](const std::stop_token& stop) {
    while (!stop.stop_requested() && replaced) {
      replaced = api.server().ReplaceRoutes({"example.com", "clocks"}, {route}).ok();
    }
  });
  int found = 0;
  for (int i = 0; i < 200; ++i) found += api.Get(kClocks + "/a").status == 200 ? 1 : 0;
  CHECK(found == 200);
  CHECK(replaced);
}

TEST_CASE("a mounted handler gets its authorized paths, without credentials") {
  TestServer api;
  ApiServer& server = api.server();
  REQUIRE_OK(server.Mount("/debug/", std::make_shared<Echo>("tree")));
  REQUIRE_OK(server.Mount("/debug/one", std::make_shared<Echo>("one")));
  CHECK(api.Send("POST /debug/one", " body").text == "one body");
  CHECK(api.Get("/debug/one/more").text == "tree");
  CHECK(api.Get("/debug/../secret").status == 404);
  CHECK(api.Send("GET /debug/one", "", {{"Authorization", "Bearer alice"}}).status == 403);

  CHECK(absl::IsAlreadyExists(server.Mount("/debug/", std::make_shared<Echo>(""))));
  for (const char* path : {"", "/", "debug", "/api", "/apis/x"}) {
    CHECK(absl::IsInvalidArgument(server.Mount(path, std::make_shared<Echo>(""))));
  }
}

TEST_CASE("a failing check is named, but its error is withheld") {
  absl::Status storage = absl::UnavailableError("10.1.2.3 is down");
  TestServer api({.readiness_checks = {{"storage", [&](const Context&) { return storage; }}}});
  const Answer unready = api.Get("/readyz");
  CHECK(unready.status == 500);
  CHECK(unready.text == "[+]ping ok\n[-]storage failed: reason withheld\nreadyz check failed\n");
  CHECK(api.Get("/healthz/storage").status == 500);
  for (const char* path : {"/livez", "/readyz/ping", "/readyz?exclude=storage"}) {
    CHECK(api.Get(path).text == "ok");
  }
  storage = absl::OkStatus();
  CHECK(api.Get("/readyz?verbose").text == "[+]ping ok\n[+]storage ok\nreadyz check passed\n");
}

TEST_CASE("options that cannot work are refused") {
  const auto pass = [](const Context&) { return absl::OkStatus(); };
  const ApiServerOptions rows[] = {{.clock = nullptr},
                                   {.authenticators = {nullptr}},
                                   {.admission = {nullptr}},
                                   {.readiness_checks = {{"ping", pass}}},
                                   {.readiness_checks = {{"a/b", pass}}},
                                   {.readiness_checks = {{"empty"}}},
                                   {.limits = {.bookmark_interval = absl::ZeroDuration()}}};
  for (const ApiServerOptions& options : rows) {
    CHECK(absl::IsInvalidArgument(ApiServer::Create(options).status()));
  }
}

}  // namespace
}  // namespace keelson::test
