// SPDX-License-Identifier: Apache-2.0
#include "support/cluster.h"
#include "support/rule_cases.h"

namespace keelson::test {
namespace {

constexpr char kCoreEvents[] = "/api/v1/namespaces/default/events";
constexpr char kGroupEvents[] = "/apis/events.k8s.io/v1/namespaces/default/events";
constexpr char kScheduledEvent[] = R"({
    metadata: {name: e}, eventTime: '2024-01-01T00:00:00.000001Z', type: Normal, reason: Scheduled,
    action: Binding, note: done, reportingController: scheduler, reportingInstance: one,
    regarding: {kind: Pod, namespace: default, name: web}})";

TEST_CASE("an event is one object in two groups, each with its own names for the fields") {
  const Cluster cluster;
  cluster.Create(kGroupEvents, kScheduledEvent);
  CHECK(cluster.Get(std::string(kCoreEvents) + "/e")["message"] == "done");
  CHECK(cluster.TableRow(kGroupEvents)["Object"] == "pod/web");

  const auto select = [&](const std::string& events, const std::string& selector) {
    return cluster.Get(events + "?fieldSelector=" + selector);
  };
  CHECK(select(kCoreEvents, "involvedObject.name=web")["items"].as_array().size() == 1);
  CHECK(select(kGroupEvents, "regarding.name=web")["items"].as_array().size() == 1);
  CHECK(select(kGroupEvents, "regarding.name=db")["items"].as_array().empty());
  CHECK(select(kGroupEvents, "involvedObject.name=web").code == 400);
  CHECK(select(kCoreEvents, "regarding.name=web").code == 400);
}

TEST_CASE("a Status about an event names the group that the caller used") {
  const Cluster cluster;
  const std::string event = std::string(kGroupEvents) + "/e";
  CHECK(cluster.Get(event)["details"]["group"] == "events.k8s.io");
  cluster.Create(kGroupEvents, kScheduledEvent);
  CHECK(cluster.Post(kGroupEvents, kScheduledEvent)["details"]["group"] == "events.k8s.io");
  CHECK(cluster.Delete(event)["details"]["group"] == "events.k8s.io");
  CHECK(cluster.Get(std::string(kCoreEvents) + "/e")["details"]["group"].is_null());
}

TEST_CASE("events.k8s.io asks more of an event than core/v1 does") {
  const Cluster cluster;
  CheckCreates(cluster, kCoreEvents,
               {{"count: 1", {}},
                {"involvedObject: {namespace: other}", {"Invalid involvedObject.namespace"}}});
  CheckCreates(cluster, kGroupEvents,
               {{"deprecatedCount: 1", {"Invalid count", "Invalid type", "Required eventTime"}}});
  cluster.Create(kGroupEvents, kScheduledEvent);
  CheckPatches(cluster, std::string(kGroupEvents) + "/e",
               {{"note: other", {"Invalid message"}},
                {"series: {count: 2, lastObservedTime: '2024-01-01T00:00:01.000000Z'}", {}}});
  CheckPatches(cluster, std::string(kCoreEvents) + "/e", {{"message: other", {}}});
}

TEST_CASE("an event vanishes after an hour") {
  const auto clock = std::make_shared<ManualClock>();
  ControlPlaneOptions options;
  options.server.api.clock = clock;
  Cluster cluster(std::move(options));
  cluster.Create(kGroupEvents, kScheduledEvent);
  const Context ctx = TestContext();
  const auto watch =
      Ok(cluster.server().Connect()->Send(ctx, {.target = std::string(kCoreEvents) + "?watch=1"}));
  std::string events;
  REQUIRE(Ok(watch->Read(ctx, events)));
  clock->Advance(absl::Minutes(59));
  CHECK(cluster.Get(std::string(kCoreEvents) + "/e").code == 200);
  clock->Advance(absl::Minutes(2));
  while (events.find("DELETED") == std::string::npos) REQUIRE(Ok(watch->Read(ctx, events)));
  CHECK(cluster.Get(std::string(kCoreEvents) + "/e").code == 404);
}

}  // namespace
}  // namespace keelson::test
