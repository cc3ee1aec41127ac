// SPDX-License-Identifier: Apache-2.0
#include <filesystem>
#include <latch>
#include <vector>

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/testing/env.h"
#include "support/check.h"

namespace keelson::test {
namespace {

long ThreadsOfThisProcess() {
  const std::filesystem::directory_iterator tasks("/proc/self/task");
  return std::distance(begin(tasks), end(tasks));
}

TEST_CASE("RunFor stops at each time that is waited for, and Advance at none") {
  std::vector<absl::Time> calls;
  testing::Env env({.manual_clock = true});
  const absl::Time start = env.clock()->Now();
  env.Start(Controller<core::v1::Secret>("ticks", {}, [&](const Context&, const auto&) {
    calls.push_back(env.clock()->Now());
    return Next::After(absl::Seconds(7));
  }));
  env.Create<core::v1::Secret>("metadata: {name: a}");

  REQUIRE_OK(env.RunFor(absl::Seconds(20)));
  CHECK(calls == std::vector{start, start + absl::Seconds(7), start + absl::Seconds(14)});
  CHECK(env.clock()->Now() == start + absl::Seconds(20));

  env.Advance(absl::Hours(1));
  REQUIRE_OK(env.Settle());
  CHECK(calls.size() == 4);
  CHECK(absl::IsInvalidArgument(env.RunFor(absl::InfiniteDuration())));
  CHECK_THROWS_WITH(testing::Env().RunFor(absl::Seconds(1)), Contains("manual_clock"));
}

TEST_CASE("a Manager's controllers all work at once, and keep no thread each") {
  constexpr int kControllers = 40;
  std::latch all_at_work(kControllers);
  testing::Env env;
  REQUIRE_OK(env.Settle());
  const long before = ThreadsOfThisProcess();
  for (int i = 0; i < kControllers; ++i) {
    env.Start(Controller<core::v1::Secret>("meets", {}, [&](const Context&, const auto&) {
      all_at_work.arrive_and_wait();
      return Next::OnChange();
    }));
  }
  env.Create<core::v1::Secret>("metadata: {name: a}");
  REQUIRE_OK(env.Settle());
  CHECK(all_at_work.try_wait());

  // A thread that has returned takes a moment to go.
  const Context ctx = env.context();
  while (ThreadsOfThisProcess() > before + 12) REQUIRE_OK(ctx.Sleep(absl::Milliseconds(1)));
}

}  // namespace
}  // namespace keelson::test
