// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/base/context.h"

namespace keelson {

// Counts the changes to a whole store. Always positive.
using Revision = std::int64_t;

// One version of one key.
struct Record {
  std::string key;
  std::string value;
  Revision created = 0;
  Revision modified = 0;
  std::optional<absl::Time> expires;
  // These two are a Registry's to set, where it encrypts. A write would keep the value under
  // another key; and why `value` could not be decrypted.
  bool stale = false;
  absl::Status fault;
};
using RecordPtr = std::shared_ptr<const Record>;

struct Change {
  Revision revision = 0;
  RecordPtr before;  // Null for a creation.
  RecordPtr after;   // Null for a deletion or an expiry.
};

// A position in the history of the keys under one prefix. It buffers nothing of its own, so a
// reader that lags costs no memory. For one thread at a time; must not outlive its store.
class StorageWatch {
 public:
  struct ReadOptions {
    // A revision is never split, so a batch can be longer than this.
    std::size_t limit = 1024;
    // Also include every change acknowledged before the call by another process that shares the
    // store, so that `through` reaches the current revision. That can take a round trip.
    bool fresh = false;
  };
  struct Batch {
    std::vector<Change> changes;
    // Every change up to this revision has now been returned.
    Revision through = 0;
    // The limit cut the batch short.
    bool more = false;
  };

  // Once it returns, the wake function is not running and is not called again.
  virtual ~StorageWatch() = default;

  // Returns the next changes, perhaps none, and moves past them. Does not wait for new ones.
  //
  // Expired: some of them were compacted away. A watch that had nothing to read never expires.
  // DataLoss: the store has another history now, as after a restore. What was read before is void.
  virtual absl::StatusOr<Batch> Read(const Context& ctx, const ReadOptions& options) = 0;
};

// Revisioned bytes under string keys. It knows nothing of objects. Thread-safe.
//
// Every store gives these guarantees, which keelson/testing/storage_contract.h checks:
//   Atomic: a write and its comparison happen at one instant between its call and its return, or
//     not at all. A Range shows one revision, and a Get or a Range sees every acknowledged write.
//   Ordered: a later write has a higher revision, though numbers may be skipped, and a watch
//     returns changes in that order.
//   No gap: a watch returns every change under its prefix, or fails with Expired.
//   No duplicate: a watch returns a change once.
//   Resumable: a watch after the revision of a change, a batch or a page goes on exactly there.
//   Durable: a store that outlives its process keeps every acknowledged write and its TTL, and its
//     revision never goes back.
//
// Errors answer to the predicates of keelson/meta/errors.h. Any call can also fail with:
//   Unavailable: the store cannot be reached or written, and nothing was changed.
//   Unknown: a write may or may not have happened. Read to find out.
//   Cancelled, DeadlineExceeded: `ctx` ended before anything was changed.
class Storage {
 public:
  struct RangeOptions {
    std::string prefix;
    std::string start;      // The first key to consider, for the pages after the first.
    std::size_t limit = 0;  // 0 is none.
    Revision revision = 0;  // 0 is the current one.
  };
  struct Page {
    std::vector<RecordPtr> records;  // In byte order of their keys.
    Revision revision = 0;           // The snapshot that was read.
    std::int64_t remaining = 0;      // Keys that the limit left out.
  };
  // Another key, and its `modified` revision as last read.
  struct Guard {
    std::string key;
    Revision expected = 0;
  };
  struct PutOptions {
    // The key's `modified` revision as last read; 0 when it must not exist.
    Revision expected = 0;
    // The key is deleted this long after the write, or soon after that.
    std::optional<absl::Duration> ttl;
    // Compared at the same instant as the key itself. They keep an object from being created in a
    // namespace whose deletion has begun.
    std::vector<Guard> guards;
  };

  virtual ~Storage() = default;

  // NotFound: no such key.
  virtual absl::StatusOr<RecordPtr> Get(const Context& ctx, std::string_view key) = 0;

  // Expired: the revision was compacted away.
  // OutOfRange: the store has not reached that revision.
  virtual absl::StatusOr<Page> Range(const Context& ctx, const RangeOptions& options) = 0;

  // Compare-and-swap. Returns the new record.
  //
  // AlreadyExists: `expected` is 0 and the key is there.
  // NotFound: `expected` is not 0 and the key is gone.
  // Conflict: the key has another revision.
  // FailedPrecondition: the key is as expected, but a guard's is gone or has another revision.
  virtual absl::StatusOr<RecordPtr> Put(const Context& ctx, std::string_view key, std::string value,
                                        const PutOptions& options) = 0;

  // Returns the revision of the deletion. NotFound, Conflict: as for Put.
  virtual absl::StatusOr<Revision> Delete(const Context& ctx, std::string_view key,
                                          Revision expected) = 0;

  // Watches for the changes after revision `after`, which may lie in the future. Does no I/O.
  //
  // `wake` is called when there may be something new to read since the watch was made: on any
  // thread, perhaps under the store's lock, so it must only signal. It may be empty.
  virtual std::unique_ptr<StorageWatch> Watch(std::string prefix, Revision after,
                                              std::function<void()> wake) = 0;

  // The revision of the last acknowledged change.
  virtual absl::StatusOr<Revision> CurrentRevision(const Context& ctx) = 0;

  // Forgets history before `revision`: a Range at it and a Watch after it still work. Every store
  // also does this by itself, to stay bounded.
  //
  // OutOfRange: the store has not reached that revision.
  virtual absl::Status Compact(const Context& ctx, Revision revision) = 0;

  // Why the store cannot do its work, if it cannot. A server's /readyz asks this.
  virtual absl::Status CheckHealth(const Context& ctx) { return CurrentRevision(ctx).status(); }

  // Leaves the store's own files as they should be at rest: whole, fit to be copied, and without
  // what was deleted. Writes wait meanwhile, and the store stays open. A server does this when it
  // stops. It tries at least once, and then until `ctx` ends.
  //
  // Unavailable: it could not. No write is lost, and the message says which files belong together.
  virtual absl::Status Checkpoint(const Context& /*ctx*/) { return absl::OkStatus(); }

  // Whether it is reached through this object alone, so that no other process, and no other object
  // in this one, writes what it holds. Servers on such a store need hold no election.
  virtual bool IsExclusive() const { return false; }
};

// Marks the failure of a write as a lack of room, which deletions can cure.
absl::Status MarkStorageFull(absl::Status failure);
bool IsStorageFull(const absl::Status& status);

}  // namespace keelson
