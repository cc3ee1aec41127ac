// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <thread>

#include "resources/pods.h"

namespace keelson::test {
namespace {

struct Budgeted : PodCluster {
  Budgeted() { Create(budgets, "{metadata: {name: b}, spec: {minAvailable: 1, selector: {}}}"); }

  void Allow(int disruptions) const {
    const std::string status =
        "status: {observedGeneration: 1, desiredHealthy: 1, currentHealthy: 1, "
        "disruptionsAllowed: " +
        std::to_string(disruptions) + "}";
    REQUIRE(MergePatch(budgets + "/b/status", status).code == 200);
  }
  void Run(const std::string& name, const std::string& ready = "True") const {
    REQUIRE(PostPod(name, "nodeName: n1").code == 201);
    const std::string status =
        "status: {phase: Running, conditions: [{type: Ready, status: '" + ready + "'}]}";
    REQUIRE(MergePatch(pods + "/" + name + "/status", status).code == 200);
  }
  int Evict(const std::string& name, const std::string& options = "{}") const {
    return Post(pods + "/" + name + "/eviction",
                "{metadata: {name: " + name + "}, deleteOptions: " + options + "}")
        .code;
  }

  const std::string budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
};

TEST_CASE_METHOD(Budgeted, "an eviction spends the budget, unless it is refused or a dry run") {
  Run("a");
  CHECK(Evict("a") == 429);
  Allow(1);
  CHECK(Evict("a", "{dryRun: [All]}") == 201);
  CHECK(Evict("a", "{preconditions: {uid: other}}") == 409);
  CHECK(Get(budgets + "/b")["status"]["disruptionsAllowed"] == 1);
  CHECK(Evict("a", "{gracePeriodSeconds: 5}") == 201);
  CHECK(Get(budgets + "/b")["status"]["disruptionsAllowed"] == 0);
  CHECK(Get(a)["metadata"]["deletionGracePeriodSeconds"] == 5);
}

TEST_CASE_METHOD(Budgeted, "a pod that serves nobody is evicted for nothing") {
  Allow(0);
  MakePod();
  Run("unready", "False");
  CHECK(Evict("a") == 201);
  CHECK(Evict("unready") == 201);
}

TEST_CASE_METHOD(Budgeted, "concurrent evictions never overspend a budget") {
  const std::vector<std::string> names = {"p", "q", "r", "s", "t", "u"};
  for (const std::string& name : names) Run(name);
  Allow(2);
  std::atomic<int> evicted = 0;
  {
    // Catch2's assertions are for one thread, so these ask the transport directly.
    std::vector<std::jthread> threads;
    threads.reserve(names.size());
    for (const std::string& name : names) {
      threads.emplace_back([&, name] {
        http::Request request{.method = "POST",
                              .target = pods + "/" + name + "/eviction",
                              .body = R"({"metadata":{"name":")" + name + R"("}})"};
        const auto response = server().Connect()->Send(TestContext(), std::move(request));
        if (response.ok() && (*response)->status() == 201) ++evicted;
      });
    }
  }
  CHECK(evicted == 2);
}

}  // namespace
}  // namespace keelson::test
