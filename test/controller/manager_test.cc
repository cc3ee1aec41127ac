// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/manager.h"

#include <stdexcept>

#include "controller/faulty_line.h"
#include "controller/rig.h"
#include "support/test_cluster.h"

namespace keelson::test {
namespace {

using core::v1::ConfigMap;
using core::v1::Secret;

ManagerOptions OfValueMaps(const TestCluster& cluster) {
  return {.namespace_ = cluster.namespace_name(), .informers = {For<ConfigMap>({.labels = "v"})}};
}

Controller<ConfigMap> NotingController(Journal& journal) {
  return Controller<ConfigMap>("noting", {}, [&journal](const Context&, const ConfigMap& map) {
    journal.Note(NameAndValue(map));
    return Next::OnChange();
  });
}

Secret SecretOwnedBy(const std::string& name, const std::string& api_version,
                     const std::string& kind, const std::string& owner, bool controls) {
  Secret secret;
  secret.mutable_metadata()->set_name(name);
  auto& reference = *secret.mutable_metadata()->add_owner_references();
  reference.set_api_version(api_version);
  reference.set_kind(kind);
  reference.set_name(owner);
  reference.set_uid("1");
  reference.set_controller(controls);
  return secret;
}

TEST_CASE("a controller reconciles what is there, what changes, and learns of what is gone") {
  FOR_EACH_CLUSTER(cluster);
  const Api<ConfigMap> maps(cluster.client(), cluster.namespace_name());
  PutValue(maps, "a", "1");
  Journal ran;
  Manager manager(cluster.client(), OfValueMaps(cluster));
  manager.Add(NotingController(ran).OnGone([&](const Context&, const ObjectKey& key) {
    ran.Note("gone " + key.ToString());
    return absl::OkStatus();
  }));
  manager.Start();

  CHECK(ran.Take() == "a=1");
  PutValue(maps, "a", "2");
  CHECK(ran.Take() == "a=2");
  REQUIRE_OK(maps.Delete(TestContext(), "a"));
  CHECK(ran.Take() == "gone " + cluster.namespace_name() + "/a");
  CHECK_OK(manager.Stop());
}

TEST_CASE("an owned object wakes its controlling owner and no other") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const Api<Secret> secrets(cluster.client(), cluster.namespace_name());
  for (const char* name : {"a", "b"}) {
    PutValue(Api<ConfigMap>(cluster.client(), cluster.namespace_name()), name, "1");
  }
  Journal ran;
  Manager manager(cluster.client(), OfValueMaps(cluster));
  manager.Add(NotingController(ran).Owns<Secret>());
  manager.Start();
  REQUIRE(ran.Take(2) == Lines{"a=1", "b=1"});

  for (const Secret& secret : {SecretOwnedBy("plain", "v1", "ConfigMap", "a", false),
                               SecretOwnedBy("kind", "v1", "Pod", "a", true),
                               SecretOwnedBy("group", "example.com/v1", "ConfigMap", "a", true),
                               SecretOwnedBy("owned", "v1", "ConfigMap", "b", true)}) {
    REQUIRE_OK(secrets.Create(TestContext(), secret));
  }
  CHECK(ran.Take() == "b=1");
  REQUIRE_OK(secrets.Delete(TestContext(), "owned"));
  CHECK(ran.Take() == "b=1");
}

TEST_CASE("a watched object wakes those that its old and its new state name") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const Api<ConfigMap> maps(cluster.client(), cluster.namespace_name());
  PutValue(maps, "pointer", "default");
  Journal ran;
  Controller<Unstructured> spaces("spaces", KindOf<core::v1::Namespace>(), {},
                                  [&](const Context&, const Unstructured& space) {
                                    ran.Note(space.metadata().name());
                                    return Next::OnChange();
                                  });
  spaces.Watches<ConfigMap>([](const ConfigMap& map) {
    // The namespace means nothing to a cluster-scoped kind.
    return std::vector<ObjectKey>{{map.metadata().namespace_(), map.data().at("v")}};
  });
  Manager manager(cluster.client(), OfValueMaps(cluster));
  manager.Add(spaces);
  manager.Start();
  REQUIRE(ran.SkipTo("kube-system"));

  PutValue(maps, "pointer", "kube-public");
  CHECK(ran.Take(2) == Lines{"default", "kube-public"});
}

TEST_CASE("a reconciler that throws is retried on the client's clock") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const auto clock = std::make_shared<ManualClock>();
  PutValue(Api<ConfigMap>(cluster.client(), cluster.namespace_name()), "a", "1");
  Journal ran;
  Journal log;
  Manager manager(Client(cluster.transport(), {.clock = clock, .logger = LoggerInto(log)}),
                  OfValueMaps(cluster));
  manager.Add(Controller<ConfigMap>("throwing", {.backoff = {absl::Hours(1), absl::Hours(1)}},
                                    [&](const Context&, const ConfigMap&) -> Next {
                                      ran.Note("call");
                                      throw std::runtime_error("no");
                                    }));
  manager.Start();
  REQUIRE(ran.Take() == "call");
  REQUIRE(log.Take().ends_with("threw an exception: no"));

  clock->Advance(absl::Hours(1));
  CHECK(ran.Take() == "call");
  CHECK_OK(manager.Stop());
}

TEST_CASE("controllers and caches of one kind share one informer, also when added later") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const auto line = std::make_shared<FaultyLine>(cluster.transport());
  PutValue(Api<ConfigMap>(cluster.client(), cluster.namespace_name()), "a", "1");
  Journal ran;
  Manager manager(Client(line), OfValueMaps(cluster));
  manager.Add(NotingController(ran));
  manager.Start();
  CHECK(ran.Take() == "a=1");
  manager.Add(NotingController(ran));

  CHECK(ran.Take() == "a=1");
  CHECK(manager.GetCache<ConfigMap>().size() == 1);
  CHECK(line->Count("/configmaps") == 1);
}

TEST_CASE("a controller whose kind is not served holds up neither the others nor a stop") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  PutValue(Api<ConfigMap>(cluster.client(), cluster.namespace_name()), "a", "1");
  Journal ran;
  Manager manager(cluster.client(), OfValueMaps(cluster));
  manager.Add(Controller<Unstructured>(
      "mice", {.gvk = {"example.com", "v1", "Mouse"}, .plural = "mice"}, {},
      [](const Context&, const Unstructured&) { return Next::OnChange(); }));
  manager.Add(NotingController(ran));
  manager.Start();

  CHECK(ran.Take() == "a=1");
  CHECK_OK(manager.Stop());
}

TEST_CASE("a task starts after the caches have synced, and stops before they do") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const Api<ConfigMap> maps(cluster.client(), cluster.namespace_name());
  Journal ran;
  {
    Manager manager(cluster.client(), OfValueMaps(cluster));
    manager.Add("task", [&, cache = manager.GetCache<ConfigMap>()](const Context& ctx) {
      ran.Note(MessageOf(cache.List()));
      UntilStopped(ctx).IgnoreError();
      const ConfigMap last = maps.Create(TestContext(), ValueMap("last", "1")).value();
      ran.Note(MessageOf(cache.WaitFor(TestContext(), last.metadata().resource_version())));
      return ctx.status();
    });
    manager.Start();
    CHECK(ran.Take() == "OK");
  }
  REQUIRE_FALSE(ran.empty());
  CHECK(ran.Take() == "OK");
}

TEST_CASE("a task or informer that cannot go on stops the manager with its error") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  Manager manager(cluster.client(), {.informers = {{GroupKind{"", "Secret"}, {.labels = "("}}}});
  manager.Add("bystander", UntilStopped);
  std::string expected;
  SECTION("a task fails") {
    manager.Add("mine", [](const Context&) { return absl::DataLossError("no disk"); });
    expected = "error: mine: no disk";
  }
  SECTION("every replica's task fails") {
    manager.AddOnEveryReplica("mine",
                              [](const Context&) { return absl::DataLossError("no disk"); });
    expected = "error: mine: no disk";
  }
  SECTION("a task throws") {
    manager.Add("mine", [](const Context&) -> absl::Status { throw std::runtime_error("no"); });
    expected = "error: mine: threw an exception: no";
  }
  SECTION("a selector is malformed") {
    manager.GetCache<Secret>();
    expected = "error: the informer of secrets: ";
  }
  CHECK_THAT(MessageOf(manager.Run(TestContext())), Catch::Matchers::StartsWith(expected));
  CHECK_THAT(MessageOf(manager.Stop()), Catch::Matchers::StartsWith(expected));
  CHECK(absl::IsFailedPrecondition(manager.Run(TestContext())));
}

TEST_CASE("a manager whose kind is missing or forbidden says why, fails and frees the lease") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const auto line = std::make_shared<FaultyLine>(cluster.transport());
  Kind kind = KindOf<ConfigMap>();
  std::string why;
  SECTION("there is no CRD") {
    kind = {.gvk = {"example.com", "v1", "Mouse"}, .plural = "mice"};
    why = "the informer of mice.example.com: cannot list for 50ms (is its CRD installed?)";
  }
  SECTION("it may list but not watch") {
    for (int i = 0; i < 100; ++i) line->AnswerNext("watch=", 403, "not for you");
    why = "the informer of configmaps: cannot watch for 50ms";
  }
  Manager manager(
      Client(line, {.logger = Logger()}),
      {.informers = {{kind.gvk.group_kind(), {.refusal_timeout = absl::Milliseconds(50)}}},
       .leader_election = LeaderElectionOptions{.name = "lead"}});
  manager.GetCache(kind);

  CHECK_THAT(MessageOf(manager.Run(TestContext())), test::Contains(why));
  CHECK_OK(RunAsLeader(Context().WithTimeout(absl::Seconds(10)), cluster.client(), {.name = "lead"},
                       [](const Context&) { return absl::OkStatus(); }));
}

TEST_CASE("a mistyped key among a manager's informers is an error, and no controller starts") {
  FOR_EACH_CLUSTER(cluster);
  PutValue(Api<ConfigMap>(cluster.client(), cluster.namespace_name()), "a", "1");
  for (const GroupKind& key : {GroupKind{"", "Configmap"}, GroupKind{"v1", "ConfigMap"},
                               GroupKind{"", "configmaps"}, GroupKind{"", "Deployment"}}) {
    Journal ran;
    Manager manager(cluster.client(), {.informers = {{key, {.labels = "v=2"}}}});
    manager.Add(NotingController(ran));
    const absl::Status ended = manager.Run(Context().WithTimeout(absl::Seconds(10)));
    CHECK(absl::IsInvalidArgument(ended));
    CHECK_THAT(MessageOf(ended), test::Contains('"' + key.kind + '"'));
    CHECK(ran.empty());
  }
}

TEST_CASE("a kind's options are given by its type, with a transform of that type or of any") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const std::string& space = cluster.namespace_name();
  const Api<ConfigMap> maps(cluster.client(), space);
  PutValue(maps, "a", "1");
  PutValue(maps, "b", "2");
  Manager manager(cluster.client(),
                  {.informers = {For<ConfigMap>({.labels = "v=1",
                                                 .transform = [](auto& map) { map.clear_data(); }}),
                                 For<core::v1::Namespace>({.transform = DropManagedFields})}});
  const Cache<ConfigMap> typed = manager.GetCache<ConfigMap>();
  const Cache<Unstructured> untyped(
      manager.GetCache(internal::AsUnstructured(KindOf<ConfigMap>())));
  const Cache<core::v1::Namespace> spaces = manager.GetCache<core::v1::Namespace>();
  manager.Start();
  for (const ObjectCache& cache : {typed.untyped(), untyped.untyped(), spaces.untyped()}) {
    REQUIRE_OK(cache.WaitForSync(TestContext()));
  }

  CHECK(typed.size() == 1);
  CHECK(Ok(typed.Get({space, "a"}))->data().empty());
  CHECK(untyped.size() == 1);
  CHECK(Ok(spaces.Get({"", space}))->metadata().managed_fields().empty());
  CHECK_FALSE(For<Secret>({}).second.transform);
  static_assert(!std::convertible_to<void (*)(Secret&), Transform<ConfigMap>>);
}

TEST_CASE("a kind that has two entries among a manager's informers is an error") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  Manager manager(cluster.client(), {.informers = {For<Secret>({.transform = DropManagedFields}),
                                                   For<Secret>({.labels = "v"})}});
  CHECK_THAT(MessageOf(manager.Run(TestContext())), test::Contains("\"Secret\" twice"));
}

TEST_CASE("a manager can be told to list in pages") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const auto line = std::make_shared<FaultyLine>(cluster.transport());
  Manager manager(Client(line), {.streaming_lists = false});
  manager.Start();
  REQUIRE_OK(manager.GetCache<Secret>().WaitForSync(TestContext()));
  CHECK(line->Count("limit=") == 1);
  CHECK(line->Count("sendInitialEvents") == 0);
}

TEST_CASE("every replica's task needs neither the lead nor a cache, and stops last") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const auto line = std::make_shared<FaultyLine>(cluster.transport());
  line->Cut();
  Journal ran;
  Manager manager(Client(line), {.leader_election = LeaderElectionOptions{.name = "lead"}});
  const Cache<Secret> cache = manager.GetCache<Secret>();
  manager.AddOnEveryReplica("server", [&](const Context& ctx) {
    ran.Note("serving");
    UntilStopped(ctx).IgnoreError();
    ran.Note(MessageOf(cache.WaitFor(Context().WithTimeout({}), "999999999")));
    return absl::OkStatus();
  });
  manager.Add("leader", [&](const Context& ctx) {
    ran.Note("leading");
    UntilStopped(ctx).IgnoreError();
    ran.Note("led");
    return absl::OkStatus();
  });
  manager.Start();
  CHECK(ran.Take() == "serving");
  line->Mend();
  CHECK(ran.Take() == "leading");

  CHECK_OK(manager.Stop());
  CHECK(ran.Take(2) == Lines{"led", "error: the informer of secrets has stopped"});
}

TEST_CASE("a manager whose server goes while it stops logs no warning") {
  std::optional<TestCluster> cluster(std::in_place, TestCluster::Via::kInProcess);
  const auto line = std::make_shared<FaultyLine>(cluster->transport());
  Journal log;
  Journal ran;
  Journal may_end;
  Manager manager(Client(line, {.max_retries = 0, .logger = LoggerInto(log)}),
                  {.leader_election = LeaderElectionOptions{.name = "lead"}});
  manager.GetCache<Secret>();
  manager.Add("slow", [&](const Context& ctx) {
    ran.Note("leading");
    UntilStopped(ctx).IgnoreError();
    ran.Note("stopping");
    may_end.Take();
    return absl::OkStatus();
  });
  manager.Start();
  REQUIRE(ran.Take() == "leading");
  BackgroundCall stopping([&](const Context&) { return manager.Stop(); });
  REQUIRE(ran.Take() == "stopping");

  const int before = line->Count("/secrets");
  SECTION("it is unplugged") { line->Unplug(); }
  SECTION("it is destroyed") { cluster.reset(); }
  CHECK_OK(line->AwaitCount(TestContext(), "/secrets", before + 2));
  may_end.Note("now");
  CHECK_OK(stopping.Join());
  log.Note("nothing else");
  CHECK(log.Take() == "nothing else");
}

TEST_CASE("with default options a client's errors are not discarded") {
  CHECK(ClientOptions().logger.Enabled(LogLevel::kWarning));
  CHECK(WorkQueueOptions().logger.Enabled(LogLevel::kWarning));
}

TEST_CASE("a stop returns from a manager whose server does not answer") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const auto line = std::make_shared<FaultyLine>(cluster.transport());
  line->AnswerNext("", 200, std::nullopt);
  line->AnswerNext("", 200, std::nullopt);
  Journal ran;
  Manager manager(Client(line), {.leader_election = LeaderElectionOptions{.name = "lead"}});
  manager.Add(NotingController(ran));
  BackgroundCall running([&](const Context& ctx) { return manager.Run(ctx); });
  REQUIRE_OK(line->AwaitCount(TestContext(), "", 2));

  CHECK_OK(running.Stop());
  CHECK(ran.empty());
}

TEST_CASE("a manager that loses the lead stops its controllers, and starts them on winning again") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const auto clock = std::make_shared<ManualClock>();
  const auto line = std::make_shared<FaultyLine>(cluster.transport());
  PutValue(Api<ConfigMap>(cluster.client(), cluster.namespace_name()), "a", "1");
  ManagerOptions options = OfValueMaps(cluster);
  options.leader_election = LeaderElectionOptions{.name = "lead"};
  Journal ran;
  Manager manager(Client(line, {.clock = clock}), options);
  manager.Add(Controller<ConfigMap>("long", {}, [&](const Context& ctx, const ConfigMap&) {
    ran.Note("started");
    UntilStopped(ctx).IgnoreError();
    ran.Note("stopped");
    return Next::OnChange();
  }));
  manager.Start();
  REQUIRE(ran.Take() == "started");

  line->Cut();
  clock->Advance(absl::Seconds(10));
  CHECK(ran.Take() == "stopped");
  line->Mend();
  CHECK(ran.Take() == "started");
  CHECK_OK(manager.Stop());
}

}  // namespace
}  // namespace keelson::test
