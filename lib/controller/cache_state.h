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
#include "controller/cache_progress.h"
#include "keelson/base/logger.h"
#include "keelson/controller/cache.h"
#include "keelson/runtime/kind.h"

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

// The objects behind a cache, and those who hear of their changes. Any thread may read. Each
// part is written by one thread of the informer, and those take turns.
class CacheState : public std::enable_shared_from_this<CacheState> {
 public:
  enum class Order { kFirst, kLast };

  // One part for each of `namespaces`, which are as CacheProgress takes them.
  CacheState(const Kind& kind, const std::vector<std::string>& namespaces, Logger logger)
      : kind_(kind.gvk.kind),
        resource_(kind.group_resource()),
        logger_(std::move(logger)),
        progress_(resource_, namespaces),
        tallies_(namespaces.size()) {}

  // Whether this thread is in a handler of any cache.
  static bool InHandler();

  const std::string& kind() const { return kind_; }
  // What all parts have reached.
  std::uint64_t version() const;

  absl::StatusOr<std::shared_ptr<const Object>> Get(const ObjectKey& key) const;
  absl::StatusOr<SharedList<Object>> List(std::string_view namespace_name,
                                          const LabelSelector& labels) const;
  absl::Status CheckReadable(const ObjectKey& key) const;
  std::vector<UnreadableObject> Unreadable() const;
  std::size_t size() const;
  std::int64_t size(std::size_t part) const;
  absl::Status CheckSynced() const;
  // For the first list, and for at least `version`. The namespace is empty if it is not known.
  absl::Status WaitFor(const Context& ctx, std::string_view namespace_name,
                       std::uint64_t version) const;

  Subscription Subscribe(ChangeHandler handler, Order order);
  void Unsubscribe(const std::shared_ptr<Subscriber>& subscriber);

  // False unless this is the first call.
  bool Open();
  void Close();
  void SetError(std::size_t part, absl::Status error);

  // These three return once the handlers have heard.
  void Put(std::size_t part, std::shared_ptr<const Object> object);
  void Remove(std::size_t part, std::shared_ptr<const Object> last);
  // Stands for either of those. Returns false if it is no news.
  bool Note(std::size_t part, const UnreadableObject& object);
  // The second removes what has not been Put or noted in the part since the first.
  void BeginList(std::size_t part);
  void EndList(std::size_t part);
  void Reach(std::size_t part, std::string_view resource_version);

 private:
  struct Entry {
    std::shared_ptr<const Object> object;
    std::uint64_t list = 0;
  };
  struct UnreadableEntry {
    UnreadableObject object;
    std::uint64_t list = 0;
  };
  struct Tally {
    std::uint64_t lists = 0;
    std::int64_t objects = 0;
  };
  using Subscribers = std::vector<std::shared_ptr<Subscriber>>;

  // Waits until every handler has heard of the last change, in whichever part that was.
  std::unique_lock<std::mutex> LockForChange();
  void AwaitTurn(std::unique_lock<std::mutex>& lock, const Subscriber& subscriber);
  // Null if there is none.
  std::shared_ptr<const Object> Extract(std::size_t part, const ObjectKey& key);
  void Publish(std::unique_lock<std::mutex>& lock, std::span<const CacheChange<Object>> changes);
  void Deliver(std::unique_lock<std::mutex>& lock, Subscriber& subscriber,
               std::span<const CacheChange<Object>> changes);

  const std::string kind_;
  const GroupResource resource_;
  const Logger logger_;

  mutable std::mutex mutex_;
  mutable std::condition_variable_any progressed_;
  std::condition_variable_any turn_ended_;
  std::condition_variable_any published_;
  absl::btree_map<ObjectKey, Entry> entries_;
  absl::btree_map<ObjectKey, UnreadableEntry> unreadable_;
  Subscribers subscribers_;
  CacheProgress progress_;
  std::vector<Tally> tallies_;  // By part.
  bool publishing_ = false;
  bool opened_ = false;
  bool closed_ = false;
};

}  // namespace keelson::controller
