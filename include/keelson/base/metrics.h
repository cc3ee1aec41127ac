// SPDX-License-Identifier: Apache-2.0
//
// Counters, gauges and histograms for Prometheus. Updating one is thread-safe, and takes no lock
// and no allocation; making one takes both, so make it once and keep it.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"

namespace keelson {

// A total that only grows.
class Counter {
 public:
  // An amount that is negative, or not a number, is ignored.
  void Add(double amount = 1) {
    if (amount > 0) value_.fetch_add(amount, std::memory_order_relaxed);
  }
  double value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<double> value_ = 0;
};

// A level that goes up and down.
class Gauge {
 public:
  void Set(double value) { value_.store(value, std::memory_order_relaxed); }
  void Add(double amount) { value_.fetch_add(amount, std::memory_order_relaxed); }
  double value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<double> value_ = 0;
};

// How many values were at or below each of some bounds, and their sum.
class Histogram {
 public:
  // `bounds` must rise.
  explicit Histogram(std::vector<double> bounds);

  // A value that is not a number is ignored.
  void Observe(double value);

  const std::vector<double>& bounds() const { return bounds_; }
  // How many values were at or below each bound, and last how many there were in all.
  std::vector<std::uint64_t> counts() const;
  double sum() const { return sum_.load(std::memory_order_relaxed); }

 private:
  const std::vector<double> bounds_;
  std::vector<std::atomic<std::uint64_t>> buckets_;
  std::atomic<double> sum_ = 0;
};

// Every set of values is a series of its own, so take them from a small set, never from a client.
using MetricLabels = std::map<std::string, std::string>;

struct MetricRegistryOptions {
  // Also reports this process's CPU time, memory and descriptors, as process_*.
  bool process = true;
};

// The series that one /metrics page shows. Thread-safe.
//
// A series is shown for as long as someone holds it, and may outlive its registry. Asking for the
// name and labels of one that is held gives that same one.
class MetricRegistry {
 public:
  explicit MetricRegistry(MetricRegistryOptions options = {});
  MetricRegistry(const MetricRegistry&) = delete;
  MetricRegistry& operator=(const MetricRegistry&) = delete;
  ~MetricRegistry();

  // The first `help` given for a name is the one shown.
  //
  // InvalidArgument: Prometheus does not allow the name or a label's name, some text is not UTF-8,
  // or the bounds are not finite and rising.
  // AlreadyExists: the name is taken by another type, or by a histogram with other bounds.
  absl::StatusOr<std::shared_ptr<Counter>> MakeCounter(std::string_view name, std::string_view help,
                                                       const MetricLabels& labels = {});
  absl::StatusOr<std::shared_ptr<Gauge>> MakeGauge(std::string_view name, std::string_view help,
                                                   const MetricLabels& labels = {});
  absl::StatusOr<std::shared_ptr<Histogram>> MakeHistogram(std::string_view name,
                                                           std::string_view help,
                                                           const std::vector<double>& bounds,
                                                           const MetricLabels& labels = {});

  // Calls `hook` at the start of every Scrape, to set what is not worth keeping current. It runs on
  // the scraper's thread, perhaps on several at once, and may make series. The registry keeps it
  // for good, so it must own, or weakly hold, all that it uses.
  void BeforeScrape(std::function<void(const Context&)> hook);

  // Every series in Prometheus' text format 0.0.4, by name and then by labels. Blocks as long as
  // the hooks do, and lets their exceptions through.
  std::string Scrape(const Context& ctx) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace keelson
