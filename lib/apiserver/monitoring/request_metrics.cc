// SPDX-License-Identifier: Apache-2.0
#include "apiserver/monitoring/request_metrics.h"

#include <functional>
#include <iterator>
#include <utility>

#include "absl/strings/match.h"
#include "apiserver/exchange.h"
#include "base/own_metrics.h"
#include "base/strings.h"

namespace keelson::apiserver {
namespace {

using SteadyTime = std::chrono::steady_clock::time_point;

constexpr const char* kVerbLabels[] = {"other", "GET",   "LIST",  "WATCH",  "POST",
                                       "PUT",   "PATCH", "APPLY", "DELETE", "CONNECT"};
constexpr const char* kScopeLabels[] = {"", "resource", "namespace", "cluster"};
constexpr std::string_view kPathLabels[] = {"",         "/api",     "/apis",   "/healthz", "/livez",
                                            "/metrics", "/openapi", "/readyz", "/version"};

std::uint16_t CodeLabel(int status) {
  return status >= 100 && status < 600 ? static_cast<std::uint16_t>(status) : 0;
}

RequestClass::Verb MethodLabel(std::string_view method) {
  using enum RequestClass::Verb;
  if (method == "GET" || method == "HEAD") return kGet;
  if (method == "POST") return kPost;
  if (method == "PUT") return kPut;
  if (method == "PATCH") return kPatch;
  return method == "DELETE" ? kDelete : kOther;
}

RequestClass::Verb VerbLabel(const Exchange& exchange) {
  using Label = RequestClass::Verb;
  const RequestInfo& info = exchange.info;
  if (info.forwarded) return Label::kConnect;
  if (info.verb == Verb::kList) return Label::kList;
  if (info.verb == Verb::kWatch) return Label::kWatch;
  if (info.verb == Verb::kPatch &&
      absl::StartsWithIgnoreCase(ToAbsl(exchange.request.headers.Get("Content-Type")),
                                 "application/apply-patch")) {
    return Label::kApply;
  }
  return MethodLabel(exchange.request.method);
}

std::uint8_t PathLabel(std::string_view path) {
  const std::string_view first = path.substr(0, path.find('/', 1));
  for (std::size_t i = 1; i < std::size(kPathLabels); ++i) {
    if (first == kPathLabels[i]) return static_cast<std::uint8_t>(i);
  }
  return 0;
}

RequestClass Classify(const Exchange& exchange, int status) {
  using Scope = RequestClass::Scope;
  const RequestInfo& info = exchange.info;
  RequestClass labels{.code = CodeLabel(status), .verb = VerbLabel(exchange)};
  if (exchange.endpoint == nullptr) {
    if (!info.access.is_resource()) labels.path = PathLabel(info.access.path);
    return labels;
  }
  if (!info.access.name.empty() || info.verb == Verb::kCreate) {
    labels.scope = Scope::kResource;
  } else {
    labels.scope = info.access.namespace_.empty() ? Scope::kCluster : Scope::kNamespace;
  }
  const bool reads = info.verb == Verb::kGet || info.verb == Verb::kList ||
                     info.verb == Verb::kWatch || info.forwarded;
  labels.dry_run = !reads && info.query.Text("dryRun") == "All";
  return labels;
}

void CountRequest(const RouteMetrics::Series& series, std::chrono::duration<double> duration) {
  series.total->Add();
  series.duration->Observe(duration.count());
}

std::shared_ptr<Gauge> MakeInFlightGauge(MetricRegistry& registry, const char* kind) {
  return OwnGauge(registry, "apiserver_current_inflight_requests",
                  "Requests that are being handled now, but for open streams.",
                  {{"request_kind", kind}});
}

}  // namespace

RouteMetrics::RouteMetrics(std::shared_ptr<MetricRegistry> registry)
    : registry_(std::move(registry)) {}

RouteMetrics::RouteMetrics(std::shared_ptr<MetricRegistry> registry, const rest::Route& route)
    : registry_(std::move(registry)),
      resource_(route.resource.gvr()),
      subresource_(route.subresource) {}

const RouteMetrics::Series& RouteMetrics::Find(const RequestClass& labels) {
  if (const Series* found = Search(labels)) return *found;
  const std::lock_guard lock(mutex_);
  if (const Series* found = Search(labels)) return *found;
  series_.push_back(std::make_unique<const Series>(MakeSeries(labels)));
  newest_.store(series_.back().get(), std::memory_order_release);
  return *series_.back();
}

const RouteMetrics::Series* RouteMetrics::Search(const RequestClass& labels) const {
  const Series* series = newest_.load(std::memory_order_acquire);
  while (series != nullptr && series->labels != labels) series = series->next;
  return series;
}

RouteMetrics::Series RouteMetrics::MakeSeries(const RequestClass& labels) const {
  const bool routed = !resource_.resource.empty();
  MetricLabels text = {
      {"component", routed ? "apiserver" : ""},
      {"group", resource_.group},
      {"resource", resource_.resource},
      {"scope", kScopeLabels[static_cast<int>(labels.scope)]},
      {"subresource", routed ? subresource_ : std::string(kPathLabels[labels.path])},
      {"verb", kVerbLabels[static_cast<int>(labels.verb)]},
      {"version", resource_.version},
  };
  Series series{.labels = labels, .next = newest_.load(std::memory_order_relaxed)};
  if (labels.verb == RequestClass::Verb::kWatch && labels.code == 200) {
    series.open = OwnGauge(*registry_, "apiserver_longrunning_requests", "Open watches.", text);
  }
  text.emplace("dry_run", labels.dry_run ? "All" : "");
  series.duration = OwnHistogram(*registry_, "apiserver_request_duration_seconds",
                                 "How long requests took.", RequestLatencyBounds(), text);
  text.emplace("code", Cat(labels.code));
  series.total = OwnCounter(*registry_, "apiserver_request_total", "Requests answered.", text);
  return series;
}

Counter& RouteMetrics::watch_events() {
  std::call_once(watched_, [this] {
    watch_events_ =
        OwnCounter(*registry_, "apiserver_watch_events_total", "Events sent to watchers.",
                   {{"group", resource_.group},
                    {"resource", resource_.resource},
                    {"version", resource_.version}});
  });
  return *watch_events_;
}

RequestMetrics::InFlight::InFlight(RequestMetrics& metrics, std::string_view method)
    : gauge_(method == "GET" || method == "HEAD" ? *metrics.reading_ : *metrics.mutating_) {
  gauge_.Add(1);
}

RequestMetrics::RequestMetrics(const std::shared_ptr<MetricRegistry>& registry)
    : reading_(MakeInFlightGauge(*registry, "readOnly")),
      mutating_(MakeInFlightGauge(*registry, "mutating")),
      unrouted_(registry) {}

void RequestMetrics::Record(const Exchange& exchange, SteadyTime start, SteadyTime answered,
                            http::Response& response) {
  const RequestClass labels = Classify(exchange, response.status);
  if (exchange.endpoint == nullptr) return CountRequest(unrouted_.Find(labels), answered - start);
  const std::shared_ptr<RouteMetrics>& route = exchange.endpoint->metrics;
  const RouteMetrics::Series& series = route->Find(labels);
  // How long another server's stream lasts says nothing of this one.
  if (response.stream == nullptr || labels.verb == RequestClass::Verb::kConnect) {
    return CountRequest(series, answered - start);
  }
  if (series.open != nullptr) series.open->Add(1);
  response.stream->WhenGone([owner = route, &series, start] {
    CountRequest(series, std::chrono::steady_clock::now() - start);
    if (series.open != nullptr) series.open->Add(-1);
  });
}

void RequestMetrics::RecordRefusal(const http::Request& request, int status) {
  unrouted_.Find({.code = CodeLabel(status), .verb = MethodLabel(request.method)}).total->Add();
}

}  // namespace keelson::apiserver
