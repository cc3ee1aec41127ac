// SPDX-License-Identifier: Apache-2.0
#include "keelson/apiserver/api_server.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "apiserver/access/fair_shares.h"
#include "apiserver/access/identity.h"
#include "apiserver/exchange.h"
#include "apiserver/monitoring/health.h"
#include "apiserver/monitoring/request_log.h"
#include "apiserver/monitoring/request_metrics.h"
#include "apiserver/replies/compression.h"
#include "apiserver/replies/failure.h"
#include "apiserver/replies/reply.h"
#include "apiserver/routing/delegation.h"
#include "apiserver/routing/path_request.h"
#include "apiserver/routing/resource_request.h"
#include "apiserver/routing/route_table.h"
#include "apiserver/verbs/options.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/syntax.h"
#include "keelson/meta/errors.h"

namespace keelson {
namespace apiserver {
namespace {

template <typename Hook>
bool HasNull(const std::vector<std::shared_ptr<Hook>>& hooks) {
  return std::find(hooks.begin(), hooks.end(), nullptr) != hooks.end();
}

absl::Status ValidateServerOptions(const ApiServerOptions& options) {
  if (options.clock == nullptr || HasNull(options.authenticators) || HasNull(options.admission)) {
    return absl::InvalidArgumentError("the clock, an authenticator or an admission is null");
  }
  const ApiServerLimits& limits = options.limits;
  const absl::Duration shortest =
      std::min({limits.request_timeout, limits.watch_timeout, limits.bookmark_interval});
  if (limits.max_body_bytes == 0 || shortest <= absl::ZeroDuration()) {
    return absl::InvalidArgumentError("every limit of an API server must be positive");
  }
  return ValidateHealthChecks(options);
}

constexpr absl::Duration kPendingRoutesWait = absl::Seconds(1);

absl::Status RetryLaterError(std::string_view why) {
  meta::v1::Status status = ToApiStatus(MakeError(Reason::kServiceUnavailable, why));
  status.mutable_details()->set_retry_after_seconds(1);
  return FromApiStatus(status);
}

bool ShowsAddedRoutes(std::string_view path) {
  return path.starts_with("/apis") || path.starts_with("/openapi");
}

// Whether routes that are still to come could change the answer.
bool DependsOnPendingRoutes(const RequestInfo& info) {
  if (!ShowsAddedRoutes(info.access.path)) return false;
  return !info.access.is_resource() || info.routes == nullptr ||
         info.routes->Find(info.resource_in_url().resource, "") == nullptr;
}

absl::Status IdentifyNamespace(Exchange& exchange) {
  const RequestInfo& info = exchange.info;
  const auto& identify = exchange.options.identify_namespace;
  if (!identify || !info.in_namespace || info.forwarded || exchange.request.method == "GET") {
    return absl::OkStatus();
  }
  KEELSON_ASSIGN_OR_RETURN(exchange.call.namespace_identity,
                           identify(exchange.call.ctx, info.access.namespace_));
  return absl::OkStatus();
}

bool MayCompress(const Exchange& exchange, const http::Response& response) {
  const RequestInfo& info = exchange.info;
  const bool lists = info.verb == Verb::kList || info.verb == Verb::kDeleteCollection;
  return exchange.options.compress_replies && !info.forwarded && response.status != 206 &&
         (response.stream == nullptr || lists);
}

// A request's way through the server.
absl::StatusOr<http::Response> RunPipeline(const Context& ctx, Exchange& exchange,
                                           FairShares& shares) {
  const ApiServerLimits& limits = exchange.options.limits;
  KEELSON_ASSIGN_OR_RETURN(exchange.info, ParseRequest(exchange.request, exchange.table));
  absl::Duration timeout = limits.request_timeout;
  if (!exchange.info.forwarded) {  // A proxied query is the backend's.
    KEELSON_ASSIGN_OR_RETURN(timeout, ReadTimeout(exchange.info.query, timeout));
  }
  exchange.call.ctx = ctx.WithTimeout(timeout);
  const absl::Status authenticated = Authenticate(exchange);
  AuditTrail::Begin(exchange);
  KEELSON_RETURN_IF_ERROR(authenticated);
  FairShares::Slot slot(shares);
  KEELSON_RETURN_IF_ERROR(slot.Take(exchange));
  KEELSON_RETURN_IF_ERROR(Impersonate(exchange));
  const absl::Status identified = IdentifyNamespace(exchange);
  KEELSON_RETURN_IF_ERROR(Authorize(exchange, exchange.info.access));
  KEELSON_RETURN_IF_ERROR(identified);
  if (exchange.routes_pending && DependsOnPendingRoutes(exchange.info)) {
    return RetryLaterError("the server has not yet loaded all of its resources");
  }
  const Registration* delegate = FindDelegate(exchange);
  if (exchange.request.crowded &&
      (exchange.info.verb == Verb::kWatch || exchange.info.forwarded ||
       (delegate != nullptr && http::AsksToUpgrade(exchange.request)))) {
    return TooManyRequestsError(
        "the server is short of open files, and takes no more long requests", 1);
  }
  if (exchange.request.body.size() > limits.max_body_bytes) {
    return MakeError(Reason::kRequestEntityTooLarge,
                     Cat("Request entity too large: limit is ", limits.max_body_bytes));
  }
  if (delegate != nullptr) return Delegate(exchange, *delegate);
  absl::StatusOr<http::Response> response =
      exchange.info.access.is_resource() ? ServeResource(exchange) : ServePath(exchange);
  if (response.ok() && MayCompress(exchange, *response))
    CompressIfLarge(exchange.request, *response);
  return response;
}

Reason ReasonForRefusal(int status) {
  switch (status) {
    case 413:
      return Reason::kRequestEntityTooLarge;
    case 429:
      return Reason::kTooManyRequests;
    case 503:
      return Reason::kServiceUnavailable;
    default:
      return status < 500 ? Reason::kBadRequest : Reason::kInternalError;
  }
}

}  // namespace
}  // namespace apiserver

using apiserver::RouteTable;

class ApiServer::State {
 public:
  // What one request goes by.
  struct View {
    std::shared_ptr<const ApiServerOptions> options;
    std::shared_ptr<const RouteTable> table = std::make_shared<RouteTable>();
    bool routes_pending = false;
    bool closed = false;
  };

  explicit State(ApiServerOptions options) : metrics_(options.metrics), request_metrics_(metrics_) {
    view_.routes_pending = options.routes_pending;
    view_.options = std::make_shared<ApiServerOptions>(std::move(options));
  }

  const std::shared_ptr<MetricRegistry>& metrics() const { return metrics_; }
  apiserver::RequestMetrics& request_metrics() { return request_metrics_; }
  apiserver::FairShares& shares() { return shares_; }

  View view() const {
    const std::lock_guard lock(view_mutex_);
    return view_;
  }
  std::shared_ptr<const RouteTable> table() const { return view().table; }

  // Routes seldom stay pending for long, so a request waits for them a little.
  View ViewFor(const Context& ctx, const http::Request& request) {
    std::unique_lock lock(view_mutex_);
    if (view_.routes_pending && apiserver::ShowsAddedRoutes(request.target)) {
      ctx.WithTimeout(apiserver::kPendingRoutesWait)
          .Wait(lock, completed_, [this] { return !view_.routes_pending; })
          .IgnoreError();
    }
    return view_;
  }

  void CompleteRoutes() {
    const std::lock_guard lock(view_mutex_);
    view_.routes_pending = false;
    completed_.notify_all();
  }

  void Close() {
    // Declared first, so that what it takes over is destroyed under no lock.
    View other{.options = std::make_shared<ApiServerOptions>(), .closed = true};
    const std::scoped_lock lock(edit_mutex_, view_mutex_);
    std::swap(view_, other);
    completed_.notify_all();
  }

  // Applies `edit` to a copy of the table, which is served from then on unless the edit fails.
  absl::Status Edit(const std::function<absl::Status(RouteTable&)>& edit) {
    // Declared first, so that the services of removed routes are destroyed under no lock.
    std::shared_ptr<const RouteTable> before;
    std::shared_ptr<RouteTable> after;
    const std::lock_guard editing(edit_mutex_);
    before = table();
    after = std::make_shared<RouteTable>(*before);
    KEELSON_RETURN_IF_ERROR(edit(*after));
    const std::lock_guard lock(view_mutex_);
    view_.table = after;
    return absl::OkStatus();
  }

  absl::Status ChangeRoutes(const GroupResource* replaced, std::vector<rest::Route> routes) {
    std::vector<std::shared_ptr<const apiserver::Endpoint>> endpoints;
    const Scheme scheme = view().options->scheme;
    apiserver::AddImpliedProxyRoutes(routes);
    for (rest::Route& route : routes) {
      auto metrics = MetricsFor(route);
      KEELSON_ASSIGN_OR_RETURN(
          endpoints.emplace_back(),
          apiserver::MakeEndpoint(std::move(route), scheme, std::move(metrics)));
    }
    return Edit([&](RouteTable& draft) { return draft.Change(replaced, endpoints); });
  }

 private:
  // A route that takes another's place goes on with its counts.
  std::shared_ptr<apiserver::RouteMetrics> MetricsFor(const rest::Route& route) const {
    const std::shared_ptr<const RouteTable> served = table();
    const GroupVersionKind& gvk = route.resource.gvk;
    if (const apiserver::VersionRoutes* version = served->FindVersion(gvk.group, gvk.version)) {
      if (const auto old = version->Find(route.resource.plural, route.subresource))
        return old->metrics;
    }
    return std::make_shared<apiserver::RouteMetrics>(metrics_, route);
  }

  const std::shared_ptr<MetricRegistry> metrics_;
  apiserver::RequestMetrics request_metrics_;
  apiserver::FairShares shares_;
  std::mutex edit_mutex_;  // Taken before `view_mutex_`.
  mutable std::mutex view_mutex_;
  std::condition_variable_any completed_;
  View view_;
};

absl::StatusOr<std::shared_ptr<ApiServer>> ApiServer::Create(ApiServerOptions options) {
  KEELSON_RETURN_IF_ERROR(apiserver::ValidateServerOptions(options));
  if (options.authorizer == nullptr) options.authorizer = DefaultAuthorizer();
  if (options.metrics == nullptr) options.metrics = std::make_shared<MetricRegistry>();
  return std::shared_ptr<ApiServer>(new ApiServer(std::make_unique<State>(std::move(options))));
}

ApiServer::ApiServer(std::unique_ptr<State> state) : state_(std::move(state)) {}
ApiServer::~ApiServer() = default;

absl::Status ApiServer::AddRoutes(std::vector<rest::Route> routes) {
  return state_->ChangeRoutes(nullptr, std::move(routes));
}

absl::Status ApiServer::ReplaceRoutes(const GroupResource& resource,
                                      std::vector<rest::Route> routes) {
  return state_->ChangeRoutes(&resource, std::move(routes));
}

void ApiServer::RemoveRoutes(const GroupResource& resource) {
  ReplaceRoutes(resource, {}).IgnoreError();  // Only a new route can be refused.
}

void ApiServer::CompleteRoutes() { state_->CompleteRoutes(); }

absl::Status ApiServer::Register(std::vector<Registration> registrations) {
  return state_->Edit([&](RouteTable& draft) { return draft.Register(std::move(registrations)); });
}

void ApiServer::Unregister(const GroupVersion& name) {
  const auto remove = [&](RouteTable& draft) {
    draft.Unregister(name);
    return absl::OkStatus();
  };
  state_->Edit(remove).IgnoreError();
}

void ApiServer::Close() { state_->Close(); }

bool ApiServer::HasRoutes(const GroupResource& resource) const {
  const std::shared_ptr<const RouteTable> table = state_->table();
  const apiserver::GroupRoutes* group = table->FindGroup(resource.group);
  return group != nullptr && std::ranges::any_of(group->versions, [&](const auto& version) {
           return version->Find(resource.resource, "") != nullptr;
         });
}

absl::Status ApiServer::Mount(std::string path, std::shared_ptr<http::Handler> handler) {
  return state_->Edit([&](RouteTable& draft) { return draft.Mount(std::move(path), handler); });
}

const std::shared_ptr<MetricRegistry>& ApiServer::metrics() const { return state_->metrics(); }

http::Response ApiServer::Handle(const Context& ctx, http::Request request) {
  const auto start = std::chrono::steady_clock::now();
  const apiserver::RequestMetrics::InFlight in_flight(state_->request_metrics(), request.method);
  const State::View view = state_->ViewFor(ctx, request);
  if (view.closed) {
    return apiserver::FailureReply(
        request, *view.table, {},
        ToApiStatus(MakeError(Reason::kServiceUnavailable, "the server has stopped")));
  }
  apiserver::Exchange exchange{*view.options, *view.table, request, view.routes_pending};
  std::string& cause = exchange.withheld_cause;
  absl::StatusOr<http::Response> response = Guarded(apiserver::KeepThrown{cause}, [&] {
    return apiserver::RunPipeline(ctx, exchange, state_->shares());
  });
  if (!response.ok()) {
    meta::v1::Status status = apiserver::FailureStatus(response.status());
    if (cause.empty()) cause = apiserver::LoggableCause(status, !request.body.empty());
    if (exchange.audit) exchange.audit->NoteFailure(status);
    response =
        apiserver::FailureReply(request, *view.table, exchange.info.query, std::move(status));
  }
  apiserver::AddWarnings(exchange.warnings, response->headers);
  if (exchange.audit) exchange.audit->Finish(exchange, *response);
  const auto answered = std::chrono::steady_clock::now();
  state_->request_metrics().Record(exchange, start, answered, *response);
  apiserver::LogRequest(exchange.options.logger, request,
                        {.status = response->status,
                         .latency = answered - start,
                         .user = exchange.call.user.name,
                         .cause = cause,
                         .stopped = ctx.stop_token().stop_requested()});
  return *std::move(response);
}

http::Response ApiServer::Refuse(const http::Request& request, int status, std::string_view why) {
  meta::v1::Status refusal = ToApiStatus(MakeError(apiserver::ReasonForRefusal(status), why));
  refusal.set_code(status);
  if (status == 429 || status == 503) refusal.mutable_details()->set_retry_after_seconds(1);
  state_->request_metrics().RecordRefusal(request, status);
  apiserver::LogRequest(state_->view().options->logger, request, {.status = status, .cause = why});
  return apiserver::FailureReply(request, *state_->table(), {}, std::move(refusal));
}

}  // namespace keelson
