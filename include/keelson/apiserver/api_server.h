// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/apiserver/admission.h"
#include "keelson/apiserver/audit.h"
#include "keelson/apiserver/auth.h"
#include "keelson/base/clock.h"
#include "keelson/base/context.h"
#include "keelson/base/logger.h"
#include "keelson/http/message.h"
#include "keelson/rest/route.h"
#include "keelson/runtime/scheme.h"

namespace keelson {

class MetricRegistry;
struct Registration;

// One line of a health endpoint.
struct HealthCheck {
  // One path segment: /readyz/NAME runs this check alone.
  std::string name;
  // Called on many threads at once. An error's message is logged, and not sent.
  std::function<absl::Status(const Context&)> check;
};

// All are positive, and the durations run on real time.
struct ApiServerLimits {
  // 413 beyond it. A listener has a limit of its own, so raise both.
  std::size_t max_body_bytes = 3 << 20;
  // The deadline of a request's Context. A `timeout` parameter can only shorten it.
  absl::Duration request_timeout = absl::Minutes(1);
  // A watch with no `timeoutSeconds` lasts from this long to twice as long.
  absl::Duration watch_timeout = absl::Minutes(30);
  // How often a watch that allows bookmarks gets one.
  absl::Duration bookmark_interval = absl::Minutes(1);
};

struct ApiServerOptions {
  // Defaults what comes in, and converts for the routes that are views.
  Scheme scheme;
  // Gives the ages in tables.
  std::shared_ptr<Clock> clock = SystemClock();
  // One record per request: a success at kDebug, a 4xx at kInfo and a 5xx at kError.
  Logger logger;
  // What /metrics shows, and where requests are counted. Null is a new one.
  std::shared_ptr<MetricRegistry> metrics;

  // Asked in order, unless the request has an http::Request::caller. A request in which none finds
  // credentials is anonymous.
  std::vector<std::shared_ptr<Authenticator>> authenticators;
  // Null means DefaultAuthorizer(). Any other takes its place; ChainAuthorizers keeps both.
  std::shared_ptr<Authorizer> authorizer;
  // Each phase runs them in order, up to the first error.
  std::vector<std::shared_ptr<Admission>> admission;

  // /livez runs the first; /readyz and /healthz run both.
  std::vector<HealthCheck> liveness_checks;
  std::vector<HealthCheck> readiness_checks;

  ApiServerLimits limits;
  // Tells apart the namespaces that have had one name. It is asked before a write in a namespace is
  // authorized, for rest::Call::namespace_identity, so that what was allowed in one cannot land in
  // the next. May be empty.
  std::function<absl::StatusOr<std::int64_t>(const Context&, const std::string& name)>
      identify_namespace;
  // Routes are still to come, such as those of stored CRDs. Until CompleteRoutes, what they could
  // change gets 503 and never 404: discovery, OpenAPI, and unknown resources under /apis.
  bool routes_pending = false;

  AuditOptions audit;
  // Replies of 128 KiB and more, but for watches, are gzipped for a client that accepts it.
  bool compress_replies = true;
};

// The Kubernetes API over whichever routes it is given, with discovery, OpenAPI, /version, /metrics
// and the health endpoints. It does not listen: hand it to a transport. Only a proxy route opens
// sockets, and has a thread for its streams.
//
// Thread-safe. Routes may change while it serves; a request or a watch that has begun keeps the
// route it found. A hook or a service that throws fails only its own request, with 500.
class ApiServer final : public http::Handler {
 public:
  // InvalidArgument: a null hook, a limit that is not positive, or a health check whose name is
  // malformed or taken.
  static absl::StatusOr<std::shared_ptr<ApiServer>> Create(ApiServerOptions options);
  ~ApiServer() override;

  // Serves the verbs that each route's service has. Adds all of the routes or none. Discovery
  // lists groups in the order in which they first came, which clients take as their priority.
  //
  // InvalidArgument: a route has no service, names that cannot be in a URL, or another dialect than
  // the rest of its version.
  // AlreadyExists: a route's URL is taken.
  absl::Status AddRoutes(std::vector<rest::Route> routes);

  // Removes `resource` in every version, with its subresources, and adds `routes`, as one step.
  // After an error, which is as for AddRoutes, nothing has changed.
  absl::Status ReplaceRoutes(const GroupResource& resource, std::vector<rest::Route> routes);
  void RemoveRoutes(const GroupResource& resource);
  // See ApiServerOptions::routes_pending.
  void CompleteRoutes();

  // Each takes the place of any earlier one for its version; see keelson/apiserver/aggregation.h.
  // While there are any, discovery lists groups by priority and then by name.
  //
  // InvalidArgument: a name cannot be in a URL, or a handler is given for the core group.
  absl::Status Register(std::vector<Registration> registrations);
  void Unregister(const GroupVersion& name);

  // Lets go of every route, mount and hook, any of which may hold a client of this very server, and
  // answers 503 from then on. Requests that are under way finish.
  void Close();

  // Whether `resource` is served in any version.
  bool HasRoutes(const GroupResource& resource) const;

  // Gives `handler` the requests for `path` or, if that ends in a slash, for all below it. They
  // are authorized first, and arrive without their Authorization header. The longest match wins,
  // over the server's own paths too.
  //
  // InvalidArgument: `path` is not absolute, is the root, or lies in /api or /apis.
  // AlreadyExists: it is mounted already.
  absl::Status Mount(std::string path, std::shared_ptr<http::Handler> handler);

  // What /metrics shows; add series of your own to it. Never null.
  const std::shared_ptr<MetricRegistry>& metrics() const;

  http::Response Handle(const Context& ctx, http::Request request) override;
  // Answers with a Status, as for any other failure.
  http::Response Refuse(const http::Request& request, int status, std::string_view why) override;

 private:
  class State;
  explicit ApiServer(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace keelson
