// SPDX-License-Identifier: Apache-2.0
//
// A Manager's /healthz, /readyz and /metrics.
#include <atomic>
#include <stdexcept>

#include "controller/faulty_line.h"
#include "controller/rig.h"
#include "keelson/controller/manager.h"
#include "keelson/http/socket_transport.h"
#include "support/temp_dir.h"
#include "support/test_cluster.h"

namespace keelson::test {
namespace {

using core::v1::ConfigMap;

constexpr char kAnyLoopbackPort[] = "127.0.0.1:0";

// The status and the body, as in "200 ok".
std::string Probed(const Manager& manager, const std::string& target,
                   const std::string& method = "GET") {
  const std::string port = std::to_string(Ok(manager.MonitoringPort(TestContext())));
  const auto transport = Ok(http::MakeSocketTransport({.url = "http://127.0.0.1:" + port}));
  const auto reply = Ok(transport->Send(TestContext(), {.method = method, .target = target}));
  return std::to_string(reply->status()) + " " + Ok(reply->ReadAll(TestContext()));
}

TEST_CASE("a manager is healthy from its start, and ready once its caches have synced") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const auto line = std::make_shared<FaultyLine>(cluster.transport());
  line->Cut();
  Manager manager(Client(line), {.monitoring_address = kAnyLoopbackPort});
  const Cache<ConfigMap> cache = manager.GetCache<ConfigMap>();
  Journal stopping;
  Journal may_end;
  manager.Add("slow", [&](const Context& ctx) {
    stopping.Note("not yet");
    UntilStopped(ctx).IgnoreError();
    stopping.Note("now");
    may_end.Take();
    return absl::OkStatus();
  });
  CHECK_THAT(MessageOf(manager.CheckReady(TestContext())), test::Contains("has not started"));
  manager.Start();

  CHECK(Probed(manager, "/healthz") == "200 ok");
  CHECK(Probed(manager, "/readyz") ==
        "500 [+]running ok\n[-]informer-sync failed: the informer of configmaps has not finished "
        "its first list\nreadyz check failed\n");
  line->Mend();
  REQUIRE(stopping.Take() == "not yet");
  CHECK(Probed(manager, "/readyz") == "200 ok");
  CHECK_OK(manager.CheckReady(TestContext()));

  BackgroundCall stop([&](const Context&) { return manager.Stop(); });
  REQUIRE(stopping.Take() == "now");
  CHECK_THAT(Probed(manager, "/readyz"), test::Contains("[-]running failed"));
  CHECK(Probed(manager, "/healthz") == "200 ok");
  may_end.Note("go");
  CHECK_OK(stop.Join());
  CHECK(absl::IsFailedPrecondition(manager.MonitoringPort(TestContext()).status()));
}

TEST_CASE("a user's checks are shown by name, and what they throw goes only to the log") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  Journal log;
  std::atomic<bool> warm = false;
  Manager manager(Client(cluster.transport(), {.logger = LoggerInto(log)}),
                  {.monitoring_address = kAnyLoopbackPort});
  manager.AddOnEveryReplica("server", UntilStopped, [&](const Context&) {
    return warm ? absl::OkStatus() : absl::UnavailableError("cold");
  });
  manager.AddHealthCheck(
      "disk", [](const Context&) -> absl::Status { throw std::runtime_error("hunter2"); });
  manager.Start();

  CHECK(Probed(manager, "/readyz/server") == "500 [-]server failed: cold\nreadyz check failed\n");
  CHECK(MessageOf(manager.CheckReady(TestContext())) == "error: server failed: cold");
  CHECK(Probed(manager, "/readyz?exclude=server") == "200 ok");
  warm = true;
  CHECK_THAT(Probed(manager, "/readyz?verbose"),
             test::Contains("[+]server ok\nreadyz check passed"));
  CHECK_THAT(Probed(manager, "/healthz"),
             test::Contains("500 [-]disk failed") && !test::Contains("hunter2"));
  CHECK_THAT(log.Take(), test::Contains("hunter2"));
  CHECK(absl::IsUnavailable(manager.CheckHealthy(TestContext())));
  for (const char* target : {"/", "/readyz/none", "/readyzz", "/metrics/x"}) {
    CHECK(Probed(manager, target).starts_with("404"));
  }
  CHECK(Probed(manager, "/healthz", "POST").starts_with("405"));
}

TEST_CASE("a standby is ready, and the metrics show who leads and what the informers do") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const std::string& space = cluster.namespace_name();
  const Api<ConfigMap> maps(cluster.client(), space);
  PutValue(maps, "a", "1");
  const ManagerOptions options{.namespaces = {space, "default"},
                               .leader_election = LeaderElectionOptions{.name = "lead"},
                               .monitoring_address = kAnyLoopbackPort};
  Journal ran;
  Manager leader(Client(cluster.transport()), options);
  leader.Add(Controller<ConfigMap>("maps", {}, [&](const Context&, const ConfigMap& map) {
    ran.Note(NameAndValue(map));
    return Next::OnChange();
  }));
  leader.Start();
  REQUIRE(ran.Take() == "a=1");
  CHECK_THAT(Probed(leader, "/metrics"),
             test::Contains("leader_election_master_status{name=\"lead\"} 1\n") &&
                 test::Contains("workqueue_adds_total{name=\"maps\"} 1\n") &&
                 test::Contains("process_cpu_seconds_total"));

  const auto line = std::make_shared<FaultyLine>(cluster.transport());
  Manager standby(Client(line), {.namespace_ = space,
                                 .leader_election = options.leader_election,
                                 .monitoring_address = kAnyLoopbackPort});
  const Cache<ConfigMap> cache = standby.GetCache<ConfigMap>();
  standby.Start();
  REQUIRE_OK(line->AwaitCount(TestContext(), "/leases", 1));
  REQUIRE_OK(cache.WaitForSync(TestContext()));
  line->Cut();
  const std::string last = PutValue(maps, "b", "1");
  line->Mend();
  REQUIRE_OK(cache.WaitFor(TestContext(), last));

  CHECK(Probed(standby, "/readyz") == "200 ok");
  const std::string page = Probed(standby, "/metrics");
  const std::string labels =
      "namespace=\"" + space + R"(",resource="configmaps",type="ConfigMap"})";
  for (const std::string& sample : Lines{
           "leader_election_master_status{name=\"lead\"} 0",
           "keelson_informer_objects{" + labels + " 2", "keelson_informer_synced{" + labels + " 1",
           "keelson_informer_lists_total{mode=\"stream\"," + labels + " 1",
           "keelson_informer_watch_restarts_total{" + labels + " 1",
           "keelson_informer_errors_total{" + labels + " 1"}) {
    CHECK_THAT(page, test::Contains(sample + "\n"));
  }
}

TEST_CASE("an address that cannot be bound fails the run, and nothing is left waiting") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  Manager first(cluster.client(), {.monitoring_address = kAnyLoopbackPort});
  first.Start();
  const std::string taken = "127.0.0.1:" + std::to_string(Ok(first.MonitoringPort(TestContext())));
  for (const std::string& address : Lines{taken, "8080"}) {
    Manager second(Client(cluster.transport(), {.logger = Logger()}),
                   {.monitoring_address = address});
    const Cache<ConfigMap> cache = second.GetCache<ConfigMap>();
    const absl::Status ended = second.Run(TestContext());

    CHECK_THAT(MessageOf(ended), test::Contains(address == taken ? "in use" : "\"8080\""));
    CHECK(second.MonitoringPort(TestContext()).status() == ended);
    CHECK(absl::IsFailedPrecondition(cache.WaitForSync(TestContext())));
  }
}

TEST_CASE("a manager whose webhooks have no certificate stops, and names the file") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const TempDir empty;
  Manager manager(cluster.client(),
                  {.webhooks = {.address = "127.0.0.1:0", .certificate_folder = empty.path()}});
  manager.Add(Webhook<core::v1::Secret>{.defaults = [](core::v1::Secret&) {}});
  CHECK_THAT(MessageOf(manager.CheckReady(TestContext())), Contains("the port is not open"));
  const absl::Status ended = manager.Run(TestContext());
  CHECK(absl::IsNotFound(ended));
  CHECK_THAT(MessageOf(ended), Contains("tls.crt"));
}

}  // namespace
}  // namespace keelson::test
