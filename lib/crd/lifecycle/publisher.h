// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "crd/definition/definition.h"
#include "crd/serving/custom_resource.h"
#include "keelson/apiserver/api_server.h"
#include "keelson/registry/registry.h"

namespace keelson::crd {

// A stored definition, as the publisher last saw it.
struct KnownCrd {
  // Without the schemas.
  std::shared_ptr<const Crd> outline;
  // Its resource is one that the server has of its own, so its objects are not the definition's.
  bool shadowed = false;
};

// Keeps an API server's routes in step with the established definitions in storage. It has no
// thread: whoever needs the routes to be current calls CatchUp. Thread-safe.
class CrdPublisher {
 public:
  // `wake` says that there is something to catch up with, or to take. It must only signal.
  CrdPublisher(CrdSurroundings surroundings, Logger logger, std::function<void()> wake);

  // `registry` must live until Close.
  void Open(Registry& registry, const std::shared_ptr<ApiServer>& api);
  void Close();

  // Applies every change that the definitions' store has seen. Does nothing unless open.
  absl::Status CatchUp(const Context& ctx);

  // The groups in which a definition has changed since the last call.
  std::set<std::string> TakeChangedGroups();
  std::vector<KnownCrd> InGroup(const std::string& group);

 private:
  struct Entry {
    KnownCrd known;
    std::shared_ptr<Store> store;  // Null unless it has routes.
  };
  using Group = std::map<std::string, Entry>;  // By plural.

  absl::Status Reload(const Context& ctx, ApiServer& api);
  absl::Status Drain(const Context& ctx, ApiServer& api);
  std::shared_ptr<const Object> Read(const SharedObject& stored) const;
  void Put(const Crd& crd, ApiServer& api);
  void Remove(const GroupResource& resource, ApiServer& api);
  void Serve(const Crd& crd, Entry& entry, ApiServer& api);

  const CrdSurroundings surroundings_;
  const Logger logger_;
  const std::function<void()> wake_;

  std::mutex mutex_;
  Registry* registry_ = nullptr;
  std::weak_ptr<ApiServer> api_;  // Its routes own this.
  std::unique_ptr<rest::Watch> watch_;
  std::map<std::string, Group> groups_;
  std::set<std::string> changed_groups_;
};

}  // namespace keelson::crd
