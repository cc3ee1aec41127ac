// SPDX-License-Identifier: Apache-2.0
//
// How a library adds to a Server while that is being made. The built-in resources, CRDs and RBAC
// all come in this way.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/apiserver/api_server.h"
#include "keelson/base/context.h"
#include "keelson/registry/registry.h"
#include "keelson/rest/local_backends.h"
#include "keelson/rest/route.h"
#include "keelson/server/resource.h"

namespace keelson {

// Work that a server does by itself. It must return soon after `ctx` ends. After an error, or an
// exception, it is logged and run again, with backoff.
struct ServerTask {
  std::string name;
  std::function<absl::Status(const Context& ctx, const std::shared_ptr<ApiServer>& api)> run;
  // For a startup task that only adds objects: if the storage is full, it goes on in the background
  // instead, so that the server gets ready for the deletions that make room.
  bool can_wait_for_room = false;
};

// A server in the making.
struct Assembly {
  // Outlives every task.
  Registry& registry;
  // Add authenticators, admission and health checks here. Leave the Scheme as it is, and the
  // metric registry, which is set and takes series of your own.
  ApiServerOptions api;
  std::vector<rest::Route> routes;
  // By path, as for ApiServer::Mount.
  std::map<std::string, std::shared_ptr<http::Handler>> mounts;
  // Run one after the other. The server is not ready until all have succeeded.
  std::vector<ServerTask> startup;
  // Each runs on a thread of its own, from when the server is ready until it succeeds or the
  // server stops.
  std::vector<ServerTask> background;
  // Run in order after the last extension, for what must see all of the stores or admission.
  std::vector<std::function<absl::Status(Assembly&)>> finishing;
  // Each is shown `api` once every extension has run, with all of its authenticators and its
  // authorizer. What the routes keep of those, they should keep by weak_ptr.
  std::vector<std::function<void(const ApiServerOptions& api)>> on_assembled;
  // Each is shown the PEM authority of a port that has just opened. It must not block.
  std::vector<std::function<void(const std::string& authority)>> on_listening;
  // Those of ServerOptions::resources, and those that Add has made.
  std::vector<std::shared_ptr<Store>> stores;

  // The APIs of the nodes that this server runs itself, while it does.
  std::shared_ptr<rest::LocalBackends> local_nodes = std::make_shared<rest::LocalBackends>();

  // Makes the store and serves it. Errors are as for MakeStoredResource.
  absl::Status Add(ResourceDefinition definition);
  // For a kind that the server's Scheme may lack. If it does, requests get the defaults in
  // `scheme`.
  absl::Status Add(ResourceDefinition definition, const Scheme& scheme);

  // Among `stores`, so a later extension's are found only from `finishing`.
  //
  // FailedPrecondition: there is none.
  absl::StatusOr<std::shared_ptr<Store>> FindStore(const GroupKind& kind) const;
  template <MessageType T>
  absl::StatusOr<std::shared_ptr<Store>> FindStore() const {
    return FindStore(KindOf<T>().gvk.group_kind());
  }
};

// Must do no I/O: the storage may not be reachable yet. That is what startup tasks are for.
using Extension = std::function<absl::Status(Assembly&)>;

// A definition made real.
struct StoredResource {
  std::shared_ptr<Store> store;
  // The resource's own route, then that of `status` if it has one; then those of its versions.
  std::vector<rest::Route> routes;
};

// InvalidArgument: as for Registry::MakeStore, `status` is asked of a message that has none, a
// rule does not compile, a cluster would refuse what the message declares, or a version is not in
// the registry's Scheme.
absl::StatusOr<StoredResource> MakeStoredResource(Registry& registry,
                                                  ResourceDefinition definition);

// Serves the objects of `store` in a version that has write rules, a `status` and a table of its
// own, as one of a CRD has. Its selectable fields are among the store's. The rest of its strategy,
// its `defaults` and its `versions` do not count. See Store::InVersion.
//
// InvalidArgument: `status` is asked of a message that has none.
absl::StatusOr<StoredResource> MakeStoredVersion(const Store& store, ResourceDefinition version,
                                                 const rest::Converter& converter);

}  // namespace keelson
