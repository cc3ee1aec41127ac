// SPDX-License-Identifier: Apache-2.0
#include "storage_etcd/archive.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "storage_etcd/change_stream.h"

namespace keelson::etcd {
namespace {

// Beyond this, listing again is cheaper for everyone.
constexpr std::size_t kReplayBytes = std::size_t{64} << 20;
constexpr absl::Duration kReplayLife = absl::Minutes(1);

}  // namespace

absl::Status Archive::Recall(const Context& ctx, const ChangeLog::Gap& gap,
                             StorageWatch::Batch& batch) {
  batch.through = std::max<Revision>(batch.through, 1);  // No change comes before revision 2.
  const Revision position = batch.through;
  if (position >= gap.through) return absl::OkStatus();

  std::unique_lock lock(mutex_);
  if (!thread_.joinable()) {
    thread_ = std::jthread([this](std::stop_token stop) { Run(Context(std::move(stop))); });
  }
  const auto need = needs_.emplace(position, Need{gap.through});
  changed_.notify_all();
  absl::Status status = ctx.Wait(lock, changed_, [&] { return IsSettled(position, need->second); });
  status.Update(need->second.failure);
  needs_.erase(need);
  changed_.notify_all();
  KEELSON_RETURN_IF_ERROR(status);
  if (position < oldest_) {
    return MakeError(Reason::kExpired,
                     Cat("too old resource version: ", position, " (", oldest_, ")"));
  }

  used_ = true;
  const Revision end = std::min(replay_.through, gap.through);
  for (auto next = std::ranges::upper_bound(replay_.changes, position, {}, &Change::revision);
       next != replay_.changes.end() && next->revision <= end; ++next) {
    if (KeyOf(*next).starts_with(gap.prefix) && !AddToBatch(*next, gap.limit, batch)) {
      return absl::OkStatus();
    }
  }
  batch.through = end;
  return absl::OkStatus();
}

void Archive::Forget(Revision revision) {
  const std::lock_guard lock(mutex_);
  oldest_ = std::max(oldest_, revision);
  changed_.notify_all();
}

bool Archive::IsSettled(Revision position, const Need& need) const {
  return position < oldest_ || replay_.Continues(position) || !need.failure.ok();
}

void Archive::Run(const Context& ctx) {
  // Whoever the last replay can serve gets to read it first.
  const auto has_work = [this] {
    return !needs_.empty() && std::ranges::none_of(needs_, [this](const auto& need) {
      return IsSettled(need.first, need.second);
    });
  };
  std::unique_lock lock(mutex_);
  while (!ctx.done()) {
    if (!ctx.WithTimeout(kReplayLife).Wait(lock, changed_, has_work).ok()) {
      if (!std::exchange(used_, false)) replay_ = {};
      continue;
    }
    Replay replay{needs_.begin()->first, needs_.begin()->first};
    Revision through = 0;
    for (const auto& [position, need] : needs_) through = std::max(through, need.through);
    replay_ = {};
    lock.unlock();
    const absl::Status status = Fill(ctx, through, replay);
    lock.lock();
    if (IsExpired(status)) {
      oldest_ = std::max(oldest_, replay.through + 1);
    } else if (replay.through > replay.after) {
      replay_ = std::move(replay);
    } else {
      for (auto& [position, need] : needs_) need.failure = absl::UnavailableError(status.message());
    }
    changed_.notify_all();
  }
}

absl::Status Archive::Fill(const Context& ctx, Revision through, Replay& replay) const {
  KEELSON_ASSIGN_OR_RETURN(
      ChangeStream stream,
      ChangeStream::Open(ctx.WithTimeout(cluster_.timeout()), cluster_, prefix_, replay.after));
  absl::flat_hash_map<std::string, RecordPtr> latest;
  for (std::size_t bytes = 0; replay.through < through;) {
    KEELSON_ASSIGN_OR_RETURN(std::vector<Change> changes, stream.Next());
    for (Change& change : changes) {
      if (change.revision > through) break;
      RecordPtr& known = latest[KeyOf(change)];
      bytes += sizeof(Change) + sizeof(Record) + HistorySize(change.after.get());
      if (known != nullptr) {
        change.before = known;
      } else {
        bytes += HistorySize(change.before.get());
      }
      known = change.after;
      if (bytes > kReplayBytes) {
        replay.through = change.revision - 1;
        return MakeError(Reason::kExpired, "there is too much history");
      }
      replay.changes.push_back(std::move(change));
    }
    replay.through = std::min(stream.position(), through);
  }
  return absl::OkStatus();
}

}  // namespace keelson::etcd
