// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "apiserver/routing/request_info.h"
#include "keelson/patch/patch.h"
#include "keelson/rest/connector.h"
#include "keelson/rest/locator.h"
#include "keelson/rest/route.h"
#include "keelson/runtime/scheme.h"

namespace keelson::apiserver {

class Forwarder;
class RouteMetrics;

// A route with all that can be worked out ahead of a request. Immutable once shared.
struct Endpoint {
  // `source` has a service.
  Endpoint(rest::Route source, const Scheme& server_scheme);
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;

  bool Serves(Verb verb) const;
  bool Takes(PatchType type) const;
  // The names of the verbs that it serves, in the order of discovery.
  std::vector<std::string_view> VerbNames() const;
  // Whether it is a connector whose requests upgrade.
  bool upgrades() const { return connector != nullptr && !connector->options_kind().empty(); }

  // "pods", or "pods/status".
  std::string Name() const;
  // Makes the conversions that may block, of all that a service answered with. These two need it.
  absl::Status Prepare(const Context& ctx, std::span<const SharedObject> objects,
                       rest::Converter::Overlap overlap = rest::Converter::Overlap::kRepeat) const;
  // What a service answered with, as its own kind.
  SharedObject ToOwn(SharedObject object) const;
  // The same as the route's wire kind. A Status is spelled as its version has it, and any other
  // reply that is not of the service's own kind stays as it is.
  SharedObject ToWire(SharedObject object) const;

  rest::Route route;
  Scheme scheme;
  rest::Converter converter;
  GroupResource admission_resource;
  // The version in which a write's field manager is recorded. Never null.
  const Kind* recorded_kind = nullptr;
  bool is_view = false;
  // Whether today's clients can speak its version. Aggregated discovery, OpenAPI and admission know
  // only those.
  bool advertised = true;
  bool has_protobuf = false;
  bool takes_strategic_patch = false;
  bool takes_apply = true;
  std::shared_ptr<RouteMetrics> metrics;
  // Made of the route's `unserved_versions`.
  std::vector<std::shared_ptr<const Endpoint>> unserved;

  // Each is the route's service, or null.
  rest::Getter* getter = nullptr;
  rest::Lister* lister = nullptr;
  rest::Watcher* watcher = nullptr;
  rest::Creator* creator = nullptr;
  rest::Updater* updater = nullptr;
  rest::Deleter* deleter = nullptr;
  rest::CollectionDeleter* collection_deleter = nullptr;
  // A subresource with one of these two has a forwarder, and none of the above. Only `proxy` has
  // the first.
  rest::Locator* locator = nullptr;
  rest::Connector* connector = nullptr;
  std::shared_ptr<Forwarder> forwarder;
};

// Adds `proxy` to each resource whose own service is a Locator, unless that is among the routes.
void AddImpliedProxyRoutes(std::vector<rest::Route>& routes);

// InvalidArgument: the route cannot be served.
absl::StatusOr<std::shared_ptr<const Endpoint>> MakeEndpoint(rest::Route route,
                                                             const Scheme& server_scheme,
                                                             std::shared_ptr<RouteMetrics> metrics);

}  // namespace keelson::apiserver
