// SPDX-License-Identifier: Apache-2.0
#include "storage_etcd/revision_check.h"

#include "keelson/base/status_macros.h"

namespace keelson::etcd {

absl::StatusOr<Revision> AskForRevision(const Context& ctx, Cluster& cluster) {
  RangeRequest request;
  request.set_key("/");  // Any key will do: the header has the answer.
  request.set_count_only(true);
  KEELSON_ASSIGN_OR_RETURN(const RangeReply reply, cluster.Range(ctx, request));
  return reply.header().revision();
}

absl::StatusOr<Revision> RevisionCheck::Current(const Context& ctx) {
  KEELSON_RETURN_IF_ERROR(ctx.status());
  std::unique_lock lock(mutex_);
  // A round that is under way may have been answered before a write that this caller knows of.
  const std::uint64_t needed = begun_ + 1;
  if (asking_) {
    KEELSON_RETURN_IF_ERROR(
        ctx.Wait(lock, ended_, [&] { return !asking_ || answered_ >= needed; }));
  }
  if (answered_ >= needed) return answer_;

  asking_ = true;
  ++begun_;
  lock.unlock();
  absl::StatusOr<Revision> answer = AskForRevision(ctx, cluster_);
  lock.lock();
  asking_ = false;
  // That this caller gave up says nothing to the others.
  if (answer.ok() || !ctx.done()) {
    answered_ = begun_;
    answer_ = answer;
  }
  ended_.notify_all();
  return answer;
}

}  // namespace keelson::etcd
