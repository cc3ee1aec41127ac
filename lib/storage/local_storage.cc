// SPDX-License-Identifier: Apache-2.0
#include "keelson/storage/local_storage.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <span>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_set.h"
#include "base/strings.h"
#include "base/wakeup.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/thread.h"
#include "keelson/meta/errors.h"
#include "keelson/storage/change_log.h"
#include "keelson/storage/keys.h"

namespace keelson {
namespace {

constexpr std::size_t kExpiriesPerCommit = 256;
constexpr absl::Duration kExpiryRetryDelay = absl::Seconds(1);

// A request to change one key. It lives on the stack of the thread that waits for its result.
struct PendingWrite {
  const Context* ctx = nullptr;
  std::string_view key;
  Revision expected = 0;
  std::shared_ptr<Record> record;  // Null for a deletion.
  std::span<const Storage::Guard> guards;
  bool alone = false;  // It shares no commit, since one that it shared found no room.
  std::condition_variable* waiter = nullptr;
  bool done = false;
  absl::StatusOr<Revision> result = Revision{0};

  // Under the store's lock, which keeps the waiter from leaving meanwhile.
  void Finish(absl::StatusOr<Revision> outcome) {
    result = std::move(outcome);
    done = true;
    if (waiter != nullptr) waiter->notify_one();
  }
};

class LocalStorage final : public Storage {
 public:
  explicit LocalStorage(LocalStorageOptions options)
      : clock_(std::move(options.clock)),
        journal_(std::move(options.journal)),
        revision_(options.contents.revision),
        log_(revision_, options.history) {
    const std::lock_guard lock(mutex_);
    for (const RecordPtr& record : options.contents.records) Insert(record);
  }

  bool IsExclusive() const override { return true; }

  absl::StatusOr<RecordPtr> Get(const Context& ctx, std::string_view key) override {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    const std::lock_guard lock(mutex_);
    if (RecordPtr record = Find(key)) return record;
    return MissingKeyError(key);
  }

  absl::StatusOr<Page> Range(const Context& ctx, const RangeOptions& options) override {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    const std::lock_guard lock(mutex_);
    ChangeLog::PastRecords past;
    if (options.revision != 0) {
      KEELSON_ASSIGN_OR_RETURN(past, log_.Undo(options));
    }
    Page page{.revision = options.revision == 0 ? revision_ : options.revision};
    const auto add = [&](const RecordPtr& record) {
      if (record == nullptr) return;
      if (options.limit == 0 || page.records.size() < options.limit) {
        page.records.push_back(record);
      } else {
        ++page.remaining;
      }
    };
    // Merges the two ordered maps; the past wins where both have a key.
    auto [next, end] = KeyRange(records_, options.prefix, options.start);
    for (const auto& [key, record] : past) {
      for (; next != end && next->first < key; ++next) add(next->second);
      if (next != end && next->first == key) ++next;
      add(record);
    }
    for (; next != end; ++next) add(next->second);
    return page;
  }

  absl::StatusOr<RecordPtr> Put(const Context& ctx, std::string_view key, std::string value,
                                const PutOptions& options) override {
    // An encoder's spare capacity would be held for as long as the record is.
    value.shrink_to_fit();
    auto record =
        std::make_shared<Record>(Record{.key = std::string(key), .value = std::move(value)});
    if (options.ttl) record->expires = clock_->Now() + *options.ttl;
    KEELSON_RETURN_IF_ERROR(
        WriteOne({&ctx, key, options.expected, record, options.guards}).status());
    return record;
  }

  absl::StatusOr<Revision> Delete(const Context& ctx, std::string_view key,
                                  Revision expected) override {
    return WriteOne({.ctx = &ctx, .key = key, .expected = expected});
  }

  std::unique_ptr<StorageWatch> Watch(std::string prefix, Revision after,
                                      std::function<void()> wake) override {
    return log_.Watch(std::move(prefix), after, std::move(wake));
  }

  absl::StatusOr<Revision> CurrentRevision(const Context& ctx) override {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    const std::lock_guard lock(mutex_);
    return revision_;
  }

  absl::Status Compact(const Context& ctx, Revision revision) override {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    return log_.Compact(revision);
  }

  absl::Status CheckHealth(const Context& ctx) override {
    return journal_ ? journal_->CheckHealth() : ctx.status();
  }

  absl::Status Checkpoint(const Context& ctx) override {
    return journal_ ? journal_->Checkpoint(ctx) : absl::OkStatus();
  }

 private:
  absl::StatusOr<Revision> WriteOne(PendingWrite write) {
    Submit({&write, 1});
    return std::move(write.result);
  }

  // Returns once each has its result. Whichever writer finds the journal idle commits for all
  // that are queued, so a lone writer waits for no other thread.
  void Submit(std::span<PendingWrite> writes) {
    std::unique_lock lock(mutex_);
    if (journal_ == nullptr) {
      for (PendingWrite& write : writes) ApplyAtOnce(write);
      return;
    }
    std::condition_variable waiter;
    for (PendingWrite& write : writes) {
      write.waiter = &waiter;
      queue_.push_back(&write);
    }
    for (const PendingWrite& write : writes) {
      while (!write.done) {
        if (committing_) {
          waiter.wait(lock);
        } else {
          CommitQueue(lock);
        }
      }
    }
  }

  // Deletes some of the keys that are due, and returns when to look again.
  absl::Time ExpireSome() {
    const absl::Time now = clock_->Now();
    std::vector<RecordPtr> due;
    {
      const std::lock_guard lock(mutex_);
      for (const auto& [time, key] : expiries_) {
        if (time > now || due.size() == kExpiriesPerCommit) break;
        due.push_back(Find(key));
      }
      if (due.empty()) return expiries_.empty() ? absl::InfiniteFuture() : expiries_.begin()->first;
    }
    const Context ctx;
    std::vector<PendingWrite> writes;
    writes.reserve(due.size());
    for (const RecordPtr& record : due) {
      writes.push_back({.ctx = &ctx, .key = record->key, .expected = record->modified});
    }
    Submit(writes);
    const bool journal_failed = std::ranges::any_of(writes, [](const PendingWrite& write) {
      return absl::IsUnavailable(write.result.status()) || absl::IsUnknown(write.result.status());
    });
    return journal_failed ? now + kExpiryRetryDelay : now;
  }

  // All the functions from here on need the lock.

  void ApplyAtOnce(PendingWrite& write) {
    const absl::StatusOr<Change> change = Prepare(write, revision_ + 1);
    if (!change.ok()) return write.Finish(change.status());
    Apply({&*change, 1});
    write.Finish(revision_);
  }

  // Lets go of the lock while the journal works, so that reads go on and the next batch gathers.
  void CommitQueue(std::unique_lock<std::mutex>& lock) {
    std::vector<Change> changes;
    const std::vector<PendingWrite*> batch = TakeBatch(changes);
    if (!batch.empty()) {
      committing_ = true;
      lock.unlock();
      const absl::Status status = journal_->Commit(changes);
      lock.lock();
      committing_ = false;
      if (status.ok()) Apply(changes);
      if (batch.size() > 1 && IsStorageFull(status)) {
        // A deletion must not fail for the company that it kept.
        for (PendingWrite* write : batch) write->alone = true;
        queue_.insert(queue_.begin(), batch.begin(), batch.end());
      } else {
        for (std::size_t i = 0; i < batch.size(); ++i) {
          batch[i]->Finish(status.ok() ? absl::StatusOr<Revision>(changes[i].revision) : status);
        }
      }
    }
    if (!queue_.empty()) queue_.front()->waiter->notify_one();
  }

  // Refuses the queued writes that cannot be made, and returns the others with their changes. A
  // write that depends on a key of the batch stays queued, so that none is judged by a change that
  // may yet fail.
  std::vector<PendingWrite*> TakeBatch(std::vector<Change>& changes) {
    std::vector<PendingWrite*> batch;
    absl::flat_hash_set<absl::string_view> keys;
    for (PendingWrite* write : std::exchange(queue_, {})) {
      const auto in_batch = [&](const Guard& guard) { return keys.contains(guard.key); };
      if (keys.contains(ToAbsl(write->key)) || std::ranges::any_of(write->guards, in_batch) ||
          (!batch.empty() && (write->alone || batch.front()->alone))) {
        queue_.push_back(write);
      } else if (auto change = Prepare(*write, revision_ + 1 + std::ssize(batch)); change.ok()) {
        keys.insert(ToAbsl(write->key));
        changes.push_back(*std::move(change));
        batch.push_back(write);
      } else {
        write->Finish(change.status());
      }
    }
    return batch;
  }

  absl::StatusOr<Change> Prepare(const PendingWrite& write, Revision revision) const {
    KEELSON_RETURN_IF_ERROR(write.ctx->status());
    RecordPtr before = Find(write.key);
    if (before == nullptr && write.record == nullptr) return MissingKeyError(write.key);
    const Revision actual = before ? before->modified : 0;
    if (actual != write.expected) return MismatchError(write.key, actual, write.expected);
    for (const Guard& guard : write.guards) {
      const RecordPtr guarded = Find(guard.key);
      if (guarded == nullptr || guarded->modified != guard.expected) return GuardError(write.key);
    }
    if (write.record) {
      write.record->modified = revision;
      write.record->created = before ? before->created : revision;
    }
    return Change{revision, std::move(before), write.record};
  }

  RecordPtr Find(std::string_view key) const {
    const auto found = records_.find(ToAbsl(key));
    return found == records_.end() ? nullptr : found->second;
  }

  void Apply(std::span<const Change> changes) {
    for (const Change& change : changes) {
      if (change.before && change.before->expires) {
        expiries_.erase({*change.before->expires, change.before->key});
      }
      if (change.after) {
        Insert(change.after);
      } else {
        records_.erase(KeyOf(change));
      }
    }
    revision_ = changes.back().revision;
    log_.Append(changes);
  }

  void Insert(const RecordPtr& record) {
    records_.insert_or_assign(record->key, record);
    if (record->expires) ScheduleExpiry(*record->expires, record->key);
  }

  void ScheduleExpiry(absl::Time time, const std::string& key) {
    if (!expirer_.started()) {
      expirer_ = Thread([this](const Context& ctx) {
        while (earlier_expiry_.Wait(ctx, *clock_, ExpireSome())) continue;
      });
    }
    const auto added = expiries_.emplace(time, key).first;
    if (added == expiries_.begin()) earlier_expiry_.Notify();
  }

  const std::shared_ptr<Clock> clock_;
  const std::unique_ptr<Journal> journal_;

  std::mutex mutex_;  // Taken before the log's.
  // These four hold only what the journal has committed.
  Revision revision_;
  absl::btree_map<std::string, RecordPtr> records_;
  absl::btree_set<std::pair<absl::Time, std::string>> expiries_;
  ChangeLog log_;

  std::vector<PendingWrite*> queue_;
  bool committing_ = false;

  Wakeup earlier_expiry_;
  Thread expirer_;  // Last, so that it is joined first.
};

}  // namespace

std::shared_ptr<Storage> MakeLocalStorage(LocalStorageOptions options) {
  return std::make_shared<LocalStorage>(std::move(options));
}

}  // namespace keelson
