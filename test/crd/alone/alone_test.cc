// SPDX-License-Identifier: Apache-2.0
//
// This program links no other kind's rules.
#include <condition_variable>
#include <mutex>

#include "keelson/crd/custom_resources.h"
#include "keelson/server/server.h"
#include "keelson/storage/memory.h"
#include "support/rest_client.h"

namespace keelson::test {
namespace {

const std::string kDefinitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const std::string kDefinition = kDefinitions + "/dials.example.com";
const std::string kDials = "/apis/example.com/v1/namespaces/anywhere/dials";
constexpr char kDialCrd[] = R"({metadata: {name: dials.example.com}, spec: {group: example.com,
    scope: Namespaced, names: {plural: dials, kind: Dial}, versions: [{name: v1, served: true,
      storage: true,
      subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}},
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, default: {},
        properties: {size: {type: integer, default: 2, maximum: 9}}}}}}}]}})";

std::string Dial(const std::string& spec) {
  return "{apiVersion: example.com/v1, kind: Dial, metadata: {name: a}, spec: " + spec + "}";
}

Server ReadyServer(ServerOptions options) {
  Server server = Ok(Server::Create(std::move(options)));
  REQUIRE_OK(server.WaitUntilReady(TestContext()));
  return server;
}

// Sends a request, and waits for an event of the definitions that has `text`.
void SendAndSee(const Server& server, const char* method, const std::string& path,
                const Value& body, const char* text) {
  const Context ctx = TestContext();
  const auto watch = Ok(server.Connect()->Send(ctx, {.target = kDefinitions + "?watch=true"}));
  REQUIRE(RestClient(server.Connect()).Send(method, path, body).code / 100 == 2);
  for (std::string seen; seen.find(text) == std::string::npos;) REQUIRE(Ok(watch->Read(ctx, seen)));
}

void DefineDials(const Server& server) {
  SendAndSee(server, "POST", kDefinitions, Yaml(kDialCrd), "InitialNamesAccepted");
}

TEST_CASE("a server with nothing else serves a definition's objects, and deletes them with it") {
  const Server server = ReadyServer({.extensions = {CustomResources()}});
  const RestClient client(server.Connect());
  DefineDials(server);

  CHECK(client.Get(kDefinition)["spec"]["names"]["listKind"] == "DialList");
  CHECK(client.Get("/apis/example.com/v1").code == 200);
  CHECK(client.Get("/openapi/v3/apis/example.com/v1").code == 200);
  CHECK(client.Post(kDials, Dial("{size: 10}")).code == 422);
  CHECK(client.Create(kDials, Dial("{}"))["spec"]["size"] == 2);
  CHECK(client.MergePatch(kDials + "/a/scale", "spec: {replicas: 5}").code == 200);
  CHECK(client.Get(kDials + "/a")["spec"]["size"] == 5);

  SendAndSee(server, "DELETE", kDefinition, nullptr, "DELETED");
  CHECK(client.Get(kDials).code == 404);
  DefineDials(server);
  CHECK(client.Get(kDials + "/a").code == 404);
}

TEST_CASE("such a server serves the stored definitions once it is ready") {
  const ServerOptions options = {.storage = MakeMemoryStorage(), .extensions = {CustomResources()}};
  {
    const Server first = ReadyServer(options);
    DefineDials(first);
    RestClient(first.Connect()).Create(kDials, Dial("{size: 3}"));
  }
  const Server second = ReadyServer(options);

  CHECK(RestClient(second.Connect()).Get(kDials + "/a")["spec"]["size"] == 3);
}

// Writes down what it is told, and asks for any one group.
class Recorder final : public CrdFollower {
 public:
  absl::Status Start(const Context&, const std::shared_ptr<ApiServer>&,
                     std::function<void()> wake) override {
    wake_ = std::move(wake);
    return absl::OkStatus();
  }
  absl::Status CatchUp(const Context&, std::set<std::string>& groups) override {
    const std::lock_guard lock(mutex_);
    groups.merge(wanted_);
    return absl::OkStatus();
  }
  absl::Status Follow(const Context&, const std::string& group,
                      std::set<std::string> versions) override {
    const std::lock_guard lock(mutex_);
    told_[group] = std::move(versions);
    changed_.notify_all();
    return absl::OkStatus();
  }

  std::set<std::string> Told(const std::string& group) {
    const std::lock_guard lock(mutex_);
    return told_.at(group);
  }
  absl::Status AskFor(const std::string& group) {
    std::unique_lock lock(mutex_);
    wanted_.insert(group);
    wake_();
    return TestContext().Wait(lock, changed_, [&] { return told_.contains(group); });
  }

 private:
  std::function<void()> wake_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::set<std::string> wanted_;
  std::map<std::string, std::set<std::string>> told_;
};

TEST_CASE("a follower hears of a version before it is established, and of a group it asks for") {
  const auto recorder = std::make_shared<Recorder>();
  const Server server = ReadyServer({.extensions = {CustomResources({.follower = recorder})}});

  DefineDials(server);
  CHECK(recorder->Told("example.com") == std::set<std::string>{"v1"});

  REQUIRE_OK(recorder->AskFor("other.example.com"));
  CHECK(recorder->Told("other.example.com").empty());
}

}  // namespace
}  // namespace keelson::test
