// SPDX-License-Identifier: Apache-2.0
#include "keelson/storage/change_log.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"

namespace keelson {

class ChangeLog::Cursor final : public StorageWatch {
 public:
  Cursor(ChangeLog& log, std::string prefix, Revision after, std::function<void()> wake)
      : log_(log), prefix_(std::move(prefix)), wake_(std::move(wake)), position_(after) {
    const std::lock_guard lock(log_.mutex_);
    behind_ = position_ < log_.revision_;
    log_.cursors_[prefix_].insert(this);
    ++log_.prefix_lengths_[prefix_.size()];
  }

  ~Cursor() override {
    const std::lock_guard lock(log_.mutex_);
    const auto peers = log_.cursors_.find(prefix_);
    peers->second.erase(this);
    if (peers->second.empty()) log_.cursors_.erase(peers);
    if (--log_.prefix_lengths_[prefix_.size()] == 0) log_.prefix_lengths_.erase(prefix_.size());
  }

  absl::StatusOr<Batch> Read(const Context& ctx, const ReadOptions& options) override {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    std::unique_lock lock(log_.mutex_);
    Batch batch{.through = position_};
    while (behind_ && log_.archive_ && !batch.more && !log_.Holds(batch.through)) {
      const Gap gap{prefix_, log_.compacted_, options.limit};
      lock.unlock();
      KEELSON_RETURN_IF_ERROR(log_.archive_(ctx, gap, batch));
      lock.lock();
    }
    if (behind_ && !batch.more) {
      KEELSON_RETURN_IF_ERROR(log_.CheckKept(batch.through));
      Collect(options.limit, batch);
    }
    if (!batch.more) batch.through = std::max(batch.through, log_.revision_);
    position_ = batch.through;
    behind_ = batch.more;
    return batch;
  }

  // Something may have changed in these revisions. Under the log's lock.
  void Notify(Revision first, Revision last) {
    if (last <= position_) return;
    if (!behind_) position_ = std::max(position_, first - 1);
    behind_ = true;
    Wake();
  }

  void Wake() const {
    if (wake_) wake_();
  }

 private:
  void Collect(std::size_t limit, Batch& batch) const {
    for (auto next = log_.FirstAfter(batch.through); next != log_.changes_.end(); ++next) {
      if (KeyOf(*next).starts_with(prefix_) && !AddToBatch(*next, limit, batch)) return;
    }
  }

  ChangeLog& log_;
  const std::string prefix_;
  const std::function<void()> wake_;
  Revision position_;
  bool behind_ = false;  // Otherwise nothing under the prefix has changed since `position_`.
};

bool AddToBatch(Change change, std::size_t limit, StorageWatch::Batch& batch) {
  if (!batch.changes.empty() && batch.changes.size() >= limit &&
      batch.changes.back().revision != change.revision) {
    batch.through = change.revision - 1;
    batch.more = true;
    return false;
  }
  batch.changes.push_back(std::move(change));
  return true;
}

ChangeLog::ChangeLog(Revision revision, HistoryLimits limits, Archive archive)
    : limits_(limits), archive_(std::move(archive)), compacted_(revision), revision_(revision) {}

void ChangeLog::Append(std::span<const Change> changes) {
  const std::lock_guard lock(mutex_);
  for (const Change& change : changes) {
    changes_.push_back(change);
    bytes_ += HistorySize(change.before.get());
    revision_ = change.revision;
    Notify(change);
  }
  // The newest revision stays whatever its size, or its watchers could never read it.
  while ((changes_.size() > limits_.max_changes || bytes_ > limits_.max_bytes) &&
         changes_.front().revision < revision_) {
    DropThrough(changes_.front().revision);
  }
}

void ChangeLog::Advance(Revision revision) {
  const std::lock_guard lock(mutex_);
  revision_ = revision;
}

void ChangeLog::Miss(Revision revision) {
  const std::lock_guard lock(mutex_);
  for (const auto& [prefix, cursors] : cursors_) {
    for (Cursor* cursor : cursors) cursor->Notify(revision_ + 1, revision);
  }
  revision_ = revision;
  DropThrough(revision);
}

void ChangeLog::WakeAll() {
  const std::lock_guard lock(mutex_);
  for (const auto& [prefix, cursors] : cursors_) {
    for (const Cursor* cursor : cursors) cursor->Wake();
  }
}

absl::Status ChangeLog::Compact(Revision revision) {
  const std::lock_guard lock(mutex_);
  KEELSON_RETURN_IF_ERROR(CheckReached(revision));
  DropThrough(revision);
  return absl::OkStatus();
}

std::unique_ptr<StorageWatch> ChangeLog::Watch(std::string prefix, Revision after,
                                               std::function<void()> wake) {
  return std::make_unique<Cursor>(*this, std::move(prefix), after, std::move(wake));
}

absl::StatusOr<ChangeLog::PastRecords> ChangeLog::Undo(const Storage::RangeOptions& range) const {
  const std::lock_guard lock(mutex_);
  KEELSON_RETURN_IF_ERROR(CheckReached(range.revision));
  KEELSON_RETURN_IF_ERROR(CheckKept(range.revision));
  PastRecords past;
  for (auto next = FirstAfter(range.revision); next != changes_.end(); ++next) {
    const std::string& key = KeyOf(*next);
    if (key.starts_with(range.prefix) && key >= range.start) past.try_emplace(key, next->before);
  }
  return past;
}

std::deque<Change>::const_iterator ChangeLog::FirstAfter(Revision revision) const {
  return std::ranges::upper_bound(changes_, revision, {}, &Change::revision);
}

bool ChangeLog::Holds(Revision after) const {
  // No change comes before revision 1, so nothing is lost between 0 and 1.
  return std::max<Revision>(after, 1) >= compacted_;
}

absl::Status ChangeLog::CheckKept(Revision revision) const {
  if (Holds(revision)) return absl::OkStatus();
  return MakeError(Reason::kExpired,
                   Cat("too old resource version: ", revision, " (", compacted_, ")"));
}

absl::Status ChangeLog::CheckReached(Revision revision) const {
  if (revision <= revision_) return absl::OkStatus();
  return absl::OutOfRangeError(
      Cat("revision ", revision, " lies in the future; the store is at ", revision_));
}

void ChangeLog::Notify(const Change& change) {
  const std::string_view key = KeyOf(change);
  for (const auto& [length, count] : prefix_lengths_) {
    if (length > key.size()) break;
    const auto found = cursors_.find(ToAbsl(key.substr(0, length)));
    if (found == cursors_.end()) continue;
    for (Cursor* cursor : found->second) cursor->Notify(change.revision, change.revision);
  }
}

void ChangeLog::DropThrough(Revision revision) {
  while (!changes_.empty() && changes_.front().revision <= revision) {
    bytes_ -= HistorySize(changes_.front().before.get());
    changes_.pop_front();
  }
  compacted_ = std::max(compacted_, revision);
}

}  // namespace keelson
