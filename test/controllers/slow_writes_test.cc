// SPDX-License-Identifier: Apache-2.0
//
// Writes that admission holds on one server while another deletes what they belong to.
#include <atomic>
#include <future>

#include "controllers/world.h"
#include "keelson/storage/memory.h"

namespace keelson::test {
namespace {

const std::string kReused = "/api/v1/namespaces/reused";

// Holds the first write that it judges.
struct Holdup final : Admission {
  absl::Status Validate(const AdmissionRequest& request, const Object* /*object*/) override {
    if (request.call.user.name == "slow" && !used.exchange(true)) {
      entered.set_value();
      released.get_future().wait_for(std::chrono::minutes(1));
    }
    return absl::OkStatus();
  }

  std::atomic<bool> used = false;
  std::promise<void> entered;
  std::promise<void> released;
};

struct SlowWrites {
  Answer Around(const std::function<Answer(const RestClient&)>& write,
                const std::function<void()>& meanwhile) {
    Cluster other({.server = {.storage = storage, .api = {.admission = {holdup}}}});
    auto answer = std::async(std::launch::async, write,
                             other.As({.name = "slow", .groups = {"system:masters"}}));
    REQUIRE(holdup->entered.get_future().wait_for(std::chrono::minutes(1)) ==
            std::future_status::ready);
    meanwhile();
    holdup->released.set_value();
    return answer.get();
  }

  void MakeNamespace() const { world.Create("/api/v1/namespaces", "metadata: {name: reused}"); }
  void RemoveNamespace() {
    world.Delete(kReused);
    world.AwaitGone("/api/v1/namespaces", "reused");
  }

  std::shared_ptr<Storage> storage = MakeMemoryStorage();
  std::shared_ptr<Holdup> holdup = std::make_shared<Holdup>();
  World world{Feed::kStorage, storage};
};

TEST_CASE_METHOD(SlowWrites, "a slow creation lands in no deleted namespace, nor in its namesake") {
  const bool reuse = GENERATE(false, true);
  const bool by_apply = GENERATE(false, true);
  MakeNamespace();
  const Value secret = Yaml("{apiVersion: v1, kind: Secret, metadata: {name: a}}");
  const Answer answer = Around(
      [&](const RestClient& slow) {
        return by_apply ? slow.Send("PATCH", kReused + "/secrets/a?fieldManager=m", secret,
                                    "application/apply-patch+yaml")
                        : slow.Send("POST", kReused + "/secrets", secret);
      },
      [&] {
        RemoveNamespace();
        if (reuse) MakeNamespace();
      });
  CHECK(answer.code == (reuse ? 409 : 404));
  CHECK(world.Get(kReused + "/secrets/a").code == 404);
}

TEST_CASE_METHOD(SlowWrites, "a slow creation is refused once its namespace is terminating") {
  world.Create("/api/v1/namespaces", "metadata: {name: reused, finalizers: [example.com/hold]}");
  const Answer answer = Around(
      [](const RestClient& slow) { return slow.Post(kReused + "/secrets", "metadata: {name: a}"); },
      [&] { world.Delete(kReused); });
  CHECK(answer.code == 403);
  CHECK(answer["details"]["causes"].as_array().at(0)["reason"] == "NamespaceTerminating");
}

TEST_CASE_METHOD(SlowWrites, "a slow patch or deletion does not reach the next owner's object") {
  const bool deletes = GENERATE(false, true);
  MakeNamespace();
  world.Create(kReused + "/secrets", "metadata: {name: a}");
  Value theirs;
  const Answer answer = Around(
      [&](const RestClient& slow) {
        return deletes ? slow.Delete(kReused + "/secrets/a")
                       : slow.MergePatch(kReused + "/secrets/a", "metadata: {labels: {a: b}}");
      },
      [&] {
        RemoveNamespace();
        MakeNamespace();
        theirs = world.Create(kReused + "/secrets", "{metadata: {name: a}, stringData: {k: v}}");
      });
  CHECK(answer.code == 409);
  CHECK(world.Get(kReused + "/secrets/a").body == theirs);
}

TEST_CASE_METHOD(SlowWrites, "a slow creation does not outlive its definition") {
  const std::string definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
  const std::string things = "/apis/example.com/v1/namespaces/default/things";
  world.InstallThings();
  const Answer answer = Around(
      [&](const RestClient& slow) {
        return slow.Post(things, "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}}");
      },
      [&] {
        world.Delete(definitions + "/things.example.com");
        world.AwaitGone(definitions, "things.example.com");
        world.InstallThings();
      });
  CHECK(answer.code == 403);
  CHECK(world.Get(things + "/a").code == 404);
}

}  // namespace
}  // namespace keelson::test
