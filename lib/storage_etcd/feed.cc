// SPDX-License-Identifier: Apache-2.0
#include "storage_etcd/feed.h"

#include <algorithm>
#include <limits>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "storage_etcd/change_stream.h"
#include "storage_etcd/revision_check.h"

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

}  // namespace

Feed::Feed(Cluster& cluster, std::string prefix, Logger logger)
    : cluster_(cluster),
      prefix_(std::move(prefix)),
      logger_(std::move(logger)),
      archive_(cluster, prefix_),
      log_(0, {.max_changes = kNoLimit, .max_bytes = kNoLimit},
           std::bind_front(&Archive::Recall, &archive_)),
      thread_([this](std::stop_token stop) { Run(Context(std::move(stop))); }) {}

absl::Status Feed::Await(const Context& ctx, Revision revision, absl::Duration patience,
                         bool connected) {
  std::unique_lock lock(mutex_);
  const auto is_there = [&] { return position_ >= revision && (failure_.ok() || !connected); };
  if (is_there()) return absl::OkStatus();
  std::condition_variable_any reached;
  const auto waiter = waiters_.emplace(revision, &reached);
  absl::Status status = ctx.WithTimeout(patience).Wait(lock, reached, is_there);
  waiters_.erase(waiter);
  if (status.ok() || ctx.done()) return status;
  return absl::UnavailableError(Cat("the watch on etcd has not reached revision ", revision,
                                    failure_.ok() ? "" : ": ", ToStd(failure_.message())));
}

void Feed::Forget(Revision revision) {
  archive_.Forget(revision);
  log_.Compact(std::min(revision, position())).IgnoreError();
}

absl::Status Feed::CheckHistory() const {
  if (!forked_) return absl::OkStatus();
  return absl::UnavailableError(
      "etcd's history went back, as after a restore from a backup; restart this server");
}

void Feed::NoteFork() {
  if (forked_.exchange(true)) return;
  logger_.Log(LogLevel::kError, ToStd(CheckHistory().message()));
  log_.WakeAll();
}

Revision Feed::position() const {
  const std::lock_guard lock(mutex_);
  return position_;
}

void Feed::Run(const Context& ctx) {
  for (bool lost = false;;) {
    const absl::Status ended = Follow(ctx, lost ? 0 : position());
    if (ctx.done() || forked_) return;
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
  if (position() != 0) KEELSON_RETURN_IF_ERROR(CompareHistory(ctx));
  if (stream.position() < position()) return absl::UnavailableError("the etcd member lags behind");
  if (std::exchange(broken_, false)) logger_.Log(LogLevel::kInfo, "following etcd");
  if (stream.position() > position()) {
    log_.Miss(stream.position());
    SeekWitness(stream.position());
  }
  for (;;) {
    Reach(stream.position());
    KEELSON_ASSIGN_OR_RETURN(const std::vector<Change> changes, stream.Next());
    NoteWitness(stream.witness());
    Keep(changes);
    log_.Advance(stream.position());
  }
}

absl::Status Feed::CompareHistory(const Context& ctx) {
  std::unique_lock lock(mutex_);
  const Witness witness = witness_;
  lock.unlock();
  KEELSON_ASSIGN_OR_RETURN(const Revision current, AskForRevision(ctx, cluster_));
  absl::StatusOr<bool> forked = current < position();
  if (!*forked && witness.revision != 0) forked = IsContradicted(ctx, cluster_, witness);
  // Then the watches expire, and whoever caches records reads them all again.
  if (IsExpired(forked.status())) return absl::OkStatus();
  KEELSON_RETURN_IF_ERROR(forked.status());
  if (*forked) NoteFork();
  return CheckHistory();
}

void Feed::SeekWitness(Revision revision) {
  if (revision < 2) return;  // Nothing has happened yet.
  seeker_ = std::jthread([this, revision](std::stop_token stop) {
    const Context ctx = Context(std::move(stop)).WithTimeout(cluster_.timeout());
    absl::StatusOr<ChangeStream> stream = ChangeStream::Open(ctx, cluster_, prefix_, revision);
    if (stream.ok() && stream->Next().ok()) NoteWitness(stream->witness());
  });
}

void Feed::NoteWitness(const std::optional<Witness>& witness) {
  const std::lock_guard lock(mutex_);
  if (witness && witness->revision > witness_.revision) witness_ = *witness;
}

void Feed::Keep(const std::vector<Change>& changes) {
  // Room is made first, so that the newest changes stay whatever their size.
  Revision dropped = 0;
  for (; kept_bytes_ > kKeptBytes; kept_.pop_front()) {
    dropped = kept_.front().first;
    kept_bytes_ -= kept_.front().second;
  }
  if (dropped != 0) log_.Compact(dropped).IgnoreError();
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

}  // namespace keelson::etcd
