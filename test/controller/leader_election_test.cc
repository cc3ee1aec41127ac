// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/leader_election.h"

#include <atomic>

#include "controller/faulty_line.h"
#include "controller/rig.h"
#include "keelson/api/coordination/v1/types.pb.h"
#include "keelson/meta/time.h"
#include "support/test_cluster.h"

namespace keelson::test {
namespace {

using coordination::v1::Lease;
using coordination::v1::LeaseSpec;

// Candidates for one Lease, who share a clock and a line.
struct Election {
  explicit Election(const TestCluster& cluster)
      : leases(cluster.client(), cluster.namespace_name()),
        line(std::make_shared<FaultyLine>(cluster.transport())),
        client(line, {.default_namespace = cluster.namespace_name(), .clock = clock}) {}

  BackgroundCall Stand(const std::string& identity) {
    return BackgroundCall([this, identity](const Context& ctx) {
      const LeaderElectionOptions options{.name = "lead",
                                          .identity = identity,
                                          .lease_duration = absl::Seconds(150),
                                          .renew_deadline = absl::Seconds(100),
                                          .retry_period = absl::Milliseconds(10)};
      return RunAsLeader(ctx, client, options, [&](const Context& term) {
        terms.Note(identity + " leads");
        UntilStopped(term).IgnoreError();
        terms.Note(identity + " stops");
        return absl::OkStatus();
      });
    });
  }

  // Lets a lone candidate make a whole attempt, and finish with it.
  void AwaitAttempt() const {
    REQUIRE_OK(line->AwaitCount(TestContext(), "/leases", line->Count("/leases") + 4));
  }
  LeaseSpec Spec() const { return Ok(leases.Get(TestContext(), "lead")).spec(); }
  // Writes the Lease as a program whose time of day is far behind would.
  void HoldAsStranger(int second) const {
    Lease lease;
    lease.mutable_metadata()->set_name("lead");
    lease.mutable_spec()->set_holder_identity("stranger");
    lease.mutable_spec()->set_lease_duration_seconds(40);
    lease.mutable_spec()->set_lease_transitions(7);
    *lease.mutable_spec()->mutable_renew_time() = MakeMicroTime(absl::FromUnixSeconds(second));
    REQUIRE_OK(leases.Apply(TestContext(), lease, {.manager = "stranger", .force = true}));
  }

  Api<Lease> leases;
  std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  std::shared_ptr<FaultyLine> line;
  Client client;
  Journal terms;
};

TEST_CASE("a leader renews its lease, and on a stop hands it over with no wait") {
  FOR_EACH_CLUSTER(cluster);
  Election it(cluster);
  const absl::Time start = it.clock->Now();
  BackgroundCall first = it.Stand("a");
  REQUIRE(it.terms.Take() == "a leads");
  for (int i = 0; i < 4; ++i) {
    it.clock->Advance(absl::Seconds(45));
    it.AwaitAttempt();
  }
  const LeaseSpec held = it.Spec();
  CHECK(held.holder_identity() == "a");
  CHECK(held.lease_duration_seconds() == 150);
  CHECK(held.lease_transitions() == 0);
  CHECK(ToTime(held.acquire_time()) == start);
  CHECK(ToTime(held.renew_time()) == start + absl::Seconds(180));

  BackgroundCall second = it.Stand("b");
  CHECK_OK(first.Stop());
  CHECK(it.terms.Take(2) == Lines{"a stops", "b leads"});
  CHECK_OK(second.Stop());
  CHECK(it.Spec().holder_identity().empty());
  CHECK(it.Spec().lease_transitions() == 1);
}

TEST_CASE("another's lease is taken only once it has been seen unchanged for its own duration") {
  FOR_EACH_CLUSTER(cluster);
  Election it(cluster);
  it.HoldAsStranger(1);
  const BackgroundCall candidate = it.Stand("a");
  it.AwaitAttempt();
  it.clock->Advance(absl::Seconds(39));
  it.HoldAsStranger(2);
  it.AwaitAttempt();
  it.clock->Advance(absl::Seconds(39));
  it.AwaitAttempt();
  CHECK(it.Spec().holder_identity() == "stranger");

  it.clock->Advance(absl::Seconds(1));
  CHECK(it.terms.Take() == "a leads");
  CHECK(it.Spec().lease_transitions() == 8);
}

// The machine's time, which a test can set as an administrator would.
struct SettableClock final : Clock {
  absl::Time Now() const override { return absl::Now() + absl::Seconds(offset.load()); }
  absl::Status SleepUntil(const Context& ctx, absl::Time time) const override {
    return ctx.Sleep(time - Now());
  }

  std::atomic<int> offset = 0;
};

TEST_CASE("a step in the time of day does not make a follower take a live lease") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  Election it(cluster);
  const auto clock = std::make_shared<SettableClock>();
  it.client = Client(it.line, {.default_namespace = cluster.namespace_name(), .clock = clock});
  it.HoldAsStranger(1);
  const BackgroundCall candidate = it.Stand("a");
  it.AwaitAttempt();
  clock->offset = 3600;
  it.AwaitAttempt();

  CHECK(it.Spec().holder_identity() == "stranger");
}

TEST_CASE("a candidate that is refused its lease gives up, and says why") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const absl::Status ended = RunAsLeader(Context().WithTimeout(absl::Seconds(20)),
                                         Client(cluster.transport(), {.logger = Logger()}),
                                         {.name = "lead",
                                          .namespace_ = "absent",
                                          .lease_duration = absl::Seconds(1),
                                          .renew_deadline = absl::Milliseconds(900),
                                          .retry_period = absl::Milliseconds(50)},
                                         UntilStopped);
  CHECK(IsNotFound(ended));
  CHECK_THAT(MessageOf(ended), Catch::Matchers::Matches(".*lease \"lead\".*absent.*"));
}

TEST_CASE("a leader stops its work before its lease can lapse, or when another has taken it") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  Election it(cluster);
  BackgroundCall leader = it.Stand("a");
  REQUIRE(it.terms.Take() == "a leads");
  SECTION("its renewals hang") {
    it.line->Cut();
    it.clock->Advance(absl::Seconds(100));
  }
  SECTION("the lease is overwritten") { it.HoldAsStranger(1); }

  REQUIRE(it.terms.Take() == "a stops");
  CHECK(absl::IsAborted(leader.Join()));
}

TEST_CASE("a stop returns from a candidate that waits, and leaves the lease alone") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  Election it(cluster);
  it.HoldAsStranger(1);
  BackgroundCall candidate = it.Stand("a");
  it.AwaitAttempt();

  CHECK(absl::IsCancelled(candidate.Stop()));
  CHECK(it.terms.empty());
  CHECK(it.Spec().holder_identity() == "stranger");
}

TEST_CASE("an election whose options could let two lead at once is refused") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  for (const LeaderElectionOptions& options :
       std::vector<LeaderElectionOptions>{{},
                                          {.name = "a", .lease_duration = absl::Seconds(10)},
                                          {.name = "a", .lease_duration = absl::Seconds(10.5)},
                                          {.name = "a", .lease_duration = absl::InfiniteDuration()},
                                          {.name = "a", .retry_period = absl::Seconds(10)},
                                          {.name = "a", .retry_period = absl::ZeroDuration()}}) {
    CHECK(absl::IsInvalidArgument(
        RunAsLeader(TestContext(), cluster.client(), options, UntilStopped)));
  }
}

}  // namespace
}  // namespace keelson::test
