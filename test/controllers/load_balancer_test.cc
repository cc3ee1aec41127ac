// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/load_balancer.h"

#include <atomic>
#include <mutex>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "keelson/api/core/v1/event.pb.h"
#include "keelson/api/networking/v1/types.pb.h"
#include "keelson/controller/finalizer.h"
#include "keelson/testing/env.h"
#include "support/rest_client.h"

namespace keelson::test {
namespace {

using core::v1::Service;

// Names each balancer's host after what it was asked for.
struct EchoProvider final : LoadBalancerProvider {
  absl::StatusOr<core::v1::LoadBalancerStatus> Ensure(const Context& /*ctx*/,
                                                      const LoadBalancer& balancer) override {
    if (broken) return absl::UnavailableError("the cloud is away");
    ++ensured;
    const auto& subject = balancer.service;
    guarded =
        guarded && HasFinalizer(subject.metadata(), "service.kubernetes.io/load-balancer-cleanup");
    core::v1::LoadBalancerStatus status;
    *status.add_ingress() =
        IngressAt(absl::StrCat(subject.spec().session_affinity() == "ClientIP" ? "sticky" : "plain",
                               "-", balancer.nodes.size(), ".example.test"));
    for (const std::string& ip : subject.spec().external_ips())
      *status.add_ingress() = IngressAt(ip);
    return status;
  }
  absl::Status Delete(const Context& /*ctx*/, const LoadBalancer& balancer) override {
    if (broken) return absl::UnavailableError("the cloud is still away");
    const std::lock_guard lock(mutex);
    deleted.insert(balancer.name);
    return absl::OkStatus();
  }
  std::set<std::string> Deleted() {
    const std::lock_guard lock(mutex);
    return deleted;
  }

  std::atomic<bool> broken = false;
  std::atomic<bool> guarded = true;
  std::atomic<int> ensured = 0;
  std::mutex mutex;
  std::set<std::string> deleted;
};

std::string IngressOf(const Service& subject) {
  return absl::StrJoin(subject.status().load_balancer().ingress(), " ",
                       [](std::string* out, const auto& at) {
                         *out += at.hostname().empty() ? at.ip() : "host:" + at.hostname();
                       });
}

struct BalancerRig {
  // As a process of its own would.
  Manager Start(std::shared_ptr<LoadBalancerProvider> provider,
                absl::Duration retry = absl::Milliseconds(5)) const {
    Manager manager(env.client());
    REQUIRE_OK(AddLoadBalancerController(manager, std::move(provider),
                                         {.workers = 2, .backoff = {retry, retry * 20}}));
    manager.Start();
    return manager;
  }
  Service Add(const std::string& name, const std::string& more = "") const {
    return env.Create<Service>(absl::StrCat("{metadata: {name: ", name,
                                            "}, spec: {type: LoadBalancer, ports: [{port: 80}], ",
                                            more, "}}"));
  }
  void Patch(const std::string& name, const std::string& patch) const {
    REQUIRE_OK(services.Patch(env.context(), name, PatchType::kMerge, Yaml(patch)));
  }
  Service Await(const std::string& name, const std::string& ingress) const {
    return Ok(env.Await<Service>({"default", name},
                                 [&](const Service& now) { return IngressOf(now) == ingress; }));
  }
  void AwaitWarning(const std::string& ending) const {
    const Context ctx = env.context();
    INFO(ending);
    auto events = Ok(Api<core::v1::Event>(env.client()).Watch(ctx, {.fields = "type=Warning"}));
    while (!Ok(events.Next(ctx)).value().object.message().ends_with(ending)) {
    }
  }

  testing::Env env{testing::EnvOptions{.controllers = false}};
  const Api<Service> services{env.client(), "default"};
  const std::shared_ptr<EchoProvider> echo = std::make_shared<EchoProvider>();
};

TEST_CASE_METHOD(BalancerRig, "a balancer follows its service and the nodes, with every address") {
  const Manager manager = Start(echo);
  Add("other", "loadBalancerClass: example.com/other");
  Add("web", "externalIPs: [192.0.2.7, 192.0.2.8]");
  CHECK(Await("web", "host:plain-0.example.test 192.0.2.7 192.0.2.8").spec().external_ips_size() ==
        2);
  Patch("web", "spec: {sessionAffinity: ClientIP, externalIPs: null}");
  Await("web", "host:sticky-0.example.test");
  env.Create<core::v1::Node>(
      "metadata: {name: n0, labels: {node.kubernetes.io/exclude-from-external-load-balancers: "
      "''}}");
  env.Create<core::v1::Node>("metadata: {name: n1}");
  Await("web", "host:sticky-1.example.test");
  CHECK(echo->guarded);
  CHECK(Await("other", "").metadata().finalizers().empty());
}

TEST_CASE_METHOD(BalancerRig, "a change that does not concern a balancer is not passed on") {
  REQUIRE_OK(AddLoadBalancerController(env.manager(), echo));
  Add("web");
  Await("web", "host:plain-0.example.test");
  Patch("web", "metadata: {labels: {team: a}}");
  Add("marker");
  Await("marker", "host:plain-0.example.test");
  CHECK(echo->ensured == 2);
}

TEST_CASE_METHOD(BalancerRig, "a provider's failures are retried, and its service waits for them") {
  echo->broken = true;
  const Manager manager = Start(echo);
  std::string name = "a" + Add("web").metadata().uid();
  std::erase(name, '-');
  AwaitWarning("the cloud is away");
  echo->broken = false;
  Await("web", "host:plain-0.example.test");

  echo->broken = true;
  REQUIRE_OK(services.Delete(env.context(), "web"));
  AwaitWarning("the cloud is still away");
  REQUIRE_OK(services.Get(env.context(), "web"));
  echo->broken = false;
  REQUIRE_OK(env.AwaitGone<Service>({"default", "web"}));
  CHECK(echo->Deleted() == std::set{name.substr(0, 32)});
}

TEST_CASE_METHOD(BalancerRig, "a service that changes its type loses its balancer and finalizer") {
  const Manager manager = Start(echo);
  Add("web");
  Await("web", "host:plain-0.example.test");
  Patch("web", "spec: {type: ClusterIP}");
  REQUIRE_OK(env.Await<Service>(
      {"default", "web"}, [](const Service& now) { return now.metadata().finalizers().empty(); }));
  CHECK(echo->Deleted().size() == 1);
}

TEST_CASE_METHOD(BalancerRig,
                 "a pool that is used up says so, and serves once an address is free") {
  const Manager manager = Start(Ok(MakeAddressPool("192.0.2.0/30")), absl::Hours(1));
  Add("a", "loadBalancerIP: 192.0.2.2");
  Await("a", "192.0.2.2");
  Add("b");
  Await("b", "192.0.2.1");
  Add("c");
  AwaitWarning("the pool 192.0.2.0/30 has no free address");
  REQUIRE_OK(services.Delete(env.context(), "a"));
  Await("c", "192.0.2.2");
}

TEST_CASE_METHOD(BalancerRig, "a pool grants a requested address only if it is its own, and free") {
  const Manager manager = Start(Ok(MakeAddressPool("192.0.2.0/29")));
  Add("a");
  Await("a", "192.0.2.1");
  Add("b", "loadBalancerIP: 192.0.2.7");
  AwaitWarning("is not an address from 192.0.2.1 to 192.0.2.6");
  Patch("b", "spec: {loadBalancerIP: 192.0.2.1}");
  AwaitWarning("\"192.0.2.1\" is in use");
  Patch("a", "spec: {loadBalancerIP: 192.0.2.5}");
  Await("b", "192.0.2.1");
  CHECK(IngressOf(Ok(services.Get(env.context(), "a"))) == "192.0.2.5");
}

TEST_CASE_METHOD(BalancerRig, "neither a restart nor a second controller gives an address twice") {
  const auto start = [&] { return Start(Ok(MakeAddressPool("fd00::/64"))); };
  Manager first = start();
  Add("z");
  Await("z", "fd00::1");
  REQUIRE_OK(first.Stop());

  const std::vector<std::string> names{"a", "b", "c", "d", "e"};
  for (const std::string& name : names) Add(name);
  const Manager both[] = {start(), start()};
  std::set<std::string> given{"fd00::1"};
  for (const std::string& name : names) {
    given.insert(IngressOf(Ok(env.Await<Service>(
        {"default", name}, [](const Service& now) { return !IngressOf(now).empty(); }))));
  }
  CHECK(given.size() == 6);
  Await("z", "fd00::1");
}

TEST_CASE_METHOD(BalancerRig, "a pool takes back the address of a service that went unseen") {
  const auto pool = Ok(MakeAddressPool("192.0.2.9/32"));
  Manager manager = Start(pool);
  Add("a");
  Await("a", "192.0.2.9");
  REQUIRE_OK(manager.Stop());
  Patch("a", "metadata: {finalizers: null}");
  REQUIRE_OK(services.Delete(env.context(), "a"));
  Add("b");
  manager = Start(pool);
  Await("b", "192.0.2.9");
}

TEST_CASE("a control plane serves balancers from a pool, passing over cluster IPs") {
  const testing::Env env({.customize = [](ControlPlaneOptions& options) {
    options.load_balancer = Ok(MakeAddressPool("10.0.0.0/30"));
  }});
  env.Create<Service>("{metadata: {name: web}, spec: {type: LoadBalancer, ports: [{port: 80}]}}");
  CHECK_OK(env.Await<Service>({"default", "web"},
                              [](const Service& now) { return IngressOf(now) == "10.0.0.2"; }));
  REQUIRE_OK(Api<Service>(env.client(), "default").Delete(env.context(), "web"));
  CHECK_OK(env.AwaitGone<networking::v1::IPAddress>({"", "10.0.0.2"}));

  CHECK(absl::IsInvalidArgument(MakeAddressPool("10.0.0.0").status()));
  CHECK(MessageOf(CreateControlPlane({.load_balancer = std::make_shared<EchoProvider>()})) ==
        "error: load balancers need the controllers to be turned on");
}

}  // namespace
}  // namespace keelson::test
