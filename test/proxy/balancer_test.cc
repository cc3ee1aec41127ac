// SPDX-License-Identifier: Apache-2.0
#include "keelson/proxy/balancer.h"

#include <algorithm>
#include <set>

#include "proxy/peer.h"
#include "support/check.h"

namespace keelson::proxy {
namespace {

struct BalancerFixture {
  BalancerFixture() { balancer.SetBackends(key.service, {{"http", three}}); }

  IpPort Pick(const IpAddress& client, const std::vector<IpPort>& failed = {}) {
    return test::Ok(balancer.Pick(key, client, failed));
  }
  // One whole round, by clients that have no record.
  std::vector<IpPort> Round() {
    return {Pick(Ip("10.9.0.1")), Pick(Ip("10.9.0.2")), Pick(Ip("10.9.0.3"))};
  }

  const std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  Balancer balancer{{.clock = clock}};
  const PortKey key{{"default", "web"}, "http"};
  const std::vector<IpPort> three = {
      {Ip("10.1.0.1"), 80}, {Ip("10.1.0.1"), 81}, {Ip("fd00::1"), 80}};
  const IpAddress x = Ip("10.2.0.1");
  const IpAddress y = Ip("10.2.0.2");
};

TEST_CASE_METHOD(BalancerFixture, "backends take turns, and an equal set disturbs nothing") {
  const std::vector<IpPort> order = Round();
  CHECK(std::ranges::is_permutation(order, three));
  CHECK(Pick(x) == order[0]);
  balancer.SetBackends(
      key.service,
      {{"http", {three[2], three[0], three[1], three[0], {IpAddress(), 80}, {x, 0}}}, {"new", {}}});
  CHECK(Round() == std::vector{order[1], order[2], order[0]});
}

TEST_CASE_METHOD(BalancerFixture, "a changed set is shuffled") {
  std::set<IpPort> firsts;
  for (int i = 0; i < 200; ++i) {
    balancer.SetBackends(key.service, {{"http", {}}});
    balancer.SetBackends(key.service, {{"http", three}});
    firsts.insert(balancer.Pick(key, x).value());
  }
  CHECK(firsts.size() == 3);
}

TEST_CASE_METHOD(BalancerFixture, "an unknown port and one with no backend are distinct errors") {
  CHECK(absl::IsNotFound(balancer.Pick({{"other", "web"}, "http"}, x).status()));
  CHECK(absl::IsNotFound(balancer.Pick({key.service, "dns"}, x).status()));
  balancer.SetBackends(key.service, {{"http", {}}});
  CHECK(absl::IsUnavailable(balancer.Pick(key, x).status()));
  balancer.SetBackends(key.service, {});
  CHECK(absl::IsNotFound(balancer.Pick(key, x).status()));
}

TEST_CASE_METHOD(BalancerFixture, "affinity lasts while a client is idle for less than the TTL") {
  const std::vector<IpPort> order = Round();
  balancer.SetAffinity(key.service, absl::Seconds(100));
  const absl::Time start = clock->Now();
  const auto at = [&](int seconds, const IpAddress& client) {
    clock->Advance(start + absl::Seconds(seconds) - clock->Now());
    return Pick(client);
  };
  CHECK(at(0, x) == order[0]);
  CHECK(at(1, y) == order[1]);
  CHECK(at(99, x) == order[0]);
  CHECK(at(101, y) == order[2]);
  CHECK(at(198, x) == order[0]);
  CHECK(at(198, x) == order[0]);
}

TEST_CASE_METHOD(BalancerFixture, "a record goes when its backend leaves, and only then") {
  balancer.SetAffinity(key.service, absl::Hours(1));
  const IpPort of_x = Pick(x);
  const IpPort of_y = Pick(y);
  std::vector<IpPort> rest = three;
  std::erase(rest, of_x);
  balancer.SetBackends(key.service, {{"http", rest}});
  CHECK_FALSE(balancer.Has(key, of_x));
  CHECK(Pick(x) != of_x);
  CHECK(Pick(y) == of_y);
  CHECK(Pick(y) == of_y);
}

TEST_CASE_METHOD(BalancerFixture, "a retry passes over what failed and replaces the record") {
  const std::vector<IpPort> order = Round();
  balancer.SetAffinity(key.service, absl::Hours(1));
  CHECK(Pick(x) == order[0]);
  CHECK(Pick(x, {order[0], order[1]}) == order[2]);
  CHECK(Pick(x) == order[2]);
  CHECK(balancer.Has(key, Pick(x, three)));
}

TEST_CASE_METHOD(BalancerFixture, "a purge frees the expired records and no others") {
  balancer.SetAffinity(key.service, absl::Seconds(100));
  Pick(x);
  clock->Advance(absl::Seconds(1));
  const IpPort of_y = Pick(y);
  clock->Advance(absl::Seconds(99));
  CHECK(balancer.Purge() == 1);
  CHECK(balancer.Purge() == 0);
  CHECK(Pick(y) == of_y);
}

TEST_CASE_METHOD(BalancerFixture, "affinity may come first, and holds for a bounded few") {
  Balancer small({.max_records = 1, .clock = clock});
  small.SetAffinity(key.service, absl::Hours(1));
  small.SetBackends(key.service, {{"http", three}});
  const auto stays = [&](const IpAddress& client) {
    const IpPort first = small.Pick(key, client).value();
    return small.Pick(key, client).value() == first;
  };
  CHECK(stays(x));
  CHECK_FALSE(stays(y));
  small.SetAffinity(key.service, absl::ZeroDuration());
  CHECK_FALSE(stays(x));
}

}  // namespace
}  // namespace keelson::proxy
