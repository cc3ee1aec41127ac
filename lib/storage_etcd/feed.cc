// SPDX-License-Identifier: Apache-2.0
#include "storage_etcd/feed.h"

#include <algorithm>
#include <limits>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "storage_etcd/change_stream.h"

namespace keelson::etcd {
namespace {

// Enough to bridge the moments until the watches read, since older history is in etcd. The feed
// does the counting, because here the new values too may be held by the log alone.
constexpr std::size_t kKeptBytes = std::size_t{4} << 20;
constexpr std::size_t kNoLimit = std::numeric_limits<std::size_t>::max();
constexpr absl::Duration kReopenPause = absl::Milliseconds(50);

std::size_t Footprint(const Change& change) {
  return sizeof(Change) + 2 * sizeof(Record) + HistorySize(change.before.get()) +
         HistorySize(change.after.get());
}

// Reads until the gap is closed or the batch is full.
absl::Status Fill(ChangeStream& stream, const ChangeLog::Gap& gap, StorageWatch::Batch& batch) {
  while (batch.through < gap.through) {
    KEELSON_ASSIGN_OR_RETURN(std::vector<Change> changes, stream.Next());
    for (Change& change : changes) {
      if (change.revision > gap.through) break;
      if (!KeyOf(change).starts_with(gap.prefix)) continue;
      if (!AddToBatch(std::move(change), gap.limit, batch)) return absl::OkStatus();
    }
    batch.through = std::min(stream.position(), gap.through);
  }
  return absl::OkStatus();
}

}  // namespace

Feed::Feed(Cluster& cluster, std::string prefix, Logger logger)
    : cluster_(cluster),
      prefix_(std::move(prefix)),
      logger_(std::move(logger)),
      log_(0, {.max_changes = kNoLimit, .max_bytes = kNoLimit},
           std::bind_front(&Feed::Recall, this)),
      thread_([this](std::stop_token stop) { Run(Context(std::move(stop))); }) {}

absl::Status Feed::Await(const Context& ctx, Revision revision, absl::Duration patience) {
  std::unique_lock lock(mutex_);
  if (position_ >= revision) return absl::OkStatus();
  std::condition_variable_any reached;
  const auto waiter = waiters_.emplace(revision, &reached);
  absl::Status status =
      ctx.WithTimeout(patience).Wait(lock, reached, [&] { return position_ >= revision; });
  waiters_.erase(waiter);
  if (status.ok() || ctx.done()) return status;
  return absl::UnavailableError(Cat("the watch on etcd has not reached revision ", revision,
                                    failure_.ok() ? "" : ": ", ToStd(failure_.message())));
}

void Feed::Forget(Revision revision) { log_.Compact(std::min(revision, position())).IgnoreError(); }

Revision Feed::position() const {
  const std::lock_guard lock(mutex_);
  return position_;
}

void Feed::Run(const Context& ctx) {
  for (bool lost = false;;) {
    const absl::Status ended = Follow(ctx, lost ? 0 : position());
    if (ctx.done()) return;
    lost = IsExpired(ended);
    if (!std::exchange(broken_, true)) {
      logger_.Log(LogLevel::kWarning, "cannot follow etcd", {{"error", ToStd(ended.message())}});
    }
    std::unique_lock lock(mutex_);
    failure_ = ended;
    lock.unlock();
    if (!lost) Channel::Poll(kReopenPause);
  }
}

absl::Status Feed::Follow(const Context& ctx, Revision after) {
  KEELSON_ASSIGN_OR_RETURN(ChangeStream stream, ChangeStream::Open(ctx, cluster_, prefix_, after));
  if (stream.position() < position()) return absl::UnavailableError("the etcd member lags behind");
  if (std::exchange(broken_, false)) logger_.Log(LogLevel::kInfo, "following etcd");
  if (stream.position() > position()) log_.Miss(stream.position());
  for (;;) {
    Reach(stream.position());
    KEELSON_ASSIGN_OR_RETURN(const std::vector<Change> changes, stream.Next());
    Keep(changes);
    log_.Advance(stream.position());
  }
}

void Feed::Keep(const std::vector<Change>& changes) {
  // Room is made first, so that the newest changes stay whatever their size.
  Revision dropped = 0;
  for (; kept_bytes_ > kKeptBytes; kept_.pop_front()) {
    dropped = kept_.front().first;
    kept_bytes_ -= kept_.front().second;
  }
  if (dropped != 0) Forget(dropped);
  for (const Change& change : changes) {
    kept_bytes_ += kept_.emplace_back(change.revision, Footprint(change)).second;
  }
  log_.Append(changes);
}

void Feed::Reach(Revision revision) {
  const std::lock_guard lock(mutex_);
  position_ = revision;
  failure_ = absl::OkStatus();
  for (const auto& [wanted, reached] : waiters_) {
    if (wanted > revision) break;
    reached->notify_one();
  }
}

absl::Status Feed::Recall(const Context& ctx, const ChangeLog::Gap& gap,
                          StorageWatch::Batch& batch) {
  batch.through = std::max<Revision>(batch.through, 1);  // No change comes before revision 2.
  // A stream that breaks or runs out of time is opened again for as long as that gets further.
  while (batch.through < gap.through && !batch.more) {
    const Revision start = batch.through;
    absl::StatusOr<ChangeStream> stream =
        ChangeStream::Open(ctx.WithTimeout(cluster_.timeout()), cluster_, prefix_, start);
    absl::Status status = stream.ok() ? Fill(*stream, gap, batch) : stream.status();
    KEELSON_RETURN_IF_ERROR(ctx.status());
    if (IsExpired(status)) return status;
    if (!status.ok() && batch.through == start) return absl::UnavailableError(status.message());
  }
  return absl::OkStatus();
}

}  // namespace keelson::etcd
