// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <thread>

#include "crd/widgets.h"
#include "keelson/http/tunnel.h"
#include "keelson/testing/env.h"
#include "resources/aggregation/support.h"
#include "support/backend.h"

namespace keelson::test {
namespace {

Kind ThingKind() {
  return {.gvk = {"example.com", "v1", "Thing"},
          .plural = "things",
          .singular = "thing",
          .list_kind = "ThingList"};
}

// Allows everything, and remembers who last read a thing.
struct Witness final : Authorizer {
  Decision Authorize(const Context& /*ctx*/, const User& user, const Access& access) override {
    const std::lock_guard lock(mutex);
    if (access.is_resource()) last = user;
    return {user.name == kAnonymousUser ? Decision::kDeny : Decision::kAllow};
  }
  User Last() {
    const std::lock_guard lock(mutex);
    return last;
  }
  std::mutex mutex;
  User last;
};

// A second Server, of things, behind a TLS port that believes a front proxy named "front".
struct ThingServer {
  explicit ThingServer(const std::string& host = "ext.default.svc")
      : server(Ok(Server::Create(
            {.resources = {{.kind = ThingKind()}},
             .api = {.authenticators = {Ok(MakeRequestHeaderAuthenticator(
                         {.authorities = proxies.certificate, .allowed_names = {"front"}}))},
                     .authorizer = witness}}))),
        endpoint(Ok(server.Listen(TestContext(), {.hosts = {host}}))) {}

  std::uint16_t port() const {
    return static_cast<std::uint16_t>(std::stoi(endpoint.url.substr(endpoint.url.rfind(':') + 1)));
  }
  ControlPlaneOptions FrontOptions(const std::string& name = "front") const {
    return {.builtin = {.aggregation = {.proxy_client =
                                            Ok(http::IssueClientCertificate(proxies, {name}))}}};
  }

  const http::Credentials proxies = Ok(http::MakeCertificateAuthority("proxies"));
  const std::shared_ptr<Witness> witness = std::make_shared<Witness>();
  Server server;
  const ServerEndpoint endpoint;
};

constexpr const char* kThing = "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}}";

TEST_CASE("every verb reaches an extension server, and a watch is streamed") {
  const ThingServer things;
  FrontCluster front(things.FrontOptions());
  front.Aggregate(things.port(), things.endpoint.certificate_authority);
  const std::string thing = std::string(kThings) + "/a";

  TextWatch watch(front.api, kThings);
  front.api.Create(kThings, kThing);
  CHECK(watch.Sees("ADDED"));
  const Answer patched = front.api.MergePatch(thing, "{spec: {size: 2}}");
  CHECK(watch.Sees("MODIFIED"));
  CHECK(front.api.Put(thing, patched.body).code == 200);
  CHECK(RestClient(things.server.Connect()).Get(thing)["spec"]["size"] == 2);
  CHECK(front.api.Get(kThings)["items"].as_array().size() == 1);
  CHECK(front.api.Delete(thing).code == 200);
  CHECK(watch.Sees("DELETED"));
  CHECK(front.api.Get(thing)["reason"] == "NotFound");

  REQUIRE(front.api.Delete(kExampleService).code == 200);
  AwaitTrue([&] { return front.api.Get(kThings).code == 404; });
  CHECK(DiscoveredVersions(front.api).is_null());
}

TEST_CASE("an extension server learns who calls, once the call is authorized") {
  const ThingServer things;
  FrontCluster front(things.FrontOptions());
  front.Aggregate(things.port(), things.endpoint.certificate_authority);
  CHECK(front.api.As({.name = "nobody"}).Get(kThings).code == 403);
  CHECK(things.witness->Last().name.empty());

  const User ann{.name = "ann",
                 .uid = "7",
                 .groups = {"system:masters", "system:authenticated"},
                 .extra = {{"example.com/scopes", {"a", "b"}}}};
  CHECK(front.api.As(ann)
            .Send({.target = kThings,
                   .headers = {{"X-Remote-User", "eve"},
                               {"x-remote-group", "root"},
                               {"X-Remote-Extra-A", "b"},
                               {"Connection", "X-Remote-Uid"}}})
            .code == 200);
  CHECK(things.witness->Last() == ann);
  CHECK(front.api.As({.name = "ann ", .groups = {"system:masters"}}).Get(kThings).code == 400);
  CHECK(front.api.As({.name = "a\r\nb: c", .groups = {"system:masters"}}).Get(kThings).code == 400);
}

TEST_CASE("an extension server believes only the front proxies that it names") {
  const ThingServer things;
  const FrontCluster front(things.FrontOptions("other"));
  front.services->Map({"default", "ext"}, things.port());
  front.api.Create(kApiServices, ApiServiceYaml(AtExt()));
  CHECK(AwaitReason(front.api, "FailedDiscoveryCheck")["message"].as_string().find("status 401") !=
        std::string::npos);
}

TEST_CASE("no request goes to a server whose certificate has another authority or name") {
  const bool misnamed = GENERATE(true, false);
  const ThingServer things(misnamed ? "other.default.svc" : "ext.default.svc");
  const FrontCluster front(things.FrontOptions());
  front.Aggregate(things.port(),
                  misnamed ? things.endpoint.certificate_authority : things.proxies.certificate);
  const Answer refused = front.api.Get(kThings);
  CHECK(refused.code == 503);
  CHECK(refused.body.as_string().starts_with("error trying to reach service: "));
  CHECK(things.witness->Last().name.empty());
  CHECK(DiscoveredVersions(front.api) == Yaml("[{version: v1, freshness: Stale}]"));

  front.api.MergePatch(kExampleService, "{spec: {caBundle: null, insecureSkipTLSVerify: true}}");
  AwaitTrue([&] { return front.api.Get(kThings).code == 200; });
}

TEST_CASE("credentials stay behind, redirects are refused, and so are ambiguous paths") {
  const http::Credentials authority = Ok(http::MakeCertificateAuthority("ext"));
  const Backend backend(
      [](const http::Request& request) -> http::Response {
        if (!request.target.ends_with("/moved")) return {.body = kThingList};
        return {.status = 302, .headers = {{"Location", "/elsewhere"}}};
      },
      {.credentials = Ok(http::IssueServerCertificate(authority, {"ext.default.svc"}))});
  const FrontCluster front(
      {.builtin = {.aggregation = {.request_header = {.username_headers = {"X-Own-User"}}}}});
  front.Aggregate(backend.port(), authority.certificate);

  const std::string target = std::string(kThings) + "/a%20b?x=%2F";
  REQUIRE(front.api
              .Send({.target = target,
                     .headers = {{"Authorization", "Bearer secret"},
                                 {"X-Own-User", "eve"},
                                 {"Impersonate-User", "ann"},
                                 {"Impersonate-Group", "system:masters"}}})
              .code == 200);
  const std::vector<http::Request> seen = backend.requests();
  const auto found = std::ranges::find(seen, target, &http::Request::target);
  REQUIRE(found != seen.end());
  CHECK(found->headers.Get("X-Remote-User") == "ann");
  CHECK(found->headers.Get("Host") == "ext.default.svc:443");
  for (const char* name : {"Authorization", "X-Own-User", "Impersonate-User"}) {
    CHECK_FALSE(found->headers.Has(name));
  }
  CHECK(front.api.Get(std::string(kThings) + "/moved").code == 502);
  CHECK(front.api.Get(std::string(kThings) + "/a/%2e%2e/b").code == 404);
  CHECK(front.api.As({.name = "nobody"}).Get(std::string(kExampleVersion) + "//things").code ==
        404);
}

TEST_CASE("an upgrade is tunnelled to an extension server") {
  const ThingServer things;
  FrontCluster front(things.FrontOptions());
  front.Aggregate(things.port(), things.endpoint.certificate_authority);
  front.api.Create(kThings, kThing);
  http::Response response = front.api.server().api()->Handle(
      TestContext(),
      {.target = std::string(kThings) + "?watch=true",
       .headers = {{"Connection", "Upgrade"},
                   {"Upgrade", "websocket"},
                   {"Sec-WebSocket-Version", "13"},
                   {"Sec-WebSocket-Key", "dGhlIHNhbXBsZSBub25jZQ=="}},
       .caller = std::make_shared<User>(User{.name = "ann", .groups = {"system:masters"}})});
  REQUIRE(response.status == 101);
  REQUIRE(dynamic_cast<http::Tunnel*>(response.stream.get()) != nullptr);
  response.stream->Start([] {});
  AwaitTrue([&] {
    response.stream->Read(TestContext(), response.body);
    return response.body.find("ADDED") != std::string::npos;
  });
}

TEST_CASE("an Env reaches a Server that is mapped as a handler, and describes its kinds") {
  const ThingServer things;
  const testing::Env env;
  env.MapService({"default", "ext"}, things.server.api());
  Value service = Yaml(ApiServiceYaml(AtExt()));
  service.Ensure("apiVersion") = "apiregistration.k8s.io/v1";
  service.Ensure("kind") = "APIService";
  env.Apply(ToJson(service));
  REQUIRE_OK(env.Await({"apiregistration.k8s.io", "v1", "APIService"}, {"", "v1.example.com"},
                       [](const Unstructured& seen) {
                         return ToJson(seen.content()["status"]).find("Passed") !=
                                std::string::npos;
                       }));
  env.Apply(kThing);
  CHECK(things.witness->Last().name == "admin");
}

TEST_CASE("requests past those that wait for a slow extension server are turned away") {
  std::atomic<int> waiting = 0;
  std::stop_source release;
  FrontCluster front;
  front.Aggregate(ScriptedExtension([&](const Context& ctx, const http::Request& request) {
    if (request.target != kThings) return http::Response{.status = 404};
    ++waiting;
    ctx.WithStop(release.get_token()).Sleep(absl::InfiniteDuration()).IgnoreError();
    return http::Response();
  }));
  const auto transport = front.api.server().Connect();
  std::vector<std::jthread> callers(128);
  for (std::jthread& caller : callers) {
    caller =
        std::jthread([&] { transport->Send(TestContext(), {.target = kThings}).IgnoreError(); });
  }
  AwaitTrue([&] { return waiting == 128; });
  CHECK(front.api.Get(kThings).code == 429);
  CHECK(front.api.Get("/api/v1/pods").code == 200);
  release.request_stop();
}

TEST_CASE("discovery and OpenAPI show what an extension server serves") {
  const ThingServer things;
  const FrontCluster front(things.FrontOptions());
  front.Aggregate(things.port(), things.endpoint.certificate_authority);
  const RestClient direct(things.server.Connect());
  CHECK(DiscoveredVersions(front.api) == DiscoveredVersions(direct));
  CHECK(front.api.Get("/apis/example.com").body == direct.Get("/apis/example.com").body);
  CHECK(front.api.Get(kExampleVersion).body == direct.Get(kExampleVersion).body);

  std::string url;
  AwaitTrue([&] {
    url = front.api.Get("/openapi/v3")["paths"]["apis/example.com/v1"]["serverRelativeURL"]
              .as_string();
    return !url.empty();
  });
  CHECK(front.api.Get(url).body == direct.Get("/openapi/v3/apis/example.com/v1").body);
  const Answer v2 = front.api.Get("/openapi/v2");
  const char* path = "/apis/example.com/v1/namespaces/{namespace}/things/{name}";
  CHECK(v2["paths"][path] == direct.Get("/openapi/v2")["paths"][path]);
  CHECK(v2["definitions"]["com.example.v1.Thing"].is_map());
}

}  // namespace
}  // namespace keelson::test
