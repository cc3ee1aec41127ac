// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/base/clock.h"
#include "keelson/base/context.h"
#include "keelson/base/logger.h"
#include "keelson/http/transport.h"
#include "keelson/runtime/kind.h"

namespace keelson {

class MetricRegistry;

struct RateLimit {
  double per_second = 50;
  int burst = 100;
};

// How one API version departs from Kubernetes' conventions: the client's side of a rest::Dialect.
// The defaults are the conventions. Hooks may be left empty, and are called on any thread.
struct ClientDialect {
  // "?namespace=n" in place of "/namespaces/n".
  bool namespace_in_query = false;
  // Otherwise the resource is put in lower case.
  bool keep_resource_case = false;
  std::string labels_parameter = "labelSelector";
  std::string fields_parameter = "fieldSelector";
  // Gives a field selector the version's own field names.
  std::function<absl::StatusOr<std::string>(std::string_view resource, std::string_view selector)>
      convert_fields;
  // For objects and lists with no ObjectMeta: the name, the namespace and the resourceVersion that
  // the JSON form holds.
  std::function<ObjectMeta(const Value& json)> read_metadata;
  // Edits the JSON form of the version's Status into that of the usual one.
  std::function<void(Value& json)> respell_status;
};

struct ClientOptions {
  // Its first word is the field manager of a write that names none.
  std::string user_agent = "keelson";
  // For a manifest's objects that name none. Client::FromEnvironment takes it from the context.
  std::string default_namespace = "default";

  // Bounds one request, retries included, unless its Context ends sooner. Each page of a list has
  // its own. Not for watches.
  absl::Duration timeout = absl::Seconds(60);
  // How often a request is sent again: after 429, Retry-After, ServerTimeout or TryAgainLater, or
  // when it could not be sent. A write that may have happened never is.
  int max_retries = 10;
  std::optional<RateLimit> rate_limit;
  // For a reply, for the pages of one List together, and for an event, whose watch then ends.
  // ResourceExhausted beyond it, or beyond the values and list items that docs/limits.md allows.
  std::size_t max_response_bytes = std::size_t{1} << 30;

  // Gets each Warning header, on the caller's thread. If empty, they are logged.
  std::function<void(std::string_view warning)> on_warning;
  // The time of whatever is built on this client: delays, leases and timestamps. Time-outs and the
  // pauses between a request's retries run on real time.
  std::shared_ptr<Clock> clock = SystemClock();
  // Also for whatever is built on this client. `Logger()` discards everything.
  Logger logger = Logger::ToStderr(LogLevel::kWarning);
  // Gets the series of this client's requests, and those of whatever is built on it, such as a
  // Manager. If null, the client makes a registry of its own.
  std::shared_ptr<MetricRegistry> metrics;

  // For the versions that have one.
  std::map<GroupVersion, ClientDialect> dialects;
};

// The way to one Kubernetes API server, real or keelson. Use it through Api<T>.
//
// A copyable, thread-safe handle; copies share connections, the rate limit and discovery.
class Client {
 public:
  // `transport` adds the credentials; see keelson/client/config.h, and Server::Connect.
  explicit Client(std::shared_ptr<http::Transport> transport, ClientOptions options = {});

  // Finds the cluster as kubectl does: KUBECONFIG, ~/.kube/config, then a pod's service account.
  // Does not contact it.
  static absl::StatusOr<Client> FromEnvironment(ClientOptions options = {});

  // Its `clock` and its `metrics` are never null.
  const ClientOptions& options() const;
  // A client with other options that shares this one's connections, rate limit and discovery, and
  // its registry unless `options` has one. It does no I/O.
  Client WithOptions(ClientOptions options) const;

 private:
  friend class Discovery;
  friend class RequestBuilder;
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace keelson
