// SPDX-License-Identifier: Apache-2.0
#include <map>
#include <memory>
#include <string>

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/controller/conditions.h"
#include "keelson/controller/events.h"
#include "keelson/controller/finalizer.h"
#include "keelson/controller/owner.h"
#include "keelson/runtime/encoding.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

template <MessageType T = core::v1::ConfigMap>
T WithMetadata(const std::string& metadata) {
  T object;
  REQUIRE_OK(FromValue(Yaml("{" + metadata + "}"), *object.mutable_metadata()));
  return object;
}

TEST_CASE("an object has any number of owners, and one controller") {
  const auto first = WithMetadata("name: first, namespace: home, uid: u1");
  const auto second = WithMetadata<core::v1::Namespace>("name: second, uid: u2");
  auto child = WithMetadata("name: child");
  REQUIRE_OK(SetControllerOwner(first, child));
  REQUIRE_OK(SetOwner(first, child));
  CHECK(absl::IsAlreadyExists(SetControllerOwner(second, child)));
  REQUIRE_OK(SetOwner(second, child));
  CHECK(ToValue(child.metadata())["ownerReferences"] == Yaml(R"([
      {apiVersion: v1, kind: ConfigMap, name: first, uid: u1, controller: true, blockOwnerDeletion: true},
      {apiVersion: v1, kind: Namespace, name: second, uid: u2}])"));

  const auto successor = WithMetadata("name: first, namespace: home, uid: u3");
  REQUIRE_OK(SetControllerOwner(successor, child));
  CHECK(ControllerOf(child.metadata())->uid() == "u3");
  CHECK(!IsOwnedBy(child.metadata(), first.metadata()));
  CHECK(RemoveOwner(successor.metadata(), *child.mutable_metadata()));
  CHECK(ControllerOf(child.metadata()) == nullptr);
  CHECK(IsOwnedBy(child.metadata(), second.metadata()));
}

TEST_CASE("an owner that the garbage collector could not follow is refused") {
  const auto owner = WithMetadata("name: a, namespace: home, uid: u1");
  auto elsewhere = WithMetadata("name: b, namespace: away");
  auto global = WithMetadata<core::v1::Namespace>("name: c");
  CHECK(absl::IsInvalidArgument(SetOwner(owner, elsewhere)));
  CHECK(absl::IsInvalidArgument(SetOwner(owner, global)));
  CHECK(absl::IsInvalidArgument(SetOwner(WithMetadata("name: a, namespace: away"), elsewhere)));
  CHECK(elsewhere.metadata().owner_references().empty());
}

TEST_CASE("a condition's transition time moves only with its status") {
  google::protobuf::RepeatedPtrField<meta::v1::Condition> all;
  const auto set = [&](const Observation& seen, int second) {
    return SetCondition(all, seen, absl::FromUnixSeconds(second));
  };
  CHECK(set({"Ready", std::nullopt, "Starting"}, 1));
  CHECK(all[0].status() == "Unknown");
  CHECK(!set({"Ready", std::nullopt, "Starting"}, 2));
  CHECK(set({"Ready", std::nullopt, "Waiting"}, 3));
  CHECK(set({"Ready", std::nullopt, "Waiting", "", 7}, 4));
  CHECK(all[0].last_transition_time().seconds() == 1);
  CHECK(!IsConditionTrue(all, "Ready"));
  CHECK(set({"Ready", true, "Up"}, 5));
  CHECK(all[0].last_transition_time().seconds() == 5);
  CHECK(IsConditionTrue(all, "Ready"));
  CHECK(RemoveCondition(all, "Ready"));
  CHECK(all.empty());
}

TEST_CASE(
    "a finalizer keeps its object until the clean-up succeeds, and keeps others' finalizers") {
  using core::v1::ConfigMap;
  Cluster cluster;
  const Context ctx = TestContext();
  const Api<ConfigMap> maps(Client(cluster.server().Connect()), "default");
  std::string calls;
  absl::Status outcome = absl::UnavailableError("not yet");
  const Finalizer<ConfigMap> finalizer{
      .name = "example.com/mine",
      .apply = [&](const Context&, const ConfigMap& map) -> absl::StatusOr<Next> {
        calls += HasFinalizer(map.metadata(), "example.com/mine") ? "apply " : "unguarded ";
        return Next::After(absl::Seconds(1));
      },
      .clean_up = [&](const Context&, const ConfigMap&) { return calls += "clean ", outcome; }};
  const auto finalizers = [&] { return ToValue(Ok(maps.Get(ctx, "a")).metadata())["finalizers"]; };

  const ConfigMap stale = Ok(maps.Create(ctx, WithMetadata("name: a")));
  cluster.MergePatch("/api/v1/namespaces/default/configmaps/a",
                     "metadata: {finalizers: [a.b/theirs]}");
  CHECK(Ok(WithFinalizer(ctx, maps, stale, finalizer)).delay() == absl::Seconds(1));
  REQUIRE_OK(maps.Delete(ctx, "a"));
  // The cache has yet to bring the states between, and `apply` would undo a clean-up now.
  CHECK_OK(WithFinalizer(ctx, maps, stale, finalizer));
  CHECK(calls == "apply ");
  CHECK(WithFinalizer(ctx, maps, Ok(maps.Get(ctx, "a")), finalizer).status() == outcome);
  CHECK(finalizers() == Yaml("[a.b/theirs, example.com/mine]"));

  outcome = absl::OkStatus();
  CHECK_OK(WithFinalizer(ctx, maps, Ok(maps.Get(ctx, "a")), finalizer));
  CHECK_OK(WithFinalizer(ctx, maps, stale, finalizer));
  CHECK(finalizers() == Yaml("[a.b/theirs]"));

  REQUIRE_OK(RemoveFinalizer(ctx, maps.untyped(), Ok(maps.Get(ctx, "a")), "a.b/theirs"));
  REQUIRE_OK(maps.Create(ctx, WithMetadata("name: a")));
  CHECK_OK(WithFinalizer(ctx, maps, stale, finalizer));
  CHECK(finalizers().is_null());
  CHECK(calls == "apply clean clean ");
}

TEST_CASE("a repeated event raises a count, even after the Event has expired") {
  const std::string path = "/api/v1/namespaces/default/events";
  Cluster cluster;
  const auto clock = std::make_shared<ManualClock>(absl::UnixEpoch());
  const EventRecorder events(Client(cluster.server().Connect(), {.clock = clock}), "tester");
  const auto object = WithMetadata<core::v1::Namespace>("name: 'odd:name', uid: u1");
  const auto only_event = [&] {
    const Answer list = cluster.Get(path);
    REQUIRE(list["items"].as_array().size() == 1);
    return list["items"].as_array()[0];
  };
  events.Warning(TestContext(), object, "Failed", "no luck");
  clock->Advance(absl::Minutes(1));
  events.Warning(TestContext(), object, "Failed", "no luck");
  const Value event = only_event();
  CHECK(event["count"] == Value(2));
  CHECK(event["firstTimestamp"] == Value("1970-01-01T00:00:00Z"));
  CHECK(event["lastTimestamp"] == Value("1970-01-01T00:01:00Z"));
  CHECK(event["involvedObject"] ==
        Yaml("{apiVersion: v1, kind: Namespace, name: 'odd:name', uid: u1}"));

  cluster.Delete(path);
  events.Warning(TestContext(), object, "Failed", "no luck");
  CHECK(only_event()["count"] == Value(3));
  events.Normal(TestContext(), object, "Failed", "no luck");
  CHECK(cluster.Get(path)["items"].as_array().size() == 2);
}

TEST_CASE("a flood of events about one object makes few Events and few writes") {
  Cluster cluster;
  const auto clock = std::make_shared<ManualClock>();
  const EventRecorder events(
      Client(cluster.server().Connect(), {.clock = clock, .logger = Logger()}), "tester");
  const auto object = WithMetadata("name: a, namespace: default, uid: u1");
  const auto counts = [&] {
    std::map<std::string, std::int64_t> by_message;
    const Answer list = cluster.Get("/api/v1/namespaces/default/events");
    for (const Value& event : list["items"].as_array()) {
      by_message[event["message"].as_string()] = event["count"].as_int();
    }
    return by_message;
  };
  for (int i = 1; i <= 300; ++i) events.Warning(TestContext(), object, "Failed", std::to_string(i));
  REQUIRE(counts().size() == 10);
  CHECK(counts()["(combined from similar events): 25"] == 16);

  clock->Advance(absl::Minutes(5));
  events.Warning(TestContext(), object, "Failed", "301");
  CHECK(counts()["(combined from similar events): 301"] == 292);
  events.Warning(TestContext(), object, "Lost", "a new reason");
  events.Warning(TestContext(), WithMetadata("name: b, namespace: default"), "Failed", "another");
  CHECK(counts().size() == 12);
}

TEST_CASE("an event that cannot be written is only logged") {
  Cluster cluster;
  std::string log;
  const Client nobody(cluster.server().Connect({.name = "nobody"}),
                      {.logger = Logger([&](const LogRecord& record) { log += record.message; })});
  EventRecorder(nobody, "tester")
      .Normal(TestContext(), WithMetadata("name: a, namespace: default"), "Done", "done");
  CHECK(log == "an event was dropped");
}

}  // namespace
}  // namespace keelson::test
