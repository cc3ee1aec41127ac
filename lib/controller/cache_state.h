// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "absl/container/btree_map.h"
#include "keelson/base/logger.h"
#include "keelson/controller/cache.h"

namespace keelson::controller {

using ChangeHandler = std::function<void(const CacheChange<Object>&)>;

// Guarded by its cache's mutex.
struct Subscriber {
  // Null once cancelled.
  std::shared_ptr<const ChangeHandler> handler;
  // The thread whose turn it is to call the handler, which is what keeps the calls in order with
  // no lock held.
  std::thread::id caller;
};

// The objects behind a cache, and those who hear of their changes. Any thread may read; only the
// informer's writes.
class CacheState : public std::enable_shared_from_this<CacheState> {
 public:
  enum class Order { kFirst, kLast };

  CacheState(GroupResource resource, Logger logger)
      : resource_(std::move(resource)), logger_(std::move(logger)) {}

  absl::StatusOr<std::shared_ptr<const Object>> Get(const ObjectKey& key) const;
  absl::StatusOr<SharedList<Object>> List(std::string_view namespace_name,
                                          const LabelSelector& labels) const;
  absl::Status CheckReadable(const ObjectKey& key) const;
  std::vector<UnreadableObject> Unreadable() const;
  std::size_t size() const;
  absl::Status CheckSynced() const;
  // For the first list, and for at least `version`.
  absl::Status WaitFor(const Context& ctx, std::uint64_t version) const;

  Subscription Subscribe(ChangeHandler handler, Order order);
  void Unsubscribe(const std::shared_ptr<Subscriber>& subscriber);

  // False unless this is the first call.
  bool Open();
  void Close();
  void SetError(absl::Status error);

  // These three return once the handlers have heard.
  void Put(std::shared_ptr<const Object> object);
  void Remove(std::shared_ptr<const Object> last);
  // Stands for either of those. Returns false if it is no news.
  bool Note(const UnreadableObject& object);
  // The second removes what has not been Put or noted since the first.
  void BeginList();
  void EndList();
  void Reach(std::string_view resource_version);

 private:
  struct Entry {
    std::shared_ptr<const Object> object;
    std::uint64_t list = 0;
  };
  struct UnreadableEntry {
    UnreadableObject object;
    std::uint64_t list = 0;
  };
  using Subscribers = std::vector<std::shared_ptr<Subscriber>>;

  absl::Status NotSynced() const;
  absl::Status WithLastError(absl::StatusCode code, std::string_view message) const;
  void Publish(std::unique_lock<std::mutex>& lock, std::span<const CacheChange<Object>> changes);
  void Deliver(std::unique_lock<std::mutex>& lock, Subscriber& subscriber,
               std::span<const CacheChange<Object>> changes);

  const GroupResource resource_;
  const Logger logger_;

  mutable std::mutex mutex_;
  mutable std::condition_variable_any progressed_;
  std::condition_variable turn_ended_;
  absl::btree_map<ObjectKey, Entry> entries_;
  absl::btree_map<ObjectKey, UnreadableEntry> unreadable_;
  Subscribers subscribers_;
  std::uint64_t list_ = 0;
  std::uint64_t version_ = 0;
  bool opened_ = false;
  bool synced_ = false;
  bool closed_ = false;
  absl::Status last_error_;
};

}  // namespace keelson::controller
