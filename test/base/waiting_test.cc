// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <thread>

#include "base/wakeup.h"
#include "keelson/base/clock.h"
#include "keelson/base/context.h"
#include "support/check.h"

namespace keelson::test {
namespace {

TEST_CASE("a context ends at its earliest deadline") {
  CHECK_OK(Context().WithTimeout(absl::InfiniteDuration()).status());
  const Context over = Context().WithTimeout(absl::Seconds(-1)).WithTimeout(absl::Hours(1));
  CHECK(over.done());
  CHECK(absl::IsDeadlineExceeded(over.status()));
  CHECK(absl::IsDeadlineExceeded(
      Context().WithTimeout(absl::Milliseconds(1)).Sleep(absl::InfiniteDuration())));
  CHECK_OK(TestContext().Sleep(absl::ZeroDuration()));
}

TEST_CASE("any stop in a chain ends the derived context, and not those before it") {
  for (int stopped = 0; stopped < 3; ++stopped) {
    const std::stop_source sources[3];
    const Context root(sources[0].get_token());
    const Context leaf = root.WithStop(sources[1].get_token()).WithStop(sources[2].get_token());
    CHECK_FALSE(leaf.done());
    sources[stopped].request_stop();
    CHECK(absl::IsCancelled(leaf.status()));
    CHECK(root.done() == (stopped == 0));
  }
}

TEST_CASE("a stop from another thread interrupts a sleep on either clock") {
  const std::shared_ptr<Clock> clocks[] = {SystemClock(), std::make_shared<ManualClock>()};
  for (const std::shared_ptr<Clock>& clock : clocks) {
    absl::Status status;
    std::jthread sleeper([&](const std::stop_token& stop) {
      status = clock->SleepUntil(TestContext().WithStop(stop), absl::InfiniteFuture());
    });
    sleeper.request_stop();
    sleeper.join();
    CHECK(absl::IsCancelled(status));
  }
}

TEST_CASE("a manual clock wakes a sleeper once its time has come") {
  ManualClock clock;
  const absl::Time due = clock.Now() + absl::Hours(2);
  absl::Status status = absl::UnknownError("still asleep");
  absl::Time woke;
  std::jthread sleeper([&] {
    status = clock.SleepUntil(TestContext(), due);
    woke = clock.Now();
  });
  clock.Advance(absl::Hours(1));
  clock.Advance(absl::Hours(1));
  sleeper.join();
  CHECK_OK(status);
  CHECK(woke == due);
}

TEST_CASE("a notification ends one wait, even if it came first") {
  const ManualClock clock;
  Wakeup wakeup;
  wakeup.Notify();
  wakeup.Notify();
  CHECK(wakeup.Wait(TestContext(), clock));
  CHECK_FALSE(wakeup.Wait(Context().WithTimeout(absl::Milliseconds(5)), clock));
  CHECK(wakeup.Wait(TestContext(), clock, clock.Now()));
}

TEST_CASE("no notification is lost between threads") {
  constexpr int kWork = 2000;
  const ManualClock clock;
  const Context ctx = TestContext();
  Wakeup wakeup;
  std::atomic<int> work = 0;
  const std::jthread producer([&] {
    for (int i = 0; i < kWork; ++i) {
      ++work;
      wakeup.Notify();
    }
  });
  while (work < kWork) REQUIRE(wakeup.Wait(ctx, clock));
  CHECK_OK(ctx.status());
}

}  // namespace
}  // namespace keelson::test
