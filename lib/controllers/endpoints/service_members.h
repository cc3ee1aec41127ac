// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/controller/cache.h"

namespace keelson::controllers {

// Knows the pods that each Service selects. Only a new selector costs a scan of its namespace: a
// pod's change looks at the Services that are filed under one of its labels. Thread-safe.
class ServiceMembers {
 public:
  struct Selection {
    std::shared_ptr<const core::v1::Service> service;
    SharedList<core::v1::Pod> pods;  // By name.
    // When the earliest change since the last Take happened; InfiniteFuture if that is not known.
    absl::Time changed;
  };
  using Notify = std::function<void(const ObjectKey& service)>;

  // The caches have synced. `notify` hears of each Service whose endpoints may have changed, under
  // this object's lock.
  ServiceMembers(const Cache<core::v1::Service>& services, const Cache<core::v1::Pod>& pods,
                 const Cache<core::v1::Node>& nodes, Notify notify);

  // Nothing for a Service that is gone, or selects no pods by its nature.
  std::optional<Selection> Take(const ObjectKey& key);

 private:
  struct Entry {
    std::shared_ptr<const core::v1::Service> service;
    LabelSelector selector;
    std::string filed_under;
    std::map<std::string, std::shared_ptr<const core::v1::Pod>> pods;
    absl::Time changed = absl::InfiniteFuture();
  };

  void OnService(const CacheChange<core::v1::Service>& change);
  void OnPod(const CacheChange<core::v1::Pod>& change);
  void OnNode(const CacheChange<core::v1::Node>& change);
  void File(Entry& entry);
  void Unfile(Entry& entry);
  std::vector<Entry*> Selecting(const core::v1::Pod* pod) const;

  const Cache<core::v1::Pod> pods_;
  const Notify notify_;
  std::mutex mutex_;
  std::map<ObjectKey, Entry> entries_;
  // Each entry under one "namespace/key=value" of its selector.
  absl::flat_hash_map<std::string, absl::flat_hash_set<Entry*>> by_label_;
  std::vector<Subscription> subscriptions_;  // Last: their handlers use the rest.
};

}  // namespace keelson::controllers
