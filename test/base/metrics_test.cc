// SPDX-License-Identifier: Apache-2.0
#include "keelson/base/metrics.h"

#include <unistd.h>

#include <cmath>
#include <thread>
#include <vector>

#include "absl/time/clock.h"
#include "base/system/open_file.h"
#include "support/check.h"
#include "support/scrape.h"

namespace keelson::test {
namespace {

TEST_CASE("a scrape shows each type of metric in Prometheus' text format") {
  MetricRegistry metrics({.process = false});
  const auto odd =
      Ok(metrics.MakeCounter("c_total", "A \"b\"\\\nc", {{"z", "é"}, {"a", "\"\\\n"}}));
  const auto plain = Ok(metrics.MakeCounter("c_total", "Not shown."));
  const auto level = Ok(metrics.MakeGauge("a:level", "Level."));
  const auto sizes = Ok(metrics.MakeHistogram("b", "Sizes.", {0.00005, 1, 2.5}, {{"k", "v"}}));
  odd->Add(12'345'678'900);
  for (const double amount : {1.0, 0.5, -3.0, std::nan("")}) plain->Add(amount);
  level->Set(2);
  level->Add(-5);
  for (const double size : {1.0, 1.25, 2.5, 7.0, std::nan("")}) sizes->Observe(size);

  CHECK(metrics.Scrape(TestContext()) == R"(# HELP a:level Level.
# TYPE a:level gauge
a:level -3
# HELP b Sizes.
# TYPE b histogram
b_bucket{k="v",le="5e-05"} 0
b_bucket{k="v",le="1"} 1
b_bucket{k="v",le="2.5"} 3
b_bucket{k="v",le="+Inf"} 4
b_sum{k="v"} 11.75
b_count{k="v"} 4
# HELP c_total A "b"\\\nc
# TYPE c_total counter
c_total 1.5
c_total{a="\"\\\n",z="é"} 12345678900
)");
}

TEST_CASE("a gauge's extremes are written as Prometheus reads them") {
  MetricRegistry metrics({.process = false});
  const auto gauge = Ok(metrics.MakeGauge("g", ""));
  const auto shown = [&](double value) {
    gauge->Set(value);
    return SampleOf(metrics.Scrape(TestContext()), "g");
  };
  CHECK(shown(std::nan("")) == "NaN");
  CHECK(shown(HUGE_VAL) == "+Inf");
  CHECK(shown(-HUGE_VAL) == "-Inf");
  CHECK(shown(-1.7976931348623157e308) == "-1.7976931348623157e+308");
}

TEST_CASE("a series is shared while it is held, and goes when it is not") {
  MetricRegistry metrics({.process = false});
  auto first = Ok(metrics.MakeCounter("n", "", {{"k", "v"}}));
  auto second = Ok(metrics.MakeCounter("n", "", {{"k", "v"}}));
  first->Add();
  second->Add();
  first.reset();
  for (int i = 0; i < 100; ++i) CHECK_OK(metrics.MakeCounter("n", "", {{"k", std::to_string(i)}}));
  CHECK(SampleOf(metrics.Scrape(TestContext()), "n") == "2");
  second.reset();
  CHECK(metrics.Scrape(TestContext()).empty());
  CHECK(Ok(metrics.MakeCounter("n", "", {{"k", "v"}}))->value() == 0);
}

TEST_CASE("a metric that would spoil the scrape is refused") {
  MetricRegistry metrics;
  const auto invalid = [](const auto& made) { return absl::IsInvalidArgument(made.status()); };
  const auto taken = [](const auto& made) { return absl::IsAlreadyExists(made.status()); };
  CHECK(MessageOf(metrics.MakeCounter("a-b", "")) ==
        R"(error: the metric name "a-b" must match [a-zA-Z_:][a-zA-Z0-9_:]*)");
  for (const char* name : {"", "1a", "a b", "é"}) CHECK(invalid(metrics.MakeGauge(name, "")));
  for (const char* label : {"", "1a", "a:b", "__a"}) {
    CHECK(invalid(metrics.MakeGauge("g", "", {{label, "v"}})));
  }
  CHECK(invalid(metrics.MakeGauge("g", "\xff")));
  CHECK(invalid(metrics.MakeGauge("g", "", {{"k", "\xff"}})));
  CHECK(invalid(metrics.MakeHistogram("h", "", {1, 1})));
  CHECK(invalid(metrics.MakeHistogram("h", "", {1, HUGE_VAL})));
  CHECK(invalid(metrics.MakeHistogram("h", "", {1}, {{"le", "1"}})));

  const auto histogram = Ok(metrics.MakeHistogram("h", "", {1}));
  const auto gauge = Ok(metrics.MakeGauge("g_sum", ""));
  CHECK(taken(metrics.MakeHistogram("h", "", {2})));
  CHECK(taken(metrics.MakeCounter("h", "")));
  CHECK(taken(metrics.MakeCounter("h_count", "")));
  CHECK(taken(metrics.MakeHistogram("g", "", {1})));
  CHECK(taken(metrics.MakeGauge("process_open_fds", "")));
}

TEST_CASE("a hook runs before each scrape, and may make series") {
  MetricRegistry metrics({.process = false});
  std::shared_ptr<Counter> scrapes;
  metrics.BeforeScrape([&](const Context&) {
    scrapes = Ok(metrics.MakeCounter("scrapes", ""));
    scrapes->Add();
  });
  CHECK(SampleOf(metrics.Scrape(TestContext()), "scrapes") == "1");
  CHECK(SampleOf(metrics.Scrape(TestContext()), "scrapes") == "2");
}

TEST_CASE("no update of a metric is lost among threads") {
  MetricRegistry metrics({.process = false});
  const auto held = Ok(metrics.MakeHistogram("h", "", {1}));
  const auto counter = Ok(metrics.MakeCounter("c", ""));
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const auto histogram = metrics.MakeHistogram("h", "", {1}).value();
      for (int i = 0; i < 10'000; ++i) {
        histogram->Observe(2 * (i % 2));
        counter->Add();
        if (i % 1000 == 0) metrics.Scrape(TestContext());
      }
    });
  }
  threads.clear();
  CHECK(held->counts() == std::vector<std::uint64_t>{20'000, 40'000});
  CHECK(held->sum() == 40'000);
  CHECK(counter->value() == 40'000);
}

TEST_CASE("the process's metrics follow the process") {
  const MetricRegistry metrics;
  const auto read = [&](const char* name) {
    return std::stod(SampleOf(metrics.Scrape(TestContext()), name));
  };
  const double descriptors = read("process_open_fds");
  const OpenFile another(::dup(STDERR_FILENO));
  CHECK(read("process_open_fds") == descriptors + 1);
  CHECK(read("process_max_fds") == static_cast<double>(::sysconf(_SC_OPEN_MAX)));
  CHECK(read("process_threads") >= 1);
  CHECK(read("process_cpu_seconds_total") > 0);
  CHECK(read("process_resident_memory_bytes") > 1e6);
  CHECK(read("process_resident_memory_bytes") < read("process_virtual_memory_bytes"));
  const auto now = static_cast<double>(absl::ToUnixSeconds(absl::Now()));
  CHECK(std::abs(now - read("process_start_time_seconds")) < 86'400);
}

}  // namespace
}  // namespace keelson::test
