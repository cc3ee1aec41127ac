// SPDX-License-Identifier: Apache-2.0
//
// kube-apiserver's metrics of requests. Every label comes from a route or from a fixed list.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "keelson/base/metrics.h"
#include "keelson/http/message.h"
#include "keelson/rest/route.h"

namespace keelson::apiserver {

struct Exchange;

// The labels that tell one route's requests apart.
struct RequestClass {
  enum class Verb : std::uint8_t {
    kOther,
    kGet,
    kList,
    kWatch,
    kPost,
    kPut,
    kPatch,
    kApply,
    kDelete,
    kConnect,
  };
  enum class Scope : std::uint8_t { kNone, kResource, kNamespace, kCluster };

  bool operator==(const RequestClass&) const = default;

  std::uint16_t code = 0;
  Verb verb = Verb::kOther;
  Scope scope = Scope::kNone;
  bool dry_run = false;
  // For a request that reached no resource: which of the server's own paths it was for, or 0.
  std::uint8_t path = 0;
};

// The series of one route, each made by its first request, and gone with the route. Thread-safe.
class RouteMetrics {
 public:
  struct Series {
    RequestClass labels;
    std::shared_ptr<Counter> total;
    std::shared_ptr<Histogram> duration;
    std::shared_ptr<Gauge> open;  // Only for a watch that has begun.
    const Series* next = nullptr;
  };

  // For the requests that reach no route.
  explicit RouteMetrics(std::shared_ptr<MetricRegistry> registry);
  RouteMetrics(std::shared_ptr<MetricRegistry> registry, const rest::Route& route);

  // Takes a lock, and allocates, only the first time.
  const Series& Find(const RequestClass& labels);
  Counter& watch_events();

 private:
  const Series* Search(const RequestClass& labels) const;
  Series MakeSeries(const RequestClass& labels) const;

  const std::shared_ptr<MetricRegistry> registry_;
  const GroupVersionResource resource_;
  const std::string subresource_;

  std::atomic<const Series*> newest_ = nullptr;  // A list through `series_`, which only grows.
  std::mutex mutex_;
  std::vector<std::unique_ptr<const Series>> series_;
  std::once_flag watched_;
  std::shared_ptr<Counter> watch_events_;
};

// Thread-safe.
class RequestMetrics {
 public:
  // Counts a request as in flight for as long as it lives.
  class InFlight {
   public:
    InFlight(RequestMetrics& metrics, std::string_view method);
    InFlight(const InFlight&) = delete;
    InFlight& operator=(const InFlight&) = delete;
    ~InFlight() { gauge_.Add(-1); }

   private:
    Gauge& gauge_;
  };

  explicit RequestMetrics(const std::shared_ptr<MetricRegistry>& registry);

  // Counts a request that took from `start` to `answered`. A list or a watch that has a stream is
  // counted when that ends.
  void Record(const Exchange& exchange, std::chrono::steady_clock::time_point start,
              std::chrono::steady_clock::time_point answered, http::Response& response);
  // Counts one that the transport turned away, which has no duration.
  void RecordRefusal(const http::Request& request, int status);

 private:
  const std::shared_ptr<Gauge> reading_;
  const std::shared_ptr<Gauge> mutating_;
  RouteMetrics unrouted_;
};

}  // namespace keelson::apiserver
