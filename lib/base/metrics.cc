// SPDX-License-Identifier: Apache-2.0
#include "keelson/base/metrics.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

#include "base/metric_text.h"
#include "base/process_metrics.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"

namespace keelson {

Histogram::Histogram(std::vector<double> bounds)
    : bounds_(std::move(bounds)), buckets_(bounds_.size() + 1) {}

void Histogram::Observe(double value) {
  if (std::isnan(value)) return;
  const auto bucket = std::ranges::lower_bound(bounds_, value) - bounds_.begin();
  buckets_[static_cast<std::size_t>(bucket)].fetch_add(1, std::memory_order_relaxed);
  sum_.fetch_add(value, std::memory_order_relaxed);
}

std::vector<std::uint64_t> Histogram::counts() const {
  std::vector<std::uint64_t> counts;
  counts.reserve(buckets_.size());
  std::uint64_t total = 0;
  for (const auto& bucket : buckets_) {
    total += bucket.load(std::memory_order_relaxed);
    counts.push_back(total);
  }
  return counts;
}

namespace metric_families {

constexpr std::string_view kHistogramSuffixes[] = {"_bucket", "_count", "_sum"};

// The series of one name.
template <typename Metric>
class Family {
 public:
  static constexpr bool kIsHistogram = std::is_same_v<Metric, Histogram>;

  Family(std::string_view help, std::vector<double> bounds)
      : help_(help), bounds_(std::move(bounds)) {}

  const std::vector<double>& bounds() const { return bounds_; }

  std::shared_ptr<Metric> Hold(std::string labels) {
    // Whether or not anyone scrapes, the series that were let go stay fewer than those held.
    if (series_.size() >= sweep_at_) {
      std::erase_if(series_, [](const auto& series) { return series.second.expired(); });
      sweep_at_ = 2 * series_.size() + 1;
    }
    std::weak_ptr<Metric>& slot = series_[std::move(labels)];
    std::shared_ptr<Metric> metric = slot.lock();
    if (metric != nullptr) return metric;
    if constexpr (kIsHistogram) {
      metric = std::make_shared<Metric>(bounds_);
    } else {
      metric = std::make_shared<Metric>();
    }
    slot = metric;
    return metric;
  }

  void Write(std::string_view name, std::string& out) const {
    const char* plain_type = std::is_same_v<Metric, Counter> ? "counter" : "gauge";
    bool first = true;
    for (const auto& [labels, slot] : series_) {
      const std::shared_ptr<const Metric> metric = slot.lock();
      if (metric == nullptr) continue;
      if (std::exchange(first, false)) {
        metric_text::AppendHeading(out, name, help_, kIsHistogram ? "histogram" : plain_type);
      }
      if constexpr (kIsHistogram) {
        metric_text::AppendSamples(out, name, labels, *metric);
      } else {
        metric_text::AppendSample(out, name, labels, metric->value());
      }
    }
  }

 private:
  std::string help_;
  std::vector<double> bounds_;
  std::map<std::string, std::weak_ptr<Metric>> series_;  // By their labels' text.
  std::size_t sweep_at_ = 0;
};

// A family of one series, which is read when it is written.
struct Sampled {
  void Write(std::string_view name, std::string& out) const {
    const std::optional<double> value = metric.read();
    if (!value) return;
    metric_text::AppendHeading(out, name, metric.help, metric.is_counter ? "counter" : "gauge");
    metric_text::AppendSample(out, name, "", *value);
  }

  ProcessMetric metric;
};

using AnyFamily = std::variant<Family<Counter>, Family<Gauge>, Family<Histogram>, Sampled>;

}  // namespace metric_families

class MetricRegistry::State {
 public:
  using Hook = std::function<void(const Context&)>;

  explicit State(const MetricRegistryOptions& options) {
    if (!options.process) return;
    for (const ProcessMetric& metric : ProcessMetrics()) {
      families_.emplace(metric.name, metric_families::Sampled{metric});
    }
  }

  template <typename Metric>
  absl::StatusOr<std::shared_ptr<Metric>> Make(std::string_view name, std::string_view help,
                                               const std::vector<double>& bounds,
                                               const MetricLabels& labels) {
    using Family = metric_families::Family<Metric>;
    KEELSON_RETURN_IF_ERROR(metric_text::CheckFamily(name, help));
    KEELSON_ASSIGN_OR_RETURN(std::string text, metric_text::FormatLabels(labels));
    const std::lock_guard lock(mutex_);
    auto found = families_.find(name);
    if (found == families_.end()) {
      KEELSON_RETURN_IF_ERROR(CheckSuffixes(name, Family::kIsHistogram));
      found = families_.emplace(name, Family(help, bounds)).first;
    }
    Family* family = std::get_if<Family>(&found->second);
    if (family == nullptr || family->bounds() != bounds) {
      return absl::AlreadyExistsError(
          Cat("there is a metric ", name, " already, of another type or with other bounds"));
    }
    return family->Hold(std::move(text));
  }

  void AddHook(Hook hook) {
    auto shared = std::make_shared<const Hook>(std::move(hook));
    const std::lock_guard lock(mutex_);
    hooks_.push_back(std::move(shared));
  }

  std::string Scrape(const Context& ctx) {
    std::unique_lock lock(mutex_);
    const std::vector<std::shared_ptr<const Hook>> hooks = hooks_;
    lock.unlock();
    for (const auto& hook : hooks) (*hook)(ctx);
    std::string out;
    lock.lock();
    for (const auto& named : families_) {
      std::visit([&](const auto& family) { family.Write(named.first, out); }, named.second);
    }
    return out;
  }

 private:
  // A histogram's samples have names of their own, which no other family may have.
  absl::Status CheckSuffixes(std::string_view name, bool is_histogram) const {
    for (const std::string_view suffix : metric_families::kHistogramSuffixes) {
      auto other = is_histogram ? families_.find(Cat(name, suffix)) : families_.end();
      if (name.ends_with(suffix)) {
        const auto stem = families_.find(name.substr(0, name.size() - suffix.size()));
        if (stem != families_.end() &&
            std::holds_alternative<metric_families::Family<Histogram>>(stem->second)) {
          other = stem;
        }
      }
      if (other == families_.end()) continue;
      return absl::AlreadyExistsError(
          Cat("the metrics ", name, " and ", other->first, " would have samples of the same name"));
    }
    return absl::OkStatus();
  }

  std::mutex mutex_;
  std::map<std::string, metric_families::AnyFamily, std::less<>> families_;
  std::vector<std::shared_ptr<const Hook>> hooks_;
};

MetricRegistry::MetricRegistry(MetricRegistryOptions options)
    : state_(std::make_unique<State>(options)) {}
MetricRegistry::~MetricRegistry() = default;

absl::StatusOr<std::shared_ptr<Counter>> MetricRegistry::MakeCounter(std::string_view name,
                                                                     std::string_view help,
                                                                     const MetricLabels& labels) {
  return state_->Make<Counter>(name, help, {}, labels);
}

absl::StatusOr<std::shared_ptr<Gauge>> MetricRegistry::MakeGauge(std::string_view name,
                                                                 std::string_view help,
                                                                 const MetricLabels& labels) {
  return state_->Make<Gauge>(name, help, {}, labels);
}

absl::StatusOr<std::shared_ptr<Histogram>> MetricRegistry::MakeHistogram(
    std::string_view name, std::string_view help, const std::vector<double>& bounds,
    const MetricLabels& labels) {
  if (!std::ranges::all_of(bounds, [](double bound) { return std::isfinite(bound); }) ||
      std::ranges::adjacent_find(bounds, std::greater_equal<>()) != bounds.end()) {
    return absl::InvalidArgumentError(
        Cat("the bounds of the histogram ", Quote(name), " must be finite and rising"));
  }
  if (labels.contains("le")) {
    return absl::InvalidArgumentError(
        Cat("the histogram ", Quote(name), " needs the label le for its bounds"));
  }
  return state_->Make<Histogram>(name, help, bounds, labels);
}

void MetricRegistry::BeforeScrape(std::function<void(const Context&)> hook) {
  if (hook) state_->AddHook(std::move(hook));
}

std::string MetricRegistry::Scrape(const Context& ctx) const { return state_->Scrape(ctx); }

}  // namespace keelson
