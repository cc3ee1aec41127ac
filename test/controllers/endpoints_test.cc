// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/endpoints.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "keelson/api/core/v1/event.pb.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/service/subsets.h"
#include "keelson/testing/env.h"
#include "support/rest_client.h"

namespace keelson::test {
namespace {

using absl::StrCat;
using core::v1::Endpoints;
using core::v1::Pod;
using core::v1::Service;
using discovery::v1::EndpointSlice;
using Pairs = std::multiset<std::string>;

// "10.1.0.1:80", with a ~ in front if it is not ready.
Pairs PairsIn(const EndpointSubsets& subsets) {
  Pairs pairs;
  for (const SubsetEntry& entry : ExpandSubsets(subsets)) {
    pairs.insert(StrCat(entry.ready ? "" : "~", entry.address.ip(),
                        entry.port ? StrCat(":", entry.port->port()) : ""));
  }
  return pairs;
}

// The controller alone, with two endpoints to a slice, and with its requests recorded.
struct EndpointsRig {
  EndpointsRig() {
    REQUIRE_OK(AddEndpointsController(env.manager(), {.max_endpoints_per_slice = 2}));
  }

  // Is labelled app=web, and is ready at 10.1.0.`number`.
  void AddPod(int number, const std::string& spec = "containers: [{name: c, image: i}]") const {
    env.Create<Pod>(
        StrCat("{metadata: {name: p", number, ", labels: {app: web}}, spec: {", spec, "}}"));
    SetStatus(number,
              StrCat("podIP: 10.1.0.", number, ", conditions: [{type: Ready, status: 'True'}]"));
  }
  void SetStatus(int number, const std::string& status) const {
    REQUIRE_OK(pods.PatchStatus(env.context(), StrCat("p", number), PatchType::kMerge,
                                Yaml("{status: {" + status + "}}")));
  }
  void AddService(const std::string& spec = "ports: [{port: 80}]") const {
    env.Create<Service>("{metadata: {name: web, labels: {team: a}}, spec: {selector: {app: web}, " +
                        spec + "}}");
  }
  template <typename T>
  void Patch(const Api<T>& api, const std::string& name, const std::string& patch) const {
    REQUIRE_OK(api.Patch(env.context(), name, PatchType::kMerge, Yaml(patch)));
  }

  std::vector<EndpointSlice> AwaitSlices(
      const std::function<bool(const std::vector<EndpointSlice>&)>& done) const {
    const Context ctx = env.context();
    auto changes = Ok(slices.Watch(ctx));
    while (true) {
      auto now = Ok(slices.List(ctx, {.labels = "kubernetes.io/service-name=web"})).items;
      if (done(now)) return now;
      REQUIRE(Ok(changes.Next(ctx)).has_value());
    }
  }
  // Until the Endpoints and the slices both show these.
  Endpoints Await(const Pairs& pairs) const {
    Endpoints found = Ok(env.Await<Endpoints>(
        {"default", "web"}, [&](const Endpoints& now) { return PairsIn(now.subsets()) == pairs; }));
    AwaitSlices(
        [&](const auto& now) { return !now.empty() && PairsIn(SubsetsFromSlices(now)) == pairs; });
    return found;
  }
  // Until the controller has dealt with all earlier changes of Services.
  void Settle() {
    const std::string name = StrCat("marker-", ++markers);
    env.Create<Service>("{metadata: {name: " + name +
                        "}, spec: {selector: {a: b}, clusterIP: None}}");
    REQUIRE_OK(env.Await<Endpoints>({"default", name}));
  }
  std::size_t Count(const std::string& verb, const std::string& resource) const {
    return env.traffic().Requests({.verb = verb, .resource = resource}).size();
  }

  testing::Env env{testing::EnvOptions{.controllers = false}};
  const Api<Pod> pods{env.client(), "default"};
  const Api<Service> services{env.client(), "default"};
  const Api<EndpointSlice> slices{env.client(), "default"};
  int markers = 0;
};

TEST_CASE_METHOD(EndpointsRig, "a named target port is looked up in each pod") {
  const auto with = [](const std::string& port) {
    return "containers: [{name: c, image: i, ports: [{" + port + "}]}]";
  };
  AddService("ports: [{name: a, port: 80, targetPort: http}, {name: b, port: 81, targetPort: 9}]");
  AddPod(1, with("name: http, containerPort: 8001"));
  AddPod(2, with("name: http, containerPort: 8002"));
  AddPod(3, with("name: http, containerPort: 8003, protocol: UDP"));
  const Endpoints found =
      Await({"10.1.0.1:8001", "10.1.0.2:8002", "10.1.0.1:9", "10.1.0.2:9", "10.1.0.3:9"});
  CHECK(found.subsets_size() == 3);
}

TEST_CASE_METHOD(EndpointsRig, "endpoints follow readiness, termination, completion and labels") {
  for (int i = 1; i <= 4; ++i) AddPod(i, "nodeName: n1, containers: [{name: c, image: i}]");
  AddService();
  Await({"10.1.0.1:80", "10.1.0.2:80", "10.1.0.3:80", "10.1.0.4:80"});
  SetStatus(
      1,
      "conditions: [{type: Ready, status: 'False', lastTransitionTime: '2031-01-02T03:04:05Z'}]");
  const Endpoints unready = Await({"~10.1.0.1:80", "10.1.0.2:80", "10.1.0.3:80", "10.1.0.4:80"});
  CHECK(unready.metadata().annotations().at("endpoints.kubernetes.io/last-change-trigger-time") ==
        "2031-01-02T03:04:05Z");

  REQUIRE_OK(pods.Delete(env.context(), "p2"));
  SetStatus(3, "phase: Succeeded");
  Patch(pods, "p4", "metadata: {labels: {app: other}}");
  Await({"~10.1.0.1:80"});
  Patch(services, "web", "spec: {publishNotReadyAddresses: true}");
  Await({"10.1.0.1:80", "10.1.0.2:80"});
  Patch(services, "web", "spec: {selector: {app: other}}");
  Await({"10.1.0.4:80"});
  REQUIRE_OK(pods.Delete(env.context(), "p4", {.grace_period = absl::ZeroDuration()}));
  Await({});
}

TEST_CASE_METHOD(EndpointsRig, "a headless service needs no port, and shows its pods' host names") {
  AddPod(1, "hostname: one, subdomain: web, containers: [{name: c, image: i}]");
  AddPod(2, "hostname: two, subdomain: other, containers: [{name: c, image: i}]");
  AddService("clusterIP: None");
  const Endpoints found = Await({"10.1.0.1", "10.1.0.2"});
  CHECK(found.subsets(0).addresses(0).hostname() == "one");
  CHECK(found.subsets(0).addresses(1).hostname().empty());
  CHECK(found.metadata().labels().contains("service.kubernetes.io/headless"));
  CHECK(found.metadata().labels().at("team") == "a");
}

TEST_CASE_METHOD(EndpointsRig, "a change that leaves the set as it is writes nothing") {
  AddPod(1);
  AddService();
  Await({"10.1.0.1:80"});
  Settle();
  env.traffic().ClearRequests();
  Patch(pods, "p1", "metadata: {labels: {more: x}}");
  Patch(services, "web", "metadata: {annotations: {note: x}}");
  Settle();
  CHECK(Count("update", "endpoints") + Count("update", "endpointslices") == 0);
  CHECK(AwaitSlices([](const auto&) { return true; }).size() == 1);
}

TEST_CASE_METHOD(EndpointsRig,
                 "slices stay within their limit, and an endpoint stays in its slice") {
  // The slice of each address, once there are so many.
  const auto homes = [&](std::size_t count) {
    std::map<std::string, std::string> found;
    AwaitSlices([&](const std::vector<EndpointSlice>& now) {
      found.clear();
      for (const EndpointSlice& slice : now) {
        REQUIRE(slice.endpoints_size() <= 2);
        for (const auto& at : slice.endpoints()) found[at.addresses(0)] = slice.metadata().name();
      }
      return found.size() == count;
    });
    return found;
  };
  AddService();
  for (int i = 2; i <= 7; ++i) {
    AddPod(i);
    homes(i - 1);  // One at a time, so that every slice fills up.
  }
  auto expected = homes(6);
  REQUIRE_OK(pods.Delete(env.context(), "p5"));
  homes(5);
  env.traffic().ClearRequests();
  AddPod(1);
  expected["10.1.0.1"] = expected.extract("10.1.0.5").mapped();
  CHECK(homes(6) == expected);
  CHECK(Count("update", "endpointslices") == 1);

  REQUIRE_OK(pods.DeleteCollection(env.context()));
  AwaitSlices([](const auto& now) { return now.size() == 1 && now[0].endpoints().empty(); });
}

TEST_CASE_METHOD(EndpointsRig, "an endpoint gets its node's zone, also when the node comes later") {
  AddPod(1, "nodeName: n1, containers: [{name: c, image: i}]");
  AddService("ports: [{port: 80}], trafficDistribution: PreferClose");
  Await({"10.1.0.1:80"});
  env.Create<core::v1::Node>("metadata: {name: n1, labels: {topology.kubernetes.io/zone: east}}");
  const auto found = AwaitSlices([](const auto& now) { return now.at(0).endpoints(0).has_zone(); });
  CHECK(found[0].endpoints(0).hints().for_zones(0).name() == "east");
}

TEST_CASE_METHOD(EndpointsRig, "failed writes and others' edits are made good") {
  env.traffic().Fail({.verb = "create", .resource = "endpoints"}, absl::InternalError("no"));
  env.traffic().LoseReply({.verb = "create", .resource = "endpointslices"});
  AddPod(1);
  AddService();
  Await({"10.1.0.1:80"});
  Patch(Api<Endpoints>(env.client(), "default"), "web",
        "{metadata: {annotations: {note: kept}}, subsets: [{addresses: [{ip: 10.9.9.9}]}]}");
  REQUIRE_OK(slices.DeleteCollection(env.context()));
  CHECK(Await({"10.1.0.1:80"}).metadata().annotations().at("note") == "kept");
}

TEST_CASE_METHOD(EndpointsRig,
                 "a service's deletion takes what the controller wrote, and no more") {
  const auto early = env.Create<Endpoints>("{metadata: {name: early}}");
  const auto manual = env.Create<Endpoints>("{metadata: {name: manual}}");
  env.Create<Service>("{metadata: {name: manual}, spec: {ports: [{port: 80}]}}");
  AddService();
  Await({});
  REQUIRE_OK(services.Delete(env.context(), "web"));
  REQUIRE_OK(env.AwaitGone<Endpoints>({"default", "web"}));
  AwaitSlices([](const auto& now) { return now.empty(); });
  for (const Endpoints& own : {early, manual}) {
    CHECK(Ok(env.Await<Endpoints>(KeyOf(own.metadata()))).metadata().resource_version() ==
          own.metadata().resource_version());
  }
}

TEST_CASE_METHOD(EndpointsRig,
                 "an address that Endpoints may not hold is reported on its service") {
  AddPod(1);
  SetStatus(1, "podIP: 224.0.0.1, podIPs: [{ip: 224.0.0.1}]");
  AddService();
  auto events = Ok(Api<core::v1::Event>(env.client()).Watch(env.context()));
  CHECK(Ok(events.Next(env.context()))->object.reason() == "FailedToUpdateEndpoint");
  Settle();
  CHECK(absl::IsInvalidArgument(
      AddEndpointsController(env.manager(), {.max_endpoints_per_slice = 0})));
}

TEST_CASE("an Env makes endpoints unseen by its traffic, whatever its clock does") {
  const testing::Env env({.manual_clock = true});
  env.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}");
  env.Create<Service>(
      "{metadata: {namespace: shop, name: web}, spec: {selector: {a: b}, ports: [{port: 80}]}}");
  REQUIRE_OK(env.Await<Endpoints>({"shop", "web"}));
  CHECK(env.traffic().Requests().empty());
  REQUIRE_OK(Api<core::v1::Namespace>(env.client()).Delete(env.context(), "shop"));
  CHECK_OK(env.AwaitGone<core::v1::Namespace>({"", "shop"}));
}

}  // namespace
}  // namespace keelson::test
