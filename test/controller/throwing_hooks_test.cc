// SPDX-License-Identifier: Apache-2.0
//
// A user's code that throws on one of the library's threads. The handlers, reconcilers and tasks
// that do so are tested beside their other behaviour.
#include <atomic>
#include <memory>
#include <stdexcept>

#include "controller/faulty_line.h"
#include "controller/rig.h"
#include "keelson/controller/informer.h"
#include "keelson/controller/leader_election.h"
#include "keelson/controller/manager.h"
#include "support/test_cluster.h"

namespace keelson::test {
namespace {

using core::v1::ConfigMap;

// Every `period`-th request throws.
class ThrowingTransport final : public http::Transport {
 public:
  ThrowingTransport(std::shared_ptr<http::Transport> server, int period)
      : server_(std::move(server)), period_(period) {}

  absl::StatusOr<std::unique_ptr<http::Reply>> Send(const Context& ctx,
                                                    http::Request request) override {
    if (sent_++ % period_ != 0) return server_->Send(ctx, std::move(request));
    thrown.Note(request.target);
    throw std::runtime_error("no");
  }

  Journal thrown;

 private:
  const std::shared_ptr<http::Transport> server_;
  const int period_;
  std::atomic<int> sent_ = 0;
};

void ThrowIfBad(const ObjectMeta& metadata) {
  if (metadata.labels().at("v") == "bad") throw std::runtime_error("no");
}

TEST_CASE("an informer outlives a transport that throws, in a list or in a watch") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const auto line = std::make_shared<FaultyLine>(cluster.transport());
  line->ExpireNextWatch();
  // A list throws; then a list, a watch that expires and a list get through; then a watch throws.
  const auto transport = std::make_shared<ThrowingTransport>(line, 4);
  const Informer<ConfigMap> informer(Api<ConfigMap>(Client(transport), cluster.namespace_name()),
                                     {.streaming_lists = false});
  BackgroundCall running([&](const Context& ctx) { return informer.Run(ctx); });
  CHECK(transport->thrown.Take().ends_with("limit=500"));
  CHECK(transport->thrown.Take().ends_with("watch=true"));

  const Api<ConfigMap> maps(cluster.client(), cluster.namespace_name());
  CHECK_OK(informer.cache().WaitFor(TestContext(), PutValue(maps, "a", "1")));
  CHECK_OK(running.Stop());
}

TEST_CASE("a leader outlives a transport that throws while it renews") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const auto transport = std::make_shared<ThrowingTransport>(cluster.transport(), 3);
  const Client client(transport, {.default_namespace = cluster.namespace_name()});
  const LeaderElectionOptions options{.name = "lead",
                                      .lease_duration = absl::Seconds(150),
                                      .renew_deadline = absl::Seconds(100),
                                      .retry_period = absl::Milliseconds(10)};
  CHECK_OK(RunAsLeader(TestContext(), client, options, [&](const Context& term) {
    CHECK(transport->thrown.Take(3).size() == 3);
    return term.status();
  }));
}

TEST_CASE("a transform or an index function that throws affects its own object only") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const Api<ConfigMap> maps(cluster.client(), cluster.namespace_name());
  const Informer<ConfigMap> informer(maps, {.transform = [](Object& object) {
                                       ThrowIfBad(object.metadata());
                                       object.As<ConfigMap>().clear_data();
                                     }});
  const Index<ConfigMap> index = informer.cache().AddIndex([](const ConfigMap& map) {
    ThrowIfBad(map.metadata());
    return std::vector<std::string>{"all"};
  });
  BackgroundCall running([&](const Context& ctx) { return informer.Run(ctx); });
  REQUIRE_OK(informer.cache().WaitFor(TestContext(), PutValue(maps, "a", "1")));
  PutValue(maps, "a", "bad");
  REQUIRE_OK(informer.cache().WaitFor(TestContext(), PutValue(maps, "b", "1")));

  CHECK(Ok(informer.cache().Get({cluster.namespace_name(), "a"}))->data().size() == 1);
  const SharedList<ConfigMap> found = Ok(index.Find("all"));
  REQUIRE(found.size() == 1);
  CHECK(NameAndValue(*found[0]) == "b=1");
  CHECK(found[0]->data().empty());
}

TEST_CASE("a trigger that throws for an object's old state still fires for its new one") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const Api<ConfigMap> maps(cluster.client(), cluster.namespace_name());
  Journal journal;
  Controller<core::v1::ServiceAccount> controller(
      "accounts", {}, [](const Context&, const auto&) { return Next::OnChange(); });
  controller
      .Watches<ConfigMap>([&](const ConfigMap& map) {
        journal.Note(NameAndValue(map));
        ThrowIfBad(map.metadata());
        return std::vector<ObjectKey>{KeyOf(map.metadata())};
      })
      .OnGone([&](const Context&, const ObjectKey& key) {
        journal.Note("reconciled " + key.name);
        return absl::OkStatus();
      });
  Manager manager(cluster.client(), {.namespace_ = cluster.namespace_name()});
  manager.Add(controller);
  manager.Start();

  PutValue(maps, "a", "bad");
  REQUIRE(journal.Take() == "a=bad");
  PutValue(maps, "a", "good");
  CHECK(journal.SkipTo("reconciled a"));
}

TEST_CASE("an informer starts again when the pages of its list go round in a circle") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const auto line = std::make_shared<FaultyLine>(cluster.transport());
  for (const std::string token : {"a", "b", "a"}) {
    line->AnswerNext("limit=", 200, R"({"items":[],"metadata":{"continue":")" + token + "\"}}");
  }
  const Informer<ConfigMap> informer(Api<ConfigMap>(Client(line), cluster.namespace_name()),
                                     {.streaming_lists = false});
  BackgroundCall running([&](const Context& ctx) { return informer.Run(ctx); });
  CHECK_OK(informer.cache().WaitForSync(TestContext()));
  CHECK(line->Count("continue=") == 2);
}

}  // namespace
}  // namespace keelson::test
