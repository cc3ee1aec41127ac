// SPDX-License-Identifier: Apache-2.0
#include "registry/watch_cache.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/storage/change_log.h"
#include "keelson/storage/keys.h"
#include "registry/failures.h"
#include "registry/metered_storage.h"

namespace keelson::registry {
namespace {

// How long a change waits for the pump when nobody watches, or a writer is likely to apply it.
constexpr std::chrono::milliseconds kIdleDelay(20);
constexpr std::chrono::milliseconds kRetryDelay(500);

std::size_t SizeInHistory(const Transition& change) {
  return HistorySize(change.before() ? change.before()->record().get() : nullptr);
}

}  // namespace

WatchCache::Writing::Writing(WatchCache& cache, const Context& ctx) : cache_(cache), ctx_(ctx) {
  ++cache_.writers_;
}

WatchCache::Writing::~Writing() {
  --cache_.writers_;
  if (cache_.unread_) cache_.CatchUp(ctx_);
}

WatchCache::WatchCache(std::shared_ptr<const StoredKind> stored, const RegistryOptions& options,
                       std::shared_ptr<Pump> pump)
    : stored_(std::move(stored)),
      storage_(options.metrics == nullptr ? options.storage
                                          : MakeMeteredStorage(options.storage, options.metrics,
                                                               stored_->kind().group_resource())),
      pump_(std::move(pump)),
      limits_(options.watch_history),
      subscribers_(*stored_) {}

std::size_t WatchCache::size() const {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

absl::Status WatchCache::Load(const Context& ctx) {
  return loaded_ ? absl::OkStatus() : Refresh(ctx).status();
}

absl::StatusOr<Revision> WatchCache::Refresh(const Context& ctx) {
  std::unique_lock lock(mutex_);
  // One that is already under way may have asked before a write that this caller knows of.
  const std::uint64_t needed = refreshes_begun_ + 1;
  if (turn_taken_) {
    KEELSON_RETURN_IF_ERROR(
        ctx.Wait(lock, turn_ended_, [&] { return !turn_taken_ || last_refresh_done_ >= needed; }));
  }
  if (last_refresh_done_ < needed) KEELSON_RETURN_IF_ERROR(TakeTurn(ctx, lock, /*fresh=*/true));
  return revision_;
}

absl::Status WatchCache::Drain(const Context& ctx) {
  if (!loaded_) return Load(ctx);
  std::unique_lock lock(mutex_);
  // The turn under way may not have applied its changes yet, and the unread ones need another.
  const std::uint64_t needed = turns_done_ + (turn_taken_ ? 1 : 0) + (unread_ ? 1 : 0);
  if (turn_taken_) {
    KEELSON_RETURN_IF_ERROR(
        ctx.Wait(lock, turn_ended_, [&] { return !turn_taken_ || turns_done_ >= needed; }));
  }
  return turns_done_ < needed ? TakeTurn(ctx, lock, /*fresh=*/false) : absl::OkStatus();
}

EntryPtr WatchCache::Find(std::string_view key) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(ToAbsl(key));
  return found == entries_.end() ? nullptr : found->second;
}

std::optional<WatchCache::Slice> WatchCache::Scan(const Storage::RangeOptions& range,
                                                  const Filter& filter) const {
  const std::lock_guard lock(mutex_);
  Slice slice{.revision = range.revision == 0 ? revision_ : range.revision};
  if (slice.revision < unchanged_since_ || slice.revision > revision_) return std::nullopt;
  const bool selective = filter.selective();
  auto [next, end] = KeyRange(entries_, range.prefix, range.start);
  for (; next != end && (range.limit == 0 || slice.entries.size() < range.limit); ++next) {
    if (!selective || filter.MayMatch(next->second.get())) slice.entries.push_back(next->second);
  }
  if (next != end) slice.remaining = selective ? 1 : std::distance(next, end);
  return slice;
}

EntryPtr WatchCache::EntryFor(RecordPtr record) const {
  if (record == nullptr) return nullptr;
  std::unique_lock lock(mutex_);
  if (EntryPtr held = Held(*record)) return held;
  lock.unlock();
  return std::make_shared<Entry>(*stored_, std::move(record));
}

EntryPtr WatchCache::Publish(RecordPtr record, Attributes attributes) {
  EntryPtr entry = std::make_shared<Entry>(*stored_, std::move(record));
  const Revision revision = entry->record()->modified;
  const std::lock_guard lock(mutex_);
  if (revision > revision_) {
    published_.emplace(revision, entry);
  } else if (EntryPtr held = Held(*entry->record())) {
    entry = std::move(held);
  }
  entry->Learn(std::move(attributes));
  return entry;
}

void WatchCache::Subscribe(Subscriber& subscriber) {
  const std::lock_guard lock(mutex_);
  subscribers_.Add(subscriber);
  watched_ = true;
}

void WatchCache::Unsubscribe(Subscriber& subscriber) {
  const std::lock_guard lock(mutex_);
  subscribers_.Remove(subscriber);
  watched_ = !subscribers_.empty();
}

std::optional<WatchCache::Changes> WatchCache::Next(Subscriber& subscriber,
                                                    std::size_t limit) const {
  Changes changes;
  const std::lock_guard lock(mutex_);
  if (!subscriber.behind) return changes;
  if (subscriber.position < forgotten_) return std::nullopt;
  auto next = std::ranges::upper_bound(recent_, subscriber.position, {}, &Transition::revision);
  for (; next != recent_.end(); ++next) {
    const Transition& change = **next;
    if (changes.transitions.size() >= limit && change.revision() > subscriber.position) {
      changes.more = true;
      return changes;
    }
    subscriber.position = change.revision();
    if (subscriber.filter.MayMatch(change)) changes.transitions.push_back(*next);
  }
  subscriber.position = std::max(subscriber.position, revision_);
  subscriber.behind = false;
  return changes;
}

void WatchCache::Skip(Subscriber& subscriber, Revision through) const {
  const std::lock_guard lock(mutex_);
  subscriber.position = std::max(subscriber.position, through);
}

Revision WatchCache::PositionOf(const Subscriber& subscriber) const {
  const std::lock_guard lock(mutex_);
  return subscriber.behind ? subscriber.position : std::max(subscriber.position, announced_);
}

void WatchCache::Retire() {
  const std::lock_guard lock(mutex_);
  retired_ = true;
  subscribers_.WakeAll(announced_);
}

void WatchCache::Pumped(const Context& ctx) { CatchUp(ctx); }

void WatchCache::OnStorageWake() {
  unread_ = true;
  SchedulePump();
}

void WatchCache::SchedulePump() {
  const bool urgent = watched_ && writers_ == 0;
  pump_->Schedule(weak_from_this(), urgent ? std::chrono::milliseconds(0) : kIdleDelay);
}

void WatchCache::CatchUp(const Context& ctx) {
  std::unique_lock lock(mutex_);
  if (turn_taken_) return;
  const absl::Status status = TakeTurn(ctx, lock, /*fresh=*/false);
  lock.unlock();
  if (status.ok() || ctx.stop_token().stop_requested()) return;
  stored_->logger().Log(LogLevel::kWarning, "cannot follow the storage",
                        {{"prefix", stored_->Prefix()}, {"error", ToStd(status.message())}});
}

absl::Status WatchCache::TakeTurn(const Context& ctx, std::unique_lock<std::mutex>& lock,
                                  bool fresh) {
  turn_taken_ = true;
  if (fresh) ++refreshes_begun_;
  const bool was_unread = unread_.exchange(false);
  lock.unlock();
  absl::Status status = Guarded(LogThrown{stored_->logger()}, [&] { return Follow(ctx, fresh); });
  lock.lock();
  turn_taken_ = false;
  ++turns_done_;
  if (fresh && status.ok()) last_refresh_done_ = refreshes_begun_;
  turn_ended_.notify_all();

  // A caller that gave up must not take a wake with it.
  if (unread_ || (was_unread && !status.ok() && ctx.done())) {
    SchedulePump();
  } else if (!status.ok() && loaded_) {
    pump_->Schedule(weak_from_this(), kRetryDelay);
  }
  return status;
}

absl::Status WatchCache::Follow(const Context& ctx, bool fresh) {
  if (watch_ == nullptr) return Reload(ctx);
  for (bool more = true; more;) {
    absl::StatusOr<StorageWatch::Batch> batch = watch_->Read(ctx, {.fresh = fresh});
    if (absl::IsDataLoss(batch.status())) return Abandon(batch.status());
    if (!batch.ok()) return IsExpired(batch.status()) ? Reload(ctx) : batch.status();
    more = batch->more;
    Apply(*std::move(batch));
  }
  return absl::OkStatus();
}

absl::Status WatchCache::Reload(const Context& ctx) {
  watch_.reset();
  KEELSON_ASSIGN_OR_RETURN(const Storage::Page page,
                           storage_->Range(ctx, {.prefix = stored_->Prefix()}));
  absl::btree_map<std::string, EntryPtr> entries;
  for (const RecordPtr& record : page.records) {
    entries.emplace_hint(entries.end(), record->key, EntryFor(record));
  }
  watch_ = storage_->Watch(stored_->Prefix(), page.revision, [this] { OnStorageWake(); });
  unread_ = true;  // No wake comes for a change between the range and the watch.

  const std::lock_guard lock(mutex_);
  entries_.swap(entries);
  encrypted_ = 0;
  form_ = Form::kUnknown;
  for (const auto& [key, entry] : entries_) NoteForm(nullptr, entry.get());
  published_.erase(published_.begin(), published_.upper_bound(page.revision));
  recent_.clear();
  recent_bytes_ = 0;
  subscribers_.WakeAll(announced_);
  revision_ = unchanged_since_ = forgotten_ = announced_ = page.revision;
  loaded_ = true;
  return absl::OkStatus();
}

absl::Status WatchCache::Abandon(const absl::Status& cause) {
  watch_.reset();
  loaded_ = false;
  Retire();
  return absl::UnavailableError(cause.message());
}

void WatchCache::Apply(StorageWatch::Batch batch) {
  std::vector<TransitionPtr> applied;
  applied.reserve(batch.changes.size());
  std::unique_lock lock(mutex_);
  for (Change& change : batch.changes) applied.push_back(ApplyOne(std::move(change)));
  revision_ = batch.through;
  published_.erase(published_.begin(), published_.upper_bound(revision_));
  TrimRecent();

  if (!applied.empty() && !subscribers_.empty()) {
    lock.unlock();
    // An entry that cannot be examined is announced to all who might want it, and fails them.
    for (const TransitionPtr& change : applied) {
      if (change->after()) change->after()->Examine(*stored_).IgnoreError();
      if (change->before()) change->before()->Examine(*stored_).IgnoreError();
    }
    lock.lock();
    for (const TransitionPtr& change : applied) subscribers_.Announce(*change);
  }
  announced_ = revision_;
}

EntryPtr WatchCache::Held(const Record& record) const {
  const auto found = entries_.find(record.key);
  const bool same = found != entries_.end() && found->second->record()->modified == record.modified;
  return same ? found->second : nullptr;
}

TransitionPtr WatchCache::ApplyOne(Change change) {
  const auto slot = entries_.try_emplace(KeyOf(change)).first;
  EntryPtr before = std::move(slot->second);
  EntryPtr after;
  if (change.after == nullptr) {
    entries_.erase(slot);
  } else {
    const auto written = published_.find(change.revision);
    const bool ours = written != published_.end() && written->second->record()->key == slot->first;
    after = ours ? written->second : std::make_shared<Entry>(*stored_, std::move(change.after));
    slot->second = after;
  }
  NoteForm(before.get(), after.get());
  unchanged_since_ = change.revision;
  recent_.push_back(
      std::make_shared<Transition>(change.revision, std::move(before), std::move(after)));
  recent_bytes_ += SizeInHistory(*recent_.back());
  return recent_.back();
}

void WatchCache::NoteForm(const Entry* before, const Entry* after) {
  if (before != nullptr && IsEncryptedAtRest(before->record()->value)) --encrypted_;
  if (after != nullptr && IsEncryptedAtRest(after->record()->value)) ++encrypted_;
  if (encrypted_ > 0) {
    form_ = Form::kEncrypted;
  } else if (after != nullptr) {
    form_ = Form::kPlain;
  } else if (form_ == Form::kEncrypted) {
    form_ = Form::kUnknown;
  }
}

void WatchCache::TrimRecent() {
  // The newest change stays whatever its size, so that its watchers still share it.
  while (recent_.size() > 1 &&
         (recent_.size() > limits_.max_changes || recent_bytes_ > limits_.max_bytes)) {
    forgotten_ = recent_.front()->revision();
    recent_bytes_ -= SizeInHistory(*recent_.front());
    recent_.pop_front();
  }
}

}  // namespace keelson::registry
