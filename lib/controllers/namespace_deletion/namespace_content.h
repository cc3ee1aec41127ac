// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "keelson/client/discovery.h"
#include "keelson/runtime/object.h"

namespace keelson::controllers {

// What a sweep of a namespace left behind, for grace periods and finalizers to let go.
class Leftovers {
 public:
  using Finalizers = std::vector<std::string>;

  void Add(const std::string& uid, std::string resource, Finalizers finalizers);
  // These two pass over an object that is not among them.
  void SetFinalizers(const std::string& uid, Finalizers finalizers);
  void Remove(const std::string& uid);

  bool empty() const { return objects_.empty(); }
  const std::map<std::string, int>& by_resource() const { return by_resource_; }
  const std::map<std::string, int>& by_finalizer() const { return by_finalizer_; }

  // Why there may be more than these.
  absl::Status discovery;
  absl::Status deletion;

 private:
  struct Held {
    std::string resource;
    Finalizers finalizers;
  };

  void Count(const Held& object, int step);

  std::map<std::string, Held> objects_;  // By uid.
  std::map<std::string, int> by_resource_;
  std::map<std::string, int> by_finalizer_;
};

// Deletes what is in a terminating namespace, and nothing of a later one with its name. It reads
// metadata only. Pods go first, and the rest only once there is no pod, so that none outlives the
// network policies and secrets that it runs under.
Leftovers SweepNamespace(const Context& ctx, const Client& client, const Discovery& discovery,
                         const ObjectMeta& doomed);

}  // namespace keelson::controllers
