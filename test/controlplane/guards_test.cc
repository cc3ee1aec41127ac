// SPDX-License-Identifier: Apache-2.0
//
// Walks discovery, so that a route that is added later is tried too.
#include <mutex>
#include <set>

#include "gizmo.pb.h"
#include "keelson/http/socket_transport.h"
#include "keelson/server/memory_resource.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

struct Attempt {
  std::string method;
  std::string target;
  std::string verb;      // What the authorizer must be asked.
  std::string resource;  // With any subresource.
};

void AddAttempts(const std::string& root, const Value& listed, std::vector<Attempt>& all) {
  const std::string& name = listed["name"].as_string();
  const std::string plural = name.substr(0, name.find('/'));
  const std::string scope = listed["namespaced"].as_bool() ? "/namespaces/default/" : "/";
  const std::string collection = root + scope + plural;
  const std::string item = collection + "/x" + name.substr(plural.size());
  // Also the verbs that it does not list, which must not tell a stranger so.
  for (const auto& [method, verb] :
       {std::pair{"GET", "get"}, {"PUT", "update"}, {"PATCH", "patch"}, {"DELETE", "delete"}}) {
    all.push_back({method, item, verb, name});
  }
  if (name != plural) return all.push_back({"POST", item, "create", name});
  all.push_back({"POST", collection, "create", name});
  all.push_back({"DELETE", collection, "deletecollection", name});
  all.push_back({"GET", collection, "list", name});
  all.push_back({"GET", root + "/" + plural, "list", name});
  all.push_back({"GET", collection + "?watch=1", "watch", name});
  all.push_back({"GET", root + "/watch" + scope + plural, "watch", name});
}

std::vector<Attempt> WalkDiscovery(const RestClient& admin) {
  const Answer core = admin.Get("/api");
  const Answer groups = admin.Get("/apis");
  const Answer paths = admin.Get("/");
  std::vector<std::string> roots;
  for (const Value& version : core["versions"].as_array())
    roots.push_back("/api/" + version.as_string());
  for (const Value& group : groups["groups"].as_array()) {
    for (const Value& version : group["versions"].as_array()) {
      roots.push_back("/apis/" + version["groupVersion"].as_string());
    }
  }
  std::vector<Attempt> all;
  for (const std::string& root : roots) {
    const Answer list = admin.Get(root);
    REQUIRE_FALSE(list["resources"].as_array().empty());
    for (const Value& listed : list["resources"].as_array()) AddAttempts(root, listed, all);
  }
  for (const Value& path : paths["paths"].as_array())
    all.push_back({"GET", path.as_string(), "get"});
  return all;
}

// Refuses all but the masters, and remembers what it last refused.
struct Doorman final : Authorizer {
  Decision Authorize(const Context& /*ctx*/, const User& user, const Access& access) override {
    if (IsInGroup(user, kMastersGroup)) return {Decision::kAllow};
    const std::lock_guard lock(mutex);
    last = user.name + " " + access.verb + " " + access.resource.resource +
           (access.subresource.empty() ? "" : "/") + access.subresource;
    return {Decision::kDeny};
  }
  std::string Take() {
    const std::lock_guard lock(mutex);
    return std::exchange(last, {});
  }

  std::mutex mutex;
  std::string last;
};

ControlPlaneOptions EverySortOfRoute(std::shared_ptr<Authorizer> authorizer) {
  using servertest::Gizmo;
  using servertest::Resize;
  const auto open = [](const Target<Gizmo>&, const Value&) { return http::StreamWork(); };
  const Resource<Gizmo> gizmos{
      .status_subresource = true,
      .scale = {{".spec.size", ".status.size"}},
      .subresources = {
          Action<Gizmo, Resize>("resize", [](const auto&, const Resize& body) { return body; }),
          TextStream<Gizmo>("log", {}, open), Upgrade<Gizmo>("console", "websocket", {}, open)}};
  return {
      .server = {.resources = {gizmos},
                 .api = {.authenticators = {MakeBearerTokenAuthenticator({{"good", {"stranger"}}})},
                         .authorizer = std::move(authorizer)},
                 .extensions = {MemoryResource<servertest::Receipt>()}},
      .legacy = true};
}

TEST_CASE("every route, verb and version is guarded, over HTTP/1.1 and over HTTP/2") {
  const bool http2 = GENERATE(false, true);
  const auto doorman = std::make_shared<Doorman>();
  Cluster admin(EverySortOfRoute(doorman));
  admin.Create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", R"({
    metadata: {name: dials.dials.example.com},
    spec: {group: dials.example.com, scope: Cluster, names: {plural: dials, kind: Dial}, versions: [
      {name: v1, served: true, storage: true, subresources: {status: {}}, schema: &any {openAPIV3Schema: {type: object}}},
      {name: v2, served: true, storage: false, schema: *any}]}})");
  REQUIRE(admin.Awaits("/apis/dials.example.com/v2/dials", 200));
  const ServerEndpoint endpoint = Ok(admin.server().Listen(TestContext()));
  const RestClient port(
      Ok(http::MakeSocketTransport({.url = endpoint.url,
                                    .tls = {.authorities = endpoint.certificate_authority},
                                    .http2 = http2})));

  std::set<std::string> tried;
  for (const Attempt& attempt : WalkDiscovery(admin)) {
    INFO(attempt.method << " " << attempt.target);
    const auto send = [&](const http::Headers& headers) {
      return port
          .Send({attempt.method, attempt.target, headers, attempt.method == "GET" ? "" : "{}"})
          .code;
    };
    const std::string asked = " " + attempt.verb + " " + attempt.resource;
    // The historical versions have names and URLs of their own.
    const bool plain = !attempt.target.starts_with("/api/v1beta");
    const auto was_asked = [&](const std::string& user) {
      const std::string last = doorman->Take();
      return plain ? last == user + asked : last.starts_with(user + " ");
    };
    CHECK((send({}) == 403 && was_asked("system:anonymous")));
    CHECK((send({{"Authorization", "Bearer good"}}) == 403 && was_asked("stranger")));
    CHECK((send({{"X-Remote-User", "admin"}, {"X-Remote-Group", "system:masters"}}) == 403 &&
           was_asked("system:anonymous")));
    CHECK(send({{"Authorization", "Bearer good"},
                {"Impersonate-User", "admin"},
                {"Impersonate-Group", "system:masters"}}) == 403);
    CHECK(send({{"Authorization", "Bearer bad"}}) == 401);
    tried.insert(attempt.target);
  }

  for (const char* const target : {"/api/v1/namespaces/default/pods/x/exec", "/api/v1beta1/pods",
                                   "/apis/dials.example.com/v2/dials",
                                   "/apis/example.com/v1/namespaces/default/gizmos/x/console",
                                   "/apis/example.com/v1/receipts", "/metrics"}) {
    CHECK(tried.count(target) == 1);
  }
  CHECK(tried.size() > 400);
}

}  // namespace
}  // namespace keelson::test
