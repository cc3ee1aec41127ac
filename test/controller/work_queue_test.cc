// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/work_queue.h"

#include <atomic>
#include <stdexcept>

#include "controller/rig.h"
#include "keelson/base/metrics.h"
#include "keelson/meta/errors.h"
#include "support/scrape.h"

namespace keelson::test {
namespace {

BackgroundCall Work(const WorkQueue& queue, WorkQueue::Work work) {
  return BackgroundCall([queue, each = std::move(work)](const Context& ctx) {
    queue.Run(ctx, each);
    return absl::OkStatus();
  });
}

// A queue with one worker and a manual clock.
struct TimedQueue {
  // The keys that run because the clock moves so far. A key that is due last marks their end.
  Lines Advance(absl::Duration duration) {
    queue.Add("~");
    REQUIRE(ran.SkipTo("~"));
    queue.AddAfter("~", duration);
    clock->Advance(duration);
    Lines keys;
    for (std::string key = ran.Take(); key != "~" && key != "nothing"; key = ran.Take()) {
      keys.push_back(key);
    }
    return keys;
  }

  std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  WorkQueue queue{
      {.backoff = {absl::Seconds(2), absl::Seconds(6)}, .clock = clock, .logger = Logger()}};
  Journal ran;
};

TEST_CASE("a queue merges duplicates and keeps the order of arrival") {
  const WorkQueue queue;
  for (const char* key : {"b", "a", "b", "c", "a", "end"}) queue.Add(key);
  CHECK(queue.size() == 4);
  Journal ran;
  const BackgroundCall working = Work(queue, [&](const Context&, const std::string& key) {
    ran.Note(key);
    return Next::OnChange();
  });

  CHECK(ran.Take(4) == Lines{"b", "a", "c", "end"});
}

TEST_CASE("a queue's metrics count its keys, its failures and its times") {
  const auto clock = std::make_shared<ManualClock>();
  const auto metrics = std::make_shared<MetricRegistry>();
  const auto read = [&](const std::string& name) {
    return SampleOf(metrics->Scrape(TestContext()), "workqueue_" + name, {R"(name="q")"});
  };
  const WorkQueueOptions options{
      .name = "q", .backoff = {absl::Hours(1), absl::Hours(1)}, .clock = clock, .metrics = metrics};
  const WorkQueue queue(options);
  for (const char* key : {"bad", "good", "bad"}) queue.Add(key);
  {
    const WorkQueue namesake(options);
    namesake.Add("dropped");
    CHECK(read("depth") == "3");
  }
  CHECK(read("depth") == "2");

  clock->Advance(absl::Seconds(5));
  Journal ran;
  BackgroundCall working =
      Work(queue, [&](const Context&, const std::string& key) -> absl::StatusOr<Next> {
        clock->Advance(absl::Seconds(2));
        ran.Note(key);
        if (key == "bad") return absl::UnavailableError("not now");
        return Next::OnChange();
      });
  REQUIRE(ran.Take(2) == Lines{"bad", "good"});
  REQUIRE_OK(working.Stop());

  CHECK(read("depth") == "0");
  CHECK(read("adds_total") == "3");
  CHECK(read("retries_total") == "1");
  CHECK(read("queue_duration_seconds_sum") == "12");
  CHECK(read("work_duration_seconds_sum") == "4");
  CHECK(read("work_duration_seconds_count") == "2");
}

TEST_CASE("a key that is added while it is worked on waits for its worker, and runs once more") {
  const WorkQueue queue({.workers = 3});
  Journal ran;
  Journal permits;
  BackgroundCall working = Work(queue, [&](const Context&, const std::string& key) {
    ran.Note(key);
    if (key == "slow") permits.Take();
    return Next::OnChange();
  });
  queue.Add("slow");
  REQUIRE(ran.Take() == "slow");
  for (const char* key : {"slow", "slow", "other"}) queue.Add(key);
  CHECK(ran.Take() == "other");
  CHECK(queue.size() == 0);

  permits.Note("go");
  permits.Note("go");
  CHECK(ran.Take() == "slow");
  CHECK_OK(working.Stop());
  CHECK(ran.empty());
  CHECK(queue.size() == 0);
}

TEST_CASE("delays run on the injected clock, and a key's earliest counts") {
  TimedQueue it;
  const BackgroundCall working = Work(it.queue, [&](const Context&, const std::string& key) {
    it.ran.Note(key);
    return key == "periodic" ? Next::After(absl::Hours(10)) : Next::OnChange();
  });
  for (const int hours : {3, 2, 4}) it.queue.AddAfter("a", absl::Hours(hours));
  it.queue.AddAfter("periodic", absl::Hours(5));

  CHECK(it.Advance(absl::Hours(1)).empty());
  CHECK(it.Advance(absl::Hours(1)) == Lines{"a"});
  CHECK(it.Advance(absl::Hours(3)) == Lines{"periodic"});
  CHECK(it.Advance(absl::Hours(9)).empty());
  CHECK(it.Advance(absl::Hours(1)) == Lines{"periodic"});
}

TEST_CASE("backoff doubles up to its limit, and a success resets it") {
  const bool throws = GENERATE(false, true);
  TimedQueue it;
  std::atomic<int> calls = 0;
  const BackgroundCall working =
      Work(it.queue, [&](const Context&, const std::string& key) -> absl::StatusOr<Next> {
        it.ran.Note(key);
        if (key == "~") return Next::OnChange();
        if (++calls == 5) return Next::After(absl::Seconds(30));
        if (throws) throw std::runtime_error("no");
        return absl::InternalError("no");
      });
  it.queue.Add("a");

  for (const int seconds : {2, 4, 6, 6, 30, 2}) {
    CAPTURE(seconds);
    CHECK(it.Advance(absl::Seconds(seconds - 1)).empty());
    CHECK(it.Advance(absl::Seconds(1)) == Lines{"a"});
  }
}

TEST_CASE("backoff counts from the end of work that was slow to fail") {
  TimedQueue it;
  std::atomic<int> calls = 0;
  const BackgroundCall working =
      Work(it.queue, [&](const Context&, const std::string& key) -> absl::StatusOr<Next> {
        it.ran.Note(key);
        if (key == "~" || ++calls > 1) return Next::OnChange();
        it.clock->Advance(absl::Minutes(1));
        return absl::DeadlineExceededError("slow");
      });
  it.queue.Add("a");

  CHECK(it.Advance(absl::Seconds(1)).empty());
  CHECK(calls == 1);
  CHECK(it.Advance(absl::Seconds(1)) == Lines{"a"});
}

TEST_CASE("a conflict that lasts is logged as a warning") {
  Journal log;
  const WorkQueue queue(
      {.backoff = {absl::Milliseconds(1), absl::Milliseconds(8)}, .logger = LoggerInto(log)});
  queue.Add("a");
  const BackgroundCall working = Work(queue, [](const Context&, const std::string&) {
    return MakeError(Reason::kConflict, "another manager has the field");
  });

  CHECK(log.Take().ends_with("another manager has the field"));
}

TEST_CASE("a stop interrupts the work in progress and starts no more") {
  const WorkQueue queue;
  queue.Add("a");
  queue.Add("b");
  Journal ran;
  BackgroundCall working = Work(queue, [&](const Context& ctx, const std::string& key) {
    ran.Note(key);
    ran.Note(MessageOf(UntilStopped(ctx)));
    return Next::OnChange();
  });
  REQUIRE(ran.Take() == "a");

  CHECK_OK(working.Stop());
  CHECK(ran.Take() == "error: the call was stopped");
  CHECK(queue.size() == 1);
}

}  // namespace
}  // namespace keelson::test
