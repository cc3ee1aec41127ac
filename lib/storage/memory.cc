// SPDX-License-Identifier: Apache-2.0
#include "keelson/storage/memory.h"

#include <mutex>
#include <thread>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "base/strings.h"
#include "base/wakeup.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "storage/change_log.h"
#include "storage/keys.h"

namespace keelson {
namespace {

absl::Status MissingKeyError(std::string_view key) {
  return MakeError(Reason::kNotFound, Cat("key ", Quote(key), " not found"));
}

absl::Status CheckExpected(std::string_view key, const Record* current, Revision expected) {
  if (current == nullptr) return expected == 0 ? absl::OkStatus() : MissingKeyError(key);
  if (current->modified == expected) return absl::OkStatus();
  if (expected == 0) {
    return MakeError(Reason::kAlreadyExists, Cat("key ", Quote(key), " already exists"));
  }
  return MakeError(Reason::kConflict, Cat("key ", Quote(key), " is at revision ", current->modified,
                                          ", not ", expected));
}

class MemoryStorage final : public Storage {
 public:
  explicit MemoryStorage(MemoryStorageOptions options)
      : clock_(std::move(options.clock)), log_(revision_, options.history) {}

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
    KEELSON_RETURN_IF_ERROR(ctx.status());
    // An encoder's spare capacity would be held for as long as the record is.
    value.shrink_to_fit();
    const auto record =
        std::make_shared<Record>(Record{.key = std::string(key), .value = std::move(value)});
    if (options.ttl) record->expires = clock_->Now() + *options.ttl;

    const std::lock_guard lock(mutex_);
    RecordPtr before = Find(key);
    KEELSON_RETURN_IF_ERROR(CheckExpected(key, before.get(), options.expected));
    record->modified = revision_ + 1;
    record->created = before ? before->created : record->modified;
    Commit(std::move(before), record);
    return record;
  }

  absl::StatusOr<Revision> Delete(const Context& ctx, std::string_view key,
                                  Revision expected) override {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    const std::lock_guard lock(mutex_);
    RecordPtr before = Find(key);
    if (before == nullptr) return MissingKeyError(key);
    KEELSON_RETURN_IF_ERROR(CheckExpected(key, before.get(), expected));
    Commit(std::move(before), nullptr);
    return revision_;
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

 private:
  // Find, Commit and ScheduleExpiry need the lock.
  RecordPtr Find(std::string_view key) const {
    const auto found = records_.find(ToAbsl(key));
    return found == records_.end() ? nullptr : found->second;
  }

  void Commit(RecordPtr before, RecordPtr after) {
    const Change change{revision_ + 1, std::move(before), std::move(after)};
    if (change.before && change.before->expires) {
      expiries_.erase({*change.before->expires, change.before->key});
    }
    if (change.after) {
      if (change.after->expires) ScheduleExpiry(*change.after);
      records_.insert_or_assign(change.after->key, change.after);
    } else {
      records_.erase(change.before->key);
    }
    revision_ = change.revision;
    log_.Append({&change, 1});
  }

  void ScheduleExpiry(const Record& record) {
    if (!expirer_.joinable()) {
      expirer_ = std::jthread([this](std::stop_token stop) {
        const Context ctx(std::move(stop));
        while (earlier_expiry_.Wait(ctx, *clock_, ExpireOne())) continue;
      });
    }
    const auto added = expiries_.emplace(*record.expires, record.key).first;
    if (added == expiries_.begin()) earlier_expiry_.Notify();
  }

  // Deletes one key if one is due, and returns when the next is.
  absl::Time ExpireOne() {
    const absl::Time now = clock_->Now();
    const std::lock_guard lock(mutex_);
    if (!expiries_.empty() && expiries_.begin()->first <= now) {
      Commit(Find(expiries_.begin()->second), nullptr);
    }
    return expiries_.empty() ? absl::InfiniteFuture() : expiries_.begin()->first;
  }

  const std::shared_ptr<Clock> clock_;

  std::mutex mutex_;  // Taken before the log's.
  Revision revision_ = 1;
  absl::btree_map<std::string, RecordPtr> records_;
  absl::btree_set<std::pair<absl::Time, std::string>> expiries_;
  ChangeLog log_;

  Wakeup earlier_expiry_;
  std::jthread expirer_;  // Last, so that it is joined first.
};

}  // namespace

std::shared_ptr<Storage> MakeMemoryStorage(MemoryStorageOptions options) {
  return std::make_shared<MemoryStorage>(std::move(options));
}

}  // namespace keelson
