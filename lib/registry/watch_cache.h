// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "keelson/registry/registry.h"
#include "registry/entry.h"
#include "registry/filter.h"
#include "registry/pump.h"
#include "registry/subscribers.h"

namespace keelson::registry {

// The current objects of one kind and their latest changes, following one StorageWatch.
//
// It has no thread: whoever needs it current takes the turn to read that watch. A reader does
// before it reads, a writer after it writes, and the pump for the changes that nobody came for.
// The lock is never held across storage or a hook; only subscribers' wake functions run under it.
class WatchCache final : public Pump::Client, public std::enable_shared_from_this<WatchCache> {
 public:
  // Lives as long as a write through this cache does, and applies that write when it ends. That
  // spares a hand-over to the pump.
  class Writing {
   public:
    Writing(WatchCache& cache, const Context& ctx);
    Writing(const Writing&) = delete;
    Writing& operator=(const Writing&) = delete;
    ~Writing();

   private:
    WatchCache& cache_;
    const Context& ctx_;
  };

  // How the kind's values are stored, as far as it has seen. One encrypted value decides.
  enum class Form { kUnknown, kPlain, kEncrypted };

  struct Slice {
    std::vector<EntryPtr> entries;
    Revision revision = 0;
    // The keys after the last entry; under a selective filter, only whether there are any.
    std::int64_t remaining = 0;
  };
  struct Changes {
    std::vector<TransitionPtr> transitions;
    bool more = false;
  };

  WatchCache(std::shared_ptr<const StoredKind> stored, const RegistryOptions& options,
             std::shared_ptr<Pump> pump);

  const StoredKind& stored() const { return *stored_; }
  Storage& storage() const { return *storage_; }

  bool loaded() const { return loaded_; }
  Form form() const { return form_; }
  // How many objects it holds.
  std::size_t size() const;

  // Reads the objects, unless that has been done.
  absl::Status Load(const Context& ctx);
  // Brings in every change acknowledged before the call. Concurrent calls share a round trip.
  // Returns the revision reached.
  absl::StatusOr<Revision> Refresh(const Context& ctx);
  // Brings in the changes that the storage has told of, and asks it for no others.
  absl::Status Drain(const Context& ctx);

  // Null when absent.
  EntryPtr Find(std::string_view key) const;
  // The entries in `range` that may match. Nothing if they are no longer as at its revision.
  std::optional<Slice> Scan(const Storage::RangeOptions& range, const Filter& filter) const;
  // The cache's own entry for a record if it has one, and otherwise a new one.
  EntryPtr EntryFor(RecordPtr record) const;
  // The entry that readers get for a record that was just written.
  EntryPtr Publish(RecordPtr record, Attributes attributes);

  void Subscribe(Subscriber& subscriber);
  void Unsubscribe(Subscriber& subscriber);
  // The changes that may concern the subscriber, which moves past them. Nothing if it is further
  // behind than the cache remembers; it must then read the storage, and Skip what it has read.
  std::optional<Changes> Next(Subscriber& subscriber, std::size_t limit) const;
  void Skip(Subscriber& subscriber, Revision through) const;
  Revision PositionOf(const Subscriber& subscriber) const;

  void Retire();
  bool retired() const { return retired_; }

 private:
  void Pumped(const Context& ctx) override;
  void OnStorageWake();
  void SchedulePump();
  // Leaves the work to whoever has the turn, if anyone does.
  void CatchUp(const Context& ctx);
  absl::Status TakeTurn(const Context& ctx, std::unique_lock<std::mutex>& lock, bool fresh);

  // These need the turn.
  absl::Status Follow(const Context& ctx, bool fresh);
  absl::Status Reload(const Context& ctx);
  void Apply(StorageWatch::Batch batch);
  // Ends the watches, and has every later read go to the storage, which refuses it.
  absl::Status Abandon(const absl::Status& cause);

  // These need the lock.
  EntryPtr Held(const Record& record) const;
  TransitionPtr ApplyOne(Change change);
  void TrimRecent();
  void NoteForm(const Entry* before, const Entry* after);

  const std::shared_ptr<const StoredKind> stored_;
  const std::shared_ptr<Storage> storage_;
  const std::shared_ptr<Pump> pump_;
  const HistoryLimits limits_;

  std::atomic<bool> loaded_ = false;
  std::atomic<bool> retired_ = false;
  std::atomic<bool> watched_ = false;
  std::atomic<bool> unread_ = false;  // The storage has woken us since the last turn began.
  std::atomic<int> writers_ = 0;
  std::atomic<Form> form_ = Form::kUnknown;

  mutable std::mutex mutex_;
  std::condition_variable_any turn_ended_;
  bool turn_taken_ = false;
  std::uint64_t turns_done_ = 0;
  std::uint64_t refreshes_begun_ = 0;
  std::uint64_t last_refresh_done_ = 0;

  absl::btree_map<std::string, EntryPtr> entries_;
  std::size_t encrypted_ = 0;  // Of those.
  Revision revision_ = 0;
  Revision unchanged_since_ = 0;
  std::map<Revision, EntryPtr> published_;  // Written, and not yet heard of from the storage.

  std::deque<TransitionPtr> recent_;  // All the changes after `forgotten_`.
  Revision forgotten_ = 0;
  std::size_t recent_bytes_ = 0;
  Subscribers subscribers_;
  Revision announced_ = 0;

  // Needs the turn. Last, so that its wake function stops before the rest goes.
  std::unique_ptr<StorageWatch> watch_;
};

}  // namespace keelson::registry
